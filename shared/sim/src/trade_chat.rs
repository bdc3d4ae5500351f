//! The chat between a trade's buyer and seller, which the assistant is no part of.

use nostr_sdk::prelude::Event;

use crate::{Dispute, Relay, Result, Trader};

/// One trader's end of the chat.
pub struct TradeChat {
    speaker: Trader,
    key: String,
}

impl TradeChat {
    /// The buyer's end, on `relay` alone.
    pub fn of(dispute: &Dispute, relay: &Relay) -> Result<Self> {
        let (buyer, seller) = (dispute.buyer.keys(), dispute.seller.keys().public_key());
        let (conversation, _) = mostro_core::chat::derive_chat_keys(buyer, &seller)?;
        let relays = std::slice::from_ref(relay);
        Ok(Self {
            speaker: Trader::new(dispute.buyer.side(), buyer.clone(), seller, relays)?,
            key: conversation.secret_key().to_secret_hex(),
        })
    }

    /// The key that opens the chat, as the apps copy it: 64 hex digits.
    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn say(&self, text: &str) -> Result<Event> {
        self.speaker.say(text)
    }
}

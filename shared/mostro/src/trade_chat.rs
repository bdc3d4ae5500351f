//! The traders' own chat, opened with the key that one of them has handed over.

use mostro_core::chat::unwrap_chat_message;
use nostr_sdk::prelude::{Event, Filter, Keys, Kind};
use tregua_domain::trade_chat::TradeLine;
use tregua_domain::{EventId, Party, PerParty, PubKey, Time, Words};

use crate::lift::{Lifted, lift};
use crate::public_key;

/// It decrypts the chat, and signs nothing.
pub struct TradeChatKey(Keys);

impl TradeChatKey {
    pub fn parse(key: &Words) -> Option<TradeChatKey> {
        Keys::parse(key.as_str()).ok().map(TradeChatKey)
    }

    /// It shows a relay only the key's public half.
    pub fn filter(&self) -> Filter {
        Filter::new().kind(Kind::PrivateDirectMessage).pubkey(self.0.public_key())
    }

    /// Anyone can post to the chat's tag, and whoever has the key can encrypt to it. So a line
    /// counts only if the note inside is signed by one of the two trade keys.
    pub fn open(&self, event: &Event, trade_keys: PerParty<PubKey>) -> Option<TradeLine> {
        let traders = [trade_keys.buyer, trade_keys.seller].map(public_key);
        let note =
            unwrap_chat_message(&self.0, &event.pubkey, &traders, event, event.created_at).ok()?;
        let party = if note.sender == traders[0] { Party::Buyer } else { Party::Seller };
        let Lifted { text, attachment, .. } = lift(note.content);
        let (id, at) = (note.inner_event_id.to_bytes(), note.created_at.as_secs());
        let mut line = TradeLine::new(EventId(id), party, Time::from_secs(at), text);
        line.filename = attachment.map(|file| file.filename);
        Some(line)
    }
}

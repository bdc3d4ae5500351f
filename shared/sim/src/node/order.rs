//! The order behind a dispute: its public events, and what a solver is told of it.

use mostro_core::prelude::{NOSTR_ORDER_EVENT_KIND, SolverDisputeInfo, UserInfo};
use mostro_core::user::day_truncate;
use nostr_sdk::prelude::{PublicKey, Tag, Timestamp};
use serde_json::json;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::random_id;
use super::wire::{DAY, MONTH, RevisionClock, Voice, platform_tag, tag};
use crate::{OrderStatus, Reputation, Result, Side, Trade};

/// How long an order waited for a taker and for its escrow.
const SECONDS_TO_FUND: u64 = 60;

pub(super) struct Order {
    pub(super) id: Uuid,
    pub(super) trade: Trade,
    pub(super) buyer: PublicKey,
    pub(super) seller: PublicKey,
    pub(super) preimage: [u8; 32],
    pub(super) buyer_invoice: String,
    pub(super) created_at: Timestamp,
    funded_at: Timestamp,
    clock: RevisionClock,
}

impl Order {
    pub(super) fn new(trade: Trade, buyer: PublicKey, seller: PublicKey) -> Self {
        let funded_at = Timestamp::now() - trade.funded_ago.max(trade.opened_ago);
        let noise = hex::encode(rand::random::<[u8; 32]>());
        Self {
            id: random_id(),
            buyer,
            seller,
            preimage: rand::random(),
            buyer_invoice: format!("lnbcrt{}0n1p{noise}", trade.sats),
            created_at: funded_at - SECONDS_TO_FUND,
            funded_at,
            clock: RevisionClock::default(),
            trade,
        }
    }

    /// The trade keys of the dispute's initiator and of the other party.
    pub(super) fn initiator_and_peer(&self) -> (PublicKey, PublicKey) {
        self.initiator_first(self.buyer, self.seller)
    }

    pub(super) fn publish(
        &mut self,
        voice: &Voice,
        status: OrderStatus,
        now: Timestamp,
    ) -> Result<()> {
        let at = self.clock.next(now);
        let expires_at = self.created_at + DAY;
        let pending = status == OrderStatus::Pending;
        let mut tags = vec![
            tag("d", self.id),
            tag("k", "sell"),
            tag("f", &self.trade.fiat_code),
            tag("s", status),
            tag("amt", self.trade.sats),
            tag("fa", self.trade.fiat_amount),
            Tag::custom("pm", self.trade.payment_method.split(',').map(str::trim)),
            tag("premium", 0),
        ];
        if pending {
            tags.extend([self.rating_tag(), self.source_tag(voice)]);
        }
        tags.extend([
            tag("network", "regtest"),
            tag("layer", "lightning"),
            tag("published_at", self.created_at),
            tag("expires_at", expires_at),
            Tag::expiration(if pending { expires_at } else { at + MONTH }),
            platform_tag(),
            tag("z", "order"),
        ]);
        voice.publish(NOSTR_ORDER_EVENT_KIND, at, tags).map(drop)
    }

    pub(super) fn for_solver(&self) -> SolverDisputeInfo {
        let trade = &self.trade;
        let (initiator, counterpart) = self.initiator_first(trade.buyer, trade.seller);
        SolverDisputeInfo {
            id: self.id,
            kind: "sell".to_owned(),
            status: OrderStatus::Dispute.to_string(),
            hash: Some(hex::encode(Sha256::digest(self.preimage))),
            preimage: Some(hex::encode(self.preimage)),
            order_previous_status: trade.previous_status.to_string(),
            initiator_pubkey: self.initiator_and_peer().0.to_hex(),
            buyer_pubkey: Some(self.buyer.to_hex()),
            seller_pubkey: Some(self.seller.to_hex()),
            initiator_full_privacy: initiator.is_none(),
            counterpart_full_privacy: counterpart.is_none(),
            initiator_info: initiator.map(user_info),
            counterpart_info: counterpart.map(user_info),
            premium: 0,
            payment_method: trade.payment_method.clone(),
            amount: trade.sats,
            fiat_amount: trade.fiat_amount,
            fee: 0,
            routing_fee: 0,
            buyer_invoice: Some(self.buyer_invoice.clone()),
            invoice_held_at: self.funded_at.as_secs().cast_signed(),
            taken_at: self.funded_at.as_secs().cast_signed(),
            created_at: self.created_at.as_secs().cast_signed(),
        }
    }

    fn initiator_first<T>(&self, buyer: T, seller: T) -> (T, T) {
        match self.trade.initiator {
            Side::Buyer => (buyer, seller),
            Side::Seller => (seller, buyer),
        }
    }

    fn rating_tag(&self) -> Tag {
        let maker = self.trade.seller.map(user_info).unwrap_or_default();
        let mut rating = json!({
            "days": maker.operating_days,
            "total_rating": maker.rating,
            "total_reviews": maker.reviews,
        });
        if let Some(since) = maker.since {
            rating["since"] = since.into();
        }
        tag("rating", json!(["rating", rating]))
    }

    fn source_tag(&self, voice: &Voice) -> Tag {
        let relays: Vec<_> = voice.relays.iter().map(|relay| relay.url().to_string()).collect();
        let node = voice.keys.public_key().to_hex();
        tag("source", format!("mostro:{}?relays={}&mostro={node}", self.id, relays.join(",")))
    }
}

fn user_info(Reputation { rating, reviews, operating_days }: Reputation) -> UserInfo {
    let joined = Timestamp::now() - operating_days.saturating_mul(DAY.as_secs());
    let since = Some(day_truncate(joined.as_secs().cast_signed()));
    UserInfo { rating, reviews, operating_days, since }
}

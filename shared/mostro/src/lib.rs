//! Mostro's wire formats, and connections to Nostr relays.
//!
//! Every decoder checks an event's author, id and signature itself. The only request that this
//! crate can build for the node is [`take_request`]. It touches neither NATS nor PostgreSQL.

mod attachment;
mod bare_key;
mod chat;
mod command;
mod error;
mod inbox;
mod lift;
mod outgoing;
mod own;
mod public;
pub mod relay;
mod trade_chat;
mod verify;

use nostr_sdk::prelude::{Event, PublicKey};
use tregua_domain::{EventId, PubKey, Time};

pub use crate::attachment::{BLOB_OVERHEAD, open_blob};
pub use crate::bare_key::BareKeys;
pub use crate::chat::{Channel, chat_filter};
pub use crate::error::{Rejected, SealError};
pub use crate::inbox::{command, feedback, inbox_filter, node_message};
pub use crate::lift::{Lifted, lift};
pub use crate::outgoing::{direct_message, take_request};
pub use crate::own::{own_event, own_filter};
pub use crate::public::{
    DISPUTE, Escrow, NODE_INFO, NodeInfo, ORDER, announced_relays, order_currency, revision,
};
pub use crate::trade_chat::TradeChatKey;

pub fn public_key(key: PubKey) -> PublicKey {
    PublicKey::from_byte_array(key.0)
}

pub fn pub_key(key: PublicKey) -> PubKey {
    PubKey(key.to_bytes())
}

/// An event's `created_at`.
pub fn dated(event: &Event) -> Time {
    Time::from_secs(event.created_at.as_secs())
}

fn event_id(event: &Event) -> EventId {
    EventId(event.id.to_bytes())
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

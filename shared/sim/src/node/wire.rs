//! The forms that all of a node's events share, and the events that describe the node itself.

use std::time::Duration;

use mostro_core::prelude::{Message, WrapOptions, wrap_message_nip44};
use nostr_sdk::prelude::{
    Event, EventBuilder, FinalizeEvent, Keys, Kind, PublicKey, Tag, Timestamp,
};

use super::NodeOptions;
use crate::relay::broadcast;
use crate::{Error, Relay, Result};

pub(super) const DAY: Duration = Duration::from_hours(24);
pub(super) const MONTH: Duration = Duration::from_hours(30 * 24);

/// The node's keys, and the relays to publish on.
#[derive(Clone)]
pub(super) struct Voice {
    pub(super) keys: Keys,
    pub(super) relays: Vec<Relay>,
}

/// Dates the revisions of one replaceable event, each at least a second after the one before.
/// Quick revisions therefore run into the future, as the real node's do.
#[derive(Default)]
pub(super) struct RevisionClock(Option<Timestamp>);

impl Voice {
    pub(super) fn publish(&self, kind: u16, at: Timestamp, tags: Vec<Tag>) -> Result<Event> {
        let event = EventBuilder::new(Kind::from(kind), "")
            .tags(tags)
            .custom_created_at(at)
            .finalize(&self.keys)
            .map_err(Error::nostr)?;
        broadcast(&self.relays, &event);
        Ok(event)
    }

    pub(super) fn tell(&self, recipient: PublicKey, message: &Message) -> Result<()> {
        let expiration = Some(Timestamp::now() + MONTH);
        let options = WrapOptions { pow: 0, expiration, signed: false };
        let event = wrap_message_nip44(message, &self.keys, &self.keys, recipient, options)?;
        broadcast(&self.relays, &event);
        Ok(())
    }
}

impl RevisionClock {
    pub(super) fn next(&mut self, now: Timestamp) -> Timestamp {
        *self.0.insert(self.0.map_or(now, |last| now.max(last + Duration::from_secs(1))))
    }
}

pub(super) fn tag(name: &str, value: impl ToString) -> Tag {
    Tag::custom(name, [value.to_string()])
}

pub(super) fn platform_tag() -> Tag {
    Tag::custom("y", ["mostro", "simulator"])
}

pub(super) fn info_tags(node: PublicKey, assistant: PublicKey, options: &NodeOptions) -> Vec<Tag> {
    let mut tags = vec![
        tag("d", node.to_hex()),
        tag("mostro_version", "0.20.2"),
        tag("mostro_commit_hash", ""),
        tag("max_order_amount", 1_000_000),
        tag("min_order_amount", 100),
        tag("expiration_hours", 24),
        tag("expiration_seconds", 900),
        tag("fiat_currencies_accepted", ""),
        tag("max_orders_per_response", 10),
        tag("fee", 0),
        tag("pow", options.pow),
        tag("pow_first_contact", options.pow_first_contact),
        tag("protocol_version", options.protocol_version),
        platform_tag(),
        tag("z", "info"),
    ];
    if options.cashu {
        tags.push(tag("escrow_mode", "cashu"));
    } else {
        tags.extend([
            tag("escrow_mode", "lightning"),
            tag("hold_invoice_cltv_delta", options.cltv_delta),
            tag("escrow_deadline_margin_blocks", 24),
            tag("lnd_version", "simulated"),
            tag("lnd_node_pubkey", format!("02{}", node.to_hex())),
            tag("lnd_commit_hash", ""),
            tag("lnd_node_alias", "simulator"),
            tag("lnd_chains", "bitcoin"),
            tag("lnd_networks", "regtest"),
            tag("lnd_uris", ""),
            tag("invoice_expiration_window", 3600),
            tag("hold_invoice_expiration_window", 300),
        ]);
    }
    tags.push(tag("bond_enabled", false));
    tags.extend(options.registered.then(|| tag("serbero", assistant.to_hex())));
    tags.push(tag("maintenance_mode", false));
    tags
}

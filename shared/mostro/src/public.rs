//! What the node publishes for all to read: disputes, orders, its settings and its relays.

use std::str::FromStr;
use std::time::Duration;

use mostro_core::prelude::{
    NOSTR_DISPUTE_EVENT_KIND, NOSTR_INFO_EVENT_KIND, NOSTR_ORDER_EVENT_KIND,
};
use nostr_sdk::prelude::{Event, Kind, PublicKey, RelayUrl};
use tregua_domain::{Currency, DisputeId, Revision, Time};
use uuid::Uuid;

use crate::verify::is_authentic;
use crate::{Rejected, dated, event_id};

pub const DISPUTE: Kind = Kind::from_u16(NOSTR_DISPUTE_EVENT_KIND);
pub const ORDER: Kind = Kind::from_u16(NOSTR_ORDER_EVENT_KIND);
pub const NODE_INFO: Kind = Kind::from_u16(NOSTR_INFO_EVENT_KIND);

const BLOCK: Duration = Duration::from_mins(10);

/// Lightning cancels a hold invoice this many blocks before it expires.
const CANCEL_MARGIN: u32 = 12;

/// The node's settings, as far as they concern a solver.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NodeInfo {
    pub at: Time,
    /// A node that announces none predates version 2, and reads as 1.
    pub protocol_version: u32,
    /// The proof of work that a take needs: the greater of `pow` and `pow_first_contact`.
    pub pow: u32,
    /// The key that the node has registered as its assistant.
    pub serbero: Option<PublicKey>,
    pub escrow: Escrow,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Escrow {
    /// A hold invoice that lasts `cltv_delta` blocks.
    Lightning {
        cltv_delta: u32,
    },
    Cashu,
    Unknown,
}

pub fn revision(
    event: &Event,
    node: PublicKey,
    backlog: bool,
) -> Result<(DisputeId, Revision), Rejected> {
    authenticate(event, node, DISPUTE)?;
    let dispute = tag(event, "d").filter(|&id| id != DisputeId::NONE);
    let revision = Revision {
        event: event_id(event),
        status: tag(event, "s").ok_or(Rejected::Lacks("status"))?,
        at: dated(event),
        opened_at: tag(event, "published_at").map_or(dated(event), Time::from_secs),
        initiator: tag(event, "initiator"),
        backlog,
    };
    Ok((dispute.ok_or(Rejected::Lacks("dispute id"))?, revision))
}

/// An order's id and fiat code.
pub fn order_currency(event: &Event, node: PublicKey) -> Result<(Uuid, Currency), Rejected> {
    authenticate(event, node, ORDER)?;
    let order = tag(event, "d").ok_or(Rejected::Lacks("order id"))?;
    let currency = values(event, "f").next().and_then(Currency::parse);
    Ok((order, currency.ok_or(Rejected::Lacks("fiat code"))?))
}

/// The `ws://` and `wss://` relays in the node's relay list.
pub fn announced_relays(event: &Event, node: PublicKey) -> Result<Vec<RelayUrl>, Rejected> {
    authenticate(event, node, Kind::RelayList)?;
    Ok(values(event, "r").filter_map(|url| RelayUrl::parse(url).ok()).collect())
}

impl NodeInfo {
    pub const SUPPORTED_PROTOCOL: u32 = 2;

    pub fn decode(event: &Event, node: PublicKey) -> Result<NodeInfo, Rejected> {
        authenticate(event, node, NODE_INFO)?;
        let mode = values(event, "escrow_mode").next();
        let escrow = match (mode, tag(event, "hold_invoice_cltv_delta")) {
            (Some("cashu"), _) => Escrow::Cashu,
            (Some("lightning") | None, Some(cltv_delta)) => Escrow::Lightning { cltv_delta },
            _ => Escrow::Unknown,
        };
        Ok(NodeInfo {
            at: dated(event),
            protocol_version: tag(event, "protocol_version").unwrap_or(1),
            pow: tag(event, "pow").max(tag(event, "pow_first_contact")).unwrap_or(0),
            serbero: values(event, "serbero").next().and_then(|key| PublicKey::parse(key).ok()),
            escrow,
        })
    }
}

impl Escrow {
    /// What the operator of a node with this escrow must be told.
    pub fn warning(self) -> Option<&'static str> {
        (self == Escrow::Cashu).then_some(
            "the node uses Cashu escrow, and such a node refuses every dispute action, so Tregua \
             can take no dispute there. Check that `mostro.pubkey` names a Lightning node",
        )
    }

    /// When an escrow funded at `held_at` should go back to the seller. An estimate.
    pub fn ends_at(self, held_at: Time) -> Option<Time> {
        let Escrow::Lightning { cltv_delta } = self else { return None };
        let blocks = cltv_delta.checked_sub(CANCEL_MARGIN)?;
        Some(held_at + BLOCK.saturating_mul(blocks))
    }
}

fn authenticate(event: &Event, node: PublicKey, kind: Kind) -> Result<(), Rejected> {
    if event.pubkey != node {
        return Err(Rejected::Stranger);
    }
    if event.kind != kind {
        return Err(Rejected::Irrelevant);
    }
    is_authentic(event).then_some(()).ok_or(Rejected::Forged)
}

fn tag<T: FromStr>(event: &Event, name: &str) -> Option<T> {
    values(event, name).next()?.parse().ok()
}

fn values<'a>(event: &'a Event, name: &str) -> impl Iterator<Item = &'a str> {
    event.tags.iter().filter(move |tag| tag.kind() == name).filter_map(|tag| tag.content())
}

#[cfg(test)]
mod tests {
    use nostr_sdk::prelude::{EventBuilder, FinalizeEvent, Keys, Tag};
    use proptest::prelude::*;
    use tregua_domain::Status;

    use super::*;

    const ID: &str = "5dd1f3df-ffc1-4b48-aec1-40f512c8a903";

    fn signed(kind: Kind, tags: &[(&str, &str)]) -> Event {
        let tags = tags.iter().map(|&(name, value)| Tag::custom(name, [value]));
        EventBuilder::new(kind, "").tags(tags).finalize(&Keys::generate()).unwrap()
    }

    #[test]
    fn only_websocket_relays_are_taken_from_the_list() {
        let urls = ["https://a.example", "wss://b.example", "file:///x", "", "ws://c.example"];
        let event = signed(Kind::RelayList, &urls.map(|url| ("r", url)));
        let expected = [urls[1], urls[4]].map(|url| RelayUrl::parse(url).unwrap());
        assert_eq!(announced_relays(&event, event.pubkey).unwrap(), expected);
    }

    #[test]
    fn an_unknown_status_is_skipped() {
        let event = signed(DISPUTE, &[("d", ID), ("s", "frozen")]);
        assert_eq!(revision(&event, event.pubkey, false), Err(Rejected::Lacks("status")));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn odd_optional_tags_do_not_lose_a_dispute(who in "\\PC{0,8}", when in "-?[0-9]{0,25}x?") {
            let tags = [("d", ID), ("s", "initiated"), ("initiator", &who), ("published_at", &when)];
            let event = signed(DISPUTE, &tags);
            let (dispute, revision) = revision(&event, event.pubkey, false).unwrap();
            prop_assert_eq!((dispute.to_string(), revision.status), (ID.into(), Status::Initiated));
            prop_assert_eq!(revision.opened_at, when.parse().map_or(revision.at, Time::from_secs));
        }

        #[test]
        fn any_numbers_in_the_settings_are_read(pow: u32, first: u32, delta: u32, held: u64) {
            let [a, b, c] = [pow, first, delta].map(|number| number.to_string());
            let tags = [("pow", &*a), ("pow_first_contact", &b), ("hold_invoice_cltv_delta", &c)];
            let event = signed(NODE_INFO, &tags);
            let info = NodeInfo::decode(&event, event.pubkey).unwrap();
            prop_assert_eq!(info.pow, pow.max(first));
            let held = Time::from_secs(held);
            prop_assert_eq!(info.escrow.ends_at(held) >= Some(held), delta >= CANCEL_MARGIN);
        }
    }
}

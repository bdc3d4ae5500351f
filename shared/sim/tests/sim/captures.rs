//! Replays each captured flow, and compares what the simulated node publishes with what `mostrod`
//! did: the order of events, their kinds, tag names, recipients, and the shape of each message.

use nostr_sdk::prelude::{Event, Keys, Kind, SecretKey, nip44};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tregua_sim::{Dispute, OrderStatus, Side, Trade, World};

use crate::support::{read, tag, take};

/// Values that name a state, and so must be equal and not merely of one type.
const WORDS: [&str; 6] =
    ["action", "version", "status", "order_previous_status", "cant_do", "initiator_full_privacy"];

/// The node, then the assistant, the write solver, the buyer and the seller.
struct Cast([Keys; 5]);

impl Cast {
    fn real(flow: &str) -> Self {
        let (buyer, seller) = (format!("{flow}_buyer_trade"), format!("{flow}_seller_trade"));
        Self(["node", "tregua_readonly_solver", "write_solver", &buyer, &seller].map(|name| {
            let secret = Sha256::digest(format!("tregua-throwaway:{name}"));
            Keys::new(SecretKey::from_slice(&secret).unwrap())
        }))
    }

    fn simulated(world: &World, dispute: &Dispute) -> Self {
        let (buyer, seller) = (dispute.buyer.keys(), dispute.seller.keys());
        Self(
            [world.node.keys(), &world.assistant, world.solver.keys(), buyer, seller]
                .map(Keys::clone),
        )
    }

    /// The node's events, but for the trade's messages before the dispute.
    fn outline(&self, events: &[Event]) -> Vec<Value> {
        let opening = events.iter().position(|e| e.kind.as_u16() == 38386).unwrap_or(0);
        let (before, after) = events.split_at(opening);
        (before.iter().filter(|event| event.kind.as_u16() == 38383).chain(after))
            .filter(|event| event.pubkey == self.0[0].public_key() && event.kind != Kind::RelayList)
            .map(|event| self.describe(event))
            .collect()
    }

    fn describe(&self, event: &Event) -> Value {
        let tags: Vec<_> = event.tags.iter().map(|tag| tag.kind()).collect();
        let Some(recipient) = event.tags.public_keys().next() else {
            let words = ["s", "initiator", "y", "z"].map(|name| tag(event, name));
            return json!({ "kind": event.kind, "tags": tags, "words": words, "content": event.content });
        };
        let role = self.0.iter().position(|keys| keys.public_key() == recipient).unwrap();
        let text = nip44::decrypt(self.0[role].secret_key(), &event.pubkey, &event.content);
        let message = shape(serde_json::from_str(&text.unwrap()).unwrap());
        json!({ "kind": event.kind, "tags": tags, "to": role, "message": message })
    }
}

fn shape(value: Value) -> Value {
    match value {
        Value::String(_) => "string".into(),
        Value::Number(_) => "number".into(),
        Value::Array(items) => items.into_iter().map(shape).collect(),
        Value::Object(fields) => (fields.into_iter())
            .map(|(name, value)| match &*name {
                // Simulated parties send the node no requests whose ids it could echo.
                "request_id" => (name, Value::Null),
                word if WORDS.contains(&word) => (name, value),
                _ => (name, shape(value)),
            })
            .collect(),
        other => other,
    }
}

fn capture(name: &str) -> Vec<Event> {
    let path = format!("{}/../../tests/captures/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let lines = std::fs::read_to_string(path).unwrap();
    lines.lines().map(|line| Event::from_json(line).unwrap()).collect()
}

/// Compares the world's log with the captures, leaving out the real node's refusals of requests
/// other than takes, and its relaying of a one-sided request to cancel.
fn assert_replays(world: &World, dispute: &Dispute, flow: &str, captures: &[&str]) {
    let events: Vec<_> = captures.iter().flat_map(|name| capture(name)).collect();
    let mut real = Cast::real(flow).outline(&events);
    real.retain(|event| {
        let reason = event.pointer("/message/0/cant-do/payload/cant_do");
        let half_cancel = event.to_string().contains("cooperative-cancel-initiated");
        reason.is_none_or(|reason| reason == "invalid_pubkey") && !half_cancel
    });
    let log: Vec<_> = world.relay.log().iter().map(|entry| Event::clone(&entry.event)).collect();
    let simulated = Cast::simulated(world, dispute).outline(&log);
    for (step, (simulated, real)) in simulated.iter().zip(&real).enumerate() {
        assert!(simulated == real, "step {step}\nsimulated {simulated}\nreal      {real}");
    }
    assert_eq!(simulated.len(), real.len());
    assert!(real.len() > 5, "the capture holds a whole flow");
}

async fn taken(trade: Trade) -> (World, Dispute) {
    let (world, initiator) = (World::start().await.unwrap(), trade.initiator);
    let dispute = world.node.open(trade).unwrap();
    // In the captures, the take came after both notices. The initiator's is the second.
    let keys = if initiator == Side::Buyer { dispute.buyer.keys() } else { dispute.seller.keys() };
    world.relay.wait_for("the notices", |event| read(event, keys).is_some()).await.unwrap();
    take(&world, &world.assistant, dispute.id, 0).await;
    (world, dispute)
}

#[tokio::test]
async fn info_and_relay_list_have_the_real_tags() {
    let world = World::start().await.unwrap();
    let (cast, boot, log) =
        (Cast::real("f01"), capture("00_boot_info_add_solvers"), world.relay.log());
    for kind in [10002, 38385].map(Kind::from) {
        let real = boot.iter().find(|event| event.kind == kind).unwrap();
        let simulated = log.iter().find(|entry| entry.event.kind == kind).unwrap();
        assert_eq!(cast.describe(&simulated.event), cast.describe(real));
    }
}

#[tokio::test]
async fn a_release_and_a_late_take_replay_the_real_node() {
    let (world, dispute) = taken(Trade::default()).await;
    dispute.release().unwrap();
    take(&world, &world.assistant, dispute.id, 0).await;
    assert_replays(&world, &dispute, "f01", &["01_seller_release", "01b_take_after_release"]);
}

#[tokio::test]
async fn a_cooperative_cancel_in_full_privacy_replays_the_real_node() {
    let (initiator, previous_status) = (Side::Seller, OrderStatus::Active);
    let private =
        Trade { initiator, previous_status, buyer: None, seller: None, ..Trade::default() };
    let (world, dispute) = taken(private).await;
    dispute.cooperative_cancel().unwrap();
    assert_replays(&world, &dispute, "f02", &["02_cooperative_cancel"]);
}

#[tokio::test]
async fn a_takeover_and_a_settlement_replay_the_real_node() {
    let (world, dispute) = taken(Trade::default()).await;
    dispute.take_over(&world.solver).unwrap();
    take(&world, &world.assistant, dispute.id, 0).await;
    dispute.settle().unwrap();
    assert_replays(&world, &dispute, "f03", &["03_takeover_admin_settle"]);
}

#[tokio::test]
async fn a_takeover_and_a_refund_replay_the_real_node() {
    let (world, dispute) = taken(Trade { initiator: Side::Seller, ..Trade::default() }).await;
    dispute.take_over(&world.solver).unwrap();
    take(&world, &world.assistant, dispute.id, 0).await;
    dispute.admin_cancel().unwrap();
    assert_replays(&world, &dispute, "f04", &["04_takeover_admin_cancel"]);
}

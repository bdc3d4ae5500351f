//! The decoder alone, on what `mostrod` really sent and on what the simulator makes.

use std::time::{Duration, SystemTime};

use nostr_sdk::prelude::{
    Event, EventBuilder, FinalizeEvent, Keys, Kind, SecretKey, Tag, Timestamp, nip44,
};
use sha2::{Digest, Sha256};
use tregua_domain::{DisputeId, Input, Order, Party, Reputation, Status, Time, Watch};
use tregua_ingest::Decoder;
use tregua_mostro::{Channel, Rejected, dated, pub_key};
use tregua_sim::{Dispute, Side, Solver, Trade, World};

use crate::rig::{Inputs, take, watch_of};

fn keys(name: &str) -> Keys {
    Keys::new(SecretKey::from_slice(&Sha256::digest(format!("tregua-throwaway:{name}"))).unwrap())
}

fn capture(name: &str) -> Vec<Event> {
    let path = format!("{}/../../tests/captures/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let lines = std::fs::read_to_string(path).unwrap();
    lines.lines().map(|line| Event::from_json(line).unwrap()).collect()
}

fn captured_decoder() -> Decoder {
    let solvers = vec![pub_key(keys("write_solver").public_key())];
    Decoder::new(keys("tregua_readonly_solver"), keys("node").public_key(), solvers)
}

/// Watches each dispute as soon as it is taken, as session would.
fn feed(decoder: &mut Decoder, events: &[Event]) -> Inputs {
    let decode = |event: &Event| {
        let (dispute, input) = decoder.decode(event, dated(event), false).ok()??;
        if let Input::TakeAnswered { order, at, .. } = &input {
            decoder.watch(&Watch { dispute, trade_keys: Some(order.trade_keys), as_of: *at });
        }
        Some((dispute, input))
    };
    events.iter().filter_map(decode).collect()
}

fn replay(name: &str) -> Inputs {
    feed(&mut captured_decoder(), &[capture("00_boot_info_add_solvers"), capture(name)].concat())
}

fn outline(inputs: &Inputs) -> Vec<String> {
    let line = |(_, input): &(DisputeId, Input)| match input {
        Input::Revision(revision) => revision.status.to_string(),
        Input::Ended { status, .. } => format!("told {status}"),
        Input::TakeRefused { reason, .. } => format!("refused {reason}"),
        Input::PartyWrote(message) => format!("{}: {}", message.party, message.text.as_str()),
        Input::Feedback(feedback) => format!("wrong {}", feedback.fact.as_str()),
        other => other.name().into(),
    };
    inputs.iter().map(line).collect()
}

fn order(inputs: Inputs) -> Order {
    let order = |(_, input)| match input {
        Input::TakeAnswered { order, .. } => Some(*order),
        _ => None,
    };
    inputs.into_iter().find_map(order).unwrap()
}

fn simulated_decoder(world: &World) -> Decoder {
    let solvers = vec![pub_key(world.solver.public_key())];
    Decoder::new(world.assistant.clone(), world.node.public_key(), solvers)
}

async fn taken(world: &World, trade: Trade) -> (Dispute, Order) {
    let dispute = world.node.open(trade).unwrap();
    take(world, &dispute);
    dispute.wait_for_takes(1).await.unwrap();
    let events: Vec<_> = world.relay.log().iter().map(|it| Event::clone(&it.event)).collect();
    (dispute, order(feed(&mut simulated_decoder(world), &events)))
}

fn now() -> Time {
    SystemTime::now().into()
}

#[test]
fn a_captured_release_reads_as_it_happened_without_our_own_echoes() {
    let expected = [
        "initiated",
        "take_answered",
        "in-progress",
        "buyer: Sí, ya pagué 25.000 ARS ✅",
        "seller: I have not received anything",
        "released",
        "told released",
    ];
    let inputs = replay("01_seller_release");
    assert_eq!(outline(&inputs), expected);
    assert!(inputs.iter().all(|(dispute, _)| dispute.to_string().starts_with("5dd1f3df")));
}

#[test]
fn each_captured_ending_refusal_and_feedback_is_read() {
    for (name, expected) in [
        ("02_cooperative_cancel", "told cooperatively-canceled"),
        ("03_takeover_admin_settle", "settled"),
        ("03_takeover_admin_settle", "refused invalid_pubkey"),
        ("04_takeover_admin_cancel", "seller-refunded"),
        ("06_release_untaken", "released"),
        ("09_real_cli", "wrong fact"),
    ] {
        let lines = outline(&replay(name));
        assert!(lines.iter().any(|line| line == expected), "{name}: {lines:?}");
    }
}

#[test]
fn a_captured_answer_gives_the_order_and_none_of_its_secrets() {
    let (us, node) = (keys("tregua_readonly_solver"), keys("node").public_key());
    let mut events = capture("01_seller_release").into_iter();
    let reply = events.find_map(|e| {
        nip44::decrypt(us.secret_key(), &node, e.content).ok().filter(|_| e.pubkey == node)
    });
    let reply: serde_json::Value = serde_json::from_str(&reply.unwrap()).unwrap();
    let info = &reply[0]["dispute"]["payload"]["dispute"][1];

    let inputs = replay("01_seller_release");
    let published = serde_json::to_string(&inputs).unwrap();
    for secret in ["preimage", "buyer_invoice"] {
        assert!(!published.contains(info[secret].as_str().unwrap()), "{secret}");
    }
    let order = order(inputs);
    assert_eq!((order.fiat().as_str(), order.sats), ("25000 ARS", Some(20_000)));
    assert_eq!(order.trade_keys.buyer, pub_key(keys("f01_buyer_trade").public_key()));
    assert_eq!(order.was_marked_paid(), Some(true));
    let held_at = Time::from_secs(info["invoice_held_at"].as_u64().unwrap());
    assert_eq!(order.escrow_ends_at, Some(held_at + Duration::from_hours(22)));
}

#[test]
fn a_tampered_copy_is_refused_before_and_after_the_valid_event() {
    let (mut decoder, events) = (captured_decoder(), capture("01_seller_release"));
    let mut accepted = 0;
    for event in &events {
        let (mut redated, mut resigned) = (event.clone(), event.clone());
        redated.created_at = event.created_at + Duration::from_secs(1);
        resigned.sig = events.iter().find(|other| other.id != event.id).unwrap().sig;
        let forgeries = [redated, resigned];
        assert_eq!(feed(&mut decoder, &forgeries), []);
        accepted += feed(&mut decoder, std::slice::from_ref(event)).len();
        assert_eq!(feed(&mut decoder, &forgeries), []);
    }
    assert_eq!(accepted, 7);
}

#[test]
fn events_by_any_key_but_the_nodes_are_refused() {
    let another_node = Keys::generate().public_key();
    let mut decoder = Decoder::new(keys("tregua_readonly_solver"), another_node, Vec::new());
    assert_eq!(feed(&mut decoder, &capture("01_seller_release")), []);
}

#[tokio::test]
async fn an_unknown_action_is_skipped() {
    let world = World::start().await.unwrap();
    let (node, us) = (world.node.keys(), world.assistant.public_key());
    let message = r#"[{"dispute":{"version":2,"action":"teleport","payload":null}},null,null]"#;
    let content = nip44::encrypt(node.secret_key(), &us, message, nip44::Version::V2).unwrap();
    let event = EventBuilder::new(Kind::PrivateDirectMessage, content);
    let event = event.tag(Tag::public_key(us)).finalize(node).unwrap();
    assert!(simulated_decoder(&world).decode(&event, now(), false).is_err());
}

#[tokio::test]
async fn reputation_goes_to_the_right_role_when_a_private_seller_opens_the_dispute() {
    let buyer = Some(tregua_sim::Reputation { rating: 4.5, reviews: 31, operating_days: 9 });
    let trade = Trade { initiator: Side::Seller, seller: None, buyer, ..Trade::default() };
    let (_, order) = taken(&World::start().await.unwrap(), trade).await;
    assert_eq!(order.reputation.seller, Reputation::Private);
    assert_eq!(order.reputation.buyer, Reputation::Rated { rating: 4.5, reviews: 31, days: 9 });
}

#[tokio::test]
async fn a_cashu_escrow_has_no_end() {
    let world = World::start().await.unwrap();
    world.node.set(|node| node.cashu = true).unwrap();
    assert_eq!(taken(&world, Trade::default()).await.1.escrow_ends_at, None);
}

#[tokio::test]
async fn feedback_counts_from_a_configured_solver_only() {
    let world = World::start().await.unwrap();
    let stranger = Solver::new(world.assistant.public_key(), &[]);
    let events = [stranger.send("wrong a"), world.solver.send("hi"), world.solver.send("WRONG b")];
    let inputs = feed(&mut simulated_decoder(&world), &events.map(Result::unwrap));
    assert_eq!((outline(&inputs), inputs[0].0), (vec!["wrong b".into()], DisputeId::NONE));
}

#[tokio::test]
async fn the_later_watch_holds_whatever_the_order_of_arrival() {
    let world = World::start().await.unwrap();
    let (dispute, mut decoder) =
        (world.node.open(Trade::default()).unwrap(), simulated_decoder(&world));
    let (event, on) = (dispute.seller.say("hola").unwrap(), watch_of(&dispute));
    let off = Watch { trade_keys: None, as_of: on.as_of + Duration::from_secs(1), ..on };
    assert_eq!(decoder.decode(&event, now(), false), Err(Rejected::Stranger));
    decoder.watch(&on);
    let heard = decoder.decode(&event, now(), false).unwrap();
    assert!(matches!(heard, Some((_, Input::PartyWrote(it))) if it.party == Party::Seller));
    decoder.watch(&off);
    decoder.watch(&on);
    assert_eq!(decoder.decode(&event, now(), false), Err(Rejected::Stranger));
}

#[tokio::test]
async fn our_own_message_is_an_echo_and_a_tampered_copy_is_not() {
    let world = World::start().await.unwrap();
    let (dispute, mut decoder) =
        (world.node.open(Trade::default()).unwrap(), simulated_decoder(&world));
    decoder.watch(&watch_of(&dispute));
    let channel = Channel::derive(&world.assistant, pub_key(dispute.buyer.keys().public_key()));
    let mut event = channel.unwrap().seal(&world.assistant, &"hola".into(), None).await.unwrap();
    assert_eq!(decoder.decode(&event, now(), false), Err(Rejected::Echo));
    event.created_at = event.created_at - Duration::from_secs(1);
    assert_eq!(decoder.decode(&event, now(), false), Err(Rejected::Unreadable));
}

#[tokio::test]
async fn a_message_from_the_future_is_read_once_its_time_has_come() {
    let world = World::start().await.unwrap();
    let (dispute, mut decoder) =
        (world.node.open(Trade::default()).unwrap(), simulated_decoder(&world));
    decoder.watch(&watch_of(&dispute));
    let event = dispute.buyer.seal("hola", Timestamp::now() + Duration::from_hours(1)).unwrap();
    assert_eq!(decoder.decode(&event, now(), false), Err(Rejected::Unreadable));
    assert!(decoder.decode(&event, dated(&event), true).unwrap().is_some());
}

#[test]
fn a_revision_carries_its_dates_and_who_opened_it() {
    let (_, Input::Revision(revision)) = replay("01_seller_release").remove(2) else { panic!() };
    assert_eq!((revision.status, revision.initiator), (Status::InProgress, Some(Party::Buyer)));
    assert_eq!((revision.opened_at.secs(), revision.at.secs()), (1_798_166_671, 1_798_166_672));
}

use std::time::Duration;

use mostro_core::prelude::{CantDoReason, Message, Payload, SolverDisputeInfo};
use nostr_sdk::prelude::{Event, EventBuilder, Filter, FinalizeEvent, Keys, Kind, Timestamp};
use sha2::{Digest, Sha256};
use tregua_sim::{
    Dispute, DisputeStatus, Ending, Error, OrderStatus, Permission, Relay, RelayOptions, Side,
    Solver, Trade, World,
};
use uuid::Uuid;

use crate::support::{connect, read, tag, take, take_request};

const DISPUTE: Kind = Kind::Custom(38386);

async fn disputed() -> (World, Dispute) {
    let world = World::start().await.unwrap();
    let dispute = world.node.open(Trade::default()).unwrap();
    (world, dispute)
}

fn took(reply: Message) -> SolverDisputeInfo {
    match reply.get_inner_message_kind().payload.clone() {
        Some(Payload::Dispute(_, Some(info))) => info,
        other => panic!("expected the dispute's details, got {other:?}"),
    }
}

fn refused(reply: &Message) -> bool {
    let payload = &reply.get_inner_message_kind().payload;
    matches!(payload, Some(Payload::CantDo(Some(CantDoReason::InvalidPubkey))))
}

/// How many messages the node has sent the assistant. The node works in order, so its answer to
/// a stranger's later request proves that it has finished with all before.
async fn answers(world: &World, dispute: &Dispute, pow: u8) -> usize {
    assert!(refused(&take(world, &Keys::generate(), dispute.id, pow).await));
    world.relay.log().iter().filter_map(|entry| read(&entry.event, &world.assistant)).count()
}

fn only(relay: &Relay, kind: u16) -> Event {
    let [event] = &relay.query(Filter::new().kind(kind.into()))[..] else {
        panic!("expected one event of kind {kind}");
    };
    Event::clone(event)
}

#[tokio::test]
async fn a_take_over_the_socket_reveals_the_trade_and_its_secrets() {
    let world = World::start().await.unwrap();
    let trade = Trade {
        fiat_code: "BRL".to_owned(),
        fiat_amount: 150,
        payment_method: "Pix".to_owned(),
        initiator: Side::Seller,
        previous_status: OrderStatus::Active,
        funded_ago: Duration::from_hours(20),
        opened_ago: Duration::from_hours(3),
        seller: None,
        ..Trade::default()
    };
    let before = Timestamp::now().as_secs();
    let dispute = world.node.open(trade).unwrap();
    let opening = before..=Timestamp::now().as_secs();

    let mut socket = connect(&world.relay).await;
    socket.request("inbox", Filter::new().pubkey(world.assistant.public_key())).await.unwrap();
    socket.publish(&take_request(&world, &world.assistant, dispute.id, 0)).await.unwrap();
    let info = took(read(&socket.event().await, &world.assistant).unwrap());

    assert_eq!((info.id, info.fiat_amount, &*info.payment_method), (dispute.order_id, 150, "Pix"));
    assert_eq!(info.order_previous_status, "active");
    assert_eq!(info.initiator_pubkey, dispute.seller.keys().public_key().to_hex());
    assert_eq!(info.buyer_pubkey, Some(dispute.buyer.keys().public_key().to_hex()));
    assert!(info.initiator_full_privacy && info.initiator_info.is_none());
    assert_eq!(info.counterpart_info.unwrap().reviews, 12);
    assert_eq!(
        info.hash,
        Some(hex::encode(Sha256::digest(hex::decode(&dispute.preimage).unwrap())))
    );
    assert_eq!(info.preimage, Some(dispute.preimage));
    assert_eq!(info.buyer_invoice, Some(dispute.buyer_invoice));
    assert!(opening.contains(&(info.invoice_held_at.cast_unsigned() + 20 * 3600)));
    let revision = only(&world.relay, 38386);
    let opened: u64 = tag(&revision, "published_at").unwrap().parse().unwrap();
    assert!(opening.contains(&(opened + 3 * 3600)));
    assert_eq!(tag(&revision, "initiator"), Some("seller"));
    assert_eq!(tag(&only(&world.relay, 38383), "f"), Some("BRL"));
}

#[tokio::test]
async fn a_request_older_than_ten_seconds_gets_silence() {
    let (world, dispute) = disputed().await;
    let fresh = take_request(&world, &world.assistant, dispute.id, 0);
    let stale = EventBuilder::new(fresh.kind, fresh.content)
        .tags(fresh.tags)
        .custom_created_at(fresh.created_at - 11);
    world.relay.publish(stale.finalize(&world.assistant).unwrap()).unwrap();
    assert_eq!(answers(&world, &dispute, 0).await, 0);
}

#[tokio::test]
async fn a_request_short_of_either_proof_of_work_gets_silence() {
    for (pow, first_contact) in [(4, 0), (0, 4)] {
        let (world, dispute) = disputed().await;
        world.node.set(|o| (o.pow, o.pow_first_contact) = (pow, first_contact)).unwrap();
        let cheap =
            std::iter::repeat_with(|| take_request(&world, &world.assistant, dispute.id, 0))
                .find(|request| !request.check_pow(4));
        world.relay.publish(cheap.unwrap()).unwrap();
        assert_eq!(answers(&world, &dispute, 4).await, 0);
        took(take(&world, &world.assistant, dispute.id, 4).await);
    }
}

#[tokio::test]
async fn an_identical_request_gets_silence() {
    let (world, dispute) = disputed().await;
    let request = take_request(&world, &world.assistant, dispute.id, 0);
    world.relay.publish(request.clone()).unwrap();
    world.relay.inject(request);
    assert_eq!((answers(&world, &dispute, 0).await, dispute.takes()), (1, 1));
}

#[tokio::test]
async fn an_unknown_id_gets_silence() {
    let (world, dispute) = disputed().await;
    for id in [Uuid::nil(), dispute.order_id] {
        world.relay.publish(take_request(&world, &world.assistant, id, 0)).unwrap();
    }
    assert_eq!(answers(&world, &dispute, 0).await, 0);
}

#[tokio::test]
async fn a_request_sent_while_the_node_is_down_is_never_answered() {
    let (world, dispute) = disputed().await;
    world.node.set(|options| options.down = true).unwrap();
    world.relay.publish(take_request(&world, &world.assistant, dispute.id, 0)).unwrap();
    world.node.set(|options| options.down = false).unwrap();
    assert_eq!(answers(&world, &dispute, 0).await, 0);
}

#[tokio::test]
async fn an_unregistered_assistant_is_refused_and_left_out_of_the_info() {
    let (world, dispute) = disputed().await;
    let key = world.assistant.public_key().to_hex();
    assert_eq!(tag(&only(&world.relay, 38385), "serbero"), Some(&*key));
    world.node.set(|options| options.registered = false).unwrap();
    assert_eq!(tag(&only(&world.relay, 38385), "serbero"), None);
    assert!(refused(&take(&world, &world.assistant, dispute.id, 0).await));
}

#[tokio::test]
async fn the_info_follows_the_options() {
    let world = World::start().await.unwrap();
    world.node.set(|o| (o.pow, o.pow_first_contact, o.protocol_version) = (3, 5, 1)).unwrap();
    world.node.set(|options| options.cltv_delta = 72).unwrap();
    let info = only(&world.relay, 38385);
    let names = ["pow", "pow_first_contact", "protocol_version", "hold_invoice_cltv_delta"];
    assert_eq!(names.map(|name| tag(&info, name).unwrap()), ["3", "5", "1", "72"]);
    world.node.set(|options| options.cashu = true).unwrap();
    let info = only(&world.relay, 38385);
    assert_eq!(tag(&info, "escrow_mode"), Some("cashu"));
    assert_eq!(tag(&info, "hold_invoice_cltv_delta"), None);
}

#[tokio::test]
async fn only_a_write_solver_takes_over_and_only_from_a_read_only_one() {
    let (world, dispute) = disputed().await;
    let solver = |permission| {
        let solver = Solver::new(world.assistant.public_key(), &[]);
        world.node.add_solver(solver.public_key(), permission);
        solver
    };
    took(take(&world, &world.assistant, dispute.id, 0).await);
    assert!(refused(&take(&world, solver(Permission::Read).keys(), dispute.id, 0).await));
    assert!(matches!(dispute.take_over(&world.observer), Err(Error::TakeoverRefused(_))));

    took(take(&world, world.solver.keys(), dispute.id, 0).await);
    assert_eq!(dispute.holder(), Some(world.solver.public_key()));
    assert_eq!(answers(&world, &dispute, 0).await, 1, "a takeover tells the assistant nothing");
    assert!(refused(&take(&world, &world.assistant, dispute.id, 0).await));
    assert!(dispute.take_over(&solver(Permission::Write)).is_err());
    assert_eq!(dispute.takes(), 1);
}

#[tokio::test]
async fn an_ended_dispute_is_refused_until_it_is_reopened() {
    let (world, dispute) = disputed().await;
    assert!(matches!(dispute.reopen(), Err(Error::WrongStatus { .. })));
    dispute.take_over(&world.solver).unwrap();
    dispute.settle().unwrap();
    assert!(matches!(dispute.release(), Err(Error::WrongStatus { .. })));
    assert!(refused(&take(&world, world.solver.keys(), dispute.id, 0).await));
    dispute.reopen().unwrap();
    assert_eq!(tag(&only(&world.relay, 38386), "s"), Some("initiated"));
    took(take(&world, &world.assistant, dispute.id, 0).await);
}

#[tokio::test]
async fn a_lost_reply_is_recovered_by_taking_again() {
    let (world, dispute) = disputed().await;
    world.node.set(|options| options.lose_next_reply = true).unwrap();
    world.relay.publish(take_request(&world, &world.assistant, dispute.id, 0)).unwrap();
    dispute.wait_for_takes(1).await.unwrap();
    assert_eq!(dispute.status(), DisputeStatus::InProgress);
    assert_eq!(answers(&world, &dispute, 0).await, 0);
    took(take(&world, &world.assistant, dispute.id, 0).await);
    assert_eq!(dispute.takes(), 2);
}

#[tokio::test]
async fn each_retake_is_dated_after_the_revision_before() {
    let (world, dispute) = disputed().await;
    for _ in 0..5 {
        took(take(&world, &world.assistant, dispute.id, 0).await);
    }
    let revisions = dispute.revisions();
    assert_eq!(revisions.len(), 6);
    assert!(revisions.is_sorted_by(|a, b| a.created_at < b.created_at));
}

#[tokio::test]
async fn the_revision_comes_before_or_after_the_reply() {
    for before in [false, true] {
        let (world, dispute) = disputed().await;
        world.node.set(|options| options.revision_before_reply = before).unwrap();
        took(take(&world, &world.assistant, dispute.id, 0).await);
        let log = world.relay.log();
        let revision = log.iter().rposition(|entry| entry.event.kind == DISPUTE).unwrap();
        let reply = log.iter().position(|e| read(&e.event, &world.assistant).is_some()).unwrap();
        assert_eq!(revision < reply, before);
    }
}

#[tokio::test]
async fn a_dispute_can_live_on_an_announced_relay_alone() {
    let world = World::start().await.unwrap();
    let other = Relay::start(RelayOptions::default()).await.unwrap();
    world.node.add_relay(&other).unwrap();
    let announced = only(&world.relay, 10002);
    let urls: Vec<_> = announced.tags.iter().filter_map(|tag| tag.content()).collect();
    assert_eq!(urls, [world.relay.url().to_string(), other.url().to_string()]);

    let dispute =
        world.node.open(Trade { relay: Some(other.clone()), ..Trade::default() }).unwrap();
    other.publish(take_request(&world, &world.assistant, dispute.id, 0)).unwrap();
    dispute.wait_for_takes(1).await.unwrap();
    assert_eq!(tag(&only(&other, 38386), "s"), Some("in-progress"));
    assert!(world.relay.query(Filter::new().kind(DISPUTE)).is_empty());
}

#[tokio::test]
async fn history_is_dated_when_it_happened() {
    let world = World::start().await.unwrap();
    let (opened_ago, ended) = (Duration::from_hours(240), Some(Ending::SellerRefunded));
    world.node.open(Trade { opened_ago, ended, ..Trade::default() }).unwrap();
    let revision = only(&world.relay, 38386);
    assert_eq!(tag(&revision, "s"), Some("seller-refunded"));
    assert!(revision.created_at <= Timestamp::now() - opened_ago + 1);
}

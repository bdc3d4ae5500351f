//! Relays that cap, refuse, lie, lag or hang.

use std::collections::BTreeSet;
use std::time::Duration;

use nostr_sdk::prelude::{EventBuilder, Filter, FinalizeEvent, Keys, Tag, Timestamp};
use tregua_domain::{DisputeId, Input, PerParty, Status, Time, Watch};
use tregua_mostro::{DISPUTE, pub_key};
use tregua_sim::{Dispute, NodeOptions, Refusal, Trade, World};
use uuid::Uuid;

use crate::rig::{Inputs, Rig, relay};

fn messages(inputs: &Inputs) -> usize {
    inputs.iter().filter(|(_, input)| matches!(input, Input::PartyWrote(_))).count()
}

fn untaken(inputs: &Inputs) -> BTreeSet<DisputeId> {
    let untaken =
        |input: &Input| matches!(input, Input::Revision(it) if it.status == Status::Initiated);
    inputs.iter().filter(|(_, input)| untaken(input)).map(|(dispute, _)| *dispute).collect()
}

/// Watches `count` disputes one by one, and hears both parties of each.
async fn hear_everyone(rig: &Rig, count: usize) {
    rig.start();
    rig.caught_up().await;
    let mut disputes = Vec::<Dispute>::new();
    for _ in 0..count {
        let dispute = rig.open();
        dispute.buyer.say("early").unwrap();
        rig.watch(&dispute).await;
        disputes.push(dispute);
    }
    rig.until(|inputs| messages(inputs) == count).await;
    disputes.iter().for_each(|dispute| drop(dispute.seller.say("late").unwrap()));
    rig.until(|inputs| messages(inputs) == 2 * count && untaken(inputs).len() == count).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn three_hundred_sessions_share_a_few_subscriptions() {
    let rig = Rig::new().await;
    rig.world.relay.set(|it| (it.max_subscriptions, it.max_results) = (Some(20), Some(100)));
    hear_everyone(&rig, 300).await;
    let peaks = rig.world.relay.peak_subscriptions();
    assert!(matches!(peaks[..], [peak] if peak <= 12), "{peaks:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn ten_thousand_sessions_need_no_more_than_twelve_subscriptions() {
    let rig = Rig::new().await;
    for id in 1..=10_000 {
        let trade_keys = Some(PerParty::from_fn(|_| pub_key(Keys::generate().public_key())));
        let dispute = DisputeId(Uuid::from_u128(id));
        rig.list_watch(Watch { dispute, trade_keys, as_of: Time::default() });
    }
    hear_everyone(&rig, 10).await;
    let peaks = rig.world.relay.peak_subscriptions();
    assert!(matches!(peaks[..], [peak] if peak <= 12), "{peaks:?}");
}

#[tokio::test]
async fn a_relay_that_allows_five_subscriptions_serves_everyone() {
    let rig = Rig::new().await;
    rig.world.relay.set(|relay| relay.max_subscriptions = Some(5));
    hear_everyone(&rig, 30).await;
    assert_eq!(rig.world.relay.peak_subscriptions().len(), 1, "it reconnected");
}

#[tokio::test]
async fn channels_that_fit_no_subscription_are_polled() {
    let rig = Rig::new().await;
    rig.world.relay.set(|it| (it.max_subscriptions, it.max_filter_values) = (Some(8), Some(5)));
    hear_everyone(&rig, 30).await;
    assert_eq!(rig.world.relay.peak_subscriptions().len(), 1, "it reconnected");
}

#[tokio::test]
async fn a_relay_that_refuses_with_a_notice_serves_everyone() {
    for refusal in [Refusal::Notice, Refusal::NoticeAfterEose] {
        let rig = Rig::new().await;
        rig.world.relay.refuse_with(refusal);
        rig.world.relay.set(|relay| relay.max_subscriptions = Some(5));
        hear_everyone(&rig, 30).await;
        assert_eq!(rig.world.relay.peak_subscriptions().len(), 1, "{refusal:?}: it reconnected");
    }
}

#[tokio::test]
async fn a_party_whose_subscription_is_refused_after_its_eose_is_heard() {
    let rig = Rig::new().await;
    rig.world.relay.refuse_with(Refusal::NoticeAfterEose);
    rig.world.relay.set(|relay| relay.max_subscriptions = Some(5));
    rig.start();
    rig.caught_up().await;
    for _ in 0..6 {
        let dispute = rig.open();
        dispute.buyer.say("stored").unwrap();
        rig.watch(&dispute).await;
        rig.message(&dispute, "stored").await;
        dispute.seller.say("live").unwrap();
        rig.message(&dispute, "live").await;
    }
}

#[tokio::test]
async fn a_relay_that_serves_no_query_fails_readiness_until_it_does() {
    let rig = Rig::new().await;
    rig.world.relay.refuse_with(Refusal::Notice);
    rig.world.relay.set(|relay| relay.max_subscriptions = Some(2));
    rig.start();
    rig.becomes_ready(true).await;
    rig.becomes_ready(false).await;
    let again = |filter: &Filter| {
        filter.kinds.as_ref().is_some_and(|kinds| kinds.contains(&DISPUTE))
            && rig.world.relay.peak_subscriptions().len() > 1
    };
    rig.world.relay.wait_for_subscription("the next connection", again).await.unwrap();
    assert!(!*rig.ready.borrow(), "a new connection proves nothing");
    rig.world.relay.set(|relay| relay.max_subscriptions = None);
    rig.becomes_ready(true).await;
}

#[tokio::test]
async fn a_relay_that_wants_a_login_gets_one() {
    let rig = Rig::new().await;
    rig.world.relay.set(|relay| relay.require_auth = true);
    hear_everyone(&rig, 2).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_backlog_is_read_whole_through_a_silent_cap() {
    let rig = Rig::new().await;
    rig.world.relay.set(|relay| relay.max_results = Some(20));
    let open = |ago: u64| {
        let opened_ago = Duration::from_mins(ago / 7);
        let dispute = rig.world.node.open(Trade { opened_ago, ..Trade::default() }).unwrap();
        rig.list(&dispute);
        dispute.seller.say_at("old", Timestamp::now() - Duration::from_hours(30)).unwrap();
        dispute
    };
    let disputes: Vec<_> = (0..70).map(open).collect();
    for ago in 0..90 {
        disputes[0].buyer.say_at("again", Timestamp::now() - Duration::from_secs(ago / 3)).unwrap();
    }
    rig.start();
    rig.caught_up().await;
    let inputs = rig.inputs.borrow();
    assert_eq!((untaken(&inputs).len(), messages(&inputs)), (70, 70 + 90));
}

#[tokio::test(flavor = "multi_thread")]
async fn three_hundred_disputes_of_one_second_come_out_as_the_first_are_taken() {
    let rig = Rig::new().await;
    rig.world.relay.set(|it| (it.max_subscriptions, it.max_results) = (Some(20), Some(100)));
    let second = Timestamp::now() - Duration::from_mins(1);
    let publish = |id: Uuid, status: &str, at| {
        let tags = [Tag::identifier(id.to_string()), Tag::custom("s", [status])];
        let event = EventBuilder::new(DISPUTE, "").tags(tags).custom_created_at(at);
        rig.world.relay.publish(event.finalize(rig.world.node.keys()).unwrap()).unwrap();
    };
    (1..=300).for_each(|id| publish(Uuid::from_u128(id), "initiated", second));
    rig.start();
    let mut taken = BTreeSet::new();
    while taken.len() < 300 {
        rig.until(|inputs| untaken(inputs).len() > taken.len()).await;
        let new = &untaken(&rig.inputs.borrow()) - &taken;
        new.iter().for_each(|id| publish(id.0, "in-progress", Timestamp::now()));
        taken.extend(new);
    }
    assert_eq!(taken, (1..=300).map(|id| DisputeId(Uuid::from_u128(id))).collect());
}

#[tokio::test]
async fn a_tampered_copy_neither_passes_nor_hides_the_real_event() {
    let rig = Rig::new().await;
    let dispute = rig.open();
    let real = dispute.revisions().remove(0);
    let mut forged = real.clone();
    forged.created_at = real.created_at + Duration::from_secs(5);
    rig.world.relay.inject(forged.clone());
    rig.start();
    rig.caught_up().await;
    rig.world.relay.inject(forged);
    rig.revision(&rig.open(), Status::Initiated).await;
    assert_eq!(
        rig.revision(&dispute, Status::Initiated).await.at.secs(),
        real.created_at.as_secs()
    );
    assert_eq!(rig.inputs.borrow().len(), 2);
}

#[tokio::test]
async fn a_stale_relay_does_not_announce_an_ended_dispute() {
    let (stale, rig) = (relay(|_| {}).await, Rig::new().await);
    let dispute = rig.open();
    dispute.release().unwrap();
    stale.publish(dispute.revisions().remove(0)).unwrap();
    rig.world.relay.set(|relay| relay.round_trip = Duration::from_millis(40));
    rig.start_on(&[&stale, &rig.world.relay]);
    rig.revision(&dispute, Status::Released).await;
    rig.caught_up().await;
    assert_eq!(untaken(&rig.inputs.borrow()), BTreeSet::new());
}

#[tokio::test]
async fn a_hung_and_a_dead_relay_do_not_stop_a_good_one() {
    let (good, hung, dead) =
        (relay(|_| {}).await, relay(|it| it.hang = true).await, relay(|_| {}).await);
    dead.go_down().await.unwrap();
    let rig = Rig::on(World::on(&good, &[hung, dead], NodeOptions::default()).await.unwrap()).await;
    let old = rig.open();
    rig.start();
    rig.caught_up().await;
    rig.revision(&old, Status::Initiated).await;
    let new = rig.open();
    rig.watch(&new).await;
    new.buyer.say("hola").unwrap();
    rig.message(&new, "hola").await;
}

#[tokio::test]
async fn a_dispute_on_an_announced_relay_is_seen_once() {
    let (rig, announced) = (Rig::new().await, relay(|it| it.duplicate_deliveries = true).await);
    rig.start();
    rig.caught_up().await;
    rig.world.node.add_relay(&announced).unwrap();
    let only_there = || Trade { relay: Some(announced.clone()), ..Trade::default() };
    for trade in [only_there(), Trade::default(), only_there()] {
        rig.revision(&rig.world.node.open(trade).unwrap(), Status::Initiated).await;
    }
    rig.caught_up().await;
    assert_eq!(rig.inputs.borrow().len(), 3);
}

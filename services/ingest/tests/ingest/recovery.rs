//! What a relay still holds is never lost.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::{Duration, SystemTime};

use nostr_sdk::prelude::{EventBuilder, FinalizeEvent, Tag, Timestamp};
use tregua_bus::subjects::{BACKLOG, Backlog};
use tregua_domain::{DisputeId, Status, Watch};
use tregua_mostro::DISPUTE;
use uuid::Uuid;

use crate::rig::Rig;

/// A dispute for each number, on a relay that gives 20 in a page. Its date is so many minutes after
/// `start`.
fn publish(rig: &Rig, numbers: Range<u64>, status: &str, start: Timestamp) {
    rig.world.relay.set(|relay| relay.max_results = Some(20));
    for number in numbers {
        let id = Uuid::from_u128(number.into()).to_string();
        let event =
            EventBuilder::new(DISPUTE, "").tags([Tag::identifier(id), Tag::custom("s", [status])]);
        let event = event.custom_created_at(start + Duration::from_mins(number));
        rig.world.relay.publish(event.finalize(rig.world.node.keys()).unwrap()).unwrap();
    }
}

/// The numbers of the disputes that session has heard of.
fn heard(rig: &Rig) -> BTreeSet<u64> {
    rig.inputs.borrow().iter().map(|(id, _)| id.0.as_u64_pair().1).collect()
}

/// Ingest has read 100 ended disputes, and then lost its relay.
async fn cut_off_after_a_history(start: Timestamp) -> Rig {
    let rig = Rig::new().await;
    publish(&rig, 1..101, "released", start);
    rig.start();
    rig.caught_up().await;
    assert_eq!(heard(&rig), (1..101).collect());
    rig.world.relay.go_down().await.unwrap();
    rig.becomes_ready(false).await;
    rig.inputs.send_modify(Vec::clear);
    rig
}

fn yesterday() -> Timestamp {
    Timestamp::now() - Duration::from_hours(24)
}

#[tokio::test]
async fn a_reconnection_reads_all_the_pages_that_it_missed_and_not_the_history() {
    let start = yesterday();
    let rig = cut_off_after_a_history(start).await;
    publish(&rig, 101..131, "released", start);
    publish(&rig, 131..161, "initiated", start);
    // Only a read of the whole history would come across this one.
    publish(&rig, 1000..1001, "initiated", start - Duration::from_hours(100));
    rig.world.relay.come_back().await.unwrap();
    rig.caught_up().await;
    assert_eq!(heard(&rig), (101..161).collect());
}

#[tokio::test]
async fn a_reconnection_finds_a_dispute_from_after_the_nodes_clock_went_back() {
    let start = yesterday();
    let rig = cut_off_after_a_history(start).await;
    publish(&rig, 101..102, "initiated", start - Duration::from_mins(10));
    rig.world.relay.come_back().await.unwrap();
    rig.caught_up().await;
    assert_eq!(heard(&rig), [101].into());
}

#[tokio::test]
async fn a_reconnection_finds_the_end_of_a_listed_dispute_whatever_its_date() {
    let start = yesterday();
    let rig = cut_off_after_a_history(start).await;
    let dispute = DisputeId(Uuid::from_u128(1000));
    rig.list_watch(Watch { dispute, trade_keys: None, as_of: SystemTime::now().into() });
    publish(&rig, 1000..1001, "released", start - Duration::from_hours(100));
    rig.world.relay.come_back().await.unwrap();
    rig.caught_up().await;
    assert_eq!(heard(&rig), [1000].into());
}

#[tokio::test]
async fn a_reconnection_reads_the_history_if_nats_has_lost_it_meanwhile() {
    let mut rig = cut_off_after_a_history(yesterday()).await;
    let mut resets = rig.bus.resets();
    rig.stop_nats().await;
    rig.start_empty_nats().await;
    resets.changed().await.unwrap();
    rig.world.relay.come_back().await.unwrap();
    rig.until(|inputs| inputs.len() >= 100).await;
    assert_eq!(heard(&rig), (1..101).collect());
}

#[tokio::test]
async fn what_was_missed_while_a_relay_was_down_is_read() {
    let rig = Rig::new().await;
    let talking = rig.open();
    rig.start();
    rig.caught_up().await;
    rig.world.relay.go_down().await.unwrap();
    rig.becomes_ready(false).await;
    assert_eq!(rig.bus.ask(&BACKLOG, DisputeId::NONE, &()).await.unwrap(), Backlog::Reading);

    rig.list(&talking);
    talking.buyer.say("anyone?").unwrap();
    let missed = rig.open();
    rig.world.relay.come_back().await.unwrap();
    assert!(rig.revision(&missed, Status::Initiated).await.backlog);
    assert!(rig.message(&talking, "anyone?").await.backlog);
    rig.becomes_ready(true).await;
}

#[tokio::test]
async fn everything_is_published_again_when_nats_has_lost_it() {
    let mut rig = Rig::new().await;
    let dispute = rig.open();
    rig.list(&dispute);
    dispute.buyer.say("before").unwrap();
    rig.start();
    rig.caught_up().await;
    rig.message(&dispute, "before").await;

    rig.stop_nats().await;
    rig.inputs.send_modify(Vec::clear);
    dispute.seller.say("meanwhile").unwrap();
    rig.start_empty_nats().await;
    rig.revision(&dispute, Status::Initiated).await;
    rig.message(&dispute, "before").await;
    rig.message(&dispute, "meanwhile").await;
    rig.caught_up().await;
}

#[tokio::test]
async fn subscriptions_that_the_relay_closes_are_made_again() {
    let rig = Rig::new().await;
    let dispute = rig.open();
    rig.list(&dispute);
    rig.start();
    rig.caught_up().await;
    rig.subscribed_to(&dispute.buyer).await;

    let author = dispute.buyer.channel();
    rig.world.relay.close_subscriptions("error: idle", |filter| {
        filter.authors.as_ref().is_some_and(|authors| authors.contains(&author))
    });
    dispute.buyer.say("in the gap").unwrap();
    rig.message(&dispute, "in the gap").await;

    rig.world.relay.close_subscriptions("error: restarting", |_| true);
    rig.revision(&rig.open(), Status::Initiated).await;
}

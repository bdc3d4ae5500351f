use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use nostr_sdk::prelude::{Event, Filter, Kind};
use tregua_bus::subjects::{TAKE, TAKE_REPLIED};
use tregua_domain::{DisputeId, Input, Party, RequestId, TakeJob, Time};
use tregua_sim::{Dispute, NodeOptions, RateLimit, Trade};

use crate::rig::{Rig, delivered, relay};

async fn take(rig: &Rig, dispute: &Dispute) {
    let job = TakeJob { request: RequestId(7) };
    rig.bus.send(&TAKE, DisputeId(dispute.id), &job).await.unwrap();
}

fn requests(rig: &Rig) -> usize {
    let ours = Filter::new().kind(Kind::PrivateDirectMessage);
    rig.world.relay.query(ours.author(rig.world.assistant.public_key())).len()
}

#[tokio::test]
async fn a_take_is_mined_to_the_greater_difficulty_and_published_once() {
    let rig = Rig::new().await;
    rig.world.node.set(|node| (node.pow, node.pow_first_contact) = (2, 10)).unwrap();
    rig.start(None).await;
    take(&rig, &rig.dispute).await;
    rig.dispute.wait_for_takes(1).await.unwrap();
    assert_eq!((requests(&rig), rig.world.relay.repeats().len()), (1, 0));
    assert_eq!(rig.session.borrow().questions, 1);
}

#[tokio::test]
async fn every_event_expires_after_a_year_and_is_still_accepted() {
    let rig = Rig::new().await;
    rig.world.node.set(|node| node.pow = 8).unwrap();
    rig.start(None).await;
    take(&rig, &rig.dispute).await;
    let ahead = Time::from(SystemTime::now()) + Duration::from_secs(45);
    rig.send(1, rig.party(Party::Buyer), None).await;
    rig.send(2, rig.solver(), Some(ahead)).await;
    rig.dispute.wait_for_takes(1).await.unwrap();
    assert_eq!(rig.dispute.buyer.next().await.unwrap().text, "message 1");
    rig.told(delivered(2)).await;
    assert_eq!(rig.world.solver.received(rig.dispute.id)[0].text, "message 2");

    let authors = [rig.world.assistant.public_key(), rig.dispute.buyer.channel()];
    let days = |event: &Arc<Event>| {
        let lasts = event.tags.expiration()?.as_secs() - event.created_at.as_secs();
        Some((lasts + 3_600) / 86_400)
    };
    let ours = rig.world.relay.query(Filter::new().authors(authors));
    assert_eq!(Vec::from_iter(ours.iter().map(days)), [Some(365); 3]);
}

#[tokio::test]
async fn a_node_whose_settings_no_relay_has_is_asked_all_the_same() {
    let mut rig = Rig::new().await;
    rig.world.relay = relay(|_| {}).await;
    let trade = Trade { relay: Some(rig.world.relay.clone()), ..Trade::default() };
    let dispute = rig.world.node.open(trade).unwrap();
    rig.start(None).await;
    take(&rig, &dispute).await;
    dispute.wait_for_takes(1).await.unwrap();
}

#[tokio::test]
async fn a_take_that_cannot_succeed_is_explained_and_not_sent() {
    let old_protocol: fn(&mut NodeOptions) = |node| node.protocol_version = 1;
    for (change, cause) in [(old_protocol, "version 1"), (|node| node.pow = 60, "60 bits")] {
        let rig = Rig::new().await;
        rig.world.node.set(change).unwrap();
        rig.start(None).await;
        take(&rig, &rig.dispute).await;
        rig.until(|session| !session.inputs.is_empty()).await;
        let session = rig.session.borrow();
        let [Input::TakeImpossible { request: RequestId(7), reason }] = &session.inputs[..] else {
            panic!("{:?}", session.inputs)
        };
        assert!(reason.contains(cause), "{reason}");
        assert_eq!((session.questions, requests(&rig)), (0, 0));
    }
}

#[tokio::test]
async fn a_take_without_a_permit_is_not_sent() {
    let rig = Rig::new().await;
    rig.start(None).await;
    rig.session.send_modify(|session| session.cancelled = [DisputeId(rig.dispute.id)].into());
    take(&rig, &rig.dispute).await;
    rig.until(|session| session.questions == 1).await;
    let wanted = rig.world.node.open(Trade::default()).unwrap();
    take(&rig, &wanted).await;
    wanted.wait_for_takes(1).await.unwrap();
    assert_eq!(requests(&rig), 1);
}

#[tokio::test]
async fn a_take_that_meets_a_rate_limit_is_offered_again_unchanged() {
    let rig = Rig::new().await;
    rig.start(None).await;
    let closed = RateLimit { events: 0, per: Duration::from_secs(1) };
    rig.world.relay.set(|relay| relay.rate_limit = Some(closed));
    take(&rig, &rig.dispute).await;
    let refused = rig.world.relay.wait_for_refusal("the take", |_| true).await.unwrap();
    rig.world.relay.set(|relay| relay.rate_limit = None);
    rig.world.relay.wait_for("the same take", |event| event.id == refused.event.id).await.unwrap();
    assert_eq!(rig.session.borrow().questions, 1);
}

#[tokio::test]
async fn sixteen_takes_are_in_flight_and_a_reply_frees_a_slot() {
    let rig = Rig::new().await;
    rig.start(None).await;
    let disputes: Vec<_> =
        (0..20).map(|_| rig.world.node.open(Trade::default()).unwrap()).collect();
    for dispute in &disputes {
        take(&rig, dispute).await;
    }
    for dispute in &disputes[..16] {
        dispute.wait_for_takes(1).await.unwrap();
    }
    let notice = TAKE_REPLIED.message(DisputeId(disputes[0].id), &()).unwrap();
    rig.bus.publish(&notice).await.unwrap();
    disputes[16].wait_for_takes(1).await.unwrap();
    let takes: BTreeSet<_> = disputes[17..].iter().map(Dispute::takes).collect();
    assert_eq!(takes, [0].into());
}

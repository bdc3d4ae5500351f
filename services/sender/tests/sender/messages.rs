use std::pin::pin;
use std::time::{Duration, SystemTime};

use nostr_sdk::prelude::Filter;
use tokio::time::timeout;
use tregua_bus::subjects::PERMIT;
use tregua_domain::Party::{Buyer, Seller};
use tregua_domain::{DeliveryId, DisputeId, Input, RequestId, Time};
use tregua_sim::{EventRule, NodeOptions, PATIENCE, RateLimit, World};

use crate::rig::{Rig, delivered, relay, undelivered};

#[tokio::test]
async fn a_party_and_a_solver_read_their_messages_through_a_relay_that_wants_a_login() {
    let rig = Rig::new().await;
    rig.world.relay.set(|relay| relay.require_auth = true);
    let role = rig.start(None).await;
    rig.send(1, rig.party(Buyer), None).await;
    rig.send(2, rig.solver(), None).await;
    rig.told(delivered(1)).await;
    rig.told(delivered(2)).await;
    assert_eq!(rig.dispute.buyer.heard()[0].text, "message 1");
    assert_eq!(rig.world.solver.received(rig.dispute.id)[0].text, "message 2");
    assert!(rig.dispute.seller.heard().is_empty());

    rig.stop.cancel();
    timeout(PATIENCE, role).await.unwrap().unwrap().unwrap();
}

#[tokio::test]
async fn each_message_is_dated_in_a_later_second_than_the_last() {
    let rig = Rig::new().await;
    rig.start(None).await;
    let now = Time::from(SystemTime::now());
    let ahead = now + Duration::from_secs(45);
    rig.send(1, rig.party(Buyer), Some(now)).await;
    rig.send(2, rig.party(Seller), Some(ahead)).await;
    rig.send(3, rig.solver(), Some(ahead)).await;
    rig.until(|session| session.inputs.len() == 3).await;

    assert!(rig.dispute.buyer.heard()[0].created_at.as_secs() > now.secs());
    assert_eq!(rig.dispute.seller.heard()[0].text, "message 2");
    assert!(rig.session.borrow().seals[&DeliveryId(2)].created_at.secs() > ahead.secs());
    assert!(rig.world.solver.all()[0].created_at.as_secs() > ahead.secs());
}

#[tokio::test]
async fn a_chat_stays_in_order_after_a_replica_whose_clock_is_ahead() {
    let rig = Rig::new().await;
    rig.start(None).await;
    let ahead = Time::from(SystemTime::now()) + Duration::from_secs(5);
    rig.send(1, rig.party(Buyer), Some(ahead)).await;
    assert!(rig.dispute.buyer.next().await.unwrap().created_at.as_secs() > ahead.secs());
}

#[tokio::test]
async fn a_permit_that_waited_for_a_paused_process_is_void() {
    let rig = Rig::new().await;
    rig.start(None).await;
    rig.send(1, rig.solver(), None).await;
    rig.told(delivered(1)).await;

    let question = Input::TakeReady { request: RequestId(1) };
    let mut asking = pin!(rig.bus.ask(&PERMIT, DisputeId(rig.dispute.id), &question));
    assert!(futures::poll!(&mut asking).is_pending());
    rig.until(|session| session.answers == 2).await;
    tokio::time::sleep(Duration::from_secs(6)).await;
    assert!(asking.await.is_err());
}

#[tokio::test]
async fn a_slow_session_is_asked_only_a_few_questions_at_a_time() {
    let rig = Rig::new().await;
    rig.session.send_modify(|session| session.latency = Duration::from_secs(2));
    futures::future::join_all((0..24).map(|number| rig.send(number, rig.solver(), None))).await;
    rig.start(None).await;
    rig.until(|session| session.inputs.len() == 24).await;
    assert!(rig.session.borrow().most_open <= 8);
}

#[tokio::test]
async fn a_slow_relay_is_given_no_more_than_it_can_answer_in_time() {
    let rig = Rig::new().await;
    rig.start(None).await;
    // Given all at once, it would answer the last of them after twelve seconds.
    rig.world.relay.set(|relay| relay.time_a_frame = Duration::from_millis(100));
    futures::future::join_all((0..120).map(|number| rig.send(number, rig.solver(), None))).await;
    rig.until(|session| session.inputs.len() == 120).await;
    let inputs = &rig.session.borrow().inputs;
    assert!(inputs.iter().all(|input| matches!(input, Input::Delivered { .. })));
}

#[tokio::test]
async fn every_attempt_asks_first_and_publishes_the_same_bytes() {
    let rig = Rig::new().await;
    rig.start(None).await;
    rig.world.relay.set(|relay| relay.refuse = Some(EventRule::new(|_| true)));
    rig.send(1, rig.party(Buyer), None).await;
    rig.told(undelivered(1)).await;
    rig.world.relay.set(|relay| relay.refuse = None);
    for inputs in [2, 3] {
        rig.send(1, rig.party(Buyer), None).await;
        rig.until(|session| session.inputs.len() == inputs).await;
    }

    let session = rig.session.borrow();
    assert_eq!(session.inputs, [undelivered(1), delivered(1), delivered(1)]);
    assert_eq!((session.questions, rig.dispute.buyer.heard().len()), (3, 1));
    for attempts in [rig.world.relay.refusals(), rig.world.relay.repeats()] {
        assert_eq!(attempts[0].event.as_json(), session.seals[&DeliveryId(1)].json);
    }
}

#[tokio::test]
async fn a_cancelled_message_is_dropped() {
    let rig = Rig::new().await;
    rig.start(None).await;
    rig.session.send_modify(|session| session.cancelled = [DisputeId(rig.dispute.id)].into());
    rig.send(1, rig.party(Buyer), None).await;
    rig.until(|session| session.questions == 1).await;
    rig.session.send_modify(|session| session.cancelled.clear());
    rig.send(2, rig.party(Buyer), None).await;
    rig.told(delivered(2)).await;
    assert_eq!(rig.session.borrow().inputs, [delivered(2)]);
    assert_eq!(rig.dispute.buyer.heard().len(), 1);
}

#[tokio::test]
async fn no_permit_is_asked_while_no_relay_is_connected() {
    let rig = Rig::new().await;
    rig.start(None).await;
    rig.world.relay.go_down().await.unwrap();
    rig.becomes_ready(false).await;
    rig.send(1, rig.party(Buyer), None).await;
    rig.told(undelivered(1)).await;
    assert_eq!(rig.session.borrow().questions, 0);

    rig.world.relay.come_back().await.unwrap();
    rig.becomes_ready(true).await;
    rig.send(1, rig.party(Buyer), None).await;
    rig.told(delivered(1)).await;
}

#[tokio::test]
async fn a_rate_limit_is_ridden_out_with_a_permit_for_each_attempt() {
    let rig = Rig::new().await;
    rig.start(None).await;
    let limit = RateLimit { events: 10, per: Duration::from_secs(1) };
    rig.world.relay.set(|relay| relay.rate_limit = Some(limit));
    futures::future::join_all((0..40).map(|number| rig.send(number, rig.solver(), None))).await;
    rig.until(|session| session.inputs.len() == 40).await;

    let (session, refusals) = (rig.session.borrow(), rig.world.relay.refusals().len());
    assert!(session.inputs.iter().all(|input| matches!(input, Input::Delivered { .. })));
    assert!((1..120).contains(&refusals), "{refusals} refusals");
    assert_eq!((rig.world.solver.all().len(), session.questions), (40, 40 + refusals));
}

#[tokio::test]
async fn announced_relays_get_each_message_even_if_one_limits_us_and_one_hangs() {
    let limit = RateLimit { events: 1, per: Duration::from_secs(1) };
    let (good, hung) = (relay(|_| {}).await, relay(|_| {}).await);
    let strict = relay(|relay| relay.rate_limit = Some(limit)).await;
    let others = [hung.clone(), strict.clone()];
    let rig = Rig::on(World::on(&good, &others, NodeOptions::default()).await.unwrap()).await;
    rig.start(None).await;
    let ours = Filter::new().author(rig.world.assistant.public_key());
    let mut number = 2;
    while others.iter().any(|relay| relay.query(ours.clone()).is_empty()) {
        number += 1;
        assert!(number < 2_000, "the announced relays never got a message");
        rig.send(number, rig.solver(), None).await;
        rig.told(delivered(number)).await;
    }

    hung.set(|relay| relay.hang = true);
    for number in [1, 2] {
        rig.send(number, rig.party(Buyer), None).await;
        rig.told(delivered(number)).await;
    }
    for heard in rig.dispute.buyer.heard() {
        strict.wait_for("the message", |event| event.id == heard.id).await.unwrap();
    }
}

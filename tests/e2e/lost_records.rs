//! Tregua starts on an empty database, or on an old backup, while it holds disputes.

use std::time::Duration;

use nostr_sdk::prelude::FinalizeEvent;
use tregua_domain::{DisputeId, Holder, Line, Party, RequestId, SessionState};
use tregua_mostro::take_request;
use tregua_sim::{Dispute, Trade, World};

use crate::console::print;
use crate::conversation::text;
use crate::rig::{Layout, Rig};

/// A take that no database has a record of.
async fn take(world: &World, dispute: &Dispute) {
    let (keys, node, count) = (&world.assistant, world.node.public_key(), dispute.takes() + 1);
    let request = take_request(keys, node, DisputeId(dispute.id), RequestId(7)).unwrap();
    world.relay.publish(request.finalize(keys).unwrap()).unwrap();
    dispute.wait_for_takes(count).await.unwrap();
}

/// The node dates a revision at least a second after the last, so a take that comes at once has a
/// revision from the future. This dispute is old enough for that not to happen.
fn opened(world: &World, ago: Duration) -> Dispute {
    world.node.open(Trade { opened_ago: ago, fiat_code: "USD".into(), ..Trade::default() }).unwrap()
}

async fn is_greeted(dispute: &Dispute) {
    tokio::try_join!(dispute.buyer.next(), dispute.seller.next()).unwrap();
}

fn both_write(dispute: &Dispute) {
    dispute.buyer.say("I paid an hour ago, by bank transfer").unwrap();
    dispute.seller.say("I checked my account and nothing has arrived").unwrap();
}

async fn is_handed_off_with_a_true_brief(rig: &Rig, dispute: &Dispute) {
    let brief = rig.world.solver.wait_for(dispute.id, "handed off: internal_error").await;
    let brief = brief.unwrap().body;
    let claims = "The buyer says the payment was sent; the seller says it has not arrived.";
    assert!(brief.contains("no record") && brief.contains(claims), "{brief}");
    let case = rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    assert_eq!((case.holder, dispute.takes()), (Some(Holder::Tregua), 1));
    assert!(!rig.subjects(dispute.id).contains(&"taken".into()));
    for trader in [&dispute.buyer, &dispute.seller] {
        let heard = trader.heard();
        let times =
            |line| heard.iter().filter(|it| it.text.contains(&text("en", "USD", &[line]))).count();
        assert_eq!((times(Line::Greeting), times(Line::Handoff)), (1, 1), "{heard:#?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_empty_database_hands_off_what_tregua_holds_and_leaves_what_a_solver_holds() {
    let mut old = Rig::start(Layout::OneProcess).await;
    let world = old.world.clone();
    let [held, taken_over] = [(); 2].map(|()| opened(&world, Duration::from_mins(1)));
    for dispute in [&held, &taken_over] {
        is_greeted(dispute).await;
        old.rests_in(dispute.id, SessionState::AwaitingResponse).await;
    }
    old.stop().await;
    drop(old);
    both_write(&held);
    taken_over.take_over(&world.solver).unwrap();
    let lapsed = opened(&world, Duration::from_hours(30));
    take(&world, &lapsed).await;

    let mut rig = Rig::prepare(world.clone(), "").await;
    rig.run(Layout::OneProcess).await;
    is_handed_off_with_a_true_brief(&rig, &held).await;
    world.solver.wait_for(lapsed.id, "lapsed (1 dispute)").await.unwrap();
    assert_eq!((lapsed.takes(), lapsed.buyer.heard().len()), (1, 0));
    rig.at_rest(taken_over.id, |case| case.holder == Some(Holder::Human)).await;
    assert_eq!(taken_over.holder(), Some(world.solver.public_key()));
    assert_eq!(taken_over.buyer.heard().len(), 1);
    assert!(rig.subjects(taken_over.id).iter().all(|it| !it.starts_with("handed off")));

    held.take_over(&world.solver).unwrap();
    world.solver.wait_for(held.id, "taken").await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn an_old_backup_greets_nobody_twice_and_takes_no_take_of_ours_for_a_takeover() {
    let mut old = Rig::start(Layout::OneProcess).await;
    let world = old.world.clone();
    let talking = opened(&world, Duration::from_mins(1));
    is_greeted(&talking).await;
    old.rests_in(talking.id, SessionState::AwaitingResponse).await;
    old.stop().await;
    old.edit_config(|config| config.replace(r#"take_delay = "0s""#, r#"take_delay = "10s""#));
    old.run(Layout::OneProcess).await;
    let opening = opened(&world, Duration::from_mins(1));
    old.rests_in(opening.id, SessionState::Opening).await;
    old.stop().await;
    let backup = old.dir.path().join("old.dump").display().to_string();
    print(&old, &["backup", &backup]).await;

    old.run(Layout::OneProcess).await;
    is_greeted(&opening).await;
    old.rests_in(opening.id, SessionState::AwaitingResponse).await;
    old.stop().await;
    both_write(&opening);
    take(&world, &talking).await;

    let mut rig = Rig::prepare(world.clone(), "").await;
    print(&rig, &["restore", &backup]).await;
    let before = world.relay.log();
    rig.run(Layout::OneProcess).await;
    rig.processes[0].probes(200).await;
    // Anyone can send a relay our old events again.
    let ours = before.iter().filter(|it| it.event.pubkey == world.assistant.public_key());
    ours.for_each(|it| world.relay.inject((*it.event).clone()));
    is_handed_off_with_a_true_brief(&rig, &opening).await;

    talking.buyer.say("I want to talk to a human").unwrap();
    rig.has_from(talking.id, Party::Buyer, 1).await;
    rig.rests_in(talking.id, SessionState::EscalationRecommended).await;
    let told = ["new", "mediating", "handed off: human_requested", "transcript"];
    assert_eq!(rig.subjects(talking.id), told);
    assert!(!rig.processes[0].log().contains("another installation"));
}

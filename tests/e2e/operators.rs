//! The node, the relays and the solvers, when things are not ideal.

use std::time::Duration;

use futures::future::{join_all, try_join_all};
use tregua_domain::{Holder, Lifecycle, SessionState};
use tregua_sim::{Ending, NodeOptions, Relay, RelayOptions, Reputation, Side, Trade, World};

use crate::process::Process;
use crate::rig::{Layout, ROLES, Rig};

const QUICK_TAKES: &str = r#"mediation.take_timeout = "3s""#;

async fn start(relay: RelayOptions, node: NodeOptions, settings: &str) -> Rig {
    let world = World::on(&Relay::start(relay).await.unwrap(), &[], node).await.unwrap();
    let mut rig = Rig::prepare(world, settings).await;
    rig.run(Layout::OneProcess).await;
    rig
}

#[tokio::test(flavor = "multi_thread")]
async fn escrow_funded_20_hours_ago_is_handed_off_at_once_with_the_time_left() {
    let rig = Rig::start(Layout::OneProcess).await;
    let dispute = rig
        .world
        .node
        .open(Trade { funded_ago: Duration::from_hours(20), ..Trade::default() })
        .unwrap();
    let case = rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    let brief = rig.world.solver.wait_for(dispute.id, "handed off: escrow_expiring").await.unwrap();
    assert!(brief.body.contains("about 1 h 5"), "{}", brief.body);
    assert!(case.chase_at.unwrap() <= case.escrow_lapses_at());
    assert!(!dispute.buyer.next().await.unwrap().text.contains('?'), "no question is asked");
}

#[tokio::test(flavor = "multi_thread")]
async fn brief_gives_the_earlier_status_and_each_reputation_under_its_role() {
    let rig = start(
        RelayOptions::default(),
        NodeOptions::default(),
        r#"mediation.response_timeout = "2s""#,
    )
    .await;
    let buyer = Some(Reputation { rating: 4.9, reviews: 31, operating_days: 200 });
    let dispute = rig
        .world
        .node
        .open(Trade { initiator: Side::Seller, seller: None, buyer, ..Trade::default() })
        .unwrap();
    dispute.seller.next().await.unwrap();
    dispute.seller.say("no pagó").unwrap();
    let brief =
        rig.world.solver.wait_for(dispute.id, "handed off: unresponsive").await.unwrap().body;
    let (before, seller) = brief.split_once("\nSELLER").unwrap();
    assert!(before.contains("buyer marked it paid") && before.contains("31 reviews"), "{brief}");
    assert!(seller.contains("private") && !seller.contains("reviews"), "{brief}");
}

#[tokio::test(flavor = "multi_thread")]
async fn untaken_handoff_is_chased_until_it_is_taken() {
    let rig =
        start(RelayOptions::default(), NodeOptions::default(), r#"notify.renotify_after = "2s""#)
            .await;
    let dispute = rig.greeted("USD").await;
    dispute.buyer.say("I want a human").unwrap();
    let mut chases = 0;
    let twice = rig.world.solver.wait_until("two reminders", tregua_sim::PATIENCE, |message| {
        chases += usize::from(message.subject.starts_with("handed off: human_requested (waiting"));
        chases == 2
    });
    twice.await.unwrap();
    dispute.take_over(&rig.world.solver).unwrap();
    assert_eq!(rig.rests_in(dispute.id, SessionState::Closed).await.chase_at, None);
    assert_eq!(rig.world.observer.received(dispute.id).len(), 2, "observers are not chased");
}

#[tokio::test(flavor = "multi_thread")]
async fn first_start_is_silent_on_history_and_gives_an_old_dispute_its_age() {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    for day in 1..=90 {
        let ended = Some([Ending::Released, Ending::Settled, Ending::SellerRefunded][day % 3]);
        rig.world
            .node
            .open(Trade {
                opened_ago: Duration::from_hours(24 * day as u64),
                ended,
                ..Trade::default()
            })
            .unwrap();
    }
    let open = rig
        .world
        .node
        .open(Trade { opened_ago: Duration::from_hours(3), ..Trade::default() })
        .unwrap();
    rig.run(Layout::OneProcess).await;
    rig.world.solver.wait_for(open.id, "unattended (180 min)").await.unwrap();
    let quiet = "SELECT count(*) FROM disputes WHERE lifecycle = 'resolved' AND wake_at IS NULL";
    let all_read = async || {
        sqlx::query_scalar::<_, i64>(quiet).fetch_one(&rig.sql).await.unwrap().eq(&90).then_some(())
    };
    rig.after_a_commit(all_read).await.expect("the history to be read");
    assert!(rig.world.solver.all().iter().all(|message| message.dispute == Some(open.id)));
}

#[tokio::test(flavor = "multi_thread")]
async fn dispute_on_an_announced_relay_alone_is_seen_once() {
    let rig = Rig::start(Layout::OneProcess).await;
    let announced = Relay::start(RelayOptions::default()).await.unwrap();
    rig.world.node.add_relay(&announced).unwrap();
    let dispute =
        rig.world.node.open(Trade { relay: Some(announced), ..Trade::default() }).unwrap();
    rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;
    dispute.buyer.next().await.unwrap();
    rig.world.solver.wait_for(dispute.id, "mediating").await.unwrap();
    assert_eq!(rig.subjects(dispute.id), ["new", "mediating"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn three_hundred_disputes_are_mediated_on_a_relay_with_caps() {
    let caps = RelayOptions {
        max_subscriptions: Some(20),
        max_results: Some(100),
        ..RelayOptions::default()
    };
    let world =
        World::on(&Relay::start(caps).await.unwrap(), &[], NodeOptions::default()).await.unwrap();
    let mut rig = Rig::prepare(world, "").await;
    let disputes: Vec<_> =
        (0..300).map(|_| rig.world.node.open(Trade::default()).unwrap()).collect();
    let process = Process::start(rig.run_command(&ROLES.join(",")).env("TREGUA_LOG", "info")).await;
    rig.processes.push(process);

    let patience = tregua_sim::PATIENCE * 5;
    let mediated = disputes.iter().map(|dispute| async move {
        tokio::try_join!(
            dispute.buyer.next_within(patience),
            dispute.seller.next_within(patience)
        )?;
        dispute.buyer.say("todavía no pagué")?;
        dispute.buyer.next_within(patience).await
    });
    try_join_all(mediated).await.unwrap();
    assert!(disputes.iter().all(|dispute| dispute.seller.heard().len() == 1));
    assert!(rig.world.relay.peak_subscriptions().iter().all(|&peak| peak <= 20));
}

#[tokio::test(flavor = "multi_thread")]
async fn lost_reply_is_recovered_by_taking_again() {
    let rig = start(
        RelayOptions::default(),
        NodeOptions { lose_next_reply: true, ..NodeOptions::default() },
        QUICK_TAKES,
    )
    .await;
    let dispute = rig.greeted("USD").await;
    let case = rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;
    assert_eq!((case.holder, dispute.buyer.heard().len()), (Some(Holder::Tregua), 1));
    assert!(dispute.takes() >= 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn node_that_was_down_or_had_not_registered_us_needs_no_restart() {
    let down = NodeOptions { down: true, ..NodeOptions::default() };
    let unregistered = NodeOptions { registered: false, ..NodeOptions::default() };
    let recovers = async |(node, cause): (NodeOptions, &str)| {
        let rig = start(RelayOptions::default(), node, QUICK_TAKES).await;
        let dispute = rig.world.node.open(Trade::default()).unwrap();
        let notice =
            rig.world.solver.wait_for(dispute.id, "mediation could not start").await.unwrap();
        assert!(notice.body.contains(cause), "{}", notice.body);
        rig.world.node.set(|node| *node = NodeOptions::default()).unwrap();
        rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;
        assert_eq!(rig.subjects(dispute.id), ["new", "mediation could not start", "mediating"]);
        assert_eq!((dispute.buyer.heard().len(), dispute.seller.heard().len()), (1, 1));
    };
    join_all([(down, "does not answer"), (unregistered, "not to be registered")].map(recovers))
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn unsupported_protocol_is_named_and_no_take_is_sent() {
    let rig = start(
        RelayOptions::default(),
        NodeOptions { protocol_version: 3, ..NodeOptions::default() },
        "",
    )
    .await;
    let dispute = rig.world.node.open(Trade::default()).unwrap();
    let notice = rig.world.solver.wait_for(dispute.id, "mediation could not start").await.unwrap();
    assert!(notice.body.contains("protocol"), "{}", notice.body);
    assert_eq!(dispute.takes(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn reopened_dispute_is_mediated_again_on_a_node_that_wants_proof_of_work() {
    let auth =
        RelayOptions { require_auth: true, duplicate_deliveries: true, ..RelayOptions::default() };
    let rig =
        start(auth, NodeOptions { pow: 4, pow_first_contact: 8, ..NodeOptions::default() }, "")
            .await;
    let dispute = rig.greeted("USD").await;
    dispute.cooperative_cancel().unwrap();
    rig.at_rest(dispute.id, |case| case.lifecycle == Lifecycle::Resolved).await;
    dispute.reopen().unwrap();
    let case = rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;
    assert_eq!(case.session.unwrap().number, 2);
    assert_eq!(
        rig.subjects(dispute.id),
        ["new", "mediating", "resolved: cooperatively-canceled", "new", "mediating"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn feedback_with_no_id_is_filed_under_the_last_brief() {
    let rig = Rig::start(Layout::OneProcess).await;
    let (first, last) = tokio::join!(rig.greeted("USD"), rig.greeted("USD"));
    for dispute in [&first, &last] {
        dispute.buyer.say("I want a human").unwrap();
        rig.world.solver.wait_for(dispute.id, "handed off").await.unwrap();
    }
    let solver = &rig.world.solver;
    solver.send("Wrong SELLER_RECEIPT").unwrap();
    let reply = solver.wait_for(last.id, "feedback recorded").await.unwrap();
    assert!(
        reply.body.contains(&last.id.to_string()) && reply.body.contains("seller_receipt"),
        "{}",
        reply.body
    );
    solver.send(&format!("wrong receipt {}", first.id)).unwrap();
    assert!(
        solver
            .wait_for(first.id, "feedback not recorded")
            .await
            .unwrap()
            .body
            .contains("seller_receipt")
    );
}

//! Several processes on one role, and processes that stop.

use nix::sys::signal::Signal;
use tregua_bus::Bus;
use tregua_bus::subjects::INPUTS;
use tregua_domain::{DisputeId, EventId, Input, SessionState, Status, Time};
use tregua_sim::{PATIENCE, Trade, World};

use crate::rig::{Layout, Rig};

#[tokio::test(flavor = "multi_thread")]
async fn two_sessions_racing_on_one_dispute_give_one_outcome() {
    // With one slot each, two inputs must go to two replicas.
    let mut rig = Rig::prepare(World::start().await.unwrap(), "tregua.concurrency = 1").await;
    for roles in ["session", "session", "ingest,classifier,reply-gate,sender"] {
        rig.run_roles(roles).await;
    }
    let dispute = rig.greeted("USD").await;
    rig.at_rest(dispute.id, |case| case.status == Status::InProgress).await;

    // Both replicas read the same version, decide, and then wait on this lock to write.
    let mut lock = rig.sql.begin().await.unwrap();
    sqlx::query("SELECT FROM disputes WHERE id = $1 FOR UPDATE")
        .bind(dispute.id)
        .execute(&mut *lock)
        .await
        .unwrap();
    let bus = Bus::connect(rig.nats.url()).await.unwrap();
    for (byte, status) in [(1, Status::Released), (2, Status::CooperativelyCanceled)] {
        let at = Time::from(std::time::SystemTime::now()) + PATIENCE;
        let ending = Input::Ended { event: EventId([byte; 32]), status, at };
        bus.send(&INPUTS, DisputeId(dispute.id), &ending).await.unwrap();
    }
    writers_waiting(&rig, 2).await;
    lock.rollback().await.unwrap();

    let conflict = "version conflict";
    tokio::select! {
        _ = rig.processes[0].logs(conflict) => {}
        _ = rig.processes[1].logs(conflict) => {}
    }
    let ignored = "SELECT count(*) FROM audit WHERE entry ->> 'input' = 'ended'";
    let loser = async || {
        sqlx::query_scalar::<_, i64>(ignored)
            .fetch_one(&rig.sql)
            .await
            .unwrap()
            .eq(&1)
            .then_some(())
    };
    rig.after_a_commit(loser).await.expect("the loser to step again, and find the dispute ended");
    let case = rig.rests_in(dispute.id, SessionState::Closed).await;
    assert_eq!(
        rig.subjects(dispute.id),
        ["new".into(), "mediating".into(), format!("resolved: {}", case.status)]
    );
    assert_eq!(rig.audit(dispute.id).await.iter().filter(|kind| *kind == "resolved").count(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn two_replicas_of_every_role_send_each_message_once() {
    let mut rig = Rig::start(Layout::OneProcess).await;
    rig.run(Layout::OneProcess).await;
    let disputes = futures::future::join_all((0..10).map(|_| rig.greeted("USD"))).await;
    for dispute in &disputes {
        dispute.buyer.say("I want to talk to a human").unwrap();
    }
    for dispute in &disputes {
        rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
        assert_eq!(
            rig.subjects(dispute.id),
            ["new", "mediating", "handed off: human_requested", "transcript"]
        );
        assert_eq!(
            (dispute.buyer.heard().len(), dispute.seller.heard().len(), dispute.takes()),
            (2, 2, 1)
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn sigterm_drains_and_a_restart_reads_what_was_written_meanwhile() {
    let mut rig = Rig::start(Layout::OneProcess).await;
    let dispute = rig.greeted("USD").await;
    rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;
    assert!(rig.processes[0].end(Signal::SIGTERM).await.success());
    assert!(!rig.processes[0].log().contains("ran out of time"));
    let left: i64 =
        sqlx::query_scalar("SELECT count(*) FROM outbox").fetch_one(&rig.sql).await.unwrap();
    assert_eq!(left, 0);

    dispute.seller.say("please get me a human").unwrap();
    let missed = rig.world.node.open(Trade::default()).unwrap();
    rig.run(Layout::OneProcess).await;
    rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    rig.rests_in(missed.id, SessionState::AwaitingResponse).await;
    assert_eq!(
        rig.subjects(dispute.id),
        ["new", "mediating", "handed off: human_requested", "transcript"]
    );
    assert_eq!(dispute.seller.heard().len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn alerts_need_neither_the_classifier_nor_mediation() {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "mediation.enabled = false").await;
    rig.run_roles("ingest,session,sender").await;
    let dispute = rig.world.node.open(Trade::default()).unwrap();
    let case = rig.at_rest(dispute.id, |_| true).await;
    assert_eq!(
        (rig.subjects(dispute.id), dispute.takes(), case.session),
        (vec!["new".into()], 0, None)
    );
}

/// PostgreSQL announces no wait on a lock, so the server itself watches for them.
async fn writers_waiting(rig: &Rig, count: i32) {
    let watch = format!(
        "DO $$ BEGIN
             WHILE (SELECT count(DISTINCT pid) FROM pg_locks WHERE NOT granted) < {count} LOOP PERFORM pg_sleep(0.01); END LOOP;
         END $$"
    );
    let waiting =
        tokio::time::timeout(PATIENCE, sqlx::raw_sql(sqlx::AssertSqlSafe(watch)).execute(&rig.sql));
    waiting.await.expect("both replicas to be waiting to write").unwrap();
}

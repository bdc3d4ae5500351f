//! Faults that end no process: dead connections, and a case that cannot be stepped.

use std::time::{Duration, Instant};

use axum::http::StatusCode;
use tregua_domain::{Party, SessionState};
use tregua_sim::{PATIENCE, World};

use crate::cable::Cable;
use crate::phone::Phone;
use crate::process::{Process, finish};
use crate::rig::{Layout, ROLES, Rig};

const WANTS_A_PERSON: &str = "I want to talk to a human";
const LOCKS: [&str; 2] = [
    "SELECT FROM disputes WHERE id = $1 FOR UPDATE",
    "SELECT FROM sessions WHERE dispute_id = $1 FOR UPDATE",
];

#[tokio::test(flavor = "multi_thread")]
async fn work_resumes_within_a_minute_when_every_connection_goes_half_open() {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let (postgres, nats) = tokio::join!(Cable::to(rig.postgres.url()), Cable::to(rig.nats.url()));
    let mut command = rig.run_command(&ROLES.join(","));
    command.env("TREGUA_DATABASE_URL", &postgres.url).env("TREGUA_NATS_URL", &nats.url);
    rig.processes.push(Process::start(&mut command).await);
    let dispute = rig.greeted("USD").await;
    rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;
    // These fill the pool.
    futures::future::join_all((0..40).map(|_| rig.processes[0].get("/metrics"))).await;

    postgres.silence();
    nats.silence();
    dispute.buyer.say(WANTS_A_PERSON).unwrap();

    rig.world.solver.wait_for(dispute.id, "handed off: human_requested").await.unwrap();
    rig.processes[0].probes(200).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn locks_on_some_disputes_hold_up_no_other_and_lose_nothing() {
    let rig = Rig::start(Layout::OneProcess).await;
    let (by_row, by_session, free) =
        tokio::join!(rig.greeted("USD"), rig.greeted("USD"), rig.greeted("USD"));
    for dispute in [&by_row, &by_session, &free] {
        rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;
    }
    let mut lock = rig.sql.begin().await.unwrap();
    for (sql, dispute) in LOCKS.into_iter().zip([&by_row, &by_session]) {
        sqlx::query(sql).bind(dispute.id).execute(&mut *lock).await.unwrap();
        dispute.buyer.say(WANTS_A_PERSON).unwrap();
    }
    by_row.seller.say("me too").unwrap();

    let began = Instant::now();
    free.buyer.say(WANTS_A_PERSON).unwrap();
    rig.has_from(free.id, Party::Buyer, 1).await;
    assert!(began.elapsed() < Duration::from_secs(5), "{:?}", began.elapsed());
    rig.world.solver.wait_for(free.id, "handed off: human_requested").await.unwrap();
    // A dozen steps. A locked dispute's input, left on the queue, would hold its timer for a minute.
    assert!(began.elapsed() < Duration::from_secs(20), "{:?}", began.elapsed());
    rig.processes[0].probes_until(|body| body.contains(&by_row.id.to_string())).await;

    lock.rollback().await.unwrap();
    for dispute in [&by_row, &by_session] {
        rig.world.solver.wait_for(dispute.id, "handed off: human_requested").await.unwrap();
    }
    rig.has_from(by_row.id, Party::Seller, 1).await;
    assert_eq!(rig.store.dead_letters().await.unwrap().len(), 0);
    rig.processes[0].probes(200).await;
}

/// One has no step that fails. The other takes every step but the one that matters.
#[tokio::test(flavor = "multi_thread")]
async fn the_solvers_hear_of_a_lock_that_lasts_and_their_takeover_stops_all_talk() {
    let rig = Rig::start(Layout::OneProcess).await;
    let (by_row, by_session) = tokio::join!(rig.greeted("USD"), rig.greeted("USD"));
    for dispute in [&by_row, &by_session] {
        rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;
    }
    let soon = "UPDATE disputes SET wake_at = now() + interval '3 seconds' WHERE id = $1";
    sqlx::query(soon).bind(by_row.id).execute(&rig.sql).await.unwrap();
    let mut lock = rig.sql.begin().await.unwrap();
    for (sql, dispute) in LOCKS.into_iter().zip([&by_row, &by_session]) {
        sqlx::query(sql).bind(dispute.id).execute(&mut *lock).await.unwrap();
    }
    by_session.buyer.say(WANTS_A_PERSON).unwrap();
    rig.processes[0].probes_until(|body| body.matches("is stuck").count() == 2).await;
    sqlx::query("UPDATE stuck_cases SET tell_at = now()").execute(&rig.sql).await.unwrap();
    for dispute in [&by_row, &by_session] {
        rig.world.solver.wait_for(dispute.id, "internal error").await.unwrap();
    }

    by_row.take_over(&rig.world.solver).unwrap();
    let parked = async {
        let is_parked = "SELECT EXISTS (SELECT FROM parked_messages WHERE dispute_id = $1)";
        let is_parked = || sqlx::query_scalar::<_, bool>(is_parked).bind(by_row.id);
        let mut period = tokio::time::interval(Duration::from_millis(200));
        while !is_parked().fetch_one(&rig.sql).await.unwrap() {
            period.tick().await;
        }
    };
    tokio::time::timeout(PATIENCE, parked).await.unwrap();
    lock.rollback().await.unwrap();
    rig.rests_in(by_row.id, SessionState::Closed).await;
    assert_eq!((by_row.buyer.heard().len(), by_row.seller.heard().len()), (1, 1));
    rig.world.solver.wait_for(by_session.id, "handed off").await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn the_solvers_hear_of_a_case_that_cannot_be_read_and_get_it_once_it_is_mended() {
    let phone = Phone::start(|_, _| StatusCode::OK).await;
    let alerts = format!(
        r#"alerts = [{{ kind = "webhook", url = "{}", subjects = ["internal_error"] }}]"#,
        phone.url
    );
    let mut rig = Rig::prepare(World::start().await.unwrap(), &alerts).await;
    rig.run(Layout::OneProcess).await;
    let broken = rig.greeted("USD").await;
    rig.rests_in(broken.id, SessionState::AwaitingResponse).await;
    let set =
        "UPDATE disputes SET state = jsonb_set(state, '{model_calls}', $1::jsonb), wake_at = now(),
                                   watch = jsonb_set(watch, '{as_of}', $1::jsonb)";
    sqlx::query(set).bind(r#""many""#).execute(&rig.sql).await.unwrap();

    let told = rig.world.solver.wait_for(broken.id, "internal error").await.unwrap();
    assert!(told.body.contains("please take it"), "{}", told.body);
    assert!(phone.call(1).await.body.contains(&broken.id.to_string()));
    assert!(rig.processes[0].get("/metrics").await.1.contains("tregua_stuck_cases 1"));
    let listed = finish(rig.command().args(["disputes", "list", "--json"])).await;
    assert!(listed.stdout.contains(&broken.id.to_string()), "{}", listed.stderr);

    let doctor = finish(rig.command().args(["doctor", "--role", "session"])).await.stdout;
    assert!(doctor.contains(&format!("dispute {} is stuck", broken.id)), "{doctor}");

    // A restart reads the list of open disputes again, and must get past this one.
    rig.stop().await;
    rig.run(Layout::OneProcess).await;
    rig.greeted("USD").await;
    rig.processes[0].probes(200).await;
    assert_eq!(rig.subjects(broken.id), ["new", "mediating", "internal error"]);

    let mend = "UPDATE disputes SET state = jsonb_set(state, '{model_calls}', '0') WHERE id = $1";
    sqlx::query(mend).bind(broken.id).execute(&rig.sql).await.unwrap();
    rig.world.solver.wait_for(broken.id, "handed off: internal_error").await.unwrap();
}

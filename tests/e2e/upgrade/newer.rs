//! This version beside a newer one, whose messages and cases the tests make up.

use async_nats::jetstream::consumer::PullConsumer;
use futures::StreamExt;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tregua_bus::subjects::{CLASSIFY, INPUTS, Queue};
use tregua_bus::{Bus, Outgoing};
use tregua_domain::{DisputeId, Party, SessionState};
use tregua_sim::{PATIENCE, World};
use tregua_store::StoreError;
use uuid::Uuid;

use crate::rig::{Layout, Rig};

#[tokio::test(flavor = "multi_thread")]
async fn a_newer_message_holds_up_nothing_and_reaches_a_worker_that_understands_it() {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    rig.run_roles("ingest,session,reply-gate,writer,sender").await;
    rig.run_roles("classifier").await;
    let (dispute, bus) = (rig.greeted("USD").await, Bus::connect(rig.nats.url()).await.unwrap());
    let job = json!({"v": 2, "dispute": dispute.id, "body": {"receipt": "XYZZY"}});
    publish(&bus, &CLASSIFY, &job).await;
    let input = json!({"v": 1, "dispute": dispute.id, "body": {"type": "XYZZY"}});
    let upto = publish(&bus, &INPUTS, &input).await;

    for (process, queue) in rig.processes.iter().zip(["inputs", "classify"]) {
        assert!(!process.logs("parked a message").await.contains("XYZZY"));
        let series = format!("tregua_jobs_total{{queue=\"{queue}\",outcome=\"parked\"}} ");
        let (_, page) = process.get("/metrics").await;
        assert!(page.contains(&series) && !page.contains(&format!("{series}0")), "{page}");
    }
    dispute.buyer.say("I want to talk to a human").unwrap();
    rig.world.solver.wait_for(dispute.id, "handed off: human_requested").await.unwrap();
    assert!(bus.has_worked(&INPUTS, upto).await.unwrap(), "timers would be held");

    // The test takes the place of the classifier, as its newer release.
    let newer = rig.nats_client().await;
    let stream = async_nats::jetstream::new(newer).get_stream(CLASSIFY.route.stream).await.unwrap();
    let consumer: PullConsumer = stream.get_consumer(CLASSIFY.route.role).await.unwrap();
    rig.processes.pop().unwrap().end(Signal::SIGTERM).await;
    let mut jobs = consumer.messages().await.unwrap();
    let taken = tokio::time::timeout(PATIENCE, jobs.next()).await;
    let taken = taken.unwrap().unwrap().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&taken.payload).unwrap(), job);
    assert!(rig.store.dead_letters().await.unwrap().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_newer_message_that_nobody_takes_for_an_hour_goes_to_a_person() {
    let rig = Rig::start(Layout::OneProcess).await;
    let (dispute, bus) = (rig.greeted("USD").await, Bus::connect(rig.nats.url()).await.unwrap());
    let tell =
        "CREATE TRIGGER tell_test AFTER INSERT ON parked_messages EXECUTE FUNCTION tell_test()";
    sqlx::raw_sql(tell).execute(&rig.sql).await.unwrap();
    publish(&bus, &INPUTS, &json!({"v": 2, "dispute": dispute.id})).await;
    let aged = async || {
        let age = sqlx::query("UPDATE parked_messages SET since = since - interval '1 hour'");
        (age.execute(&rig.sql).await.unwrap().rows_affected() == 1).then_some(())
    };
    rig.after_a_commit(aged).await.expect("the message to be parked");

    rig.world.solver.wait_for(dispute.id, "handed off: internal_error").await.unwrap();
    let [letter] = &rig.store.dead_letters().await.unwrap()[..] else { panic!("not one letter") };
    assert!(letter.cause.contains("version 2; no such worker took it"), "{}", letter.cause);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_case_of_a_newer_format_is_left_whole_and_its_inputs_wait() {
    let rig = Rig::start(Layout::OneProcess).await;
    let (newer, other) = tokio::join!(rig.greeted("USD"), rig.greeted("USD"));
    rig.rests_in(newer.id, SessionState::AwaitingResponse).await;
    let readable = state(&rig, newer.id).await;
    assert_eq!(readable["format"], 2);
    let unreadable = json!({"format": 3, "lifecycle": "appealed"});
    store(&rig, newer.id, &unreadable).await.unwrap();

    for dispute in [&newer, &other] {
        dispute.buyer.say("I want to talk to a human").unwrap();
    }
    rig.world.solver.wait_for(other.id, "handed off: human_requested").await.unwrap();
    rig.processes[0].logs("the case is stored in format 3").await;
    assert!(rig.store.load(DisputeId(newer.id)).await.unwrap_err().is_transient());
    for older in [&readable, &json!({})] {
        let refusal = StoreError::from(store(&rig, newer.id, older).await.unwrap_err());
        assert!(refusal.is_transient() && refusal.to_string().contains("format 3"), "{refusal}");
    }
    assert_eq!(state(&rig, newer.id).await, unreadable);

    // In place of a newer replica, the case becomes one that this replica can step.
    let unguard = "ALTER TABLE disputes DISABLE TRIGGER format_never_decreases";
    sqlx::raw_sql(unguard).execute(&rig.sql).await.unwrap();
    store(&rig, newer.id, &readable).await.unwrap();
    rig.world.solver.wait_for(newer.id, "handed off: human_requested").await.unwrap();
    let case = rig.rests_in(newer.id, SessionState::EscalationRecommended).await;
    assert_eq!(case.written_by(Party::Buyer).count(), 1);
    assert!(rig.store.dead_letters().await.unwrap().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replica_claims_no_timer_of_a_case_that_it_cannot_store() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let due = "INSERT INTO disputes (id, version, lifecycle, status, opened_at, updated_at, wake_at, state)
               SELECT lpad(format::text, 32, '0')::uuid, 1, 'new', 'initiated', now(), now(), now(),
                      jsonb_strip_nulls(jsonb_build_object('format', nullif(format, 1)))
               FROM generate_series(1, 3) AS format";
    sqlx::raw_sql(due).execute(&rig.sql).await.unwrap();

    let as_0_1_0 = "UPDATE disputes SET wake_at = now() + interval '10 s' RETURNING id";
    let claimed: Vec<Uuid> = sqlx::query_scalar(as_0_1_0).fetch_all(&rig.sql).await.unwrap();
    assert_eq!(claimed, [Uuid::from_u128(1)]);
    let claimed = rig.store.claim_due(10).await.unwrap().cases;
    let is_claimed = |format| claimed.contains(&DisputeId(Uuid::from_u128(format)));
    assert_eq!([2, 3].map(is_claimed), [true, false]);
}

async fn publish<T>(bus: &Bus, queue: &Queue<T>, payload: &Value) -> u64 {
    let (subject, payload) = (queue.route.subject.into(), payload.to_string());
    bus.publish(&Outgoing { subject, id: None, traceparent: String::new(), payload }).await.unwrap()
}

async fn state(rig: &Rig, dispute: Uuid) -> Value {
    let state = sqlx::query_scalar("SELECT state FROM disputes WHERE id = $1");
    state.bind(dispute).fetch_one(&rig.sql).await.unwrap()
}

async fn store(rig: &Rig, dispute: Uuid, state: &Value) -> sqlx::Result<()> {
    let update = sqlx::query("UPDATE disputes SET state = $2, version = version + 1 WHERE id = $1");
    update.bind(dispute).bind(state).execute(&rig.sql).await.map(drop)
}

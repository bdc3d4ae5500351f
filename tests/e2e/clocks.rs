//! Clocks that jump, a machine that sleeps, and a model that is slow.

use std::time::{Duration, SystemTime};

use nix::sys::signal::Signal;
use nostr_sdk::prelude::{EventBuilder, FinalizeEvent, Kind, Tag, Timestamp};
use serde_json::json;
use tregua_bus::Bus;
use tregua_bus::subjects::PERMIT;
use tregua_domain::case::Phase;
use tregua_domain::{Case, DisputeId, Input, Party, Permit, Recipient, Seal, Time};
use tregua_model_mock::{KEY, KEY_VARIABLE, Mock, Reply};
use tregua_mostro::{Channel, dated, direct_message};
use tregua_sim::{Dispute, PATIENCE, World};

use crate::process::Process;
use crate::rig::{Layout, ROLES, Rig};

const HUMAN: &str = "I want to talk to a human";

/// An installation whose database tells the time by [`set_ahead`].
async fn start_with_a_clock(settings: &str) -> Rig {
    let mut rig = Rig::prepare(World::start().await.unwrap(), settings).await;
    let shadow = "CREATE SCHEMA test;
        CREATE TABLE test.lead AS SELECT interval '0' AS lead;
        CREATE FUNCTION test.now() RETURNS timestamptz LANGUAGE sql STABLE
            AS 'SELECT pg_catalog.now() + lead FROM test.lead';
        CREATE FUNCTION test.clock_timestamp() RETURNS timestamptz LANGUAGE sql
            AS 'SELECT pg_catalog.clock_timestamp() + lead FROM test.lead';
        ALTER ROLE CURRENT_USER SET search_path = public, test, pg_catalog";
    sqlx::raw_sql(shadow).execute(&rig.sql).await.unwrap();
    rig.run(Layout::OneProcess).await;
    rig
}

/// Returns the time that the database then shows.
async fn set_ahead(rig: &Rig, lead: Duration) -> Time {
    let shown = now() + lead;
    sqlx::query("UPDATE test.lead SET lead = $1").bind(lead).execute(&rig.sql).await.unwrap();
    shown
}

fn now() -> Time {
    SystemTime::now().into()
}

async fn stored(rig: &Rig, dispute: &Dispute, wanted: impl Fn(&Case) -> bool) -> Case {
    let load = async || rig.store.load(DisputeId(dispute.id)).await.unwrap().case;
    match rig.after_a_commit(async || Some(load().await).filter(&wanted)).await {
        Some(case) => case,
        None => panic!("the case never became as wanted: {:#?}", load().await),
    }
}

async fn settled(rig: &Rig, dispute: &Dispute) {
    let is_held = |case: &Case| case.live_session().is_some_and(|it| it.take.phase == Phase::Held);
    rig.at_rest(dispute.id, is_held).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn case_goes_on_by_itself_after_the_clock_has_jumped_ahead_and_back() {
    let rig = start_with_a_clock(r#"mediation.quiet_period = "3s""#).await;
    for lead in [Duration::from_secs(200), Duration::from_hours(3)] {
        let dispute = rig.greeted("USD").await;
        settled(&rig, &dispute).await;
        set_ahead(&rig, lead).await;
        let lease = "INSERT INTO digests (solver, held_until) VALUES ($1, test.now())";
        sqlx::query(lease).bind(dispute.id.to_string()).execute(&rig.sql).await.unwrap();
        dispute.buyer.say(HUMAN).unwrap();
        rig.has_from(dispute.id, Party::Buyer, 1).await;
        set_ahead(&rig, Duration::ZERO).await;

        rig.world.solver.wait_for(dispute.id, "handed off: human_requested").await.unwrap();
        dispute.buyer.say("Is anybody there?").unwrap();
        rig.world.solver.wait_for(dispute.id, "new messages since handoff (1)").await.unwrap();

        let case = stored(&rig, &dispute, |_| true).await;
        let soon = now() + Duration::from_secs(5);
        assert!(case.clock < soon && case.transcript.iter().all(|it| it.at < soon), "{case:#?}");
        let arrivals: Vec<_> = case.written_by(Party::Buyer).map(|it| it.at).collect();
        assert!(arrivals.len() == 2 && arrivals[0] < arrivals[1], "{arrivals:?}");
        let held = "SELECT count(*) FROM digests WHERE held_until > now() + interval '15 seconds'";
        assert_eq!(sqlx::query_scalar::<_, i64>(held).fetch_one(&rig.sql).await.unwrap(), 0);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn messages_that_a_sender_dated_far_ahead_are_dated_anew_and_hold_up_no_channel() {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    rig.run_roles("ingest,session,classifier,reply-gate").await;
    rig.run_roles("sender").await;
    let dispute = rig.greeted("USD").await;
    settled(&rig, &dispute).await;
    rig.processes.pop().unwrap().end(Signal::SIGTERM).await;
    dispute.buyer.say(HUMAN).unwrap();
    let case = stored(&rig, &dispute, |case| case.stage().handoff().is_some()).await;

    // What a sender does while its clock is ahead, short of reaching a relay.
    let (bus, keys) = (Bus::connect(rig.nats.url()).await.unwrap(), &rig.world.assistant);
    for delivery in case.deliveries.iter().filter(|it| it.jobs > 0) {
        let ahead = |secs| Some(now() + Duration::from_secs(secs));
        let event = match delivery.to {
            Recipient::Party { key, .. } => {
                Channel::derive(keys, key).unwrap().seal(keys, &delivery.text, ahead(200)).await
            }
            to => direct_message(keys, to.key(), case.id, &delivery.text, ahead(10_800)),
        };
        let event = event.unwrap();
        let seal = Seal { json: event.as_json(), created_at: dated(&event) };
        let offer = Input::Sealed { delivery: delivery.id, seal: seal.clone() };
        assert_eq!(bus.ask(&PERMIT, case.id, &offer).await.unwrap(), Permit::Publish(seal));
    }
    rig.run_roles("sender").await;

    rig.world.solver.wait_for(dispute.id, "transcript").await.unwrap();
    let told = rig.world.solver.received(dispute.id);
    assert!(told.is_sorted_by(|one, next| one.created_at < next.created_at), "{told:#?}");
    assert!(told.iter().all(|it| it.created_at < Timestamp::now() + PATIENCE), "{told:#?}");
    // An app shows no message that is dated over a minute ahead.
    tokio::try_join!(dispute.buyer.next(), dispute.seller.next()).unwrap();
}

/// Both parties have had their reminder, and then the relay's sockets go silent.
async fn reminded_and_cut_off(rig: &Rig) -> Dispute {
    let dispute = rig.greeted("USD").await;
    settled(rig, &dispute).await;
    set_ahead(rig, Duration::from_mins(6)).await;
    tokio::try_join!(dispute.buyer.next(), dispute.seller.next()).unwrap();
    settled(rig, &dispute).await;
    rig.world.relay.set(|options| options.hang = true);
    dispute
}

#[tokio::test(flavor = "multi_thread")]
async fn party_who_answered_while_the_machine_slept_is_not_taken_to_be_silent() {
    let rig = start_with_a_clock("").await;
    let dispute = reminded_and_cut_off(&rig).await;
    dispute.buyer.say(HUMAN).unwrap();
    dispute.seller.say("Nothing has arrived in my account").unwrap();
    let woke_at = set_ahead(&rig, Duration::from_hours(1)).await;

    let case = stored(&rig, &dispute, |case| case.clock >= woke_at).await;
    assert_eq!(case.stage().handoff(), None);
    rig.world.relay.set(|options| options.hang = false);
    let brief = rig.world.solver.wait_for(dispute.id, "handed off").await.unwrap();
    assert_eq!(brief.subject, "handed off: human_requested");
    assert!(!brief.body.contains("Not checked"), "{}", brief.body);
}

#[tokio::test(flavor = "multi_thread")]
async fn case_whose_relays_stay_away_goes_to_a_person_with_what_was_not_checked() {
    let rig = start_with_a_clock("").await;
    let dispute = reminded_and_cut_off(&rig).await;
    let woke_at = set_ahead(&rig, Duration::from_mins(60)).await;
    stored(&rig, &dispute, |case| case.clock >= woke_at).await;
    set_ahead(&rig, Duration::from_mins(71)).await;
    stored(&rig, &dispute, |case| case.stage().handoff().is_some()).await;

    rig.world.relay.set(|options| options.hang = false);
    let brief = rig.world.solver.wait_for(dispute.id, "handed off").await.unwrap();
    assert_eq!(brief.subject, "handed off: delivery_failed");
    let body = brief.body;
    assert!(body.contains("Not checked") && !body.contains("has not written"), "{body}");
}

#[tokio::test(flavor = "multi_thread")]
async fn quiet_parties_are_reminded_through_a_relay_that_takes_4_seconds() {
    let rig = start_with_a_clock("").await;
    let dispute = rig.greeted("USD").await;
    settled(&rig, &dispute).await;
    rig.world.relay.set(|options| options.round_trip = Duration::from_secs(4));
    set_ahead(&rig, Duration::from_mins(6)).await;
    tokio::try_join!(dispute.buyer.next(), dispute.seller.next()).unwrap();
    assert_eq!(stored(&rig, &dispute, |_| true).await.stage().handoff(), None);
}

#[tokio::test(flavor = "multi_thread")]
async fn large_events_of_one_party_do_not_make_the_other_seem_silent() {
    let rig = start_with_a_clock("").await;
    let dispute = rig.greeted("USD").await;
    settled(&rig, &dispute).await;
    // No live copy comes, so only a read can find the message.
    rig.world.relay.set(|options| options.reorder_within = Some(Duration::from_hours(100_000)));
    let (now, assistant) = (Timestamp::now(), rig.world.assistant.public_key());
    dispute.seller.say_at("good morning", now - 30).unwrap();
    let (_, signer) =
        mostro_core::chat::derive_chat_keys(dispute.buyer.keys(), &assistant).unwrap();
    for ago in 0..40 {
        let tags = (0..700).map(|number| Tag::custom("t", [number.to_string()]));
        let large = EventBuilder::new(Kind::PrivateDirectMessage, ago.to_string()).tags(tags);
        rig.world.relay.inject(large.custom_created_at(now - ago / 2).finalize(&signer).unwrap());
    }
    set_ahead(&rig, Duration::from_mins(6)).await;
    rig.has_from(dispute.id, Party::Seller, 1).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn turn_that_nats_loses_does_not_wait_out_the_models_time() {
    let model = Mock::script([Reply::answers(json!({}))]).await.unwrap();
    let judge = model.judge_table("openai-compatible");
    let mut rig = Rig::prepare(World::start().await.unwrap(), &judge).await;
    let mut others = rig.run_command("ingest,session,reply-gate,sender");
    rig.processes.push(Process::start(others.env(KEY_VARIABLE, KEY)).await);
    let dispute = rig.greeted("USD").await;
    settled(&rig, &dispute).await;
    dispute.buyer.say(HUMAN).unwrap();
    let jetstream = async_nats::jetstream::new(rig.nats_client().await);
    let queue = jetstream.get_stream("TREGUA_CLASSIFY").await.unwrap();
    let lose = async {
        while queue.purge().await.unwrap().purged == 0 {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::time::timeout(PATIENCE, lose).await.expect("a turn");

    let classifier = Process::start(rig.run_command("classifier").env(KEY_VARIABLE, KEY)).await;
    rig.processes.push(classifier);
    rig.world.solver.wait_for(dispute.id, "handed off: human_requested").await.unwrap();
    assert_eq!(model.requests().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn model_that_takes_35_seconds_is_asked_once() {
    let slow = Reply::answers(json!({})).after(Duration::from_secs(35));
    let model = Mock::script([slow]).await.unwrap();
    let judge = model.judge_table("openai-compatible");
    let mut rig = Rig::prepare(World::start().await.unwrap(), &judge).await;
    let process = Process::start(rig.run_command(&ROLES.join(",")).env(KEY_VARIABLE, KEY)).await;
    rig.processes.push(process);
    let dispute = rig.greeted("USD").await;
    settled(&rig, &dispute).await;
    dispute.buyer.say(HUMAN).unwrap();
    rig.world.solver.wait_for(dispute.id, "handed off: human_requested").await.unwrap();
    assert_eq!(model.requests().len(), 1);
}

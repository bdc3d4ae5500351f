//! A worker that misbehaves gains nothing by way of session that its own NATS user lacks.
#![cfg(not(feature = "containers"))]

use std::time::Duration;

use async_nats::Client;
use serde_json::{Value, json};
use tregua_bus::Bus;
use tregua_domain::SessionState;
use tregua_sim::{PATIENCE, World};
use uuid::Uuid;

use crate::nats_users::{OF_0_1_0, SHIPPED};
use crate::process::{Ended, finish};
use crate::rig::Rig;

const SEND: &str = "tregua.jobs.send";

#[tokio::test(flavor = "multi_thread")]
async fn a_letter_goes_back_only_to_the_queue_whose_worker_handed_it_in() {
    let rig = limited_to(SHIPPED, &["session", "classifier"]).await;
    let (writer, session) = (client(&rig, "writer").await, client(&rig, "session").await);
    for (subject, needs_newer) in
        [(SEND, false), ("tregua.jobs.take", true), ("$JS.API.INFO", true)]
    {
        let letter = letter(Uuid::nil(), subject, needs_newer);
        writer.request("tregua.dead", letter.clone().into()).await.unwrap();
        // It is refused, in one way or another.
        let _ = writer.request("tregua.ask.unhandled.writer", letter.into()).await;
    }
    session.request("tregua.jobs.classify", "not json".into()).await.unwrap();
    let kept = until_kept(&rig, 4).await;
    assert_eq!(count(&rig, "SELECT count(*) FROM parked_messages").await, 0);

    let id_of =
        |subject| kept.iter().find(|it| it["subject"] == subject).unwrap()["id"].to_string();
    let (forged, genuine) = (id_of(SEND), id_of("tregua.jobs.classify"));
    let one = dead_letters(&rig, &["retry", &forged]).await;
    assert!(one.code == Some(1) && one.stderr.contains(&forged), "{}", one.stderr);
    let all = dead_letters(&rig, &["retry", "--all", "--json"]).await;
    assert_eq!(
        (all.code, all.stdout.split_whitespace().collect()),
        (Some(1), format!("{{\"retried\":[{genuine}]}}"))
    );
    for (stream, messages) in [("TREGUA_SEND", 0), ("TREGUA_TAKE", 0), ("TREGUA_CLASSIFY", 2)] {
        assert_eq!(ever_queued(&session, stream).await, messages, "{stream}");
    }

    let may_be_retried = |letter: &&Value| letter["retryable"] == true;
    assert_eq!(until_kept(&rig, 4).await.iter().filter(may_be_retried).count(), 1);
    assert_eq!(dead_letters(&rig, &["drop", &forged]).await.code, Some(0));
    assert_eq!(rig.store.dead_letters().await.unwrap().len(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_reader_can_neither_hand_a_dispute_off_nor_have_an_answer_queued() {
    let rig = limited_to(SHIPPED, &["session", "reader", "ingest", "sender"]).await;
    let (reader, session) = (client(&rig, "reader").await, client(&rig, "session").await);
    let dispute = rig.greeted("USD").await;
    rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;

    // Session answers once it has noticed the real reader.
    let answered = async {
        while reader.request("tregua.ask.reading", "{}".into()).await.is_err() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(PATIENCE, answered).await.expect("session to answer");

    reader.publish_with_reply("tregua.ask.reading", "tregua.jobs.gate", "{}".into()).await.unwrap();
    for way in ["tregua.dead", "tregua.ask.unhandled.reader"] {
        reader.publish(way, letter(dispute.id, "tregua.inputs", false).into()).await.unwrap();
    }
    // Session handles each of these after the like of it above.
    reader.request("tregua.ask.reading", "{}".into()).await.unwrap();
    session.request("tregua.dead", letter(Uuid::nil(), SEND, false).into()).await.unwrap();
    until_kept(&rig, 1).await;
    assert_eq!(ever_queued(&session, "TREGUA_GATE").await, 0);
    let own = letter(dispute.id, "tregua.jobs.read", false);
    reader.request("tregua.ask.unhandled.reader", own.into()).await.unwrap();

    let kept = until_kept(&rig, 2).await;
    assert_eq!(Vec::from_iter(kept.iter().map(|it| &it["subject"])), [SEND, "tregua.jobs.read"]);
    rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;
}

/// NATS delivers a pulled message to any subject that the worker names, another queue's included.
#[tokio::test(flavor = "multi_thread")]
async fn a_job_that_is_pulled_into_another_queue_is_not_worked_there() {
    let rig = limited_to(SHIPPED, &["session", "classifier"]).await;
    let (writer, session) = (client(&rig, "writer").await, client(&rig, "session").await);
    session.request("tregua.jobs.write", "not json".into()).await.unwrap();
    let pull = "$JS.API.CONSUMER.MSG.NEXT.TREGUA_WRITE.writer";
    writer.publish_with_reply(pull, "tregua.jobs.classify", "1".into()).await.unwrap();
    rig.processes[1].logs("dropped a message that was sent on another subject").await;
    assert!(rig.store.dead_letters().await.unwrap().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn under_the_nats_users_of_0_1_0_a_letter_is_still_kept() {
    let rig = limited_to(OF_0_1_0, &["session", "classifier"]).await;
    let session = client(&rig, "session").await;
    for subject in ["tregua.jobs.classify", "tregua.inputs"] {
        session.request(subject, "not json".into()).await.unwrap();
    }
    for letter in until_kept(&rig, 2).await {
        assert_eq!(letter["retryable"], letter["subject"] == "tregua.inputs", "{letter}");
    }
}

async fn limited_to(users: &str, roles: &[&str]) -> Rig {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    rig.admit(users, "session").await;
    for role in roles {
        rig.run_as(role).await;
    }
    rig
}

async fn client(rig: &Rig, role: &str) -> Client {
    Bus::visit(&rig.nats_url_of(role)).await.unwrap().0
}

fn letter(dispute: Uuid, subject: &str, needs_newer: bool) -> String {
    let body = json!({"subject": subject, "cause": "made up", "payload": "{}", "needs_newer": needs_newer});
    json!({"v": 1, "dispute": dispute, "body": body}).to_string()
}

async fn dead_letters(rig: &Rig, arguments: &[&str]) -> Ended {
    let mut command = rig.command();
    command.env("TREGUA_NATS_URL", rig.nats_url_of("session")).env_remove("TREGUA_LOG");
    finish(command.arg("dead-letters").args(arguments)).await
}

/// The list, once so many messages are dead letters or parked.
async fn until_kept(rig: &Rig, letters: i64) -> Vec<Value> {
    let kept =
        "SELECT (SELECT count(*) FROM dead_letters) + (SELECT count(*) FROM parked_messages)";
    let waiting = async {
        while count(rig, kept).await < letters {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(PATIENCE, waiting).await.expect("the letters to be kept");
    let list: Value =
        serde_json::from_str(&dead_letters(rig, &["list", "--json"]).await.stdout).unwrap();
    list["dead_letters"].as_array().unwrap().clone()
}

async fn count(rig: &Rig, query: &'static str) -> i64 {
    sqlx::query_scalar(query).fetch_one(&rig.sql).await.unwrap()
}

async fn ever_queued(session: &Client, stream: &str) -> u64 {
    let stream = async_nats::jetstream::new(session.clone()).get_stream(stream).await.unwrap();
    stream.cached_info().state.last_sequence
}

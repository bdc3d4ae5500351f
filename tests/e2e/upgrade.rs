//! This version opens what each released version left in PostgreSQL and NATS.

mod live;
mod newer;
mod record;
mod scene;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use futures::StreamExt;
use nostr_sdk::prelude::Keys;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{self, Notice, Queue};
use tregua_bus::{Bus, Outgoing};
use tregua_domain::audit::Audit;
use tregua_domain::{DisputeId, Time};
use tregua_sim::{
    Node, NodeOptions, PATIENCE, Permission, Relay, RelayOptions, Side, Solver, Trader, World,
};
use uuid::Uuid;

use crate::console::print;
use crate::keys::{OTHER_KEY, is_refused, run, with_key};
use crate::rig::{Layout, ROLES, Rig};

/// Tregua's throw-away key in every fixture.
const ASSISTANT: &str = "7e57000000000000000000000000000000000000000000000000000000000001";

/// Every fixture is dated as if it had been written at this moment, 2026-01-01T00:00:00Z.
const WRITTEN_AT: u64 = 1_767_225_600;

#[derive(Serialize, Deserialize)]
struct Cases {
    /// Each dispute, by the state in which it was left.
    disputes: BTreeMap<String, Uuid>,
    /// The secret trade key of the seller in `awaiting_response`, who was asked to confirm.
    seller: String,
}

#[derive(Serialize, Deserialize)]
struct Queued {
    subject: String,
    payload: Value,
}

#[tokio::test(flavor = "multi_thread")]
async fn the_database_of_0_1_0_is_migrated_read_and_carried_on() {
    let mut rig = Rig::prepare(world().await, "evidence.allowed_hosts = []").await;
    let cases: Cases = serde_json::from_str(&read("0.1.0", "cases.json")).unwrap();
    let dump = redated(&read("0.1.0", "database.sql"), WRITTEN_AT, now());
    let mut connection = PgConnection::connect(rig.postgres.url()).await.unwrap();
    let load = format!("DROP SCHEMA public CASCADE; CREATE SCHEMA public; {dump}");
    sqlx::raw_sql(AssertSqlSafe(load)).execute(&mut connection).await.unwrap();
    print(&rig, &["migrate"]).await;

    for (left, &id) in &cases.disputes {
        let dossier = rig.store.views().dossier(DisputeId(id)).await.unwrap().expect(left);
        let state = dossier.case.session.as_ref().map_or("none".into(), |it| it.state.to_string());
        assert_eq!(left.split(' ').next(), Some(state.as_str()));
        assert!(!dossier.audit.is_empty());
        for row in &dossier.audit {
            Audit::deserialize(&row.entry).unwrap_or_else(|cause| panic!("{}: {cause}", row.entry));
        }
        print(&rig, &["disputes", "show", &id.to_string()]).await;
    }
    assert_eq!(rig.store.count_disputes().await.unwrap(), Some(cases.disputes.len() as i64));
    assert!(print(&rig, &["dead-letters", "list"]).await.contains("tregua.inputs"));

    // No relay has its events, but its unsent messages show whose it is.
    is_refused(&mut with_key(run(&rig, &ROLES.join(",")), &Keys::generate()), OTHER_KEY).await;

    let (keys, world) = (Keys::parse(&cases.seller).unwrap(), &rig.world);
    let relays = std::slice::from_ref(&world.relay);
    let seller = Trader::new(Side::Seller, keys, world.assistant.public_key(), relays).unwrap();
    rig.run(Layout::OneProcess).await;
    seller.say("sí").unwrap();
    let live = cases.disputes["awaiting_response"];
    rig.world.solver.wait_for(live, "guidance sent: payment_arrived").await.unwrap();
    seller.next().await.unwrap();
    assert_eq!(seller.heard().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn every_message_that_0_1_0_queued_is_decoded() {
    let dir = tempfile::tempdir().unwrap();
    let nats = tregua_servers::Nats::start(dir.path()).await.unwrap();
    let bus = Bus::connect(nats.url()).await.unwrap();
    for line in read("0.1.0", "messages.jsonl").lines() {
        let Queued { subject, payload } = serde_json::from_str(line).unwrap();
        let (payload, traceparent) = (payload.to_string(), String::new());
        let message = Outgoing { subject, id: None, traceparent, payload };
        let decoded = async {
            match message.subject.as_str() {
                "tregua.inputs" => work(&bus, &subjects::INPUTS, &message).await,
                "tregua.jobs.classify" => work(&bus, &subjects::CLASSIFY, &message).await,
                "tregua.jobs.gate" => work(&bus, &subjects::GATE, &message).await,
                "tregua.jobs.write" => work(&bus, &subjects::WRITE, &message).await,
                "tregua.jobs.send" => work(&bus, &subjects::SEND, &message).await,
                "tregua.jobs.take" => work(&bus, &subjects::TAKE, &message).await,
                "tregua.jobs.look-up" => work(&bus, &subjects::LOOK_UP, &message).await,
                "tregua.jobs.fetch" => work(&bus, &subjects::FETCH, &message).await,
                "tregua.dead" => work(&bus, &subjects::DEAD, &message).await,
                "tregua.notices.watch" => hear(&bus, &subjects::WATCH, &message).await,
                "tregua.notices.take-replied" => {
                    hear(&bus, &subjects::TAKE_REPLIED, &message).await
                }
                other => panic!("nothing reads {other}"),
            }
        };
        assert!(tokio::time::timeout(PATIENCE, decoded).await.is_ok(), "not decoded: {line}");
    }
}

/// Returns once a worker has been handed the message.
async fn work<T: DeserializeOwned + Send + 'static>(
    bus: &Bus,
    queue: &Queue<T>,
    message: &Outgoing,
) {
    bus.publish(message).await.unwrap();
    let handled = CancellationToken::new();
    let signal = handled.clone();
    bus.work(queue, 1, &handled, move |_| {
        signal.cancel();
        async { Ok(()) }
    })
    .await;
}

async fn hear<T: DeserializeOwned>(bus: &Bus, notice: &Notice<T>, message: &Outgoing) {
    let mut notices = bus.listen(notice).await.unwrap();
    bus.publish(message).await.unwrap();
    notices.next().await.unwrap();
}

async fn world() -> World {
    let relays = [Relay::start(RelayOptions::default()).await.unwrap()];
    let assistant = Keys::parse(ASSISTANT).unwrap();
    let node = Node::start(assistant.public_key(), &relays, NodeOptions::default()).await.unwrap();
    let [solver, observer] = [(); 2].map(|()| Solver::new(assistant.public_key(), &relays));
    node.add_solver(solver.public_key(), Permission::Write);
    let [relay] = relays;
    World { relay, node, assistant, solver, observer }
}

fn folder(version: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(version)
}

fn read(version: &str, name: &str) -> String {
    std::fs::read_to_string(folder(version).join(name)).unwrap()
}

fn now() -> u64 {
    Time::from(SystemTime::now()).secs()
}

/// Moves every time in a dump by `to - from` seconds: the SQL timestamps, and the milliseconds in
/// JSON, which are the numbers within a year of `from`.
fn redated(dump: &str, from: u64, to: u64) -> String {
    const YEAR: u64 = 365 * 86_400_000;
    let moved = |millis: i64| millis + (to.cast_signed() - from.cast_signed()) * 1000;
    let timestamp = |piece: &str| {
        let time = piece.strip_suffix("+00").and_then(Time::parse)?;
        Some(Time::from_millis(moved(time.millis())).to_string().replace('Z', "+00"))
    };
    let number = |word: &str| {
        let digits = word.trim_end_matches(|c: char| !c.is_alphanumeric());
        let millis = digits.parse::<u64>().ok().filter(|it| it.abs_diff(from * 1000) < YEAR)?;
        Some(format!("{}{}", moved(millis.cast_signed()), &word[digits.len()..]))
    };
    let numbers = |piece: &str| {
        let words = piece.split_inclusive(|c: char| !c.is_alphanumeric());
        words.map(|word| number(word).unwrap_or_else(|| word.into())).collect()
    };
    let pieces = dump.split('\'').map(|piece| timestamp(piece).unwrap_or_else(|| numbers(piece)));
    pieces.collect::<Vec<_>>().join("'")
}

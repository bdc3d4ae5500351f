//! A database belongs to one node and to one key of Tregua's.

use mostro_core::prelude::{Payload, unwrap_message_nip44};
use nostr_sdk::prelude::{Event, Keys, ToBech32};
use tokio::process::Command;
use tregua_domain::{Party, SessionState};
use tregua_sim::{Dispute, World};

use crate::process::{Process, finish};
use crate::rig::{Layout, ROLES, Rig};

pub(crate) const OTHER_NODE: &str = "belongs to another node";
pub(crate) const OTHER_KEY: &str = "belongs to another key";

/// Returns the command's output.
pub(crate) async fn is_refused(command: &mut Command, cause: &str) -> String {
    let ended = finish(command).await;
    let said = ended.stdout + &ended.stderr;
    assert!(ended.code == Some(2) && said.contains(cause), "{:?}: {said}", ended.code);
    said
}

pub(crate) fn with_key(mut command: Command, keys: &Keys) -> Command {
    command.env("TREGUA_PRIVATE_KEY", keys.secret_key().to_secret_hex());
    command
}

pub(crate) fn run(rig: &Rig, roles: &str) -> Command {
    let mut command = rig.run_command(roles);
    command.args(["--listen", "127.0.0.1:0"]);
    command
}

/// Writes `other.toml`, which names another node.
fn write_other_config(rig: &Rig) {
    let config = std::fs::read_to_string(rig.dir.path().join("tregua.toml")).unwrap();
    let (node, other) = (rig.world.node.public_key(), Keys::generate().public_key());
    let config = config.replace(&node.to_string(), &other.to_string());
    std::fs::write(rig.dir.path().join("other.toml"), config).unwrap();
}

/// A stopped installation with one live dispute, whose seller wrote after the stop.
async fn stopped() -> (Rig, Dispute) {
    let mut rig = Rig::start(Layout::OneProcess).await;
    let dispute = rig.greeted("USD").await;
    dispute.buyer.say("I paid an hour ago, by bank transfer").unwrap();
    rig.has_from(dispute.id, Party::Buyer, 1).await;
    rig.at_rest(dispute.id, |_| true).await;
    rig.stop().await;
    dispute.seller.say("nothing has arrived").unwrap();
    write_other_config(&rig);
    (rig, dispute)
}

/// The first message to the solver, signed with `keys`, that has `part` in it.
async fn told_by(world: &World, keys: &Keys, part: &str) -> String {
    let text = |event: &Event| {
        let opened = unwrap_message_nip44(event, world.solver.keys()).ok()??;
        match opened.message.get_inner_message_kind().payload.clone()? {
            Payload::TextMessage(text) if event.pubkey == keys.public_key() => Some(text),
            _ => None,
        }
    };
    let has_part = |event: &Event| text(event).is_some_and(|text| text.contains(part));
    text(&world.relay.wait_for(part, has_part).await.unwrap().event).unwrap()
}

/// With the roles together and apart. Nothing is stored or sent meanwhile.
async fn other_keys_are_refused(rig: &mut Rig) {
    let (all, other) = (ROLES.join(","), Keys::generate());
    let (tables, events) = (rig.tables().await, rig.world.relay.log().len());
    let said = is_refused(&mut with_key(run(rig, &all), &other), OTHER_KEY).await;
    let Ok(right) = rig.world.assistant.public_key().to_bech32();
    assert!(said.contains(&right) && said.contains("tregua rekey"), "{said}");
    is_refused(run(rig, &all).args(["--config", "other.toml"]), OTHER_NODE).await;
    is_refused(with_key(rig.command(), &other).arg("doctor"), OTHER_KEY).await;
    is_refused(rig.command().args(["doctor", "--config", "other.toml"]), OTHER_NODE).await;
    assert!(rig.tables().await == tables, "a refused start changed the database");

    rig.run_roles("session").await;
    for role in ["ingest", "sender"] {
        is_refused(&mut with_key(run(rig, role), &other), OTHER_KEY).await;
        is_refused(run(rig, role).args(["--config", "other.toml"]), OTHER_NODE).await;
    }
    assert_eq!(rig.world.relay.log().len(), events);
}

#[tokio::test(flavor = "multi_thread")]
async fn another_key_is_refused_until_rekey_has_handed_the_live_cases_off() {
    let (mut rig, dispute) = stopped().await;
    other_keys_are_refused(&mut rig).await;
    rig.stop().await;
    is_refused(run(&rig, "session").args(["--config", "other.toml"]), OTHER_NODE).await;

    let (new, heard) = (Keys::generate(), dispute.buyer.heard().len());
    for handed_off in [format!("[\"{}\"]", dispute.id), "[]".into()] {
        let changed = finish(with_key(rig.command(), &new).args(["rekey", "--json"])).await;
        assert!(changed.stdout.contains(&handed_off), "{}{}", changed.stdout, changed.stderr);
    }
    is_refused(&mut run(&rig, &ROLES.join(",")), OTHER_KEY).await;
    rig.processes
        .push(Process::start(&mut with_key(rig.run_command(&ROLES.join(",")), &new)).await);
    let brief = told_by(&rig.world, &new, "handed off: authorization_lost").await;
    assert!(brief.contains("key was changed") && brief.contains("by bank transfer"), "{brief}");
    assert!(!brief.contains("not written"), "{brief}");
    rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    dispute.take_over(&rig.world.solver).unwrap();
    told_by(&rig.world, &new, "· taken").await;
    assert_eq!((dispute.buyer.heard().len(), dispute.takes()), (heard, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_database_with_no_stored_keys_takes_those_that_its_events_show() {
    let (mut rig, dispute) = stopped().await;
    // As version 0.1.0 left it.
    sqlx::raw_sql("DELETE FROM identity").execute(&rig.sql).await.unwrap();
    other_keys_are_refused(&mut rig).await;

    rig.run_roles("ingest,classifier,reply-gate,sender").await;
    rig.has_from(dispute.id, Party::Seller, 1).await;
    let stored = sqlx::query_scalar("SELECT encode(own, 'hex') FROM identity");
    let stored: String = stored.fetch_one(&rig.sql).await.unwrap();
    assert_eq!(stored, rig.world.assistant.public_key().to_hex());
}

#[tokio::test(flavor = "multi_thread")]
async fn if_no_relay_shows_the_keys_tregua_still_starts_and_rekey_does_not_guess() {
    let (mut rig, dispute) = stopped().await;
    sqlx::raw_sql("DELETE FROM identity").execute(&rig.sql).await.unwrap();
    rig.world.relay.go_down().await.unwrap();
    rig.run(Layout::OneProcess).await;
    rig.processes[0].logs("no relay shows the database's keys; the ingest starts anyway").await;
    rig.stop().await;

    let rekey = ["rekey", "--config", "other.toml"];
    is_refused(rig.command().args(rekey), "--changed node").await;
    let changed = finish(rig.command().args(rekey).args(["--changed", "node"])).await;
    assert!(changed.stdout.contains(&dispute.id.to_string()), "{}", changed.stderr);
    let case = rig.store.load(tregua_domain::DisputeId(dispute.id)).await.unwrap().case;
    assert!(case.deliveries[0].text.as_str().contains("moved to another node"));
}

#[tokio::test(flavor = "multi_thread")]
async fn doctor_knows_the_key_of_a_data_folder_whose_servers_are_stopped() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let private = |name: &str| {
        let mut command = rig.command();
        command.env_remove("TREGUA_NATS_URL").env_remove("TREGUA_DATABASE_URL").arg(name);
        command
    };
    let mut process = Process::start(&mut private("run")).await;
    process.end(nix::sys::signal::Signal::SIGTERM).await;
    is_refused(&mut with_key(private("doctor"), &Keys::generate()), OTHER_KEY).await;
    let same = finish(&mut private("doctor")).await;
    assert_eq!(same.code, Some(0), "{}", same.stdout);
}

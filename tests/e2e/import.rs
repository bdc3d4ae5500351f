//! `tregua import serbero`, and the import at the start of `tregua run`.

#[allow(dead_code, reason = "the reader's own tests use the rest")]
#[path = "../serbero/fixture.rs"]
mod fixture;

use std::time::SystemTime;

use nostr_sdk::prelude::Keys;
use serde_json::{Value, json};
use tregua_domain::{DisputeId, Reason, SessionState};
use tregua_sim::{Side, Trader, World};

use self::fixture::{Fixture, Left};
use crate::process::{Ended, finish};
use crate::rig::{Layout, Rig};

pub(crate) fn serbero_db(rig: &Rig, name: &str) -> Fixture {
    Fixture::at(&rig.dir.path().join(name), SystemTime::now().into())
}

async fn prepared() -> Rig {
    Rig::prepare(World::start().await.unwrap(), "").await
}

async fn import(rig: &Rig, file: &str) -> Ended {
    finish(rig.command().args(["import", "serbero", file, "--json"])).await
}

async fn report(rig: &Rig, file: &str) -> Value {
    let ended = import(rig, file).await;
    assert_eq!(ended.code, Some(0), "{}", ended.stderr);
    serde_json::from_str(&ended.stdout).unwrap()
}

#[tokio::test]
async fn a_second_import_adds_what_the_first_skipped_and_overwrites_nothing() {
    let rig = prepared().await;
    let fixture = serbero_db(&rig, "first.db");
    let (held, asked) = (fixture.id(Left::Held), fixture.id(Left::Asked));
    fixture.edit(Left::Held, "UPDATE sessions SET state = 'paused' WHERE $dispute");
    drop(fixture);
    let first = report(&rig, "first.db").await;
    assert_eq!(first["resumed"].as_array().unwrap().len(), 4);
    assert_eq!((&first["history"], &first["bad_rows"][0]["dispute"]), (&json!(2), &json!(held)));
    let stored = rig.store.load(asked).await.unwrap().case;
    assert_eq!(stored.transcript.len(), 4);

    serbero_db(&rig, "second.db").edit(Left::Asked, "DELETE FROM messages WHERE $session");
    let second = report(&rig, "second.db").await;
    assert_eq!((&second["resumed"], &second["already_here"]), (&json!([held]), &json!(7)));
    assert_eq!(rig.store.load(asked).await.unwrap().case, stored);
}

#[tokio::test]
async fn a_running_tregua_hears_the_parties_of_an_imported_dispute() {
    let mut rig = prepared().await;
    rig.run(Layout::OneProcess).await;
    rig.greeted("ARS").await;

    let (keys, world) = (Keys::generate(), &rig.world);
    let fixture = serbero_db(&rig, "old.db");
    let DisputeId(id) = fixture.id(Left::Greeted);
    let rekey =
        format!("UPDATE sessions SET buyer_trade_pubkey = '{}' WHERE $dispute", keys.public_key());
    fixture.edit(Left::Greeted, &rekey);
    drop(fixture);
    let relays = std::slice::from_ref(&world.relay);
    let buyer = Trader::new(Side::Buyer, keys, world.assistant.public_key(), relays).unwrap();
    buyer.say("I want to talk to a human").unwrap();

    report(&rig, "old.db").await;
    let case = rig.rests_in(id, SessionState::EscalationRecommended).await;
    assert_eq!(case.session.unwrap().handoff.unwrap().reason, Reason::HumanRequested);
    assert_eq!(buyer.heard().len(), 1);
}

#[tokio::test]
async fn a_dispute_that_tregua_saw_before_the_import_is_named() {
    let mut rig = prepared().await;
    let dispute = rig.world.node.open(tregua_sim::Trade::default()).unwrap();
    dispute.take_over(&rig.world.solver).unwrap();
    rig.run(Layout::OneProcess).await;
    rig.at_rest(dispute.id, |_| true).await;

    let rename = ["disputes", "sessions", "events"]
        .map(|table| format!("UPDATE {table} SET dispute_id = '{}' WHERE $dispute;", dispute.id));
    serbero_db(&rig, "old.db").edit(Left::Greeted, &rename.concat());
    assert_eq!(report(&rig, "old.db").await["stranded"], json!([dispute.id]));
}

#[tokio::test]
async fn run_imports_unasked_but_not_while_serbero_has_the_database_open() {
    let mut rig = prepared().await;
    let fixture = serbero_db(&rig, "serbero.db");
    let DisputeId(guided) = fixture.id(Left::Guided);
    let refused = finish(&mut rig.run_command("session")).await;
    assert_eq!(refused.code, Some(1));
    assert!(refused.stderr.contains("Stop Serbero first"), "{}", refused.stderr);

    drop(fixture);
    rig.run(Layout::OneProcess).await;
    rig.processes[0].logs("imported from Serbero: 8").await;
    // This solver is not the one that Serbero briefed.
    rig.world.solver.wait_for(guided, "guidance sent").await.unwrap();
    rig.run_roles("session").await;
    assert!(!rig.processes[1].log().contains("imported from Serbero"));
}

#[tokio::test]
async fn a_file_that_is_not_serberos_is_refused() {
    let ended = import(&prepared().await, "tregua.toml").await;
    assert_eq!(ended.code, Some(1));
    assert!(ended.stderr.contains("tregua.toml is not a Serbero database"), "{}", ended.stderr);
}

//! A message that cannot be handled: kept, told of, and retried from the command line.

use serde_json::{Value, json};
use tregua_bus::subjects::INPUTS;
use tregua_bus::{Bus, Outgoing};
use tregua_domain::{Party, SessionState};

use crate::console::print;
use crate::process::finish;
use crate::rig::{Layout, Rig};

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_message_fails_alone_calls_a_solver_and_can_be_retried() {
    let rig = Rig::start(Layout::OneProcess).await;
    let fault =
        "ALTER TABLE messages ADD CONSTRAINT fault CHECK (message::text NOT LIKE '%XYZZY%')";
    sqlx::raw_sql(fault).execute(&rig.sql).await.unwrap();
    let (stuck, other) = tokio::join!(rig.greeted("USD"), rig.greeted("USD"));
    stuck.buyer.say("I paid, reference XYZZY\u{1b}[2J").unwrap();
    rig.world.solver.wait_for(stuck.id, "handed off: internal_error").await.unwrap();
    other.buyer.say("I want to talk to a human").unwrap();
    rig.world.solver.wait_for(other.id, "handed off: human_requested").await.unwrap();

    let [letter] = &listed(&rig).await[..] else { panic!("not exactly one letter") };
    assert_eq!(
        (&letter["dispute"], &letter["subject"]),
        (&json!(stuck.id), &json!("tregua.inputs"))
    );
    let shown = print(&rig, &["dead-letters", "list"]).await;
    assert!(shown.contains("violates check constraint \"fault\""), "{shown}");
    assert!(!shown.contains("XYZZY") && !letter.to_string().contains("XYZZY"));

    let id = letter["id"].to_string();
    let unknown = finish(rig.command().args(["dead-letters", "retry", &id, "99"])).await;
    assert!(unknown.code == Some(1) && unknown.stderr.contains("id 99"), "{}", unknown.stderr);
    assert_eq!(listed(&rig).await.len(), 1);

    sqlx::raw_sql("ALTER TABLE messages DROP CONSTRAINT fault").execute(&rig.sql).await.unwrap();
    print(&rig, &["dead-letters", "retry", &id]).await;
    let forwarded = rig.world.solver.wait_for(stuck.id, "new messages since handoff").await;
    assert!(forwarded.unwrap().body.contains("XYZZY"));
    let case = rig.rests_in(stuck.id, SessionState::EscalationRecommended).await;
    assert_eq!(case.written_by(Party::Buyer).count(), 1);
    assert_eq!(print(&rig, &["dead-letters", "list"]).await, "No dead letters.\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_letter_that_fails_again_returns_to_the_list() {
    let rig = Rig::start(Layout::OneProcess).await;
    let (subject, payload) = (INPUTS.route.subject.into(), "not json".into());
    let bus = Bus::connect(rig.nats.url()).await.unwrap();
    bus.publish(&Outgoing { subject, id: None, traceparent: String::new(), payload })
        .await
        .unwrap();
    let any = async || rig.store.dead_letters().await.unwrap().pop();
    let first = rig.after_a_commit(any).await.unwrap();

    assert_eq!(finish(rig.command().args(["dead-letters", "retry"])).await.code, Some(2));
    let retried = print(&rig, &["dead-letters", "retry", "--all", "--json"]).await;
    assert_eq!(serde_json::from_str::<Value>(&retried).unwrap(), json!({"retried": [first.id]}));
    assert!(rig.after_a_commit(any).await.unwrap().at > first.at);
}

async fn listed(rig: &Rig) -> Vec<Value> {
    let list = print(rig, &["dead-letters", "list", "--json"]).await;
    serde_json::from_str::<Value>(&list).unwrap()["dead_letters"].as_array().unwrap().clone()
}

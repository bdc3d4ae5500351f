//! Drafted briefs and questions, and `tregua review`, with a scripted model on loopback.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tregua_model_mock::{KEY, KEY_VARIABLE, Mock, Reply, Request};
use tregua_sim::{Dispute, PATIENCE, World};

use crate::process::{Ended, Process, finish, tregua};
use crate::rig::Rig;

const SENT: &str = "I sent it at 14:05 with Zelle, reference 8841";
const NOTHING: &str = "I just checked my account and nothing has arrived";
const QUESTIONS: &str = "mediation.questions = \"drafted\"";
const BRIEFS: &str = "mediation.briefs = \"drafted\"";

/// The solver reads Spanish, a dispute may cost `calls`, and the writer is the last process.
async fn start(model: &Mock, settings: &str, calls: u32) -> Rig {
    let judge = model.judge_table("openai-compatible");
    let settings = format!("{settings}\n{judge}max_calls_per_dispute = {calls}");
    let mut rig = Rig::prepare(World::start().await.unwrap(), &settings).await;
    let path = rig.dir.path().join("tregua.toml");
    let config = std::fs::read_to_string(&path).unwrap();
    std::fs::write(path, config.replace("permission =", "language = \"es\", permission ="))
        .unwrap();
    run(&mut rig, "ingest,session,classifier,reply-gate,sender").await;
    run(&mut rig, "writer").await;
    rig
}

async fn run(rig: &mut Rig, roles: &str) {
    let process = Process::start(rig.run_command(roles).env(KEY_VARIABLE, KEY)).await;
    rig.processes.push(process);
}

async fn conflict(rig: &Rig) -> Dispute {
    let dispute = rig.greeted("USD").await;
    dispute.buyer.say(SENT).unwrap();
    dispute.seller.say(NOTHING).unwrap();
    rig.world.solver.wait_for(dispute.id, "handed off: conflicting_claims").await.unwrap();
    dispute
}

fn reply(answer: Value) -> Reply {
    Reply::text(answer.to_string())
}

/// Its draft has an invented amount in `buyer`, and no `risks`. It refuses to classify, which
/// leaves that to the built-in classifier.
fn careless(request: &Request, fixes: bool) -> Reply {
    let data = request.data();
    let number = |words| {
        let line = data["source"].as_str().unwrap().lines().find(|line| line.contains(words));
        line.unwrap().split(' ').next().unwrap().to_owned()
    };
    match data["step"].as_str() {
        Some("draft") => reply(json!({
            "buyer": format!("Says they sent 9999 USD ({}).", number(SENT)),
            "seller": format!("Sees no payment ({}).", number(NOTHING)),
            "contradictions": "none",
            "check_next": "Ask for the Zelle record.",
        })),
        Some("check") => reply(json!({"findings": []})),
        Some("fix") if fixes => {
            reply(json!({"text": format!("Says they paid by Zelle ({}).", number(SENT))}))
        }
        Some("fix") => reply(json!({"text": data["text"]})),
        Some("add") => {
            reply(json!({"text": format!("No receipt backs the reference ({}).", number(SENT))}))
        }
        _ => Reply::status(404),
    }
}

fn steps(model: &Mock) -> Vec<String> {
    let requests = model.requests();
    requests
        .iter()
        .filter_map(|request| Some(request.data()["step"].as_str()?.to_owned()))
        .collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_brief_with_a_bad_and_a_missing_section_arrives_repaired_despite_a_crash() {
    let (fixing, is_first) = (Arc::new(Notify::new()), AtomicBool::new(true));
    let signal = fixing.clone();
    let model = Mock::start(move |request| {
        if request.data()["step"] == "fix" && is_first.swap(false, Ordering::Relaxed) {
            signal.notify_one();
            return Reply::hang();
        }
        careless(request, true)
    });
    let model = model.await.unwrap();
    let mut rig = start(&model, BRIEFS, 60).await;
    let dispute = conflict(&rig).await;
    tokio::time::timeout(PATIENCE, fixing.notified()).await.unwrap();
    rig.processes.pop().unwrap().end(Signal::SIGKILL).await;
    run(&mut rig, "writer").await;

    let brief = rig.world.solver.wait_for(dispute.id, "reviewed brief").await.unwrap();
    assert_eq!(brief.subject, "reviewed brief: clean");
    for part in ["- Says they paid by Zelle", "RIESGOS\n- No receipt backs", SENT, NOTHING] {
        assert!(brief.body.contains(part), "no {part:?} in:\n{}", brief.body);
    }
    assert!(!brief.body.contains("9999 USD"));
    assert_eq!(steps(&model), ["draft", "check", "fix", "fix", "add", "check"]);
    for request in model.requests() {
        assert!(!request.body.to_string().contains(&dispute.id.to_string()));
        let repairs = request.data()["section"].is_string();
        assert!(!repairs || !request.body.to_string().contains("Sees no payment"));
    }
    let case = rig.at_rest(dispute.id, |case| case.writing.briefs.len() == 1).await;
    assert!(case.writing.drafts.is_empty());
    assert!(rig.world.observer.all().iter().all(|told| !told.text.contains("reviewed")));
    assert!(rig.processes.iter().all(|process| !process.log().contains("Zelle")));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_brief_that_cannot_be_repaired_arrives_marked_for_review() {
    let model = Mock::start(|request| careless(request, false)).await.unwrap();
    let rig = start(&model, BRIEFS, 60).await;
    let dispute = conflict(&rig).await;
    let brief = rig.world.solver.wait_for(dispute.id, "reviewed brief").await.unwrap();
    assert_eq!(brief.subject, "reviewed brief: needs_review");
    let fallback = "COMPRADOR\n[Por revisar: se omite el texto del modelo. Motivo: una cifra que \
                    nadie dio.]\nDice que envió el pago";
    assert!(brief.body.contains(fallback) && !brief.body.contains("9999 USD"), "{}", brief.body);
    assert_eq!(steps(&model), ["draft", "check", "fix", "add", "check"]);
    assert_eq!(model.requests().pop().unwrap().data()["language"], "es");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_drafted_question_reaches_its_party_once_its_greeting_is_fixed() {
    let question = "At what time, and from which bank, did you send it?";
    let model = Mock::start(move |request| match request.data()["step"].as_str() {
        Some("draft") => reply(json!({"question": format!("Buyer: Hello! {question}")})),
        Some("check") => reply(json!({"findings": []})),
        Some("fix") => reply(json!({"text": question})),
        _ => Reply::status(404),
    });
    let model = model.await.unwrap();
    let rig = start(&model, QUESTIONS, 60).await;
    let dispute = rig.greeted("USD").await;
    dispute.buyer.say("I already paid").unwrap();
    assert_eq!(dispute.buyer.next().await.unwrap().text, question);
    assert_eq!(steps(&model), ["draft", "check", "fix", "check"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dispute_past_its_budget_gets_the_catalog_question() {
    let model = Mock::start(|request| match request.data()["step"].as_str() {
        Some("draft") => reply(json!({"question": "When did you send it?"})),
        Some("check") => reply(json!({"findings": []})),
        _ => Reply::status(404),
    });
    let model = model.await.unwrap();
    let rig = start(&model, QUESTIONS, 1).await;
    let dispute = rig.greeted("USD").await;
    dispute.buyer.say("I already paid").unwrap();
    assert!(dispute.buyer.next().await.unwrap().text.starts_with("When and how did you pay?"));
    assert!(!steps(&model).contains(&"check".into()));
}

async fn review(dir: &Path, document: &str) -> Ended {
    std::fs::write(dir.join("document.json"), document).unwrap();
    finish(tregua(dir).env(KEY_VARIABLE, KEY).args(["review", "document.json"])).await
}

async fn report(dir: &Path, sections: Value) -> Value {
    let document =
        json!({"source": "The bridge opened in 1932. It is 503 m long.", "sections": sections});
    let ended = review(dir, &document.to_string()).await;
    assert_eq!(ended.code, Some(0), "{}", ended.stderr);
    serde_json::from_str(&ended.stdout).unwrap()
}

#[tokio::test]
async fn review_with_no_model_runs_the_code_checks_and_is_never_clean() {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(
        report(dir.path(), json!({"s1": "It opened in 1932."})).await["status"],
        "unchecked"
    );
    let invented = report(dir.path(), json!({"s1": "It opened in 1923."})).await;
    assert_eq!(invented["status"], "needs_review");
    assert_eq!(invented["rounds"][0]["findings"][0]["category"], "number");
}

#[tokio::test]
async fn review_fixes_one_section_and_leaves_the_other_as_it_was() {
    let finding = json!({"section": "sections.s1", "category": "distortion", "severity": "major", "note": "No."});
    let answers =
        [json!({"findings": [finding]}), json!({"text": "It opened."}), json!({"findings": []})];
    let (model, dir) =
        (Mock::script(answers.map(reply)).await.unwrap(), tempfile::tempdir().unwrap());
    let config =
        crate::rig::config(&World::start().await.unwrap(), &model.judge_table("anthropic"));
    std::fs::write(dir.path().join("tregua.toml"), config).unwrap();
    let report = report(dir.path(), json!({"S1": "It closed.", "s2": " 503 m\r\n"})).await;
    assert_eq!(report["sections"], json!({"S1": "It opened.", "s2": " 503 m\r\n"}));
    assert_eq!(
        (&report["status"], &report["rounds"][0]["repaired"]),
        (&json!("clean"), &json!(["s1"]))
    );
}

#[tokio::test]
async fn review_names_the_fault_of_a_bad_document() {
    let dir = tempfile::tempdir().unwrap();
    for (document, problem) in [
        ("{", "is not a document"),
        (r#"{"source": "", "sections": {}}"#, "has 0 sections"),
        (r#"{"source": "", "sections": {"S1": "", "s1": ""}}"#, "are one name"),
        (&" ".repeat(300_000), "is over 256 KiB"),
    ] {
        let ended = review(dir.path(), document).await;
        assert!(ended.code == Some(2) && ended.stderr.contains(problem), "{}", ended.stderr);
    }
}

#[tokio::test]
async fn drafting_with_no_model_that_writes_is_refused_at_start() {
    let dir = tempfile::tempdir().unwrap();
    let config = crate::rig::config(&World::start().await.unwrap(), BRIEFS);
    std::fs::write(dir.path().join("tregua.toml"), config).unwrap();
    let ended =
        finish(tregua(dir.path()).args(["run", "--role", "writer", "--listen", "127.0.0.1:0"]))
            .await;
    assert!(
        ended.code == Some(2) && ended.stderr.contains("the judge cannot write"),
        "{}",
        ended.stderr
    );
}

/// Digits that no relay could vouch for stay in the text just as a transaction id does.
#[tokio::test(flavor = "multi_thread")]
async fn digits_that_stay_in_the_text_reach_the_solver_and_no_model() {
    let model = Mock::start(|request| careless(request, true)).await.unwrap();
    let rig = start(&model, BRIEFS, 60).await;
    let (dispute, digits) = (rig.greeted("USD").await, "5e7a".repeat(16));
    dispute.buyer.say(&format!("{SENT}, look {digits}")).unwrap();
    dispute.buyer.next().await.unwrap();
    // Code is unsure whether to answer this, so the gate asks the model.
    dispute.buyer.say("what happens now?").unwrap();
    rig.at_rest(dispute.id, |case| case.written_by(tregua_domain::Party::Buyer).count() == 2).await;
    dispute.seller.say(NOTHING).unwrap();
    rig.world.solver.wait_for(dispute.id, "reviewed brief").await.unwrap();
    let transcript = rig.world.solver.wait_for(dispute.id, "transcript").await.unwrap();
    assert!(transcript.body.contains(&format!("look {digits}")));

    let asker = |request: &Request| match request.data() {
        data if data["step"].is_string() => "writer",
        data if data["signals"].is_string() => "gate",
        _ => "classifier",
    };
    let requests = model.requests();
    let shown = requests.iter().filter(|request| request.body.to_string().contains("look [id]"));
    let askers: std::collections::BTreeSet<_> = shown.map(asker).collect();
    assert_eq!(askers, ["classifier", "gate", "writer"].into());
    assert!(requests.iter().all(|request| !request.body.to_string().contains(&digits[..8])));
}

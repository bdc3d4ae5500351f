//! Party text and files are deleted once a closed case has been kept for long enough.

use nix::sys::signal::Signal;
use serde_json::json;
use tregua_domain::{DisputeId, MessageId, SessionState};
use tregua_model_mock::{KEY, KEY_VARIABLE, Mock, Reply, Request};
use tregua_sim::{Trade, World};
use tregua_store::FileId;
use uuid::Uuid;

use crate::console::{Web, print};
use crate::import::serbero_db;
use crate::process::Process;
use crate::rig::{ROLES, Rig, config};

/// Drafts a brief in its own words, and leaves the classifying to the built-in classifier.
pub(crate) fn drafter(request: &Request) -> Reply {
    let answer = match request.data()["step"].as_str() {
        Some("draft") => json!({"check_next": "Ask for the zqdraft record."}),
        Some("check") => json!({"findings": []}),
        Some(_) => json!({"text": "none"}),
        None => return Reply::status(404),
    };
    Reply::text(answer.to_string())
}

/// Stores `bytes` as the one attachment that is waited for, as ingest would.
pub(crate) async fn store_the_file(rig: &Rig, bytes: &[u8]) {
    let wanted = sqlx::query_as("SELECT dispute_id, message_id FROM evidence");
    let (dispute, message): (Uuid, i32) = wanted.fetch_one(&rig.sql).await.unwrap();
    let file = FileId(DisputeId(dispute), MessageId(message.cast_unsigned()));
    // Ingest may have refused its host by now.
    let pending = "UPDATE evidence SET state = 'pending', due_at = now() + interval '1 day'";
    sqlx::raw_sql(pending).execute(&rig.sql).await.unwrap();
    assert!(rig.store.reserve_file(file, bytes.len() as u64, 1024).await.unwrap());
    assert!(rig.store.add_file_part(file, 0, bytes).await.unwrap());
    assert!(rig.store.finish_file(file).await.unwrap());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_shorter_setting_erases_closed_cases_from_every_table_and_spares_live_ones() {
    let model = Mock::start(drafter).await.unwrap();
    let judge = model.judge_table("openai-compatible");
    let settings = format!("evidence.allowed_hosts = []\nmediation.briefs = \"drafted\"\n{judge}");
    let mut rig = Rig::prepare(World::start().await.unwrap(), &settings).await;
    let mut first = Process::start(rig.run_command(&ROLES.join(",")).env(KEY_VARIABLE, KEY)).await;

    let trade =
        Trade { fiat_code: "USD".into(), payment_method: "zqmethod".into(), ..Trade::default() };
    let closed = rig.world.node.open(trade).unwrap();
    closed.buyer.next().await.unwrap();
    let (chat_key, url) = ("c0de".repeat(16), format!("https://zqhost.test/{}", "0".repeat(64)));
    closed.buyer.attach(&url, "zqname.png", "image/png", &[0; 40]).unwrap();
    closed.buyer.say(&format!("the shared key is {chat_key}")).unwrap();
    closed
        .buyer
        .say("I want to talk to a human, my account is zqwords, reference 7730418265")
        .unwrap();
    rig.world.solver.wait_for(closed.id, "reviewed brief").await.unwrap();
    rig.at_rest(closed.id, |case| case.written_by(tregua_domain::Party::Buyer).count() == 3).await;
    closed.release().unwrap();
    rig.rests_in(closed.id, SessionState::Closed).await;
    let live = rig.greeted("USD").await;
    live.buyer.say("I want to talk to a human, my account is zqlive").unwrap();
    rig.world.solver.wait_for(live.id, "reviewed brief").await.unwrap();
    rig.rests_in(live.id, SessionState::EscalationRecommended).await;
    first.end(Signal::SIGTERM).await;
    store_the_file(&rig, b"zqfile").await;
    let (subject, letter) = ("tregua.inputs", "zqletter".into());
    rig.store.keep_dead_letter(DisputeId::NONE, subject, "a test", &letter).await.unwrap();

    // The last is the file, in the base64 in which the search sees it.
    let words = ["zqmethod", "zqhost", "zqname", "zqwords", &chat_key, "zqletter", "enFmaWxl"];
    let (before, audit, inbox) =
        (rig.tables().await, rig.audit(closed.id).await, inboxed(&rig).await);
    for word in words {
        assert!(before.contains(word), "{word} was never stored");
    }
    assert!(!rig.at_rest(closed.id, |_| true).await.writing.briefs.is_empty());

    assert_eq!(found_by_reference(&rig).await, 1);

    let shorter = config(&rig.world, "tregua.retention = \"10ms\"");
    std::fs::write(rig.dir.path().join("tregua.toml"), shorter).unwrap();
    let web = Web::run(&mut rig, "session,console").await;
    let erased = rig.at_rest(closed.id, |case| case.erased_at.is_some()).await;
    assert_eq!(found_by_reference(&rig).await, 0);
    let after = rig.tables().await;
    for word in words {
        assert!(!after.contains(word), "{word} is still stored");
    }
    assert!(erased.writing.briefs.is_empty() && after.contains("zqlive"));
    assert_eq!(rig.audit(closed.id).await, [audit, vec!["erased".into()]].concat());
    assert!(inboxed(&rig).await >= inbox);

    let page = web.page(&format!("/disputes/{}", closed.id)).await;
    let shown = print(&rig, &["disputes", "show", &closed.id.to_string()]).await;
    for view in [page, shown] {
        assert!(view.contains("files were deleted") && view.contains("released"), "{view}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn imported_history_is_erased_too() {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "tregua.retention = \"10ms\"").await;
    drop(serbero_db(&rig, "old.db"));
    print(&rig, &["import", "serbero", "old.db"]).await;
    let count = async |rig: &Rig| -> (i64, i64) {
        let counts = "SELECT count(*) FILTER (WHERE lifecycle = 'resolved'), count(*) FILTER (WHERE lifecycle <> 'resolved')
                      FROM messages JOIN disputes ON disputes.id = dispute_id";
        sqlx::query_as(counts).fetch_one(&rig.sql).await.unwrap()
    };
    let (ended, open) = count(&rig).await;
    assert!(ended > 0 && open > 0);

    rig.run_roles("session").await;
    let erased = async || Some(count(&rig).await).filter(|&(ended, _)| ended == 0);
    assert_eq!(rig.after_a_commit(erased).await, Some((0, open)));
}

async fn found_by_reference(rig: &Rig) -> usize {
    rig.store.views().find_by_reference("7730418265", 9).await.unwrap().len()
}

async fn inboxed(rig: &Rig) -> i64 {
    sqlx::query_scalar("SELECT count(*) FROM inbox").fetch_one(&rig.sql).await.unwrap()
}

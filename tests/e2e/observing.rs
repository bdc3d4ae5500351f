//! Traces, logs and metrics, as an operator's tools get them.

#[path = "../tracing/collectors.rs"]
mod collectors;

use std::collections::BTreeSet;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tregua_domain::{Lifecycle, Party, SessionState};
use tregua_model_mock::{KEY, KEY_VARIABLE, Mock, Reply};
use tregua_sim::{Dispute, PATIENCE, Trade, World};
use uuid::Uuid;

use self::collectors::{Sink, Span, from_jaeger};
use crate::import::serbero_db;
use crate::process::{Process, finish};
use crate::rig::{ROLES, Rig};

const ENDPOINT: &str = "OTEL_EXPORTER_OTLP_ENDPOINT";
const PAID: &str = "I sent it with Zelle, reference marmalade";
const HUMAN: &str = "I want to talk to a human about the gooseberry";
const PRIVATE_WORDS: [&str; 4] = ["Zelle", "marmalade", "gooseberry", KEY];

#[tokio::test(flavor = "multi_thread")]
async fn a_dispute_is_one_trace_with_each_role_a_service_even_in_one_process() {
    let sink = Sink::start().await;
    let (dispute, log) = live_a_dispute(&[&ROLES.join(",")], sink.url()).await;
    let spans = sink.spans();
    assert!(spans.iter().all(|span| span.trace == dispute.simple().to_string()), "{spans:#?}");
    assert_tells_the_story(&spans, dispute);

    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().all(|line| line["level"] != "DEBUG"), "only the trace gets these");
    let line = lines.iter().find(|line| line["message"] == "handed off").unwrap();
    let span = spans.iter().find(|span| line["span_id"] == span.id).unwrap();
    assert_eq!(span.name, "turn_read → escalation_recommended");
    assert_eq!(
        json!([line["trace_id"], line["dispute_id"], line["role"], line["reason"]]),
        json!([span.trace, dispute.to_string(), "session", "human_requested"])
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Jaeger; run scripts/test-tracing.sh"]
async fn jaeger_shows_one_trace_across_processes_a_timer_and_a_restart() {
    let [jaeger, otlp] = ["JAEGER_URL", "JAEGER_OTLP_URL"].map(|name| std::env::var(name).unwrap());
    let (dispute, _) = live_a_dispute(&ROLES, &otlp).await;
    // Jaeger stores spans a moment after it has accepted them.
    let spans = polled(async || {
        let spans = from_jaeger(&jaeger, dispute).await;
        let has_ended = spans.iter().any(|span| span.name.ends_with("→ closed"));
        (has_ended && orphans(&spans).is_empty()).then_some(spans)
    });
    let spans = match spans.await {
        Some(spans) => spans,
        None => from_jaeger(&jaeger, dispute).await,
    };
    assert_tells_the_story(&spans, dispute);
    println!("{} spans at {jaeger}/trace/{}", spans.len(), dispute.simple());
}

#[tokio::test(flavor = "multi_thread")]
async fn an_imported_dispute_gets_a_root_and_the_drain_exports_it() {
    let (sink, rig) = (Sink::start().await, prepare("").await);
    drop(serbero_db(&rig, "old.db"));
    let report = finish(rig.command().args(["import", "serbero", "old.db", "--json"])).await;
    let report: Value = serde_json::from_str(&report.stdout).unwrap();
    let resumed: Vec<Uuid> = serde_json::from_value(report["resumed"].clone()).unwrap();
    assert!(!resumed.is_empty());

    let never = ("OTEL_BSP_SCHEDULE_DELAY", "3600000");
    let mut session = start(&rig, "session", &[(ENDPOINT, sink.url()), never]).await;
    let stepped = async || {
        let query = "SELECT bool_and(version > 1) FROM disputes WHERE id = ANY ($1)";
        let all: bool = sqlx::query_scalar(query).bind(&resumed).fetch_one(&rig.sql).await.unwrap();
        all.then_some(())
    };
    sqlx::query("UPDATE disputes SET wake_at = now()").execute(&rig.sql).await.unwrap();
    rig.after_a_commit(stepped).await.expect("each to be woken");
    assert!(session.end(Signal::SIGTERM).await.success());

    let spans = sink.spans();
    assert!(orphans(&spans).is_empty(), "{spans:#?}");
    for dispute in resumed {
        let trace = dispute.simple().to_string();
        let roots = spans.iter().filter(|span| span.trace == trace && span.parent.is_none());
        assert_eq!(roots.count(), 1);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hung_collector_holds_up_no_dispute_and_no_exit_and_is_logged_once() {
    let hung = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", hung.local_addr().unwrap());
    let rig = prepare("").await;
    let waiting = |ms| [(ENDPOINT, &*url), ("OTEL_EXPORTER_OTLP_TIMEOUT", ms)];
    let mut patient = start(&rig, "session", &waiting("3600000")).await;
    let mut hasty = start(&rig, "ingest,sender", &waiting("10")).await;

    let failed_thrice = async || {
        rig.greeted("USD").await;
        let (_, page) = hasty.get("/metrics").await;
        (sample(&page, "tregua_trace_export_failures_total") >= 3.0).then_some(())
    };
    polled(failed_thrice).await.expect("exports to fail");
    assert!(patient.end(Signal::SIGTERM).await.success());
    assert!(hasty.end(Signal::SIGTERM).await.success());
    assert_eq!(hasty.log().matches("collector").count(), 1, "{}", hasty.log());
    assert!(!patient.log().contains("panicked"));
}

#[tokio::test(flavor = "multi_thread")]
async fn every_metric_of_the_alerts_and_the_dashboard_is_exported() {
    let (rig, _model) = with_a_model().await;
    let process = start(&rig, &ROLES.join(","), &[]).await;
    let dispute = rig.greeted("USD").await;
    buyer_pays(&rig, &dispute).await;
    dispute.seller.say(HUMAN).unwrap();
    rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    process.logs(&format!("INFO session {}: handed off reason=human_requested", dispute.id)).await;
    rig.world.relay.go_down().await.unwrap();
    process.probes(503).await;
    process.logs("a relay is down").await;

    let (_, page) = process.get("/metrics").await;
    for file in [
        include_str!("../../deploy/observability/alerts.yml"),
        include_str!("../../deploy/observability/dashboard.json"),
        include_str!("../../docs/observing.md"),
    ] {
        let words = file.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let names: BTreeSet<_> = words.filter(|word| word.starts_with("tregua_")).collect();
        assert!(names.len() > 10);
        for name in names {
            let starts = [format!("\n{name} "), format!("\n{name}{{"), format!("TYPE {name} hist")];
            assert!(starts.iter().any(|start| page.contains(start)), "no {name} in\n{page}");
        }
    }
    for (series, value) in [
        ("tregua_disputes_opened_total", 1.0),
        ("tregua_disputes_waiting", 1.0),
        ("tregua_disputes_urgent", 0.0),
        ("tregua_first_contact_seconds_count", 1.0),
        (r#"tregua_handoffs_total{reason="human_requested"}"#, 1.0),
        (r#"tregua_handoffs_total{reason="judge_unavailable"}"#, 0.0),
        (r#"tregua_jobs_total{queue="classify",outcome="retried"}"#, 1.0),
        (r#"tregua_connected{to="nats"}"#, 1.0),
        (r#"tregua_queue_lag{queue="dead"}"#, 0.0),
    ] {
        assert_eq!(sample(&page, series), value, "{series}");
    }
    assert!(!page.contains(&dispute.id.to_string()));
}

#[tokio::test]
async fn a_wrong_log_format_or_collector_address_is_a_config_error() {
    let rig = prepare("").await;
    for (variable, value, fix) in
        [("TREGUA_LOG_FORMAT", "yaml", "text or json"), (ENDPOINT, "127.0.0.1", "http://host:4318")]
    {
        let ended = finish(rig.run_command("session").env(variable, value)).await;
        assert_eq!(ended.code, Some(2));
        assert!(ended.stderr.contains(fix), "{}", ended.stderr);
    }
}

/// A dispute from opening to release, with a restart of every process in its middle, on a node that
/// has one more that ended earlier. Returns it and the log, once all processes have exited.
async fn live_a_dispute(processes: &[&str], collector: &str) -> (Uuid, String) {
    let (mut rig, _model) = with_a_model().await;
    let history = rig.world.node.open(Trade::default()).unwrap();
    history.release().unwrap();
    let variables = [(ENDPOINT, collector), ("TREGUA_LOG_FORMAT", "json"), ("TREGUA_LOG", "info")];
    let start_all = async |rig: &mut Rig| {
        for roles in processes {
            rig.processes.push(start(rig, roles, &variables).await);
        }
    };
    let stop_all = async |rig: &mut Rig| {
        for process in rig.processes.iter_mut().rev().take(processes.len()) {
            assert!(process.end(Signal::SIGTERM).await.success());
        }
    };

    start_all(&mut rig).await;
    rig.at_rest(history.id, |case| case.lifecycle == Lifecycle::Resolved).await;
    let dispute = rig.greeted("USD").await;
    buyer_pays(&rig, &dispute).await;
    stop_all(&mut rig).await;

    start_all(&mut rig).await;
    dispute.seller.say(HUMAN).unwrap();
    rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    dispute.release().unwrap();
    rig.rests_in(dispute.id, SessionState::Closed).await;
    stop_all(&mut rig).await;
    (dispute.id, rig.processes.iter().map(Process::log).collect())
}

fn assert_tells_the_story(spans: &[Span], dispute: Uuid) {
    let roots: Vec<_> = spans.iter().filter(|span| span.parent.is_none()).collect();
    assert_eq!(roots.iter().map(|root| &root.name).collect::<Vec<_>>(), ["dispute"]);
    assert!(orphans(spans).is_empty(), "{:#?}", orphans(spans));
    assert!(spans.iter().all(|span| span.details.contains(&dispute.to_string())));
    let all = format!("{spans:#?}");
    assert!(!PRIVATE_WORDS.iter().any(|word| all.contains(word)), "{all}");

    let named = |role: &str, name: &str| -> Vec<&Span> {
        let service = format!("tregua-{role}");
        spans.iter().filter(|span| span.service == service && span.name.starts_with(name)).collect()
    };
    for (role, name, detail) in [
        ("ingest", "take_answered", ""),
        ("session", "revision", "dispute seen"),
        ("session", "tick", "turn started"),
        ("session", "turn_read → escalation_recommended", "session moved"),
        ("classifier", "classify", "it will be retried"),
        ("classifier", "model call", "input_tokens"),
        ("reply-gate", "gate", "verdict"),
        ("sender", "send to buyer", "queue.wait_ms"),
    ] {
        let is_shown = named(role, name).iter().any(|span| span.details.contains(detail));
        assert!(is_shown, "no {name} of {role} with {detail:?} in {all}");
    }
    assert!(named("classifier", "classify").iter().any(|span| span.failed));
    assert!(named("classifier", "model call").iter().any(|span| span.failed));
    assert_eq!(named("session", "party_wrote").len(), 2, "what was read again leaves no span");
}

fn orphans(spans: &[Span]) -> Vec<&Span> {
    let is_there = |id: &String| spans.iter().any(|span| span.id == *id);
    spans.iter().filter(|span| !span.parent.as_ref().is_none_or(is_there)).collect()
}

async fn prepare(settings: &str) -> Rig {
    Rig::prepare(World::start().await.unwrap(), settings).await
}

/// The model fails once, so the first turn's job is retried.
async fn with_a_model() -> (Rig, Mock) {
    let model = Mock::script([Reply::status(503), Reply::answers(json!({}))]).await.unwrap();
    let judge = model.judge_table("openai-compatible");
    (prepare(&format!("{judge}max_retries = 0\nfallback = false")).await, model)
}

async fn start(rig: &Rig, roles: &str, variables: &[(&str, &str)]) -> Process {
    let mut command = rig.run_command(roles);
    command.envs([(KEY_VARIABLE, KEY), ("NO_PROXY", "127.0.0.1")]).envs(variables.iter().copied());
    Process::start(&mut command).await
}

async fn buyer_pays(rig: &Rig, dispute: &Dispute) {
    dispute.buyer.say(PAID).unwrap();
    rig.at_rest(dispute.id, |case| case.written_by(Party::Buyer).next().is_some()).await;
}

fn sample(page: &str, series: &str) -> f64 {
    let value = page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
    value.unwrap_or_else(|| panic!("no {series} in\n{page}")).parse().unwrap()
}

/// For what announces no change: looks until there is something to find.
async fn polled<T>(look: impl AsyncFn() -> Option<T>) -> Option<T> {
    let looking = async {
        loop {
            match look().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(250)).await,
            }
        }
    };
    tokio::time::timeout(PATIENCE, looking).await.ok()
}

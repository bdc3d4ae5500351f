//! What `--listen` serves.

use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use tokio::time::timeout;
use tregua_console::Console;
use tregua_telemetry::metrics::Scrape;

use crate::service::Health;

const NATS: &str = "nats";
const SERVER_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) fn routes(health: Health, console: Option<Console>) -> Router {
    let console =
        console.map(|it| it.with_bus(health.bus.clone()).following(health.config.clone()));
    let console = console.zip(health.store.clone()).map(|(console, store)| console.routes(store));
    // Alive means that the process answers. A restart would mend no server's outage.
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .with_state(health)
        .merge(console.unwrap_or_default())
}

/// One line for each thing that this process's roles need.
async fn readiness(State(health): State<Health>) -> (StatusCode, String) {
    if health.stop.is_cancelled() {
        return (StatusCode::SERVICE_UNAVAILABLE, "draining\n".into());
    }
    let checks = connections(&health).await;
    let status = if checks.iter().all(|(name, ok)| *ok || name == NATS && !health.needs_nats) {
        StatusCode::OK
    } else {
        StatusCode::SERVICE_UNAVAILABLE
    };
    let line = |(name, ok): &(String, bool)| {
        format!("{name}: {}\n", if *ok { "ok" } else { "not connected" })
    };
    (status, checks.iter().map(line).collect())
}

/// A level that its server does not give is left out: a stale one would mislead.
async fn metrics(State(health): State<Health>) -> impl IntoResponse {
    // Queues and tables are the whole installation's. Only session may read them all.
    let shared = async {
        let Some(store) = health.store.as_ref().filter(|_| health.runs_session) else {
            return (None, None);
        };
        let views = store.views();
        let (lags, levels) = tokio::join!(
            timeout(SERVER_TIMEOUT, health.bus.lags()),
            timeout(SERVER_TIMEOUT, views.levels())
        );
        (lags.ok().and_then(Result::ok), levels.ok().and_then(Result::ok))
    };
    let (connections, (lags, levels)) = tokio::join!(connections(&health), shared);

    let mut page = Scrape::default();
    let connections = connections.into_iter().map(|(name, ok)| (name, ok.into()));
    page.levels("connected", "Whether this process has what it needs", "to", connections);
    if let Some(lags) = lags {
        page.levels("queue_lag", "Messages that are waiting or being worked on", "queue", lags);
    }
    if let Some(now) = levels {
        page.level("disputes_open", "Disputes that have not ended or lapsed", now.open);
        page.level("disputes_waiting", "Open disputes that need a human", now.waiting);
        page.level("disputes_urgent", "Waiting disputes that lapse within two hours", now.urgent);
        page.level("outbox_jobs", "Committed jobs not known to be on NATS", now.outbox);
        page.level("dead_letters", "Messages that no worker could handle", now.dead_letters);
    }
    ([(CONTENT_TYPE, Scrape::CONTENT_TYPE)], page.to_string())
}

async fn connections(health: &Health) -> Vec<(String, bool)> {
    let mut checks = vec![(NATS.to_owned(), health.bus.is_connected())];
    if let Some(store) = &health.store {
        let answers = matches!(timeout(SERVER_TIMEOUT, store.ping()).await, Ok(Ok(())));
        checks.push(("postgresql".into(), answers));
    }
    checks.extend(
        health
            .relays
            .iter()
            .map(|(role, has_relay)| (format!("relays of {role}"), *has_relay.borrow())),
    );
    checks
}

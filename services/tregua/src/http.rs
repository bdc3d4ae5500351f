//! What `--listen` serves.

use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use tregua_console::Console;

use crate::service::Health;

const PING_TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) fn routes(health: Health, console: Option<Console>) -> Router {
    let console = console.zip(health.store.clone()).map(|(console, store)| console.routes(store));
    // Alive means that the process answers. A restart would mend no server's outage.
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .with_state(health)
        .merge(console.unwrap_or_default())
}

/// One line for each thing that this process's roles need.
async fn readiness(State(health): State<Health>) -> (StatusCode, String) {
    if health.stop.is_cancelled() {
        return (StatusCode::SERVICE_UNAVAILABLE, "draining\n".into());
    }
    let mut checks = vec![("nats".to_owned(), health.bus.is_connected())];
    if let Some(store) = &health.store {
        let answers = matches!(tokio::time::timeout(PING_TIMEOUT, store.ping()).await, Ok(Ok(())));
        checks.push(("postgresql".into(), answers));
    }
    checks.extend(
        health
            .relays
            .iter()
            .map(|(role, has_relay)| (format!("relays of {role}"), *has_relay.borrow())),
    );
    let status = if checks.iter().all(|&(_, ok)| ok) {
        StatusCode::OK
    } else {
        StatusCode::SERVICE_UNAVAILABLE
    };
    let line = |(name, ok): &(String, bool)| {
        format!("{name}: {}\n", if *ok { "ok" } else { "not connected" })
    };
    (status, checks.iter().map(line).collect())
}

//! What `--listen` serves.

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use strum::VariantArray;
use tokio::sync::watch;
use tokio::time::timeout;
use tower::ServiceExt;
use tregua_console::Console;
use tregua_telemetry::metrics::Scrape;

use crate::health::progress::Check;
use crate::health::{Health, SERVER_TIMEOUT, Verdict};
use crate::startup::Waiting;

pub(crate) fn routes(health: Health, console: Option<Console>) -> Router {
    let console =
        console.map(|it| it.with_bus(health.bus.clone()).following(health.config.clone()));
    let console = console.zip(health.store.clone()).map(|(console, store)| console.routes(store));
    Router::new()
        .route("/healthz", get(async |State(it): State<Health>| it.liveness()))
        .route("/readyz", get(async |State(it): State<Health>| it.readiness().await))
        .route("/metrics", get(metrics))
        .with_state(health)
        .merge(console.unwrap_or_default())
}

/// The routes of a process that waits for a server.
pub(crate) fn while_waiting(waiting: Waiting) -> Router {
    let readiness = async |State(Waiting(cause)): State<Waiting>| Verdict {
        is_ok: false,
        lines: vec![format!("waiting: {}", *cause.borrow())],
    };
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .fallback((StatusCode::SERVICE_UNAVAILABLE, "Tregua is starting.\n"))
        .with_state(waiting)
}

/// Gives each request to the latest of `routes`.
pub(crate) fn latest(routes: watch::Receiver<Router>) -> Router {
    let pass_on = move |request: Request| routes.borrow().clone().oneshot(request);
    Router::new().fallback_service(tower::service_fn(pass_on))
}

impl IntoResponse for Verdict {
    fn into_response(self) -> Response {
        let status = if self.is_ok { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
        (status, self.lines.join("\n") + "\n").into_response()
    }
}

/// A level that its server does not give is left out: a stale one would mislead.
async fn metrics(State(health): State<Health>) -> impl IntoResponse {
    // Queues and tables are the whole installation's. Only session may read them all.
    let shared = async {
        let Some(store) = health.store.as_ref().filter(|_| health.progress.is_some()) else {
            return (None, None, None);
        };
        let views = store.views();
        let (lags, levels, stuck) = tokio::join!(
            timeout(SERVER_TIMEOUT, health.bus.lags()),
            timeout(SERVER_TIMEOUT, views.levels()),
            timeout(SERVER_TIMEOUT, store.stuck_cases())
        );
        (
            lags.ok().and_then(Result::ok),
            levels.ok().and_then(Result::ok),
            stuck.ok().and_then(Result::ok),
        )
    };
    let (connections, (lags, levels, stuck)) = tokio::join!(health.connections(), shared);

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
    if let Some(stuck) = stuck {
        page.level("stuck_cases", "Cases that cannot be stepped", stuck.len() as i64);
    }
    if let Some(progress) = &health.progress {
        let stalled = |&check| (check, progress.borrow().has_stalled(check).into());
        page.levels(
            "stalled",
            "Whether due work is not getting done",
            "check",
            Check::VARIANTS.iter().map(stalled),
        );
    }
    ([(CONTENT_TYPE, Scrape::CONTENT_TYPE)], page.to_string())
}

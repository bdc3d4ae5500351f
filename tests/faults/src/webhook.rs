//! The receiver of Tregua's phone alerts, on loopback.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::post;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

/// The subjects that it is sent. Each is the first words of a solver's subject too.
pub(crate) const SUBJECTS: [&str; 5] = ["new", "guidance_sent", "handed_off", "taken", "resolved"];

/// It stops when the last clone is dropped.
#[derive(Clone)]
pub(crate) struct Webhook {
    pub(crate) url: String,
    accepted: watch::Receiver<Vec<(Instant, String)>>,
    _serving: Arc<JoinSet<std::io::Result<()>>>,
}

impl Webhook {
    /// While it `is_down`, it answers 503 and keeps nothing.
    pub(crate) async fn start(
        is_down: impl Fn() -> bool + Clone + Send + Sync + 'static,
    ) -> std::io::Result<Webhook> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}/", listener.local_addr()?);
        let (log, accepted) = watch::channel(Vec::new());
        let take = move |body: String| {
            if is_down() {
                return std::future::ready(StatusCode::SERVICE_UNAVAILABLE);
            }
            log.send_modify(|log| log.push((Instant::now(), body)));
            std::future::ready(StatusCode::OK)
        };
        let mut serving = JoinSet::new();
        serving.spawn(axum::serve(listener, Router::new().route("/", post(take))).into_future());
        Ok(Webhook { url, accepted, _serving: serving.into() })
    }

    /// When each alert came, and its body, leaving out the first `known`.
    pub(crate) fn accepted(&self, known: usize) -> Vec<(Instant, String)> {
        self.accepted.borrow()[known..].to_vec()
    }
}

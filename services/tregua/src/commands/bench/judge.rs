//! A `systemone` model on loopback that takes a set time, and finds nothing stated. So every turn
//! ends in one more question.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Map, Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub(super) const MODEL: &str = "bench";

/// A question gets the first of these that it offers.
const PREFERRED: [&str; 5] = ["not_stated", "not_yet_clear", "en", "answers", "other"];

pub(super) struct Judge {
    pub(super) address: SocketAddr,
    calls: Arc<AtomicUsize>,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

impl Judge {
    pub(super) async fn start(latency: Duration) -> std::io::Result<Judge> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, calls) = (listener.local_addr()?, Arc::new(AtomicUsize::new(0)));
        let counted = calls.clone();
        let judge = async move |Json(request): Json<Value>| {
            tokio::time::sleep(latency).await;
            counted.fetch_add(1, Ordering::Relaxed);
            let questions = request["questions"].as_object().into_iter().flatten();
            let answers: Map<_, _> =
                questions.map(|(name, question)| (name.clone(), answer(question))).collect();
            Json(json!({"model": MODEL, "answers": answers}))
        };
        let routes = Router::new()
            .route("/v1/systemone", post(judge))
            .route("/v1/models", get(async || Json(json!({"models": [{"name": MODEL}]}))));
        let server = tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(Judge { address, calls, _server: AbortOnDropHandle::new(server) })
    }

    pub(super) fn calls(&self) -> usize {
        self.calls.load(Ordering::Relaxed)
    }
}

fn answer(question: &Value) -> Value {
    let options: Vec<String> = match &question["criteria"] {
        _ if question["type"] == "noul" => return json!({"type": "noul", "noul": 0.01}),
        Value::Array(levels) => (0..levels.len()).map(|level| level.to_string()).collect(),
        options => options.as_object().into_iter().flat_map(Map::keys).cloned().collect(),
    };
    let preferred = PREFERRED.iter().find_map(|name| options.iter().find(|it| it == name));
    let choice = preferred.or(options.first());
    let share = |option: &String| (option.clone(), json!(f64::from(choice == Some(option))));
    let probabilities: Map<_, _> = options.iter().map(share).collect();
    json!({"type": question["type"], "choice": choice, "probabilities": probabilities})
}

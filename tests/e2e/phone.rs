//! A server on loopback that stands in for Telegram, ntfy or a webhook's receiver.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::http::{HeaderMap, Uri};
use axum::response::IntoResponse;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tregua_sim::PATIENCE;

pub(crate) struct Phone {
    /// With no final slash.
    pub(crate) url: String,
    calls: watch::Receiver<Vec<Call>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Call {
    pub(crate) at: Instant,
    pub(crate) uri: Uri,
    pub(crate) headers: HeaderMap,
    pub(crate) body: String,
}

impl Phone {
    /// `answer` is given each request, and how many came before it.
    pub(crate) async fn start<R: IntoResponse>(
        answer: impl Fn(&Call, usize) -> R + Send + Sync + 'static,
    ) -> Phone {
        let (calls, answer) = (watch::Sender::new(Vec::new()), Arc::new(answer));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let phone = Phone { url, calls: calls.subscribe() };
        let take = move |uri: Uri, headers: HeaderMap, body: String| {
            let call = Call { at: Instant::now(), uri, headers, body };
            let response = answer(&call, calls.borrow().len()).into_response();
            calls.send_modify(|calls| calls.push(call));
            std::future::ready(response)
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(take)).into_future());
        phone
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        self.calls.borrow().clone()
    }

    /// Waits until the requests so far are as `wanted`, and returns them.
    pub(crate) async fn until(&self, wanted: impl Fn(&[Call]) -> bool) -> Vec<Call> {
        let mut calls = self.calls.clone();
        let found = tokio::time::timeout(PATIENCE, calls.wait_for(|calls| wanted(calls))).await;
        found.unwrap_or_else(|_| panic!("only these came: {:#?}", self.calls())).unwrap().clone()
    }

    /// Waits for request number `count`, from 1.
    pub(crate) async fn call(&self, count: usize) -> Call {
        self.until(|calls| calls.len() >= count).await.swap_remove(count - 1)
    }
}

impl Call {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub(crate) fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = url::form_urlencoded::parse(self.uri.query()?.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }
}

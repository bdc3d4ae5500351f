//! A scriptable model server on loopback, for tests only.
//!
//! It speaks `/chat/completions`, `/v1/messages` and `/v1/systemone`, and picks by the path. It
//! shares no code with the client, so that a mistake in one does not hide in the other.

mod reply;

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, Uri};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tregua_config::{Config, Env};

pub use crate::reply::Reply;

pub const PROVIDERS: [&str; 4] = ["openai", "openai-compatible", "anthropic", "typesafe"];

/// The variable that [`Mock::judge_table`] names, and the key that [`Mock::config`] puts in it.
pub const KEY_VARIABLE: &str = "MOCK_API_KEY";
pub const KEY: &str = "mock-key";

/// Serves until it is dropped.
pub struct Mock {
    address: SocketAddr,
    log: watch::Sender<Log>,
    _server: JoinSet<io::Result<()>>,
}

#[derive(Debug, Clone)]
pub struct Request {
    /// From 0, in order of arrival.
    pub number: usize,
    pub path: String,
    pub headers: HeaderMap,
    pub body: Value,
}

#[derive(Default)]
struct Log {
    requests: Vec<Request>,
    open: usize,
    most_open: usize,
}

impl Mock {
    pub async fn start(
        answer: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> io::Result<Mock> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, log) = (listener.local_addr()?, watch::Sender::new(Log::default()));
        let (answer, shared) = (Arc::new(answer), log.clone());
        let handler = async move |uri: Uri, headers: HeaderMap, body: Bytes| {
            let body = serde_json::from_slice(&body).unwrap_or_default();
            let mut request = Request { number: 0, path: uri.path().into(), headers, body };
            shared.send_modify(|log| {
                request.number = log.requests.len();
                log.requests.push(request.clone());
                log.open += 1;
                log.most_open = log.most_open.max(log.open);
            });
            let response = answer(&request).respond(&request).await;
            shared.send_modify(|log| log.open -= 1);
            response
        };
        let mut server = JoinSet::new();
        server.spawn(axum::serve(listener, Router::new().fallback(handler)).into_future());
        Ok(Mock { address, log, _server: server })
    }

    /// One reply a request, in order. The last one repeats.
    pub async fn script(replies: impl Into<Vec<Reply>>) -> io::Result<Mock> {
        let replies = replies.into();
        Mock::start(move |request| {
            replies.get(request.number).or(replies.last()).cloned().unwrap_or(Reply::status(500))
        })
        .await
    }

    /// A `[judge]` table that points here. More keys may follow it.
    pub fn judge_table(&self, provider: &str) -> String {
        let path = if provider.starts_with("openai") { "/v1" } else { "" };
        format!(
            "[judge]\nprovider = \"{provider}\"\nmodel = \"mock\"\n\
             api_base = \"http://{}{path}\"\napi_key_env = \"{KEY_VARIABLE}\"\n",
            self.address
        )
    }

    /// A whole config with [`Mock::judge_table`], and `more` after it.
    pub fn config(&self, provider: &str, more: &str) -> Result<Config, tregua_config::Error> {
        config(&format!("{}{more}", self.judge_table(provider)))
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.borrow().requests.clone()
    }

    /// The most requests that were open at one time.
    pub fn most_at_once(&self) -> usize {
        self.log.borrow().most_open
    }
}

impl Request {
    /// What the request is about, out of its fence.
    pub fn data(&self) -> Value {
        let message = self.body["messages"].as_array().and_then(|messages| messages.last());
        let json = message.and_then(|message| message["content"].as_str()?.lines().nth(1));
        json.and_then(|json| serde_json::from_str(json).ok())
            .unwrap_or_else(|| self.body["state"]["data"].clone())
    }

    /// The system prompt, or the task of a `systemone` state.
    pub fn instructions(&self) -> &str {
        let body = &self.body;
        let places = [&body["system"], &body["messages"][0]["content"], &body["state"]["task"]];
        places.into_iter().find_map(Value::as_str).unwrap_or_default()
    }
}

/// The least that a config needs, with `tables`. Its node and relay are never reached.
pub fn config(tables: &str) -> Result<Config, tregua_config::Error> {
    let text = format!(
        r#"
        mostro.pubkey = "79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"
        mostro.relays = ["wss://relay.invalid"]
        [[solvers]]
        pubkey = "c6047f9441ed7d6d3045406e95c07cd85c778e4b8cef3ca7abac09b95c709ee5"
        permission = "write"
        {tables}"#
    );
    Config::parse(&text, "tregua.toml".as_ref(), &Env::from_iter([(KEY_VARIABLE, KEY)]))
}

//! Waking a party's phone, which a chat event does not do by itself.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reqwest::header::RETRY_AFTER;
use reqwest::{Client, Response, StatusCode, redirect};
use tokio::time::Instant;
use tregua_domain::PubKey;
use url::Url;

const TIMEOUT: Duration = Duration::from_secs(5);

/// The server wakes a key at most this often.
const KEY_INTERVAL: Duration = Duration::from_secs(10);

const LONGEST_PAUSE: Duration = Duration::from_mins(10);

pub(crate) struct Push {
    client: Client,
    endpoint: Url,
    quiet: Arc<Mutex<Quiet>>,
}

/// When the push server may next be called: for each key, and for any key at all.
#[derive(Default)]
struct Quiet {
    keys: HashMap<PubKey, Instant>,
    all: Option<Instant>,
}

impl Push {
    pub(crate) fn new(mut base: Url) -> Result<Push, reqwest::Error> {
        base.set_path(&format!("{}/api/notify", base.path().trim_end_matches('/')));
        // A redirect would show the trade key to a server that the operator did not choose.
        let client = Client::builder().timeout(TIMEOUT).redirect(redirect::Policy::none());
        Ok(Push { client: client.build()?, endpoint: base, quiet: Arc::default() })
    }

    /// Tries once. A failure is logged and changes nothing.
    pub(crate) fn wake(&self, key: PubKey) -> impl Future<Output = ()> + use<> {
        let body = serde_json::json!({ "trade_pubkey": key });
        let request = self.client.post(self.endpoint.clone()).json(&body);
        let quiet = self.quiet.clone();
        async move {
            if !lock(&quiet).claim(key, Instant::now()) {
                return;
            }
            match request.send().await {
                Ok(response) if response.status().is_success() => {}
                Ok(response) => {
                    if response.status() == StatusCode::TOO_MANY_REQUESTS {
                        lock(&quiet).all = Some(Instant::now() + retry_after(&response));
                    }
                    tracing::warn!(status = %response.status(), "the push server woke no phone");
                }
                Err(error) => {
                    tracing::warn!(error = %error.without_url(), "cannot reach the push server");
                }
            }
        }
    }
}

impl Quiet {
    fn claim(&mut self, key: PubKey, now: Instant) -> bool {
        self.keys.retain(|_, until| *until > now);
        let free = self.all.is_none_or(|until| until <= now) && !self.keys.contains_key(&key);
        if free {
            self.keys.insert(key, now + KEY_INTERVAL);
        }
        free
    }
}

fn retry_after(response: &Response) -> Duration {
    let secs = response.headers().get(RETRY_AFTER).and_then(|v| v.to_str().ok()?.parse().ok());
    secs.map_or(KEY_INTERVAL, Duration::from_secs).min(LONGEST_PAUSE)
}

fn lock(quiet: &Mutex<Quiet>) -> MutexGuard<'_, Quiet> {
    quiet.lock().unwrap_or_else(PoisonError::into_inner)
}

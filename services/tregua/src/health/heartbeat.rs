//! A request to a URL of the operator's, for a service that raises an alarm when the requests stop.

use std::time::Duration;

use tokio::time::sleep;
use tregua_config::Config;
use url::Url;

use super::Health;

const BEAT_EVERY: Duration = Duration::from_mins(1);
const TIMEOUT: Duration = Duration::from_secs(10);

/// How soon to look again when there was no progress to report.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

pub(crate) struct Heartbeat {
    client: reqwest::Client,
    url: Url,
}

impl Heartbeat {
    pub(crate) fn from_config(config: &Config) -> anyhow::Result<Option<Heartbeat>> {
        let Some(url) = config.secrets.heartbeat_url()? else { return Ok(None) };
        let client = reqwest::Client::builder().timeout(TIMEOUT).pool_max_idle_per_host(0);
        Ok(Some(Heartbeat { client: client.user_agent("tregua").build()?, url }))
    }

    pub(crate) async fn run(self, health: Health) {
        loop {
            let is_moving = health.progress.as_ref().is_some_and(|it| it.borrow().is_moving());
            if !is_moving || !health.readiness().await.is_ok {
                sleep(LOOK_AGAIN).await;
                continue;
            }
            let sent = self.client.get(self.url.clone()).send().await;
            if let Err(error) = sent.and_then(reqwest::Response::error_for_status) {
                let error = anyhow::Error::new(error.without_url());
                tracing::warn!("cannot send the heartbeat: {error:#}");
            }
            sleep(BEAT_EVERY).await;
        }
    }
}

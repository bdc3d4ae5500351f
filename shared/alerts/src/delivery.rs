//! Emptying the `alerts` table. Each channel has a task of its own, so none waits for another.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::AbortHandle;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::Instrument;
use tregua_config::Config;
use tregua_domain::Case;
use tregua_domain::alert::{AlertSubject, AlertText};
use tregua_domain::time::{backoff, jitter};
use tregua_store::{Loaded, Store, StoreError, WaitingAlert};
use tregua_telemetry::metrics::{self, AlertOutcome};
use tregua_telemetry::{dispute_span, fail_span};

use crate::channel::{Channel, TIMEOUT};

const POLL: Duration = Duration::from_millis(500);
const POLL_AFTER_AN_ERROR: Duration = Duration::from_secs(3);

/// How long a replica has to send an alert before any other may.
const LEASE: Duration = TIMEOUT.saturating_add(Duration::from_secs(5));

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_mins(1);
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(1);

/// On a channel that works, an alert this young goes out even if the case has just moved on. So what
/// a receiver hears does not depend on when the table was polled.
const FRESH: Duration = Duration::from_secs(5);

/// Longer than an escrow lasts.
const GIVE_UP_AFTER: Duration = Duration::from_hours(24);
const SWEEP_EVERY: Duration = Duration::from_mins(1);

/// Delivers to the channels of the latest `settings` until `stop`, then finishes the requests in hand.
pub async fn run(
    store: Store,
    mut settings: watch::Receiver<Arc<Config>>,
    stop: CancellationToken,
) {
    let tasks = TaskTracker::new();
    let following = async {
        let (mut running, mut is_reload) = (Vec::<(Arc<Channel>, AbortHandle)>::new(), false);
        loop {
            let config = settings.borrow_and_update().clone();
            match Channel::all(&config) {
                Ok(mut channels) => {
                    // A channel that is as it was keeps its task, and its request in hand.
                    let gone = running.extract_if(.., |(old, _)| !channels.contains(old));
                    gone.for_each(|(_, task)| task.abort());
                    channels.retain(|new| running.iter().all(|(old, _)| **old != *new));
                    metrics::alerting_on(config.alerts.iter().map(|it| it.name.as_str()));
                    for channel in channels.into_iter().map(Arc::new) {
                        let (store, config) = (store.clone(), config.clone());
                        let worker = Worker { channel: channel.clone(), store, config };
                        let task = tasks.spawn(worker.run(is_reload, stop.clone()));
                        running.push((channel, task.abort_handle()));
                    }
                }
                Err(error) => tracing::error!(%error, "the alert channels stay as they were"),
            }
            if settings.changed().await.is_err() {
                return;
            }
            is_reload = true;
        }
    };
    stop.run_until_cancelled(async { tokio::join!(following, expire(&store)) }).await;
    tasks.close();
    tasks.wait().await;
}

/// This also clears what waits for a channel that has left the config.
async fn expire(store: &Store) {
    loop {
        match store.expire_alerts(GIVE_UP_AFTER).await {
            Ok(expired) => expired.iter().for_each(|(channel, dispute)| {
                tracing::warn!(channel, %dispute, "gave up on an alert that has waited for a day");
                metrics::alert_ended(channel, AlertOutcome::Expired);
            }),
            Err(error) => tracing::warn!(%error, "cannot look for expired alerts"),
        }
        sleep(SWEEP_EVERY).await;
    }
}

struct Worker {
    channel: Arc<Channel>,
    store: Store,
    config: Arc<Config>,
}

impl Worker {
    /// A channel that `is_changed` does not wait out the failures of its earlier settings.
    async fn run(self, is_changed: bool, stop: CancellationToken) {
        if is_changed && let Err(error) = self.store.forget_channel(self.name()).await {
            tracing::warn!(channel = self.name(), %error, "cannot clear the channel's back-off");
        }
        while !stop.is_cancelled() {
            let wait = self.take_a_turn().await.unwrap_or_else(|error| {
                tracing::warn!(channel = self.name(), %error, "cannot work on the waiting alerts");
                POLL_AFTER_AN_ERROR
            });
            stop.run_until_cancelled(sleep(wait)).await;
        }
    }

    /// Sends one alert, if one waits and the channel is free. Returns when to look again.
    async fn take_a_turn(&self) -> Result<Duration, StoreError> {
        let (store, name, subjects) = (&self.store, self.name(), &self.channel.settings.subjects);
        let state = store.alert_channel(name, subjects).await?;
        metrics::alert_channel(name, state.failures == 0, state.waiting);
        if state.waiting == 0 || !store.lease_channel(name, LEASE).await? {
            return Ok(POLL);
        }
        let pause = match store.next_alert(name, subjects).await? {
            Some(alert) => {
                let span = dispute_span("session", &format!("alert {name}"), alert.dispute, None);
                self.deliver(&alert, state.failures.unsigned_abs()).instrument(span).await
            }
            None => Ok(Duration::ZERO),
        };
        store.release_channel(name, pause.as_ref().copied().unwrap_or_default()).await?;
        Ok(pause?.min(POLL))
    }

    /// Returns how long the channel must then rest.
    async fn deliver(&self, alert: &WaitingAlert, failures: u32) -> Result<Duration, StoreError> {
        let (channel, subject) = (self.name(), alert.subject);
        let (case, now) = match self.store.load(alert.dispute).await {
            Ok(Loaded { case, now, .. }) => (case, now),
            // The alert then has the dispute's id and link, and none of its facts.
            Err(StoreError::Unreadable(_)) => {
                let now = self.store.views().now().await?;
                (Case { opened_at: now, ..Case::new(alert.dispute) }, now)
            }
            Err(error) => return Err(error),
        };
        let is_fresh = failures == 0
            && subject != AlertSubject::Reminder
            && now.since(alert.raised_at) < FRESH;
        if !is_fresh && !subject.is_true_of(&case) {
            self.store.discard_alert(alert.id).await?;
            tracing::debug!(channel, %subject, "dropped an alert that is no longer true");
            metrics::alert_ended(channel, AlertOutcome::Outdated);
            return Ok(Duration::ZERO);
        }
        let language = &self.channel.settings.language;
        let text = AlertText::of(subject, &case, &self.config.rules, now, language);
        let Err(failure) = self.channel.send(Some(alert), &text).await else {
            self.store.alert_delivered(alert.id).await?;
            tracing::info!(channel, %subject, "alert delivered");
            metrics::alert_ended(channel, AlertOutcome::Delivered);
            return Ok(self.channel.pace());
        };
        self.store.alert_failed(channel, &failure.to_string()).await?;
        tracing::warn!(channel, %subject, cause = %failure, "an alert failed, and will be retried");
        fail_span(&failure);
        metrics::alert_failed();
        let own =
            jitter(backoff(FIRST_RETRY, failures, LONGEST_RETRY), now.millis().unsigned_abs());
        let wished = failure.retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER);
        Ok(own.max(wished).max(self.channel.pace()))
    }

    fn name(&self) -> &str {
        &self.channel.settings.name
    }
}

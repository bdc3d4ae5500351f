//! The worker loop of every role: pull for free slots, handle, then ack, retry, park or
//! dead-letter.

use std::fmt::Display;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use async_nats::jetstream::consumer::PullConsumer;
use async_nats::jetstream::{AckKind, Message};
use futures::{FutureExt, StreamExt};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span};
use tregua_domain::time::{backoff, jitter};
use tregua_telemetry::metrics::{self, JobOutcome};

use crate::streams::{self, ACK_WAIT};
use crate::subjects::{DEAD, Queue, Route};
use crate::{Bus, BusError, Received, crash_point, envelope};

/// Each pull lasts a random part less. NATS serves the oldest pull first, and 0.1.0 both pulls and
/// retries every 5 s. Unless our pull is often the older, a replica of 0.1.0 that cannot handle a
/// message gets it every time.
const PULL_WAIT: Duration = Duration::from_secs(12);
const FIRST_RETRY: Duration = Duration::from_millis(250);

/// A message that waits for a retry counts against the consumer's `max_ack_pending`, so longer
/// waits belong in PostgreSQL.
const LONGEST_RETRY: Duration = Duration::from_secs(5);

/// How the cause of [`Failure::needs_newer`] starts.
const NEEDS_NEWER: &str = "only a newer Tregua can handle this: ";

pub type Outcome = Result<(), Failure>;

/// The cause is logged and stored, so it must hold no party text.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Failure {
    /// Deliver the message again, soon.
    #[error("{0}")]
    Retry(String),
    /// It will never work. Keep it as a dead letter, and go on with the rest.
    #[error("{0}")]
    GiveUp(String),
}

impl Failure {
    /// A retry that only a newer release can make succeed. The worker loop parks such a message:
    /// left on its queue, it would make every later message look unhandled to [`Bus::has_worked`].
    pub fn needs_newer(cause: impl Display) -> Failure {
        Failure::Retry(format!("{NEEDS_NEWER}{cause}"))
    }

    pub fn is_for_newer(&self) -> bool {
        matches!(self, Failure::Retry(cause) if cause.starts_with(NEEDS_NEWER))
    }
}

impl Bus {
    /// Handles `queue`'s messages, `slots` at a time. After `stop` it pulls no more, and returns
    /// when those in hand are done. It outlasts any failure of NATS.
    pub async fn work<T, H, F>(
        &self,
        queue: &Queue<T>,
        slots: usize,
        stop: &CancellationToken,
        handler: H,
    ) where
        T: DeserializeOwned + Send + 'static,
        H: Fn(Received<T>) -> F + Send + Sync + 'static,
        F: Future<Output = Outcome> + Send + 'static,
    {
        let (route, handler) = (queue.route, Arc::new(handler));
        metrics::working_on(envelope::short_name(route.subject));
        let free = Arc::new(Semaphore::new(slots));
        let mut in_hand = JoinSet::new();
        let mut start = |message: Message| {
            let (bus, handler, slot) =
                (self.clone(), handler.clone(), free.clone().try_acquire_owned());
            while in_hand.try_join_next().is_some() {}
            in_hand.spawn(async move {
                bus.watchdog()
                    .watch(route.role, Box::pin(bus.handle(route, message, &*handler)))
                    .await;
                drop(slot);
            });
        };
        let pull = async {
            let mut resets = self.resets();
            loop {
                let pulled = async {
                    pull(
                        &streams::consumer(&self.jetstream, route).await?,
                        route,
                        &free,
                        &mut start,
                    )
                    .await
                };
                tokio::select! {
                    Err(error) = pulled => tracing::warn!(%error, "cannot pull work; trying again"),
                    Ok(()) = resets.changed() => continue,
                }
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        };
        // Boxed: it is large, and a role that joins several queues would overflow a debug stack.
        stop.run_until_cancelled(Box::pin(pull)).await;
        while in_hand.join_next().await.is_some() {}
    }

    async fn handle<T: DeserializeOwned, F>(
        &self,
        route: Route,
        message: Message,
        handler: &impl Fn(Received<T>) -> F,
    ) where
        F: Future<Output = Outcome>,
    {
        // Another queue's worker can have NATS deliver its pull to this queue's subject. The stream
        // then stores the message, under the subject that it first had.
        if message.subject.as_str() != route.subject {
            tracing::error!(
                queue = route.subject,
                "dropped a message that was sent on another subject"
            );
            let _ = message.ack().await;
            return;
        }
        let (queue, began) = (envelope::short_name(route.subject), Instant::now());
        let span = envelope::span(route.role, envelope::dispute_of(&message.payload), &message);
        let attempt = note_delivery(queue, &message, &span);
        let handled = async {
            let work = AssertUnwindSafe(async {
                handler(Received::open_queued(&message.payload, attempt)?).await
            })
            .catch_unwind();
            let outcome = tokio::select! {
                outcome = work => outcome.unwrap_or_else(|_| Err(Failure::GiveUp("the handler panicked".into()))),
                never = report_progress(&message) => match never {},
            };
            let took = began.elapsed();
            let outcome = match outcome.inspect_err(|it| tregua_telemetry::fail_span(it)) {
                Ok(()) => {
                    metrics::job_ended(queue, JobOutcome::Done, took);
                    Ok(())
                }
                Err(cause) if cause.is_for_newer() => {
                    metrics::job_parked(queue);
                    tracing::warn!(subject = route.subject, %cause, "parked a message");
                    self.pass_to_session(route, &message, cause).await
                }
                Err(cause @ Failure::Retry(_)) => {
                    metrics::job_ended(queue, JobOutcome::Retried, took);
                    Err(cause)
                }
                Err(cause @ Failure::GiveUp(_)) => {
                    metrics::job_ended(queue, JobOutcome::GivenUp, took);
                    self.dead_letter(route, &message, cause).await
                }
            };
            let reply = outcome.map_or_else(
                |cause| {
                    tracing::warn!(%cause, attempt, "a message failed; it will be retried");
                    AckKind::Nak(Some(jitter(
                        backoff(FIRST_RETRY, attempt.saturating_sub(1), LONGEST_RETRY),
                        fastrand::u64(..),
                    )))
                },
                |()| AckKind::Ack,
            );
            crash_point("before-ack");
            // A lost acknowledgement means one more delivery, which every handler tolerates.
            let _ = message.ack_with(reply).await;
        };
        handled.instrument(span).await;
    }

    async fn dead_letter(&self, route: Route, message: &Message, cause: Failure) -> Outcome {
        tracing::error!(subject = route.subject, %cause, "gave up on a message");
        if route.subject == DEAD.route.subject {
            return Ok(());
        }
        self.pass_to_session(route, message, cause).await
    }
}

/// Asks for no more messages than there are free slots, so that an idle replica gets the rest.
async fn pull(
    consumer: &PullConsumer,
    route: Route,
    free: &Semaphore,
    start: &mut impl FnMut(Message),
) -> Result<std::convert::Infallible, BusError> {
    loop {
        drop(free.acquire().await);
        let batch = consumer
            .batch()
            .max_messages(free.available_permits())
            .expires(jitter(PULL_WAIT, fastrand::u64(..)))
            .messages()
            .await;
        let mut batch = batch.map_err(|cause| BusError::unavailable(route.subject, cause))?;
        while let Some(message) = batch.next().await {
            start(message.map_err(|cause| BusError::unavailable(route.subject, cause))?);
        }
    }
}

/// Records how long `message` has waited, and returns which attempt this is.
fn note_delivery(queue: &str, message: &Message, span: &Span) -> u32 {
    let Ok(info) = message.info() else { return 1 };
    let attempt = info.delivered.try_into().unwrap_or(1);
    let wait = SystemTime::from(info.published).elapsed().unwrap_or_default();
    span.record("attempt", i64::from(attempt));
    span.record("queue.wait_ms", i64::try_from(wait.as_millis()).ok());
    if attempt == 1 {
        metrics::job_waited(queue, wait);
    }
    attempt
}

async fn report_progress(message: &Message) -> std::convert::Infallible {
    loop {
        tokio::time::sleep(ACK_WAIT / 3).await;
        let _ = message.ack_with(AckKind::Progress).await;
    }
}

impl From<BusError> for Failure {
    fn from(error: BusError) -> Self {
        if error.is_transient() {
            Failure::Retry(error.to_string())
        } else {
            Failure::GiveUp(error.to_string())
        }
    }
}

//! Inputs on their way to NATS. When NATS is down or full the queue fills, and the relays wait.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::Poll;
use std::time::Duration;

use futures::StreamExt;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span};
use tregua_bus::BusError;
use tregua_bus::subjects::{INPUTS, TAKE_REPLIED};
use tregua_domain::time::{backoff, jitter};
use tregua_domain::{DisputeId, EventId, Input};

use crate::{Ingest, lock};

const QUEUED: usize = 256;
const IN_FLIGHT: usize = 128;
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(2);

pub(crate) struct Outbox {
    queue: mpsc::Sender<Queued>,
    last_stored: AtomicU64,
    /// The latest live events. Every relay brings each, and only the first gets a span.
    traced: Mutex<VecDeque<EventId>>,
}

pub(crate) struct Queued {
    dispute: DisputeId,
    input: Input,
    /// Live inputs are traced. Stored ones come again at every read, and would bury the trace.
    span: Span,
    done: Option<oneshot::Sender<()>>,
}

/// Resolves once an input is in NATS.
pub(crate) type Receipt = oneshot::Receiver<()>;

impl Outbox {
    pub(crate) fn new() -> (Outbox, mpsc::Receiver<Queued>) {
        let (queue, queued) = mpsc::channel(QUEUED);
        (Outbox { queue, last_stored: AtomicU64::new(0), traced: Mutex::default() }, queued)
    }

    pub(crate) async fn push_live(&self, dispute: DisputeId, input: Input) {
        let span = match dispute {
            DisputeId::NONE => Span::none(),
            _ if input.event().is_some_and(|event| self.is_repeat(event)) => Span::none(),
            _ => tregua_telemetry::dispute_span("ingest", input.name(), dispute, None),
        };
        let _ = self.queue.send(Queued { dispute, input, span, done: None }).await;
    }

    pub(crate) async fn push_stored(&self, dispute: DisputeId, input: Input) -> Receipt {
        let (done, receipt) = oneshot::channel();
        let queued = Queued { dispute, input, span: Span::none(), done: Some(done) };
        let _ = self.queue.send(queued).await;
        receipt
    }

    /// The highest sequence number that an input has been given since NATS last may have lost
    /// messages.
    pub(crate) fn last_stored(&self) -> u64 {
        self.last_stored.load(Ordering::Relaxed)
    }

    fn is_repeat(&self, event: EventId) -> bool {
        let mut traced = lock(&self.traced);
        let is_repeat = traced.contains(&event);
        traced.truncate(QUEUED);
        traced.push_front(event);
        is_repeat
    }
}

impl Ingest {
    /// Publishes the queue in order, without waiting for one input before it sends the next.
    /// After `stop` it accepts no more, and returns when the rest are in NATS.
    pub(crate) async fn forward(
        &self,
        mut queued: mpsc::Receiver<Queued>,
        stop: &CancellationToken,
    ) {
        let mut stopped = std::pin::pin!(stop.cancelled());
        let queued = futures::stream::poll_fn(|context| {
            if stopped.as_mut().poll(context) == Poll::Ready(()) {
                queued.close();
            }
            queued.poll_recv(context)
        });
        let forward = queued.for_each_concurrent(IN_FLIGHT, |queued| async move {
            let Queued { dispute, input, span, done } = queued;
            self.deliver(dispute, input).instrument(span).await;
            done.map(|done| done.send(()));
        });
        let start_over = async {
            let mut resets = self.bus.resets();
            while resets.changed().await.is_ok() {
                self.outbox.last_stored.store(0, Ordering::Relaxed);
            }
        };
        tokio::select! {
            () = forward => {}
            () = start_over => {}
        }
    }

    async fn deliver(&self, dispute: DisputeId, mut input: Input) {
        self.find_currency(&mut input).await;
        self.find_chat_key(dispute, &mut input).await;
        let mut failures = 0;
        while let Err(error) = self.store(dispute, &input).await {
            if !error.is_transient() {
                return tracing::error!(%dispute, %error, "dropped an input that NATS cannot carry");
            }
            if failures == 0 {
                tracing::warn!(%dispute, %error, "cannot queue an input; trying again");
            }
            tokio::time::sleep(jitter(
                backoff(FIRST_RETRY, failures, LONGEST_RETRY),
                fastrand::u64(..),
            ))
            .await;
            failures = failures.saturating_add(1);
        }
        if matches!(input, Input::TakeAnswered { .. } | Input::TakeRefused { .. })
            && let Ok(notice) = TAKE_REPLIED.message(dispute, &())
        {
            // If this notice is lost, the sender only starts its next take a little later.
            let _ = self.bus.publish(&notice).await;
        }
    }

    async fn store(&self, dispute: DisputeId, input: &Input) -> Result<(), BusError> {
        let mut message = INPUTS.message(dispute, input)?;
        message.id = input.event().map(|event| event.to_string());
        let sequence = self.bus.publish(&message).await?;
        self.outbox.last_stored.fetch_max(sequence, Ordering::Relaxed);
        Ok(())
    }
}

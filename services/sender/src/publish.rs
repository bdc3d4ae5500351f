//! One attempt to publish an event on every connected relay, at a pace that they accept.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use nostr_sdk::prelude::Event;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, sleep_until};
use tregua_mostro::relay::{Connection, RelayError};

use crate::Sender;
use crate::window::Slot;

const SHORTEST_GAP: Duration = Duration::from_millis(5);
const LONGEST_GAP: Duration = Duration::from_secs(2);

/// The pauses before a relay that limits our rate is offered an event that another has accepted.
const CATCH_UP_SECS: [u64; 4] = [1, 2, 4, 8];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Attempt {
    Accepted,
    /// No relay accepted it, and one asked us to slow down.
    RateLimited,
    Failed,
}

/// The gap between attempts: none until a rate limit stops one, then doubled at each refusal and
/// narrowed at each success.
#[derive(Default)]
pub(crate) struct Pace {
    queue: tokio::sync::Mutex<()>,
    state: Mutex<Gap>,
}

#[derive(Default)]
struct Gap {
    width: Duration,
    last_turn: Option<Instant>,
    widened_at: Option<Instant>,
}

/// The right to publish next. If it is dropped unused, the next caller goes at once, so a cancelled
/// job delays nobody.
pub(crate) struct Turn<'a> {
    pace: &'a Pace,
    _first_in_line: Option<tokio::sync::MutexGuard<'a, ()>>,
}

impl Sender {
    /// Returns at the first `OK`. The other relays still get the event.
    pub(crate) async fn publish(&self, event: Event, slot: Option<Slot<'_>>) -> Attempt {
        let (began, event) = (Instant::now(), Arc::new(event));
        let accepted = Arc::new(AtomicBool::new(false));
        let offer = |connection| {
            let (report, answer) = oneshot::channel();
            self.background.spawn(offer(connection, event.clone(), accepted.clone(), report));
            answer
        };
        let mut answers: FuturesUnordered<_> =
            self.pool.connections().into_iter().map(offer).collect();
        let mut attempt = Attempt::Failed;
        while attempt != Attempt::Accepted {
            // Once one relay has rate-limited us, do not wait long for another that hangs: the job
            // needs its time for the retry.
            let answer = tokio::select! {
                Some(answer) = answers.next() => answer,
                () = sleep(LONGEST_GAP), if attempt == Attempt::RateLimited && !answers.is_empty() => break,
                else => break,
            };
            match answer {
                Ok(Ok(())) => attempt = Attempt::Accepted,
                Ok(Err(RelayError::RateLimited(_))) => attempt = Attempt::RateLimited,
                _ => {}
            }
        }
        accepted.store(attempt == Attempt::Accepted, Ordering::Relaxed);
        self.pace.record(attempt, began);
        slot.into_iter().for_each(Slot::published);
        attempt
    }
}

impl Pace {
    /// Waits for the caller's turn. Callers go in the order that they came.
    pub(crate) async fn turn(&self) -> Turn<'_> {
        let first_in_line = self.queue.lock().await;
        let Gap { width, last_turn, .. } = *self.gap();
        let Some(last_turn) = last_turn.filter(|_| !width.is_zero()) else {
            return Turn { pace: self, _first_in_line: None };
        };
        sleep_until(last_turn + width).await;
        Turn { pace: self, _first_in_line: Some(first_in_line) }
    }

    fn record(&self, attempt: Attempt, began: Instant) {
        let mut gap = self.gap();
        match attempt {
            Attempt::Accepted if gap.width < SHORTEST_GAP => gap.width = Duration::ZERO,
            Attempt::Accepted => gap.width = gap.width.mul_f32(0.8),
            // An attempt that began before the gap was last widened met the same rate limit, so it
            // does not widen the gap again.
            Attempt::RateLimited if gap.widened_at < Some(began) => {
                gap.width = (gap.width * 2).clamp(SHORTEST_GAP * 4, LONGEST_GAP);
                gap.widened_at = Some(Instant::now());
            }
            Attempt::RateLimited | Attempt::Failed => {}
        }
    }

    fn gap(&self) -> MutexGuard<'_, Gap> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Turn<'_> {
    pub(crate) fn spend(self) {
        self.pace.gap().last_turn = Some(Instant::now());
    }
}

async fn offer(
    connection: Connection,
    event: Arc<Event>,
    accepted: Arc<AtomicBool>,
    report: oneshot::Sender<Result<(), RelayError>>,
) {
    let mut answer = connection.publish(&event).await;
    let _ = report.send(answer.clone());
    for pause in CATCH_UP_SECS {
        let Err(RelayError::RateLimited(_)) = answer else { break };
        sleep(Duration::from_secs(pause)).await;
        // Offer it again only if another relay has accepted it. Otherwise session may have
        // cancelled it meanwhile, and must be asked first.
        if !accepted.load(Ordering::Relaxed) {
            return;
        }
        answer = connection.publish(&event).await;
    }
    if let Err(error) = answer {
        tracing::warn!(relay = %connection.url(), %error, "a relay did not accept an event");
    }
}

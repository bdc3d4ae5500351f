//! Finding out what a step must know beyond its case.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tregua_bus::subjects::{Backlog, CLASSIFY, GATE, INPUTS, PROGRESS, Progress, Reread, WRITE};
use tregua_bus::{Bus, BusError};
use tregua_domain::{Context, DisputeId, EventId, Input, Inquiry, Revision, Rules, Status, Time};

/// The node sends one notice each 250 ms, and a dispute has two.
const NOTICES_TAKE: Duration = Duration::from_millis(500);

/// An older dispute has been announced.
const ANNOUNCED_WITHIN: Duration = Duration::from_mins(1);

/// How long the timers wait for NATS to say what its queues hold.
const QUEUES_WAIT: Duration = Duration::from_secs(1);

/// Ingest's answer to an [`Inquiry`]. With no answer, nothing is complete.
#[derive(Default)]
pub(crate) struct Report {
    pub(crate) is_complete: bool,
    pub(crate) messages: Vec<EventId>,
    pub(crate) escrow: Option<Duration>,
    /// The [`Reread::after`] of its question.
    pub(crate) after: Option<Time>,
}

pub(crate) async fn inquire(
    bus: &Bus,
    dispute: DisputeId,
    inquiry: Inquiry,
    after: Option<Time>,
) -> Report {
    let mut reread = Reread::default();
    reread.after = after;
    let reread = (inquiry == Inquiry::Reread).then_some(reread);
    let answer = match bus.ask(&PROGRESS, dispute, &reread).await {
        // Ingest 0.1.0 cannot read again, and knows only how far it is overall.
        Err(_) if reread.is_some() => bus
            .ask(&PROGRESS, dispute, &None)
            .await
            .ok()
            .filter(|it| matches!(it, Progress::Overall(_))),
        answer => answer.ok(),
    };
    match answer {
        Some(Progress::Dispute { is_complete, messages, escrow }) => {
            Report { is_complete, messages, escrow, after }
        }
        Some(Progress::Overall(backlog)) => {
            Report { is_complete: backlog != Backlog::Reading, after, ..Report::default() }
        }
        _ => Report { after, ..Report::default() },
    }
}

/// What a tick must know of the queues. If NATS does not say, they may hold any job.
pub(crate) async fn of_the_queues(bus: &Bus, rules: &Rules) -> Context {
    let mut context = Context::default();
    if rules.model_time.call.is_zero() {
        return context;
    }
    // In the order that a job travels, so that one that moves on meanwhile is not missed.
    let look = async {
        let has_turn = bus.holds_work(&CLASSIFY).await? || bus.holds_work(&GATE).await?;
        let has_draft = bus.holds_work(&WRITE).await?;
        let has_result = bus.holds_work(&INPUTS).await?;
        Ok::<_, BusError>((has_turn || has_result, has_draft || has_result))
    };
    (context.may_hold_turn, context.may_hold_draft) =
        match tokio::time::timeout(QUEUES_WAIT, look).await {
            Ok(Ok(held)) => held,
            _ => (true, true),
        };
    context
}

/// Follows the node's queue of notices, by the disputes that this replica sees opened.
#[derive(Default)]
pub(crate) struct NoticeQueue(Mutex<Queue>);

#[derive(Default)]
struct Queue {
    empty_at: Time,
    burst_ends_at: Time,
}

impl NoticeQueue {
    /// Counts `input` if it opens a dispute, and returns when the node gets to the last of a burst.
    pub(crate) fn burst_ends_at(&self, input: &Input, now: Time) -> Time {
        let mut queue = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // No queue is that long, so the clock has gone back.
        if queue.empty_at.since(now) > 2 * ANNOUNCED_WITHIN {
            *queue = Queue::default();
        }
        if let Input::Revision(Revision { status: Status::Initiated, opened_at, backlog, .. }) =
            input
            && (!backlog || now.since(*opened_at) < ANNOUNCED_WITHIN)
        {
            if queue.empty_at > now {
                queue.burst_ends_at = queue.empty_at;
            }
            queue.empty_at = queue.empty_at.clamp(now, now + ANNOUNCED_WITHIN) + NOTICES_TAKE;
        }
        queue.burst_ends_at
    }
}

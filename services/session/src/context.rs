//! Finding out what a step must know beyond its case.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tregua_bus::Bus;
use tregua_bus::subjects::{Backlog, PROGRESS, Progress, Reread};
use tregua_domain::{DisputeId, EventId, Input, Inquiry, Revision, Status, Time};

/// The node sends one notice each 250 ms, and a dispute has two.
const NOTICES_TAKE: Duration = Duration::from_millis(500);

/// An older dispute has been announced.
const ANNOUNCED_WITHIN: Duration = Duration::from_mins(1);

/// Ingest's answer to an [`Inquiry`]. With no answer, nothing is complete.
#[derive(Default)]
pub(crate) struct Report {
    pub(crate) is_complete: bool,
    pub(crate) messages: Vec<EventId>,
    pub(crate) escrow: Option<Duration>,
}

pub(crate) async fn inquire(bus: &Bus, dispute: DisputeId, inquiry: Inquiry) -> Report {
    let reread = (inquiry == Inquiry::Reread).then(Reread::default);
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
            Report { is_complete, messages, escrow }
        }
        Some(Progress::Overall(backlog)) => {
            Report { is_complete: backlog != Backlog::Reading, ..Report::default() }
        }
        _ => Report::default(),
    }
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

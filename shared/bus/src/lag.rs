//! How far behind the workers are.

use futures::future::try_join_all;

use crate::envelope::short_name;
use crate::subjects::{QUEUES, Queue, READ, Route};
use crate::{Bus, BusError, streams};

/// A queue at one moment.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct QueueState {
    pub name: &'static str,
    /// Messages that no worker has had yet.
    pub waiting: u64,
    /// Messages that are being worked on, or wait for a retry.
    pub in_hand: u64,
    /// It changes whenever a message is done with.
    pub finished: u64,
}

impl Bus {
    /// Each queue's name, and how many of its messages are waiting or being worked on.
    pub async fn lags(&self) -> Result<Vec<(&'static str, i64)>, BusError> {
        let states = try_join_all(QUEUES.map(|route| self.queue_state(route))).await?;
        Ok(states.iter().map(|it| (it.name, (it.waiting + it.in_hand).cast_signed())).collect())
    }

    /// Every queue but the reader's, since an installation can do without a reader.
    pub async fn needed_queues(&self) -> Result<Vec<QueueState>, BusError> {
        let needed = QUEUES.into_iter().filter(|route| route.subject != READ.route.subject);
        try_join_all(needed.map(|route| self.queue_state(route))).await
    }

    /// Whether any of `queue`'s messages is waiting or being worked on.
    pub async fn holds_work<T>(&self, queue: &Queue<T>) -> Result<bool, BusError> {
        let state = self.queue_state(queue.route).await?;
        Ok(state.waiting + state.in_hand > 0)
    }

    async fn queue_state(&self, route: Route) -> Result<QueueState, BusError> {
        let consumer = streams::consumer(&self.jetstream, route).await?;
        let info = consumer.cached_info();
        let in_hand = info.num_ack_pending as u64;
        Ok(QueueState {
            name: short_name(route.subject),
            waiting: info.num_pending,
            in_hand,
            finished: info.delivered.stream_sequence.saturating_sub(in_hand),
        })
    }
}

//! When the timer loop should look at the database next. It carries no data: a missed alarm only
//! means a later look.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

/// The longest sleep. It bounds how late the timers of a replica that died can be.
const POLL: Duration = Duration::from_secs(2);

pub(crate) struct Alarm(watch::Sender<Instant>);

impl Alarm {
    pub(crate) fn new() -> Alarm {
        Alarm(watch::Sender::new(Instant::now()))
    }

    pub(crate) fn ring_within(&self, delay: Duration) {
        let at = Instant::now() + delay.min(POLL);
        self.0.send_if_modified(|set| at < std::mem::replace(set, at.min(*set)));
    }

    /// Waits for the alarm, and sets it for the next poll.
    pub(crate) async fn rung(&self) {
        let mut set = self.0.subscribe();
        loop {
            let at = *set.borrow_and_update();
            if tokio::time::timeout_at(at, set.changed()).await.is_err() {
                // An alarm that was set for the coming moments is found again in the database.
                self.0.send_replace(Instant::now() + POLL);
                return;
            }
        }
    }
}

//! Whether timers must wait for a backlog. After an outage, a party may seem silent while their
//! answer is still on a relay or in our own queue.

use std::time::Duration;

use tokio::time::Instant;
use tregua_bus::subjects::{BACKLOG, Backlog, INPUTS};
use tregua_bus::{Bus, BusError};
use tregua_domain::DisputeId;

const LONGEST_HOLD: Duration = Duration::from_secs(60);

/// How long one answer serves, and how long we wait for it.
const FRESH_FOR: Duration = Duration::from_millis(500);

/// While timers are held we check twice a second. So after a gap this long, a new hold has begun,
/// and gets its own [`LONGEST_HOLD`].
const FORGET_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct BacklogCheck {
    checked_at: Option<Instant>,
    behind_since: Option<Instant>,
}

impl BacklogCheck {
    pub(crate) async fn holds_timers(&mut self, bus: &Bus) -> bool {
        let age = self.checked_at.map_or(Duration::MAX, |at| at.elapsed());
        if age > FRESH_FOR {
            let caught_up =
                matches!(tokio::time::timeout(FRESH_FOR, is_caught_up(bus)).await, Ok(Ok(true)));
            let since =
                self.behind_since.filter(|_| age < FORGET_AFTER).unwrap_or_else(Instant::now);
            self.behind_since = (!caught_up).then_some(since);
            self.checked_at = Some(Instant::now());
        }
        self.behind_since.is_some_and(|since| since.elapsed() < LONGEST_HOLD)
    }
}

async fn is_caught_up(bus: &Bus) -> Result<bool, BusError> {
    match bus.ask(&BACKLOG, DisputeId::NONE, &()).await? {
        Backlog::Reading => Ok(false),
        Backlog::Queued { upto } => bus.has_worked(&INPUTS, upto).await,
    }
}

//! Telling a role that is stuck from one that waits for a server.
//!
//! A task that waits is still polled when a timer rings. One that spins, or blocks its thread, is not.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const BEAT_EVERY: Duration = Duration::from_secs(5);
const STUCK_AFTER: Duration = Duration::from_secs(30);

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct Watchdog {
    last_task: Arc<AtomicU64>,
    /// The role of each watched task, and when the task was last polled.
    beats: Arc<Mutex<HashMap<u64, (&'static str, Instant)>>>,
}

struct Watched<'a>(&'a Watchdog, u64);

impl Watchdog {
    /// Runs `work`, and watches the task that it runs in.
    pub async fn watch<T>(&self, role: &'static str, work: impl Future<Output = T>) -> T {
        let task = Watched(self, self.last_task.fetch_add(1, Ordering::Relaxed));
        let mut work = std::pin::pin!(work);
        loop {
            self.beats().insert(task.1, (role, Instant::now()));
            if let Ok(output) = tokio::time::timeout(BEAT_EVERY, &mut work).await {
                return output;
            }
        }
    }

    /// The roles that have a stuck task, in order of name.
    pub fn stuck(&self) -> Vec<&'static str> {
        let beats = self.beats();
        let stuck = beats.values().filter(|(_, beat)| beat.elapsed() > STUCK_AFTER);
        let mut roles: Vec<_> = stuck.map(|&(role, _)| role).collect();
        roles.sort_unstable();
        roles.dedup();
        roles
    }

    fn beats(&self) -> MutexGuard<'_, HashMap<u64, (&'static str, Instant)>> {
        self.beats.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Watched<'_> {
    fn drop(&mut self) {
        self.0.beats().remove(&self.1);
    }
}

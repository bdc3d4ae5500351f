//! How many attempts may be under way at once.
//!
//! A relay or a session that is given more than it can answer in time spends itself on attempts
//! that have timed out, and their retries keep it from ever catching up. So the window widens with
//! each prompt attempt, and narrows with each slow one.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;
use tregua_domain::timings::PUBLISH_TIMEOUT;

const NARROWEST: usize = 8;
const WIDEST: usize = 128;

/// An attempt that takes less is prompt. It is well short of the time at which we give up on a relay.
const PROMPT: Duration = Duration::from_secs(PUBLISH_TIMEOUT.as_secs() / 5);

pub(crate) struct Window {
    free: Semaphore,
    width: AtomicUsize,
}

/// One attempt's slot in the window. It is held from before the permit is asked for, until a relay
/// has answered.
pub(crate) struct Slot<'a> {
    window: &'a Window,
    held: Option<SemaphorePermit<'a>>,
    since: Instant,
}

impl Window {
    pub(crate) fn new() -> Window {
        Window { free: Semaphore::new(NARROWEST), width: AtomicUsize::new(NARROWEST) }
    }

    /// Callers enter in the order that they came.
    pub(crate) async fn enter(&self) -> Slot<'_> {
        Slot { window: self, held: self.free.acquire().await.ok(), since: Instant::now() }
    }

    /// Returns false if the window is already at its narrowest or widest.
    fn resize(&self, by: isize) -> bool {
        let resized = |width: usize| {
            width.checked_add_signed(by).filter(|width| (NARROWEST..=WIDEST).contains(width))
        };
        self.width.fetch_update(Relaxed, Relaxed, resized).is_ok()
    }
}

impl Slot<'_> {
    /// Call it once the relays have answered: a prompt answer widens the window. A cancelled
    /// attempt does not, as it says nothing of the relays' speed.
    pub(crate) fn published(self) {
        if self.since.elapsed() < PROMPT && self.window.resize(1) {
            self.window.free.add_permits(1);
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        if self.since.elapsed() >= PROMPT && self.window.resize(-1) {
            self.held.take().into_iter().for_each(SemaphorePermit::forget);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn prompt_attempts_widen_it_and_slow_ones_narrow_it_within_its_bounds() {
        let window = Window::new();
        drop(window.enter().await);
        assert_eq!(window.free.available_permits(), NARROWEST);
        for (took, reaches) in [(Duration::ZERO, WIDEST), (PROMPT, NARROWEST)] {
            for _ in 0..2 * WIDEST {
                let mut slot = window.enter().await;
                slot.since -= took;
                slot.published();
            }
            assert_eq!(window.free.available_permits(), reaches);
        }
    }
}

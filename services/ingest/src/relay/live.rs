//! Live events. A channel that floods is slowed down, and the others pass it.

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::time::Duration;

use nostr_sdk::prelude::{Event, PublicKey};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tregua_mostro::relay::{RelayError, footprint};

use super::Follower;

/// An author may send this many events at once, and then one each [`SPACING`].
const BURST: u32 = 50;
const SPACING: Duration = Duration::from_millis(50);

/// An event that would wait longer, or among more, is left on the relay for the next read.
const LONGEST_HOLD: Duration = Duration::from_secs(25);
const MOST_HELD: usize = 2_000;
const MOST_HELD_BYTES: usize = 4 << 20;

/// A leaky bucket for each author.
#[derive(Default)]
struct Throttle {
    /// When each author's bucket will be empty.
    empty_at: HashMap<PublicKey, Instant>,
    /// By release time, then by arrival.
    held: BTreeMap<(Instant, u64), Event>,
    held_bytes: usize,
    arrivals: u64,
}

impl Follower<'_> {
    pub(super) async fn forward_live(
        &self,
        mut events: mpsc::Receiver<Event>,
    ) -> Result<Infallible, RelayError> {
        let (ingest, mut throttle) = (self.ingest, Throttle::default());
        loop {
            // What is due goes first, or a newer event of its author could overtake it.
            let event = match throttle.release(Instant::now()) {
                Some(event) => Some(event),
                None => tokio::select! {
                    event = events.recv() => match event.ok_or(RelayError::Disconnected)? {
                        event if event.pubkey == ingest.node => Some(event),
                        event if ingest.own_events.is_own(&event) => {
                            ingest.own_events.note_live(&event);
                            None
                        }
                        event => throttle.admit(event, Instant::now()),
                    },
                    () = throttle.next_due() => None,
                },
            };
            if let Some(event) = event
                && let Some((dispute, input)) = self.decode(&event, false).await
            {
                ingest.outbox.push_live(dispute, input).await;
                self.done_with(&event);
            }
        }
    }
}

impl Throttle {
    /// Returns the event if it may go at once.
    fn admit(&mut self, event: Event, now: Instant) -> Option<Event> {
        self.arrivals += 1;
        if self.arrivals.is_multiple_of(1024) {
            self.empty_at.retain(|_, empty_at| *empty_at > now);
        }
        let empty_at = self.empty_at.entry(event.pubkey).or_insert(now);
        let level = empty_at.duration_since(now) + SPACING;
        let hold = level.saturating_sub(SPACING * BURST);
        let is_full = self.held.len() >= MOST_HELD || self.held_bytes >= MOST_HELD_BYTES;
        if hold > LONGEST_HOLD || (!hold.is_zero() && is_full) {
            return None;
        }
        *empty_at = now + level;
        if hold.is_zero() {
            return Some(event);
        }
        self.held_bytes += footprint(&event);
        self.held.insert((now + hold, self.arrivals), event);
        None
    }

    fn release(&mut self, now: Instant) -> Option<Event> {
        let event = self.held.first_entry().filter(|first| first.key().0 <= now)?.remove();
        self.held_bytes -= footprint(&event);
        Some(event)
    }

    async fn next_due(&self) {
        match self.held.first_key_value() {
            Some((&(due, _), _)) => sleep_until(due).await,
            None => std::future::pending().await,
        }
    }
}

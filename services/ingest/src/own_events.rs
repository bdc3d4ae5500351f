//! Reports each new event under our key to session, which knows whether this installation made it.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use nostr_sdk::prelude::{Event, EventId, Filter, Keys};
use tokio::sync::Notify;
use tokio::time::sleep;
use tregua_bus::Bus;
use tregua_bus::subjects::OWN_EVENTS;
use tregua_domain::time::backoff;
use tregua_domain::{DisputeId, Time};
use tregua_mostro::{dated, own_event, own_filter};

use crate::lock;

/// Anyone can send a relay an old event again, so an older one proves nothing.
const FRESH_FOR: Duration = Duration::from_mins(10);

/// A twin makes many events, so it is enough to look at this many of each batch.
const BATCH: usize = 64;
const BATCH_WAIT: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_mins(10);

/// How many of the newest stored events are read with each subscription.
const NEWEST_STORED: usize = 50;

pub(crate) struct OwnEvents {
    keys: Keys,
    /// An earlier event may be from the installation that this one replaces.
    started_at: Time,
    /// So may a stored event with a later date: a message is dated a second after the one before.
    dated_ahead: Mutex<HashSet<EventId>>,
    batch: Mutex<Vec<Event>>,
    has_batch: Notify,
}

impl OwnEvents {
    pub(crate) fn new(keys: Keys) -> OwnEvents {
        OwnEvents {
            keys,
            started_at: Time::from_secs(Time::from(SystemTime::now()).secs()),
            dated_ahead: Mutex::default(),
            batch: Mutex::default(),
            has_batch: Notify::new(),
        }
    }

    pub(crate) fn filter(&self) -> Filter {
        own_filter(self.keys.public_key()).limit(NEWEST_STORED)
    }

    pub(crate) fn is_own(&self, event: &Event) -> bool {
        event.pubkey == self.keys.public_key()
    }

    pub(crate) fn note_stored(&self, events: &[Event]) {
        if self.is_fresh(self.started_at) {
            let ahead = events.iter().filter(|it| self.is_own(it) && dated(it) >= self.started_at);
            lock(&self.dated_ahead).extend(ahead.take(NEWEST_STORED).map(|event| event.id));
        }
    }

    /// It never waits.
    pub(crate) fn note_live(&self, event: &Event) {
        let is_new = self.is_fresh(dated(event)) && !lock(&self.dated_ahead).contains(&event.id);
        let mut batch = lock(&self.batch);
        if is_new && batch.len() < BATCH && batch.iter().all(|known| known.sig != event.sig) {
            batch.push(event.clone());
            self.has_batch.notify_one();
        }
    }

    /// A batch is dropped if session does not answer: it may be an older release.
    pub(crate) async fn report(&self, bus: &Bus) {
        let mut failures = 0;
        loop {
            self.has_batch.notified().await;
            sleep(backoff(BATCH_WAIT, failures, LONGEST_RETRY)).await;
            let batch = std::mem::take(&mut *lock(&self.batch));
            let events = Vec::from_iter(batch.iter().flat_map(|it| own_event(it, &self.keys)));
            if events.is_empty() {
                continue;
            }
            failures = match bus.ask(&OWN_EVENTS, DisputeId::NONE, &events).await {
                Ok(()) => 0,
                Err(error) => {
                    tracing::debug!(%error, "session has not checked the events under our key");
                    failures.saturating_add(1)
                }
            };
        }
    }

    fn is_fresh(&self, date: Time) -> bool {
        date >= self.started_at && Time::from(SystemTime::now()).since(date) <= FRESH_FOR
    }
}

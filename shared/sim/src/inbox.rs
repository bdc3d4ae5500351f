//! What an actor has received. Events are decrypted when read, not when they arrive, so an
//! actor's work never delays the relay or distorts a benchmark.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use nostr_sdk::prelude::{EventId, PublicKey};

use crate::journal::Journal;
use crate::{Arrival, Relay, Result, lock};

type Open<T> = Box<dyn Fn(&Arrival) -> Option<T> + Send + Sync>;

pub(crate) struct Inbox<T> {
    arrivals: Arc<Journal<Arrival>>,
    open: Open<T>,
    opened: Mutex<Opened<T>>,
}

struct Opened<T> {
    arrivals_read: usize,
    ids: HashSet<EventId>,
    messages: Vec<T>,
}

impl<T: Clone> Inbox<T> {
    /// Collects what `open` can read among the events tagged for `recipient`, once per event id.
    pub(crate) fn new(
        relays: &[Relay],
        recipient: PublicKey,
        open: impl Fn(&Arrival) -> Option<T> + Send + Sync + 'static,
    ) -> Self {
        let arrivals = Arc::new(Journal::default());
        for relay in relays {
            let arrivals = Arc::clone(&arrivals);
            relay.attach(recipient, move |arrival| arrivals.push(arrival.clone()));
        }
        let opened = Opened { arrivals_read: 0, ids: HashSet::new(), messages: Vec::new() };
        Self { arrivals, open: Box::new(open), opened: Mutex::new(opened) }
    }

    /// Shows `reader` every message so far, in arrival order.
    pub(crate) fn read<R>(&self, reader: impl FnOnce(&[T]) -> R) -> R {
        let mut opened = lock(&self.opened);
        for arrival in self.arrivals.since(opened.arrivals_read) {
            opened.arrivals_read += 1;
            if let Some(message) = (self.open)(&arrival)
                && opened.ids.insert(arrival.event.id)
            {
                opened.messages.push(message);
            }
        }
        reader(&opened.messages)
    }

    /// Shows `reader` the messages now and after each arrival, until it yields.
    pub(crate) async fn wait<R>(
        &self,
        awaited: &str,
        patience: Duration,
        mut reader: impl FnMut(&[T]) -> Option<R>,
    ) -> Result<R> {
        self.arrivals.poll(awaited, patience, || self.read(&mut reader)).await
    }
}

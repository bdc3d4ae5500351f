//! How far each relay has been read, and what is known of it between connections.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use nostr_sdk::prelude::RelayUrl;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};
use tregua_bus::subjects::Backlog;
use tregua_mostro::relay::Connection;

use crate::Ingest;
use crate::relay::{Bookmark, Reader};

/// At start-up, how long we wait for every relay before we forward disputes. The quickest relay may
/// hold an outdated revision.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Progress {
    relays: watch::Sender<HashMap<RelayUrl, RelayProgress>>,
    grace_ends: OnceLock<Instant>,
    inbox_grace_ends: OnceLock<Instant>,
}

#[derive(Default)]
pub(crate) struct RelayProgress {
    /// Present while the relay is connected.
    reader: Option<Arc<Reader>>,
    /// Its disputes have been read at least once.
    pub(crate) consulted: bool,
    /// So have its messages to us.
    pub(crate) inbox_read: bool,
    /// What it had stored, and we may have missed, has been forwarded to NATS.
    pub(crate) caught_up: bool,
    pub(crate) bookmark: Option<Bookmark>,
    /// Its last connection ended before it caught up, so nobody waits for it.
    unreliable: bool,
    /// Since when it has failed to show a channel in time.
    pub(crate) slow_since: Option<Instant>,
    /// The most authors to put in one filter, if the relay has failed on a larger one.
    pub(crate) width: Option<usize>,
}

/// Keeps a relay listed as connected.
pub(crate) struct Presence<'a> {
    progress: &'a Progress,
    pub(crate) reader: Arc<Reader>,
}

impl Progress {
    pub(crate) fn enter(&self, connection: Connection) -> Presence<'_> {
        let url = connection.url().clone();
        let width = self.relays.borrow().get(&url).and_then(|standing| standing.width);
        let reader = Arc::new(Reader::new(connection, width));
        self.update(&url, |standing| standing.reader = Some(reader.clone()));
        Presence { progress: self, reader }
    }

    pub(crate) fn update(&self, url: &RelayUrl, change: impl FnOnce(&mut RelayProgress)) {
        self.relays.send_modify(|relays| change(relays.entry(url.clone()).or_default()));
    }

    pub(crate) fn readers(&self) -> Vec<Arc<Reader>> {
        self.relays.borrow().values().filter_map(|standing| standing.reader.clone()).collect()
    }
}

impl Drop for Presence<'_> {
    fn drop(&mut self) {
        self.progress.update(self.reader.connection.url(), |standing| {
            standing.reader = None;
            standing.unreliable = !std::mem::take(&mut standing.caught_up);
        });
    }
}

impl Ingest {
    pub(crate) fn backlog(&self) -> Backlog {
        let relays = self.progress.relays.borrow();
        let awaited = |relay: &RelayProgress| relay.reader.is_some() && !relay.unreliable;
        let behind = relays.values().any(|relay| awaited(relay) && !relay.caught_up);
        match !behind && relays.values().any(|relay| relay.caught_up) {
            true => Backlog::Queued { upto: self.outbox.last_stored() },
            false => Backlog::Reading,
        }
    }

    /// Waits until every relay's disputes have been read, or the relay is down, but no longer
    /// than a moment after the first call.
    pub(crate) async fn others_consulted(&self) {
        self.all_relays(&self.progress.grace_ends, |relay| relay.consulted).await;
    }

    /// The same for their messages to us, which not every relay stores.
    pub(crate) async fn other_inboxes_read(&self) {
        self.all_relays(&self.progress.inbox_grace_ends, |relay| relay.inbox_read).await;
    }

    async fn all_relays(&self, grace: &OnceLock<Instant>, is_done: fn(&RelayProgress) -> bool) {
        let grace_ends = *grace.get_or_init(|| Instant::now() + GRACE);
        for url in self.pool.urls() {
            let mut relays = self.progress.relays.subscribe();
            let consulted = async {
                let _ = relays.wait_for(|all| all.get(&url).is_some_and(is_done)).await;
            };
            let settled = async {
                tokio::select! {
                    () = consulted => {}
                    () = self.pool.down(&url) => {}
                }
            };
            let _ = timeout_at(grace_ends, settled).await;
        }
    }
}

//! Which disputes session still cares about, and which channels to follow for them.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::Duration;

use futures::{Stream, StreamExt};
use tokio::sync::watch;
use tokio::time::Instant;
use tregua_bus::Received;
use tregua_bus::subjects::WATCH_LIST;
use tregua_domain::time::{backoff, jitter};
use tregua_domain::{DisputeId, Watch};

use crate::{Ingest, lock};

const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct WatchList {
    /// Signals that the decoder's channels have changed.
    pub(crate) changes: watch::Sender<()>,
    /// When the last complete refresh began. Locked during a refresh.
    refreshed: tokio::sync::Mutex<Option<Instant>>,
    /// The disputes named by a page or a notice since the latest refresh began.
    named: Mutex<HashSet<DisputeId>>,
}

impl Ingest {
    pub(crate) async fn follow_watches(
        &self,
        mut notices: impl Stream<Item = Received<Watch>> + Unpin,
    ) {
        while let Some(notice) = notices.next().await {
            if self.apply(&notice.body) {
                self.watch_list.changes.send_replace(());
            }
        }
    }

    /// Returns with a list that is no older than this call, however long session is away.
    pub(crate) async fn refresh_watch_list(&self) {
        let asked = Instant::now();
        let mut refreshed = self.watch_list.refreshed.lock().await;
        if *refreshed >= Some(asked) {
            return;
        }
        let began = Instant::now();
        lock(&self.watch_list.named).clear();
        let mut after = None;
        loop {
            let page = self.watch_page(after).await;
            let Some(last) = page.last() else { break };
            after = Some(last.dispute);
            for watch in &page {
                self.apply(watch);
                tokio::task::consume_budget().await;
            }
        }
        let named = lock(&self.watch_list.named);
        let mut decoder = lock(&self.decoder);
        for dispute in decoder.disputes().into_iter().filter(|known| !named.contains(known)) {
            decoder.forget(dispute);
        }
        self.watch_list.changes.send_replace(());
        *refreshed = Some(began);
    }

    fn apply(&self, watch: &Watch) -> bool {
        lock(&self.watch_list.named).insert(watch.dispute);
        lock(&self.decoder).watch(watch)
    }

    async fn watch_page(&self, after: Option<DisputeId>) -> Vec<Watch> {
        // A few failures are normal: session may still be starting.
        const QUIET_FAILURES: u32 = 5;
        let mut failures = 0;
        loop {
            match self.bus.ask(&WATCH_LIST, DisputeId::NONE, &after).await {
                Ok(page) => return page,
                Err(error) if failures == QUIET_FAILURES => {
                    tracing::warn!(%error, "session does not give the watch list; still asking");
                }
                Err(_) => {}
            }
            tokio::time::sleep(jitter(
                backoff(FIRST_RETRY, failures, LONGEST_RETRY),
                fastrand::u64(..),
            ))
            .await;
            failures = failures.saturating_add(1);
        }
    }
}

//! Session's question before it asks or invites a party: has all that they wrote come in?

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::join_all;
use tokio::time::{Instant, timeout};
use tregua_bus::subjects::{Backlog, Progress, Reread};
use tregua_bus::{Failure, Received};
use tregua_domain::timings::REREAD_WAIT;
use tregua_domain::{DisputeId, Time};
use tregua_mostro::chat_filter;

use crate::relay::Reader;
use crate::{Ingest, lock};

/// A relay that has been too slow for this long holds up no more invitations.
const SLOW_RELAY_WAIT: Duration = Duration::from_secs(20);

impl Ingest {
    pub(crate) async fn report(
        &self,
        asked: Received<Option<Reread>>,
    ) -> Result<Progress, Failure> {
        let Received { dispute, body: reread, .. } = asked;
        if dispute == DisputeId::NONE {
            return Ok(Progress::Overall(self.backlog()));
        }
        let is_complete =
            self.backlog() != Backlog::Reading && (reread.is_none() || self.reread(dispute).await);
        let funded = Time::default();
        let escrow = self.pool.node_info().await.and_then(|info| info.escrow.ends_at(funded));
        let messages = lock(&self.decoder).heard(dispute);
        Ok(Progress::Dispute { is_complete, messages, escrow: escrow.map(|end| end.since(funded)) })
    }

    /// A live event can be late, or lost with its socket, so this asks each relay afresh. Returns
    /// whether one has answered, and none is worth waiting for.
    async fn reread(&self, dispute: DisputeId) -> bool {
        let (authors, readers) = (lock(&self.decoder).authors(dispute), self.progress.readers());
        let is_connecting = |url| {
            readers.iter().all(|reader| *reader.connection.url() != url)
                && self.pool.down(&url).now_or_never().is_none()
        };
        if authors.is_empty() || self.pool.urls().into_iter().any(is_connecting) {
            return false;
        }
        let filter = &chat_filter(authors);
        let read = async |reader: Arc<Reader>| {
            let page = timeout(REREAD_WAIT, reader.page(filter.clone())).await;
            let mut is_awaited = false;
            self.progress.update(reader.connection.url(), |relay| {
                relay.slow_since =
                    page.is_err().then(|| relay.slow_since.unwrap_or_else(Instant::now));
                is_awaited =
                    relay.slow_since.is_some_and(|since| since.elapsed() < SLOW_RELAY_WAIT);
            });
            let Ok(Ok(events)) = page else { return (false, is_awaited) };
            for event in &events {
                if let Ok(Some((dispute, input))) = self.decode(event, true).await {
                    drop(self.outbox.push_stored(dispute, input).await);
                }
            }
            (true, false)
        };
        let outcomes = join_all(readers.iter().cloned().map(read)).await;
        outcomes.iter().any(|&(answered, _)| answered)
            && !outcomes.iter().any(|&(_, awaited)| awaited)
    }
}

//! Session's question before it asks or invites a party: has all that they wrote come in?

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::join_all;
use nostr_sdk::prelude::Filter;
use tokio::time::{Instant, timeout};
use tregua_bus::subjects::{Backlog, Progress, Reread};
use tregua_bus::{Failure, Received};
use tregua_domain::timings::REREAD_WAIT;
use tregua_domain::{DisputeId, Time};
use tregua_mostro::chat_filter;

use crate::relay::Reader;
use crate::rereads::{Began, COUNTS_FOR, Outcome, Read};
use crate::{Ingest, lock};

/// A relay that has been too slow for this long holds up no more invitations.
const SLOW_RELAY_WAIT: Duration = Duration::from_secs(20);

impl Ingest {
    pub(crate) async fn report(
        self: &Arc<Self>,
        asked: Received<Option<Reread>>,
    ) -> Result<Progress, Failure> {
        let Received { dispute, body: reread, .. } = asked;
        if dispute == DisputeId::NONE {
            return Ok(Progress::Overall(self.backlog()));
        }
        let is_complete = match reread {
            _ if self.backlog() == Backlog::Reading => false,
            Some(reread) => self.reread(dispute, reread.after).await,
            None => true,
        };
        let funded = Time::default();
        let escrow = self.pool.node_info().await.and_then(|info| info.escrow.ends_at(funded));
        let messages = lock(&self.decoder).heard(dispute);
        Ok(Progress::Dispute { is_complete, messages, escrow: escrow.map(|end| end.since(funded)) })
    }

    /// A live event can be late, or lost with its socket, so this asks each relay afresh. Returns
    /// whether one has answered, and none is worth waiting for.
    async fn reread(self: &Arc<Self>, dispute: DisputeId, after: Option<Time>) -> bool {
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
            let url = reader.connection.url();
            let earlier = after.and_then(|after| self.rereads.find(dispute, url, after));
            let is_new = earlier.is_none();
            let (began, read) = earlier.unwrap_or_else(|| {
                let limit = if after.is_some() { COUNTS_FOR } else { REREAD_WAIT };
                let (began, read) =
                    (Began::now(), self.begin_read(reader.clone(), filter.clone(), limit));
                if let Some(after) = after {
                    self.rereads.keep(dispute, url, after, began, read.clone());
                }
                (began, read)
            });
            let outcome = timeout(REREAD_WAIT, read).await.unwrap_or(Outcome::TooSlow);
            let mut is_awaited = false;
            self.progress.update(url, |relay| {
                if outcome == Outcome::TooSlow {
                    let since = relay.slow_since.get_or_insert_with(Instant::now);
                    is_awaited = since.elapsed() < SLOW_RELAY_WAIT;
                } else if is_new {
                    relay.slow_since = None;
                }
            });
            ((outcome == Outcome::Shown).then_some(began), is_awaited)
        };
        let outcomes = join_all(readers.iter().cloned().map(read)).await;
        let is_complete = outcomes.iter().any(|&(shown, _)| shown.is_some_and(Began::is_recent))
            && !outcomes.iter().any(|&(_, awaited)| awaited);
        if is_complete && let Some(after) = after {
            self.rereads.forget(dispute, after);
        }
        is_complete
    }

    /// It goes on whether or not anybody waits for it.
    fn begin_read(self: &Arc<Self>, reader: Arc<Reader>, filter: Filter, limit: Duration) -> Read {
        let ingest = self.clone();
        let task = tokio::spawn(async move {
            let events = match timeout(limit, reader.page_of_each(filter)).await {
                Ok(Ok(events)) => events,
                Ok(Err(_)) => return Outcome::Failed,
                Err(_) => return Outcome::TooSlow,
            };
            for event in &events {
                if let Ok(Some((dispute, input))) = ingest.decode(event, true).await {
                    drop(ingest.outbox.push_stored(dispute, input).await);
                }
            }
            Outcome::Shown
        });
        task.map(|outcome| outcome.unwrap_or(Outcome::Failed)).boxed().shared()
    }
}

//! Reads a relay whole: at the start, when NATS may have lost something, and every few minutes.
//! After a reconnection it reads only what it may have missed.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::{Duration, SystemTime};

use futures::future::join_all;
use nostr_sdk::prelude::{Event, Filter, PublicKey, SingleLetterTag};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};
use tregua_domain::rules::MAX_PARTY_MESSAGES;
use tregua_domain::time::{backoff, jitter};
use tregua_domain::{DisputeId, Input, Revision, Status, Time};
use tregua_mostro::relay::RelayError;
use tregua_mostro::{DISPUTE, ORDER, chat_filter};

use super::seen::Seen;
use super::{Follower, Most};
use crate::lock;
use crate::outbox::Receipt;

const PERIOD: Duration = Duration::from_mins(5);

/// Bounds on one read, against a relay that invents events and a party who floods.
const MOST_FROM_THE_NODE: Most = Most { events: 200_000, bytes: 64 << 20 };
const MOST_IN_A_CHANNEL: Most = Most { events: 4 * MAX_PARTY_MESSAGES, bytes: 8 << 20 };

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    /// Something may have been missed. Session's timers wait for this pass.
    Recovery,
    /// As a recovery, but the node's events before this date have been read on an earlier connection.
    Reconnection(Time),
    /// Nothing is known to be missing, so disputes that session has seen end are left out, and so
    /// is most of what a busy relay has [shown before](Seen).
    Routine,
}

/// Where a relay's last complete read got to, for its next connection.
pub(crate) struct Bookmark {
    /// The date of the newest dispute. It is by the node's clock, which may be far from ours.
    read_to: Time,
    /// Reconnections do not put it off, since it alone finds a new dispute with an older date.
    next_whole_read: Instant,
    /// The bookmark is void once this has changed: NATS may have lost what was read.
    resets: watch::Receiver<()>,
}

/// The disputes that a read came across.
struct Found {
    disputes: BTreeSet<DisputeId>,
    /// The date of the newest revision.
    newest: Time,
    /// Whether one second has more disputes than the relay gives in a page. NIP-01 pages by the
    /// second, so the rest of them cannot be asked for.
    crowded: bool,
}

impl Pass {
    fn back_to(self) -> Time {
        match self {
            Pass::Reconnection(date) => date,
            Pass::Recovery | Pass::Routine => Time::default(),
        }
    }

    /// Whether to forward a revision that ended a dispute which session does not list.
    fn forwards_history(self, revision: &Revision) -> bool {
        self != Pass::Routine && revision.at >= self.back_to()
    }
}

impl Follower<'_> {
    pub(super) async fn read_again_and_again(&self) -> Result<Infallible, RelayError> {
        let (progress, url) = (&self.ingest.progress, self.reader.connection.url());
        let mut resets = self.ingest.bus.resets();
        let mut bookmark = None;
        progress.update(url, |relay| bookmark = relay.bookmark.take());
        let bookmark = bookmark.filter(|it| it.resets.has_changed().is_ok_and(|is_void| !is_void));
        let mut pass =
            bookmark.as_ref().map_or(Pass::Recovery, |it| Pass::Reconnection(it.read_to));
        let mut resumed = bookmark.map(|it| it.next_whole_read);
        loop {
            let next = resumed.take().unwrap_or_else(|| Instant::now() + PERIOD);
            let (began, resets_then) = (Time::from(SystemTime::now()), resets.clone());
            let cycle = async {
                let Found { newest, crowded, .. } = self.read_all(pass).await?;
                let read_to = newest.min(began);
                let bookmark = Bookmark { read_to, next_whole_read: next, resets: resets_then };
                progress.update(url, |relay| {
                    (relay.caught_up, relay.bookmark) = (true, (!crowded).then_some(bookmark));
                });
                self.ingest.pool.set_failing(url, false);
                if crowded {
                    self.read_behind_the_crowd(next).await?;
                }
                let rest =
                    if let Pass::Reconnection(_) = pass { Duration::ZERO } else { PERIOD / 5 };
                sleep_until(next.max(Instant::now() + rest)).await;
                Ok::<_, RelayError>(())
            };
            pass = tokio::select! {
                done = cycle => done.map(|()| Pass::Routine)?,
                Ok(()) = resets.changed() => Pass::Recovery,
            };
        }
    }

    /// Returns once every message of these channels is in NATS.
    pub(super) async fn read_channels(
        &self,
        authors: BTreeSet<PublicKey>,
    ) -> Result<(), RelayError> {
        // To a relay, a filter with no authors means everyone.
        if authors.is_empty() {
            return Ok(());
        }
        let mut read = self.reader.read(chat_filter(authors), MOST_IN_A_CHANNEL);
        while let Some(events) = read.next().await? {
            join_all(self.forward_stored(&events).await).await;
        }
        Ok(())
    }

    pub(super) async fn forward_stored(&self, events: &[Event]) -> Vec<Receipt> {
        let mut receipts = Vec::new();
        for event in events {
            if let Some((dispute, input)) = self.decode(event, true).await {
                receipts.push(self.ingest.outbox.push_stored(dispute, input).await);
                self.done_with(event);
            }
        }
        receipts
    }

    async fn read_all(&self, pass: Pass) -> Result<Found, RelayError> {
        let (ingest, url) = (self.ingest, self.reader.connection.url());
        ingest.progress.update(url, |relay| relay.caught_up &= pass == Pass::Routine);
        match pass {
            Pass::Recovery | Pass::Reconnection(_) => *lock(&self.seen) = Seen::default(),
            Pass::Routine => lock(&self.seen).begin_read(),
        }
        // The channels need session's watch list. The node's events are read meanwhile, in case
        // session is down.
        let channels = async {
            ingest.refresh_watch_list().await;
            let authors = lock(&ingest.decoder).channels();
            self.read_channels(authors).await
        };
        let node = async {
            let found = self.read_disputes(ingest.of_node(DISPUTE), pass.back_to()).await?;
            ingest.progress.update(url, |relay| relay.consulted = true);
            let announce = async {
                ingest.others_consulted().await;
                let is_new = |&id: &DisputeId| {
                    ingest.newest(id).is_some_and(|newest| newest.status == Status::Initiated)
                };
                let (new, others) = found.disputes.iter().copied().partition(is_new);
                self.forward_disputes(new, pass).await;
                Ok(others)
            };
            // The node's answers go before the revisions that they explain. Otherwise a take that
            // a restored backup has no record of would pass for a takeover.
            let (others, ()) = tokio::try_join!(announce, self.read_inbox(pass.back_to()))?;
            ingest.progress.update(url, |relay| relay.inbox_read = true);
            ingest.other_inboxes_read().await;
            self.forward_disputes(others, pass).await;
            Ok(found)
        };
        let ((), found) = tokio::try_join!(channels, node)?;
        // Timers wait for this pass, so it must not leave out the end of a dispute that session lists.
        let is_partial = found.crowded || matches!(pass, Pass::Reconnection(_));
        let unread = &lock(&ingest.decoder).disputes() - &found.disputes;
        if is_partial && !unread.is_empty() {
            let by_id = ingest.of_node(DISPUTE).identifiers(unread.iter().map(|id| id.to_string()));
            let by_id = self.read_disputes(by_id, Time::default()).await?;
            self.forward_disputes(by_id.disputes, pass).await;
        }
        Ok(found)
    }

    /// Reads such an overfull second again and again. A dispute that is taken or ended gets a later
    /// date, which makes room in the page for one that we have not seen.
    async fn read_behind_the_crowd(&self, until: Instant) -> Result<(), RelayError> {
        let status = Status::Initiated.to_string();
        let untaken = self.ingest.of_node(DISPUTE).custom_tag(SingleLetterTag::LOWERCASE_S, status);
        let (mut forwarded, mut in_vain) = (BTreeSet::new(), 0);
        while Instant::now() < until {
            let Found { disputes, crowded, .. } =
                self.read_disputes(untaken.clone(), Time::default()).await?;
            let uncovered = &disputes - &forwarded;
            in_vain = if uncovered.is_empty() { in_vain + 1 } else { 0 };
            forwarded.extend(&uncovered);
            self.forward_disputes(uncovered, Pass::Routine).await;
            if !crowded {
                break;
            }
            sleep(jitter(
                backoff(Duration::from_millis(500), in_vain, Duration::from_secs(30)),
                fastrand::u64(..),
            ))
            .await;
        }
        Ok(())
    }

    async fn read_disputes(&self, filter: Filter, back_to: Time) -> Result<Found, RelayError> {
        let mut read = self.reader.read(filter, MOST_FROM_THE_NODE).back_to(back_to);
        let (mut disputes, mut newest) = (BTreeSet::new(), back_to);
        while let Some(events) = read.next().await? {
            for event in &events {
                if let Some((dispute, Input::Revision(revision))) = self.decode(event, true).await {
                    disputes.insert(dispute);
                    newest = newest.max(revision.at);
                    // An ended dispute is forwarded only while session lists it. That can change,
                    // so its event is not marked as seen.
                    if !revision.status.is_ended() {
                        self.done_with(event);
                    }
                }
            }
        }
        Ok(Found { disputes, newest, crowded: read.crowded })
    }

    /// Forwards each dispute's newest revision on any relay, open disputes first.
    async fn forward_disputes(&self, disputes: BTreeSet<DisputeId>, pass: Pass) {
        let ingest = self.ingest;
        let listed = lock(&ingest.decoder).disputes();
        let mut newest: Vec<_> =
            disputes.into_iter().filter_map(|id| Some((id, ingest.newest(id)?))).collect();
        let is_history = |id, status: Status| status.is_ended() && !listed.contains(&id);
        newest.retain(|(id, newest)| {
            pass.forwards_history(newest) || !is_history(*id, newest.status)
        });
        newest.sort_by_key(|(id, newest)| (is_history(*id, newest.status), newest.at));
        let mut receipts = Vec::new();
        for (dispute, revision) in newest {
            receipts.push(ingest.outbox.push_stored(dispute, Input::Revision(revision)).await);
        }
        join_all(receipts).await;
    }

    pub(super) async fn read_inbox(&self, back_to: Time) -> Result<(), RelayError> {
        let ingest = self.ingest;
        let inbox = ingest.inbox.borrow().clone();
        let mut read = self.reader.read(inbox, MOST_FROM_THE_NODE).back_to(back_to);
        let (mut inputs, mut orders) = (Vec::new(), Vec::new());
        while let Some(events) = read.next().await? {
            for event in &events {
                let Some((dispute, mut input)) = self.decode(event, true).await else { continue };
                self.done_with(event);
                // The revision that ended a dispute says all that is left to say of it.
                if ingest.newest(dispute).is_none_or(|newest| !newest.status.is_ended()) {
                    orders.extend(lock(&ingest.decoder).complete(&mut input));
                    inputs.push((dispute, input));
                }
            }
        }
        if !orders.is_empty() {
            let by_id = ingest.of_node(ORDER).identifiers(orders.iter().map(|id| id.to_string()));
            let mut read = self.reader.read(by_id, MOST_FROM_THE_NODE);
            while let Some(events) = read.next().await? {
                self.forward_stored(&events).await;
            }
        }
        let mut receipts = Vec::new();
        for (dispute, input) in inputs {
            receipts.push(ingest.outbox.push_stored(dispute, input).await);
        }
        join_all(receipts).await;
        Ok(())
    }
}

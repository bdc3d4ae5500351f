//! Follows every party channel with a few subscriptions.
//!
//! New channels get a subscription of their own, which also reads them. When that makes too many,
//! the smallest are merged, which reads nothing again.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::Duration;

use futures::channel::mpsc::{UnboundedSender, unbounded};
use futures::stream::{FuturesUnordered, TryStreamExt};
use futures::{FutureExt, StreamExt};
use nostr_sdk::prelude::PublicKey;
use tokio::time::sleep;
use tregua_mostro::chat_filter;
use tregua_mostro::relay::{Page, RelayError, Subscription};

use super::Follower;
use super::reader::{PAGE, QUERY_WIDTH, oldest_first};
use crate::lock;

/// The most subscriptions for channels, at rest. Six more may be open: a new group, a merge under
/// way, two for the node and two queries. That makes 12 on a connection.
const GROUPS: usize = 6;

/// How often channels are read that no subscription has room for.
const POLL: Duration = Duration::from_secs(5);

/// The pause after a relay refuses or closes a subscription.
const PAUSE: Duration = Duration::from_millis(250);

type Authors = BTreeSet<PublicKey>;

struct Group {
    authors: Authors,
    subscription: Subscription,
}

struct Groups<'a> {
    follower: &'a Follower<'a>,
    /// Largest first.
    open: Vec<Group>,
    /// How many groups the relay allows, less the subscriptions that queries and merges need.
    room: usize,
    /// Channels that need more than one page. They are read aside, so that they delay no others.
    unread: UnboundedSender<Authors>,
}

impl Follower<'_> {
    pub(super) async fn follow_channels(&self) -> Result<Infallible, RelayError> {
        let (unread, to_read) = unbounded();
        let mut groups = Groups { follower: self, open: Vec::new(), room: usize::MAX, unread };
        let read = to_read.map(Ok).try_for_each_concurrent(4, |some| self.read_channels(some));
        tokio::select! {
            outcome = groups.keep_up() => outcome,
            Err(error) = read => Err(error),
        }
    }
}

impl Groups<'_> {
    async fn keep_up(&mut self) -> Result<Infallible, RelayError> {
        let Follower { ingest, reader, .. } = self.follower;
        let mut changes = ingest.watch_list.changes.subscribe();
        loop {
            if self.open.iter().any(|group| group.subscription.was_one_too_many()) {
                self.make_room();
                sleep(PAUSE).await;
            }
            changes.mark_unchanged();
            let wanted = lock(&ingest.decoder).channels();
            let uncovered = self.uncovered(wanted);
            if let Some(first) = self.mergeable() {
                self.merge(first).await?;
                continue;
            }
            let polling = !uncovered.is_empty();
            if polling && self.open.len() <= self.room {
                self.add(uncovered.into_iter().take(reader.width()).collect()).await?;
                continue;
            }
            let squeezed = {
                let poll = async {
                    self.follower.read_channels(uncovered).await?;
                    sleep(POLL).await;
                    Ok::<_, RelayError>(())
                };
                let mut endings: FuturesUnordered<_> =
                    self.open.iter().map(|group| group.subscription.ended()).collect();
                tokio::select! {
                    polled = poll, if polling => polled.map(|()| false)?,
                    _ = changes.changed(), if !polling => false,
                    Some(_) = endings.next() => sleep(PAUSE).map(|()| false).await,
                    () = reader.squeezed.notified() => true,
                }
            };
            if squeezed {
                self.make_room();
            }
        }
    }

    /// Drops the groups that are closed or no longer wanted, and returns the channels that have no
    /// subscription.
    fn uncovered(&mut self, mut wanted: Authors) -> Authors {
        self.open.retain(|group| !group.subscription.has_ended());
        for group in &mut self.open {
            group.authors.retain(|author| wanted.remove(author));
        }
        self.open.retain(|group| !group.authors.is_empty());
        self.open.sort_by_key(|group| Reverse(group.authors.len()));
        wanted
    }

    fn mergeable(&self) -> Option<usize> {
        let sizes: Vec<_> = self.open.iter().map(|group| group.authors.len()).collect();
        first_to_merge(&sizes, GROUPS.min(self.room), self.follower.reader.width())
    }

    async fn add(&mut self, authors: Authors) -> Result<(), RelayError> {
        let Some((stored, subscription)) = self.subscribe(&authors, PAGE).await? else {
            return Ok(());
        };
        if self.follower.reader.may_be_cut(&stored) {
            let _ = self.unread.unbounded_send(authors.clone());
        } else {
            self.follower.forward_stored(&oldest_first(stored.events)).await;
        }
        self.open.push(Group { authors, subscription });
        Ok(())
    }

    /// The old subscriptions close only once the new one is live, so nothing falls between.
    async fn merge(&mut self, first: usize) -> Result<(), RelayError> {
        let authors = self.open[first..].iter().flat_map(|group| &group.authors).copied().collect();
        let Some((_, subscription)) = self.subscribe(&authors, 1).await? else { return Ok(()) };
        let merged = self.open.split_off(first);
        if merged.iter().any(|group| group.subscription.has_ended()) {
            let _ = self.unread.unbounded_send(authors.clone());
        }
        self.open.push(Group { authors, subscription });
        Ok(())
    }

    /// `None` if the relay refused, and the next try will ask for less.
    async fn subscribe(
        &mut self,
        authors: &Authors,
        limit: usize,
    ) -> Result<Option<(Page, Subscription)>, RelayError> {
        let Follower { ingest, reader, live, .. } = self.follower;
        let filter = chat_filter(authors.iter().copied()).limit(limit);
        // Some relays meet a large frame with silence, or hang up. The next connection asks for less.
        let (url, halved) = (reader.connection.url(), (authors.len() / 2).max(QUERY_WIDTH));
        let mut before = None;
        if authors.len() > QUERY_WIDTH {
            ingest.progress.update(url, |relay| before = Some(relay.width.replace(halved)));
        }
        let answer = reader.connection.subscribe_with_page(&[filter], live).await;
        if let Some(before) = before
            && !matches!(answer, Err(RelayError::Silent | RelayError::Disconnected))
        {
            ingest.progress.update(url, |relay| relay.width = before);
        }
        match answer {
            Ok(subscribed) => return Ok(Some(subscribed)),
            Err(RelayError::Refused(_)) if authors.len() > 1 => reader.too_wide(authors.len()),
            Err(RelayError::TooManySubscriptions(_)) => {
                self.make_room();
                sleep(PAUSE).await;
            }
            Err(error) => return Err(error),
        }
        Ok(None)
    }

    /// Leaves a subscription free for queries, and one for merging.
    fn make_room(&mut self) {
        self.room = self.open.len().saturating_sub(2).max(1).min(self.room);
        self.open.retain(|group| !group.subscription.has_ended());
        self.open.truncate(self.room - 1);
    }
}

/// Which of the groups, given largest first, to merge with all after it, if there are too many.
///
/// A merge takes in each next group of up to four times its size. That frees places for small ones,
/// so that large groups are seldom sent again.
fn first_to_merge(sizes: &[usize], most: usize, width: usize) -> Option<usize> {
    let [larger @ .., second_last, last] = sizes else { return None };
    let (mut first, mut merged) = (larger.len(), second_last + last);
    if sizes.len() <= most || merged > width {
        return None;
    }
    for &size in larger.iter().rev() {
        if size > 4 * merged || merged + size > width {
            break;
        }
        (first, merged) = (first - 1, merged + size);
    }
    Some(first)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::relay::reader::WIDEST;

    #[test]
    fn ten_thousand_sessions_fit_the_groups_and_are_seldom_sent_again() {
        let (mut sizes, mut sent) = (Vec::new(), 0);
        for _ in 0..10_000 {
            sizes.push(2);
            while let Some(first) = first_to_merge(&sizes, GROUPS, WIDEST) {
                let merged = sizes.drain(first..).sum();
                sent += merged;
                sizes.push(merged);
                sizes.sort_by_key(|&size| Reverse(size));
            }
            assert!(sizes.len() <= GROUPS && sizes[0] <= WIDEST, "{sizes:?}");
        }
        assert_eq!(sizes.iter().sum::<usize>(), 20_000);
        assert!(sent / 10_000 < 200, "{} authors sent again for each session", sent / 10_000);
    }
}

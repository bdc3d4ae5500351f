//! Reads all that a relay holds for a filter, although the relay caps filters and results.

use std::collections::{BTreeSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use nostr_sdk::prelude::{Event, Filter, SingleLetterTag, Timestamp};
use tokio::sync::{Notify, Semaphore};
use tregua_domain::time::{backoff, jitter};
use tregua_mostro::relay::{Connection, RelayError};

pub(super) const PAGE: usize = 500;

/// A page with fewer events than this is taken not to have been cut by the relay.
const LOWEST_CAP: usize = 10;

/// The most authors in a subscription, until the relay objects.
pub(super) const WIDEST: usize = 5_000;

/// The most authors or ids in a query. Nearly every relay takes this many.
pub(super) const QUERY_WIDTH: usize = 250;

const QUERIES: usize = 2;
const RETRIES_FOR_A_SLOT: u32 = 10;
const D: SingleLetterTag = SingleLetterTag::LOWERCASE_D;

pub(crate) struct Reader {
    pub(crate) connection: Connection,
    /// Signals that a query was refused for want of a free subscription.
    pub(super) squeezed: Notify,
    queries: Semaphore,
    width: AtomicUsize,
    longest_page: AtomicUsize,
}

/// A read in progress.
pub(super) struct Read<'a> {
    reader: &'a Reader,
    parts: VecDeque<Filter>,
    /// The most events to read for a part that cannot be split.
    most: usize,
    /// Some second holds a full page or more, and NIP-01 has no way to ask for the rest.
    pub(super) crowded: bool,
}

impl Reader {
    pub(crate) fn new(connection: Connection, width: Option<usize>) -> Reader {
        Reader {
            connection,
            squeezed: Notify::new(),
            queries: Semaphore::new(QUERIES),
            width: AtomicUsize::new(width.unwrap_or(WIDEST)),
            longest_page: AtomicUsize::new(LOWEST_CAP),
        }
    }

    /// The newest events that match. There may be more.
    pub(crate) async fn page(&self, filter: Filter) -> Result<Vec<Event>, RelayError> {
        let (_slot, filter) = (self.queries.acquire().await, filter.limit(PAGE));
        for failures in 0..RETRIES_FOR_A_SLOT {
            match self.connection.fetch(filter.clone()).await {
                Err(RelayError::TooManySubscriptions(_)) => self.squeezed.notify_one(),
                page => return page,
            }
            let pause = jitter(
                backoff(Duration::from_millis(50), failures, Duration::from_secs(5)),
                fastrand::u64(..),
            );
            tokio::time::sleep(pause).await;
        }
        self.connection.fetch(filter).await
    }

    /// About the newest `most` events of a filter with no authors, oldest first, and whether the
    /// relay may hold more.
    pub(crate) async fn newest(
        &self,
        filter: Filter,
        most: usize,
    ) -> Result<(Vec<Event>, bool), RelayError> {
        let mut read = self.read(filter, most);
        let events = read.next().await?.unwrap_or_default();
        let has_more = read.crowded || events.len() >= most;
        Ok((events, has_more))
    }

    pub(super) fn read(&self, filter: Filter, most: usize) -> Read<'_> {
        Read { reader: self, parts: [filter].into(), most, crowded: false }
    }

    /// Relays do not say when they cut a page at their limit. A page that is shorter than an
    /// earlier one must be under that limit.
    pub(super) fn may_be_cut(&self, page: &[Event]) -> bool {
        let length = page.len().min(PAGE);
        length >= self.longest_page.fetch_max(length, Ordering::Relaxed)
    }

    pub(super) fn width(&self) -> usize {
        self.width.load(Ordering::Relaxed)
    }

    /// The relay has refused a filter with this many values.
    pub(super) fn too_wide(&self, values: usize) {
        self.width.fetch_min(values.div_ceil(2), Ordering::Relaxed);
    }
}

impl Read<'_> {
    /// The events of the next few authors or ids, oldest first.
    ///
    /// A full page is split by author or id before it is paged by date, so that no author's flood
    /// or false date hides another's events.
    pub(super) async fn next(&mut self) -> Result<Option<Vec<Event>>, RelayError> {
        while let Some(filter) = self.parts.pop_front() {
            let values = values(&filter);
            if values <= self.reader.width().min(QUERY_WIDTH) {
                match self.reader.page(filter.clone()).await {
                    Ok(page) if !self.reader.may_be_cut(&page) => {
                        return Ok(Some(oldest_first(page)));
                    }
                    Ok(page) if values <= 1 => return self.page_back(filter, page).await.map(Some),
                    Ok(_) => {}
                    Err(RelayError::Refused(_)) if values > 1 => self.reader.too_wide(values),
                    Err(error) => return Err(error),
                }
            }
            self.parts.extend(halves(filter));
        }
        Ok(None)
    }

    async fn page_back(
        &mut self,
        filter: Filter,
        mut page: Vec<Event>,
    ) -> Result<Vec<Event>, RelayError> {
        let mut found = Vec::new();
        while self.reader.may_be_cut(&page) && found.len() < self.most {
            let Some(oldest) = page.iter().map(|event| event.created_at).min() else { break };
            // The page may end within its oldest second, so the next one starts with that second.
            let until = if page.iter().any(|event| event.created_at > oldest) {
                page.retain(|event| event.created_at > oldest);
                oldest
            } else {
                self.crowded = true;
                let Some(earlier) = oldest.as_secs().checked_sub(1) else { break };
                Timestamp::from_secs(earlier)
            };
            found.append(&mut page);
            page = self.reader.page(filter.clone().until(until)).await?;
            page.retain(|event| event.created_at <= until);
        }
        found.append(&mut page);
        Ok(oldest_first(found))
    }
}

pub(super) fn oldest_first(mut events: Vec<Event>) -> Vec<Event> {
    events.reverse();
    events.sort_by_key(|event| event.created_at);
    events
}

/// The length of the list that [`halves`] would split.
fn values(filter: &Filter) -> usize {
    let authors = filter.authors.as_ref().map_or(0, BTreeSet::len);
    filter.generic_tags.get(&D).map_or(authors, BTreeSet::len)
}

fn halves(mut first: Filter) -> [Filter; 2] {
    fn upper_half<T: Ord + Clone>(set: &mut BTreeSet<T>) -> BTreeSet<T> {
        let middle = set.iter().nth(set.len() / 2).cloned();
        middle.map(|middle| set.split_off(&middle)).unwrap_or_default()
    }
    let mut second = first.clone();
    match first.generic_tags.get_mut(&D) {
        Some(ids) => drop(second.generic_tags.insert(D, upper_half(ids))),
        None => second.authors = first.authors.as_mut().map(upper_half),
    }
    [first, second]
}

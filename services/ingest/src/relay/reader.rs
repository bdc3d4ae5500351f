//! Reads all that a relay holds for a filter, although the relay caps filters and results.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use nostr_sdk::prelude::{Event, EventId, Filter, SingleLetterTag, Timestamp};
use tokio::sync::{Notify, Semaphore};
use tregua_domain::Time;
use tregua_domain::time::{backoff, jitter};
use tregua_mostro::relay::{Connection, Page, RelayError, footprint, is_emptied};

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

/// About the most that one read gathers for an author or an id. It takes the newest.
#[derive(Clone, Copy)]
pub(crate) struct Most {
    pub(crate) events: usize,
    pub(crate) bytes: usize,
}

impl Most {
    /// The first page is gathered whatever the limit.
    const ONE_PAGE: Most = Most { events: 0, bytes: 0 };
}

/// A read in progress.
pub(super) struct Read<'a> {
    reader: &'a Reader,
    parts: VecDeque<Filter>,
    most: Most,
    /// It asks for no further page once it is past this date.
    back_to: Timestamp,
    /// It has stopped at `most`.
    is_full: bool,
    /// Some second holds a full page or more, and NIP-01 has no way to ask for the rest.
    pub(super) crowded: bool,
}

/// The pages of one author or id, without the copies and the emptied events.
#[derive(Default)]
struct Gathered {
    events: Vec<Event>,
    ids: HashSet<EventId>,
    bytes: usize,
    /// Counts those that were left out too, so that a relay cannot page on for ever.
    offered: usize,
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
        Ok(self.query(filter).await?.events)
    }

    /// The newest events of each author, so that one's events cannot push another's off the page.
    pub(crate) async fn page_of_each(&self, filter: Filter) -> Result<Vec<Event>, RelayError> {
        let (mut read, mut events) = (self.read(filter, Most::ONE_PAGE), Vec::new());
        while let Some(part) = read.next().await? {
            events.extend(part);
        }
        Ok(events)
    }

    async fn query(&self, filter: Filter) -> Result<Page, RelayError> {
        let (_slot, filter) = (self.queries.acquire().await, filter.limit(PAGE));
        for failures in 0..RETRIES_FOR_A_SLOT {
            match self.connection.fetch_page(filter.clone()).await {
                Err(RelayError::TooManySubscriptions(_)) => self.squeezed.notify_one(),
                page => return page,
            }
            let pause = jitter(
                backoff(Duration::from_millis(50), failures, Duration::from_secs(5)),
                fastrand::u64(..),
            );
            tokio::time::sleep(pause).await;
        }
        self.connection.fetch_page(filter).await
    }

    /// The newest events of a filter with no authors, oldest first, and whether the
    /// relay may hold more.
    pub(crate) async fn newest(
        &self,
        filter: Filter,
        most: Most,
    ) -> Result<(Vec<Event>, bool), RelayError> {
        let mut read = self.read(filter, most);
        let events = read.next().await?.unwrap_or_default();
        Ok((events, read.crowded || read.is_full))
    }

    pub(super) fn read(&self, filter: Filter, most: Most) -> Read<'_> {
        let (parts, back_to) = ([filter].into(), Timestamp::zero());
        Read { reader: self, parts, most, back_to, is_full: false, crowded: false }
    }

    /// Relays do not say when they cut a page at their limit. A page that is shorter than an
    /// earlier one must be under that limit.
    pub(super) fn may_be_cut(&self, page: &Page) -> bool {
        let length = page.events.len().min(PAGE);
        length >= self.longest_page.fetch_max(length, Ordering::Relaxed) || page.is_cut()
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
    /// Unlike a filter's `since`, this still gets each author's newest page, whatever its dates.
    pub(super) fn back_to(self, date: Time) -> Self {
        Read { back_to: Timestamp::from_secs(date.secs()), ..self }
    }

    /// The events of the next few authors or ids, oldest first.
    ///
    /// A full page is split by author or id before it is paged by date, so that no author's flood
    /// or false date hides another's events.
    pub(super) async fn next(&mut self) -> Result<Option<Vec<Event>>, RelayError> {
        while let Some(filter) = self.parts.pop_front() {
            let values = values(&filter);
            if values <= self.reader.width().min(QUERY_WIDTH) {
                match self.reader.query(filter.clone()).await {
                    Ok(page) if !self.reader.may_be_cut(&page) => {
                        return Ok(Some(oldest_first(page.events)));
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
        mut page: Page,
    ) -> Result<Vec<Event>, RelayError> {
        let mut found = Gathered::default();
        while self.reader.may_be_cut(&page) {
            if found.offered >= self.most.events || found.bytes >= self.most.bytes {
                self.is_full = true;
                break;
            }
            let dates = || page.events.iter().map(|event| event.created_at);
            let Some(oldest) = dates().min().filter(|&it| it >= self.back_to) else { break };
            // The page may end within its oldest second, so the next one starts with that second.
            let until = if dates().any(|date| date > oldest) {
                page.events.retain(|event| event.created_at > oldest);
                oldest
            } else {
                self.crowded = true;
                let Some(earlier) = oldest.as_secs().checked_sub(1) else { break };
                Timestamp::from_secs(earlier)
            };
            found.add(page);
            page = self.reader.query(filter.clone().until(until)).await?;
            page.events.retain(|event| event.created_at <= until);
        }
        found.add(page);
        Ok(oldest_first(found.events))
    }
}

impl Gathered {
    fn add(&mut self, page: Page) {
        self.offered += page.events.len();
        for event in page.events {
            if !is_emptied(&event) && self.ids.insert(event.id) {
                self.bytes += footprint(&event);
                self.events.push(event);
            }
        }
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

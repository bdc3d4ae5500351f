//! Each event is screened as it comes off the socket, before anything keeps it.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use nostr_sdk::prelude::{
    Event, EventId, Filter, Kind, PublicKey, RelayMessage, Signature, SubscriptionId, Timestamp,
};
use serde::Deserialize;

use crate::verify::has_signed_its_id;

/// The largest event that we read: twice the largest that NIP-44 can make.
const MAX_EVENT_BYTES: usize = 192 << 10;

/// A relay may store a few forgeries by mistake. One that sends more on a connection is dropped.
const MAX_FORGED_BYTES: usize = 8 << 20;

/// A forgery counts as at least this large, so that a thousand small ones are too many as well.
const LEAST_FORGERY: usize = 8 << 10;

/// An event as the relay sent it, but empty if it is too large to read.
pub(super) struct Arrival {
    pub(super) event: Event,
    frame_bytes: usize,
    is_oversized: bool,
}

pub(super) enum Frame<'a> {
    Event(SubscriptionId, Box<Arrival>),
    Other(RelayMessage<'a>),
    Unreadable,
}

pub(super) enum Verdict {
    Sound,
    /// A party can sign such an event, so it is not held against the relay.
    Oversized,
    Forged,
}

/// The authors that a request asked for. `None` is anybody.
#[derive(Debug)]
pub(super) struct Authors(Option<BTreeSet<PublicKey>>);

/// The forgeries of one connection.
#[derive(Debug, Default)]
pub(super) struct Screen {
    forged_bytes: AtomicUsize,
}

/// An event without its content and tags.
#[derive(Deserialize)]
struct Heading {
    id: EventId,
    pubkey: PublicKey,
    created_at: Timestamp,
    kind: Kind,
    sig: Signature,
}

/// About how many bytes of memory an event takes. A short tag takes far more than its text.
pub fn footprint(event: &Event) -> usize {
    const TAG: usize = 96;
    const VALUE: usize = 48;
    let values = event.tags.iter().flat_map(|tag| tag.as_slice());
    let tags = event.tags.len() * TAG + values.map(|value| VALUE + value.len()).sum::<usize>();
    size_of::<Event>() + event.content.len() + tags
}

/// An event that is not [sound](Verdict::Sound) keeps its place in a page, so that the reader can
/// tell that the page was full, but has neither content nor tags.
pub fn is_emptied(event: &Event) -> bool {
    event.content.is_empty() && event.tags.is_empty()
}

impl Frame<'_> {
    /// Of an oversized frame it parses only an event's heading, since JSON swells in memory.
    pub(super) fn parse(text: &str) -> Frame<'_> {
        let arrived = |id, event: Event| {
            let is_oversized = text.len().max(footprint(&event)) > MAX_EVENT_BYTES;
            let mut arrival = Arrival { event, frame_bytes: text.len(), is_oversized };
            if is_oversized {
                arrival.empty();
            }
            Frame::Event(id, Box::new(arrival))
        };
        if text.len() > MAX_EVENT_BYTES {
            return match serde_json::from_str(text) {
                Ok(("EVENT", to, Heading { id, pubkey, created_at, kind, sig })) => {
                    arrived(to, Event::new(id, pubkey, created_at, kind, [], "", sig))
                }
                _ => Frame::Unreadable,
            };
        }
        match RelayMessage::from_json(text) {
            Ok(RelayMessage::Event { subscription_id, event }) => {
                arrived(subscription_id.into_owned(), event.into_owned())
            }
            Ok(other) => Frame::Other(other),
            Err(_) => Frame::Unreadable,
        }
    }
}

impl Arrival {
    fn empty(&mut self) {
        (self.event.content, self.event.tags) = Default::default();
    }
}

impl Authors {
    pub(super) fn of(filters: &[Filter]) -> Authors {
        let lists = filters.iter().map(|it| it.authors.as_ref().filter(|list| !list.is_empty()));
        let lists: Option<Vec<_>> = lists.collect();
        Authors(lists.map(|lists| lists.into_iter().flatten().copied().collect()))
    }

    pub(super) fn include(&self, author: &PublicKey) -> bool {
        self.0.as_ref().is_none_or(|authors| authors.contains(author))
    }
}

impl Screen {
    /// Empties an event that is not sound. Anyone can sign a flood with a key of their own, so an
    /// event whose author was not asked for counts as forged.
    pub(super) fn judge(&self, arrival: &mut Arrival, is_asked_for: bool) -> Verdict {
        if is_asked_for && has_signed_its_id(&arrival.event) {
            if arrival.is_oversized {
                return Verdict::Oversized;
            }
            if arrival.event.verify_id() {
                return Verdict::Sound;
            }
        }
        arrival.empty();
        self.forged_bytes.fetch_add(arrival.frame_bytes.max(LEAST_FORGERY), Ordering::Relaxed);
        Verdict::Forged
    }

    pub(super) fn has_had_enough(&self) -> bool {
        self.forged_bytes.load(Ordering::Relaxed) > MAX_FORGED_BYTES
    }
}

//! The stored events that a relay returns for one request, bounded in count and in bytes.

use nostr_sdk::prelude::{Event, Timestamp};

use super::footprint;

/// Several times what we ever ask for.
const MAX_EVENTS: usize = 5_000;
const MAX_BYTES: usize = 4 << 20;

#[derive(Debug, Default)]
pub struct Page {
    /// In the relay's order. Some may be [emptied](super::is_emptied).
    pub events: Vec<Event>,
    bytes: usize,
    /// The date of the newest event that did not fit.
    cut_at: Option<Timestamp>,
}

impl Page {
    /// Whether the relay sent more than fits. The page then has the newest events, as if the relay
    /// had cut it.
    pub fn is_cut(&self) -> bool {
        self.cut_at.is_some()
    }

    pub(super) fn push(&mut self, event: Event) {
        if self.cut_at.is_some_and(|cut_at| event.created_at <= cut_at) {
            return;
        }
        self.bytes += footprint(&event);
        self.events.push(event);
        while (self.events.len() > MAX_EVENTS || self.bytes > MAX_BYTES)
            && let Some(at) =
                (0..self.events.len()).rev().min_by_key(|&at| self.events[at].created_at)
        {
            let oldest = self.events.remove(at);
            self.bytes -= footprint(&oldest);
            self.cut_at = Some(oldest.created_at);
        }
    }
}

#[cfg(test)]
mod tests {
    use nostr_sdk::prelude::{EventBuilder, FinalizeEvent, Keys, Kind};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_page_keeps_all_that_is_newer_than_its_oldest_event_in_whatever_order_they_come(
            sent in prop::collection::vec((0..20u64, 0..192_000usize), 0..90),
        ) {
            let mut event = EventBuilder::new(Kind::TextNote, "").finalize(&Keys::generate()).unwrap();
            let mut page = Page::default();
            for &(date, size) in &sent {
                (event.created_at, event.content) = (date.into(), "A".repeat(size));
                page.push(event.clone());
            }
            prop_assert!(page.events.iter().map(footprint).sum::<usize>() <= MAX_BYTES);
            prop_assert_eq!(page.is_cut(), page.events.len() < sent.len());
            let kept: Vec<_> = page.events.iter().map(|event| event.created_at.as_secs()).collect();
            let is_newer = |date: &u64| Some(date) > kept.iter().min();
            let newer = sent.iter().map(|(date, _)| *date).filter(is_newer);
            prop_assert!(newer.eq(kept.iter().copied().filter(is_newer)));
        }
    }
}

//! The events that one connection has delivered since it was opened, or since NATS last may have
//! lost messages.
//!
//! Opening and forwarding them all at every routine read would keep an idle installation busy. When
//! they are many, each read repeats a share of them, in turn. An event that is new is never passed over.

use std::collections::HashSet;

use nostr_sdk::prelude::EventId;

/// With no more events than this, every read forwards them all.
const FEW: usize = 2_000;

/// With more, each read forwards one of this many shares. At a read every five minutes, that
/// repeats each event hourly.
const SHARES: u8 = 12;

#[derive(Default)]
pub(super) struct Seen {
    /// The events seen before the current read. One that this read does not see is then forgotten.
    earlier: HashSet<EventId>,
    latest: HashSet<EventId>,
    share: u8,
}

impl Seen {
    pub(super) fn note(&mut self, event: EventId) {
        self.latest.insert(event);
    }

    pub(super) fn begin_read(&mut self) {
        self.earlier = std::mem::take(&mut self.latest);
        self.share = (self.share + 1) % SHARES;
    }

    pub(super) fn passes_over(&mut self, event: EventId) -> bool {
        let is_spared = self.earlier.len() > FEW
            && event.as_bytes()[0] % SHARES != self.share
            && self.earlier.contains(&event);
        if is_spared {
            self.note(event);
        }
        is_spared
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn events(numbers: std::ops::Range<usize>) -> Vec<EventId> {
        let event = |number: usize| {
            let mut bytes = [0; 32];
            bytes[..size_of::<usize>()].copy_from_slice(&number.to_le_bytes());
            EventId::from_byte_array(bytes)
        };
        numbers.map(event).collect()
    }

    /// The events that a read opens.
    fn read(seen: &mut Seen, stored: &[EventId]) -> Vec<EventId> {
        seen.begin_read();
        let opened: Vec<_> = stored.iter().copied().filter(|&it| !seen.passes_over(it)).collect();
        opened.iter().for_each(|&event| seen.note(event));
        opened
    }

    #[test]
    fn a_few_events_are_opened_at_every_read() {
        let (mut seen, stored) = (Seen::default(), events(0..FEW));
        assert_eq!(read(&mut seen, &stored), stored);
        assert_eq!(read(&mut seen, &stored), stored);
    }

    #[test]
    fn many_events_are_each_opened_once_in_a_round_of_reads() {
        let (mut seen, mut stored) = (Seen::default(), events(0..3 * FEW));
        read(&mut seen, &stored);
        let reads: Vec<_> = (0..SHARES).map(|_| read(&mut seen, &stored)).collect();
        assert!(reads.iter().all(|opened| opened.len() < stored.len() / 10));
        let mut opened = reads.concat();
        opened.sort();
        stored.sort();
        assert_eq!(opened, stored);
    }

    #[test]
    fn an_event_that_was_missed_or_has_been_away_is_opened_at_once() {
        let (mut seen, stored) = (Seen::default(), events(0..3 * FEW));
        let (away, kept) = stored[100..].split_at(100);
        read(&mut seen, &[away, kept].concat());
        read(&mut seen, kept);
        assert_eq!(read(&mut seen, &stored)[..200], stored[..200]);
    }
}

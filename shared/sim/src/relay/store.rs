//! The relay's stored events, and the indexes that keep a query from scanning them all.

use std::collections::HashMap;
use std::sync::Arc;

use nostr_sdk::prelude::{
    Event, EventId, Filter, Kind, MatchEventOptions, PublicKey, SingleLetterTag,
};

#[derive(Default)]
pub(super) struct Store {
    /// A replaced revision leaves its slot empty.
    slots: Vec<Option<Arc<Event>>>,
    index: HashMap<Key, Vec<usize>>,
    newest: HashMap<(Kind, PublicKey, String), usize>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Id(EventId),
    Author(PublicKey),
    Kind(Kind),
    Tag(SingleLetterTag, String),
}

impl Store {
    /// Stores `event` in place of its older revision. False if a newer one is already held.
    pub(super) fn save(&mut self, event: &Arc<Event>) -> bool {
        if let Some(address) = address(event) {
            if let Some(slot) = self.newest.get(&address).and_then(|&at| self.slots.get_mut(at)) {
                // Events sort newest first, then by id: NIP-01's order of precedence.
                if slot.as_ref().is_some_and(|held| held <= event) {
                    return false;
                }
                *slot = None;
            }
            self.newest.insert(address, self.slots.len());
        }
        self.append(event);
        true
    }

    /// Stores `event` beside whatever is held.
    pub(super) fn append(&mut self, event: &Arc<Event>) {
        let tags = letter_tags(event).map(|(letter, value)| Key::Tag(letter, value.to_owned()));
        let fields = [Key::Id(event.id), Key::Author(event.pubkey), Key::Kind(event.kind)];
        for key in fields.into_iter().chain(tags) {
            self.index.entry(key).or_default().push(self.slots.len());
        }
        self.slots.push(Some(Arc::clone(event)));
    }

    /// What matches any filter, newest first, with at most `cap` events for each filter.
    pub(super) fn query(&self, filters: &[Filter], cap: Option<usize>) -> Vec<Arc<Event>> {
        let mut found = Vec::new();
        for filter in filters {
            let mut hits: Vec<_> = (self.candidates(filter).into_iter())
                .filter_map(|at| Some((self.slots.get(at)?.as_ref()?, at)))
                .filter(|(event, _)| matches(filter, event))
                .collect();
            hits.sort_unstable();
            hits.dedup_by_key(|(_, at)| *at);
            hits.truncate(filter.limit.into_iter().chain(cap).min().unwrap_or(usize::MAX));
            found.append(&mut hits);
        }
        found.sort();
        found.dedup_by_key(|(_, at)| *at);
        found.into_iter().map(|(event, _)| Arc::clone(event)).collect()
    }

    /// The slots that the filter's most selective condition allows.
    fn candidates(&self, filter: &Filter) -> Vec<usize> {
        let mut conditions: Vec<Vec<Key>> = vec![
            filter.ids.iter().flatten().copied().map(Key::Id).collect(),
            filter.authors.iter().flatten().copied().map(Key::Author).collect(),
            filter.kinds.iter().flatten().copied().map(Key::Kind).collect(),
        ];
        for (letter, values) in &filter.generic_tags {
            conditions.push(values.iter().map(|value| Key::Tag(*letter, value.clone())).collect());
        }
        let narrowest = (conditions.iter().filter(|keys| !keys.is_empty()))
            .map(|keys| keys.iter().filter_map(|key| self.index.get(key)).collect::<Vec<_>>())
            .min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        match narrowest {
            Some(lists) => lists.into_iter().flatten().copied().collect(),
            None => (0..self.slots.len()).collect(),
        }
    }
}

pub(super) fn matches(filter: &Filter, event: &Event) -> bool {
    // The library's tag test walks all of a filter's values; this one looks them up.
    filter.match_event(event, MatchEventOptions { tags: false, ..MatchEventOptions::new() })
        && filter.generic_tags.iter().all(|(wanted, values)| {
            letter_tags(event).any(|(letter, value)| letter == *wanted && values.contains(value))
        })
}

fn letter_tags(event: &Event) -> impl Iterator<Item = (SingleLetterTag, &str)> {
    event.tags.iter().filter_map(|tag| Some((tag.single_letter_tag()?, tag.content()?)))
}

fn address(event: &Event) -> Option<(Kind, PublicKey, String)> {
    if event.kind.is_addressable() {
        return Some((event.kind, event.pubkey, event.tags.identifier().unwrap_or_default()));
    }
    event.kind.is_replaceable().then(|| (event.kind, event.pubkey, String::new()))
}

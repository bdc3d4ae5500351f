//! Version 0.1.0 stored no keys. But it stored the ids of the node's events, which the relays may
//! still hold, and each message that was sealed and not yet sent.

use std::time::Duration;

use futures::future::join_all;
use nostr_sdk::prelude::{Event, EventId, Filter, Keys, Kind, RelayUrl};
use tregua_domain::identity::KeyRecords;
use tregua_domain::{PubKey, Recipient};
use tregua_mostro::relay::Connection;
use tregua_mostro::{Channel, DISPUTE, pub_key};

use super::{Claim, Comparison};

const RELAY_WAIT: Duration = Duration::from_secs(10);

impl Claim {
    /// The newest trace counts, as the keys may have been changed long ago.
    pub(super) async fn compare_traces(&self, records: &KeyRecords) -> Comparison {
        if records.node_events.is_empty() && records.sealed.is_none() {
            return Comparison::Empty;
        }
        // A process with no key may have no way to the relays either.
        let Some(keys) = &self.keys else { return Comparison::Undecided };
        let ids = records.node_events.iter().map(|id| EventId::from_byte_array(id.0)).collect();
        let fetched = self.fetch(keys, ids).await;
        let events = fetched.as_deref().unwrap_or_default();
        let to_us = events.iter().rfind(|event| event.kind == Kind::PrivateDirectMessage);
        let own = to_us.and_then(|event| event.tags.public_keys().next()).map(pub_key);
        let by_relays = events.last().map(|newest| self.compare_keys(pub_key(newest.pubkey), own));
        let by_seal = records.sealed.filter(|_| own.is_none()).map(|it| compare_seal(keys, it));
        let shown = [by_relays, by_seal].into_iter().flatten();
        let unshown = if fetched.is_some() { Comparison::Unproven } else { Comparison::Undecided };
        match shown.min_by_key(|&comparison| comparison == Comparison::Same) {
            Some(Comparison::Same) if fetched.is_none() => Comparison::Undecided,
            comparison => comparison.unwrap_or(unshown),
        }
    }

    /// The node's events with these ids, oldest first. `None` if no relay answers.
    async fn fetch(&self, keys: &Keys, ids: Vec<EventId>) -> Option<Vec<Event>> {
        if ids.is_empty() {
            return Some(Vec::new());
        }
        let filter = Filter::new().ids(ids.clone()).kinds([DISPUTE, Kind::PrivateDirectMessage]);
        let pages = self.relays.iter().map(|url| page(url, keys, filter.clone()));
        let pages: Vec<_> = join_all(pages).await.into_iter().flatten().collect();
        let has_answer = !pages.is_empty();
        let mut events = pages.concat();
        events.retain(|event| {
            let is_nodes = event.kind == DISPUTE || event.kind == Kind::PrivateDirectMessage;
            is_nodes && ids.contains(&event.id) && event.verify().is_ok()
        });
        events.sort_by_key(|event| event.created_at);
        has_answer.then_some(events)
    }
}

async fn page(url: &RelayUrl, keys: &Keys, filter: Filter) -> Option<Vec<Event>> {
    let fetch = async { Connection::open(url, keys).await?.fetch(filter).await };
    tokio::time::timeout(RELAY_WAIT, fetch).await.ok()?.ok()
}

/// A message to a party is signed with a key that is derived from ours and theirs.
fn compare_seal(keys: &Keys, (to, signer): (Recipient, PubKey)) -> Comparison {
    let (ours, right) = match to {
        Recipient::Party { key, .. } => {
            (Channel::derive(keys, key).ok().map(|it| it.author()), None)
        }
        _ => (Some(keys.public_key()), Some(signer)),
    };
    if ours.map(pub_key) == Some(signer) { Comparison::Same } else { Comparison::OtherKey(right) }
}

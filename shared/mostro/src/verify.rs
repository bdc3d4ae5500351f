//! Checking an event's id and signature.
//!
//! One event is checked many times: from each relay, by the socket and by its decoder, and at each
//! read of a relay's store. A signature is slow to check, so the process remembers the good ones.

use std::num::NonZeroUsize;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use lru::LruCache;
use nostr_sdk::prelude::Event;
use sha2::{Digest, Sha256};

/// About 3 MB of them.
const REMEMBERED: NonZeroUsize = NonZeroUsize::new(32_768).unwrap();

/// Whether the event's author has signed it as it stands.
pub(crate) fn is_authentic(event: &Event) -> bool {
    event.verify_id() && has_signed_its_id(event)
}

/// This alone does not show that the id is the hash of the content.
pub(crate) fn has_signed_its_id(event: &Event) -> bool {
    if good_signatures().get(&fingerprint(event)).is_some() {
        return true;
    }
    let is_good = event.verify_signature();
    if is_good {
        remember(event);
    }
    is_good
}

/// Only for an event whose signature has been checked. `nostr-sdk` checks each one that it makes.
pub(crate) fn remember(event: &Event) {
    good_signatures().put(fingerprint(event), ());
}

fn fingerprint(event: &Event) -> [u8; 32] {
    let hash = Sha256::new().chain_update(event.id.as_bytes());
    hash.chain_update(event.pubkey.as_bytes()).chain_update(event.sig.as_bytes()).finalize().into()
}

fn good_signatures() -> MutexGuard<'static, LruCache<[u8; 32], ()>> {
    static GOOD: LazyLock<Mutex<LruCache<[u8; 32], ()>>> =
        LazyLock::new(|| Mutex::new(LruCache::sparse(REMEMBERED)));
    GOOD.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use nostr_sdk::prelude::{EventBuilder, FinalizeEvent, Keys, Kind};

    use super::*;

    #[test]
    fn a_remembered_event_vouches_for_no_altered_copy() {
        let note = |text| EventBuilder::new(Kind::TextNote, text).finalize(&Keys::generate());
        let (real, other) = (note("real").unwrap(), note("other").unwrap());
        assert!(is_authentic(&real) && is_authentic(&other) && is_authentic(&real));

        let mut copies = [(); 4].map(|()| real.clone());
        copies[0].content = other.content.clone();
        (copies[1].id, copies[2].pubkey, copies[3].sig) = (other.id, other.pubkey, other.sig);
        // Twice, in case a refusal is remembered as a pass.
        assert!(!copies.iter().chain(&copies).any(is_authentic));
        assert!(!copies[1..].iter().any(has_signed_its_id));
    }
}

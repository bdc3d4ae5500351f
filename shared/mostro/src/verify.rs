//! Checking an event's id and signature.
//!
//! One event is checked many times: from each relay, by the socket and by its decoder, and at each
//! read of a relay's store. A signature is slow to check, so the process remembers the good ones.

use std::num::NonZeroUsize;
use std::sync::{LazyLock, Mutex, PoisonError};

use lru::LruCache;
use nostr_sdk::prelude::Event;
use sha2::{Digest, Sha256};

/// About 3 MB of them.
const REMEMBERED: NonZeroUsize = NonZeroUsize::new(32_768).unwrap();

/// Each is a hash of an id, a key and a signature.
static GOOD_SIGNATURES: LazyLock<Mutex<LruCache<[u8; 32], ()>>> =
    LazyLock::new(|| Mutex::new(LruCache::sparse(REMEMBERED)));

/// Whether the event's author has signed it as it stands.
pub(crate) fn is_authentic(event: &Event) -> bool {
    event.verify_id() && has_signed_its_id(event)
}

/// This alone does not show that the id is the hash of the content.
pub(crate) fn has_signed_its_id(event: &Event) -> bool {
    let good = || GOOD_SIGNATURES.lock().unwrap_or_else(PoisonError::into_inner);
    let claim = Sha256::new().chain_update(event.id.as_bytes());
    let claim = claim.chain_update(event.pubkey.as_bytes()).chain_update(event.sig.as_bytes());
    let claim = claim.finalize().into();
    if good().get(&claim).is_some() {
        return true;
    }
    let is_good = event.verify_signature();
    if is_good {
        good().put(claim, ());
    }
    is_good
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

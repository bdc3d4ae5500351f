//! Reads of a dispute's channels that outlast the question that began them, as on a slow relay.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use nostr_sdk::prelude::RelayUrl;
use tregua_domain::{DisputeId, Time};

use crate::lock;

/// From its start, a read counts for this long: a relay's time to answer, and session's to ask again.
pub(crate) const COUNTS_FOR: Duration = Duration::from_mins(1);

/// The steady clock stops while the machine sleeps, and the wall clock does not.
const MOST_DRIFT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// What the relay holds is on its way to session.
    Shown,
    Failed,
    TooSlow,
}

pub(crate) type Read = Shared<BoxFuture<'static, Outcome>>;

/// By dispute, relay, and the moment that session waited on when the read began.
#[derive(Default)]
pub(crate) struct Rereads(Mutex<BTreeMap<(DisputeId, RelayUrl, Time), Kept>>);

struct Kept {
    began: Began,
    read: Read,
}

#[derive(Clone, Copy)]
pub(crate) struct Began(Instant, SystemTime);

impl Began {
    pub(crate) fn now() -> Began {
        Began(Instant::now(), SystemTime::now())
    }

    /// Whether it was a short while ago, with no sleep since.
    pub(crate) fn is_recent(self) -> bool {
        let steady = self.0.elapsed();
        steady < COUNTS_FOR && self.1.elapsed().is_ok_and(|wall| wall.abs_diff(steady) < MOST_DRIFT)
    }
}

impl Rereads {
    /// The read that was begun for the same moment, if it can still count.
    pub(crate) fn find(
        &self,
        dispute: DisputeId,
        url: &RelayUrl,
        after: Time,
    ) -> Option<(Began, Read)> {
        let mut all = lock(&self.0);
        all.retain(|_, kept| kept.began.is_recent());
        let kept = all.get(&(dispute, url.clone(), after))?;
        let has_failed = kept.read.clone().now_or_never().is_some_and(|it| it != Outcome::Shown);
        (!has_failed).then(|| (kept.began, kept.read.clone()))
    }

    pub(crate) fn keep(
        &self,
        dispute: DisputeId,
        url: &RelayUrl,
        after: Time,
        began: Began,
        read: Read,
    ) {
        lock(&self.0).insert((dispute, url.clone(), after), Kept { began, read });
    }

    /// A read counts once.
    pub(crate) fn forget(&self, dispute: DisputeId, after: Time) {
        lock(&self.0).retain(|key, _| (key.0, key.2) != (dispute, after));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_counts_only_for_its_own_moment_and_not_after_a_sleep() {
        let (url, due) = (RelayUrl::parse("wss://relay.example").unwrap(), Time::from_secs(100));
        let counts = |began, outcome, after| {
            let (rereads, read) =
                (Rereads::default(), std::future::ready(outcome).boxed().shared());
            rereads.keep(DisputeId::NONE, &url, due, began, read);
            rereads.find(DisputeId::NONE, &url, after).is_some()
        };
        let now @ Began(steady, wall) = Began::now();
        assert!(counts(now, Outcome::Shown, due));
        assert!(!counts(now, Outcome::Shown, Time::from_secs(101)));
        assert!(!counts(now, Outcome::Failed, due));
        assert!(!counts(Began(steady, wall - Duration::from_secs(10)), Outcome::Shown, due));
        let long_ago = Began(steady.checked_sub(COUNTS_FOR).unwrap(), wall - COUNTS_FOR);
        assert!(!counts(long_ago, Outcome::Shown, due));
    }
}

//! The ways in which a relay can be slow, strict or faulty.

use std::sync::Arc;
use std::time::Duration;

use nostr_sdk::prelude::Event;

/// The default is a perfect relay. None of these affects in-process actors.
#[derive(Clone, Default)]
pub struct RelayOptions {
    /// Half is added to each frame in each direction. Frames overlap, as on a real link.
    pub round_trip: Duration,
    /// A connection's frames are handled one at a time, and each takes this long.
    pub time_a_frame: Duration,
    /// A `REQ` past this many on one connection is [refused](crate::Relay::refuse_with).
    pub max_subscriptions: Option<usize>,
    /// A filter with more ids, authors and tag values than this is refused likewise.
    pub max_filter_values: Option<usize>,
    /// Each filter's stored results are cut to this many, silently.
    pub max_results: Option<usize>,
    pub rate_limit: Option<RateLimit>,
    /// `REQ` and `EVENT` need NIP-42 authentication, by any key.
    pub require_auth: bool,
    /// Matching events get `OK false blocked:`.
    pub refuse: Option<EventRule>,
    /// Events are accepted, but the `OK` is never sent.
    pub lose_ok: bool,
    /// Every delivery is sent twice.
    pub duplicate_deliveries: bool,
    /// Each live delivery is held for a random time up to this, so later ones overtake it.
    pub reorder_within: Option<Duration>,
    /// Sockets stay open, but no frame, ping or handshake is answered until this is cleared.
    pub hang: bool,
}

/// A connection's events past `events` in one window of `per` get `OK false rate-limited:`.
#[derive(Clone, Copy, Debug)]
pub struct RateLimit {
    pub events: usize,
    pub per: Duration,
}

/// A test on events.
#[derive(Clone)]
pub struct EventRule(Arc<dyn Fn(&Event) -> bool + Send + Sync>);

impl EventRule {
    pub fn new(matches: impl Fn(&Event) -> bool + Send + Sync + 'static) -> Self {
        Self(Arc::new(matches))
    }

    pub(super) fn matches(&self, event: &Event) -> bool {
        (self.0)(event)
    }
}

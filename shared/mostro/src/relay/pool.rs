//! The configured relays and those that the node announces, each kept connected by its own task.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use nostr_sdk::prelude::{Event, Keys, PublicKey, RelayUrl};
use tokio::sync::{mpsc, watch};
use tokio::time::{Instant, sleep, timeout_at};
use tokio_util::task::AbortOnDropHandle;
use tregua_domain::Time;
use tregua_domain::time::{backoff, jitter};
use tregua_telemetry::metrics;

use super::probe::about;
use super::{Connection, RelayError};
use crate::{NodeInfo, announced_relays, dated};

const MAX_ANNOUNCED: usize = 8;

const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(5);

/// The longest back-off for a relay that connects but refuses our requests. It is long because each
/// new connection reads the whole backlog.
const LONGEST_RETRY_AFTER_REFUSAL: Duration = Duration::from_mins(1);

/// A connection that lasts this long clears the count of failures.
const STABLE: Duration = Duration::from_mins(1);

/// How long the other relays have to supply the node's settings when the first has none.
const INFO_GRACE: Duration = Duration::from_secs(2);

/// Cheap to clone. Nothing connects until [`Pool::run`].
#[derive(Clone)]
pub struct Pool {
    keys: Keys,
    node: PublicKey,
    configured: Arc<[RelayUrl]>,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    links: BTreeMap<RelayUrl, Link>,
    info: Option<NodeInfo>,
    relay_list_at: Option<Time>,
    first_up: Option<Instant>,
    /// The relays that do not count towards readiness, even while they are connected.
    failing: HashSet<RelayUrl>,
}

enum Link {
    Untried,
    /// Connected, and it has answered our query about the node.
    Up(Connection),
    Down,
}

impl Pool {
    pub fn new(keys: Keys, node: PublicKey, relays: Vec<RelayUrl>) -> Pool {
        let links = relays.iter().map(|url| (url.clone(), Link::Untried)).collect();
        let state = watch::Sender::new(State { links, ..State::default() });
        Pool { keys, node, configured: relays.into(), state }
    }

    /// Keeps every relay connected, and `ready` true while any is that is not
    /// [failing](Pool::set_failing). `serve` runs for the life of each connection;
    /// when it returns, the connection is made anew.
    pub async fn run<F>(
        &self,
        ready: &watch::Sender<bool>,
        serve: impl Fn(Connection) -> F + Clone + Send + Sync + 'static,
    ) -> Infallible
    where
        F: Future<Output = RelayError> + Send + 'static,
    {
        let mut changes = self.state.subscribe();
        let mut tasks = HashMap::new();
        loop {
            let urls: Vec<_> = changes.borrow_and_update().links.keys().cloned().collect();
            tasks.retain(|url, _| urls.contains(url));
            for url in urls {
                tasks.entry(url.clone()).or_insert_with(|| {
                    AbortOnDropHandle::new(tokio::spawn(self.clone().keep(url, serve.clone())))
                });
            }
            let up = self.state.borrow().is_ready();
            ready.send_if_modified(|ready| std::mem::replace(ready, up) != up);
            let _ = changes.changed().await;
        }
    }

    pub fn connections(&self) -> Vec<Connection> {
        self.state.borrow().connections().cloned().collect()
    }

    /// Says whether a relay fails its user's requests. That outlasts the connection: a relay that
    /// accepts each new one, and then refuses what matters, must not look healthy.
    pub fn set_failing(&self, url: &RelayUrl, failing: bool) {
        self.state.send_if_modified(|state| match failing {
            true => state.failing.insert(url.clone()),
            false => state.failing.remove(url),
        });
    }

    /// Waits until the node's settings call for a [warning](crate::Escrow::warning), and returns it.
    pub async fn node_warning(&self) -> Option<&'static str> {
        let warning = |state: &State| state.info.as_ref()?.escrow.warning();
        warning(&*self.state.subscribe().wait_for(|state| warning(state).is_some()).await.ok()?)
    }

    /// Waits until some relay is connected.
    pub async fn connected(&self) {
        self.until(|state| state.connections().next().is_some()).await;
    }

    /// Waits until `url` is down, or no longer in the pool.
    pub async fn down(&self, url: &RelayUrl) {
        self.until(|state| matches!(state.links.get(url), Some(Link::Down) | None)).await;
    }

    pub fn urls(&self) -> Vec<RelayUrl> {
        self.state.borrow().links.keys().cloned().collect()
    }

    /// The node's newest settings. Just after the start, it waits a moment for a relay to have them.
    pub async fn node_info(&self) -> Option<NodeInfo> {
        let grace_ends = self.state.borrow().first_up? + INFO_GRACE;
        let untried = |link: &Link| matches!(link, Link::Untried);
        let known = self.until(|state| state.info.is_some() || !state.links.values().any(untried));
        let _ = timeout_at(grace_ends, known).await;
        self.state.borrow().info.clone()
    }

    async fn until(&self, holds: impl FnMut(&State) -> bool) {
        let _ = self.state.subscribe().wait_for(holds).await;
    }

    async fn keep<F>(self, url: RelayUrl, serve: impl Fn(Connection) -> F + Sync)
    where
        F: Future<Output = RelayError>,
    {
        let (mut failures, mut last_error) = (0, None);
        loop {
            let began = Instant::now();
            let error = match Connection::open(&url, &self.keys).await {
                Ok(connection) => {
                    let Err(error) = self.attend(&connection, &serve).await;
                    connection.close();
                    error
                }
                Err(error) => error,
            };
            self.set(&url, Link::Down);
            metrics::relay_failed(url.host().filter(|_| self.configured.contains(&url)));
            if last_error.as_ref() != Some(&error) || began.elapsed() >= STABLE {
                tracing::warn!(relay = %url, %error, "a relay is down; reconnecting");
            }
            failures = if began.elapsed() >= STABLE { 0 } else { failures + 1 };
            let longest = match error {
                RelayError::Unreachable(_) | RelayError::Disconnected => LONGEST_RETRY,
                _ => LONGEST_RETRY_AFTER_REFUSAL,
            };
            last_error = Some(error);
            sleep(jitter(backoff(FIRST_RETRY, failures, longest), fastrand::u64(..))).await;
        }
    }

    async fn attend<F>(
        &self,
        connection: &Connection,
        serve: &impl Fn(Connection) -> F,
    ) -> Result<Infallible, RelayError>
    where
        F: Future<Output = RelayError>,
    {
        let (live, mut news) = mpsc::channel(16);
        let (stored, subscription) = connection.subscribe(&[about(self.node)], &live).await?;
        stored.iter().for_each(|event| self.learn(event));
        self.set(connection.url(), Link::Up(connection.clone()));
        let follow = async {
            while let Some(event) = news.recv().await {
                self.learn(&event);
            }
            RelayError::Disconnected
        };
        Err(tokio::select! {
            error = connection.lost() => error,
            error = subscription.ended() => error,
            error = follow => error,
            error = serve(connection.clone()) => error,
        })
    }

    fn set(&self, url: &RelayUrl, link: Link) {
        self.state.send_modify(|state| {
            if matches!(link, Link::Up(_)) {
                state.first_up.get_or_insert_with(Instant::now);
            }
            if let Some(known) = state.links.get_mut(url) {
                *known = link;
            }
        });
    }

    fn learn(&self, event: &Event) {
        let at = Some(dated(event));
        if let Ok(info) = NodeInfo::decode(event, self.node) {
            self.state.send_modify(|state| {
                if at >= state.info.as_ref().map(|known| known.at) {
                    state.info = Some(info);
                }
            });
        } else if let Ok(urls) = announced_relays(event, self.node) {
            self.state.send_modify(|state| {
                if at >= state.relay_list_at {
                    state.relay_list_at = at;
                    state.announce(urls, &self.configured);
                }
            });
        }
    }
}

impl State {
    fn is_ready(&self) -> bool {
        self.connections().any(|connection| !self.failing.contains(connection.url()))
    }

    fn connections(&self) -> impl Iterator<Item = &Connection> {
        self.links.values().filter_map(|link| match link {
            Link::Up(connection) => Some(connection),
            Link::Untried | Link::Down => None,
        })
    }

    /// The node lists only the relays that it reaches at the moment, so one that leaves the list
    /// is kept until its place is needed.
    fn announce(&mut self, mut urls: Vec<RelayUrl>, configured: &[RelayUrl]) {
        urls.retain(|url| !configured.contains(url));
        urls.truncate(MAX_ANNOUNCED);
        let mut spare = MAX_ANNOUNCED - urls.len();
        self.links.retain(|url, _| {
            let listed = configured.contains(url) || urls.contains(url);
            listed || spare.checked_sub(1).map(|left| spare = left).is_some()
        });
        for url in urls {
            self.links.entry(url).or_insert(Link::Untried);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn urls(numbers: std::ops::Range<u32>) -> Vec<RelayUrl> {
        numbers.map(|n| RelayUrl::parse(&format!("wss://{n}.example")).unwrap()).collect()
    }

    #[test]
    fn announced_relays_are_bounded_and_never_displace_a_configured_one() {
        let configured = urls(0..1);
        let mut state = State::default();
        state.links.insert(configured[0].clone(), Link::Down);
        state.announce(urls(1..3), &configured);
        state.announce(urls(3..4), &configured);
        assert_eq!(state.links.len(), 4, "one that leaves the list is kept while there is room");

        state.announce(urls(10..100), &configured);
        assert_eq!(state.links.len(), 1 + MAX_ANNOUNCED);
        assert!([urls(0..1), urls(10..18)].concat().iter().all(|u| state.links.contains_key(u)));
    }
}

//! Takes each subscription's frames from the socket to its owner, in order and without loss.
//!
//! `nostr-sdk` would broadcast them, and skip some in silence when a reader falls behind. Here a
//! slow reader stops the socket instead.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use nostr_sdk::prelude::{Event, Filter, RelayMessage, RelayUrl, SubscriptionId};
use tokio::sync::{SetOnce, mpsc, oneshot};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::error::shown;
use super::screen::{Arrival, Authors, Frame, Screen, Verdict};
use super::{Page, RelayError};

/// The first live subscriptions follow the node. Any relay has room for this many.
const ALWAYS_GRANTED: usize = 2;

/// How many different notices of one connection are logged, and how many answers are remembered.
const MAX_REMEMBERED: usize = 32;

pub(super) type Stored = Result<Page, RelayError>;

/// The relay's words, once a `NOTICE` may have refused the request.
pub(super) type Noticed = Arc<SetOnce<RelayError>>;

#[derive(Debug)]
pub(super) struct Routes {
    url: RelayUrl,
    /// Cancelled when the connection ends.
    pub(super) lost: CancellationToken,
    /// Set if we ended it, for what the relay sent.
    fault: SetOnce<RelayError>,
    routes: Mutex<HashMap<SubscriptionId, Route>>,
    screen: Screen,
    /// When we first asked something of the relay after its last frame.
    asked_at: Mutex<Option<Instant>>,
    held_up: AtomicBool,
    /// The latest requests to get their `EOSE`, newest first.
    answered: Mutex<VecDeque<SubscriptionId>>,
    logged: Mutex<HashSet<String>>,
}

#[derive(Debug)]
struct Route {
    /// Until `EOSE`.
    stored: Option<(Page, oneshot::Sender<Stored>)>,
    authors: Authors,
    live: Option<mpsc::Sender<Event>>,
    ended: CancellationToken,
    noticed: Noticed,
    may_be_excess: bool,
}

impl Routes {
    pub(super) fn new(url: RelayUrl) -> Routes {
        Routes {
            url,
            lost: CancellationToken::new(),
            fault: SetOnce::new(),
            routes: Mutex::default(),
            screen: Screen::default(),
            asked_at: Mutex::default(),
            held_up: AtomicBool::new(false),
            answered: Mutex::default(),
            logged: Mutex::default(),
        }
    }

    /// Returns where the stored events will arrive, and a token for the subscription's end.
    pub(super) fn add(
        &self,
        id: SubscriptionId,
        filters: &[Filter],
        live: Option<mpsc::Sender<Event>>,
        noticed: Noticed,
    ) -> (oneshot::Receiver<Stored>, CancellationToken) {
        let ((reply, stored), ended) = (oneshot::channel(), self.lost.child_token());
        let mut routes = self.routes();
        let open = routes.values().filter(|route| route.live.is_some()).count();
        let (waiting, may_be_excess) = (Some((Page::default(), reply)), open >= ALWAYS_GRANTED);
        let authors = Authors::of(filters);
        routes.insert(
            id,
            Route { stored: waiting, authors, live, ended: ended.clone(), noticed, may_be_excess },
        );
        (stored, ended)
    }

    /// False if the relay has closed it already.
    pub(super) fn remove(&self, id: &SubscriptionId) -> bool {
        self.routes().remove(id).is_some()
    }

    /// Whether some stored event has come for a request that still waits for its `EOSE`.
    pub(super) fn is_being_served(&self, id: &SubscriptionId) -> bool {
        let routes = self.routes();
        routes
            .get(id)
            .and_then(|route| route.stored.as_ref())
            .is_some_and(|it| !it.0.events.is_empty())
    }

    /// Whether the socket waits for one of our readers, so that silence is not the relay's fault.
    pub(super) fn is_held_up(&self) -> bool {
        self.held_up.load(Ordering::Relaxed)
    }

    /// Notes that the relay owes us an answer.
    pub(super) fn asked(&self) {
        lock(&self.asked_at).get_or_insert_with(Instant::now);
    }

    /// Notes that some frame has come.
    pub(super) fn heard(&self) {
        *lock(&self.asked_at) = None;
    }

    /// How long the relay has owed an answer, and sent nothing at all.
    pub(super) fn silence(&self) -> Duration {
        let asked_at = lock(&self.asked_at).filter(|_| !self.is_held_up());
        asked_at.map_or(Duration::ZERO, |at| at.elapsed())
    }

    /// Ends the connection for what the relay has sent.
    pub(super) fn refuse(&self, cause: &str) {
        let _ = self.fault.set(RelayError::Refused(cause.into()));
        self.lost.cancel();
    }

    /// Why the connection has ended.
    pub(super) fn loss(&self) -> RelayError {
        self.fault.get().cloned().unwrap_or(RelayError::Disconnected)
    }

    /// False for a message that is not about a subscription.
    pub(super) async fn take(&self, frame: &str) -> bool {
        match Frame::parse(frame) {
            Frame::Event(id, arrival) => {
                if let Some((live, event)) = self.store(&id, *arrival) {
                    self.held_up.store(true, Ordering::Relaxed);
                    let _ = live.send(event).await;
                    self.heard();
                    self.held_up.store(false, Ordering::Relaxed);
                }
            }
            Frame::Other(RelayMessage::EndOfStoredEvents(id)) => {
                let stored = self.routes().get_mut(&id).and_then(|route| route.stored.take());
                if let Some((page, reply)) = stored {
                    let _ = reply.send(Ok(page));
                }
                let mut answered = lock(&self.answered);
                answered.truncate(MAX_REMEMBERED);
                answered.push_front(id.into_owned());
            }
            Frame::Other(RelayMessage::Closed { subscription_id, message }) => {
                let Some(route) = self.routes().remove(&subscription_id) else { return true };
                if let Some((_, reply)) = route.stored {
                    let _ = reply.send(Err(RelayError::refusal(&message)));
                }
                route.ended.cancel();
            }
            Frame::Other(RelayMessage::Notice(text)) => self.notice(&text),
            Frame::Other(_) => return false,
            Frame::Unreadable => {}
        }
        true
    }

    /// A `NOTICE` names no subscription, so a refusal may be of any request that has had no answer.
    fn notice(&self, text: &str) {
        let refusal = RelayError::of_notice(text);
        self.log(shown(text), refusal.is_some());
        let Some(refusal) = refusal else { return };
        let is_full = matches!(refusal, RelayError::TooManySubscriptions(_));
        // strfry serves an excess subscription's stored events first, and refuses it after `EOSE`.
        let last = if is_full { lock(&self.answered).pop_front() } else { None };
        for (id, route) in self.routes().iter_mut() {
            if route.stored.as_ref().is_some_and(|(page, _)| page.events.is_empty()) {
                match route.stored.take_if(|_| is_full) {
                    Some((_, reply)) => drop(reply.send(Err(refusal.clone()))),
                    None => drop(route.noticed.set(refusal.clone())),
                }
            } else if route.may_be_excess && last.as_ref() == Some(id) {
                let _ = route.noticed.set(refusal.clone());
                route.ended.cancel();
            }
        }
    }

    fn log(&self, notice: String, is_refusal: bool) {
        let mut logged = lock(&self.logged);
        // Other notices may use only half of the limit, so that a refusal is still logged.
        let room = if is_refusal { MAX_REMEMBERED } else { MAX_REMEMBERED / 2 };
        if logged.len() >= room || !logged.insert(notice.clone()) {
            return;
        }
        match is_refusal {
            true => tracing::warn!(relay = %self.url, %notice, "a relay refused a request"),
            false => tracing::info!(relay = %self.url, %notice, "a relay sent a notice"),
        }
    }

    /// Keeps a stored event. A sound live one is returned, with where it should go.
    fn store(
        &self,
        id: &SubscriptionId,
        mut arrival: Arrival,
    ) -> Option<(mpsc::Sender<Event>, Event)> {
        let is_asked_for = self.routes().get(id)?.authors.include(&arrival.event.pubkey);
        let verdict = self.screen.judge(&mut arrival, is_asked_for);
        if self.screen.has_had_enough() {
            self.refuse("it answers with forged events");
        }
        let mut routes = self.routes();
        let route = routes.get_mut(id)?;
        match (&mut route.stored, verdict) {
            (Some((page, _)), _) => page.push(arrival.event),
            (None, Verdict::Sound) => return Some((route.live.clone()?, arrival.event)),
            (None, Verdict::Oversized | Verdict::Forged) => {}
        }
        None
    }

    fn routes(&self) -> MutexGuard<'_, HashMap<SubscriptionId, Route>> {
        lock(&self.routes)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

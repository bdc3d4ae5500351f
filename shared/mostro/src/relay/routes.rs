//! Takes each subscription's frames from the socket to its owner, in order and without loss.
//!
//! `nostr-sdk` would broadcast them, and skip some in silence when a reader falls behind. Here a
//! slow reader stops the socket instead.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nostr_sdk::prelude::{Event, RelayMessage, SubscriptionId};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::RelayError;

/// Twice the largest event that NIP-44 can make.
const MAX_EVENT_BYTES: usize = 192 << 10;

/// Several times what we ever ask for.
const MAX_STORED: usize = 5_000;

pub(super) type Stored = Result<Vec<Event>, RelayError>;

#[derive(Debug, Default)]
pub(super) struct Routes {
    /// Cancelled when the connection ends.
    pub(super) lost: CancellationToken,
    routes: Mutex<HashMap<SubscriptionId, Route>>,
    held_up: AtomicBool,
}

#[derive(Debug)]
struct Route {
    /// Until `EOSE`.
    stored: Option<(Vec<Event>, oneshot::Sender<Stored>)>,
    live: Option<mpsc::Sender<Event>>,
    ended: CancellationToken,
}

impl Routes {
    /// Returns where the stored events will arrive, and a token for the subscription's end.
    pub(super) fn add(
        &self,
        id: SubscriptionId,
        live: Option<mpsc::Sender<Event>>,
    ) -> (oneshot::Receiver<Stored>, CancellationToken) {
        let ((reply, stored), ended) = (oneshot::channel(), self.lost.child_token());
        let route = Route { stored: Some((Vec::new(), reply)), live, ended: ended.clone() };
        self.routes().insert(id, route);
        (stored, ended)
    }

    /// False if the relay has closed it already.
    pub(super) fn remove(&self, id: &SubscriptionId) -> bool {
        self.routes().remove(id).is_some()
    }

    /// Whether the socket waits for one of our readers, so that silence is not the relay's fault.
    pub(super) fn is_held_up(&self) -> bool {
        self.held_up.load(Ordering::Relaxed)
    }

    /// False for a frame that is not about a subscription.
    pub(super) async fn take(&self, frame: &str) -> bool {
        match RelayMessage::from_json(frame) {
            Ok(RelayMessage::Event { subscription_id, event }) => {
                let mut event = event.into_owned();
                if frame.len() > MAX_EVENT_BYTES {
                    // Emptied, it fails every check, yet still counts towards a full page.
                    (event.content, event.tags) = Default::default();
                }
                if let Some((live, event)) = self.store(&subscription_id, event) {
                    self.held_up.store(true, Ordering::Relaxed);
                    let _ = live.send(event).await;
                    self.held_up.store(false, Ordering::Relaxed);
                }
            }
            Ok(RelayMessage::EndOfStoredEvents(id)) => {
                let stored = self.routes().get_mut(&id).and_then(|route| route.stored.take());
                if let Some((events, reply)) = stored {
                    let _ = reply.send(Ok(events));
                }
            }
            Ok(RelayMessage::Closed { subscription_id, message }) => {
                let Some(route) = self.routes().remove(&subscription_id) else { return true };
                if let Some((_, reply)) = route.stored {
                    let _ = reply.send(Err(RelayError::refusal(&message)));
                }
                route.ended.cancel();
            }
            _ => return false,
        }
        true
    }

    /// Keeps a stored event. A live one is returned, with where it should go.
    fn store(&self, id: &SubscriptionId, event: Event) -> Option<(mpsc::Sender<Event>, Event)> {
        let mut routes = self.routes();
        let route = routes.get_mut(id)?;
        let Some((events, _)) = &mut route.stored else {
            return Some((route.live.clone()?, event));
        };
        if events.len() < MAX_STORED {
            events.push(event);
        }
        None
    }

    fn routes(&self) -> MutexGuard<'_, HashMap<SubscriptionId, Route>> {
        self.routes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! NIP-01 and NIP-42 as spoken with one client.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Instant;

use nostr_sdk::prelude::{
    ClientMessage, Event, Filter, RelayMessage, RelayUrl, SubscriptionId, is_valid_auth_event,
};
use tokio::sync::mpsc;

use super::hub::{self, ClientId, Frame, Hub};
use super::{Arrival, RateLimit, RelayOptions};

const AUTH_REQUIRED: &str = "auth-required: authenticate first";

pub(super) struct Client<'a> {
    hub: &'a Hub,
    url: &'a RelayUrl,
    id: ClientId,
    outgoing: mpsc::UnboundedSender<Frame>,
    auth: Auth,
    window_start: Instant,
    window_events: usize,
}

enum Auth {
    NotAsked,
    Challenged(String),
    Proven,
}

impl<'a> Client<'a> {
    pub(super) fn new(
        hub: &'a Hub,
        url: &'a RelayUrl,
        outgoing: mpsc::UnboundedSender<Frame>,
    ) -> Self {
        let mut client = Self {
            hub,
            url,
            id: hub.connect(outgoing.clone()),
            outgoing,
            auth: Auth::NotAsked,
            window_start: Instant::now(),
            window_events: 0,
        };
        client.challenge_if_required();
        client
    }

    pub(super) fn handle(&mut self, text: &str) {
        self.challenge_if_required();
        match ClientMessage::from_json(text) {
            Ok(ClientMessage::Event(event)) => self.publish(Arc::new(event.into_owned())),
            Ok(ClientMessage::Req { subscription_id, filters }) => {
                let filters = filters.into_iter().map(Cow::into_owned).collect();
                self.subscribe(subscription_id.into_owned(), filters);
            }
            Ok(ClientMessage::Close(id)) => self.hub.unsubscribe(self.id, &id),
            Ok(ClientMessage::Auth(event)) => self.authenticate(&event),
            Ok(_) => self.send(&RelayMessage::notice("unsupported: only NIP-01 and NIP-42")),
            Err(cause) => self.send(&RelayMessage::notice(format!("invalid: {cause}"))),
        }
    }

    fn publish(&mut self, event: Arc<Event>) {
        let (id, options) = (event.id, self.hub.options());
        if let Some(reason) = self.objection(&event, &options) {
            self.hub.refused.push(Arrival::now(event));
            return self.send(&RelayMessage::ok(id, false, reason));
        }
        let note = if self.hub.accept(event) { "" } else { "duplicate: already held" };
        if !options.lose_ok {
            self.send(&RelayMessage::ok(id, true, note));
        }
    }

    fn objection(&mut self, event: &Event, options: &RelayOptions) -> Option<&'static str> {
        if self.locked_out() {
            return Some(AUTH_REQUIRED);
        }
        if options.rate_limit.is_some_and(|limit| self.exceeds(limit)) {
            return Some("rate-limited: slow down");
        }
        if event.verify().is_err() {
            return Some("invalid: bad id or signature");
        }
        let blocked = options.refuse.as_ref().is_some_and(|rule| rule.matches(event));
        blocked.then_some("blocked: not accepted here")
    }

    fn exceeds(&mut self, limit: RateLimit) -> bool {
        if self.window_start.elapsed() >= limit.per {
            self.window_start = Instant::now();
            self.window_events = 0;
        }
        self.window_events += 1;
        self.window_events > limit.events
    }

    fn subscribe(&self, id: SubscriptionId, filters: Vec<Filter>) {
        if self.locked_out() {
            self.hub.unsubscribe(self.id, &id);
            return self.send(&RelayMessage::closed(id, AUTH_REQUIRED));
        }
        if let Err(reason) = self.hub.subscribe(self.id, &id, filters) {
            self.send(&RelayMessage::closed(id, reason));
        }
    }

    fn locked_out(&self) -> bool {
        self.hub.options.borrow().require_auth && !matches!(self.auth, Auth::Proven)
    }

    fn challenge_if_required(&mut self) {
        if self.locked_out() && matches!(self.auth, Auth::NotAsked) {
            let challenge = hex::encode(rand::random::<[u8; 16]>());
            self.send(&RelayMessage::auth(challenge.clone()));
            self.auth = Auth::Challenged(challenge);
        }
    }

    fn authenticate(&mut self, event: &Event) {
        if let Auth::Challenged(challenge) = &self.auth
            && is_valid_auth_event(event, self.url, challenge)
            && event.verify().is_ok()
        {
            self.auth = Auth::Proven;
        }
        let proven = matches!(self.auth, Auth::Proven);
        let note = if proven { "" } else { "invalid: wrong challenge, relay or signature" };
        self.send(&RelayMessage::ok(event.id, proven, note));
    }

    fn send(&self, message: &RelayMessage<'_>) {
        hub::send(&self.outgoing, message);
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        self.hub.disconnect(self.id);
    }
}

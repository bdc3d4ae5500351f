//! The relay without its sockets: it accepts events, answers queries and routes deliveries.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use nostr_sdk::prelude::{
    Event, EventId, Filter, PublicKey, RelayMessage, SingleLetterTag, SubscriptionId,
};
use tokio::sync::{mpsc, watch};

use super::store::{self, Store};
use super::{Arrival, EventRule, RelayOptions};
use crate::journal::Journal;
use crate::lock;

pub(super) type Actor = Box<dyn Fn(&Arrival) + Send>;

/// A frame's text, and when it entered the link.
pub(super) type Frame = (Instant, String);

#[derive(Default)]
pub(super) struct Hub {
    pub(super) options: watch::Sender<RelayOptions>,
    pub(super) accepted: Journal<Arrival>,
    pub(super) repeated: Journal<Arrival>,
    pub(super) refused: Journal<Arrival>,
    pub(super) subscribed: watch::Sender<()>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    store: Store,
    logged: HashSet<EventId>,
    stored: HashSet<EventId>,
    actors: HashMap<PublicKey, Vec<Actor>>,
    hold_back: Option<EventRule>,
    held_back: Vec<Arc<Event>>,
    clients: HashMap<ClientId, Client>,
    /// Indexed by [`ClientId`], and kept after a client leaves.
    peak_subscriptions: Vec<usize>,
    refusal: Refusal,
    /// How many filters have named each value of a `p` tag.
    queries_for: HashMap<String, usize>,
}

/// How a `REQ` past a limit is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    #[default]
    Closed,
    /// With a `NOTICE` and nothing else, as nostr-rs-relay does.
    Notice,
    /// As strfry does: an excess subscription gets its stored events and `EOSE`, then a `NOTICE`,
    /// and no live events.
    NoticeAfterEose,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ClientId(usize);

struct Client {
    outgoing: mpsc::UnboundedSender<Frame>,
    subscriptions: HashMap<SubscriptionId, Vec<Filter>>,
}

impl Hub {
    pub(super) fn options(&self) -> RelayOptions {
        self.options.borrow().clone()
    }

    /// Logs, stores and delivers a valid event. False if it, or a newer revision, is already held.
    pub(super) fn accept(&self, event: Arc<Event>) -> bool {
        let options = self.options();
        let mut state = lock(&self.state);
        let arrival = Arrival::now(event);
        let event = &arrival.event;
        let news = if state.hold_back.as_ref().is_some_and(|rule| rule.matches(event)) {
            state.held_back.push(Arc::clone(event));
            true
        } else {
            state.offer(event, &options)
        };
        if news {
            state.tell_actors(&arrival);
        }
        let journal = if state.logged.insert(event.id) { &self.accepted } else { &self.repeated };
        journal.push(arrival);
        news
    }

    pub(super) fn inject(&self, event: Arc<Event>) {
        let options = self.options();
        let mut state = lock(&self.state);
        state.store.append(&event);
        state.deliver(&event, &options);
        state.tell_actors(&Arrival::now(event));
    }

    pub(super) fn hold_back(&self, rule: EventRule) {
        lock(&self.state).hold_back = Some(rule);
    }

    pub(super) fn deliver_held(&self) {
        let options = self.options();
        let mut state = lock(&self.state);
        state.hold_back = None;
        for event in std::mem::take(&mut state.held_back) {
            state.offer(&event, &options);
        }
    }

    pub(super) fn query(&self, filter: Filter) -> Vec<Arc<Event>> {
        lock(&self.state).store.query(&[filter], None)
    }

    pub(super) fn attach(&self, recipient: PublicKey, actor: Actor) {
        lock(&self.state).actors.entry(recipient).or_default().push(actor);
    }

    pub(super) fn connect(&self, outgoing: mpsc::UnboundedSender<Frame>) -> ClientId {
        let mut state = lock(&self.state);
        let id = ClientId(state.peak_subscriptions.len());
        state.peak_subscriptions.push(0);
        state.clients.insert(id, Client { outgoing, subscriptions: HashMap::new() });
        id
    }

    pub(super) fn disconnect(&self, client: ClientId) {
        lock(&self.state).clients.remove(&client);
    }

    /// Sends the stored matches and starts the live ones under one lock, so none falls between.
    /// The error is the text of a `CLOSED`.
    pub(super) fn subscribe(
        &self,
        client_id: ClientId,
        id: &SubscriptionId,
        filters: Vec<Filter>,
    ) -> Result<(), &'static str> {
        let options = self.options();
        let mut state = lock(&self.state);
        let State { store, clients, peak_subscriptions, refusal, queries_for, .. } = &mut *state;
        let p = SingleLetterTag::LOWERCASE_P;
        for recipient in filters.iter().filter_map(|filter| filter.generic_tags.get(&p)).flatten() {
            *queries_for.entry(recipient.clone()).or_default() += 1;
        }
        let client = clients.get_mut(&client_id).ok_or("error: not connected")?;
        client.subscriptions.remove(id);
        let notice = |text: &str| {
            send(&client.outgoing, &RelayMessage::notice(text));
            Ok(())
        };
        let full = options.max_subscriptions.is_some_and(|max| client.subscriptions.len() >= max);
        match refusal {
            Refusal::Closed if full => return Err("blocked: too many subscriptions"),
            Refusal::Notice if full => {
                return notice("Subscription error: Maximum concurrent subscription count reached");
            }
            _ => {}
        }
        if options.max_filter_values.is_some_and(|max| filters.iter().any(|f| values(f) > max)) {
            return match refusal {
                Refusal::Closed => Err("invalid: too many values in a filter"),
                _ => notice("ERROR: bad req: total filter items too large"),
            };
        }
        for event in store.query(&filters, options.max_results) {
            send_event(&client.outgoing, id, &event, &options);
        }
        send(&client.outgoing, &RelayMessage::eose(id.clone()));
        if full {
            return notice("ERROR: too many concurrent REQs");
        }
        client.subscriptions.insert(id.clone(), filters);
        if let Some(peak) = peak_subscriptions.get_mut(client_id.0) {
            *peak = client.subscriptions.len().max(*peak);
        }
        self.subscribed.send_replace(());
        Ok(())
    }

    pub(super) fn unsubscribe(&self, client: ClientId, id: &SubscriptionId) {
        if let Some(client) = lock(&self.state).clients.get_mut(&client) {
            client.subscriptions.remove(id);
        }
    }

    pub(super) fn close_subscriptions(&self, reason: &str, unwanted: impl Fn(&Filter) -> bool) {
        for Client { outgoing, subscriptions } in lock(&self.state).clients.values_mut() {
            for (id, _) in subscriptions.extract_if(|_, filters| filters.iter().any(&unwanted)) {
                send(outgoing, &RelayMessage::closed(id, reason));
            }
        }
    }

    pub(super) fn refuse_with(&self, refusal: Refusal) {
        lock(&self.state).refusal = refusal;
    }

    pub(super) fn notice(&self, text: &str) {
        for client in lock(&self.state).clients.values() {
            send(&client.outgoing, &RelayMessage::notice(text));
        }
    }

    pub(super) fn queries_for(&self, recipient: PublicKey) -> usize {
        lock(&self.state).queries_for.get(&recipient.to_hex()).copied().unwrap_or(0)
    }

    pub(super) fn open_filters(&self) -> Vec<Filter> {
        let state = lock(&self.state);
        state.clients.values().flat_map(|c| c.subscriptions.values()).flatten().cloned().collect()
    }

    pub(super) fn peak_subscriptions(&self) -> Vec<usize> {
        lock(&self.state).peak_subscriptions.clone()
    }
}

impl State {
    /// Stores the event and delivers it to clients, if it is news.
    fn offer(&mut self, event: &Arc<Event>, options: &RelayOptions) -> bool {
        let news =
            event.kind.is_ephemeral() || (self.stored.insert(event.id) && self.store.save(event));
        if news {
            self.deliver(event, options);
        }
        news
    }

    fn deliver(&self, event: &Arc<Event>, options: &RelayOptions) {
        for client in self.clients.values() {
            for (id, filters) in &client.subscriptions {
                if !filters.iter().any(|filter| store::matches(filter, event)) {
                    continue;
                }
                let Some(longest) = options.reorder_within else {
                    send_event(&client.outgoing, id, event, options);
                    continue;
                };
                let (outgoing, id) = (client.outgoing.clone(), id.clone());
                let (event, options) = (Arc::clone(event), options.clone());
                tokio::spawn(async move {
                    tokio::time::sleep(longest.mul_f64(rand::random())).await;
                    send_event(&outgoing, &id, &event, &options);
                });
            }
        }
    }

    fn tell_actors(&self, arrival: &Arrival) {
        let event = &arrival.event;
        for actor in event.tags.public_keys().filter_map(|key| self.actors.get(&key)).flatten() {
            actor(arrival);
        }
    }
}

fn send_event(
    outgoing: &mpsc::UnboundedSender<Frame>,
    id: &SubscriptionId,
    event: &Event,
    options: &RelayOptions,
) {
    let message =
        RelayMessage::Event { subscription_id: Cow::Borrowed(id), event: Cow::Borrowed(event) };
    send(outgoing, &message);
    if options.duplicate_deliveries {
        send(outgoing, &message);
    }
}

pub(super) fn send(outgoing: &mpsc::UnboundedSender<Frame>, message: &RelayMessage<'_>) {
    // This fails only once the client has gone.
    let _ = outgoing.send((Instant::now(), message.as_json()));
}

fn values(filter: &Filter) -> usize {
    let tag_values: usize = filter.generic_tags.values().map(|values| values.len()).sum();
    filter.ids.iter().flatten().count() + filter.authors.iter().flatten().count() + tag_values
}

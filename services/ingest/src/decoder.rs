//! Events in, inputs out. It does no I/O and reads no clock.

use std::collections::{BTreeSet, HashMap, VecDeque};

use nostr_sdk::prelude::{Event, Keys, Kind, PublicKey};
use tregua_domain::desk::Command;
use tregua_domain::rules::MAX_PARTY_MESSAGES;
use tregua_domain::{Currency, DisputeId, EventId, Input, Party, PerParty, PubKey, Time, Watch};
use tregua_mostro::{
    self as mostro, Channel, DISPUTE, Escrow, NODE_INFO, NodeInfo, ORDER, Rejected,
};
use uuid::Uuid;

/// How many orders' fiat codes are kept. An older one costs a query.
const MAX_ORDERS: usize = 50_000;

pub type Decoded = Result<Option<(DisputeId, Input)>, Rejected>;

/// Feed it every event in arrival order. It learns the node's settings and its orders' fiat codes
/// as they pass, and must be told which channels to [`watch`](Decoder::watch).
pub struct Decoder {
    keys: Keys,
    node: PublicKey,
    pub(crate) solvers: Vec<PubKey>,
    info: Option<NodeInfo>,
    currencies: HashMap<Uuid, Currency>,
    /// The keys of `currencies`, oldest first.
    orders: VecDeque<Uuid>,
    watched: HashMap<DisputeId, Watched>,
    /// By the public key that signs the channel's events.
    channels: HashMap<PublicKey, SharedChannel>,
}

struct Watched {
    as_of: Time,
    trade_keys: Option<PerParty<PubKey>>,
    authors: Vec<PublicKey>,
    /// The parties' messages that have been decoded.
    heard: BTreeSet<EventId>,
    has_ended: bool,
}

/// A channel, and the disputes that follow it. A trader who uses one key in two disputes has one
/// channel for both, and their messages go to the one with the later watch, unless it has ended.
struct SharedChannel {
    channel: Channel,
    subscribers: Vec<(DisputeId, Party)>,
}

impl Decoder {
    pub fn new(keys: Keys, node: PublicKey, solvers: Vec<PubKey>) -> Decoder {
        Decoder {
            keys,
            node,
            solvers,
            info: None,
            currencies: HashMap::new(),
            orders: VecDeque::new(),
            watched: HashMap::new(),
            channels: HashMap::new(),
        }
    }

    /// `None` for an order or the node's settings, which are of no concern to session. `backlog`
    /// says that the event came from a relay's store.
    pub fn decode(&mut self, event: &Event, now: Time, backlog: bool) -> Decoded {
        if event.kind == DISPUTE {
            let (dispute, revision) = mostro::revision(event, self.node, backlog)?;
            if let Some(watched) = self.watched.get_mut(&dispute) {
                watched.has_ended = revision.status.is_ended();
            }
            return Ok(Some((dispute, Input::Revision(revision))));
        }
        if event.kind == Kind::PrivateDirectMessage {
            let (dispute, input) = self.message(event, now, backlog)?;
            if let (Input::PartyWrote(message), Some(watched)) =
                (&input, self.watched.get_mut(&dispute))
                && watched.heard.len() < 2 * MAX_PARTY_MESSAGES
            {
                watched.heard.insert(message.event);
            }
            return Ok(Some((dispute, input)));
        }
        if event.kind == ORDER {
            let (order, currency) = mostro::order_currency(event, self.node)?;
            self.remember(order, currency);
        } else if event.kind == NODE_INFO {
            self.learn(NodeInfo::decode(event, self.node)?);
        }
        Ok(None)
    }

    /// A command is no input to a case, so [`decode`](Decoder::decode) finds it irrelevant.
    pub(crate) fn command(&self, event: &Event) -> Result<Command, Rejected> {
        mostro::command(event, &self.keys, &self.solvers)
    }

    /// Follows the dispute's channels, or stops. Returns whether that changed anything: an older
    /// watch than the one in force does not.
    pub fn watch(&mut self, watch: &Watch) -> bool {
        let &Watch { dispute, trade_keys, as_of } = watch;
        if let Some(known) = self.watched.get_mut(&dispute)
            && (as_of < known.as_of || trade_keys == known.trade_keys)
        {
            known.as_of = known.as_of.max(as_of);
            return false;
        }
        let had_channels = self.forget(dispute);
        let subscribe = |party| self.subscribe(dispute, party, trade_keys?[party]);
        let authors = Party::BOTH.into_iter().filter_map(subscribe).collect();
        self.watched.insert(
            dispute,
            Watched { as_of, trade_keys, authors, heard: BTreeSet::new(), has_ended: false },
        );
        had_channels || trade_keys.is_some()
    }

    /// Returns whether the dispute had channels.
    pub(crate) fn forget(&mut self, dispute: DisputeId) -> bool {
        let Some(Watched { authors, .. }) = self.watched.remove(&dispute) else { return false };
        for author in &authors {
            let Some(shared) = self.channels.get_mut(author) else { continue };
            shared.subscribers.retain(|&(subscriber, _)| subscriber != dispute);
            if shared.subscribers.is_empty() {
                self.channels.remove(author);
            }
        }
        !authors.is_empty()
    }

    pub(crate) fn disputes(&self) -> BTreeSet<DisputeId> {
        self.watched.keys().copied().collect()
    }

    pub(crate) fn trade_keys(&self, dispute: DisputeId) -> Option<PerParty<PubKey>> {
        self.watched.get(&dispute)?.trade_keys
    }

    /// The authors of the watched channels.
    pub(crate) fn channels(&self) -> BTreeSet<PublicKey> {
        self.channels.keys().copied().collect()
    }

    /// The authors of one dispute's channels.
    pub(crate) fn authors(&self, dispute: DisputeId) -> Vec<PublicKey> {
        self.watched.get(&dispute).map(|watched| watched.authors.clone()).unwrap_or_default()
    }

    pub(crate) fn heard(&self, dispute: DisputeId) -> Vec<EventId> {
        self.watched.get(&dispute).into_iter().flat_map(|it| it.heard.iter().copied()).collect()
    }

    pub(crate) fn learn(&mut self, info: NodeInfo) {
        if self.info.as_ref().is_none_or(|known| known.at <= info.at) {
            self.info = Some(info);
        }
    }

    /// Gives a take's answer its fiat code. Returns the order's id if the code is still missing.
    pub(crate) fn complete(&self, input: &mut Input) -> Option<Uuid> {
        let Input::TakeAnswered { order, .. } = input else { return None };
        let id = order.id.filter(|_| order.currency.is_none())?;
        order.currency = self.currencies.get(&id).cloned();
        order.currency.is_none().then_some(id)
    }

    fn message(
        &self,
        event: &Event,
        now: Time,
        backlog: bool,
    ) -> Result<(DisputeId, Input), Rejected> {
        if let Some(SharedChannel { channel, subscribers }) = self.channels.get(&event.pubkey)
            && let Some(&(dispute, party)) = subscribers.iter().max_by_key(|(dispute, _)| {
                self.watched.get(dispute).map(|it| (!it.has_ended, it.as_of))
            })
        {
            return Ok((dispute, Input::PartyWrote(channel.open(event, party, now, backlog)?)));
        }
        let feedback = || {
            let feedback = mostro::feedback(event, &self.keys, &self.solvers)?;
            Ok((DisputeId::NONE, Input::Feedback(feedback)))
        };
        let escrow = self.info.as_ref().map_or(Escrow::Unknown, |info| info.escrow);
        match mostro::node_message(event, &self.keys, self.node, escrow) {
            Ok((dispute, mut input)) => {
                self.complete(&mut input);
                Ok((dispute, input))
            }
            // An operator may also be a solver, under the node's own key.
            Err(Rejected::Stranger | Rejected::Irrelevant) => feedback(),
            Err(cause) => Err(cause),
        }
    }

    fn subscribe(&mut self, dispute: DisputeId, party: Party, key: PubKey) -> Option<PublicKey> {
        let channel = Channel::derive(&self.keys, key)
            .inspect_err(|error| tracing::warn!(%dispute, %party, %error, "cannot follow a party"))
            .ok()?;
        let author = channel.author();
        let shared = self
            .channels
            .entry(author)
            .or_insert(SharedChannel { channel, subscribers: Vec::new() });
        shared.subscribers.push((dispute, party));
        Some(author)
    }

    fn remember(&mut self, order: Uuid, currency: Currency) {
        if self.currencies.insert(order, currency).is_none() {
            self.orders.push_back(order);
        }
        if self.orders.len() > MAX_ORDERS
            && let Some(oldest) = self.orders.pop_front()
        {
            self.currencies.remove(&oldest);
        }
    }
}

//! A Mostro node as a solver sees it, after the captured traffic of `mostrod` 0.20.2.
//!
//! Trades do not run: they appear already disputed. Escrows never lapse.

mod case;
mod desk;
mod dispute;
mod notices;
mod options;
mod order;
mod trade;
mod wire;

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use nostr_sdk::prelude::{Event, Keys, PublicKey, RelayUrl};
use tokio::sync::{mpsc, watch};
use uuid::Uuid;

use self::case::Case;
use self::desk::Desk;
pub use self::dispute::Dispute;
pub use self::notices::NOTICE_INTERVAL;
use self::notices::Notices;
pub use self::options::{NodeOptions, Permission};
use self::order::Order;
pub use self::trade::{Ending, Reputation, Trade};
use self::wire::{Voice, info_tags};
use crate::{Relay, Result, Side, Trader, lock};

/// A handle to a node, which runs until the last handle and the last [`Dispute`] are dropped.
#[derive(Clone)]
pub struct Node(Arc<Shared>);

struct Shared {
    keys: Keys,
    assistant: PublicKey,
    /// Locked before any [`Case`], which is locked before any relay.
    desk: Mutex<Desk>,
    /// Mirrors the option, for relays to read under their own lock.
    down: Arc<AtomicBool>,
    listening: Mutex<HashSet<RelayUrl>>,
    requests: mpsc::UnboundedSender<Arc<Event>>,
    handled: watch::Sender<()>,
    notices: Notices,
}

impl Node {
    /// Starts a node with new keys, and publishes its relay list and info.
    pub async fn start(
        assistant: PublicKey,
        relays: &[Relay],
        options: NodeOptions,
    ) -> Result<Self> {
        let keys = Keys::generate();
        let voice = Voice { keys: keys.clone(), relays: relays.to_vec() };
        let down = Arc::new(AtomicBool::new(options.down));
        let mut desk = Desk::new(voice, assistant, options);
        desk.publish_relays()?;
        desk.publish_info()?;
        let (requests, queue) = mpsc::unbounded_channel();
        let node = Self(Arc::new(Shared {
            keys,
            assistant,
            desk: Mutex::new(desk),
            down,
            listening: Mutex::default(),
            requests,
            handled: watch::Sender::default(),
            notices: Notices::start(),
        }));
        for relay in relays {
            node.listen(relay);
        }
        tokio::spawn(serve(Arc::downgrade(&node.0), queue));
        Ok(node)
    }

    pub fn keys(&self) -> &Keys {
        &self.0.keys
    }

    pub fn public_key(&self) -> PublicKey {
        self.0.keys.public_key()
    }

    /// Changes the options at once, and publishes the node's info again if that changed.
    pub fn set(&self, change: impl FnOnce(&mut NodeOptions)) -> Result<()> {
        let info = |desk: &Desk| info_tags(self.public_key(), self.0.assistant, &desk.options);
        let mut desk = lock(&self.0.desk);
        let before = info(&desk);
        change(&mut desk.options);
        self.0.down.store(desk.options.down, Ordering::SeqCst);
        if info(&desk) == before { Ok(()) } else { desk.publish_info() }
    }

    /// Sets the time between "dispute opened" notices, which is [`NOTICE_INTERVAL`] at first. Each
    /// dispute has two, and all wait in one queue. Zero turns the queue off, and lets out what it
    /// holds. A dispute that was opened in the past has had its notices.
    pub fn set_notice_interval(&self, interval: Duration) {
        self.0.notices.set_interval(interval);
    }

    /// Registers a solver other than the assistant, for whom see [`NodeOptions::registered`].
    pub fn add_solver(&self, key: PublicKey, permission: Permission) {
        lock(&self.0.desk).solvers.insert(key, permission);
    }

    /// Joins `relay` and announces it. Disputes that are already open stay where they are.
    pub fn add_relay(&self, relay: &Relay) -> Result<()> {
        self.listen(relay);
        let mut desk = lock(&self.0.desk);
        desk.voice.relays.push(relay.clone());
        desk.publish_relays()?;
        desk.publish_info()
    }

    /// Publishes an order, its taking and its dispute, between two new traders.
    pub fn open(&self, trade: Trade) -> Result<Dispute> {
        self.open_between(trade, Keys::generate(), Keys::generate())
    }

    /// As [`Node::open`], with these trade keys. Keys from an earlier dispute bring its chats with
    /// them on the relay, but the new [`Trader`]s hear only what comes from now on.
    pub fn open_between(&self, trade: Trade, buyer: Keys, seller: Keys) -> Result<Dispute> {
        let mut voice = lock(&self.0.desk).voice.clone();
        if let Some(relay) = &trade.relay {
            self.listen(relay);
            voice.relays = vec![relay.clone()];
        }
        let trader = |side, keys| Trader::new(side, keys, self.0.assistant, &voice.relays);
        let (buyer, seller) = (trader(Side::Buyer, buyer)?, trader(Side::Seller, seller)?);
        let order = Order::new(trade, buyer.keys().public_key(), seller.keys().public_key());

        // Held while publishing, so that the quickest take cannot find the dispute unknown.
        let mut desk = lock(&self.0.desk);
        let case = Case::open(order, voice, self.0.notices.clone())?;
        let dispute = Dispute {
            id: case.id,
            order_id: case.order.id,
            buyer,
            seller,
            preimage: hex::encode(case.order.preimage),
            buyer_invoice: case.order.buyer_invoice.clone(),
            node: self.clone(),
            case: Arc::new(Mutex::new(case)),
        };
        desk.cases.insert(dispute.id, Arc::clone(&dispute.case));
        Ok(dispute)
    }

    fn listen(&self, relay: &Relay) {
        if !lock(&self.0.listening).insert(relay.url().clone()) {
            return;
        }
        // Weak, so that a relay does not keep the node's task alive.
        let (requests, down) = (self.0.requests.downgrade(), Arc::clone(&self.0.down));
        relay.attach(self.public_key(), move |arrival| {
            if !down.load(Ordering::SeqCst)
                && let Some(requests) = requests.upgrade()
            {
                let _ = requests.send(Arc::clone(&arrival.event));
            }
        });
    }
}

/// Handles one request at a time, as the real node does.
async fn serve(node: Weak<Shared>, mut queue: mpsc::UnboundedReceiver<Arc<Event>>) {
    while let Some(event) = queue.recv().await {
        let Some(node) = node.upgrade() else { return };
        if let Err(error) = lock(&node.desk).handle(&event) {
            tracing::error!(%error, "the simulated node could not answer a request");
        }
        node.handled.send_replace(());
        tokio::task::yield_now().await;
    }
}

fn random_id() -> Uuid {
    uuid::Builder::from_random_bytes(rand::random()).into_uuid()
}

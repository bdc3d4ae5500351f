//! A WebSocket NIP-01 relay on loopback, with faults that can be switched on as it runs.
//!
//! It keeps everything in memory, and ignores `expiration` tags and deletion requests.

mod client;
mod hub;
mod link;
mod options;
mod store;
mod tls;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use nostr_sdk::prelude::{Event, Filter, PublicKey, RelayUrl};
use tokio::net::TcpSocket;
use tokio::sync::{Mutex, watch};
use tokio::task::JoinHandle;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::{CancellationToken, DropGuard};

use self::hub::Hub;
pub use self::hub::Refusal;
use self::link::Link;
pub use self::options::{EventRule, RateLimit, RelayOptions};
use crate::journal::poll_on_change;
use crate::{Error, Result, WAIT_TIMEOUT};
pub(crate) use tls::self_signed;

const BACKLOG: u32 = 1024;
const REBIND_RETRY: Duration = Duration::from_millis(10);

/// A handle to a relay, which runs until the last handle is dropped. Actors hold handles too.
#[derive(Clone)]
pub struct Relay {
    link: Arc<Link>,
    address: SocketAddr,
    ca_pem: Option<Arc<str>>,
    port: Arc<Mutex<Port>>,
}

/// An event, and when it reached the relay.
#[derive(Clone, Debug)]
pub struct Arrival {
    pub event: Arc<Event>,
    pub at: Instant,
}

struct Port {
    serving: Option<(DropGuard, JoinHandle<()>)>,
    /// Bound but not listening: connections are refused, yet nobody else is given the port.
    reserved: Option<TcpSocket>,
}

impl Relay {
    /// Starts a `ws://` relay on a free port.
    pub async fn start(options: RelayOptions) -> Result<Self> {
        Self::launch(options, None).await
    }

    /// Starts a `wss://` relay on a free port. Clients must trust [`Relay::ca_pem`].
    pub async fn start_tls(options: RelayOptions) -> Result<Self> {
        Self::launch(options, Some(tls::self_signed([127, 0, 0, 1].into())?)).await
    }

    pub fn url(&self) -> &RelayUrl {
        &self.link.url
    }

    /// The certificate of the authority that signed a TLS relay's own.
    pub fn ca_pem(&self) -> Option<&str> {
        self.ca_pem.as_deref()
    }

    /// Changes the options at once, for open connections too.
    pub fn set(&self, change: impl FnOnce(&mut RelayOptions)) {
        self.hub().options.send_modify(change);
    }

    /// Cuts every connection and refuses new ones. In-process actors can still publish, which is
    /// how to make a client miss an event.
    pub async fn go_down(&self) -> Result<()> {
        let mut port = self.port.lock().await;
        if let Some((stop, task)) = port.serving.take() {
            drop(stop);
            task.await.map_err(std::io::Error::other)?;
            port.reserved = Some(rebind(self.address).await?);
        }
        Ok(())
    }

    /// Listens again on the same port, with the same events.
    pub async fn come_back(&self) -> Result<()> {
        let mut port = self.port.lock().await;
        if let Some(socket) = port.reserved.take() {
            let stop = CancellationToken::new();
            let serve = Arc::clone(&self.link).listen(socket.listen(BACKLOG)?, stop.clone());
            port.serving = Some((stop.drop_guard(), tokio::spawn(serve)));
        }
        Ok(())
    }

    /// Ends with `CLOSED` every open subscription that has a filter that is `unwanted`.
    pub fn close_subscriptions(&self, reason: &str, unwanted: impl Fn(&Filter) -> bool) {
        self.hub().close_subscriptions(reason, unwanted);
    }

    /// Sets how a `REQ` past `max_subscriptions` or `max_filter_values` is refused.
    pub fn refuse_with(&self, refusal: Refusal) {
        self.hub().refuse_with(refusal);
    }

    /// Sends a `NOTICE` on every connection.
    pub fn notice(&self, text: &str) {
        self.hub().notice(text);
    }

    /// How many filters have asked for the events with a `p` tag for `recipient`.
    pub fn queries_for(&self, recipient: PublicKey) -> usize {
        self.hub().queries_for(recipient)
    }

    /// From now on, accepts and logs the events that are `chosen` but shows them to no client,
    /// live or in a query, until [`Relay::deliver_held`]. In-process actors get them at once.
    pub fn hold_back(&self, chosen: impl Fn(&Event) -> bool + Send + Sync + 'static) {
        self.hub().hold_back(EventRule::new(chosen));
    }

    /// Stops holding events back, and stores and delivers those held, in the order they came.
    pub fn deliver_held(&self) {
        self.hub().deliver_held();
    }

    /// Verifies and publishes an event, in-process.
    pub fn publish(&self, event: Event) -> Result<()> {
        event.verify().map_err(Error::nostr)?;
        self.hub().accept(Arc::new(event));
        Ok(())
    }

    /// Stores and delivers an event as a dishonest relay would: unverified, unlogged, and beside
    /// any event with the same id or address. Use it for tampered copies and replays.
    pub fn inject(&self, event: Event) {
        self.hub().inject(Arc::new(event));
    }

    /// The stored events that match, newest first.
    pub fn query(&self, filter: Filter) -> Vec<Arc<Event>> {
        self.hub().query(filter)
    }

    /// Every accepted event, stored or not, once each, in arrival order.
    pub fn log(&self) -> Vec<Arrival> {
        self.hub().accepted.since(0)
    }

    /// Every publish of an event that was already in the log.
    pub fn repeats(&self) -> Vec<Arrival> {
        self.hub().repeated.since(0)
    }

    /// Every publish that got `OK false`.
    pub fn refusals(&self) -> Vec<Arrival> {
        self.hub().refused.since(0)
    }

    /// For each connection ever made, the most subscriptions that it had open at once.
    pub fn peak_subscriptions(&self) -> Vec<usize> {
        self.hub().peak_subscriptions()
    }

    /// How many sockets are open, those whose handshake [hangs](RelayOptions::hang) included.
    pub fn open_sockets(&self) -> usize {
        *self.link.open_sockets.borrow()
    }

    /// Waits until [`Relay::open_sockets`] is at least `count`.
    pub async fn wait_for_sockets(&self, count: usize) -> Result<()> {
        let awaited = format!("{count} open sockets on the relay");
        let check = || (self.open_sockets() >= count).then_some(());
        poll_on_change(self.link.open_sockets.subscribe(), &awaited, WAIT_TIMEOUT, check).await
    }

    /// The first event in the log, past or future, that is `wanted`. Each is tested once.
    pub async fn wait_for(
        &self,
        awaited: &str,
        mut wanted: impl FnMut(&Event) -> bool,
    ) -> Result<Arrival> {
        self.hub().accepted.find(awaited, WAIT_TIMEOUT, |arrival| wanted(&arrival.event)).await
    }

    /// As [`Relay::wait_for`], among the repeats.
    pub async fn wait_for_repeat(
        &self,
        awaited: &str,
        mut wanted: impl FnMut(&Event) -> bool,
    ) -> Result<Arrival> {
        self.hub().repeated.find(awaited, WAIT_TIMEOUT, |arrival| wanted(&arrival.event)).await
    }

    /// As [`Relay::wait_for`], among the refusals.
    pub async fn wait_for_refusal(
        &self,
        awaited: &str,
        mut wanted: impl FnMut(&Event) -> bool,
    ) -> Result<Arrival> {
        self.hub().refused.find(awaited, WAIT_TIMEOUT, |arrival| wanted(&arrival.event)).await
    }

    /// Waits until some open subscription has a filter that is `wanted`.
    pub async fn wait_for_subscription(
        &self,
        awaited: &str,
        mut wanted: impl FnMut(&Filter) -> bool,
    ) -> Result<Filter> {
        let check = || self.hub().open_filters().into_iter().find(&mut wanted);
        poll_on_change(self.hub().subscribed.subscribe(), awaited, WAIT_TIMEOUT, check).await
    }

    /// Calls `actor` for each later event with a `p` tag for `recipient`. It runs under the
    /// relay's lock, so it may only queue the event.
    pub(crate) fn attach(&self, recipient: PublicKey, actor: impl Fn(&Arrival) + Send + 'static) {
        self.hub().attach(recipient, Box::new(actor));
    }

    async fn launch(options: RelayOptions, tls: Option<(TlsAcceptor, String)>) -> Result<Self> {
        let socket = bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let address = socket.local_addr()?;
        let scheme = if tls.is_some() { "wss" } else { "ws" };
        let url = RelayUrl::parse(&format!("{scheme}://{address}")).map_err(Error::nostr)?;
        let (tls, ca_pem) = tls.unzip();
        let relay = Self {
            link: Arc::new(Link {
                hub: Hub::default(),
                url,
                tls,
                open_sockets: watch::Sender::default(),
            }),
            address,
            ca_pem: ca_pem.map(Arc::from),
            port: Arc::new(Mutex::new(Port { serving: None, reserved: Some(socket) })),
        };
        relay.set(|current| *current = options);
        relay.come_back().await?;
        Ok(relay)
    }

    fn hub(&self) -> &Hub {
        &self.link.hub
    }
}

impl Arrival {
    fn now(event: Arc<Event>) -> Self {
        Self { event, at: Instant::now() }
    }
}

/// Publishes an actor's own event, which needs no verifying.
pub(crate) fn broadcast(relays: &[Relay], event: &Event) {
    let event = Arc::new(event.clone());
    for relay in relays {
        relay.hub().accept(Arc::clone(&event));
    }
}

/// A child that another thread is spawning holds the closed listener for a moment.
async fn rebind(address: SocketAddr) -> std::io::Result<TcpSocket> {
    let began = Instant::now();
    loop {
        match bind(address) {
            Err(_) if began.elapsed() < WAIT_TIMEOUT => tokio::time::sleep(REBIND_RETRY).await,
            bound => return bound,
        }
    }
}

fn bind(address: SocketAddr) -> std::io::Result<TcpSocket> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    Ok(socket)
}

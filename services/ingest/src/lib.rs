//! The ingest role: follows the relays, and turns their events into inputs for session. Its
//! [`Fetcher`] gets the parties' attachments.
//!
//! It holds the Nostr key, and publishes nothing on a relay. It stores nothing, and keeps nothing
//! that it cannot read again: after any doubt it reads everything, and session drops what it has seen.

mod catch_up;
mod chat_key;
mod commands;
mod decoder;
mod evidence;
mod look_up;
mod outbox;
mod own_events;
mod progress;
mod relay;
mod rereads;
mod trade_chat;
mod watch_list;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use futures::{Stream, StreamExt};
use nostr_sdk::prelude::{Event, Filter, Keys, Kind, PublicKey, RelayUrl};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{LOOK_UP, PROGRESS, TRADE_CHAT, WATCH};
use tregua_bus::{Bus, BusError};
use tregua_domain::desk::Command;
use tregua_domain::{DisputeId, Input, PubKey, Revision};
use tregua_mostro::relay::Pool;
use tregua_mostro::{Rejected, inbox_filter};

use crate::chat_key::ChatKeys;
pub use crate::decoder::{Decoded, Decoder};
pub use crate::evidence::{Fetcher, FetcherError};
use crate::outbox::Outbox;
use crate::own_events::OwnEvents;
use crate::progress::Progress;
use crate::rereads::Rereads;
use crate::watch_list::WatchList;

const LOOK_UPS_IN_FLIGHT: usize = 16;

/// How long inputs in hand may take to reach NATS after `stop`. The next start reads them again.
const DRAIN: Duration = Duration::from_secs(3);

pub struct Settings {
    pub keys: Keys,
    pub node: PublicKey,
    pub relays: Vec<RelayUrl>,
    /// The solvers. Feedback and commands from anyone else are not read.
    pub solvers: Vec<PubKey>,
}

/// What the tasks of all relays share.
struct Ingest {
    bus: Bus,
    node: PublicKey,
    /// Asks for the messages to us from the node and the solvers. A reload may change it.
    inbox: watch::Sender<Filter>,
    pool: Pool,
    decoder: Mutex<Decoder>,
    /// Each dispute's newest revision on any relay, so that a stale relay cannot revive it.
    newest: Mutex<HashMap<DisputeId, Revision>>,
    watch_list: WatchList,
    progress: Progress,
    rereads: Rereads,
    outbox: Outbox,
    commands: mpsc::Sender<Command>,
    chat_keys: ChatKeys,
    own_events: OwnEvents,
}

/// Runs until `stop`, through any outage. `ready` is true while a relay is connected and serves us.
pub async fn run(
    bus: Bus,
    settings: Settings,
    ready: watch::Sender<bool>,
    stop: CancellationToken,
) -> Result<(), BusError> {
    run_reloading(bus, settings, futures::stream::empty(), ready, stop).await
}

/// As [`run`], and each of `reloads` replaces the list of solvers.
pub async fn run_reloading(
    bus: Bus,
    settings: Settings,
    reloads: impl Stream<Item = Vec<PubKey>>,
    ready: watch::Sender<bool>,
    stop: CancellationToken,
) -> Result<(), BusError> {
    let Settings { keys, node, relays, solvers } = settings;
    // Before the watch list is first asked for, so that no change falls between the two.
    let watches = bus.listen(&WATCH).await?;
    let (outbox, queued) = Outbox::new();
    let (commands, to_ask) = mpsc::channel(commands::QUEUED);
    let us = keys.public_key();
    let ingest = Arc::new(Ingest {
        bus: bus.clone(),
        node,
        inbox: watch::Sender::new(inbox_filter(us, node, &solvers)),
        own_events: OwnEvents::new(keys.clone()),
        pool: Pool::new(keys.clone(), node, relays),
        decoder: Mutex::new(Decoder::new(keys, node, solvers)),
        newest: Mutex::default(),
        watch_list: WatchList::default(),
        progress: Progress::default(),
        rereads: Rereads::default(),
        outbox,
        commands,
        chat_keys: ChatKeys::default(),
    });

    let (for_relays, for_jobs) = (ingest.clone(), ingest.clone());
    let relays = ingest.pool.run(&ready, move |relay| relay::serve(for_relays.clone(), relay));
    let work = async {
        let (answered, read, ..) = tokio::join!(
            bus.answer(&PROGRESS, &stop, |asked| ingest.report(asked)),
            bus.answer(&TRADE_CHAT, &stop, |asked| ingest.read_trade_chat(asked)),
            bus.work(&LOOK_UP, LOOK_UPS_IN_FLIGHT, &stop, move |job| for_jobs.clone().look_up(job)),
            stop.run_until_cancelled(ingest.follow_watches(watches)),
            ingest.forward(queued, &stop),
            stop.run_until_cancelled(Box::pin(ingest.forward_commands(to_ask))),
            stop.run_until_cancelled(Box::pin(ingest.own_events.report(&bus))),
            stop.run_until_cancelled(ingest.warn_of_the_node()),
            stop.run_until_cancelled(reloads.map(|new| ingest.hear(us, new)).collect::<()>()),
        );
        answered.and(read)
    };
    let overdue = async {
        stop.cancelled().await;
        tokio::time::sleep(DRAIN).await;
    };
    let outcome = tokio::select! {
        outcome = work => outcome,
        () = overdue => Ok(()),
        never = relays => match never {},
    };
    ready.send_replace(false);
    bus.flush().await;
    outcome
}

impl Ingest {
    async fn decode(&self, event: &Event, backlog: bool) -> Decoded {
        // A long backlog is all computation, and must leave the thread to others now and then.
        tokio::task::consume_budget().await;
        if event.pubkey == self.node
            && event.kind == Kind::PrivateDirectMessage
            && let Some(info) = self.pool.node_info().await
        {
            lock(&self.decoder).learn(info);
        }
        let decoded = lock(&self.decoder).decode(event, SystemTime::now().into(), backlog);
        match &decoded {
            Ok(Some((dispute, Input::Revision(revision)))) => {
                let mut newest = lock(&self.newest);
                if newest.get(dispute).is_none_or(|known| known.at < revision.at) {
                    newest.insert(*dispute, revision.clone());
                }
            }
            Ok(_) => {}
            Err(Rejected::Irrelevant) if event.kind == Kind::PrivateDirectMessage => {
                self.offer_command(event)
            }
            Err(cause @ (Rejected::Lacks(_) | Rejected::Unreadable))
                if event.pubkey == self.node && !backlog =>
            {
                tracing::warn!(event = %event.id, %cause, "skipped an event in the node's name");
            }
            Err(cause) => tracing::trace!(event = %event.id, %cause, "skipped an event"),
        }
        decoded
    }

    /// From now on, reads these solvers and no others.
    fn hear(&self, us: PublicKey, solvers: Vec<PubKey>) {
        let inbox = inbox_filter(us, self.node, &solvers);
        lock(&self.decoder).solvers = solvers;
        self.inbox.send_if_modified(|old| std::mem::replace(old, inbox.clone()) != inbox);
    }

    async fn warn_of_the_node(&self) {
        if let Some(warning) = self.pool.node_warning().await {
            tracing::warn!("{warning}");
        }
    }

    /// The dispute's newest known revision, as one read from a relay's store.
    fn newest(&self, dispute: DisputeId) -> Option<Revision> {
        lock(&self.newest).get(&dispute).map(|newest| Revision { backlog: true, ..newest.clone() })
    }

    /// The node's events of one kind.
    fn of_node(&self, kind: Kind) -> Filter {
        Filter::new().author(self.node).kind(kind)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

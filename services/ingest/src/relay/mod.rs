//! All that ingest does on one connection. No relay waits for another.

mod backlog;
mod channels;
mod live;
mod reader;
mod seen;

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use nostr_sdk::prelude::{Event, Filter};
use tokio::sync::{mpsc, watch};
use tregua_domain::{DisputeId, Input, Time};
use tregua_mostro::relay::{Connection, RelayError, Subscription};
use tregua_mostro::{DISPUTE, ORDER, Rejected};

pub(crate) use self::backlog::Bookmark;
pub(crate) use self::reader::{Most, Reader};
use self::seen::Seen;
use crate::{Ingest, lock};

/// Live events that wait to be decoded, before the socket is left unread.
const LIVE_BUFFER: usize = 64;

/// The newest orders are read at once: a dispute is most likely about one of them.
const RECENT_ORDERS: usize = 500;

struct Follower<'a> {
    ingest: &'a Ingest,
    reader: &'a Reader,
    /// Where every subscription sends its live events.
    live: mpsc::Sender<Event>,
    seen: Mutex<Seen>,
}

/// Returns when the connection is of no more use.
pub(crate) async fn serve(ingest: Arc<Ingest>, connection: Connection) -> RelayError {
    let presence = ingest.progress.enter(connection);
    let (live, events) = mpsc::channel(LIVE_BUFFER);
    let follower =
        Follower { ingest: &ingest, reader: &presence.reader, live, seen: Mutex::default() };
    // Polled in this order, so that a new channel's stored messages go before its live ones.
    let Err(error) = tokio::select! {
        biased;
        outcome = follower.follow() => outcome,
        outcome = follower.forward_live(events) => outcome,
    };
    if error != RelayError::Disconnected {
        ingest.pool.set_failing(presence.reader.connection.url(), true);
    }
    error
}

impl Follower<'_> {
    /// Subscribes before it reads, so that no event falls between the two. No filter has a `since`:
    /// the node's clock may be behind ours, and a party's may be anywhere.
    async fn follow(&self) -> Result<Infallible, RelayError> {
        let mut inbox = self.ingest.inbox.subscribe();
        let subscription = self.subscribe_to_node().await?;
        tokio::select! {
            outcome = self.follow_solvers(subscription, &mut inbox) => outcome,
            outcome = self.follow_channels() => outcome,
            outcome = self.read_again_and_again() => outcome,
        }
    }

    /// Renews `subscription` when the solvers change. The old one closes once the new one is live.
    async fn follow_solvers(
        &self,
        mut subscription: Subscription,
        inbox: &mut watch::Receiver<Filter>,
    ) -> Result<Infallible, RelayError> {
        loop {
            tokio::select! {
                error = subscription.ended() => return Err(error),
                Ok(()) = inbox.changed() => {}
            }
            subscription = self.subscribe_to_node().await?;
            self.read_inbox(Time::default()).await?;
        }
    }

    /// To the node's disputes and orders, to our inbox, and to the events under our own key.
    async fn subscribe_to_node(&self) -> Result<Subscription, RelayError> {
        let ingest = self.ingest;
        let inbox = ingest.inbox.borrow().clone();
        let filters = [
            ingest.of_node(DISPUTE).limit(1),
            inbox.limit(1),
            ingest.of_node(ORDER).limit(RECENT_ORDERS),
            ingest.own_events.filter(),
        ];
        let (stored, subscription) = self.reader.connection.subscribe(&filters, &self.live).await?;
        ingest.own_events.note_stored(&stored);
        for order in stored.iter().filter(|event| event.kind == ORDER) {
            let _ = ingest.decode(order, true).await;
        }
        Ok(subscription)
    }

    /// The event's input, unless it is a stored one that can be passed over.
    async fn decode(&self, event: &Event, backlog: bool) -> Option<(DisputeId, Input)> {
        if backlog && lock(&self.seen).passes_over(event.id) {
            return None;
        }
        let decoded = self.ingest.decode(event, backlog).await;
        if decoded == Err(Rejected::Echo) {
            self.done_with(event);
        }
        decoded.ok()?
    }

    /// Only for a verified event: a forgery must not hide the one whose id it bears.
    fn done_with(&self, event: &Event) {
        lock(&self.seen).note(event.id);
    }
}

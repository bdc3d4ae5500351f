//! One socket to one relay. It does not reconnect: whoever opens the next one reads again.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use nostr_sdk::prelude::{
    ClientMessage, ErrorKind, Event, Filter, Keys, Relay, RelayOptions, RelayUrl,
    SignerAuthenticator, SubscriptionId,
};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tregua_domain::time::{backoff, jitter};
use tregua_domain::timings::PUBLISH_TIMEOUT;

use super::routes::{Noticed, Routes};
use super::socket::Socket;
use super::{Page, RelayError};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const EOSE_TIMEOUT: Duration = Duration::from_secs(20);

/// A relay that owes an answer, and sends nothing at all for this long, is dropped. That holds even
/// if the caller has stopped waiting. One who waits gets the [`EOSE_TIMEOUT`] first.
const LONGEST_SILENCE: Duration = Duration::from_secs(22);
const SILENCE_CHECK: Duration = Duration::from_secs(2);

/// After a `NOTICE` that refuses some request, each has this long to show that it was not the one.
const NOTICE_GRACE: Duration = Duration::from_secs(2);

/// A `REQ` that meets a rate limit, or overtakes our NIP-42 login, is repeated for about a minute.
const RETRIES: u32 = 15;
const FIRST_RETRY: Duration = Duration::from_millis(50);
const LONGEST_RETRY: Duration = Duration::from_secs(8);

/// Cheap to clone. A live event that is forged or oversized is dropped, and a stored one is
/// [emptied](super::is_emptied).
#[derive(Debug, Clone)]
pub struct Connection {
    relay: Arc<Relay>,
    routes: Arc<Routes>,
}

/// Dropping it closes the subscription.
#[derive(Debug)]
pub struct Subscription {
    connection: Connection,
    id: SubscriptionId,
    ended: CancellationToken,
    noticed: Noticed,
}

impl Connection {
    /// `keys` answer the relay's NIP-42 challenge, if it makes one.
    pub async fn open(url: &RelayUrl, keys: &Keys) -> Result<Connection, RelayError> {
        let routes = Arc::new(Routes::new(url.clone()));
        let relay = Relay::builder(url.clone())
            .websocket_transport(Socket(routes.clone()))
            .authenticator(SignerAuthenticator::new(keys.clone()))
            .opts(RelayOptions::new().reconnect(false))
            .build();
        let connected = relay.try_connect().timeout(CONNECT_TIMEOUT).await;
        connected.map_err(|cause| RelayError::Unreachable(cause.to_string()))?;
        Ok(Connection { relay: Arc::new(relay), routes })
    }

    pub fn url(&self) -> &RelayUrl {
        self.relay.url()
    }

    /// One page of stored events. The relay may have cut it short without a word.
    pub async fn fetch(&self, filter: Filter) -> Result<Vec<Event>, RelayError> {
        Ok(self.fetch_page(filter).await?.events)
    }

    /// As [`Connection::fetch`], and it tells whether we have cut the page ourselves.
    pub async fn fetch_page(&self, filter: Filter) -> Result<Page, RelayError> {
        Ok(self.request(&[filter], None).await?.0)
    }

    /// Returns the stored events, and sends later ones to `live`. While `live` is full, the whole
    /// connection waits, so its reader must not wait for this connection.
    pub async fn subscribe(
        &self,
        filters: &[Filter],
        live: &mpsc::Sender<Event>,
    ) -> Result<(Vec<Event>, Subscription), RelayError> {
        let (page, subscription) = self.subscribe_with_page(filters, live).await?;
        Ok((page.events, subscription))
    }

    /// As [`Connection::subscribe`], and it tells whether we have cut the page ourselves.
    pub async fn subscribe_with_page(
        &self,
        filters: &[Filter],
        live: &mpsc::Sender<Event>,
    ) -> Result<(Page, Subscription), RelayError> {
        self.request(filters, Some(live)).await
    }

    /// Succeeds if the relay accepts the event, or has it already.
    pub async fn publish(&self, event: &Event) -> Result<(), RelayError> {
        self.routes.asked();
        let sent = self.relay.send_event(event).ok_timeout(PUBLISH_TIMEOUT).into_future();
        match self.routes.lost.run_until_cancelled(sent).await {
            None => Err(self.routes.loss()),
            Some(Ok(_)) => Ok(()),
            Some(Err(error)) if error.kind() == ErrorKind::Timeout => Err(RelayError::Silent),
            Some(Err(error)) if error.to_string().starts_with("duplicate:") => Ok(()),
            Some(Err(error)) => Err(RelayError::refusal(&error.to_string())),
        }
    }

    /// Resolves when the connection has ended, or the relay has fallen silent.
    pub(super) async fn lost(&self) -> RelayError {
        while self.routes.silence() < LONGEST_SILENCE {
            if timeout(SILENCE_CHECK, self.routes.lost.cancelled()).await.is_ok() {
                return self.routes.loss();
            }
        }
        RelayError::Silent
    }

    pub(super) fn close(&self) {
        self.relay.shutdown();
        self.routes.lost.cancel();
    }

    async fn request(
        &self,
        filters: &[Filter],
        live: Option<&mpsc::Sender<Event>>,
    ) -> Result<(Page, Subscription), RelayError> {
        for failures in 0..RETRIES {
            match self.request_once(filters, live).await {
                Err(RelayError::RateLimited(_) | RelayError::AuthRequired(_)) => {
                    sleep(jitter(backoff(FIRST_RETRY, failures, LONGEST_RETRY), fastrand::u64(..)))
                        .await;
                }
                answer => return answer,
            }
        }
        self.request_once(filters, live).await
    }

    async fn request_once(
        &self,
        filters: &[Filter],
        live: Option<&mpsc::Sender<Event>>,
    ) -> Result<(Page, Subscription), RelayError> {
        let (id, noticed) = (SubscriptionId::generate(), Noticed::default());
        let (mut stored, ended) =
            self.routes.add(id.clone(), filters, live.cloned(), noticed.clone());
        let subscription = Subscription {
            connection: self.clone(),
            id: id.clone(),
            ended,
            noticed: noticed.clone(),
        };
        self.routes.asked();
        let request = self.relay.send_msg(ClientMessage::req(id.clone(), filters.to_vec()));
        request.await.map_err(|_| self.routes.loss())?;
        loop {
            let answer = timeout(EOSE_TIMEOUT, &mut stored);
            let answer = tokio::select! {
                biased;
                answer = self.routes.lost.run_until_cancelled(answer) => answer,
                refusal = self.refused(&id, &noticed) => return Err(refusal),
            };
            match answer {
                Some(Ok(Ok(stored))) => return Ok((stored?, subscription)),
                Some(Err(_)) if self.routes.is_held_up() => {}
                Some(Err(_)) => return Err(RelayError::Silent),
                Some(Ok(Err(_))) | None => return Err(self.routes.loss()),
            }
        }
    }

    /// Resolves if a `NOTICE` refuses some request, and this one then gets nothing.
    async fn refused(&self, id: &SubscriptionId, noticed: &Noticed) -> RelayError {
        let refusal = noticed.wait().await;
        loop {
            sleep(NOTICE_GRACE).await;
            if !self.routes.is_held_up() && !self.routes.is_being_served(id) {
                return refusal.clone();
            }
        }
    }
}

impl Subscription {
    /// Resolves when the relay closes the subscription, or the connection is lost.
    pub async fn ended(&self) -> RelayError {
        self.ended.cancelled().await;
        match self.connection.routes.lost.is_cancelled() {
            true => self.connection.routes.loss(),
            false => RelayError::Refused("it closed a live subscription".into()),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.ended.is_cancelled()
    }

    /// Whether it ended because the relay, having answered it, said that it has no room.
    pub fn was_one_too_many(&self) -> bool {
        self.has_ended() && matches!(self.noticed.get(), Some(RelayError::TooManySubscriptions(_)))
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let Connection { relay, routes } = &self.connection;
        if routes.remove(&self.id) {
            // Sending only queues the frame, so it never has to wait.
            let close = relay.send_msg(ClientMessage::close(self.id.clone()));
            let _ = close.into_future().now_or_never();
        }
    }
}

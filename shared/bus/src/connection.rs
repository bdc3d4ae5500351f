//! A connection to NATS, and publishing on it.

mod endpoint;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_nats::connection::State;
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::{Client, ConnectOptions, Event, ServerError, jetstream};
use futures::{Stream, StreamExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tregua_domain::DisputeId;
use tregua_domain::time::backoff;

use self::endpoint::Endpoint;
use crate::streams::StreamProvisioner;
use crate::subjects::{INPUTS, Notice, Queue};
use crate::{BusError, Outgoing, Received, Watchdog, streams};

/// How often to look for a stream that was deleted under a live connection.
const STREAM_CHECK: Duration = Duration::from_secs(10);

/// On a quiet connection. The third ping in a row that gets no answer drops the connection.
const PING_EVERY: Duration = Duration::from_secs(5);

/// The client's own timeout starts only once it has room for the message, which it lacks in an outage.
const PUBLISH_TIMEOUT: Duration = Duration::from_secs(10);

const LONGEST_QUEUE_WAIT: Duration = Duration::from_mins(10);

/// Cheap to clone. It reconnects by itself, for ever.
#[derive(Clone)]
pub struct Bus {
    pub(crate) client: Client,
    pub(crate) jetstream: jetstream::Context,
    /// Absent when the credentials may not make streams. Session then makes them.
    provisioner: Option<StreamProvisioner>,
    resets: watch::Sender<()>,
    closed: CancellationToken,
    watchdog: Watchdog,
    _stream_check: Option<Arc<AbortOnDropHandle<()>>>,
}

impl Bus {
    /// `url` is one server or several, with commas. A user and password, or a token, go in the
    /// first, and options after the last.
    pub async fn connect(url: &str) -> Result<Bus, BusError> {
        let Endpoint { servers, address, options, makes_streams, replicas } =
            Endpoint::read(url).await?;
        let (resets, closed) = (watch::Sender::new(()), CancellationToken::new());
        let client = report_events(options, resets.clone(), closed.clone()).connect(&servers).await;
        let client = client.map_err(|cause| BusError::Connect { address, cause })?;
        let server = client.server_info();
        check_version(&server.version)?;

        let jetstream = jetstream::new(client.clone());
        let replicas = replicas.unwrap_or(if server.cluster.is_some() { 3 } else { 1 });
        let provisioner = makes_streams.then_some(StreamProvisioner { replicas });
        if let Some(provisioner) = provisioner {
            provisioner.ensure_all(&jetstream).await?;
        }
        let check = tokio::spawn(check_streams(jetstream.clone(), provisioner, resets.clone()));
        let _stream_check = Some(Arc::new(AbortOnDropHandle::new(check)));
        let watchdog = Watchdog::default();
        Ok(Bus { client, jetstream, provisioner, resets, closed, watchdog, _stream_check })
    }

    /// For a role that can work without NATS. It returns at once, connects when it can, and makes
    /// no stream.
    pub async fn connect_in_background(url: &str) -> Result<Bus, BusError> {
        let Endpoint { servers, address, options, .. } = Endpoint::read(url).await?;
        let (resets, closed) = (watch::Sender::new(()), CancellationToken::new());
        let options = report_events(options, resets.clone(), closed.clone());
        let client = options.retry_on_initial_connect().connect(&servers).await;
        let client = client.map_err(|cause| BusError::Connect { address, cause })?;
        let jetstream = jetstream::new(client.clone());
        let (provisioner, watchdog) = (None, Watchdog::default());
        Ok(Bus { client, jetstream, provisioner, resets, closed, watchdog, _stream_check: None })
    }

    /// A client that has made nothing, and its server's address without the credentials.
    pub async fn visit(url: &str) -> Result<(Client, String), BusError> {
        let Endpoint { servers, address, options, .. } = Endpoint::read(url).await?;
        match options.connect(&servers).await {
            Ok(client) => check_version(&client.server_info().version).map(|()| (client, address)),
            Err(cause) => Err(BusError::Connect { address, cause }),
        }
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
    }

    /// It watches each job that this process has in hand.
    pub fn watchdog(&self) -> &Watchdog {
        &self.watchdog
    }

    /// Changes whenever NATS may have lost messages: on a reconnection, or when a stream is made anew.
    pub fn resets(&self) -> watch::Receiver<()> {
        self.resets.subscribe()
    }

    pub async fn send<T: Serialize>(
        &self,
        queue: &Queue<T>,
        dispute: DisputeId,
        body: &T,
    ) -> Result<(), BusError> {
        self.publish(&queue.message(dispute, body)?).await.map(drop)
    }

    /// Returns the message's sequence number once JetStream has stored it.
    pub async fn publish(&self, message: &Outgoing) -> Result<u64, BusError> {
        let (subject, size, limit) =
            (&message.subject, message.payload.len(), self.client.max_payload());
        if size > limit {
            return Err(BusError::TooLarge { subject: subject.clone(), size, limit });
        }
        let publish = || async {
            let payload = message.payload.clone().into();
            let sent =
                self.jetstream.publish_with_headers(subject.clone(), message.headers(), payload);
            let stored = tokio::time::timeout(PUBLISH_TIMEOUT, async { sent.await?.await }).await;
            stored.unwrap_or_else(|_| Err(PublishErrorKind::TimedOut.into()))
        };
        let mut stored = publish().await;
        if stored.as_ref().is_err_and(|error| error.kind() == PublishErrorKind::StreamNotFound)
            && let Some(provisioner) = self.provisioner
        {
            provisioner.ensure_all(&self.jetstream).await?;
            stored = publish().await;
        }
        stored.map(|ack| ack.sequence).map_err(|cause| BusError::unavailable(subject, cause))
    }

    /// The notices published from now on.
    pub async fn listen<T: DeserializeOwned>(
        &self,
        notice: &Notice<T>,
    ) -> Result<impl Stream<Item = Received<T>> + Unpin + use<T>, BusError> {
        let messages = self.client.subscribe(notice.subject).await;
        let messages = messages.map_err(|cause| BusError::unavailable(notice.subject, cause))?;
        Ok(messages.filter_map(|message| {
            let received = Received::open(&message.payload, 1);
            std::future::ready(
                received.inspect_err(|error| tracing::warn!(%error, "skipped a notice")).ok(),
            )
        }))
    }

    /// Whether every message of `queue`, up to sequence number `upto`, has been handled.
    pub async fn has_worked<T>(&self, queue: &Queue<T>, upto: u64) -> Result<bool, BusError> {
        let consumer = streams::consumer(&self.jetstream, queue.route).await?;
        let info = consumer.cached_info();
        Ok(info.ack_floor.stream_sequence >= upto
            || (info.num_pending == 0 && info.num_ack_pending == 0))
    }

    /// Whether a worker is waiting for one of `queue`'s messages, or has one in hand.
    pub async fn has_workers<T>(&self, queue: &Queue<T>) -> Result<bool, BusError> {
        let consumer = streams::consumer(&self.jetstream, queue.route).await?;
        let info = consumer.cached_info();
        Ok(info.num_waiting > 0 || info.num_ack_pending > 0)
    }

    /// Returns once `queue` exists and these credentials may use it. Until then it warns once, and
    /// tries ever more rarely: an installation may do without this queue for good.
    pub async fn wait_for_queue<T>(&self, queue: &Queue<T>) {
        let mut resets = self.resets();
        for failures in 0.. {
            let Err(error) = streams::consumer(&self.jetstream, queue.route).await else { return };
            if failures == 0 {
                let role = queue.route.role;
                tracing::warn!(%error, "the {role} waits for its queue, or for the NATS permission to use it");
            }
            let wait = backoff(Duration::from_secs(1), failures, LONGEST_QUEUE_WAIT);
            let _ = tokio::time::timeout(wait, resets.changed()).await;
        }
    }

    /// Sends the acknowledgements that are still buffered, as far as the server can be reached.
    pub async fn flush(&self) {
        let _ = tokio::time::timeout(Duration::from_secs(2), self.client.flush()).await;
    }

    /// Flushes for the last time. Losing the server after this is no news.
    pub async fn close(&self) {
        self.closed.cancel();
        self.flush().await;
    }
}

fn report_events(
    options: ConnectOptions,
    resets: watch::Sender<()>,
    closed: CancellationToken,
) -> ConnectOptions {
    let last_error = Mutex::new(None);
    let is_repeated = move |error: &ServerError| {
        let mut last = last_error.lock().unwrap_or_else(PoisonError::into_inner);
        last.replace(error.clone()).is_some_and(|last| last == *error)
    };
    options.name("tregua").ping_interval(PING_EVERY).event_callback(move |event| {
        match event {
            _ if closed.is_cancelled() => {}
            Event::Connected | Event::SlowConsumer(_) => resets.send_replace(()),
            Event::Disconnected => tracing::warn!("lost the connection to NATS; reconnecting"),
            Event::ServerError(error) if is_repeated(&error) => {
                tracing::debug!(%error, "NATS reports the same error again")
            }
            Event::ServerError(error) => tracing::warn!(%error, "NATS reports an error"),
            _ => {}
        }
        std::future::ready(())
    })
}

fn check_version(version: &str) -> Result<(), BusError> {
    let numbers: Vec<u32> = version.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    if numbers[..] < [2, 10, 23][..] { Err(BusError::TooOld(version.into())) } else { Ok(()) }
}

/// Makes what is missing, if it may, and reports streams that anyone has made anew.
async fn check_streams(
    jetstream: jetstream::Context,
    provisioner: Option<StreamProvisioner>,
    resets: watch::Sender<()>,
) {
    let (mut known, mut reconnections) = (None, resets.subscribe());
    loop {
        if let Ok(stream) = jetstream.get_stream(INPUTS.route.stream).await {
            let created = stream.cached_info().created;
            if known.replace(created).is_some_and(|before| before != created) {
                resets.send_replace(());
            }
        }
        let _ = tokio::time::timeout(STREAM_CHECK, reconnections.changed()).await;
        if let Some(provisioner) = provisioner
            && let Err(error) = provisioner.ensure_all(&jetstream).await
        {
            tracing::debug!(%error, "cannot check the streams");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::check_version;

    #[test]
    fn servers_before_2_10_23_are_refused() {
        for old in ["2.9.25", "2.10.22", "1.4.1", ""] {
            assert!(check_version(old).is_err(), "{old}");
        }
        for new in ["2.10.23", "2.11.0-RC.1", "3.0.0"] {
            assert!(check_version(new).is_ok(), "{new}");
        }
    }
}

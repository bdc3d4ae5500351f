//! A connection to NATS, and publishing on it.

use std::sync::Arc;
use std::time::Duration;

use async_nats::connection::State;
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::{Client, ConnectOptions, Event, ServerAddr, jetstream};
use futures::{Stream, StreamExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tregua_domain::DisputeId;

use crate::subjects::{INPUTS, Notice, Queue};
use crate::{BusError, Outgoing, Received, streams};

/// How often to look for a stream that was deleted under a live connection.
const STREAM_CHECK: Duration = Duration::from_secs(10);

/// Cheap to clone. It reconnects by itself, for ever.
#[derive(Clone)]
pub struct Bus {
    pub(crate) client: Client,
    pub(crate) jetstream: jetstream::Context,
    resets: watch::Sender<()>,
    closed: CancellationToken,
    _stream_check: Arc<AbortOnDropHandle<()>>,
}

impl Bus {
    /// `url` is one server or several, with commas. A user and password, or a token, go in the first.
    pub async fn connect(url: &str) -> Result<Bus, BusError> {
        let servers: Result<Vec<ServerAddr>, _> =
            url.split(',').map(|server| server.trim().parse()).collect();
        let servers = servers.map_err(|cause| BusError::Url(cause.to_string()))?;
        let first = servers.first().ok_or_else(|| BusError::Url("it is empty".into()))?;
        let address = format!("{}:{}", first.host(), first.port());

        let (resets, closed) = (watch::Sender::new(()), CancellationToken::new());
        let client = options(first, resets.clone(), closed.clone()).connect(&servers).await;
        let client = client.map_err(|cause| BusError::Connect { address, cause })?;
        check_version(&client.server_info().version)?;
        let jetstream = jetstream::new(client.clone());
        streams::ensure_all(&jetstream).await?;
        let check = AbortOnDropHandle::new(tokio::spawn(notice_new_streams(
            jetstream.clone(),
            resets.clone(),
        )));
        Ok(Bus { client, jetstream, resets, closed, _stream_check: Arc::new(check) })
    }

    pub fn is_connected(&self) -> bool {
        self.client.connection_state() == State::Connected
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
            self.jetstream
                .publish_with_headers(subject.clone(), message.headers(), payload)
                .await?
                .await
        };
        let mut stored = publish().await;
        if stored.as_ref().is_err_and(|error| error.kind() == PublishErrorKind::StreamNotFound) {
            streams::ensure_all(&self.jetstream).await?;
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

fn options(
    server: &ServerAddr,
    resets: watch::Sender<()>,
    closed: CancellationToken,
) -> ConnectOptions {
    let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let options = match (server.username(), server.password()) {
        (Some(user), Some(password)) => {
            ConnectOptions::with_user_and_password(decode(user), decode(password))
        }
        (Some(token), None) => ConnectOptions::with_token(decode(token)),
        (None, _) => ConnectOptions::new(),
    };
    options.name("tregua").ping_interval(Duration::from_secs(10)).event_callback(move |event| {
        match event {
            _ if closed.is_cancelled() => {}
            Event::Connected | Event::SlowConsumer(_) => resets.send_replace(()),
            Event::Disconnected => tracing::warn!("lost the connection to NATS; reconnecting"),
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

async fn notice_new_streams(jetstream: jetstream::Context, resets: watch::Sender<()>) {
    let mut known = None;
    loop {
        if let Ok(stream) = jetstream.get_stream(INPUTS.route.stream).await {
            let created = stream.cached_info().created;
            if known.replace(created).is_some_and(|before| before != created) {
                resets.send_replace(());
            }
        }
        tokio::time::sleep(STREAM_CHECK).await;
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

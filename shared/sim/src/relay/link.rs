//! The network between clients and the relay: sockets, TLS, delay and hangs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::{SinkExt, StreamExt};
use nostr_sdk::prelude::RelayUrl;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_util::sync::CancellationToken;

use super::client::Client;
use super::hub::Hub;

/// Keeps the accept loop from spinning while the process is out of file descriptors.
const ACCEPT_RETRY: Duration = Duration::from_millis(50);

pub(super) struct Link {
    pub(super) hub: Hub,
    pub(super) url: RelayUrl,
    pub(super) tls: Option<TlsAcceptor>,
    pub(super) open_sockets: watch::Sender<usize>,
}

/// Counts a socket as open until it is dropped.
struct OpenSocket<'a>(&'a watch::Sender<usize>);

impl<'a> OpenSocket<'a> {
    fn count_in(open_sockets: &'a watch::Sender<usize>) -> Self {
        open_sockets.send_modify(|open| *open += 1);
        Self(open_sockets)
    }
}

impl Drop for OpenSocket<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|open| *open -= 1);
    }
}

impl Link {
    /// Serves clients until `stop`, and returns once every socket is closed.
    pub(super) async fn listen(self: Arc<Self>, listener: TcpListener, stop: CancellationToken) {
        let mut connections = JoinSet::new();
        while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
            while connections.try_join_next().is_some() {}
            let Ok((stream, _)) = accepted else {
                tokio::time::sleep(ACCEPT_RETRY).await;
                continue;
            };
            let link = Arc::clone(&self);
            connections.spawn(async move {
                if let Err(error) = link.serve(stream).await {
                    tracing::debug!(%error, "a client of the simulated relay left");
                }
            });
        }
        connections.shutdown().await;
    }

    async fn serve(&self, stream: TcpStream) -> Result<(), Error> {
        let _open = OpenSocket::count_in(&self.open_sockets);
        stream.set_nodelay(true)?;
        self.awake().await;
        match &self.tls {
            Some(tls) => self.converse(tls.accept(stream).await?).await,
            None => self.converse(stream).await,
        }
    }

    /// Each direction has its own queue of dated frames, so that delays overlap.
    async fn converse(&self, stream: impl AsyncRead + AsyncWrite + Unpin) -> Result<(), Error> {
        let (mut sink, mut source) = tokio_tungstenite::accept_async(stream).await?.split();
        let (incoming, mut to_handle) = mpsc::unbounded_channel();
        let (outgoing, mut to_write) = mpsc::unbounded_channel();
        let read = async move {
            while let Some(Ok(frame)) = source.next().await {
                if let Message::Text(text) = frame {
                    let _ = incoming.send((Instant::now(), text));
                }
                self.awake().await;
            }
        };
        let handle = async move {
            let mut client = Client::new(&self.hub, &self.url, outgoing);
            while let Some((sent, text)) = to_handle.recv().await {
                self.cross(sent).await;
                let work = self.hub.options.borrow().time_a_frame;
                if !work.is_zero() {
                    tokio::time::sleep(work).await;
                }
                client.handle(&text);
                // Lets the answer leave before the next frame is verified.
                tokio::task::yield_now().await;
            }
        };
        let write = async move {
            while let Some((sent, text)) = to_write.recv().await {
                self.cross(sent).await;
                sink.send(Message::text(text)).await?;
            }
            Ok(())
        };
        // Not `select!`: what a client sent just before it left must still arrive.
        let ((), (), written) = tokio::join!(read, handle, write);
        written
    }

    /// Waits until a frame that was `sent` then has reached the other end.
    async fn cross(&self, sent: Instant) {
        let one_way = self.hub.options.borrow().round_trip / 2;
        let left = one_way.saturating_sub(sent.elapsed());
        if !left.is_zero() {
            tokio::time::sleep(left).await;
        }
        self.awake().await;
    }

    async fn awake(&self) {
        // The sender lives in `self`, so the wait cannot fail.
        let _ = self.hub.options.subscribe().wait_for(|options| !options.hang).await;
    }
}

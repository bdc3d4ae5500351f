//! The WebSocket under `nostr-sdk`. Unlike the library's own, it sets `TCP_NODELAY` and TCP
//! keepalive, bounds a message, and shows each frame to [`Routes`] first.

use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use async_wsocket::Message;
use futures::future::BoxFuture;
use futures::{Sink, SinkExt, StreamExt};
use nostr_sdk::prelude::{Error, Url};
use nostr_sdk::transport::websocket::{WebSocketSink, WebSocketStream, WebSocketTransport};
use socket2::{SockRef, TcpKeepalive};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::http::{HeaderValue, header};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{self, Message as Frame};

use super::routes::Routes;

const USER_AGENT: &str = concat!("tregua/", env!("CARGO_PKG_VERSION"));

/// A larger message ends the connection. A party must not be able to cause that, so it is far more
/// than common relays accept.
const MAX_MESSAGE_BYTES: usize = 4 << 20;

/// The kernel gives up on a quiet socket after a minute without its peer.
const KEEPALIVE: TcpKeepalive = TcpKeepalive::new()
    .with_time(Duration::from_secs(15))
    .with_interval(Duration::from_secs(15))
    .with_retries(3);

#[derive(Debug)]
pub(super) struct Socket(pub(super) Arc<Routes>);

/// `sink_map_err` would panic at a second error, and `nostr-sdk` closes a sink that has failed.
struct Outgoing<S>(S);

impl WebSocketTransport for Socket {
    fn support_ping(&self) -> bool {
        true
    }

    fn connect<'a>(
        &'a self,
        url: &'a Url,
        _proxy: Option<SocketAddr>,
    ) -> BoxFuture<'a, Result<(WebSocketSink, WebSocketStream), Error>> {
        Box::pin(async move {
            let mut request = url.as_str().into_client_request().map_err(Error::transport)?;
            request.headers_mut().insert(header::USER_AGENT, HeaderValue::from_static(USER_AGENT));
            let most = Some(MAX_MESSAGE_BYTES);
            let limits = WebSocketConfig::default().max_message_size(most).max_frame_size(most);
            let socket = tokio_tungstenite::connect_async_with_config(request, Some(limits), true);
            let (socket, _) = socket.await.map_err(Error::transport)?;
            let tcp = SockRef::from(socket.get_ref().get_ref());
            tcp.set_tcp_keepalive(&KEEPALIVE).map_err(Error::transport)?;
            let (outgoing, incoming) = socket.split();

            // The library drops the stream when the connection ends, whatever the cause.
            let (routes, lost) = (self.0.clone(), self.0.lost.clone().drop_guard());
            let incoming = incoming.filter_map(move |frame| {
                let (routes, _held) = (routes.clone(), &lost);
                async move { for_the_library(&routes, frame).await.transpose() }
            });
            let incoming = incoming.take_until(self.0.lost.clone().cancelled_owned());
            Ok((Box::pin(Outgoing(outgoing)) as WebSocketSink, incoming.boxed()))
        })
    }
}

async fn for_the_library(
    routes: &Routes,
    frame: Result<Frame, tungstenite::Error>,
) -> Result<Option<Message>, Error> {
    // Verifying a flood is all computation, and must leave the thread to others now and then.
    tokio::task::consume_budget().await;
    if let Err(tungstenite::Error::Capacity(_)) = frame {
        routes.refuse("it answers with a message of over 4 MB");
    }
    routes.heard();
    Ok(match frame.map_err(Error::transport)? {
        Frame::Text(text) if routes.lost.is_cancelled() || routes.take(&text).await => None,
        Frame::Text(text) => Some(Message::Text(text.to_string())),
        Frame::Pong(nonce) => Some(Message::Pong(nonce.into())),
        Frame::Close(_) => Some(Message::Close(None)),
        Frame::Binary(_) | Frame::Ping(_) | Frame::Frame(_) => None,
    })
}

impl<S: Sink<Frame, Error = tungstenite::Error> + Unpin> Sink<Message> for Outgoing<S> {
    type Error = Error;

    fn poll_ready(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Error>> {
        self.0.poll_ready_unpin(cx).map_err(Error::transport)
    }

    fn start_send(mut self: Pin<&mut Self>, message: Message) -> Result<(), Error> {
        self.0.start_send_unpin(message.into()).map_err(Error::transport)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Error>> {
        self.0.poll_flush_unpin(cx).map_err(Error::transport)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<(), Error>> {
        self.0.poll_close_unpin(cx).map_err(Error::transport)
    }
}

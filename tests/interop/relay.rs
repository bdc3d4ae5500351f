//! The real `nostr-rs-relay`, on loopback.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::time::Duration;

use futures::{SinkExt, StreamExt};
use nostr_sdk::prelude::{ClientMessage, Event, Filter, RelayMessage, RelayUrl, SubscriptionId};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::{WebSocketStream, client_async};
use tregua_sim::{PATIENCE, RelayOptions};

use crate::process::{Daemon, program};

pub(crate) struct Relay {
    _daemon: Daemon,
    address: SocketAddr,
    pub(crate) url: RelayUrl,
    /// A copy of each event that the relay has passed on, for tests to read and wait on. No program
    /// under test connects to it.
    pub(crate) record: tregua_sim::Relay,
}

impl Relay {
    pub(crate) async fn start(home: &Path) -> Relay {
        let mut command = program("RELAY_BIN", home);
        // It does not say which port the system gave it, so it is told one that is free.
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
        let config =
            format!("[network]\naddress = \"{}\"\nport = {}\n", address.ip(), address.port());
        std::fs::write(home.join("config.toml"), config).unwrap();
        // Unless the file is named, a mistake in it makes the relay listen on every interface.
        command.args(["--config", "config.toml"]).env("RUST_LOG", "info");
        let mut daemon = Daemon::start(command);
        daemon.logs(&format!("listening on: {address}")).await;

        let url = RelayUrl::parse(&format!("ws://{address}")).unwrap();
        let record = tregua_sim::Relay::start(RelayOptions::default()).await.unwrap();
        let relay = Relay { _daemon: daemon, address, url, record: record.clone() };
        let everything = Filter::new().since(1.into());
        let mut socket =
            relay.send(ClientMessage::req(SubscriptionId::new("all"), everything)).await;
        let first = receive(&mut socket).await;
        assert!(matches!(first, Some(RelayMessage::EndOfStoredEvents(_))), "{first:?}");
        tokio::spawn(async move {
            while let Some(RelayMessage::Event { event, .. }) = receive(&mut socket).await {
                record.publish(event.into_owned()).unwrap();
            }
        });
        relay
    }

    pub(crate) async fn publish(&self, event: Event) {
        let answer = receive(&mut self.send(ClientMessage::event(event)).await).await;
        assert!(matches!(answer, Some(RelayMessage::Ok { status: true, .. })), "{answer:?}");
    }

    /// Sends `message` on a new connection. The relay logs its address before it listens there.
    async fn send(&self, message: ClientMessage<'_>) -> WebSocketStream<TcpStream> {
        let mut period = tokio::time::interval(Duration::from_millis(50));
        let dialling = async {
            loop {
                period.tick().await;
                if let Ok(stream) = TcpStream::connect(self.address).await {
                    return stream;
                }
            }
        };
        let stream = tokio::time::timeout(PATIENCE, dialling).await.expect("the relay to listen");
        let (mut socket, _) = client_async(self.url.as_str(), stream).await.unwrap();
        socket.send(Message::text(message.as_json())).await.unwrap();
        socket
    }
}

/// `None` once the connection is cut.
async fn receive(socket: &mut WebSocketStream<TcpStream>) -> Option<RelayMessage<'static>> {
    loop {
        if let Message::Text(text) = socket.next().await?.ok()? {
            return Some(RelayMessage::from_json(text.as_str()).unwrap());
        }
    }
}

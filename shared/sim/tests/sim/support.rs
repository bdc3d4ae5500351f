//! A bare WebSocket client, and the assistant's side of the node's protocol.

use futures::{SinkExt, StreamExt};
use mostro_core::prelude::{
    Action, Message, WrapOptions, unwrap_message_nip44, wrap_message_nip44,
};
use nostr_sdk::prelude::{
    ClientMessage, Event, EventBuilder, Filter, FinalizeEvent, Keys, Kind, RelayMessage,
    SubscriptionId, Timestamp,
};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_tungstenite::{WebSocketStream, client_async, tungstenite};
use tregua_sim::{PATIENCE, Relay, World};
use uuid::Uuid;

pub(crate) struct Socket<S = TcpStream>(WebSocketStream<S>);

pub(crate) async fn dial(relay: &Relay) -> std::io::Result<TcpStream> {
    let (_, address) = relay.url().as_str_without_trailing_slash().split_once("://").unwrap();
    TcpStream::connect(address).await
}

pub(crate) async fn connect(relay: &Relay) -> Socket {
    Socket::over(relay, dial(relay).await.unwrap()).await
}

impl<S: AsyncRead + AsyncWrite + Unpin> Socket<S> {
    pub(crate) async fn over(relay: &Relay, stream: S) -> Self {
        Self(client_async(relay.url().as_str(), stream).await.unwrap().0)
    }

    pub(crate) async fn send_text(&mut self, text: &str) {
        self.0.send(tungstenite::Message::text(text)).await.unwrap();
    }

    pub(crate) async fn send(&mut self, message: ClientMessage<'_>) {
        self.send_text(&message.as_json()).await;
    }

    /// `None` once the connection is cut.
    pub(crate) async fn receive(&mut self) -> Option<RelayMessage<'static>> {
        let frame = tokio::time::timeout(PATIENCE, self.0.next()).await.unwrap()?.ok()?;
        Some(RelayMessage::from_json(frame.to_text().unwrap()).unwrap())
    }

    pub(crate) async fn event(&mut self) -> Event {
        match self.receive().await {
            Some(RelayMessage::Event { event, .. }) => event.into_owned(),
            other => panic!("expected an event, got {other:?}"),
        }
    }

    /// The error is a refusal's machine-readable prefix.
    pub(crate) async fn verdict(&mut self) -> Result<(), String> {
        match self.receive().await {
            Some(RelayMessage::Ok { status: true, .. }) => Ok(()),
            Some(RelayMessage::Ok { message, .. }) => Err(prefix(&message)),
            other => panic!("expected OK, got {other:?}"),
        }
    }

    pub(crate) async fn publish(&mut self, event: &Event) -> Result<(), String> {
        self.send(ClientMessage::event(event.clone())).await;
        self.verdict().await
    }

    /// The stored events, or the machine-readable prefix of a `CLOSED`.
    pub(crate) async fn request(&mut self, id: &str, filter: Filter) -> Result<Vec<Event>, String> {
        self.send(ClientMessage::req(SubscriptionId::new(id), vec![filter])).await;
        let mut events = Vec::new();
        loop {
            match self.receive().await {
                Some(RelayMessage::Event { event, .. }) => events.push(event.into_owned()),
                Some(RelayMessage::EndOfStoredEvents(_)) => return Ok(events),
                Some(RelayMessage::Closed { message, .. }) => return Err(prefix(&message)),
                other => panic!("expected an answer to REQ, got {other:?}"),
            }
        }
    }
}

fn prefix(message: &str) -> String {
    message.split_once(':').unwrap().0.to_owned()
}

pub(crate) fn event(keys: &Keys, kind: Kind, at: u64) -> Event {
    EventBuilder::new(kind, "").custom_created_at(Timestamp::from_secs(at)).finalize(keys).unwrap()
}

pub(crate) fn note() -> Event {
    event(&Keys::generate(), Kind::TextNote, 1)
}

pub(crate) fn tag<'a>(event: &'a Event, name: &str) -> Option<&'a str> {
    event.tags.iter().find(|tag| tag.kind() == name)?.content()
}

pub(crate) fn take_request(world: &World, keys: &Keys, dispute: Uuid, pow: u8) -> Event {
    let request_id = Some(rand::random());
    let take =
        Message::new_dispute(Some(dispute), request_id, None, Action::AdminTakeDispute, None);
    let options = WrapOptions { pow, ..WrapOptions::default() };
    wrap_message_nip44(&take, keys, keys, world.node.public_key(), options).unwrap()
}

/// Sends a take, and returns the node's answer to it.
pub(crate) async fn take(world: &World, keys: &Keys, dispute: Uuid, pow: u8) -> Message {
    let request = take_request(world, keys, dispute, pow);
    let request_id = |m: &Message| m.get_inner_message_kind().request_id;
    let sent = request_id(&read(&request, world.node.keys()).unwrap());
    world.relay.publish(request).unwrap();
    let answers = |event: &Event| read(event, keys).is_some_and(|m| request_id(&m) == sent);
    read(&world.relay.wait_for("the node's answer", answers).await.unwrap().event, keys).unwrap()
}

/// The message in `event`, if it is addressed to `keys`.
pub(crate) fn read(event: &Event, keys: &Keys) -> Option<Message> {
    event.tags.public_keys().find(|key| *key == keys.public_key())?;
    Some(unwrap_message_nip44(event, keys).ok()??.message)
}

//! A human solver or an observer, in their direct messages with the assistant.

use std::sync::Arc;
use std::time::{Duration, Instant};

use mostro_core::prelude::{
    Action, Message, MessageKind, Payload, WrapOptions, unwrap_message_nip44, wrap_message_nip44,
};
use nostr_sdk::prelude::{Event, EventId, Keys, PublicKey, Timestamp};
use uuid::Uuid;

use crate::inbox::Inbox;
use crate::relay::broadcast;
use crate::{Arrival, Error, Relay, Result, WAIT_TIMEOUT};

/// Clones share one inbox.
#[derive(Clone)]
pub struct Solver {
    keys: Keys,
    assistant: PublicKey,
    relays: Vec<Relay>,
    inbox: Arc<Inbox<Dm>>,
}

/// A direct message from the assistant.
#[derive(Clone, Debug)]
pub struct Dm {
    /// The envelope's id, by which solvers' clients file a message.
    pub dispute: Option<Uuid>,
    /// Line 1 after ` · `, or empty if line 1 has no such mark.
    pub subject: String,
    /// Everything after line 1.
    pub body: String,
    /// The whole text.
    pub text: String,
    pub id: EventId,
    pub created_at: Timestamp,
    pub arrived: Instant,
}

impl Solver {
    /// A solver with new keys. To let it take disputes, add it to the node.
    pub fn new(assistant: PublicKey, relays: &[Relay]) -> Self {
        let keys = Keys::generate();
        let inbox = Inbox::new(relays, keys.public_key(), {
            let keys = keys.clone();
            move |arrival| open(&keys, assistant, arrival)
        });
        Self { keys, assistant, relays: relays.to_vec(), inbox: Arc::new(inbox) }
    }

    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    pub fn public_key(&self) -> PublicKey {
        self.keys.public_key()
    }

    /// Writes to the assistant, naming no dispute in the envelope.
    pub fn send(&self, text: &str) -> Result<Event> {
        let payload = Payload::TextMessage(text.to_owned());
        let message = Message::new_dm(None, None, Action::SendDm, Some(payload));
        let options = WrapOptions::default();
        let event = wrap_message_nip44(&message, &self.keys, &self.keys, self.assistant, options)?;
        broadcast(&self.relays, &event);
        Ok(event)
    }

    /// Every message so far, in arrival order.
    pub fn all(&self) -> Vec<Dm> {
        self.inbox.read(<[Dm]>::to_vec)
    }

    /// Every message so far about `dispute`, in arrival order.
    pub fn received(&self, dispute: Uuid) -> Vec<Dm> {
        self.inbox
            .read(|all| all.iter().filter(|dm| dm.dispute == Some(dispute)).cloned().collect())
    }

    /// The first message about `dispute`, past or future, whose subject starts with `prefix`.
    pub async fn wait_for(&self, dispute: Uuid, prefix: &str) -> Result<Dm> {
        let wanted = |dm: &Dm| dm.dispute == Some(dispute) && dm.subject.starts_with(prefix);
        self.wait_until(prefix, WAIT_TIMEOUT, wanted).await.map_err(|_| {
            let got: Vec<_> = self.received(dispute).into_iter().map(|dm| dm.subject).collect();
            let awaited = format!("the subject {prefix:?} on dispute {dispute}; got only {got:?}");
            Error::Timeout { awaited, waited: WAIT_TIMEOUT }
        })
    }

    /// The first message, past or future, that is `wanted`. Each is tested once.
    pub async fn wait_until(
        &self,
        awaited: &str,
        patience: Duration,
        mut wanted: impl FnMut(&Dm) -> bool,
    ) -> Result<Dm> {
        let mut seen = 0;
        let search = |all: &[Dm]| {
            let fresh = all.get(std::mem::replace(&mut seen, all.len())..)?;
            fresh.iter().find(|dm| wanted(dm)).cloned()
        };
        self.inbox.wait(awaited, patience, search).await
    }
}

fn open(keys: &Keys, assistant: PublicKey, arrival: &Arrival) -> Option<Dm> {
    let event = &arrival.event;
    if event.pubkey != assistant {
        return None;
    }
    let Message::Dm(MessageKind {
        id: dispute,
        action: Action::SendDm,
        payload: Some(Payload::TextMessage(text)),
        ..
    }) = unwrap_message_nip44(event, keys).ok()??.message
    else {
        return None;
    };
    let (headline, body) = text.split_once('\n').unwrap_or((&text, ""));
    Some(Dm {
        dispute,
        subject: headline.split_once(" · ").unwrap_or_default().1.to_owned(),
        body: body.to_owned(),
        text,
        id: event.id,
        created_at: event.created_at,
        arrived: arrival.at,
    })
}

//! Events under our own key, as a relay shows them to us.

use mostro_core::prelude::{Action, Message, Payload};
use nostr_sdk::prelude::{Event, Filter, Keys, Kind, PublicKey, nip44};
use serde::de::IgnoredAny;
use tregua_domain::desk::Answer;
use tregua_domain::identity::OwnEvent;
use tregua_domain::{DisputeId, RequestId};

use crate::verify::is_authentic;
use crate::{Rejected, event_id};

/// Takes, and messages to solvers and observers. A party's channel has a key of its own.
pub fn own_filter(us: PublicKey) -> Filter {
    Filter::new().kind(Kind::PrivateDirectMessage).author(us)
}

/// The answer to a command is irrelevant: no database has a record of it to compare with.
pub fn own_event(event: &Event, keys: &Keys) -> Result<OwnEvent, Rejected> {
    if event.pubkey != keys.public_key() || event.kind != Kind::PrivateDirectMessage {
        return Err(Rejected::Stranger);
    }
    if !is_authentic(event) {
        return Err(Rejected::Forged);
    }
    let Some(message) = open(event, keys) else {
        return Ok(OwnEvent::new(event_id(event), None, None));
    };
    let message = message.get_inner_message_kind();
    if matches!(&message.payload, Some(Payload::TextMessage(text)) if Answer::has_no_case(text)) {
        return Err(Rejected::Irrelevant);
    }
    let take = message.request_id.filter(|_| message.action == Action::AdminTakeDispute);
    Ok(OwnEvent::new(event_id(event), message.id.map(DisputeId), take.map(RequestId)))
}

/// `mostro-core` opens an event only for its recipient.
fn open(event: &Event, keys: &Keys) -> Option<Message> {
    let to = event.tags.public_keys().next()?;
    let content = nip44::decrypt(keys.secret_key(), &to, &event.content).ok()?;
    let (message, ..): (Message, IgnoredAny, IgnoredAny) = serde_json::from_str(&content).ok()?;
    Some(message)
}

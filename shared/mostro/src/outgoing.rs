//! What Tregua writes to solvers, to observers and to the node.

use std::time::Duration;

use mostro_core::prelude::{Action, Message, Payload, WrapOptions, wrap_message_nip44};
use nostr_sdk::prelude::{Event, FinalizeEvent, Keys, PublicKey, Timestamp, UnsignedEvent};
use tregua_domain::{DisputeId, PubKey, RequestId, Time, Words};

use crate::verify::remember;
use crate::{SealError, public_key};

/// How long relays keep our events (NIP-40). Real disputes have stayed open for seven months.
const LIFETIME: Duration = Duration::from_hours(365 * 24);

/// A message to a solver or an observer, dated now, or a second later than `after` if that is later.
pub fn direct_message(
    keys: &Keys,
    to: PubKey,
    dispute: DisputeId,
    text: &Words,
    after: Option<Time>,
) -> Result<Event, SealError> {
    let id = (dispute != DisputeId::NONE).then_some(dispute.0);
    let text = Payload::TextMessage(text.as_str().to_owned());
    let message = Message::new_dm(id, None, Action::SendDm, Some(text));
    dated_after(wrap(&message, keys, public_key(to))?, after, keys)
}

/// An `admin-take-dispute`, dated now, for the caller to mine and sign.
pub fn take_request(
    keys: &Keys,
    node: PublicKey,
    dispute: DisputeId,
    request: RequestId,
) -> Result<UnsignedEvent, SealError> {
    let action = Action::AdminTakeDispute;
    let message = Message::new_dispute(Some(dispute.0), Some(request.0), None, action, None);
    let event = wrap(&message, keys, node)?;
    Ok(unsigned(event.created_at, event))
}

/// Clients order a channel by the second, and `mostro-core` always dates an event now.
pub(crate) fn dated_after(
    event: Event,
    after: Option<Time>,
    signer: &Keys,
) -> Result<Event, SealError> {
    let event = match after.map(|after| Timestamp::from_secs(after.secs() + 1)) {
        Some(earliest) if event.created_at < earliest => {
            unsigned(earliest, event).finalize(signer).map_err(|_| SealError::Signature)?
        }
        _ => event,
    };
    // The relays will send it back.
    remember(&event);
    Ok(event)
}

/// When an event that is made now expires.
pub(crate) fn expiry() -> Timestamp {
    Timestamp::now() + LIFETIME
}

fn wrap(message: &Message, keys: &Keys, to: PublicKey) -> Result<Event, SealError> {
    let options = WrapOptions { expiration: Some(expiry()), ..WrapOptions::default() };
    wrap_message_nip44(message, keys, keys, to, options).map_err(|_| SealError::Encryption)
}

fn unsigned(at: Timestamp, event: Event) -> UnsignedEvent {
    UnsignedEvent::new(event.pubkey, at, event.kind, event.tags, event.content)
}

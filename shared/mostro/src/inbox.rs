//! Encrypted messages to our key, from the node and from solvers.

use mostro_core::prelude::{
    Action, Message, Payload, SolverDisputeInfo, UserInfo, unwrap_message_nip44,
};
use nostr_sdk::prelude::{Event, Filter, Keys, Kind, PublicKey};
use tregua_domain::desk::Command;
use tregua_domain::{
    DisputeId, Feedback, Input, Order, PerParty, PubKey, Reputation, RequestId, Status, Time, Words,
};

use crate::command::{parse_command, parse_wrong};
use crate::{Escrow, Rejected, dated, event_id, pub_key, public_key};

const MAX_PAYMENT_METHOD_CHARS: usize = 500;
const MAX_WORD_CHARS: usize = 64;

/// Messages to `us` from the node and the solvers. Anyone else's are not even asked for.
pub fn inbox_filter(us: PublicKey, node: PublicKey, solvers: &[PubKey]) -> Filter {
    let authors = solvers.iter().copied().map(public_key).chain([node]);
    Filter::new().kind(Kind::PrivateDirectMessage).pubkey(us).authors(authors)
}

/// The node's reply to a take, or its news that the parties ended a dispute.
///
/// A reply holds the escrow preimage and the buyer's invoice, which go no further than this
/// function. It holds no fiat code, so the order's `currency` is left empty.
pub fn node_message(
    event: &Event,
    keys: &Keys,
    node: PublicKey,
    escrow: Escrow,
) -> Result<(DisputeId, Input), Rejected> {
    if event.pubkey != node {
        return Err(Rejected::Stranger);
    }
    let message = open(event, keys)?;
    let message = message.get_inner_message_kind();
    let (at, event, request) = (dated(event), event_id(event), message.request_id.map(RequestId));
    let (dispute, input) = match (&message.action, &message.payload) {
        (Action::AdminTookDispute, Some(Payload::Dispute(dispute, Some(info)))) => {
            let order = Box::new(order(info, escrow)?);
            (*dispute, Input::TakeAnswered { event, request, at, order })
        }
        (Action::Released, Some(Payload::Dispute(dispute, _))) => {
            (*dispute, Input::Ended { event, status: Status::Released, at })
        }
        (Action::CooperativeCancelAccepted, Some(Payload::Dispute(dispute, _))) => {
            (*dispute, Input::Ended { event, status: Status::CooperativelyCanceled, at })
        }
        (Action::CantDo, payload) => {
            let dispute = message.id.ok_or(Rejected::Lacks("dispute id"))?;
            (dispute, Input::TakeRefused { event, request, reason: refusal(payload.as_ref()) })
        }
        _ => return Err(Rejected::Irrelevant),
    };
    Ok((DisputeId(dispute), input))
}

/// A solver's `wrong <fact> [<dispute id>]`. A stranger's message is not decrypted.
pub fn feedback(event: &Event, keys: &Keys, solvers: &[PubKey]) -> Result<Feedback, Rejected> {
    let (solver, text) = solver_text(event, keys, solvers)?;
    let (fact, dispute) = parse_wrong(&text).ok_or(Rejected::Irrelevant)?;
    Ok(Feedback { event: event_id(event), solver, fact, dispute, written_at: dated(event) })
}

/// A solver's `help`, `queue`, `brief` or `login`. A stranger's message is not decrypted.
pub fn command(event: &Event, keys: &Keys, solvers: &[PubKey]) -> Result<Command, Rejected> {
    let (solver, text) = solver_text(event, keys, solvers)?;
    let kind = parse_command(&text).ok_or(Rejected::Irrelevant)?;
    Ok(Command::new(event_id(event), solver, kind, dated(event)))
}

fn solver_text(
    event: &Event,
    keys: &Keys,
    solvers: &[PubKey],
) -> Result<(PubKey, String), Rejected> {
    let solver = pub_key(event.pubkey);
    if !solvers.contains(&solver) {
        return Err(Rejected::Stranger);
    }
    match &open(event, keys)?.get_inner_message_kind().payload {
        Some(Payload::TextMessage(text)) => Ok((solver, text.clone())),
        _ => Err(Rejected::Irrelevant),
    }
}

/// `mostro-core` verifies the event's id and signature before it decrypts.
fn open(event: &Event, keys: &Keys) -> Result<Message, Rejected> {
    if !event.tags.public_keys().any(|recipient| recipient == keys.public_key()) {
        return Err(Rejected::Irrelevant);
    }
    let opened = unwrap_message_nip44(event, keys).ok().flatten();
    opened.map(|opened| opened.message).ok_or(Rejected::Unreadable)
}

fn order(info: &SolverDisputeInfo, escrow: Escrow) -> Result<Order, Rejected> {
    let key = |key: Option<&str>| Some(pub_key(PublicKey::parse(key?).ok()?));
    let trade_keys = PerParty {
        buyer: key(info.buyer_pubkey.as_deref()).ok_or(Rejected::Lacks("buyer's key"))?,
        seller: key(info.seller_pubkey.as_deref()).ok_or(Rejected::Lacks("seller's key"))?,
    };
    let initiator = reputation(info.initiator_full_privacy, info.initiator_info.as_ref());
    let counterpart = reputation(info.counterpart_full_privacy, info.counterpart_info.as_ref());
    let reputation = match key(Some(&info.initiator_pubkey)) {
        Some(key) if key == trade_keys.buyer => PerParty { buyer: initiator, seller: counterpart },
        Some(key) if key == trade_keys.seller => PerParty { buyer: counterpart, seller: initiator },
        _ => PerParty::default(),
    };
    let moment = |secs| u64::try_from(secs).ok().filter(|&secs| secs > 0);
    let held_at = moment(info.invoice_held_at);
    let previous_status = Some(info.order_previous_status.as_str()).filter(|s| !s.is_empty());
    Ok(Order {
        id: Some(info.id),
        trade_keys,
        sats: Some(info.amount).filter(|&sats| sats > 0),
        fiat_amount: info.fiat_amount,
        currency: None,
        payment_method: Words::from(info.payment_method.as_str()).cut(MAX_PAYMENT_METHOD_CHARS),
        previous_status: previous_status.map(word),
        reputation,
        escrow_ends_at: held_at.and_then(|secs| escrow.ends_at(Time::from_secs(secs))),
        created_at: moment(info.created_at).map(Time::from_secs),
    })
}

fn reputation(private: bool, info: Option<&UserInfo>) -> Reputation {
    match info {
        _ if private => Reputation::Private,
        Some(&UserInfo { rating, reviews, operating_days, .. }) => {
            Reputation::Rated { rating, reviews, days: operating_days }
        }
        None => Reputation::Unknown,
    }
}

/// The reason's name on the wire, such as `invalid_pubkey`.
fn refusal(payload: Option<&Payload>) -> String {
    let name = match payload {
        Some(Payload::CantDo(Some(reason))) => serde_json::to_value(reason).ok(),
        _ => None,
    };
    name.as_ref().and_then(|name| name.as_str()).unwrap_or("unknown").to_owned()
}

fn word(text: &str) -> Words {
    Words::from(text).cut(MAX_WORD_CHARS)
}

//! The bodies of the short messages to solvers.

use super::quotes::excerpt;
use crate::stored::{Case, Invitation, LapsedDispute};
use crate::values::{Holder, Order, Party, Status, Time, spoken};

pub(crate) fn alert(case: &Case, now: Time) -> String {
    // After an import it may be in progress, in the hands of the assistant before us.
    let taken = if case.status == Status::Initiated { "has" } else { "is known to have" };
    format!("{} No solver {taken} taken it.", opening(case, now))
}

pub(crate) fn lapsed(disputes: &[LapsedDispute], now: Time) -> String {
    /// This many lines fit one Nostr event.
    const LISTED: usize = 400;
    let mut lines = vec![
        "Still open on the node, but so old that the escrow has probably lapsed. Tregua has not \
         taken them, and will not remind you. Any solver can take one to close it."
            .to_owned(),
    ];
    let line =
        |it: &LapsedDispute| format!("{}, opened {} ago", it.id, spoken(now.since(it.opened_at)));
    lines.extend(disputes.iter().take(LISTED).map(line));
    if disputes.len() > LISTED {
        lines.push(format!("{} older ones are in the console.", disputes.len() - LISTED));
    }
    lines.join("\n")
}

pub(crate) fn mediating(case: &Case, now: Time) -> String {
    let order = case.order().map(trade).unwrap_or_default();
    format!(
        "Tregua is asking both parties what happened. You can take over at any time.\n{order}\n{}",
        escrow(case, now)
    )
}

/// The last word on a dispute.
pub(crate) fn report(case: &Case, now: Time) -> String {
    let ending = match case.status {
        Status::Released => "The seller released the sats",
        Status::CooperativelyCanceled => "The parties agreed to cancel",
        Status::Settled => "A solver settled it to the buyer",
        Status::SellerRefunded => "A solver refunded the seller",
        Status::Initiated | Status::InProgress => "It ended",
    };
    let mut lines = vec![format!(
        "{ending}, {} after the dispute was opened. Nothing is left to do.",
        spoken(now.since(case.opened_at))
    )];
    if let Some(session) = case.session.as_ref().filter(|session| session.order.is_some()) {
        let wrote = |party| case.written_by(party).count();
        lines.push(format!(
            "Messages to Tregua: {} from the buyer, {} from the seller.",
            wrote(Party::Buyer),
            wrote(Party::Seller)
        ));
        lines.extend(session.stage().invitation().map(guidance));
        lines.extend(session.stage().handoff().map(|handoff| {
            format!("It was handed off at {} UTC ({}).", handoff.at.clock(), handoff.reason)
        }));
    }
    lines.extend(
        (case.holder == Some(Holder::Human)).then(|| "A solver held it at the end.".to_owned()),
    );
    lines.join("\n")
}

pub(super) fn opening(case: &Case, now: Time) -> String {
    let by = case.initiator.map_or("A party".into(), |party| format!("The {party}"));
    let (age, date) = (spoken(now.since(case.opened_at)), case.opened_at.date_and_clock());
    format!("{by} opened the dispute {age} ago, at {date}.")
}

pub(super) fn guidance(invitation: Invitation) -> String {
    format!("Guidance was sent at {} UTC ({}).", invitation.at.clock(), invitation.path)
}

pub(super) fn trade(order: &Order) -> String {
    let id = order.id.map(|id| format!(" {id}")).unwrap_or_default();
    format!("Order{id}: {}, by “{}”.", order.terms(), excerpt(&order.payment_method, 120))
}

/// When a party expects the payment, if that is after the escrow's end.
pub(super) fn lateness(case: &Case) -> Option<String> {
    let session = case.session.as_ref().filter(|it| !it.is_receipt_confirmed())?;
    Party::BOTH.into_iter().find_map(|party| {
        let (message, at) = session.sides[party].answers.late_payment?;
        Some(format!(
            "Delay: the {party} seems to expect the payment around {} ({message}).",
            at.utc().format("%A %Y-%m-%d")
        ))
    })
}

pub(super) fn escrow(case: &Case, now: Time) -> String {
    match case.order().and_then(|order| order.escrow_ends_at) {
        Some(end) if end > now => format!(
            "Escrow: about {} left (an estimate: {}).",
            spoken(end.since(now)),
            end.date_and_clock()
        ),
        Some(end) => format!(
            "Escrow: probably lapsed {} ago (an estimate: {}).",
            spoken(now.since(end)),
            end.date_and_clock()
        ),
        None => "Escrow: time left unknown.".into(),
    }
}

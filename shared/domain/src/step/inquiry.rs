//! Which steps depend on more than their case.

use crate::step::context::Inquiry;
use crate::stored::{Case, Input, TurnResult};
use crate::values::{
    BuyerPayment, Party, PerParty, Reading, SHORTEST_ESCROW, SellerReceipt, Status, Time,
};

/// What the caller must ask ingest before it applies `input`, if anything.
pub fn inquiry(case: &Case, input: &Input, now: Time) -> Option<Inquiry> {
    match input {
        Input::Revision(revision) => {
            let is_found = !case.is_known() && revision.status == Status::Initiated;
            (is_found && now.since(revision.opened_at) > SHORTEST_ESCROW).then_some(Inquiry::Known)
        }
        Input::TurnRead(result) => before_reading(case, result),
        Input::Sealed { delivery, .. } => {
            let invites = case.deliveries.iter().any(|it| it.id == *delivery && it.invites());
            invites.then_some(Inquiry::Reread)
        }
        _ => None,
    }
}

/// A turn waits for nothing if it can lead to neither a question nor an invitation.
pub(super) fn before_reading(case: &Case, result: &TurnResult) -> Option<Inquiry> {
    let session = case.live_session().filter(|it| it.stage().is_questioning())?;
    let turn = session.turn.filter(|turn| turn.id == result.turn)?;
    let is_stale = Party::BOTH.iter().any(|&it| case.unread(it).any(|new| new.id > turn.upto));
    let facts: PerParty<Reading> = PerParty::from_fn(|party| {
        result.readings[party].as_ref().unwrap_or(&session.sides[party].reading).clone().of(party)
    });
    let wants_human = facts.buyer.wants_human.value || facts.seller.wants_human.value;
    if is_stale || wants_human || facts.fraud_signal() || facts.outside_scope() {
        return None;
    }
    Some(match facts.payment() {
        (BuyerPayment::SaysNotSent, _) | (_, SellerReceipt::SaysReceived) => Inquiry::Reread,
        _ => Inquiry::Known,
    })
}

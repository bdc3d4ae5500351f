//! Which steps depend on more than their case.

use crate::step::context::Inquiry;
use crate::step::outage;
use crate::stored::{Case, Input, TurnResult};
use crate::values::{Facts, Line, Party, Rules, SHORTEST_ESCROW, Status, Time};

/// What the caller must ask ingest before it applies `input`, if anything.
pub fn inquiry(case: &Case, input: &Input, now: Time) -> Option<Inquiry> {
    match input {
        Input::Revision(revision) => {
            let is_found = !case.is_known() && revision.status == Status::Initiated;
            (is_found && now.since(revision.opened_at) > SHORTEST_ESCROW).then_some(Inquiry::Known)
        }
        Input::Tick { catching_up: false } => {
            case.live_session()?.is_recovering().then_some(Inquiry::Reread)
        }
        Input::TurnRead(result) => before_reading(case, result),
        Input::Sealed { delivery, .. } => {
            let invites = case.deliveries.iter().any(|it| it.id == *delivery && it.invites());
            invites.then_some(Inquiry::Reread)
        }
        _ => None,
    }
}

/// The moment after which a read of the channels must have begun, to count for `input`. While it
/// stays the same, a read that was too slow for one [`Inquiry::Reread`] may answer the next. With
/// `None`, as for an invitation, only a new read will do.
pub fn reread_after(case: &Case, input: &Input, now: Time, rules: &Rules) -> Option<Time> {
    match input {
        Input::Tick { .. } => outage::waiting_since(case, case.next_instant(now), rules),
        Input::TurnRead(_) => case.transcript.last().map(|message| message.at),
        _ => None,
    }
}

/// A turn waits for nothing if it may have to stop an invited seller, or surely ends in a handoff.
pub(super) fn before_reading(case: &Case, result: &TurnResult) -> Option<Inquiry> {
    let session = case.live_session()?;
    let turn = session.turn.filter(|turn| turn.id == result.turn)?;
    let is_stale = Party::BOTH.iter().any(|&it| case.unread(it).any(|new| new.id > turn.upto));
    let facts =
        Facts::from_fn(|party| result.readings[party].clone().unwrap_or_default().of(party));
    let wants_human = facts.buyer.wants_human.value || facts.seller.wants_human.value;
    // What a flood left unstored will never come, and nobody is invited after one.
    let has_overflowed = Party::BOTH.iter().any(|&party| session.sides[party].overflowed);
    let is_urgent = wants_human || has_overflowed || facts.fraud_signal() || facts.outside_scope();
    let is_invited = session.stage().invitation().is_some() && session.is_receipt_confirmed();
    if is_stale || is_urgent || is_invited {
        return None;
    }
    let may_answer = |party| {
        case.questions_to(party).first().and_then(|it| it.question()).is_some_and(Line::is_closed)
    };
    Some(if Party::BOTH.into_iter().any(may_answer) { Inquiry::Reread } else { Inquiry::Known })
}

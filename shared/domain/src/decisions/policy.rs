//! What to do about the facts. The first rule that matches wins; no model's output can skip one.

use crate::stored::{Asked, Decision, Session, Stage};
use crate::values::{
    BuyerPayment, FACTS, Facts, Line, MessageKind, Party, Path, PerParty, Reading, Reason, Rules,
    SellerReceipt, Time,
};

/// How often the same yes-or-no question is put before we stop expecting an answer.
const MOST_TRIES: u32 = 2;

/// A party floods by sending too many messages in this many turns.
pub(crate) const FLOOD_TURNS: u32 = 2;

/// `confirmed`: the seller has said "received" in answer to our confirming question.
pub(crate) fn decide(session: &Session, confirmed: bool, rules: &Rules, now: Time) -> Decision {
    let facts = session.facts();
    if let Some(reason) = needs_a_human(session, &facts, now) {
        return Decision::HandOff(reason);
    }
    if let Stage::Invited(invitation) = session.stage() {
        return after_invitation(invitation.path, &facts);
    }
    invitation(session, &facts, confirmed, rules).unwrap_or_else(|| gather(session, &facts, rules))
}

/// The next thing to ask a party about their own side, short of confirming a receipt.
pub(crate) fn missing(party: Party, reading: &Reading, asked: &Asked) -> Option<Line> {
    // A greeting or a "what?" is not a failed answer, so it does not wear out the question.
    let tried = !matches!(
        reading.message_kind.value,
        MessageKind::Greeting | MessageKind::AsksLanguage | MessageKind::NotUnderstood
    );
    let plainly = |line| (asked.times(line) < MOST_TRIES || !tried).then_some(line);
    let is_clear = match reading.payment() {
        (BuyerPayment::SaysNotSent, _) | (_, SellerReceipt::SaysReceived) => reading.can_guide,
        _ => reading.states_payment(),
    };
    match party {
        _ if is_clear => FACTS
            .iter()
            .filter_map(|row| row.follow_up(reading))
            .find(|&line| asked.times(line) == 0),
        Party::Buyer => plainly(Line::AskPaymentPlainly),
        Party::Seller => plainly(Line::AskReceiptPlainly),
    }
}

fn needs_a_human(session: &Session, facts: &Facts, now: Time) -> Option<Reason> {
    if facts.buyer.wants_human.value || facts.seller.wants_human.value {
        Some(Reason::HumanRequested)
    } else if facts.fraud_signal() {
        Some(Reason::FraudSignal)
    } else if session.cutoff().is_some_and(|cutoff| now >= cutoff) {
        Some(Reason::EscrowExpiring)
    } else if facts.outside_scope() {
        Some(Reason::OutsideScope)
    } else if Party::BOTH.iter().any(|&party| session.sides[party].floods >= FLOOD_TURNS) {
        Some(Reason::Flood)
    } else {
        None
    }
}

fn after_invitation(path: Path, facts: &Facts) -> Decision {
    let changed = matches!(
        (path, facts.payment()),
        (
            Path::PaymentArrived,
            (BuyerPayment::SaysNotSent, _) | (_, SellerReceipt::SaysNotReceived)
        ) | (Path::PaymentNotSent, (BuyerPayment::SaysSent, _) | (_, SellerReceipt::SaysReceived))
    );
    let withdrawn = match path {
        Path::PaymentArrived => !facts.seller.states_payment(),
        Path::PaymentNotSent => !facts.buyer.states_payment(),
    };
    if changed {
        Decision::HandOff(Reason::ConflictingClaims)
    } else if withdrawn {
        Decision::HandOff(Reason::Uncertain)
    } else if facts.buyer.rejects_path.value || facts.seller.rejects_path.value {
        Decision::HandOff(Reason::SelfResolutionStalled)
    } else {
        Decision::Wait
    }
}

/// Only a party's word against their own interest opens a path, and only to what they give up.
fn invitation(
    session: &Session,
    facts: &Facts,
    confirmed: bool,
    rules: &Rules,
) -> Option<Decision> {
    let may_invite = |party: Party| {
        let side = &session.sides[party];
        let spoken = &side.reading.language.value;
        let language = if *spoken == Default::default() { &side.language } else { spoken };
        side.reading.can_guide && rules.invites_in(language)
    };
    let seller = &session.sides.seller;
    match facts.payment() {
        // Money came that this buyer did not send.
        (BuyerPayment::SaysNotSent, SellerReceipt::SaysReceived) => {
            facts.claims_conflict().then_some(Decision::HandOff(Reason::ConflictingClaims))
        }
        (_, SellerReceipt::SaysReceived) if may_invite(Party::Seller) => {
            let can_ask = seller.awaited.is_none()
                && !seller.timed_out
                && seller.asked.times(Line::ConfirmReceipt) < MOST_TRIES;
            match confirmed {
                true => Some(Decision::Invite(Path::PaymentArrived)),
                false => can_ask.then_some(Decision::Ask(PerParty {
                    buyer: None,
                    seller: Some(Line::ConfirmReceipt),
                })),
            }
        }
        (BuyerPayment::SaysNotSent, _) if may_invite(Party::Buyer) => {
            Some(Decision::Invite(Path::PaymentNotSent))
        }
        _ => None,
    }
}

fn gather(session: &Session, facts: &Facts, rules: &Rules) -> Decision {
    let sides = &session.sides;
    let questions = PerParty::from_fn(|party| {
        let side = &sides[party];
        missing(party, &side.reading, &side.asked)
            .filter(|_| side.awaited.is_none() && !side.timed_out)
    });
    let either = |holds: &dyn Fn(Party) -> bool| Party::BOTH.into_iter().any(holds);
    let volunteered = facts.buyer.buyer_details.value && facts.seller.seller_checked.value;
    if facts.claims_conflict() && volunteered {
        Decision::HandOff(Reason::ConflictingClaims)
    } else if either(&|party| {
        questions[party].is_some() && sides[party].asked.rounds >= rules.max_rounds
    }) {
        Decision::HandOff(Reason::RoundLimit)
    } else if either(&|party| questions[party].is_some()) {
        Decision::Ask(questions)
    } else if either(&|party| sides[party].awaited.is_some()) {
        Decision::Wait
    } else if facts.claims_conflict() {
        Decision::HandOff(Reason::ConflictingClaims)
    } else if either(&|party| !facts[party].states_payment()) {
        Decision::HandOff(Reason::Uncertain)
    } else if rules.handoff_grace.is_zero() {
        Decision::HandOff(Reason::FactsGathered)
    } else {
        Decision::Hold
    }
}

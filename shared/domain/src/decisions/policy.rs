//! What to do about the facts. The first rule that matches wins; no model's output can skip one.

use crate::stored::{Answers, Asked, Choice, Decision, Session, Side, Stage};
use crate::values::{
    BuyerPayment, FACTS, Facts, Language, Line, MessageKind, Party, Path, PerParty, Reading,
    Reason, Rules, SellerReceipt, Time,
};

/// How often a closed question is put before we stop expecting an answer to it.
const MOST_TRIES: u32 = 2;

/// A party floods by sending too many messages in this many turns.
pub(crate) const FLOOD_TURNS: u32 = 2;

pub(crate) fn decide(session: &Session, rules: &Rules, now: Time) -> Decision {
    let (facts, stage) = (session.facts(), session.stage());
    if let Stage::HandedOff { handoff, .. } = stage {
        return after_handoff(session, handoff.reason, rules, now);
    }
    if let Some(reason) = needs_a_human(session, &facts, now) {
        return Decision::HandOff(reason);
    }
    match stage {
        Stage::Invited(invitation) => after_invitation(session, invitation.path, &facts, rules),
        _ => invitation(session, &facts, rules).unwrap_or_else(|| gather(session, &facts, rules)),
    }
}

/// For the reply gate, which has only the classifier's reading to go by.
pub(crate) fn may_have_a_question(reading: &Reading, asked: &Asked) -> bool {
    let is_settled = matches!(
        reading.payment(),
        (BuyerPayment::SaysSent, _)
            | (_, SellerReceipt::SaysNotReceived | SellerReceipt::SaysReceivedWithProblem)
    );
    !is_settled || follow_up(reading, asked).is_some()
}

fn needs_a_human(session: &Session, facts: &Facts, now: Time) -> Option<Reason> {
    let either =
        |holds: fn(&Side) -> bool| holds(&session.sides.buyer) || holds(&session.sides.seller);
    let is_late = either(|it| it.answers.late_payment.is_some()) && !session.is_receipt_confirmed();
    let rules = [
        (either(|it| it.reading.wants_human.value), Reason::HumanRequested),
        (facts.fraud_signal(), Reason::FraudSignal),
        (session.sides.buyer.answers.chosen == Some(Choice::WillNotPay), Reason::BuyerWithdrew),
        (is_late || session.cutoff().is_some_and(|cutoff| now >= cutoff), Reason::EscrowExpiring),
        (facts.outside_scope(), Reason::OutsideScope),
        (either(|it| it.floods >= FLOOD_TURNS), Reason::Flood),
        (either(|it| it.answers.unusable >= MOST_TRIES), Reason::Uncertain),
    ];
    rules.into_iter().find(|&(holds, _)| holds).map(|(_, reason)| reason)
}

/// Only a party's word against their own interest opens a path, and only to what they give up.
fn invitation(session: &Session, facts: &Facts, rules: &Rules) -> Option<Decision> {
    let PerParty { buyer, seller } = &session.sides;
    match facts.payment() {
        // Money came that this buyer did not send.
        (BuyerPayment::SaysNotSent, SellerReceipt::SaysReceived) => {
            facts.claims_conflict().then_some(Decision::HandOff(Reason::ConflictingClaims))
        }
        _ if is_newly_confirmed(session) && may_invite(seller, rules) => {
            Some(Decision::Invite(Path::PaymentArrived))
        }
        _ if buyer.answers.chosen == Some(Choice::WillPay) && may_invite(buyer, rules) => {
            Some(Decision::Invite(Path::PaymentNotSent))
        }
        _ => None,
    }
}

/// A buyer who may not have paid is heard out first: the money may be somebody else's.
fn is_newly_confirmed(session: &Session) -> bool {
    let Answers { confirmed, invited_on, .. } = &session.sides.seller.answers;
    confirmed.is_some() && confirmed != invited_on && !session.sides.buyer.answers.seems_unpaid
}

fn may_invite(side: &Side, rules: &Rules) -> bool {
    let spoken = &side.reading.language.value;
    rules.invites_in(if *spoken == Language::default() { &side.language } else { spoken })
}

fn after_invitation(session: &Session, path: Path, facts: &Facts, rules: &Rules) -> Decision {
    let changed = matches!(
        (path, facts.payment()),
        (
            Path::PaymentArrived,
            (BuyerPayment::SaysNotSent, _) | (_, SellerReceipt::SaysNotReceived)
        ) | (Path::PaymentNotSent, (_, SellerReceipt::SaysReceived))
    );
    let is_open = |party: Party| match party {
        Party::Buyer => session.sides.buyer.answers.seems_unpaid,
        Party::Seller => path == Path::PaymentArrived && !session.is_receipt_confirmed(),
    };
    let questions = PerParty::from_fn(|party| {
        (is_open(party) && session.sides[party].awaited.is_none())
            .then_some(Line::numbered_question(party))
    });
    let is_withdrawn = path == Path::PaymentNotSent && !facts.buyer.states_payment();
    if changed {
        Decision::HandOff(Reason::ConflictingClaims)
    } else if facts.buyer.rejects_path.value || facts.seller.rejects_path.value {
        Decision::HandOff(Reason::SelfResolutionStalled)
    } else if is_withdrawn
        || Party::BOTH.into_iter().any(|it| is_open(it) && session.sides[it].timed_out)
    {
        Decision::HandOff(Reason::Uncertain)
    } else if questions != PerParty::default() {
        Decision::Ask(questions)
    } else if is_newly_confirmed(session) && may_invite(&session.sides.seller, rules) {
        Decision::Invite(Path::PaymentArrived)
    } else {
        Decision::Wait
    }
}

/// Until a person takes over, a party who writes can still be asked, and a seller still be invited.
fn after_handoff(session: &Session, reason: Reason, rules: &Rules, now: Time) -> Decision {
    let PerParty { buyer, seller } = &session.sides;
    let has_lapsed =
        session.order.as_ref().and_then(|it| it.escrow_ends_at).is_some_and(|end| end <= now);
    let is_barred = has_lapsed
        || [buyer, seller].iter().any(|side| side.raised_fraud || side.overflowed)
        || seller.answers.bars_invitation
        || buyer.reading.buyer_payment.value == BuyerPayment::SaysNotSent
        || session.facts().outside_scope()
        || matches!(
            reason,
            Reason::OutsideScope
                | Reason::BuyerWithdrew
                | Reason::Flood
                | Reason::AuthorizationLost
        );
    if is_barred {
        return Decision::Wait;
    }
    if is_newly_confirmed(session) && may_invite(seller, rules) {
        return Decision::Invite(Path::PaymentArrived);
    }
    let questions = PerParty::from_fn(|party| {
        let side = &session.sides[party];
        let is_welcome = !side.reading.wants_human.value && side.answers.unusable < MOST_TRIES;
        let is_due = side.answers.needs_question && side.awaited.is_none() && side.floods == 0;
        next_question(session, party, rules).filter(|line| is_welcome && is_due && line.is_closed())
    });
    if questions == PerParty::default() { Decision::Wait } else { Decision::Ask(questions) }
}

/// The next thing to ask a party about their own side.
fn next_question(session: &Session, party: Party, rules: &Rules) -> Option<Line> {
    let side @ Side { reading, asked, answers, .. } = &session.sides[party];
    let numbered = Line::numbered_question(party);
    let is_trusted = !answers.is_doubted && asked.times(numbered) == 0;
    let plain =
        if party == Party::Buyer { Line::AskPaymentPlainly } else { Line::AskReceiptPlainly };
    match reading.payment() {
        _ if answers.seems_unpaid => Some(numbered),
        (_, SellerReceipt::SaysReceived) if session.is_receipt_confirmed() => None,
        (_, SellerReceipt::SaysReceived) if !may_invite(side, rules) && reading.can_guide => None,
        (_, SellerReceipt::SaysReceived) => {
            let may_say_yes =
                is_trusted && reading.can_guide && asked.times(Line::ConfirmReceipt) < MOST_TRIES;
            Some(if may_say_yes { Line::ConfirmReceipt } else { numbered })
        }
        _ if reading.states_payment() => follow_up(reading, asked),
        _ if answers.chosen == Some(Choice::Tried) => {
            (asked.times(Line::AskDetails) == 0).then_some(Line::AskDetails)
        }
        _ if is_trusted && reading.message_kind.value == MessageKind::Greeting => Some(plain),
        _ => Some(numbered),
    }
}

fn follow_up(reading: &Reading, asked: &Asked) -> Option<Line> {
    FACTS.iter().filter_map(|row| row.follow_up(reading)).find(|&line| asked.times(line) == 0)
}

fn gather(session: &Session, facts: &Facts, rules: &Rules) -> Decision {
    let sides = &session.sides;
    let mut questions = PerParty::from_fn(|party| {
        let side = &sides[party];
        next_question(session, party, rules).filter(|_| side.awaited.is_none() && !side.timed_out)
    });
    // The seller may be about to end it, so the buyer is asked only what could stand in the way.
    if questions.seller == Some(Line::ConfirmReceipt) && !sides.buyer.answers.seems_unpaid {
        questions.buyer = None;
    }
    let either = |holds: &dyn Fn(Party) -> bool| Party::BOTH.into_iter().any(holds);
    let volunteered = facts.buyer.buyer_details.value && facts.seller.seller_checked.value;
    let is_spent = |party: Party| {
        questions[party].is_some_and(|it| it != Line::ConfirmReceipt)
            && sides[party].asked.rounds >= rules.max_rounds
    };

    if facts.claims_conflict() && volunteered && !sides.buyer.answers.seems_unpaid {
        Decision::HandOff(Reason::ConflictingClaims)
    } else if either(&is_spent) {
        Decision::HandOff(Reason::RoundLimit)
    } else if either(&|party| questions[party].is_some()) {
        Decision::Ask(questions)
    } else if either(&|party| sides[party].awaited.is_some()) {
        Decision::Wait
    } else if facts.claims_conflict() {
        Decision::HandOff(Reason::ConflictingClaims)
    } else if either(&|party| !facts[party].states_payment() || sides[party].answers.seems_unpaid) {
        Decision::HandOff(Reason::Uncertain)
    } else if rules.handoff_grace.is_zero() {
        Decision::HandOff(Reason::FactsGathered)
    } else {
        Decision::Hold
    }
}

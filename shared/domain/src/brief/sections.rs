//! The sections of a brief, each as its lines.

use std::collections::BTreeSet;

use super::{claim, notices, quotes};
use crate::facts::{BuyerPayment, Facts, SellerReceipt};
use crate::{Case, MessageId, Party, Path, Reputation, Time};

/// The most quotes in one list. The transcript follows the brief.
const QUOTES: usize = 4;

pub(super) fn case(case: &Case, facts: &Facts, now: Time) -> Vec<String> {
    let mut lines: Vec<_> = case.order().map(notices::trade).into_iter().collect();
    lines.push(notices::opening(case, now));
    lines.extend(case.order().and_then(|order| order.was_marked_paid()).map(
        |marked| match marked {
            true => "Before the dispute, the buyer marked it paid (fiat-sent).".to_owned(),
            false => "Before the dispute, the buyer had not marked it paid.".to_owned(),
        },
    ));
    lines.push(format!(
        "Reads as: {}; dispute_topic: {}.",
        facts.label(),
        facts.dispute_topic().value
    ));
    lines
}

pub(super) fn account(case: &Case, facts: &Facts, party: Party) -> Vec<String> {
    let reading = &facts[party];
    let (payment, extra, payment_support) = match party {
        Party::Buyer => (
            format!("buyer_payment: {}", reading.buyer_payment.value),
            reading.buyer_details.value.then_some(" Gave details."),
            [&reading.buyer_payment.support, &reading.buyer_details.support],
        ),
        Party::Seller => (
            format!("seller_receipt: {}", reading.seller_receipt.value),
            reading.seller_checked.value.then_some(" Has checked the account."),
            [&reading.seller_receipt.support, &reading.seller_checked.support],
        ),
    };
    let human = if reading.wants_human.value { " Asks for a person." } else { "" };
    let objects =
        if reading.rejects_path.value { " Will not settle it with the other party." } else { "" };
    let mut lines = vec![format!(
        "The {party} {} ({payment}).{}{human}{objects}",
        claim(case, party),
        extra.unwrap_or("")
    )];

    let others = [
        &reading.wants_human.support,
        &reading.rejects_path.support,
        &reading.dispute_topic.support,
    ];
    let supporting = payment_support
        .into_iter()
        .chain(others)
        .flat_map(|support| support.iter().rev().take(2))
        .copied();
    let enclosing = case
        .written_by(party)
        .rev()
        .filter(|message| message.attachment().is_some() || message.shared_key().is_some());
    let latest = case.written_by(party).next_back();
    let worth_quoting = latest
        .map(|message| message.id)
        .into_iter()
        .chain(supporting)
        .chain(enclosing.map(|message| message.id));
    lines.extend(quoted(case, party, worth_quoting));

    let reputation = match case.order().map(|order| order.reputation[party]).unwrap_or_default() {
        Reputation::Rated { reviews: 0, days, .. } => {
            format!("no reviews yet, {days} d on this node")
        }
        Reputation::Rated { rating, reviews, days } => {
            let s = if reviews == 1 { "" } else { "s" };
            format!("{rating:.1} of 5 from {reviews} review{s}, {days} d on this node")
        }
        Reputation::Private => "private".into(),
        Reputation::Unknown => "not known".into(),
    };
    let language = latest
        .and(case.session.as_ref())
        .map(|session| format!(" Language: {}.", session.sides[party].language));
    lines.push(format!("Reputation: {reputation}.{}", language.unwrap_or_default()));
    lines
}

pub(super) fn contradictions(case: &Case, facts: &Facts) -> Vec<String> {
    let mut lines = Vec::new();
    if facts.claims_conflict() {
        lines.push(format!(
            "The buyer {}, and the seller {}.",
            claim(case, Party::Buyer),
            claim(case, Party::Seller)
        ));
    }
    let marked_paid = case.order().and_then(|order| order.was_marked_paid());
    let against_the_order = match (marked_paid, facts.payment()) {
        (Some(true), (BuyerPayment::SaysNotSent, _)) => {
            Some("The buyer marked it paid, and now says it was not sent.")
        }
        (Some(true), (BuyerPayment::NotStated, SellerReceipt::SaysNotReceived)) => {
            Some("The buyer marked it paid, and the seller says it has not arrived.")
        }
        _ => None,
    };
    lines.extend(against_the_order.map(String::from));
    if let Some(invitation) = case.session.as_ref().and_then(|session| session.invitation) {
        let taken_back = match (invitation.path, facts.payment()) {
            (Path::PaymentArrived, (_, receipt)) if receipt != SellerReceipt::SaysReceived => {
                Some("The seller had confirmed that the payment arrived, and no longer says so.")
            }
            (Path::PaymentNotSent, (payment, _)) if payment != BuyerPayment::SaysNotSent => {
                Some("The buyer had said that the payment was not sent, and no longer says so.")
            }
            _ => None,
        };
        lines.extend(taken_back.map(String::from));
    }
    lines
}

pub(super) fn risks(case: &Case, facts: &Facts) -> Vec<String> {
    let mut lines = Vec::new();
    for party in Party::BOTH {
        if case.session.as_ref().is_some_and(|session| session.sides[party].raised_fraud) {
            lines.push(format!("The {party}'s words raise a fraud_signal. They may be reporting it, not attempting it."));
            lines.extend(quoted(
                case,
                party,
                facts[party].fraud_signal.support.iter().rev().copied(),
            ));
        }
    }
    if facts.seller.seller_receipt.value == SellerReceipt::SaysReceivedWithProblem {
        lines.push("The payment may be short, reversed or from a third party.".into());
    }
    lines
}

pub(super) fn check_next(case: &Case, facts: &Facts) -> Vec<String> {
    let (payment, receipt) = facts.payment();
    let unread = Party::BOTH.iter().any(|&party| case.unread(party).next().is_some());
    let enclosed = |party| case.written_by(party).any(|message| message.attachment().is_some());
    let disputed = payment == BuyerPayment::SaysSent && receipt != SellerReceipt::SaysReceived;
    let steps = [
        (unread, "Read the latest messages: they are not classified yet."),
        (
            payment == BuyerPayment::NotStated && receipt != SellerReceipt::SaysReceived,
            "Ask the buyer whether, when and how they paid.",
        ),
        (receipt == SellerReceipt::NotStated, "Ask the seller what their account shows."),
        (
            disputed && !facts.buyer.buyer_details.value,
            "The buyer gave no time, method or reference: ask for them.",
        ),
        (
            disputed && !enclosed(Party::Buyer),
            "Ask the buyer for the bank's record, with the recipient's account.",
        ),
        (
            disputed && enclosed(Party::Buyer),
            "Compare the buyer's file with the order's amount and the seller's account.",
        ),
        (
            receipt == SellerReceipt::SaysNotReceived && !facts.seller.seller_checked.value,
            "The seller has not said that they looked in the account.",
        ),
        (
            disputed && receipt == SellerReceipt::SaysNotReceived,
            "Ask the seller for a statement that covers the time of the payment.",
        ),
        (
            receipt == SellerReceipt::SaysReceivedWithProblem,
            "Ask the seller for the entry: its amount and the payer's name.",
        ),
        (payment == BuyerPayment::SaysNotSent, "Ask whether the buyer still means to pay."),
        (
            receipt == SellerReceipt::SaysReceived,
            "If the trade stays open, ask the seller what holds them back.",
        ),
    ];
    steps.into_iter().filter(|&(applies, _)| applies).map(|(_, step)| format!("- {step}")).collect()
}

/// The first few of `wanted` that are this party's own, in order of arrival.
fn quoted(case: &Case, party: Party, wanted: impl Iterator<Item = MessageId>) -> Vec<String> {
    let mut chosen = BTreeSet::new();
    for id in wanted.filter(|&id| case.written_by(party).any(|message| message.id == id)) {
        if chosen.len() < QUOTES {
            chosen.insert(id);
        }
    }
    let mut question = None;
    let mut lines = Vec::new();
    for message in case.conversation().into_iter().filter(|message| message.party == party) {
        if message.is_ours() {
            question = message.question();
        } else if chosen.contains(&message.id) {
            lines.push(format!("  {}", quotes::quote(message, question)));
        }
    }
    lines
}

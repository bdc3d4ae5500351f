//! The sections of a brief, each as its lines.

use std::collections::BTreeSet;

use super::{claim, notices, quotes, sellers_choice};
use crate::stored::{Answers, Case, Choice};
use crate::values::{
    BuyerPayment, FACTS, Facts, Language, MessageId, Party, Reputation, SellerReceipt, Time, Topic,
};
use crate::wording::drafts;

/// The most quotes in one list. The transcript follows the brief.
const QUOTES: usize = 5;

pub(super) fn case(case: &Case, facts: &Facts, now: Time) -> Vec<String> {
    let mut lines: Vec<_> = case.order().map(notices::trade).into_iter().collect();
    lines.push(notices::opening(case, now));
    let marked = case.order().and_then(|order| order.was_marked_paid());
    lines.extend(marked.map(|marked| drafts::marking(marked).to_owned()));
    let invitation = case.stage().invitation();
    lines.extend(invitation.map(notices::guidance));
    lines.push(match facts.dispute_topic().value {
        Topic::NotYetClear => format!("Reads as {}.", facts.label()),
        topic => format!("Reads as {} (dispute_topic: {topic}).", facts.label()),
    });
    lines
}

/// Each claim is followed by its fact's name, which a solver needs to report it as wrong.
pub(super) fn account(case: &Case, facts: &Facts, party: Party) -> Vec<String> {
    let reading = &facts[party];
    let payment = match party {
        Party::Buyer => "buyer_payment",
        Party::Seller => "seller_receipt",
    };
    let stated = FACTS.iter().filter(|row| row.is_stated(reading));
    let stated =
        stated.filter_map(|row| Some((row.clause()?, row.name(party)?, row.get(reading).support)));
    let stated: Vec<_> = stated.collect();
    let clauses: String =
        stated.iter().map(|(clause, name, _)| format!(", {clause} ({name})")).collect();
    let mut lines = vec![format!("The {party} {} ({payment}){clauses}.", claim(case, party))];

    let payment_support = reading.payment_support();
    let supporting = [&reading.fraud_signal.support, &payment_support]
        .into_iter()
        .chain(stated.iter().map(|(_, _, support)| support))
        .chain([&reading.dispute_topic.support])
        .flat_map(|support| support.iter().rev().take(2).copied());
    // A file or a key with no words beside it is under EVIDENCE.
    let newest_first =
        || case.written_by(party).rev().filter(|it| !it.text.as_str().trim().is_empty());
    let enclosing = newest_first().filter(|message| message.attachment().is_some());
    let answers = case.session.iter().map(|session| &session.sides[party].answers);
    let doubts =
        answers.flat_map(|it| it.doubts.iter().copied().chain(it.late_payment.map(|late| late.0)));
    let worth_quoting = (newest_first().take(1).map(|message| message.id))
        .chain(doubts)
        .chain(supporting)
        .chain(enclosing.map(|message| message.id));
    lines.extend(quoted(case, party, worth_quoting));

    let language = Some(&reading.language.value).filter(|&it| *it != Language::default());
    let language = language.map(|language| format!(" Language: {language}.")).unwrap_or_default();
    lines.push(format!("{}{language}", reputation(case, party)));
    lines
}

pub(super) fn reputation(case: &Case, party: Party) -> String {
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
    format!("Reputation: {reputation}.")
}

/// What the solver would expect to have, and does not.
pub(super) fn missing(case: &Case, facts: &Facts) -> Option<String> {
    let (payment, receipt) = facts.payment();
    let disputed = payment == BuyerPayment::SaysSent && receipt != SellerReceipt::SaysReceived;
    let denied = receipt == SellerReceipt::SaysNotReceived;
    let has_file = |party| case.written_by(party).any(|message| message.attachment().is_some());
    let gaps = [
        (payment == BuyerPayment::NotStated, "whether the buyer paid"),
        (receipt == SellerReceipt::NotStated, "what the seller's account shows"),
        (disputed && !facts.buyer.buyer_details.value, "when and how the buyer paid"),
        (disputed && !has_file(Party::Buyer), "the buyer's proof of payment"),
        (denied && !facts.seller.seller_checked.value, "whether the seller looked"),
        (disputed && denied && !has_file(Party::Seller), "the seller's bank statement"),
    ];
    let gaps: Vec<_> = gaps.into_iter().filter(|&(applies, _)| applies).map(|(_, it)| it).collect();
    (!gaps.is_empty()).then(|| format!("Missing: {}.", gaps.join("; ")))
}

pub(super) fn contradictions(case: &Case, facts: &Facts) -> Vec<String> {
    let (payment, receipt) = facts.payment();
    let marked_paid = case.order().and_then(|order| order.was_marked_paid()) == Some(true);
    let found = [
        (
            facts.claims_conflict()
                && payment == BuyerPayment::SaysSent
                && sellers_choice(case) != Some(Choice::Pending),
            "Sent, says the buyer; not arrived, says the seller (claims_conflict).",
        ),
        (
            facts.claims_conflict() && payment == BuyerPayment::SaysNotSent,
            "Not sent, says the buyer; arrived, says the seller (claims_conflict).",
        ),
        (
            marked_paid && payment == BuyerPayment::SaysNotSent,
            "The buyer marked it paid, and now says it was not sent.",
        ),
        (
            marked_paid
                && (payment, receipt) == (BuyerPayment::NotStated, SellerReceipt::SaysNotReceived),
            "The buyer marked it paid, and the seller says it has not arrived.",
        ),
    ];
    let statements = Party::BOTH.into_iter().filter_map(|party| {
        let support = facts[party].payment_support();
        Some(case.written_by(party).rfind(|it| support.contains(&it.id))?.id.to_string())
    });
    let see = match statements.collect::<Vec<_>>().join(" and ") {
        none if none.is_empty() => none,
        ids => format!(" See {ids}."),
    };
    let found = found.into_iter().filter(|&(applies, _)| applies);
    let mut lines: Vec<String> = found.map(|(_, line)| format!("{line}{see}")).collect();
    for party in Party::BOTH {
        let retracted = case.session.iter().flat_map(|session| &session.sides[party].retracted);
        let earlier = quoted(case, party, retracted.rev().take(1).copied());
        if !earlier.is_empty() {
            lines.push(format!("The {party} said something else earlier:"));
            lines.extend(earlier);
        }
    }
    lines
}

pub(super) fn risks(case: &Case, facts: &Facts) -> Vec<String> {
    let mut lines = Vec::new();
    for party in Party::BOTH {
        if case.session.as_ref().is_some_and(|session| session.sides[party].raised_fraud) {
            let latest = facts[party].fraud_signal.support.last();
            let place = latest.map(|id| format!(" in {id}")).unwrap_or_default();
            lines.push(format!(
                "The {party}'s words{place} raise a fraud_signal. They may be its victim."
            ));
        }
    }
    let seller = case.session.as_ref().map(|session| &session.sides.seller.answers);
    if let Some(Answers { is_doubted: true, doubts, .. }) =
        seller.filter(|it| !it.doubts.is_empty())
        && matches!(
            facts.seller.seller_receipt.value,
            SellerReceipt::SaysReceived | SellerReceipt::NotStated
        )
    {
        let places: Vec<_> = doubts.iter().map(MessageId::to_string).collect();
        lines.push(format!(
            "The seller may not have seen the money itself: see {}.",
            places.join(", ")
        ));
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
    let has_withdrawn = case
        .session
        .as_ref()
        .is_some_and(|it| it.sides.buyer.answers.chosen == Some(Choice::WillNotPay));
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
        (
            payment == BuyerPayment::SaysNotSent && !has_withdrawn,
            "Ask whether the buyer still means to pay.",
        ),
        (has_withdrawn, "Ask the seller whether anything has reached them."),
        (
            receipt == SellerReceipt::SaysReceived,
            "If the trade stays open, ask the seller what holds them back.",
        ),
    ];
    steps.into_iter().filter(|&(applies, _)| applies).map(|(_, step)| format!("- {step}")).collect()
}

/// The first few of `wanted` that are this party's own, in the order written.
pub(super) fn quoted(
    case: &Case,
    party: Party,
    wanted: impl Iterator<Item = MessageId>,
) -> Vec<String> {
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
            question = message
                .question()
                .or(question.filter(|_| message.lines().iter().all(|it| it.is_answer())));
        } else if chosen.contains(&message.id) {
            lines.push(format!("  {}", quotes::quote(message, question)));
        }
    }
    lines
}

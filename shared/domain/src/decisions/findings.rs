//! What was read or typed, compared with the order and with other disputes.
//!
//! A finding is a lead for a solver. No party hears of one, and no decision rests on one.

use std::time::Duration;

use crate::stored::{Case, Message, Reused};
use crate::values::{
    Amount, DisputeId, FileReading, MessageId, Order, Party, PaymentStatus, PrintedTime, Receipt,
    Reference, Time, Words, pix_time,
};

/// A receipt names no time zone, and no clock is further behind UTC than this.
const WESTERNMOST_ZONE: Duration = Duration::from_hours(12);

/// A Pix id should be in UTC and has whole minutes, but a bank may write Brasília's time in it.
const PIX_ALLOWANCE: Duration = Duration::from_mins(3 * 60 + 5);

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// The message with the file or the reference.
    pub message: MessageId,
    pub party: Party,
    pub kind: FindingKind,
}

#[derive(Debug, Clone, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    AmountDiffers(Amount),
    NotCompleted(PaymentStatus),
    /// With the date that the receipt or its Pix id gives.
    DatedBeforeOrder(PrintedTime),
    FileReused(DisputeId),
    ReferenceReused(DisputeId),
}

impl Finding {
    /// Such as `amount_differs`.
    pub fn name(&self) -> &'static str {
        (&self.kind).into()
    }
}

impl Case {
    /// Those of the latest session, by message.
    pub fn findings(&self) -> Vec<Finding> {
        let Some(order) = self.order() else { return Vec::new() };
        let is_paid_in_parts = self.is_paid_in_parts(order);
        let mut findings = Vec::new();
        for message in Party::BOTH.into_iter().flat_map(|party| self.written_by(party)) {
            let mut kinds = self.against_the_order(message, order);
            kinds.retain(|it| !(is_paid_in_parts && matches!(it, FindingKind::AmountDiffers(_))));
            let reuses = self.proof.reuses.iter().filter(|it| it.message == message.id);
            kinds.extend(reuses.map(|reuse| match reuse.what {
                Reused::File => FindingKind::FileReused(reuse.other),
                Reused::Reference => FindingKind::ReferenceReused(reuse.other),
            }));
            let finding = |kind| Finding { message: message.id, party: message.party, kind };
            findings.extend(kinds.into_iter().map(finding));
        }
        findings
    }

    pub(crate) fn receipt_in(&self, message: MessageId) -> Option<&Receipt> {
        match self.reading_of(message)? {
            FileReading::Read(receipt) => Some(receipt),
            _ => None,
        }
    }

    /// The references that a message's file shows, and then those typed in it.
    pub(crate) fn references_in(&self, message: &Message) -> Vec<Words> {
        let read = self.receipt_in(message.id).into_iter().flat_map(|it| it.references.clone());
        read.chain(self.typed_references(message)).collect()
    }

    /// A seller's file shows their account, where other payments are no fault.
    fn against_the_order(&self, message: &Message, order: &Order) -> Vec<FindingKind> {
        if message.party == Party::Seller {
            return Vec::new();
        }
        let Receipt { amount, time, status, .. } =
            self.receipt_in(message.id).cloned().unwrap_or_default();
        let is_before = |latest: Time| order.created_at.is_some_and(|created| latest < created);
        let pix_times =
            self.references_in(message).into_iter().filter_map(|id| pix_time(id.as_str()));
        let early_pix = pix_times.filter(|&at| is_before(at + PIX_ALLOWANCE)).min();
        let early_pix =
            early_pix.map(|at| PrintedTime::new(at.utc().date_naive(), Some(at.utc().time())));
        let kinds = [
            amount.filter(|&it| !order.is_for(it)).map(FindingKind::AmountDiffers),
            status.filter(|&it| it != PaymentStatus::Completed).map(FindingKind::NotCompleted),
            time.filter(|&it| is_before(latest(it)))
                .or(early_pix)
                .map(FindingKind::DatedBeforeOrder),
        ];
        kinds.into_iter().flatten().collect()
    }

    /// Whether the buyer's receipts add up to the order, as when a bank limits one transfer.
    pub(crate) fn is_paid_in_parts(&self, order: &Order) -> bool {
        let mut parts: Vec<&Receipt> = Vec::new();
        for receipt in self.written_by(Party::Buyer).filter_map(|it| self.receipt_in(it.id)) {
            let is_another = |part: &&Receipt| !may_be_one_payment(part, receipt);
            if receipt.status != Some(PaymentStatus::Failed) && parts.iter().all(is_another) {
                parts.push(receipt);
            }
        }
        let amounts: Vec<_> = parts.iter().filter_map(|it| it.amount).collect();
        amounts.len() > 1
            && amounts.into_iter().reduce(Amount::plus).is_some_and(|it| order.is_for(it))
    }
}

/// One payment has several receipts: the app's, the bank's, a text message. They may show different
/// references, so equal amounts count twice only if the references and the minutes both differ.
fn may_be_one_payment(one: &Receipt, other: &Receipt) -> bool {
    let references = |receipt: &Receipt| {
        Vec::from_iter(receipt.references.iter().filter_map(|it| Reference::parse(it.as_str())))
    };
    let minute = |receipt: &Receipt| {
        let time = receipt.time?;
        Some(time.date.and_time(time.clock?).and_utc().timestamp() / 60)
    };
    let (ones, others) = (references(one), references(other));
    let are_apart = !ones.is_empty()
        && !others.is_empty()
        && minute(one).zip(minute(other)).is_some_and(|(one, other)| one != other);
    ones.iter().any(|it| others.contains(it)) || one.amount == other.amount && !are_apart
}

/// The latest moment that a printed time can mean.
fn latest(time: PrintedTime) -> Time {
    let start = Time::from(time.date.and_time(time.clock.unwrap_or_default()).and_utc());
    let length =
        if time.clock.is_some() { Duration::from_mins(1) } else { Duration::from_hours(24) };
    start + length + WESTERNMOST_ZONE
}

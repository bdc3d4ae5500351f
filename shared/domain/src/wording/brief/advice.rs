//! What a solver still lacks, and what to do about it. No step says how to rule.

use std::time::Duration;

use super::Telling;
use super::quotes::in_quotes;
use crate::decisions::proof::wants_chat_key;
use crate::say;
use crate::stored::Choice;
use crate::values::Party::{Buyer, Seller};
use crate::values::{Amount, BuyerPayment, Party, SellerReceipt, Tracing};

/// Banxico's lookup goes by the day in Mexico City, which is this far behind UTC.
const MEXICO_CITY: Duration = Duration::from_hours(6);

/// Its form takes a clave de rastreo, or a número de referencia of up to this many digits.
const LONGEST_SPEI_REFERENCE: usize = 7;

/// More digits than that, up to this many, are a bank's own folio, which Banxico does not know.
const LONGEST_FOLIO: usize = 12;

impl Telling<'_> {
    pub(super) fn missing(&self) -> Option<String> {
        let (case, facts, tracing) = (self.case, &self.facts, self.tracing);
        let (payment, receipt) = facts.payment();
        let (disputed, denied) = (self.is_disputed(), receipt == SellerReceipt::SaysNotReceived);
        let is_cash = matches!(tracing, Tracing::Cash | Tracing::Atm);
        let (has_file, has_reference) = (case.has_file(Buyer), case.has_reference(Buyer));
        let needs_file = !matches!(tracing, Tracing::Cash | Tracing::Coins);
        // A file that no reader has made out may show the reference.
        let is_all_read = case.files_of(Buyer).all(|file| case.receipt_in(file.id).is_some());
        let has_details = facts.buyer.buyer_details.value || has_file || has_reference;
        let movements =
            if tracing == Tracing::Coins { "missing_wallet" } else { "missing_movements" };
        let gaps = self.those([
            (payment == BuyerPayment::NotStated, "missing_payment"),
            (receipt == SellerReceipt::NotStated, "missing_arrival"),
            (disputed && !has_details, "missing_details"),
            (disputed && needs_file && !has_file, "missing_proof"),
            (disputed && !is_cash && !has_reference && is_all_read, "missing_reference"),
            (denied && !is_cash && !facts.seller.seller_checked.value, "missing_check"),
            (disputed && denied && !is_cash && !case.has_file(Seller), movements),
            (self.lacks_chat_key(), "missing_chat"),
        ]);
        (!gaps.is_empty()).then(|| say!(self.phrases, "missing", gaps = gaps.join("; ")))
    }

    /// The most useful first.
    pub(super) fn steps(&self) -> Vec<String> {
        let (case, tracing) = (self.case, self.tracing);
        let (payment, receipt) = self.facts.payment();
        let either = |holds: &dyn Fn(Party) -> bool| Party::BOTH.into_iter().any(holds);
        let (disputed, denied) = (self.is_disputed(), receipt == SellerReceipt::SaysNotReceived);
        let (has_file, has_reference) = (case.has_file(Buyer), case.has_reference(Buyer));
        let is_account = matches!(tracing, Tracing::Account | Tracing::Nequi | Tracing::Spei);
        let has_withdrawn = self.choice(Buyer) == Some(Choice::WillNotPay);
        let has_both = has_file && case.has_file(Seller);
        let has_finding = case.findings().iter().any(|finding| finding.party == Buyer);
        let is_unchecked = case.files_of(Buyer).any(|file| case.receipt_in(file.id).is_none());
        let steps = self.those([
            (either(&|party| case.unread(party).next().is_some()), "step_unread"),
            (either(&|party| self.side(party).is_some_and(|it| it.raised_fraud)), "step_fraud"),
            (has_finding, "step_finding"),
            (receipt == SellerReceipt::SaysReceivedWithProblem, "step_entry"),
            (has_withdrawn && receipt == SellerReceipt::NotStated, "step_withdrawn"),
            (has_withdrawn && denied, "step_agreed"),
            (receipt == SellerReceipt::SaysReceived, "step_holding"),
            (
                payment == BuyerPayment::NotStated && receipt != SellerReceipt::SaysReceived,
                "step_ask_buyer",
            ),
            (payment == BuyerPayment::SaysNotSent && !has_withdrawn, "step_means_to_pay"),
            (disputed && tracing == Tracing::Coins && has_reference, "step_explorer"),
            (disputed && tracing == Tracing::Nequi && has_file, "step_qr"),
            (disputed && tracing == Tracing::Atm, "step_ask_atm"),
            (disputed && has_both, "step_compare_files"),
            (disputed && is_unchecked, "step_compare"),
            (disputed && is_account && has_reference && !has_both, "step_search"),
            (
                disputed
                    && !has_file
                    && !has_reference
                    && (is_account || tracing == Tracing::Coins),
                "step_ask_proof",
            ),
            (disputed && case.has_chat_key(), "step_read_chat"),
            (self.lacks_chat_key(), "step_ask_chat"),
            (receipt == SellerReceipt::NotStated && !has_withdrawn, "step_ask_seller"),
            (disputed && denied && is_account && !case.has_file(Seller), "step_statement"),
        ]);
        self.spei_lookup().into_iter().chain(steps).collect()
    }

    /// Anyone can check a SPEI, so that comes before all else.
    pub(super) fn spei_lookup(&self) -> Option<String> {
        let (case, phrases) = (self.case, self.phrases);
        let order = case.order().filter(|_| self.tracing == Tracing::Spei && self.is_disputed())?;
        let newest_first = || case.written_by(Buyer).rev();
        let is_clave =
            |text: &str| text.contains(char::is_alphabetic) || text.len() > LONGEST_FOLIO;
        let references = newest_first()
            .flat_map(|message| case.references_in(message).into_iter().map(|it| (message.id, it)));
        let usable = references
            .filter(|(_, it)| is_clave(it.as_str()) || it.as_str().len() <= LONGEST_SPEI_REFERENCE);
        let reference = usable.min_by_key(|(_, it)| {
            (!it.as_str().contains(char::is_alphabetic), !is_clave(it.as_str()))
        });
        let beside = reference.as_ref().and_then(|&(message, _)| case.receipt_in(message));
        let receipt = beside.or_else(|| newest_first().find_map(|it| case.receipt_in(it.id)));

        let amount = receipt.and_then(|it| it.amount);
        let amount = amount.unwrap_or(Amount::whole(order.fiat_amount.unsigned_abs()));
        let date = match receipt.and_then(|it| it.time) {
            Some(time) => time.date.format("%d-%m-%Y").to_string(),
            None => {
                let day = (case.opened_at - MEXICO_CITY).utc().format("%d-%m-%Y");
                say!(phrases, "likely_date", date = day)
            }
        };
        let Some((_, reference)) = reference else {
            return Some(say!(phrases, "step_spei_key", date = date, amount = amount));
        };
        let kind =
            if is_clave(reference.as_str()) { "clave de rastreo" } else { "número de referencia" };
        let reference = in_quotes(&reference, 64);
        Some(say!(
            phrases,
            "step_spei",
            date = date,
            kind = kind,
            reference = reference,
            amount = amount
        ))
    }

    fn is_disputed(&self) -> bool {
        let (payment, receipt) = self.facts.payment();
        (payment == BuyerPayment::SaysSent || self.choice(Buyer) == Some(Choice::Tried))
            && receipt != SellerReceipt::SaysReceived
    }

    fn lacks_chat_key(&self) -> bool {
        Party::BOTH.into_iter().any(|party| wants_chat_key(self.case, party, self.methods))
    }

    /// The phrases whose condition holds.
    fn those<const N: usize>(&self, phrases: [(bool, &str); N]) -> Vec<String> {
        phrases.iter().filter(|(holds, _)| *holds).map(|(_, key)| say!(self.phrases, key)).collect()
    }
}

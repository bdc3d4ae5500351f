//! Finds the amount, the time, the references and the status among a receipt's lines.
//!
//! It knows no bank's layout. It goes by labels in Spanish, Portuguese and English, and by where
//! they stand. Where two readings are possible, it gives neither.

mod amount;
mod labels;
mod money;
mod references;
mod roles;
mod sentences;
mod status;
#[cfg(test)]
mod tests;
mod time;

use regex::Regex;
use tregua_domain::Currency;
use tregua_domain::proof::Receipt;

pub(crate) use self::references::is_misread_pix_id;
use crate::page::Page;

pub(crate) fn parse(page: &Page, currency: Option<&Currency>) -> Receipt {
    let currency = currency.map(Currency::as_str);
    let mut receipt = Receipt::default();
    receipt.amount = amount::find(page, currency);
    receipt.time = time::find(page, currency);
    receipt.references = references::find(page);
    receipt.status = status::find(page);
    receipt
}

#[expect(clippy::expect_used, reason = "every pattern is a constant that the tests use")]
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

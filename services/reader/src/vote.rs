//! One receipt out of several readings of the same picture.

use std::collections::BTreeSet;

use tregua_domain::Words;
use tregua_domain::proof::{PaymentStatus, PrintedTime, Receipt};

use crate::parser::is_misread_pix_id;
use crate::spelling::{are_alike, doubles};

/// A part counts if two readings give it. An amount, or `completed`, also must have none against it.
pub(crate) fn agreed(readings: &[Receipt]) -> Receipt {
    let amounts: Vec<_> = readings.iter().filter_map(|it| it.amount).collect();
    let statuses: Vec<_> = readings.iter().filter_map(|it| it.status).collect();
    let times: Vec<_> = readings.iter().filter_map(|it| it.time).collect();
    let days: Vec<_> = times.iter().map(|it| PrintedTime::new(it.date, None)).collect();

    let mut receipt = Receipt::default();
    receipt.amount = repeated(&amounts).filter(|amount| amounts.iter().all(|it| it == amount));
    receipt.status = repeated(&statuses).filter(|&status| {
        status != PaymentStatus::Completed || statuses.iter().all(|&it| it == status)
    });
    receipt.time = repeated(&times).or(repeated(&days));
    receipt.references = references(readings);
    receipt
}

fn repeated<T: Copy + PartialEq>(values: &[T]) -> Option<T> {
    values.iter().copied().find(|value| values.iter().filter(|&it| it == value).count() > 1)
}

fn references(readings: &[Receipt]) -> Vec<Words> {
    let mut spellings: Vec<Vec<&str>> = Vec::new();
    let most = readings.iter().map(|it| it.references.len()).max().unwrap_or(0);
    // The fullest reading sets the order.
    let (fullest, others): (Vec<_>, Vec<_>) =
        readings.iter().partition(|it| it.references.len() == most);
    for reading in fullest.into_iter().chain(others) {
        let mut taken = Vec::new();
        for reference in reading.references.iter().map(Words::as_str) {
            let likeness = |at: usize| strsim::normalized_levenshtein(spellings[at][0], reference);
            let alike =
                (0..spellings.len()).filter(|at| !taken.contains(at) && likeness(*at) >= 0.6);
            let at = alike
                .max_by(|&a, &b| likeness(a).total_cmp(&likeness(b)))
                .unwrap_or(spellings.len());
            spellings.resize(spellings.len().max(at + 1), Vec::new());
            spellings[at].push(reference);
            taken.push(at);
        }
    }
    let spelt = spellings.iter().filter_map(|it| spelt_by_most(it));
    spelt.filter(|it| !is_misread_pix_id(it)).map(Words::from).collect()
}

/// Character by character, since each reading of a long code may be wrong in another place.
fn spelt_by_most(spellings: &[&str]) -> Option<String> {
    let spellings: Vec<Vec<_>> = spellings.iter().map(|it| it.chars().collect()).collect();
    // The length that most have, or would have without the characters that they wrote twice.
    let lengths: BTreeSet<_> = spellings.iter().map(Vec::len).collect();
    let with_length = |length: usize| {
        let model = spellings.iter().find(|it| it.len() == length);
        spellings.iter().filter_map(|it| shortened(it, model?)).collect::<Vec<_>>()
    };
    let voters = lengths.into_iter().map(with_length).max_by_key(Vec::len)?;
    let character = |at: usize| {
        let votes: Vec<_> = voters.iter().map(|it| it[at]).collect();
        let is_backed = |&c: &char| votes.iter().filter(|&&it| are_alike(it, c)).count() > 1;
        let alike = votes.iter().copied().filter(is_backed);
        repeated(&votes).or_else(|| alike.max_by_key(char::is_ascii_digit))
    };
    (0..voters.first()?.len()).map(character).collect()
}

/// `spelling` at the length of `model`, if dropping characters that were written twice gets it there.
fn shortened(spelling: &[char], model: &[char]) -> Option<Vec<char>> {
    let mut spelling = spelling.to_vec();
    while spelling.len() > model.len() {
        let without = |at: usize| [&spelling[..at], &spelling[at + 1..]].concat();
        let shorter = doubles(&spelling).flat_map(|at| [at - 1, at]).map(without);
        spelling = shorter.min_by_key(|it| strsim::generic_levenshtein(it, &model.to_vec()))?;
    }
    (spelling.len() == model.len()).then_some(spelling)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agreed_on(readings: [(&str, &str); 3]) -> Receipt {
        agreed(&readings.map(|(amount, reference)| {
            let mut receipt = Receipt::default();
            receipt.amount = amount.parse().ok();
            receipt.references = vec![reference.into()];
            receipt
        }))
    }

    #[test]
    fn an_amount_needs_two_readings_and_none_against_it() {
        let amount =
            |amounts: [&str; 3]| agreed_on(amounts.map(|it| (it, ""))).amount.map(String::from);
        assert_eq!(amount(["150", "", "150"]).as_deref(), Some("150.00"));
        assert_eq!(amount(["150", "", ""]), None);
        assert_eq!(amount(["5150", "150", "5150"]), None);
    }

    #[test]
    fn a_reference_is_right_though_each_reading_of_it_is_wrong() {
        let receipt =
            agreed_on([("", "MBAN0100447I25"), ("", "MBAN0O100447125"), ("", "M8AN0100447125")]);
        assert_eq!(receipt.references, [Words::from("MBAN0100447125")]);
    }
}

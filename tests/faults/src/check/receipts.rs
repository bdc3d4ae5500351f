//! What the solver reads of a buyer's receipt must be what the receipt says. A dispute has one at most.

use std::collections::BTreeSet;

use super::{Breach, Finding, channel, ending};
use crate::story::{Entry, To, What};

const SHORT: &str = "is not the order's";

pub(super) fn check(story: &[Entry]) -> Vec<Finding> {
    let receipt = story.iter().find_map(|entry| match &entry.what {
        What::Attached(receipt) => Some(receipt),
        _ => None,
    });
    let lines = || channel(story, To::Solver).flat_map(|(_, sent)| sent.text.lines());
    let files = || lines().filter_map(|it| it.strip_prefix("The buyer's file #")?.split_once(": "));
    let readings = || files().map(|(_, reading)| reading).filter(|&it| it != "not checked.");
    let leads = || lines().filter(|line| line.starts_with("Look into #"));

    let is_right = |reading: &str| {
        receipt.is_some_and(|it| {
            reading
                .starts_with(&format!("shows {}.00, completed, ref. “{}”", it.amount, it.reference))
        })
    };
    let is_short = receipt.is_some_and(|receipt| receipt.is_short());
    let wrong = (readings().filter(|reading| !is_right(reading)))
        .chain(leads().filter(|lead| !(is_short && lead.contains(SHORT))));
    let mut findings: Vec<_> = wrong
        .map(|text| (Breach::Wrong, format!("the solver read `{text}` of {receipt:?}")))
        .collect();

    if BTreeSet::from_iter(files().map(|(number, _)| number)).len() > 1 {
        findings.push((Breach::Doubled, "one receipt is shown as several files".into()));
    }
    let is_waiting = ending(story).is_none() && story.iter().all(|it| it.what != What::TakenOver);
    if receipt.is_some() && is_waiting {
        if readings().next().is_none() {
            findings.push((Breach::Lost, "the solver never heard what the receipt shows".into()));
        } else if is_short && !leads().any(|lead| lead.contains(SHORT)) {
            findings
                .push((Breach::Lost, "the solver never heard that the receipt is short".into()));
        }
    }
    findings
}

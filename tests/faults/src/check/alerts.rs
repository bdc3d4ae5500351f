//! The phone alerts must match what the solver was told on Nostr.

use std::collections::BTreeMap;

use super::{Breach, Finding, Said, channel, ending};
use crate::story::{Alert, Entry, To, What};
use crate::webhook::SUBJECTS;

/// A crash just after the receiver has taken an alert sends it again, under the same id. No run has
/// enough crashes at that very moment for more copies than this.
const MOST_COPIES: usize = 3;

pub(super) fn check(story: &[Entry]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for subject in SUBJECTS {
        let told = channel(story, To::Solver).filter(|(_, sent)| !sent.is_reminder());
        let told = told.map(|(_, sent)| sent.subject());
        let told: Vec<_> =
            told.filter(|it| it.split(':').next() == Some(&subject.replace('_', " "))).collect();
        let mut copies = BTreeMap::<_, usize>::new();
        for alert in alerts(story).filter(|alert| alert.subject == subject) {
            *copies.entry(&alert.id).or_default() += 1;
            let is_its_reason = |reason| told.iter().any(|it| it.ends_with(&format!(": {reason}")));
            if told.is_empty() || !alert.reason.as_ref().is_none_or(is_its_reason) {
                findings.push((Breach::Wrong, format!("{alert} is not what the solver was told")));
            }
        }
        if copies.is_empty() && !told.is_empty() && is_still_true(subject, story) {
            findings.push((Breach::Lost, format!("the alert `{subject}` never came")));
        }
        if copies.len() > told.len().max(1) || copies.values().any(|&count| count > MOST_COPIES) {
            findings.push((Breach::Doubled, format!("the alert `{subject}` came as {copies:?}")));
        }
    }
    for alert in alerts(story) {
        // A shorter text could be there by chance.
        let is_quoted = |said: &Said| said.1.len() > 10 && alert.text.contains(said.1);
        let quoted = Said::all(story).into_iter().filter(is_quoted);
        findings.extend(quoted.map(|said| (Breach::Wrong, format!("{alert} quotes {said}"))));
    }
    findings
}

/// An alert that was held up is dropped once the dispute has moved on.
fn is_still_true(subject: &str, story: &[Entry]) -> bool {
    match subject {
        "resolved" => true,
        "taken" => ending(story).is_none(),
        _ => ending(story).is_none() && story.iter().all(|entry| entry.what != What::TakenOver),
    }
}

fn alerts(story: &[Entry]) -> impl Iterator<Item = &Alert> {
    story
        .iter()
        .filter_map(|it| if let What::Alerted(alert) = &it.what { Some(alert) } else { None })
}

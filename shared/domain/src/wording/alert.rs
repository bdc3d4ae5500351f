//! What a phone alert says.
//!
//! An alert passes through an outside service, so it is made of fixed phrases, numbers and ids. It
//! has nothing that a trader typed, not even the order's payment method.

use std::sync::LazyLock;
use std::time::Duration;

use crate::say;
use crate::stored::{Case, Stage};
use crate::values::{
    AlertSubject, Holder, Language, Lifecycle, Order, PhraseBook, Phrases, Reason, Rules, Time,
    spoken,
};

const FILES: [(&str, &str); 3] = [
    ("en", include_str!("../../../../prompts/alerts/en.toml")),
    ("es", include_str!("../../../../prompts/alerts/es.toml")),
    ("pt", include_str!("../../../../prompts/alerts/pt.toml")),
];

static PHRASES: LazyLock<PhraseBook> = LazyLock::new(|| PhraseBook::new(&FILES));

/// A shorter wait is not worth a line.
const WORTH_SAYING: Duration = Duration::from_mins(1);

/// An alert in plain text, and the facts in it for a program to read.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct AlertText {
    pub title: String,
    /// A line for each fact. The last is the link, if there is one.
    pub body: String,
    pub link: Option<String>,
    pub reason: Option<Reason>,
    /// Such as `25000 ARS`. The node gives it only to the solver who takes the dispute.
    pub amount: Option<String>,
    pub escrow_ends_at: Option<Time>,
}

impl AlertText {
    /// The codes of the languages that alerts are written in.
    pub fn languages() -> [&'static str; 3] {
        FILES.map(|(code, _)| code)
    }

    pub fn of(
        subject: AlertSubject,
        case: &Case,
        rules: &Rules,
        now: Time,
        language: &Language,
    ) -> AlertText {
        let phrases = PHRASES.of(language);
        let handoff = case.stage().handoff();
        let handoff =
            handoff.filter(|_| matches!(subject, AlertSubject::HandedOff | AlertSubject::Reminder));
        let waits_since = handoff.map_or(case.opened_at, |handoff| handoff.at);
        let escrow_ends_at = case.order().and_then(|order| order.escrow_ends_at);
        let link = rules.console_url.as_ref().map(|url| format!("{url}/disputes/{}", case.id));
        let lines = [
            handoff.map(|it| say!(phrases, "reason", reason = it.reason.in_words(language))),
            case.order().map(|order| say!(phrases, "amount", amount = terms(order, phrases))),
            (subject != AlertSubject::Resolved).then(|| escrow(escrow_ends_at, now, phrases)),
            Some(now.since(waits_since))
                .filter(|&wait| subject.needs_a_solver() && wait >= WORTH_SAYING)
                .map(|wait| say!(phrases, "waiting", wait = spoken(wait))),
            Some(say!(phrases, "dispute", id = case.id)),
            link.clone(),
        ];
        AlertText {
            title: say!(phrases, subject.to_string()),
            body: Vec::from_iter(lines.into_iter().flatten()).join("\n"),
            link,
            reason: handoff.map(|handoff| handoff.reason),
            amount: case.order().map(Order::fiat),
            escrow_ends_at,
        }
    }

    /// What `tregua doctor` sends. It has the console's link, so that a solver can try that too.
    pub fn test(rules: &Rules, language: &Language) -> AlertText {
        let (phrases, link) = (PHRASES.of(language), rules.console_url.clone());
        let lines = [Some(say!(phrases, "test_body")), link.clone()];
        let body = Vec::from_iter(lines.into_iter().flatten()).join("\n");
        AlertText { title: say!(phrases, "test"), body, link, ..AlertText::default() }
    }
}

impl AlertSubject {
    /// `false` if the case has moved on, so that an alert about this would mislead.
    pub fn is_true_of(self, case: &Case) -> bool {
        let has_ended = case.lifecycle == Lifecycle::Resolved;
        match self {
            AlertSubject::Resolved => has_ended,
            _ if has_ended => false,
            AlertSubject::Taken => case.holder == Some(Holder::Human),
            _ if case.holder == Some(Holder::Human) => false,
            AlertSubject::Unattended | AlertSubject::CouldNotStart => case.holder.is_none(),
            AlertSubject::Mediating => case.stage().is_mediating(),
            AlertSubject::HandedOff | AlertSubject::Reminder => {
                matches!(case.stage(), Stage::HandedOff { .. })
            }
            AlertSubject::New | AlertSubject::InternalError | AlertSubject::GuidanceSent => true,
        }
    }
}

fn terms(order: &Order, phrases: Phrases) -> String {
    match order.sats {
        Some(sats) => say!(phrases, "terms", fiat = order.fiat(), sats = sats),
        None => order.fiat(),
    }
}

fn escrow(ends_at: Option<Time>, now: Time, phrases: Phrases) -> String {
    match ends_at {
        Some(end) if end > now => say!(phrases, "escrow_left", wait = spoken(end.since(now))),
        Some(end) => say!(phrases, "escrow_lapsed", wait = spoken(now.since(end))),
        None => say!(phrases, "escrow_unknown"),
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn every_language_has_every_phrase_and_a_title_for_every_subject() {
        assert_eq!(PHRASES.faults(), [""; 0]);
        let english = PHRASES.of(&"en".into());
        assert!(AlertSubject::iter().all(|subject| english.find(subject.into()).is_some()));
    }
}

//! The audit trail in plain words: what happened, and why.
//!
//! Some entries hold English text that no catalog has, such as a model's reason for a silence.
//! Other languages leave that detail out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tregua_domain::audit::Audit;
use tregua_domain::facts::{Facts, Label};
use tregua_domain::policy::Decision;
use tregua_domain::review::Status;
use tregua_domain::turn::TurnResult;
use tregua_domain::writing::Document;
use tregua_domain::{
    DeliveryId, Holder, MessageId, Party, Path, Reason, Recipient, Time, Words, say,
};
use tregua_store::views::Entry;

use crate::row::ending;
use crate::{Wording, facts, rfc3339, sentence};

#[derive(Debug, Serialize)]
pub struct Event {
    #[serde(serialize_with = "rfc3339")]
    pub at: Time,
    /// The audit entry's kind.
    pub kind: String,
    pub text: String,
    pub message: Option<MessageId>,
    /// Machinery, which a solver can skip.
    pub is_routine: bool,
}

pub(crate) fn tell(audit: &[Entry], wording: Wording) -> Vec<Event> {
    let mut recipients = BTreeMap::new();
    let event = |Entry { at, entry }: &Entry| {
        let known = Audit::deserialize(entry).ok();
        let story = known.as_ref().and_then(|audit| story(audit, wording));
        let is_routine = story.is_none();
        let text = story.or_else(|| routine(known.as_ref()?, &recipients, wording));
        let text = text.or_else(|| wording.is_english().then(|| plain(entry)));
        let text = text.unwrap_or_else(|| say!(wording, "step_other"));
        let mut message = None;
        match known {
            Some(Audit::Said { delivery, party, .. }) => {
                drop(recipients.insert(delivery, to_party(party, wording)))
            }
            Some(Audit::Told { delivery, to, .. }) => {
                drop(recipients.insert(delivery, recipient(to, wording)))
            }
            Some(Audit::PartyWrote { message: id, .. }) => message = Some(id),
            _ => {}
        }
        let kind = entry["kind"].as_str().unwrap_or_default().into();
        // A reason may come from the node or from a model.
        Event { at: *at, kind, text: Words::from(text).one_line(), message, is_routine }
    };
    audit.iter().map(event).collect()
}

fn story(audit: &Audit, t: Wording) -> Option<String> {
    let cause = |stored: &str| {
        let cause = t.cause(stored.trim_end_matches('.'));
        cause.map(|cause| format!(": {cause}")).unwrap_or_default()
    };
    Some(match audit {
        Audit::Detected { status } => say!(t, "step_detected", status = t.named("status", status)),
        Audit::Reopened => say!(t, "step_reopened"),
        Audit::Taken { by: Holder::Tregua } => say!(t, "step_taken"),
        Audit::Taken { by: Holder::Human } => say!(t, "step_taken_over"),
        Audit::Resolved { status } => say!(t, "step_resolved", ending = ending(*status, t)),
        Audit::Abandoned => say!(t, "step_abandoned"),
        Audit::TransitionRefused { from, to } => {
            say!(t, "step_move_refused", from = t.named("state", from), to = t.named("state", to))
        }
        Audit::TakeFailed { because } => say!(t, "step_take_failed", cause = cause(because)),
        Audit::HoldInDoubt => say!(t, "step_hold_in_doubt"),
        Audit::PartyWrote { party, .. } => say!(t, "step_wrote", party = t.party(party)),
        Audit::TurnRead { result, stale } => reading(result, *stale, t),
        Audit::Decided { decision, label, .. } => decided(*decision, *label, t),
        Audit::Silent { party, because } => {
            say!(t, "step_silent", party = t.party(party), cause = cause(because))
        }
        Audit::TimedOut { party } => say!(t, "step_timed_out", party = t.party(party)),
        Audit::HandedOff { reason } => say!(t, "step_handed_off", because = because(*reason, t)),
        Audit::DraftStarted { document: Document::Brief, language, .. } => {
            say!(t, "step_draft_brief", language = language)
        }
        Audit::DraftStarted { document: Document::Question { party, .. }, .. } => {
            say!(t, "step_draft_question", party = t.party(party))
        }
        Audit::DraftReviewed { status, .. } => match status {
            Status::Clean => say!(t, "step_review_clean"),
            Status::NeedsReview => say!(t, "step_review_open"),
            Status::Unchecked => say!(t, "step_review_unfinished"),
        },
        Audit::DraftDiscarded { .. } => say!(t, "step_draft_dropped"),
        Audit::Said { party, lines, .. } => {
            let lines: Vec<_> = lines.iter().map(|&line| line.in_words(&t.language())).collect();
            say!(t, "step_said", party = t.party(party), lines = lines.join("; "))
        }
        Audit::Told { to, subject, brief: true, .. } => {
            let subject = in_english(format!(": “{subject}”"), t);
            say!(t, "step_briefed", to = recipient(*to, t), subject = subject)
        }
        Audit::DeadLettered => say!(t, "step_dead_letter"),
        Audit::Erased => say!(t, "step_erased"),
        Audit::Feedback { fact, .. } if t.is_english() => say!(t, "step_feedback", fact = fact),
        Audit::Feedback { fact, .. } => {
            say!(t, "step_feedback", fact = fact.in_words(&t.language()))
        }
        _ => return None,
    })
}

fn routine(audit: &Audit, recipients: &BTreeMap<DeliveryId, String>, t: Wording) -> Option<String> {
    let to = |id: &DeliveryId| recipients.get(id).map_or(t.get("to_someone"), String::as_str);
    Some(match audit {
        Audit::SessionOpened { session } => say!(t, "step_session", session = session),
        Audit::Transition { from, to, .. } => {
            say!(t, "step_move", from = t.named("state", from), to = t.named("state", to))
        }
        Audit::TakeRequested { .. } => say!(t, "step_take_prepared"),
        Audit::TakeSent { .. } => say!(t, "step_take_sent"),
        Audit::TurnStarted { attempt: 1, .. } => say!(t, "step_turn"),
        Audit::TurnStarted { attempt, .. } => say!(t, "step_turn_again", attempt = attempt),
        Audit::Invited { path } => say!(t, "step_invited", path = t.named("path", path)),
        Audit::Told { to, subject, .. } => {
            let subject = in_english(format!(": “{subject}”"), t);
            say!(t, "step_told", to = recipient(*to, t), subject = subject)
        }
        Audit::Delivered { delivery } => say!(t, "step_delivered", to = to(delivery)),
        Audit::Undelivered { delivery } => say!(t, "step_undelivered", to = to(delivery)),
        Audit::Cancelled { delivery } => say!(t, "step_cancelled", to = to(delivery)),
        Audit::Ignored { input, because } => {
            say!(t, "step_ignored", why = in_english(format!(" ({input}), because {because}"), t))
        }
        _ => return None,
    })
}

/// An entry of a kind that has no sentence here: its name, and its simple fields.
fn plain(entry: &Value) -> String {
    let fields = entry.as_object().into_iter().flatten().filter(|(name, _)| *name != "kind");
    let shown = fields.filter_map(|(name, value)| match value {
        Value::String(text) => Some(format!(" {}: {text}.", sentence(name))),
        Value::Bool(_) | Value::Number(_) => Some(format!(" {}: {value}.", sentence(name))),
        _ => None,
    });
    format!("{}.{}", sentence(entry["kind"].as_str().unwrap_or("entry")), shown.collect::<String>())
}

fn reading(result: &TurnResult, stale: bool, t: Wording) -> String {
    let readings = Facts::from_fn(|party| result.readings[party].clone().unwrap_or_default());
    let stated = facts(&readings).into_iter().filter(|fact| fact.is_stated());
    let stated =
        stated.map(|fact| fact.in_words(t)).map(|(name, value)| format!("{name} = {value}"));
    let found = Some(stated.collect::<Vec<_>>().join(", ")).filter(|found| !found.is_empty());
    say!(
        t,
        if stale { "step_read_late" } else { "step_read" },
        classifier = in_english(format!(" ({})", result.provenance.classifier), t),
        found = found.as_deref().unwrap_or(t.get("nothing_stated")),
    )
}

fn decided(decision: Decision, label: Label, t: Wording) -> String {
    match decision {
        Decision::HandOff(_) => say!(t, "step_will_hand_off", label = t.named("label", label)),
        Decision::Invite(Path::PaymentArrived) => say!(t, "step_will_invite_both"),
        Decision::Invite(Path::PaymentNotSent) => say!(t, "step_will_answer_buyer"),
        Decision::Ask(questions) => {
            let about = |party| Some(questions[party]?.in_words(&t.language()));
            let ask = |party| Some(format!("{} ({})", to_party(party, t), about(party)?));
            let asked: Vec<_> = Party::BOTH.into_iter().filter_map(ask).collect();
            say!(t, "step_will_ask", whom = asked.join(t.get("and")))
        }
        Decision::Wait => say!(t, "step_will_wait"),
        Decision::Hold => say!(t, "step_will_hold"),
    }
}

fn because(reason: Reason, t: Wording) -> &'static str {
    match reason {
        _ if !t.is_english() => reason.in_words(&t.language()),
        Reason::HumanRequested => "a party asked for a person",
        Reason::BuyerWithdrew => "the buyer has not paid, and will not",
        Reason::FraudSignal => "a party reported or showed a sign of fraud",
        Reason::ConflictingClaims => "the claims about the payment conflict",
        Reason::OutsideScope => "it is about more than whether the payment came",
        Reason::FactsGathered => "nothing was left to ask and the trade stayed open",
        Reason::SelfResolutionStalled => "the invitation to finish the trade led nowhere",
        Reason::Unresponsive => "a party did not answer, even after a reminder",
        Reason::RoundLimit => "repeated questions got no clear answer",
        Reason::Uncertain => "it is not clear what happened to the payment",
        Reason::JudgeUnavailable => "the classifier could not read the latest messages",
        Reason::Flood => "a party sent too many messages",
        Reason::OpeningFailed => "Tregua never got the dispute from the node",
        Reason::EscrowExpiring => "the escrow is running out",
        Reason::AuthorityBoundaryAttempt => "a draft spoke of the funds",
        Reason::AuthorizationLost => "the node no longer accepts Tregua as its solver",
        Reason::DeliveryFailed => "no relay accepted a message to a party",
        Reason::InternalError => "Tregua failed to handle a message about it",
    }
}

/// Whom a message is for, with any preposition that the language needs.
fn recipient(to: Recipient, t: Wording) -> String {
    let key: String = to.key().to_string().chars().take(8).collect();
    match to {
        Recipient::Party { party, .. } => to_party(party, t),
        Recipient::Solver { .. } => say!(t, "to_solver", key = key),
        Recipient::Observer { .. } => say!(t, "to_observer", key = key),
    }
}

fn to_party(party: Party, t: Wording) -> String {
    say!(t, "to_party", party = t.party(&party))
}

fn in_english(detail: String, t: Wording) -> String {
    if t.is_english() { detail } else { String::new() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn told(entry: &Value, language: &str) -> String {
        let entry = Entry { at: Time::default(), entry: entry.clone() };
        tell(&[entry], Wording::of(&language.into())).remove(0).text
    }

    #[test]
    fn an_entry_from_a_newer_version_is_shown_by_its_name_and_fields() {
        let entry = json!({"kind": "fee_waived", "because": "a\nb", "rounds": 2, "more": {"x": 1}});
        assert_eq!(told(&entry, "en"), "Fee waived. Because: a↵b. Rounds: 2.");
        assert_eq!(told(&entry, "es"), "Otro paso interno.");
    }

    #[test]
    fn a_models_english_reason_is_left_out_of_another_language() {
        let entry = json!({"kind": "silent", "party": "buyer", "because": "It is small talk."});
        assert_eq!(told(&entry, "en"), "No reply to the buyer: It is small talk.");
        assert_eq!(told(&entry, "pt"), "Sem resposta ao comprador.");
    }
}

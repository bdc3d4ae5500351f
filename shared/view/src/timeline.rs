//! The audit trail in plain English: what happened, and why.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tregua_domain::audit::Audit;
use tregua_domain::facts::{Facts, Label};
use tregua_domain::policy::Decision;
use tregua_domain::review::Status;
use tregua_domain::turn::TurnResult;
use tregua_domain::writing::Document;
use tregua_domain::{DeliveryId, Holder, MessageId, Party, Path, Reason, Recipient, Time, Words};
use tregua_store::views::Entry;

use crate::row::ending;
use crate::{facts, rfc3339, sentence};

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

pub(crate) fn tell(audit: &[Entry]) -> Vec<Event> {
    let mut recipients = BTreeMap::new();
    let event = |Entry { at, entry }: &Entry| {
        let known = Audit::deserialize(entry).ok();
        let story = known.as_ref().and_then(story);
        let is_routine = story.is_none();
        let text =
            story.or_else(|| routine(known.as_ref()?, &recipients)).unwrap_or_else(|| plain(entry));
        let mut message = None;
        match known {
            Some(Audit::Said { delivery, party, .. }) => {
                drop(recipients.insert(delivery, format!("the {party}")))
            }
            Some(Audit::Told { delivery, to, .. }) => {
                drop(recipients.insert(delivery, recipient(to)))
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

fn story(audit: &Audit) -> Option<String> {
    Some(match audit {
        Audit::Detected { status } => format!("Tregua saw the dispute, as “{status}”."),
        Audit::Reopened => "The node reopened the dispute.".into(),
        Audit::Taken { by: Holder::Tregua } => {
            "Tregua took the dispute, to ask both parties.".into()
        }
        Audit::Taken { by: Holder::Human } => {
            "A solver took the dispute. Tregua stopped writing to the parties.".into()
        }
        Audit::Resolved { status } => format!("{}, and the dispute ended.", ending(*status)),
        Audit::Abandoned => {
            "Reminders stopped: nobody took it within seven days of the escrow's end.".into()
        }
        Audit::TransitionRefused { from, to } => {
            format!("Refused a move from {from} to {to}. This is a bug in Tregua.")
        }
        Audit::TakeFailed { because } => {
            format!("Could not take the dispute: {}.", because.trim_end_matches('.'))
        }
        Audit::HoldInDoubt => {
            "A solver may have taken over, so messages to the parties waited for the node's word."
                .into()
        }
        Audit::PartyWrote { party, .. } => format!("The {party} wrote."),
        Audit::TurnRead { result, stale } => reading(result, *stale),
        Audit::Decided { decision, label, .. } => decided(*decision, *label),
        Audit::Silent { party, because } => {
            format!("No reply to the {party}: {}.", because.trim_end_matches('.'))
        }
        Audit::TimedOut { party } => {
            format!("Stopped waiting for the {party}, who let a question and its reminder pass.")
        }
        Audit::HandedOff { reason } => {
            format!("Handed off to the solvers, because {}.", because(*reason))
        }
        Audit::DraftStarted { document: Document::Brief, language, .. } => {
            format!("Asked the model for a brief ({language}).")
        }
        Audit::DraftStarted { document: Document::Question { party, .. }, .. } => {
            format!("Asked the model to word a question to the {party}.")
        }
        Audit::DraftReviewed { status, .. } => match status {
            Status::Clean => "The review of the model's draft found no fault.".into(),
            Status::NeedsReview => "The review of the model's draft left a finding open.".into(),
            Status::Unchecked => "The review of the model's draft did not finish.".into(),
        },
        Audit::DraftDiscarded { .. } => {
            "Dropped the model's draft, because the case had moved on.".into()
        }
        Audit::Said { party, lines, .. } => {
            let lines: Vec<_> = lines.iter().map(|&line| line.gist()).collect();
            format!("Wrote to the {party}: {}.", lines.join("; "))
        }
        Audit::Told { to, subject, brief: true, .. } => {
            format!("Briefed {}: “{subject}”.", recipient(*to))
        }
        Audit::DeadLettered => {
            "Tregua failed to handle a message, and kept it as a dead letter.".into()
        }
        Audit::Erased => "The retention period ended. Messages and files were deleted.".into(),
        Audit::Feedback { fact, .. } => format!("A solver reported {fact} as wrong."),
        _ => return None,
    })
}

fn routine(audit: &Audit, recipients: &BTreeMap<DeliveryId, String>) -> Option<String> {
    let message = |id: &DeliveryId| {
        format!("the message to {}", recipients.get(id).map_or("someone", String::as_str))
    };
    Some(match audit {
        Audit::SessionOpened { session } => format!("Opened session {session}."),
        Audit::Transition { from, to, .. } => format!("The session went from {from} to {to}."),
        Audit::TakeRequested { .. } => "Prepared to ask the node for the dispute.".into(),
        Audit::TakeSent { .. } => "Asked the node for the dispute.".into(),
        Audit::TurnStarted { attempt: 1, .. } => {
            "Sent the unread messages to the classifier.".into()
        }
        Audit::TurnStarted { attempt, .. } => {
            format!("The classifier had not answered; attempt {attempt}.")
        }
        Audit::Invited { path } => format!("The invitation rests on {path}."),
        Audit::Told { to, subject, .. } => format!("Told {}: “{subject}”.", recipient(*to)),
        Audit::Delivered { delivery } => format!("A relay accepted {}.", message(delivery)),
        Audit::Undelivered { delivery } => format!("No relay accepted {}.", message(delivery)),
        Audit::Cancelled { delivery } => {
            format!("Cancelled {} before a relay accepted it.", message(delivery))
        }
        Audit::Ignored { input, because } => {
            format!("Ignored an input ({input}), because {because}.")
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

fn reading(result: &TurnResult, stale: bool) -> String {
    let readings = Facts::from_fn(|party| result.readings[party].clone().unwrap_or_default());
    let stated = facts(&readings).into_iter().filter(|fact| fact.is_stated());
    let stated: Vec<_> = stated.map(|fact| format!("{} = {}", fact.name, fact.shown())).collect();
    let found = if stated.is_empty() { "no clear statement".into() } else { stated.join(", ") };
    let late =
        if stale { " A newer message had come, so this could only warn or hand off." } else { "" };
    format!("The classifier ({}) read: {found}.{late}", result.provenance.classifier)
}

fn decided(decision: Decision, label: Label) -> String {
    match decision {
        Decision::HandOff(_) => format!("Decided to hand off. The case reads as: {}.", sentence(label).to_lowercase()),
        Decision::Invite(Path::PaymentArrived) => {
            "Decided to invite both to finish, because the seller confirmed that the payment arrived.".into()
        }
        Decision::Invite(Path::PaymentNotSent) => {
            "Decided to answer the buyer alone, who says that the payment was not sent.".into()
        }
        Decision::Ask(questions) => {
            let ask = |party| Some(format!("the {party} ({})", questions[party]?.gist()));
            let asked: Vec<_> = Party::BOTH.into_iter().filter_map(ask).collect();
            format!("Decided to ask {}, because that is not yet known for sure.", asked.join(" and "))
        }
        Decision::Wait => "Decided to wait: an answer, a newer message or the parties' own move is pending.".into(),
        Decision::Hold => "Nothing is left to ask. Decided to give the parties some time before a handoff.".into(),
    }
}

fn because(reason: Reason) -> &'static str {
    match reason {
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

fn recipient(to: Recipient) -> String {
    let key: String = to.key().to_string().chars().take(8).collect();
    match to {
        Recipient::Party { party, .. } => format!("the {party}"),
        Recipient::Solver { .. } => format!("solver {key}"),
        Recipient::Observer { .. } => format!("observer {key}"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_entry_from_a_newer_version_is_shown_by_its_name_and_fields() {
        let entry = json!({"kind": "fee_waived", "because": "a\nb", "rounds": 2, "more": {"x": 1}});
        let told = tell(&[Entry { at: Time::default(), entry }]);
        assert_eq!(told[0].text, "Fee waived. Because: a↵b. Rounds: 2.");
    }
}

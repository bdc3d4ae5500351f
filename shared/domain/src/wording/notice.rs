//! Everything that a solver or an observer can be told, and the one function that words it.
//!
//! A message's first line is a contract with the solvers' tools.

use std::fmt;

use strum::IntoEnumIterator;

use crate::stored::{
    Brief, Case, Handoff, LapsedDispute, Message, Occasion, Recipient, ReviewedBrief,
};
use crate::values::{
    FactName, Language, Lifecycle, MessageId, Party, Path, Reason, Rules, Status, Time, Words,
};
use crate::wording::brief;

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    New,
    Lapsed(Vec<LapsedDispute>),
    /// A reminder that nobody holds the dispute.
    Unattended,
    /// A person holds it.
    Taken,
    Mediating,
    CouldNotStart(TakeFailure),
    InternalError,
    HandedOff(Reason),
    /// A reminder of a handoff.
    StillWaiting(Handoff),
    GuidanceSent(Path),
    /// The case's latest model-written brief in the reader's language.
    ReviewedBrief,
    Transcript,
    /// What the parties wrote after this message.
    SinceHandoff(MessageId),
    /// What they wrote after the end or a takeover.
    SinceClose(Vec<MessageId>),
    TradeChatKey(Party, MessageId),
    Resolved(Status),
    /// The reply to a solver's `wrong <fact>`.
    Feedback(Correction),
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum TakeFailure {
    /// No sender has published the take.
    NotSent,
    /// The sender will not, and says why in a sentence.
    Impossible(String),
    Unanswered,
    /// With the node's reason, such as `invalid_pubkey`.
    Refused(String),
}

#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Correction {
    Recorded(FactName),
    /// These two hold what the solver typed.
    NoSuchDispute(Words),
    NoSuchFact(Words),
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reader {
    pub language: Language,
    pub medium: Medium,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Medium {
    /// A solver's direct message, which may quote the parties.
    DirectMessage,
    /// The first line alone, as an observer gets it. It never quotes a party.
    Headline,
}

/// One message.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Rendered {
    /// The first line, after the dispute's id.
    pub subject: String,
    pub text: Words,
}

impl Reader {
    pub fn of(recipient: Recipient, rules: &Rules) -> Reader {
        let is_solver = matches!(recipient, Recipient::Solver { .. });
        let medium = if is_solver { Medium::DirectMessage } else { Medium::Headline };
        Reader { language: rules.language_of(recipient.key()), medium }
    }
}

impl Notice {
    /// Usually one message. A long transcript makes several, and a brief that nobody wrote none.
    pub fn render(&self, case: &Case, rules: &Rules, now: Time, reader: &Reader) -> Vec<Rendered> {
        let message = |(subject, body): (String, String)| {
            let heading = format!("Dispute {} · {subject}", case.id);
            let text = match reader.medium {
                Medium::DirectMessage => format!("{heading}\n{body}"),
                Medium::Headline => heading,
            };
            Rendered { subject, text: text.into() }
        };
        self.parts(case, rules, now, reader).into_iter().map(message).collect()
    }

    /// Whether a solver's `wrong <fact>` may be about it.
    pub(crate) fn is_brief(&self) -> bool {
        matches!(
            self,
            Notice::HandedOff(_)
                | Notice::StillWaiting(_)
                | Notice::GuidanceSent(_)
                | Notice::ReviewedBrief
        )
    }

    pub(crate) fn is_reminder(&self) -> bool {
        matches!(self, Notice::Unattended | Notice::StillWaiting(_))
    }

    /// The subject and body of each message.
    fn parts(
        &self,
        case: &Case,
        rules: &Rules,
        now: Time,
        reader: &Reader,
    ) -> Vec<(String, String)> {
        let minutes = |since| now.since(since).as_secs() / 60;
        let brief = |occasion| match reader.medium {
            Medium::DirectMessage => Brief::for_solvers(case, occasion, now, rules).to_string(),
            Medium::Headline => String::new(),
        };
        let part = match self {
            Notice::New => ("new".into(), brief::alert(case, now)),
            Notice::Lapsed(disputes) => {
                let s = if disputes.len() == 1 { "" } else { "s" };
                (format!("lapsed ({} dispute{s})", disputes.len()), brief::lapsed(disputes, now))
            }
            Notice::Unattended => {
                (format!("unattended ({} min)", minutes(case.opened_at)), brief::alert(case, now))
            }
            Notice::Taken => ("taken".into(), TAKEN.into()),
            Notice::Mediating => ("mediating".into(), brief::mediating(case, now)),
            Notice::CouldNotStart(failure) => {
                ("mediation could not start".into(), format!("{failure}\n{KEEPS_TRYING}"))
            }
            Notice::InternalError => ("internal error".into(), INTERNAL_ERROR.into()),
            Notice::HandedOff(reason) => {
                (format!("handed off: {reason}"), brief(Occasion::HandedOff(*reason)))
            }
            Notice::StillWaiting(Handoff { reason, at }) => (
                format!("handed off: {reason} (waiting {} min)", minutes(*at)),
                brief(Occasion::HandedOff(*reason)),
            ),
            Notice::GuidanceSent(path) => {
                (format!("guidance sent: {path}"), brief(Occasion::Invited(*path)))
            }
            Notice::ReviewedBrief => {
                let briefs = case.writing.briefs.iter().filter(|it| it.language == reader.language);
                let part = |it: &ReviewedBrief| {
                    (format!("reviewed brief: {}", it.review.status()), it.brief.to_string())
                };
                return briefs.map(part).collect();
            }
            Notice::Transcript => return transcript(&case.conversation()),
            Notice::SinceHandoff(last) => {
                let mut news = case.conversation();
                news.retain(|message| !message.is_ours() && message.id > *last);
                let subject = format!("new messages since handoff ({})", news.len());
                return brief::pages(&news)
                    .into_iter()
                    .map(|page| (subject.clone(), page))
                    .collect();
            }
            Notice::SinceClose(ids) => {
                let mut news = case.conversation();
                news.retain(|message| ids.contains(&message.id));
                let close =
                    if case.lifecycle == Lifecycle::Resolved { "the end" } else { "takeover" };
                let subject = format!("new messages since {close} ({})", news.len());
                return brief::pages(&news)
                    .into_iter()
                    .map(|page| (subject.clone(), page))
                    .collect();
            }
            Notice::TradeChatKey(party, message) => (
                format!("trade chat key from the {party}"),
                brief::key_notice(case, *party, *message),
            ),
            Notice::Resolved(status) => (format!("resolved: {status}"), brief::report(case, now)),
            Notice::Feedback(correction) => feedback(case, correction),
        };
        vec![part]
    }
}

const TAKEN: &str = "A solver has taken this dispute. Tregua does not write to the parties.";
const KEEPS_TRYING: &str =
    "Tregua keeps trying. Do not wait for it: any solver can take the dispute.";
const INTERNAL_ERROR: &str = "Tregua failed to handle a message about this dispute, so what it has \
                              told you may be incomplete. No solver has taken it. The operator can \
                              run `tregua dead-letters list`.";

fn transcript(messages: &[&Message]) -> Vec<(String, String)> {
    let pages = brief::pages(messages);
    let parts = pages.len();
    let numbered = |(page, part)| {
        let part = if parts == 1 { String::new() } else { format!(", part {part}/{parts}") };
        (format!("transcript ({} messages, times UTC{part})", messages.len()), page)
    };
    pages.into_iter().zip(1..).map(numbered).collect()
}

fn feedback(case: &Case, correction: &Correction) -> (String, String) {
    let refusal = match correction {
        Correction::Recorded(fact) => {
            let thanks = format!("Filed under dispute {}: {fact} was wrong. Thank you.", case.id);
            return ("feedback recorded".into(), thanks);
        }
        Correction::NoSuchDispute(named) => format!(
            "Tregua knows no dispute “{}”. Give the whole id, or none to mean your last brief.",
            named.cut(40).one_line()
        ),
        Correction::NoSuchFact(named) => {
            let names: Vec<_> = FactName::iter().map(|name| name.to_string()).collect();
            format!(
                "“{}” is not a fact. Use one of: {}.",
                named.cut(40).one_line(),
                names.join(", ")
            )
        }
    };
    ("feedback not recorded".into(), refusal)
}

impl fmt::Display for TakeFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TakeFailure::NotSent => f.write_str("The request has not reached a relay."),
            TakeFailure::Impossible(sentence) => f.write_str(sentence),
            TakeFailure::Unanswered => f.write_str("The node does not answer."),
            TakeFailure::Refused(reason) if reason == "invalid_pubkey" => f.write_str(
                "The node refused Tregua's key: it seems not to be registered as a solver. The \
                 operator can run `tregua doctor`.",
            ),
            TakeFailure::Refused(reason) => write!(f, "The node refused the request: {reason}."),
        }
    }
}

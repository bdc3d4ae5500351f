//! Everything that a solver or an observer can be told, and the one function that words it.
//!
//! A message's first line is a contract with the solvers' tools, and is always in English. The rest
//! is in the reader's language, from `prompts/solver`.

use std::fmt;

use strum::IntoEnumIterator;

use crate::say;
use crate::stored::{
    Brief, Case, Handoff, LapsedDispute, Message, Occasion, Recipient, ReviewedBrief,
};
use crate::values::{
    FactName, Holder, Language, Lifecycle, MessageId, Party, Path, Phrases, Reason, Rules, Status,
    Time, Words, english, solver,
};
use crate::wording::brief::Telling;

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
    /// Another installation uses our key.
    Twin,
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
    /// What has been learnt of these messages' proof since the solvers had them.
    ProofUpdate(Vec<MessageId>),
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
        matches!(self, Notice::HandedOff(_) | Notice::GuidanceSent(_) | Notice::ReviewedBrief)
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
        let Reader { language, medium } = reader;
        let (telling, phrases) =
            (Telling::new(case, now, language, rules.catalogs.methods()), solver(language));
        let minutes = |since| now.since(since).as_secs() / 60;
        let brief = |occasion| match medium {
            Medium::DirectMessage => {
                Brief::for_solvers(case, Some(occasion), now, rules, language).text(language)
            }
            Medium::Headline => String::new(),
        };
        let news = |since: &str, is_news: &dyn Fn(&Message) -> bool| {
            let mut news = case.conversation();
            news.retain(|message| is_news(message));
            let subject = format!("new messages since {since} ({})", news.len());
            let pages = telling.pages(&news, telling.proof_in(&ids(&news)));
            pages.into_iter().map(|page| (subject.clone(), page)).collect()
        };
        let part = match self {
            Notice::New => ("new".into(), telling.alert()),
            Notice::Lapsed(disputes) => {
                let s = if disputes.len() == 1 { "" } else { "s" };
                (format!("lapsed ({} dispute{s})", disputes.len()), telling.lapsed(disputes))
            }
            Notice::Unattended => {
                (format!("unattended ({} min)", minutes(case.opened_at)), telling.alert())
            }
            Notice::Taken => ("taken".into(), say!(phrases, "taken")),
            Notice::Mediating => ("mediating".into(), telling.mediating()),
            Notice::CouldNotStart(failure) => (
                "mediation could not start".into(),
                format!("{}\n{}", failure.in_phrases(phrases), say!(phrases, "keeps_trying")),
            ),
            Notice::InternalError => ("internal error".into(), say!(phrases, "internal_error")),
            Notice::Twin => ("another installation".into(), say!(phrases, "twin")),
            Notice::HandedOff(reason) => {
                (format!("handed off: {reason}"), brief(Occasion::HandedOff(*reason)))
            }
            Notice::StillWaiting(Handoff { reason, at }) => {
                (format!("handed off: {reason} (waiting {} min)", minutes(*at)), telling.reminder())
            }
            Notice::GuidanceSent(path) => {
                (format!("guidance sent: {path}"), brief(Occasion::Invited(*path)))
            }
            Notice::ReviewedBrief => {
                let briefs = case.writing.briefs.iter().filter(|it| it.language == *language);
                let part = |it: &ReviewedBrief| {
                    (format!("reviewed brief: {}", it.review.status()), it.brief.text(language))
                };
                return briefs.map(part).collect();
            }
            Notice::Transcript => return transcript(case, &telling),
            Notice::SinceHandoff(last) => {
                return news("handoff", &|message| !message.is_ours() && message.id > *last);
            }
            Notice::SinceClose(ids) => {
                let is_over = case.lifecycle == Lifecycle::Resolved;
                let close = if is_over { "the end" } else { "takeover" };
                return news(close, &|message| ids.contains(&message.id));
            }
            Notice::TradeChatKey(party, message) => {
                (format!("trade chat key from the {party}"), telling.key_notice(*party, *message))
            }
            Notice::ProofUpdate(messages) => match telling.proof_in(messages) {
                none if none.is_empty() => return Vec::new(),
                lines => ("proof update".into(), lines.join("\n")),
            },
            Notice::Resolved(status) => (format!("resolved: {status}"), telling.report()),
            Notice::Feedback(correction) => feedback(case, correction, phrases),
        };
        vec![part]
    }
}

fn ids(messages: &[&Message]) -> Vec<MessageId> {
    messages.iter().map(|message| message.id).collect()
}

/// One who takes a dispute over gets no brief, so their transcript ends with the proof.
fn transcript(case: &Case, telling: &Telling) -> Vec<(String, String)> {
    let messages = case.conversation();
    let is_takeover = case.holder == Some(Holder::Human);
    let proof = if is_takeover { telling.proof_in(&ids(&messages)) } else { Vec::new() };
    let pages = telling.pages(&messages, proof);
    let parts = pages.len();
    let numbered = |(page, part)| {
        let part = if parts == 1 { String::new() } else { format!(", part {part}/{parts}") };
        (format!("transcript ({} messages, times UTC{part})", messages.len()), page)
    };
    pages.into_iter().zip(1..).map(numbered).collect()
}

fn feedback(case: &Case, correction: &Correction, phrases: Phrases) -> (String, String) {
    let refusal = match correction {
        Correction::Recorded(fact) => {
            let thanks =
                say!(phrases, "feedback_recorded", id = case.id, fact = phrases.fact(*fact));
            return ("feedback recorded".into(), thanks);
        }
        Correction::NoSuchDispute(typed) => {
            say!(phrases, "feedback_no_dispute", typed = typed.cut(40).one_line())
        }
        Correction::NoSuchFact(typed) => {
            let facts = Vec::from_iter(FactName::iter().map(|fact| phrases.fact(fact))).join(", ");
            say!(phrases, "feedback_no_fact", typed = typed.cut(40).one_line(), facts = facts)
        }
    };
    ("feedback not recorded".into(), refusal)
}

impl TakeFailure {
    fn in_phrases(&self, phrases: Phrases) -> String {
        match self {
            TakeFailure::NotSent => say!(phrases, "take_not_sent"),
            TakeFailure::Impossible(sentence) if phrases.language() == "en" => sentence.clone(),
            TakeFailure::Impossible(_) => say!(phrases, "take_impossible"),
            TakeFailure::Unanswered => say!(phrases, "take_unanswered"),
            TakeFailure::Refused(reason) if reason == "invalid_pubkey" => {
                say!(phrases, "take_unregistered")
            }
            TakeFailure::Refused(reason) => say!(phrases, "take_refused", reason = reason),
        }
    }
}

impl fmt::Display for TakeFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.in_phrases(english()))
    }
}

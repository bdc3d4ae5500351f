//! Messages to solvers and observers. Their first line is a contract with the solvers' tools.

use std::fmt;
use std::time::Duration;

use super::Step;
use crate::audit::Audit;
use crate::brief::{Brief, Occasion};
use crate::case::Purpose;
use crate::{Language, Party, Path, PubKey, Reason, Recipient, Status, brief, review};

pub(super) enum Audience<'a> {
    Solvers,
    /// Those who can settle a dispute; all solvers, if none can.
    Deciders,
    /// Those of them who read this language.
    DecidersIn(&'a Language),
    Solver(PubKey),
    /// They get the first line and nothing else.
    Observers,
}

pub(super) enum Subject {
    New,
    Lapsed(usize),
    Unattended(Duration),
    Taken,
    Mediating,
    CouldNotStart,
    InternalError,
    HandedOff(Reason),
    StillWaiting(Reason, Duration),
    GuidanceSent(Path),
    ReviewedBrief(review::Status),
    Transcript { messages: usize, part: usize, parts: usize },
    SinceHandoff(usize),
    TradeChatKey(Party),
    Resolved(Status),
    Feedback { recorded: bool },
}

impl Step<'_> {
    pub(super) fn tell(&mut self, audience: Audience, subject: &Subject, body: &str) {
        let solver = |key| Recipient::Solver { key };
        let recipients: Vec<Recipient> = match audience {
            Audience::Solvers => self.rules.solvers.iter().map(|one| solver(one.key)).collect(),
            Audience::Deciders => self.rules.deciders().map(|one| solver(one.key)).collect(),
            Audience::DecidersIn(language) => (self.rules.deciders().map(|one| one.key))
                .filter(|&key| self.rules.language_of(key) == *language)
                .map(solver)
                .collect(),
            Audience::Solver(key) => vec![solver(key)],
            Audience::Observers => {
                self.rules.observers.iter().map(|&key| Recipient::Observer { key }).collect()
            }
        };
        let heading = format!("Dispute {} · {subject}", self.case.id);
        let is_chase = matches!(subject, Subject::Unattended(_) | Subject::StillWaiting(..));
        let brief = matches!(
            subject,
            Subject::HandedOff(_)
                | Subject::StillWaiting(..)
                | Subject::GuidanceSent(_)
                | Subject::ReviewedBrief(_)
        );
        for to in recipients {
            if is_chase
                && self
                    .case
                    .deliveries
                    .iter()
                    .any(|sent| sent.to == to && sent.purpose == Purpose::Chase)
            {
                continue;
            }
            let is_solver = matches!(to, Recipient::Solver { .. });
            let text = if is_solver { format!("{heading}\n{body}") } else { heading.clone() };
            let delivery = self.queue(
                to,
                text.into(),
                if is_chase { Purpose::Chase } else { Purpose::Notice },
            );
            self.note(Audit::Told {
                delivery,
                to,
                subject: subject.to_string(),
                brief: brief && is_solver,
            });
        }
    }

    pub(super) fn brief(&self, occasion: Occasion) -> Brief {
        Brief::of(&self.case, occasion, self.now)
            .checked(&self.case, self.rules)
            .linked(&self.case, self.rules)
    }

    /// Sends the solvers what the parties wrote that they have not seen: after a handoff just
    /// that, and otherwise the whole transcript.
    pub(super) fn forward(&mut self) {
        let Some(session) = &self.case.session else { return };
        let all = self.case.conversation();
        let news: Vec<_> = all
            .iter()
            .copied()
            .filter(|message| !message.is_ours() && message.id > session.forwarded_to)
            .collect();
        let Some(newest) = news.iter().map(|message| message.id).max() else { return };
        let since_handoff = session.handoff.is_some_and(|handoff| handoff.at < self.now);
        let (messages, pages) = match since_handoff {
            true => (news.len(), brief::pages(&news)),
            false => (all.len(), brief::pages(&all)),
        };
        for (index, page) in pages.iter().enumerate() {
            let subject = match since_handoff {
                true => Subject::SinceHandoff(messages),
                false => Subject::Transcript { messages, part: index + 1, parts: pages.len() },
            };
            self.tell(Audience::Deciders, &subject, page);
        }
        if let Some(session) = &mut self.case.session {
            session.forwarded_to = newest;
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let minutes = |duration: &Duration| duration.as_secs() / 60;
        match self {
            Subject::New => write!(f, "new"),
            Subject::Lapsed(1) => write!(f, "lapsed (1 dispute)"),
            Subject::Lapsed(disputes) => write!(f, "lapsed ({disputes} disputes)"),
            Subject::Unattended(age) => write!(f, "unattended ({} min)", minutes(age)),
            Subject::Taken => write!(f, "taken"),
            Subject::Mediating => write!(f, "mediating"),
            Subject::CouldNotStart => write!(f, "mediation could not start"),
            Subject::InternalError => write!(f, "internal error"),
            Subject::HandedOff(reason) => write!(f, "handed off: {reason}"),
            Subject::StillWaiting(reason, wait) => {
                write!(f, "handed off: {reason} (waiting {} min)", minutes(wait))
            }
            Subject::GuidanceSent(path) => write!(f, "guidance sent: {path}"),
            Subject::ReviewedBrief(status) => write!(f, "reviewed brief: {status}"),
            Subject::Transcript { messages, parts: 1, .. } => {
                write!(f, "transcript ({messages} messages, times UTC)")
            }
            Subject::Transcript { messages, part, parts } => {
                write!(f, "transcript ({messages} messages, times UTC, part {part}/{parts})")
            }
            Subject::SinceHandoff(messages) => write!(f, "new messages since handoff ({messages})"),
            Subject::TradeChatKey(party) => write!(f, "trade chat key from the {party}"),
            Subject::Resolved(status) => write!(f, "resolved: {status}"),
            Subject::Feedback { recorded: true } => write!(f, "feedback recorded"),
            Subject::Feedback { recorded: false } => write!(f, "feedback not recorded"),
        }
    }
}

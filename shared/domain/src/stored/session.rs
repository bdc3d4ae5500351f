//! One mediation of a dispute.

use std::time::Duration;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::stored::{Answers, Gap, Take};
use crate::values::{
    ESCROW_MARGIN, Facts, Language, Line, MessageId, Order, Party, Path, PerParty, Reading, Reason,
    SessionState, Time, TurnId,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Session {
    /// From 1. A reopened dispute gets the next.
    pub number: u32,
    pub state: SessionState,
    pub started_at: Time,
    pub take: Take,
    /// Known once the node has answered a take.
    pub order: Option<Order>,
    pub sides: PerParty<Side>,
    pub turn: Option<TurnInFlight>,
    pub invitation: Option<Invitation>,
    /// Since when there has been nothing left to ask.
    pub held_since: Option<Time>,
    pub handoff: Option<Handoff>,
    /// The solvers have the transcript up to here.
    pub forwarded_to: MessageId,
    /// It is closed, and until then what the parties write still goes to the solvers.
    pub heard_until: Option<Time>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outage: Option<Outage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overtime: Option<Overtime>,
}

/// The time that the turn in flight has been given beyond its timeouts, for a model's sake.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Overtime {
    pub this_attempt: Duration,
    pub in_all: Duration,
}

/// The relays have failed to show the parties' channels, so the case may lack what they wrote.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outage {
    /// The first attempt that failed.
    pub since: Time,
    /// When to try again.
    pub check_at: Time,
}

/// Where things stand with one party.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Side {
    pub language: Language,
    pub reading: Reading,
    /// The messages behind a statement about the payment that they have since changed.
    pub retracted: Vec<MessageId>,
    /// The last of their messages that a turn has read.
    pub read_to: MessageId,
    pub asked: Asked,
    pub awaited: Option<Awaited>,
    /// When the confirming question was last offered to the relays. An earlier "yes" may not have
    /// been written in answer to it.
    pub confirms_after: Option<Time>,
    /// They let a question and its reminder pass, and have not written since.
    pub timed_out: bool,
    pub greeted: bool,
    pub warned: bool,
    /// Their words raised a fraud signal at some point, whatever they said later.
    pub raised_fraud: bool,
    /// How many status lines they have had, and when the last; a notice counts as one.
    pub statuses: u32,
    pub status_at: Option<Time>,
    /// Their messages since the last turn began, not counting a backlog.
    pub burst: u32,
    /// The turns in which they sent too many.
    pub floods: u32,
    /// A message of theirs found no room. Any other that finds none leaves no trace.
    pub overflowed: bool,
    pub answers: Answers,
}

/// The questions put to one party.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    /// All of them, after the opening one.
    pub rounds: u32,
    #[serde(flatten, with = "crate::stored::format_1::times")]
    pub times: BTreeMap<Line, u32>,
}

/// An open question.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Awaited {
    #[serde(flatten, with = "crate::stored::format_1::question")]
    pub question: Line,
    /// When it was asked, or the reminder sent.
    pub since: Time,
    pub reminded: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TurnInFlight {
    pub id: TurnId,
    /// The last message that it reads.
    pub upto: MessageId,
    pub attempt: u32,
    pub retry_at: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Invitation {
    pub path: Path,
    pub at: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Handoff {
    #[serde(flatten, with = "crate::stored::format_1::reason")]
    pub reason: Reason,
    pub at: Time,
}

impl Session {
    pub fn new(number: u32, now: Time) -> Session {
        Session {
            number,
            state: SessionState::Opening,
            started_at: now,
            take: Take::new(now),
            order: None,
            sides: PerParty::default(),
            turn: None,
            invitation: None,
            held_since: None,
            handoff: None,
            forwarded_to: MessageId::default(),
            heard_until: None,
            outage: None,
            overtime: None,
            gap: None,
        }
    }

    pub fn facts(&self) -> Facts {
        PerParty::from_fn(|party| self.sides[party].reading.clone())
    }

    /// When the escrow leaves no more time for mediation.
    pub fn cutoff(&self) -> Option<Time> {
        Some(self.order.as_ref()?.escrow_ends_at? - ESCROW_MARGIN)
    }
}

impl Asked {
    pub fn times(&self, question: Line) -> u32 {
        self.times.get(&question).copied().unwrap_or(0)
    }

    pub(crate) fn count(&mut self, party: Party, question: Line) {
        self.rounds += u32::from(question != Line::opening_question(party));
        *self.times.entry(question).or_default() += 1;
    }
}

//! Our hold on a dispute.
//!
//! A takeover sends us nothing. Its only sign is one more `in-progress` revision, which looks like
//! one of our own, so each answer from the node is matched with the revision that it caused.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::values::{EventId, REVISION_STEP, REVISION_WINDOW, RequestId, Time};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Take {
    pub phase: Phase,
    /// When the phase runs out. Absent in [`Phase::Held`].
    pub deadline: Option<Time>,
    /// Takes that were sent, and neither answered nor refused; oldest first.
    pub unanswered: Vec<RequestId>,
    /// Oldest first.
    pub answers: Vec<TakeAnswer>,
    /// The `in-progress` revisions; oldest first.
    pub revisions: Vec<Seen>,
    /// The date of the revision that opened the dispute.
    #[serde(default)]
    pub follows: Time,
    /// Revisions up to here were explained by the assistant that held the case before us.
    pub inherited_to: Option<Time>,
    /// Attempts in a row that left us without a sure hold.
    pub failures: u32,
    /// The solvers know that mediation could not start.
    pub failure_announced: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Phase {
    /// Waiting to try.
    Resting,
    /// A job is out, and no sender has claimed it.
    Requested {
        request: RequestId,
    },
    Sent,
    /// The dispute is being read again, to learn what the refusal meant.
    Refused {
        reason: String,
    },
    /// Ours, but the take's revision has not been seen.
    Answered,
    Held,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TakeAnswer {
    pub event: EventId,
    pub at: Time,
    /// An earlier take went unanswered, and may have left a revision just before this one's.
    pub after_silence: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub at: Time,
    pub backlog: bool,
}

/// What the revisions say of who holds the dispute.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Explanation {
    /// Each is ours.
    Ours,
    /// The latest answer has no revision yet.
    Unseen,
    /// The latest answer has a revision a second later than was due. It is most likely its own.
    Likely,
    /// The latest answer has a late revision: its own, or that of a takeover just after it.
    Doubtful,
    /// No answer explains the newest.
    Foreign,
}

impl Take {
    pub(crate) fn new(now: Time) -> Take {
        Take {
            phase: Phase::Resting,
            deadline: Some(now),
            unanswered: Vec::new(),
            answers: Vec::new(),
            revisions: Vec::new(),
            follows: Time::default(),
            inherited_to: None,
            failures: 0,
            failure_announced: false,
        }
    }

    /// Whether we may write to the parties.
    pub fn is_ours(&self) -> bool {
        match self.phase {
            Phase::Held => true,
            Phase::Answered => self.explain() != Explanation::Doubtful,
            _ => self.is_renewing() && self.explain() == Explanation::Ours,
        }
    }

    /// Whether a take is out although nothing is in doubt, only so that the node tells the parties'
    /// apps of us again.
    pub(crate) fn is_renewing(&self) -> bool {
        matches!(self.phase, Phase::Requested { .. } | Phase::Sent)
            && self.failures == 0
            && (!self.answers.is_empty() || self.inherited_to.is_some())
    }

    /// Whether an answer dated `at` went to the assistant that held the case before us.
    pub(crate) fn predates_us(&self, at: Time) -> bool {
        self.inherited_to.is_some_and(|until| at <= until + REVISION_WINDOW)
    }

    /// A take that the node may have handled after it reopened the dispute `at`. The next session
    /// counts it as unanswered, so as not to mistake its revision for a takeover.
    pub(crate) fn may_follow(&self, at: Time) -> Option<RequestId> {
        let answer = self.answers.last().filter(|answer| answer.at + REVISION_WINDOW >= at);
        let answered = answer.map(|answer| RequestId(answer.at.millis().unsigned_abs()));
        self.unanswered.last().copied().or(answered)
    }

    /// An answer explains one revision within ten seconds of it, and all older ones.
    pub fn explain(&self) -> Explanation {
        let mut explained_to = self.inherited_to;
        let (mut latest, mut last_own) = (Explanation::Ours, self.follows);
        for answer in &self.answers {
            explained_to =
                explained_to.max(Some(answer.at - REVISION_WINDOW - Duration::from_millis(1)));
            let is_near = |seen: &&Seen| {
                Some(seen.at) > explained_to && seen.at <= answer.at + REVISION_WINDOW
            };
            let own = answer.own(self.revisions.iter().filter(is_near));
            latest = own.map_or(Explanation::Unseen, |own| answer.judge(own, last_own));
            last_own = own.map_or(last_own, |own| own.at);
            explained_to = explained_to.max(own.map(|seen| seen.at));
        }
        match self.revisions.last() {
            Some(newest) if Some(newest.at) > explained_to => Explanation::Foreign,
            _ => latest,
        }
    }
}

impl TakeAnswer {
    /// Which of the revisions `near` it, oldest first, this answer's take caused.
    fn own<'a>(&self, mut near: impl Iterator<Item = &'a Seen>) -> Option<&'a Seen> {
        let mut own = near.next()?;
        if self.after_silence {
            for next in near {
                if !self.is_late(next) || own.at + REVISION_STEP < self.at {
                    own = next;
                }
            }
        }
        Some(own)
    }

    /// A revision that is later than was due may be a takeover's, with our own replaced on the relay
    /// or lost on its way to us. `before` is the date of the last one that is accounted for.
    fn judge(&self, own: &Seen, before: Time) -> Explanation {
        if own.at <= self.at {
            Explanation::Ours
        } else if self.after_silence {
            // An earlier take got no answer, so the node may have made one revision more than we know
            // of, and we cannot say how late ours was due.
            Explanation::Doubtful
        } else if own.at <= before + REVISION_STEP {
            Explanation::Ours
        } else if own.backlog || self.is_late(own) {
            Explanation::Doubtful
        } else {
            Explanation::Likely
        }
    }

    fn is_late(&self, seen: &Seen) -> bool {
        seen.at > self.at + REVISION_STEP
    }
}

//! A document that a model is writing for a case, and the jobs and answers that move it on.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::stored::{Brief, Limits, ModelAnswer, Request, Review};
use crate::values::{
    BRIEF_DEADLINE, BRIEF_JOB_TIMEOUT, JOB_TIMEOUT, Language, Line, MessageId, Party,
    QUESTION_DEADLINE, QUESTION_JOB_TIMEOUT, Rules, Time, Words,
};

/// A case's share of the writer's work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Writing {
    pub drafts: Vec<Draft>,
    pub last_draft: DraftId,
    /// The latest in each language.
    pub briefs: Vec<ReviewedBrief>,
}

/// A draft's number in its case.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DraftId(pub u32);

/// A document under review.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub id: DraftId,
    pub session: u32,
    pub document: Document,
    pub language: Language,
    /// The last message of its source. Only a late finding can still change that source.
    pub upto: MessageId,
    pub review: Review,
    /// That of the latest answer.
    pub writer: Option<Authorship>,
    /// When to issue its job again.
    pub retry_at: Time,
    /// When to make do with what there is.
    pub deadline: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Document {
    Brief,
    /// The catalog's `line`, in words that fit what `party` wrote.
    Question {
        party: Party,
        line: Line,
    },
}

/// A brief as the solvers of one language got it, with the rounds that led to it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReviewedBrief {
    pub language: Language,
    pub at: Time,
    pub brief: Brief,
    pub review: Review,
}

/// The writer's job: one call to the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WriteJob {
    pub draft: DraftId,
    /// How many answers the draft has had. Only the first answer to a step counts.
    pub step: u32,
    pub document: Document,
    pub language: Language,
    pub source: Words,
    pub request: Request,
    /// How many model calls this dispute has cost so far.
    pub model_calls: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Written {
    pub draft: DraftId,
    pub step: u32,
    pub answer: ModelAnswer,
    /// Absent if the writer has no model.
    pub writer: Option<Authorship>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Authorship {
    /// `<provider>/<model>`.
    pub model: String,
    /// A hash of the writer's prompts.
    pub prompts: String,
}

impl Document {
    pub(crate) fn limits(self) -> Limits {
        match self {
            Document::Brief => Limits { rounds: 4, calls: 20 },
            Document::Question { .. } => Limits { rounds: 3, calls: 6 },
        }
    }

    /// How long the whole review may take. A party is waiting for a question.
    pub(crate) fn time_limit(self, rules: &Rules) -> Duration {
        match self {
            // Time for the two calls of a clean review, at least.
            Document::Brief => BRIEF_DEADLINE.max(2 * (rules.model_time.call + JOB_TIMEOUT)),
            Document::Question { .. } => QUESTION_DEADLINE,
        }
    }

    /// How long a writer has for one job before another is issued.
    pub(crate) fn job_timeout(self) -> Duration {
        match self {
            Document::Brief => BRIEF_JOB_TIMEOUT,
            Document::Question { .. } => QUESTION_JOB_TIMEOUT,
        }
    }

    /// Whether the model's settings let a job take longer than that.
    pub(crate) fn may_run_over(self, rules: &Rules) -> bool {
        rules.model_time.call + JOB_TIMEOUT > self.job_timeout()
    }

    pub(crate) fn asks_of(self) -> Option<Party> {
        match self {
            Document::Brief => None,
            Document::Question { party, .. } => Some(party),
        }
    }
}

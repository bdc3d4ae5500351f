//! What a model writes for a case: a brief in a solver's language, or a question to a party.
//!
//! The [`Review`] of each stays in the case. The writer role gets one request at a time, and
//! returns the model's answer.

mod brief;
mod question;
mod source;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub(crate) use self::brief::{BriefChecks, outline};
pub use self::question::QuestionChecks;
pub(crate) use self::source::said;
use crate::brief::Brief;
use crate::review::{Answer, Checker, Limits, Request, Review};
use crate::{Case, Language, Line, MessageId, Party, Rules, Time, Words};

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
    /// The last message of its source, which therefore never changes.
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
    pub answer: Answer,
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
    pub(crate) fn patience(self) -> Duration {
        match self {
            Document::Brief => Duration::from_mins(10),
            Document::Question { .. } => Duration::from_secs(90),
        }
    }

    /// How long a writer has for one job before another is issued.
    pub(crate) fn job_timeout(self) -> Duration {
        match self {
            Document::Brief => Duration::from_secs(150),
            Document::Question { .. } => Duration::from_secs(45),
        }
    }

    pub(crate) fn asks_of(self) -> Option<Party> {
        match self {
            Document::Brief => None,
            Document::Question { party, .. } => Some(party),
        }
    }
}

impl Draft {
    pub(crate) fn checker<'a>(&self, case: &Case, rules: &'a Rules) -> Box<dyn Checker + 'a> {
        match self.document {
            Document::Brief => Box::new(BriefChecks::new(case, self.upto, rules)),
            Document::Question { party, line } => {
                let standard = source::standard_question(case, line, &self.language, rules);
                let channel = source::messages(case, &[party], self.upto, rules);
                Box::new(QuestionChecks::new(&standard, channel, rules.catalogs.words()))
            }
        }
    }
}

/// An address such as `https://…`, `t.me/x` or `example.com`.
fn has_link(text: &str) -> bool {
    let chars: Vec<char> = text.chars().collect();
    let is_domain = |four: &[char]| {
        four[0].is_alphanumeric() && four[1] == '.' && four[2..].iter().all(|c| c.is_alphabetic())
    };
    text.contains("://") || chars.windows(4).any(is_domain)
}

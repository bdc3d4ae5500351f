//! What a model writes for a case: a brief in a solver's language, or a question to a party.
//!
//! The [`Review`] of each stays in the case. The writer role gets one request at a time, and
//! returns the model's answer.

mod brief;
mod question;
mod source;

pub(crate) use self::brief::{BriefChecks, outline};
pub use self::question::QuestionChecks;
pub(crate) use self::source::said;
use crate::decisions::review::Checker;
use crate::stored::{Case, Document, Draft};
use crate::values::Rules;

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

//! What a check says is wrong, and where.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::values::{Words, folded_words};

const MAX_LOCATION_BYTES: usize = 64;

/// Two findings are the same if their section and category are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub section: Location,
    pub category: Category,
    pub severity: Severity,
    /// For the fixer. It may quote the source, and nothing has checked it.
    pub note: Words,
}

/// A section's name, however it was spelt: `S1`, `s1` and `sections.s1` are one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Location(String);

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Category {
    /// A model finds these three, and code the rest.
    Omission,
    Fabrication,
    Distortion,
    /// The section does not exist.
    Missing,
    Quote,
    Citation,
    Number,
    /// It says what to do with the funds.
    Instruction,
    Verdict,
    /// It breaks a rule of its kind of document, such as a length.
    Form,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Minor,
    Major,
    Critical,
}

impl Finding {
    pub(crate) fn asks_for_a_section(&self) -> bool {
        matches!(self.category, Category::Missing | Category::Omission) && self.section.is_usable()
    }
}

impl Category {
    /// Only a model can find it, or find it gone.
    pub fn is_judged(self) -> bool {
        matches!(self, Category::Omission | Category::Fabrication | Category::Distortion)
    }
}

impl Location {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// It has from 1 to 64 bytes of letters and digits.
    pub fn is_usable(&self) -> bool {
        (1..=MAX_LOCATION_BYTES).contains(&self.0.len())
    }
}

impl From<&str> for Location {
    fn from(spelt: &str) -> Location {
        let words = folded_words(spelt);
        let path = words.iter().take_while(|word| matches!(word.as_str(), "section" | "sections"));
        Location(words[path.count().min(words.len().saturating_sub(1))..].join("_"))
    }
}

impl From<String> for Location {
    fn from(spelt: String) -> Location {
        spelt.as_str().into()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

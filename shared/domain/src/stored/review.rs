//! A review between two answers of a model. `decisions::review` moves it on.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::stored::{Category, Finding, Location, Severity};
use crate::values::Words;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub(crate) sections: Vec<ReviewSection>,
    /// The caller set the sections, and has a fallback for each. A check cannot ask for more.
    pub(crate) outlined: bool,
    pub(crate) limits: Limits,
    pub(crate) phase: ReviewPhase,
    pub(crate) rounds: Vec<Round>,
    pub(crate) calls: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Checks, the last one included.
    pub rounds: usize,
    pub calls: u32,
}

/// One check, and the repairs that followed it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub covered: Vec<Location>,
    /// The model's check ran, and all that it said could be placed. The code checks always run.
    pub checked: bool,
    pub findings: Vec<Finding>,
    /// The sections that a fix or an add then changed.
    pub repaired: Vec<Location>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReviewStatus {
    Clean,
    /// A finding is open.
    NeedsReview,
    /// None is, but a model's check of the final text is lacking.
    Unchecked,
}

/// The numbers are positions in `sections`, which only grows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ReviewPhase {
    Draft,
    Check(Vec<usize>),
    Repair(usize),
    Done,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReviewSection {
    pub(crate) id: Location,
    pub(crate) text: Option<Words>,
    pub(crate) open: Vec<Finding>,
    /// Of the text and the source, as the last round saw them. The next three hold for it alone.
    pub(crate) hash: String,
    pub(crate) checked: bool,
    pub(crate) locked: BTreeMap<Category, Severity>,
    /// Checked rounds in a row with no critical finding.
    pub(crate) calm: u32,
    /// A repair was tried, and no check has yet said whether it worked.
    pub(crate) tried: BTreeSet<Category>,
    /// They outlived a repair, and get no other.
    pub(crate) persistent: BTreeSet<Category>,
}

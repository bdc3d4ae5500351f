//! What a review asks of a model, and what comes back. The source goes with every request.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::stored::{Finding, Location};
use crate::values::Words;

pub type Texts = BTreeMap<Location, Words>;

/// No request can rewrite a document: after the draft, text changes one section at a time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Request {
    Draft {
        outline: Vec<Location>,
    },
    Check {
        sections: Texts,
        /// Confirmed clean. They are shown so that what they say is not reported as left out.
        context: Texts,
    },
    Fix {
        section: Location,
        text: Words,
        findings: Vec<Finding>,
    },
    Add {
        section: Location,
        findings: Vec<Finding>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ModelAnswer {
    /// To a draft.
    Sections(Texts),
    /// To a check.
    Findings(Vec<Finding>),
    /// To a fix or an add. It has no say in where it goes.
    Section(Words),
    /// This call gave nothing usable.
    Failed,
    /// No call was made, and none will be.
    Unavailable,
}

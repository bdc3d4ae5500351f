//! A brief, as a case keeps it. `wording::brief` writes one.

use serde::{Deserialize, Serialize};

use crate::stored::Location;
use crate::values::{Party, Path, Reason, Words};

/// A case in twenty seconds: who claims what, what conflicts, what is missing, how long is left.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Brief {
    /// Why the solver is reading this, the two claims, what is missing, and the time left.
    pub summary: String,
    pub sections: Vec<Section>,
    /// The dispute's page in the console.
    #[serde(default)]
    pub link: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub id: SectionId,
    pub text: Words,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SectionId {
    Case,
    Buyer,
    Seller,
    Contradictions,
    Risks,
    CheckNext,
    /// Files and trade chat keys. It is left out when there are none.
    Evidence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    HandedOff(Reason),
    Invited(Path),
}

impl SectionId {
    /// Whose account it is.
    pub(crate) fn party(self) -> Option<Party> {
        match self {
            SectionId::Buyer => Some(Party::Buyer),
            SectionId::Seller => Some(Party::Seller),
            _ => None,
        }
    }

    /// Its name in a stored review. It does not follow the heading, which may be reworded.
    pub(crate) fn location(self) -> Location {
        Location::from(match self {
            SectionId::Case => "case",
            SectionId::Buyer => "buyer",
            SectionId::Seller => "seller",
            SectionId::Contradictions => "contradictions",
            SectionId::Risks => "risks",
            SectionId::CheckNext => "check_next",
            SectionId::Evidence => "evidence",
        })
    }
}

//! What the reply gate says of a party's messages: whether to reply, and why.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub reply: bool,
    pub category: GateCategory,
    pub reason: String,
    pub source: VerdictSource,
    pub signals: Signals,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum GateCategory {
    Capped,
    QuestionOwed,
    Courtesy,
    /// They answered, asked something, or write at a human pace.
    Status,
    /// Code has a verdict, but a model's is preferred.
    Unclear,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VerdictSource {
    Code,
    Model,
    /// The model failed, and the code's verdict stands.
    Fallback,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signals {
    pub relationship: Relationship,
    /// Those of both sides in the last 60 s, plus the new one.
    pub in_window: u32,
    /// Seconds since the newest earlier message.
    pub gap_secs: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relationship {
    /// This is the party's first message.
    FirstContact,
    /// We have sent nothing since their last.
    NotYetReplied,
    Established,
}

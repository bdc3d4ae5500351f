//! Phone alerts: what they can be about, and which channel wants which.

use serde::Serialize;
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

use crate::values::DisputeId;

/// The config, the `alerts` table and a webhook's body all use these names.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Display, EnumString, EnumIter, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum AlertSubject {
    New,
    Unattended,
    Mediating,
    CouldNotStart,
    InternalError,
    GuidanceSent,
    HandedOff,
    /// Of a handoff.
    Reminder,
    Taken,
    Resolved,
}

/// What one channel is told of.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subscription {
    pub channel: String,
    pub subjects: Vec<AlertSubject>,
}

/// An alert that a step has raised. It is worded when it is sent, from the case as it is then.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Alert {
    pub channel: String,
    pub dispute: DisputeId,
    pub subject: AlertSubject,
}

impl AlertSubject {
    /// Whether it calls for a solver, and is not merely news.
    pub fn needs_a_solver(self) -> bool {
        use AlertSubject::*;
        matches!(self, Unattended | CouldNotStart | InternalError | HandedOff | Reminder)
    }
}

impl Subscription {
    pub fn new(channel: impl Into<String>, subjects: impl Into<Vec<AlertSubject>>) -> Subscription {
        Subscription { channel: channel.into(), subjects: subjects.into() }
    }
}

//! What a solver can ask of Tregua by direct message.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::values::{EventId, PubKey, Time, Words};

/// An older command is not run: its author has stopped waiting, and relays keep it for ever.
const COMMAND_LASTS: Duration = Duration::from_mins(10);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Command {
    pub event: EventId,
    pub solver: PubKey,
    pub kind: CommandKind,
    /// On the solver's clock, in whole seconds.
    pub written_at: Time,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum CommandKind {
    Help,
    Queue,
    /// With the letters and digits that followed, which should be the start of a dispute's id.
    Brief(Words),
    Login,
}

/// A message to one solver that goes out through a case. Session gives these only to itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DeskInput {
    /// They have asked for this case's brief.
    Brief { solver: PubKey },
    /// Their digest is due, and stands in for this case's reminder.
    Digest { solver: PubKey, body: Words },
}

impl Command {
    pub fn new(event: EventId, solver: PubKey, kind: CommandKind, written_at: Time) -> Command {
        Command { event, solver, kind, written_at }
    }

    pub fn is_stale(&self, now: Time) -> bool {
        now.since(self.written_at) > COMMAND_LASTS
    }
}

impl CommandKind {
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

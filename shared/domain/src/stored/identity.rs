//! Which node and which key an installation's records belong to, and the signs that they do not.

use serde::{Deserialize, Serialize};

use crate::stored::{Recipient, Session};
use crate::values::{DisputeId, EventId, PubKey, RequestId, Time};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Identity {
    pub node: PubKey,
    /// Tregua's own key.
    pub own: PubKey,
}

/// What a database says of its keys. Version 0.1.0 stored none, and left only the other two fields.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct KeyRecords {
    pub stored: Option<Identity>,
    /// Recent events of the node's. On a relay each shows the node's key, and a message also ours.
    pub node_events: Vec<EventId>,
    /// The recipient of the newest sealed message that is still stored, and the key that signed it.
    pub sealed: Option<(Recipient, PubKey)>,
}

/// A new event on a relay that is signed with our key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OwnEvent {
    pub id: EventId,
    /// On NATS, `dispute` is the key of the one dispute whose trace a message belongs to.
    #[serde(rename = "about")]
    pub dispute: Option<DisputeId>,
    /// Present if it is a take.
    pub take: Option<RequestId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum IdentityNews {
    /// The operator has given Tregua another key.
    KeyChanged,
    /// The operator has moved Tregua to another node.
    NodeChanged,
    /// Another installation uses our key. `event` is the first that showed it.
    Twin { event: EventId },
}

/// Why a session's transcript may lack messages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gap {
    pub cause: GapCause,
    pub at: Time,
    /// While the session is recovering: when to ask next whether the relays have been read.
    pub next_look: Time,
    /// The transcript starts with this session, which may be one that was closed by mistake.
    pub first_session: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum GapCause {
    /// The node answered a take that this database never sent.
    RecordsLost,
    KeyChanged,
    NodeChanged,
}

impl Identity {
    pub fn new(node: PubKey, own: PubKey) -> Identity {
        Identity { node, own }
    }
}

impl OwnEvent {
    pub fn new(id: EventId, dispute: Option<DisputeId>, take: Option<RequestId>) -> OwnEvent {
        OwnEvent { id, dispute, take }
    }
}

impl Session {
    /// It has lost records, and is reading what the parties wrote before it hands off.
    pub(crate) fn is_recovering(&self) -> bool {
        self.state.is_mediating() && self.gap.is_some_and(|gap| gap.cause == GapCause::RecordsLost)
    }

    /// A key has changed, so it can neither take the dispute nor write to the parties.
    pub(crate) fn is_disowned(&self) -> bool {
        self.gap.is_some_and(|gap| gap.cause != GapCause::RecordsLost)
    }

    /// The earliest session whose messages count as this one's.
    pub(crate) fn first_session(&self) -> u32 {
        self.gap.map_or(self.number, |gap| gap.first_session)
    }

    pub(crate) fn note_gap(&mut self, cause: GapCause, at: Time) {
        self.gap = Some(Gap { cause, at, next_look: at, first_session: self.first_session() });
    }
}

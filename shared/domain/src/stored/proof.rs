//! What the parties have handed in as proof, and what has been learnt of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::stored::{Case, Message};
use crate::values::{DisputeId, FileReading, MessageId, Time, Words, typed_references};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Proof {
    /// A stored file that is not here has not been checked.
    pub(crate) readings: BTreeMap<MessageId, FileReading>,
    pub(crate) reuses: Vec<Reuse>,
    /// The messages whose proof has changed since the solvers had them.
    pub(crate) untold: Vec<MessageId>,
    /// When the first of those changed.
    pub(crate) untold_since: Option<Time>,
}

/// What the session role has learnt of a message's proof. It never travels on NATS as an input.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProofNews {
    Read { message: MessageId, reading: FileReading },
    Reused(Reuse),
}

/// The file or a reference of `message` was also sent in the `other` dispute.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reuse {
    pub message: MessageId,
    pub what: Reused,
    pub other: DisputeId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reused {
    File,
    Reference,
}

impl Proof {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Proof::default()
    }
}

impl Reuse {
    pub fn new(message: MessageId, what: Reused, other: DisputeId) -> Reuse {
        Reuse { message, what, other }
    }
}

impl Case {
    /// What the reader made of a message's file, if one has looked at it.
    pub fn reading_of(&self, message: MessageId) -> Option<&FileReading> {
        self.proof.readings.get(&message)
    }

    /// [`Message::references`], less the order's own amount and id, which look like references.
    pub fn typed_references(&self, message: &Message) -> Vec<Words> {
        let mut references = message.references();
        if let Some(order) = self.order() {
            let ids = order.id.into_iter().chain([self.id.0]).map(|id| id.to_string());
            let own: Vec<_> = ids.chain([order.fiat_amount.to_string()]).collect();
            references.retain(|it| !own.contains(&it.as_str().to_ascii_lowercase()));
        }
        references
    }
}

impl Message {
    /// What looks like a payment reference in a party's words. See [`Case::typed_references`].
    pub fn references(&self) -> Vec<Words> {
        if self.is_ours() { Vec::new() } else { typed_references(self.text.as_str()) }
    }
}

//! What a step asks the world to do, as data.

use serde::{Deserialize, Serialize};

use crate::stored::{Audit, Seal, Turn, WriteJob};
use crate::values::{
    Alert, DeliveryId, DisputeId, Party, PerParty, PubKey, RequestId, Time, Words,
};

/// To be stored in the same transaction as the case.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Effects {
    pub jobs: Vec<Job>,
    pub audit: Vec<Audit>,
    pub alerts: Vec<Alert>,
    /// The answer to a sender that asked whether to publish.
    pub permit: Permit,
}

/// Work for another role. A job carries all that its worker needs.
#[derive(Debug, Clone, PartialEq)]
pub enum Job {
    Take(TakeJob),
    Send(SendJob),
    Classify(Turn),
    Write(WriteJob),
    LookUp(LookUpJob),
    Watch(Watch),
}

/// Ask the node for the dispute. No job exists for any other request to the node.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TakeJob {
    pub request: RequestId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SendJob {
    pub delivery: DeliveryId,
    pub to: Recipient,
    pub text: Words,
    /// The `created_at` of the channel's last event. This one must be dated in a later second.
    pub after: Option<Time>,
}

/// Read the dispute's revision from the relays again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LookUpJob {}

/// The party channels to follow for a dispute that has not ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Watch {
    pub dispute: DisputeId,
    /// Absent when there are none, or none any more.
    pub trade_keys: Option<PerParty<PubKey>>,
    /// Of two watches for one dispute, the later holds.
    pub as_of: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Recipient {
    Party { party: Party, key: PubKey },
    Solver { key: PubKey },
    Observer { key: PubKey },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Permit {
    /// Publish nothing, and drop the job.
    #[default]
    Cancelled,
    /// Sign the take and publish it, once.
    Take,
    /// Publish exactly this: the event that was offered, or the one stored before it.
    Publish(Seal),
}

impl Recipient {
    pub fn key(self) -> PubKey {
        match self {
            Recipient::Party { key, .. }
            | Recipient::Solver { key }
            | Recipient::Observer { key } => key,
        }
    }

    pub fn party(self) -> Option<Party> {
        match self {
            Recipient::Party { party, .. } => Some(party),
            _ => None,
        }
    }
}

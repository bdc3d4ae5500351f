//! An outgoing message, from the step that queues it to the relay that accepts it.

use serde::{Deserialize, Serialize};

use crate::stored::{Recipient, Seal};
use crate::values::{DeliveryId, Line, Party, PubKey, Time, Words};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub id: DeliveryId,
    pub to: Recipient,
    /// Who has had the same notice or has it queued, so that none gets it twice if it is passed on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub addressees: Vec<PubKey>,
    pub text: Words,
    pub purpose: Purpose,
    pub queued_at: Time,
    /// Once stored, every attempt publishes these bytes.
    pub seal: Option<Seal>,
    /// When the first attempt was permitted.
    pub attempted_at: Option<Time>,
    /// Until when the latest attempt may be on its way to a relay.
    pub under_way_until: Option<Time>,
    /// How many jobs have been issued for it.
    pub jobs: u32,
    /// When to issue another. Absent while it waits for its channel.
    pub retry_at: Option<Time>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum Purpose {
    /// To a party.
    Chat {
        session: u32,
        #[serde(flatten, with = "crate::stored::format_1::lines")]
        lines: Vec<Line>,
    },
    /// To a solver or an observer.
    Notice,
    /// A reminder to a solver. One that is still waiting makes another pointless.
    Chase,
}

impl Delivery {
    pub fn lines(&self) -> &[Line] {
        match &self.purpose {
            Purpose::Chat { lines, .. } => lines,
            Purpose::Notice | Purpose::Chase => &[],
        }
    }

    pub fn asks(&self) -> bool {
        self.lines().iter().any(|line| line.is_question())
    }

    pub(crate) fn asks_of(&self, party: Party) -> bool {
        self.asks() && self.to.party() == Some(party)
    }

    pub fn invites(&self) -> bool {
        self.lines().iter().any(|line| line.is_invitation())
    }
}

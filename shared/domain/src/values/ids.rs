//! Identifiers, and the two sides of a trade.

use std::fmt;
use std::ops::{Index, IndexMut};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// The node's id for a dispute. It is also the id of the dispute's trace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct DisputeId(pub Uuid);

/// A Nostr public key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PubKey(#[serde(with = "hex")] pub [u8; 32]);

/// The id of a Nostr event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EventId(#[serde(with = "hex")] pub [u8; 32]);

/// A message's number in its case's transcript, from 1.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct MessageId(pub u32);

/// An outgoing message's number in its case.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DeliveryId(pub u32);

/// A turn's number in its case.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TurnId(pub u32);

/// The `request_id` of a take, which the node repeats in its reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RequestId(pub u64);

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Party {
    Buyer,
    Seller,
}

/// One value for each side of the trade.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PerParty<T> {
    pub buyer: T,
    pub seller: T,
}

impl DisputeId {
    /// Stands in a message that is about no dispute in particular.
    pub const NONE: DisputeId = DisputeId(Uuid::nil());
}

impl Party {
    pub const BOTH: [Party; 2] = [Party::Buyer, Party::Seller];

    pub fn other(self) -> Party {
        match self {
            Party::Buyer => Party::Seller,
            Party::Seller => Party::Buyer,
        }
    }
}

impl<T> PerParty<T> {
    pub fn from_fn(mut value: impl FnMut(Party) -> T) -> Self {
        PerParty { buyer: value(Party::Buyer), seller: value(Party::Seller) }
    }
}

impl<T> Index<Party> for PerParty<T> {
    type Output = T;

    fn index(&self, party: Party) -> &T {
        match party {
            Party::Buyer => &self.buyer,
            Party::Seller => &self.seller,
        }
    }
}

impl<T> IndexMut<Party> for PerParty<T> {
    fn index_mut(&mut self, party: Party) -> &mut T {
        match party {
            Party::Buyer => &mut self.buyer,
            Party::Seller => &mut self.seller,
        }
    }
}

impl FromStr for DisputeId {
    type Err = uuid::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(DisputeId)
    }
}

impl fmt::Display for DisputeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for PubKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl fmt::Display for MessageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

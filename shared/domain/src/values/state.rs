//! The state tables. The migrations give PostgreSQL the same ones, and a test holds them equal.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString};

use crate::values::Party;

/// A dispute's status on the node.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, EnumIter,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Initiated,
    InProgress,
    Released,
    CooperativelyCanceled,
    Settled,
    SellerRefunded,
}

/// A dispute's progress as Tregua sees it.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Lifecycle {
    New,
    /// A relay has accepted an alert to a solver.
    Notified,
    Taken,
    Resolved,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Holder {
    Tregua,
    Human,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SessionState {
    /// The take is requested; the parties are not yet greeted.
    Opening,
    AwaitingResponse,
    /// A turn's facts are in.
    Classified,
    /// A question is on its way.
    FollowUpPending,
    /// The invitation is on its way.
    SummaryPending,
    /// The parties are invited to settle it, and still heard.
    SummaryDelivered,
    /// Handed off, and chased until a person takes it.
    EscalationRecommended,
    SupersededByHuman,
    Closed,
}

/// Why a case goes to a human.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    HumanRequested,
    FraudSignal,
    ConflictingClaims,
    OutsideScope,
    FactsGathered,
    SelfResolutionStalled,
    Unresponsive,
    RoundLimit,
    Uncertain,
    JudgeUnavailable,
    Flood,
    OpeningFailed,
    EscrowExpiring,
    AuthorityBoundaryAttempt,
    AuthorizationLost,
    DeliveryFailed,
    InternalError,
    /// The buyer has not paid, and will not.
    BuyerWithdrew,
}

/// The statement that an invitation rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Path {
    PaymentArrived,
    PaymentNotSent,
}

impl Status {
    pub fn is_ended(self) -> bool {
        !matches!(self, Status::Initiated | Status::InProgress)
    }
}

impl Path {
    /// Whose statement it is.
    pub(crate) fn party(self) -> Party {
        match self {
            Path::PaymentArrived => Party::Seller,
            Path::PaymentNotSent => Party::Buyer,
        }
    }
}

impl Reason {
    /// Whether it holds whatever a party goes on to write. The others wait for unread messages.
    pub fn is_urgent(self) -> bool {
        !matches!(self, Reason::FactsGathered | Reason::Uncertain | Reason::RoundLimit)
    }
}

impl Lifecycle {
    /// Forward, skipping steps where the node does; or back to `new`, when the node reopens it.
    pub fn can_become(self, next: Lifecycle) -> bool {
        use Lifecycle::*;
        matches!(
            (self, next),
            (New, Notified | Taken | Resolved)
                | (Notified, Taken | Resolved)
                | (Taken, Resolved | New)
                | (Resolved, New)
        )
    }
}

impl SessionState {
    pub fn can_become(self, next: SessionState) -> bool {
        use SessionState::*;
        let leaves = matches!(next, EscalationRecommended | SupersededByHuman | Closed);
        match self {
            Opening | FollowUpPending => leaves || next == AwaitingResponse,
            AwaitingResponse => leaves || next == Classified,
            Classified => {
                leaves || matches!(next, FollowUpPending | SummaryPending | AwaitingResponse)
            }
            SummaryPending => leaves || matches!(next, SummaryDelivered | AwaitingResponse),
            SummaryDelivered => matches!(next, EscalationRecommended | Closed),
            EscalationRecommended | SupersededByHuman => next == Closed,
            Closed => false,
        }
    }

    /// The one definition of a live session: Tregua listens to the parties and may write to them.
    pub fn is_live(self) -> bool {
        !matches!(self, SessionState::SupersededByHuman | SessionState::Closed)
    }

    /// Live, and not handed off.
    pub fn is_mediating(self) -> bool {
        self.is_live() && self != SessionState::EscalationRecommended
    }
}

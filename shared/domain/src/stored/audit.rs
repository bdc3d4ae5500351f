//! The audit trail: what happened to a case, and why. It holds no party's words.

use serde::{Deserialize, Serialize};

use crate::stored::{Authorship, Category, Document, DraftId, Recipient, ReviewStatus, TurnResult};
use crate::values::{
    DeliveryId, FactName, Holder, Label, Language, Line, MessageId, Party, Path, PerParty, PubKey,
    Reason, RequestId, SessionState, Status, TurnId,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Audit {
    Detected {
        status: Status,
    },
    Reopened,
    Taken {
        by: Holder,
    },
    Resolved {
        status: Status,
    },
    /// Nobody took the case within seven days of the escrow's end.
    Abandoned,
    SessionOpened {
        session: u32,
    },
    Transition {
        session: u32,
        from: SessionState,
        to: SessionState,
    },
    /// The core kept itself from a move that the state table forbids. This is a bug in Tregua.
    TransitionRefused {
        from: SessionState,
        to: SessionState,
    },
    TakeRequested {
        request: RequestId,
    },
    TakeSent {
        request: RequestId,
    },
    TakeFailed {
        because: String,
    },
    /// We may no longer hold the dispute. Party messages wait until the node says.
    HoldInDoubt,
    PartyWrote {
        party: Party,
        message: MessageId,
    },
    TurnStarted {
        turn: TurnId,
        attempt: u32,
    },
    /// `stale`: a party wrote again before the result came.
    TurnRead {
        result: Box<TurnResult>,
        stale: bool,
    },
    Decided {
        decision: Decision,
        label: Label,
        catalogs: String,
    },
    /// A party who wrote gets no reply.
    Silent {
        party: Party,
        because: String,
    },
    TimedOut {
        party: Party,
    },
    Invited {
        path: Path,
    },
    HandedOff {
        reason: Reason,
    },
    DraftStarted {
        draft: DraftId,
        document: Document,
        language: Language,
    },
    DraftReviewed {
        draft: DraftId,
        status: ReviewStatus,
        rounds: usize,
        open: Vec<Category>,
        writer: Option<Authorship>,
    },
    /// A party wrote, or the case moved on, before its review ended.
    DraftDiscarded {
        draft: DraftId,
    },
    /// A message to a party.
    Said {
        delivery: DeliveryId,
        party: Party,
        lines: Vec<Line>,
    },
    /// A message to a solver or an observer.
    Told {
        delivery: DeliveryId,
        to: Recipient,
        subject: String,
        brief: bool,
    },
    Delivered {
        delivery: DeliveryId,
    },
    Undelivered {
        delivery: DeliveryId,
    },
    Cancelled {
        delivery: DeliveryId,
    },
    Feedback {
        solver: PubKey,
        fact: FactName,
    },
    /// A worker gave up on a message about this dispute.
    DeadLettered,
    /// The retention period ended, and the parties' words and files were deleted.
    Erased,
    Ignored {
        input: String,
        because: String,
    },
}

impl Audit {
    pub fn kind(&self) -> &'static str {
        self.into()
    }
}

/// What the policy chose to do about the facts.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    HandOff(Reason),
    Invite(Path),
    Ask(PerParty<Option<Line>>),
    /// For an open question, or for the parties to act on the invitation.
    Wait,
    /// Nothing is left to ask: give the parties `handoff_grace`, then hand off.
    Hold,
}

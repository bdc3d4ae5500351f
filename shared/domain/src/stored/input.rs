//! Everything that can happen to a case.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantNames};

use crate::stored::{
    Attachment, DeskInput, FileOutcome, IdentityNews, ProofNews, TurnResult, Written,
};
use crate::values::{
    DeliveryId, DisputeId, EventId, MessageId, Order, Party, PubKey, RequestId, Status, Time,
    TurnId, Words,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, IntoStaticStr, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Input {
    /// The node published the dispute's status.
    Revision(Revision),
    /// The node told us, as the dispute's solver, that the parties ended it. `at` is on its clock.
    Ended {
        event: EventId,
        status: Status,
        at: Time,
    },
    /// The sender is about to publish a take. It is permitted once.
    TakeReady {
        request: RequestId,
    },
    /// The node gave us the dispute. `at` is on its clock.
    TakeAnswered {
        event: EventId,
        request: Option<RequestId>,
        at: Time,
        order: Box<Order>,
    },
    /// The node answered `cant-do`.
    TakeRefused {
        event: EventId,
        request: Option<RequestId>,
        reason: String,
    },
    /// The sender will not send this take, and says why in a sentence for the solvers.
    TakeImpossible {
        request: RequestId,
        reason: String,
    },
    /// The answer to [`Job::LookUp`](crate::Job::LookUp): the newest revision on any relay.
    LookedUp {
        revision: Option<Revision>,
    },
    PartyWrote(PartyMessage),
    /// A solver says that we got a fact wrong.
    Feedback(Feedback),
    /// The classifier and the reply gate have read a turn.
    TurnRead(Box<TurnResult>),
    /// The classifier has given up on a turn.
    TurnFailed {
        turn: TurnId,
    },
    /// The writer has the model's answer to one request of a review.
    Written(Written),
    /// The sender is about to publish a message, and offers this event for it.
    Sealed {
        delivery: DeliveryId,
        seal: Seal,
    },
    /// A relay accepted the message.
    Delivered {
        delivery: DeliveryId,
    },
    /// No relay accepted the message this time.
    Undelivered {
        delivery: DeliveryId,
    },
    /// The case's wake time has come. While `catching_up` on a relay backlog, nobody is taken to
    /// be silent.
    Tick {
        catching_up: bool,
    },
    /// A worker gave up on a message about this dispute.
    DeadLettered,
    /// The case may have been closed for as long as [`Rules::retention`](crate::Rules::retention).
    Expired,
    /// These disputes were left alone, as their escrow had lapsed when they were first seen. The
    /// solvers get one message, under this case's id.
    Lapsed {
        disputes: Vec<LapsedDispute>,
    },
    /// A message's attachment is stored, or has failed for good.
    FileSettled {
        message: MessageId,
        outcome: FileOutcome,
    },
    /// A file was read, or a file or a reference is known from another dispute.
    Proof(ProofNews),
    /// A solver wants the brief, or is due a digest.
    Desk(DeskInput),
    /// A key has changed, or another installation uses ours. It never travels on NATS.
    Identity(IdentityNews),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LapsedDispute {
    pub id: DisputeId,
    pub opened_at: Time,
}

impl LapsedDispute {
    pub fn new(id: DisputeId, opened_at: Time) -> LapsedDispute {
        LapsedDispute { id, opened_at }
    }
}

/// One published state of a dispute.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub event: EventId,
    pub status: Status,
    /// The event's `created_at`. It orders revisions, and may lie in the future.
    pub at: Time,
    pub opened_at: Time,
    pub initiator: Option<Party>,
    /// Read from a relay's store, where it may have replaced revisions that we never saw.
    pub backlog: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PartyMessage {
    /// The id of the inner event, which a second wrapping does not change.
    pub event: EventId,
    pub party: Party,
    /// Without any attachment's JSON or shared key.
    pub text: Words,
    pub attachment: Option<Attachment>,
    /// The key to the two traders' own chat, for the solvers only.
    pub shared_key: Option<Words>,
    /// On the party's clock, in whole seconds. It orders their messages.
    pub written_at: Time,
    /// Read from a relay's store, so its arrival says nothing of the party's pace.
    pub backlog: bool,
}

/// A solver's `wrong <fact>`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Feedback {
    pub event: EventId,
    pub solver: PubKey,
    /// As typed.
    pub fact: Words,
    /// The dispute id, if the solver typed one, whether valid or not.
    pub dispute: Option<Words>,
    pub written_at: Time,
}

/// A signed Nostr event, ready to publish.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seal {
    pub json: String,
    pub created_at: Time,
}

impl Input {
    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// The relay event behind this input. Relays replay these, and the inbox lets each in once.
    pub fn event(&self) -> Option<EventId> {
        match self {
            Input::Revision(Revision { event, .. })
            | Input::Ended { event, .. }
            | Input::TakeAnswered { event, .. }
            | Input::TakeRefused { event, .. }
            | Input::PartyWrote(PartyMessage { event, .. })
            | Input::Identity(IdentityNews::Twin { event })
            | Input::Feedback(Feedback { event, .. }) => Some(*event),
            _ => None,
        }
    }
}

//! What code has made of one party's messages. Unlike a classifier's reading, none of it is a guess
//! that anything costly could rest on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::stored::{Session, Side};
use crate::values::{Line, MessageId, Party, Path, SellerReceipt, Time};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Answers {
    /// Their answer to the numbered question, until they state something else.
    pub(crate) chosen: Option<Choice>,
    /// The seller's plain yes or 4, until they write something that may take it back.
    pub(crate) confirmed: Option<MessageId>,
    /// The confirmation that the last invitation rested on.
    pub(crate) invited_on: Option<MessageId>,
    /// The seller has given cause for doubt, so no yes will do: only a number.
    pub(crate) is_doubted: bool,
    /// The buyer seems not to have paid, and has not picked a number since.
    pub(crate) seems_unpaid: bool,
    /// They wrote something that calls for a closed question, and have not had it yet.
    pub(crate) needs_question: bool,
    /// They asked for another language, and have not had the open question in it yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) wants_it_again: bool,
    /// The newest of their files that a turn has read. A later turn may read it again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) last_file: Option<MessageId>,
    /// Their replies to the numbered question that were no answer, since the last that was.
    pub(crate) unusable: u32,
    /// What a classifier reads in messages up to here is outdated.
    pub(crate) settled_to: MessageId,
    /// Their reservations, and what we did not understand. A brief quotes them.
    pub(crate) doubts: Vec<MessageId>,
    /// The seller took back that the money had come, or reported a problem with it.
    pub(crate) bars_invitation: bool,
    /// They say that the payment will come after the escrow's end: in which message, and when.
    pub(crate) late_payment: Option<(MessageId, Time)>,
    /// When their proof became worth having. They were asked then, unless it was already in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) proof_wanted_at: Option<Time>,
    /// The answers that they have had, each with the time that it named, if any.
    pub(crate) given: BTreeMap<Line, Time>,
    /// How often they have had a line that may be repeated.
    pub(crate) repeated: BTreeMap<Line, u32>,
}

/// An answer to a numbered question.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Choice {
    Person,
    Paid,
    Tried,
    WillNotPay,
    WillPay,
    NothingCame,
    Pending,
    OtherMoney,
    AllThere,
}

impl Choice {
    pub(crate) fn numbered(party: Party, number: usize) -> Option<Choice> {
        use Choice::*;
        let choices = match party {
            Party::Buyer => [Person, Paid, Tried, WillNotPay, WillPay],
            Party::Seller => [Person, NothingCame, Pending, OtherMoney, AllThere],
        };
        choices.get(number).copied()
    }

    /// Whether an invitation, or calling a buyer unpaid, may rest on it.
    pub(crate) fn is_costly(self) -> bool {
        matches!(self, Choice::WillNotPay | Choice::WillPay | Choice::AllThere)
    }
}

impl Session {
    /// Whether the seller's word that the money has come was matched by code, and still stands. An
    /// invitation that version 0.1.0 sent has no such record, and counts as one.
    pub(crate) fn is_receipt_confirmed(&self) -> bool {
        let Side { answers, reading, retracted, .. } = &self.sides.seller;
        let is_invited = self.invitation.is_some_and(|it| it.path == Path::PaymentArrived);
        let stands = reading.seller_receipt.value == SellerReceipt::SaysReceived
            && (self.handoff.is_none() || retracted.is_empty());
        answers.confirmed.is_some() || is_invited && stands && !answers.is_doubted
    }
}

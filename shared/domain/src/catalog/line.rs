//! The id of each thing that Tregua can say to a party.

use serde::{Deserialize, Serialize};

use crate::Party;
use crate::turn::Ask;

/// A key of a catalog's `[lines]` table. A message is one or more lines.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Line {
    Greeting,
    AskPayment,
    AskPaymentPlainly,
    AskDetails,
    AskReceipt,
    AskReceiptPlainly,
    AskChecked,
    ConfirmReceipt,
    Reminder,
    Invitation,
    TrustOwnAccount,
    NotPaid,
    OfferHuman,
    GuideSeller,
    GuideBuyer,
    Handoff,
    SafetyWarning,
    KeyReceived,
    StatusAwaitingBuyer,
    StatusAwaitingSeller,
    StatusWaiting,
    StatusHandedOff,
}

impl Line {
    pub fn opening_question(party: Party) -> Line {
        match party {
            Party::Buyer => Line::AskPayment,
            Party::Seller => Line::AskReceipt,
        }
    }

    /// The status line that tells the other party that we wait for `party`.
    pub(crate) fn awaiting(party: Party) -> Line {
        match party {
            Party::Buyer => Line::StatusAwaitingBuyer,
            Party::Seller => Line::StatusAwaitingSeller,
        }
    }

    /// The fact that this line asks about, if it is a question.
    pub fn ask(self) -> Option<Ask> {
        match self {
            Line::AskPayment | Line::AskPaymentPlainly => Some(Ask::BuyerPayment),
            Line::AskDetails => Some(Ask::BuyerDetails),
            Line::AskReceipt | Line::AskReceiptPlainly | Line::ConfirmReceipt => {
                Some(Ask::SellerReceipt)
            }
            Line::AskChecked => Some(Ask::SellerChecked),
            _ => None,
        }
    }

    /// A question in a few English words, for a solver who reads only the answer.
    pub(crate) fn gist(self) -> Option<&'static str> {
        Some(match self.ask()? {
            _ if self == Line::ConfirmReceipt => {
                "to confirm that the full amount is in the account"
            }
            Ask::BuyerPayment => "whether they paid",
            Ask::BuyerDetails => "when and how they paid",
            Ask::SellerReceipt => "whether it arrived",
            Ask::SellerChecked => "whether they looked in the account",
        })
    }

    pub fn is_question(self) -> bool {
        self.ask().is_some()
    }

    pub fn is_invitation(self) -> bool {
        matches!(self, Line::Invitation | Line::NotPaid)
    }

    pub(crate) fn is_status(self) -> bool {
        self == Line::StatusHandedOff || self.blank() == Some("{time}")
    }

    pub(crate) fn outlives_a_handoff(self) -> bool {
        matches!(self, Line::Greeting | Line::SafetyWarning | Line::KeyReceived)
    }

    /// Only these, which an operator must opt in to, may name a fund action.
    pub(crate) fn is_explicit_guidance(self) -> bool {
        matches!(self, Line::GuideSeller | Line::GuideBuyer)
    }

    /// The one blank that this line may have.
    pub(crate) fn blank(self) -> Option<&'static str> {
        match self {
            Line::StatusAwaitingBuyer | Line::StatusAwaitingSeller | Line::StatusWaiting => {
                Some("{time}")
            }
            line if line.is_question() => Some("{amount}"),
            _ => None,
        }
    }
}

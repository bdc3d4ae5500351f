//! The table of all that Tregua can say to a party. The words themselves are in the catalogs.

use serde::{Deserialize, Serialize};

use crate::values::Party;

/// What a line does in the conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Question(Ask),
    Invitation,
    /// Says what is awaited. It is rate-limited, and dropped when it stops being true.
    Status,
    /// Stays true whatever becomes of the mediation.
    Lasting,
    /// May name a fund action, to say what it does or to warn against it.
    Caution,
    Other,
}

macro_rules! lines {
    ($($name:ident: $role:expr, $blank:expr, $gist:literal;)*) => {
        /// A key of a catalog's `[lines]` table. A message is one or more lines.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[derive(strum::Display, strum::EnumIter)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum Line {
            $($name,)*
        }

        impl Line {
            fn role(self) -> Role {
                use {Ask::*, Role::*};
                match self { $(Line::$name => $role,)* }
            }

            /// The one blank that it may have.
            pub(crate) fn blank(self) -> Option<&'static str> {
                match self { $(Line::$name => $blank,)* }
            }

            /// The line in a few English words, for a solver. It follows "asked" or "told".
            pub fn gist(self) -> &'static str {
                match self { $(Line::$name => $gist,)* }
            }
        }
    };
}

const AMOUNT: Option<&str> = Some("{amount}");
const TIME: Option<&str> = Some("{time}");

// A new line goes at the end.
lines! {
    Greeting:             Lasting,                 None,   "the greeting";
    AskPayment:           Question(BuyerPayment),  AMOUNT, "whether they paid";
    AskPaymentPlainly:    Question(BuyerPayment),  AMOUNT, "whether they paid";
    AskDetails:           Question(BuyerDetails),  AMOUNT, "when and how they paid";
    AskReceipt:           Question(SellerReceipt), AMOUNT, "whether it arrived";
    AskReceiptPlainly:    Question(SellerReceipt), AMOUNT, "whether it arrived";
    AskChecked:           Question(SellerChecked), AMOUNT, "whether they looked in the account";
    ConfirmReceipt:       Question(SellerReceipt), AMOUNT, "to confirm that the full amount is in the account";
    Reminder:             Other,                   None,   "a reminder";
    Invitation:           Invitation,              None,   "an invitation to settle it with the other party";
    TrustOwnAccount:      Other,                   None,   "to trust only their own account";
    NotPaid:              Invitation,              None,   "an invitation to settle it with the other party";
    OfferHuman:           Other,                   None,   "the offer of a person";
    GuideSeller:          Caution,                 None,   "which button does it";
    GuideBuyer:           Caution,                 None,   "which button does it";
    Handoff:              Other,                   None,   "that a person has been called";
    SafetyWarning:        Lasting,                 None,   "a safety warning";
    KeyReceived:          Lasting,                 None,   "that their chat key arrived";
    StatusAwaitingBuyer:  Status,                  TIME,   "where things stand";
    StatusAwaitingSeller: Status,                  TIME,   "where things stand";
    StatusWaiting:        Status,                  TIME,   "where things stand";
    StatusHandedOff:      Status,                  None,   "where things stand";
}

/// The fact that a question is about, under its key in the table of facts.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Ask {
    BuyerPayment,
    BuyerDetails,
    SellerReceipt,
    SellerChecked,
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
        if let Role::Question(ask) = self.role() { Some(ask) } else { None }
    }

    pub fn is_question(self) -> bool {
        self.ask().is_some()
    }

    pub fn is_invitation(self) -> bool {
        self.role() == Role::Invitation
    }

    /// After it, no earlier question is open.
    pub(crate) fn ends_questioning(self) -> bool {
        self.is_invitation() || self == Line::Handoff
    }

    pub(crate) fn is_status(self) -> bool {
        self.role() == Role::Status
    }

    pub(crate) fn outlives_a_handoff(self) -> bool {
        self.role() == Role::Lasting
    }

    pub(crate) fn may_name_a_fund_action(self) -> bool {
        self.role() == Role::Caution
    }

    /// Whether version 0.1.0 had it, and so every operator's catalog has.
    pub(crate) fn is_original(self) -> bool {
        self <= Line::StatusHandedOff
    }
}

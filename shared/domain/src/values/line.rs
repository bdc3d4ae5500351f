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
    /// Answers a party's question or file, and stays true too.
    Answer,
    /// An answer that may name a fund action, to say what it does or to warn against it.
    Caution,
    /// An answer that says what is awaited.
    Timing,
    /// Names the app's button. An operator must opt in to these.
    Guidance,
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
const WAIT: Option<&str> = Some("{wait}");
const DAYS: Option<&str> = Some("{days}");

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
    TrustOwnAccount:      Lasting,                 None,   "to trust only their own account";
    NotPaid:              Invitation,              None,   "an invitation to settle it with the other party";
    OfferHuman:           Other,                   None,   "the offer of a person";
    GuideSeller:          Guidance,                None,   "which button does it";
    GuideBuyer:           Guidance,                None,   "which button does it";
    Handoff:              Other,                   None,   "that a person has been called";
    SafetyWarning:        Lasting,                 None,   "a safety warning";
    KeyReceived:          Lasting,                 None,   "that their chat key arrived";
    StatusAwaitingBuyer:  Status,                  TIME,   "where things stand";
    StatusAwaitingSeller: Status,                  TIME,   "where things stand";
    StatusWaiting:        Status,                  TIME,   "where things stand";
    StatusHandedOff:      Status,                  None,   "where things stand";
    ChooseReceipt:        Question(SellerReceipt), AMOUNT, "to pick a numbered answer on whether it arrived";
    ChoosePayment:        Question(BuyerPayment),  AMOUNT, "to pick a numbered answer on whether they paid";
    NumberOnly:           Other,                   None,   "that only a number will do";
    StillAsking:          Other,                   None,   "that a question is still open";
    TellWhenPaid:         Other,                   None,   "to say when they have paid";
    HoldOn:               Caution,                 None,   "to wait, and release nothing for now";
    CarryOn:              Invitation,              None,   "that they can still finish the trade";
    FileReceived:         Answer,                  None,   "that their file was noted";
    FileFailed:           Answer,                  None,   "that their file could not be downloaded";
    EscrowEnds:           Caution,                 WAIT,   "when the escrow ends";
    TimeYou:              Timing,                  WAIT,   "how long it will take";
    TimeOther:            Timing,                  WAIT,   "how long it will take";
    TimeTrade:            Timing,                  WAIT,   "how long it will take";
    TimeTeam:             Timing,                  WAIT,   "that the solvers have been called";
    AboutFunds:           Answer,                  None,   "where the bitcoin is";
    AboutLapse:           Caution,                 None,   "that the escrow has probably ended";
    AboutCancel:          Caution,                 None,   "what a cancel does";
    AboutRelease:         Caution,                 None,   "what a release does";
    AboutWhoReleases:     Caution,                 None,   "who can release";
    AboutPaying:          Caution,                 AMOUNT, "that a payment cannot be undone";
    AboutBuyersProof:     Answer,                  None,   "what proof helps";
    AboutSellersProof:    Answer,                  None,   "what proof helps";
    AboutCovering:        Answer,                  None,   "what to keep private";
    AboutMe:              Answer,                  None,   "who reads the chat";
    AboutModel:           Answer,                  None,   "that a model reads it too";
    AboutRetention:       Answer,                  DAYS,   "how long it is kept";
    AboutKeeping:         Answer,                  None,   "how long it is kept";
    UnknownQuestion:      Answer,                  None,   "that Tregua has no answer";
    UnknownForwarded:     Answer,                  None,   "that their question went to the solvers";
    SameAnswer:           Answer,                  None,   "that an earlier answer holds";
    AboutExpiry:          Caution,                 None,   "what happens when the escrow ends";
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

    /// The question that only a number answers.
    pub(crate) fn numbered_question(party: Party) -> Line {
        match party {
            Party::Buyer => Line::ChoosePayment,
            Party::Seller => Line::ChooseReceipt,
        }
    }

    pub(crate) fn is_numbered(self) -> bool {
        matches!(self, Line::ChoosePayment | Line::ChooseReceipt)
    }

    /// Code matches the answer to it, so no model may word it.
    pub(crate) fn is_closed(self) -> bool {
        self.is_numbered() || self == Line::ConfirmReceipt
    }

    pub(crate) fn is_status(self) -> bool {
        matches!(self.role(), Role::Status | Role::Timing)
    }

    pub(crate) fn is_answer(self) -> bool {
        matches!(self.role(), Role::Answer | Role::Caution | Role::Timing)
    }

    pub(crate) fn outlives_a_handoff(self) -> bool {
        matches!(self.role(), Role::Lasting | Role::Answer | Role::Caution)
    }

    pub fn may_name_a_fund_action(self) -> bool {
        matches!(self.role(), Role::Caution | Role::Guidance)
    }

    /// Whether version 0.1.0 had it, and so every operator's catalog has.
    pub(crate) fn is_original(self) -> bool {
        self <= Line::StatusHandedOff
    }
}

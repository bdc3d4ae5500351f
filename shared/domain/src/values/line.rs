//! The table of all that Tregua can say to a party. The words themselves are in the catalogs,
//! and each line's gist is in the solvers' phrases.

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
    /// Answers a party's question or file, or asks for proof. It stays true too, and leaves an open
    /// question open.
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
    ($($name:ident: $role:expr, $blank:expr;)*) => {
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
        }
    };
}

const AMOUNT: Option<&str> = Some("{amount}");
const TIME: Option<&str> = Some("{time}");
const WAIT: Option<&str> = Some("{wait}");
const DAYS: Option<&str> = Some("{days}");

// A new line goes at the end.
lines! {
    Greeting:             Lasting,                 None;
    AskPayment:           Question(BuyerPayment),  AMOUNT;
    AskPaymentPlainly:    Question(BuyerPayment),  AMOUNT;
    AskDetails:           Question(BuyerDetails),  AMOUNT;
    AskReceipt:           Question(SellerReceipt), AMOUNT;
    AskReceiptPlainly:    Question(SellerReceipt), AMOUNT;
    AskChecked:           Question(SellerChecked), AMOUNT;
    ConfirmReceipt:       Question(SellerReceipt), AMOUNT;
    Reminder:             Other,                   WAIT;
    Invitation:           Invitation,              None;
    TrustOwnAccount:      Lasting,                 None;
    NotPaid:              Invitation,              None;
    OfferHuman:           Other,                   None;
    GuideSeller:          Guidance,                None;
    GuideBuyer:           Guidance,                None;
    Handoff:              Other,                   None;
    SafetyWarning:        Lasting,                 None;
    KeyReceived:          Lasting,                 None;
    StatusAwaitingBuyer:  Status,                  TIME;
    StatusAwaitingSeller: Status,                  TIME;
    StatusWaiting:        Status,                  TIME;
    StatusHandedOff:      Status,                  None;
    ChooseReceipt:        Question(SellerReceipt), AMOUNT;
    ChoosePayment:        Question(BuyerPayment),  AMOUNT;
    NumberOnly:           Other,                   None;
    StillAsking:          Other,                   None;
    TellWhenPaid:         Other,                   None;
    HoldOn:               Caution,                 None;
    CarryOn:              Invitation,              None;
    FileReceived:         Answer,                  None;
    FileFailed:           Answer,                  None;
    EscrowEnds:           Caution,                 WAIT;
    TimeYou:              Timing,                  WAIT;
    TimeOther:            Timing,                  WAIT;
    TimeTrade:            Timing,                  WAIT;
    TimeTeam:             Timing,                  WAIT;
    AboutFunds:           Answer,                  None;
    AboutLapse:           Caution,                 None;
    AboutCancel:          Caution,                 None;
    AboutRelease:         Caution,                 None;
    AboutWhoReleases:     Caution,                 None;
    AboutPaying:          Caution,                 AMOUNT;
    AboutBuyersProof:     Answer,                  None;
    AboutSellersProof:    Answer,                  None;
    AboutCovering:        Answer,                  None;
    AboutMe:              Answer,                  None;
    AboutModel:           Answer,                  None;
    AboutRetention:       Answer,                  DAYS;
    AboutKeeping:         Answer,                  None;
    UnknownQuestion:      Answer,                  None;
    UnknownForwarded:     Answer,                  None;
    SameAnswer:           Answer,                  None;
    AboutExpiry:          Caution,                 None;
    AskProof:             Answer,                  None;
    AskChatKey:           Answer,                  None;
    ProofWait:            Other,                   WAIT;
    InvitationWait:       Other,                   WAIT;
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

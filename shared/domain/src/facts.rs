//! What a classifier may say about a party's messages.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString};

use crate::{Language, MessageId, Party, PerParty};

/// What one party has stated, read from that party's channel alone.
///
/// `wants_human`, `rejects_path` and `message_kind` are about the unread messages; the rest is
/// about the whole channel, where the latest statement wins.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reading {
    pub buyer_payment: Fact<BuyerPayment>,
    pub buyer_details: Fact<bool>,
    pub seller_receipt: Fact<SellerReceipt>,
    pub seller_checked: Fact<bool>,
    pub fraud_signal: Fact<bool>,
    pub dispute_topic: Fact<Topic>,
    pub wants_human: Fact<bool>,
    pub rejects_path: Fact<bool>,
    pub language: Fact<Language>,
    pub message_kind: Fact<MessageKind>,
    /// The party's payment fact is sure enough to invite on.
    pub can_guide: bool,
    /// The party's payment fact is sure enough to set against the other's.
    pub can_conflict: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Fact<T> {
    pub value: T,
    pub confidence: f32,
    /// The party's messages that state it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub support: Vec<MessageId>,
}

/// Both parties' readings, and what follows from the two together.
pub type Facts = PerParty<Reading>;

/// The least confidence at which each kind of fact counts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Thresholds {
    pub guide: f32,
    pub fact: f32,
    pub human_request: f32,
    pub fraud: f32,
    pub conflict: f32,
    pub outside_scope: f32,
}

macro_rules! vocabulary {
    ($($(#[$doc:meta])* $name:ident { $($body:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[derive(Display, EnumString, EnumIter)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name { $($body)* }
    )*};
}

vocabulary! {
    BuyerPayment { SaysSent, SaysNotSent, #[default] NotStated }

    SellerReceipt { SaysReceived, SaysReceivedWithProblem, SaysNotReceived, #[default] NotStated }

    Topic {
        PaymentNotConfirmed,
        WrongAmount,
        WrongAccountOrMethod,
        CounterpartUnresponsive,
        TechnicalProblem,
        Other,
        #[default]
        NotYetClear,
    }

    MessageKind { Answers, Greeting, AsksLanguage, NotUnderstood, AsksNextStep, #[default] Other }

    /// The facts in a word, for briefs and reports.
    Label {
        CoordinationFailureResolvable,
        ConflictingClaims,
        SuspectedFraud,
        NotSuitableForMediation,
        #[default]
        Unclear,
    }
}

/// The name of each fact of a dispute, as solvers and `tregua eval` spell it.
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
    Display,
    EnumString,
    EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum FactName {
    BuyerPayment,
    BuyerDetails,
    SellerReceipt,
    SellerChecked,
    ClaimsConflict,
    FraudSignal,
    DisputeTopic,
    BuyerWantsHuman,
    SellerWantsHuman,
    BuyerRejectsPath,
    SellerRejectsPath,
    BuyerLanguage,
    SellerLanguage,
    BuyerMessageKind,
    SellerMessageKind,
}

impl Reading {
    /// The reading as the policy may use it: a fact under its threshold is not stated.
    pub fn thresholded(self, party: Party, at: &Thresholds) -> Reading {
        let own = self.of(party);
        let payment = match party {
            Party::Buyer => own.buyer_payment.confidence,
            Party::Seller => own.seller_receipt.confidence,
        };
        let topic =
            if own.dispute_topic.value.is_outside_scope() { at.outside_scope } else { at.fact };
        let mut reading = Reading {
            buyer_payment: own.buyer_payment.at_least(at.fact),
            buyer_details: own.buyer_details.at_least(at.fact),
            seller_receipt: own.seller_receipt.at_least(at.fact),
            seller_checked: own.seller_checked.at_least(at.fact),
            fraud_signal: own.fraud_signal.at_least(at.fraud),
            dispute_topic: own.dispute_topic.at_least(topic),
            wants_human: own.wants_human.at_least(at.human_request),
            rejects_path: own.rejects_path.at_least(at.fact),
            language: own.language.at_least(at.fact),
            message_kind: own.message_kind.at_least(at.fact),
            ..own
        };
        reading.can_guide = reading.states_payment() && payment >= at.guide;
        reading.can_conflict = reading.states_payment() && payment >= at.conflict;
        reading
    }

    /// Without the facts that only the other party can state.
    pub fn of(self, party: Party) -> Reading {
        match party {
            Party::Buyer => {
                Reading { seller_receipt: Fact::default(), seller_checked: Fact::default(), ..self }
            }
            Party::Seller => {
                Reading { buyer_payment: Fact::default(), buyer_details: Fact::default(), ..self }
            }
        }
    }

    /// The messages behind the party's statement about the payment.
    pub(crate) fn payment_support(&self) -> Vec<MessageId> {
        [&self.buyer_payment.support[..], &self.seller_receipt.support].concat()
    }

    pub fn states_payment(&self) -> bool {
        self.payment() != Default::default()
    }

    pub fn payment(&self) -> (BuyerPayment, SellerReceipt) {
        (self.buyer_payment.value, self.seller_receipt.value)
    }
}

impl Facts {
    pub fn payment(&self) -> (BuyerPayment, SellerReceipt) {
        (self.buyer.buyer_payment.value, self.seller.seller_receipt.value)
    }

    pub fn claims_conflict(&self) -> bool {
        let opposed = matches!(
            self.payment(),
            (BuyerPayment::SaysSent, SellerReceipt::SaysNotReceived)
                | (BuyerPayment::SaysNotSent, SellerReceipt::SaysReceived)
        );
        opposed && self.buyer.can_conflict && self.seller.can_conflict
    }

    pub fn fraud_signal(&self) -> bool {
        self.buyer.fraud_signal.value || self.seller.fraud_signal.value
    }

    /// A topic that needs a human outranks one that does not; then the surer one wins.
    pub fn dispute_topic(&self) -> &Fact<Topic> {
        let rank = |fact: &Fact<Topic>| {
            (fact.value.is_outside_scope(), fact.value != Topic::NotYetClear, fact.confidence)
        };
        let (buyer, seller) = (&self.buyer.dispute_topic, &self.seller.dispute_topic);
        if rank(seller) > rank(buyer) { seller } else { buyer }
    }

    pub fn outside_scope(&self) -> bool {
        self.dispute_topic().value.is_outside_scope()
            || self.seller.seller_receipt.value == SellerReceipt::SaysReceivedWithProblem
    }

    pub fn label(&self) -> Label {
        match self.payment() {
            _ if self.fraud_signal() => Label::SuspectedFraud,
            _ if self.outside_scope() => Label::NotSuitableForMediation,
            _ if self.claims_conflict() => Label::ConflictingClaims,
            (_, SellerReceipt::SaysReceived) | (BuyerPayment::SaysNotSent, _) => {
                Label::CoordinationFailureResolvable
            }
            _ => Label::Unclear,
        }
    }
}

impl<T: Default + PartialEq> Fact<T> {
    pub fn new(value: T, confidence: f32, support: Vec<MessageId>) -> Self {
        Fact { value, confidence, support }
    }

    /// An abstention has no confidence: the figure belonged to the value that was dropped.
    fn at_least(self, threshold: f32) -> Self {
        let counts = self.confidence >= threshold || self.value == T::default();
        if counts && (0.0..=1.0).contains(&self.confidence) { self } else { Fact::default() }
    }
}

impl Topic {
    pub fn is_outside_scope(self) -> bool {
        matches!(
            self,
            Topic::WrongAmount
                | Topic::WrongAccountOrMethod
                | Topic::TechnicalProblem
                | Topic::Other
        )
    }
}

impl Default for Thresholds {
    fn default() -> Self {
        Thresholds {
            guide: 0.9,
            fact: 0.8,
            human_request: 0.8,
            fraud: 0.6,
            conflict: 0.75,
            outside_scope: 0.8,
        }
    }
}

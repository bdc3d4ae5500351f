//! What a classifier may say about a party's messages.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString};

use crate::values::{FACTS, FactName, MessageId, Party, PerParty, Reading};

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

impl Reading {
    /// The reading as the policy may use it: a fact under its threshold is not stated.
    pub fn thresholded(self, party: Party, at: &Thresholds) -> Reading {
        let mut reading = self.of(party);
        for row in FACTS {
            let fact = row.get(&reading);
            let counts = fact.confidence >= row.threshold(&reading, at) || !row.is_stated(&reading);
            // An abstention has no confidence: the figure belonged to the value that was dropped.
            if !counts || !(0.0..=1.0).contains(&fact.confidence) {
                row.set(&mut reading, Fact::default());
            }
        }
        let payment = reading.buyer_payment.confidence.max(reading.seller_receipt.confidence);
        reading.can_guide = reading.states_payment() && payment >= at.guide;
        reading.can_conflict = reading.states_payment() && payment >= at.conflict;
        reading
    }

    /// Without the facts that only the other party can state.
    pub fn of(mut self, party: Party) -> Reading {
        for row in FACTS.iter().filter(|row| row.name(party).is_none()) {
            row.set(&mut self, Fact::default());
        }
        self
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

    /// A fact of the dispute, with its value as it is spelt. Both parties can state some.
    pub fn named(&self, name: FactName) -> Fact<String> {
        let spelt = |fact: &Fact<Topic>| {
            Fact::new(fact.value.to_string(), fact.confidence, fact.support.clone())
        };
        let Some(row) = name.row() else {
            let (payment, receipt) = (&self.buyer.buyer_payment, &self.seller.seller_receipt);
            let support = [&payment.support[..], &receipt.support].concat();
            let support = if self.claims_conflict() { support } else { Vec::new() };
            return Fact::new(
                self.claims_conflict().to_string(),
                payment.confidence.min(receipt.confidence),
                support,
            );
        };
        if name == FactName::DisputeTopic {
            return spelt(self.dispute_topic());
        }
        // As sure as the surest "yes", or as the least sure "no".
        let rank = |&party: &Party| {
            let confidence = row.get(&self[party]).confidence;
            let is_stated = row.is_stated(&self[party]);
            (is_stated, confidence > 0.0, if is_stated { confidence } else { -confidence })
        };
        let owners = Party::BOTH.into_iter().filter(|&party| row.name(party) == Some(name));
        let best = owners.reduce(|best, next| if rank(&next) > rank(&best) { next } else { best });
        row.get(&self[best.unwrap_or(Party::Buyer)])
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

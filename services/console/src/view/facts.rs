//! The classifier's readings, under the names by which a solver reports one as wrong.

use serde::Serialize;
use serde_json::{Value, json};
use tregua_domain::facts::{self, FactName, Facts};
use tregua_domain::{MessageId, Party};

#[derive(Debug, Serialize)]
pub struct Fact {
    pub name: FactName,
    pub value: Value,
    /// Absent if nothing was read, or the reading was under its threshold.
    pub confidence: Option<f32>,
    pub support: Vec<MessageId>,
}

pub fn facts(all: &Facts) -> Vec<Fact> {
    use FactName::*;
    let Facts { buyer, seller } = all;
    let claims = [
        Fact::of(BuyerPayment, &buyer.buyer_payment),
        Fact::of(SellerReceipt, &seller.seller_receipt),
    ];
    let conflict = Fact {
        name: ClaimsConflict,
        value: all.claims_conflict().into(),
        confidence: claims[0]
            .confidence
            .zip(claims[1].confidence)
            .map(|(one, other)| one.min(other)),
        support: claims
            .iter()
            .flat_map(|claim| claim.support.clone())
            .filter(|_| all.claims_conflict())
            .collect(),
    };
    let signals = Party::BOTH.map(|party| &all[party].fraud_signal);
    let fraud = signals.into_iter().find(|signal| signal.value).unwrap_or_else(|| {
        signals.into_iter().find(|signal| signal.confidence > 0.0).unwrap_or(signals[0])
    });
    let [payment, receipt] = claims;
    vec![
        payment,
        Fact::of(BuyerDetails, &buyer.buyer_details),
        receipt,
        Fact::of(SellerChecked, &seller.seller_checked),
        conflict,
        Fact::of(FraudSignal, fraud),
        Fact::of(DisputeTopic, all.dispute_topic()),
        Fact::of(BuyerWantsHuman, &buyer.wants_human),
        Fact::of(SellerWantsHuman, &seller.wants_human),
        Fact::of(BuyerRejectsPath, &buyer.rejects_path),
        Fact::of(SellerRejectsPath, &seller.rejects_path),
        Fact::of(BuyerLanguage, &buyer.language),
        Fact::of(SellerLanguage, &seller.language),
        Fact::of(BuyerMessageKind, &buyer.message_kind),
        Fact::of(SellerMessageKind, &seller.message_kind),
    ]
}

impl Fact {
    fn of<T: Serialize>(name: FactName, fact: &facts::Fact<T>) -> Fact {
        let confidence = Some(fact.confidence).filter(|&confidence| confidence > 0.0);
        Fact { name, value: json!(fact.value), confidence, support: fact.support.clone() }
    }

    /// Whether it says something about the dispute, as opposed to an absence or a manner of speech.
    pub fn is_stated(&self) -> bool {
        use FactName::*;
        let is_manner = matches!(
            self.name,
            BuyerLanguage | SellerLanguage | BuyerMessageKind | SellerMessageKind
        );
        !is_manner && !["false", "not_stated", "not_yet_clear"].contains(&self.shown().as_str())
    }

    pub fn shown(&self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), Into::into)
    }

    /// Rounded down: nothing short of certain shows as 100%.
    pub fn percent(&self) -> Option<String> {
        self.confidence.map(|confidence| format!("{:.0}%", (confidence * 100.0).floor()))
    }
}

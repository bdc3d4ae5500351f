//! All the facts of a case by name, as the policy would use them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};
use strum::IntoEnumIterator;
use tregua_domain::PerParty;
use tregua_domain::facts::{
    BuyerPayment, Fact, FactName, Facts, MessageKind, SellerReceipt, Topic,
};
use tregua_domain::turn::ClassifiedTurn;

use crate::outside::options;

#[derive(Debug, Serialize)]
pub struct Sheet {
    /// The line's own, else its number.
    pub id: Value,
    pub facts: BTreeMap<FactName, Value>,
    /// 0 where the classifier abstains.
    pub confidence: BTreeMap<FactName, f64>,
    pub classifier: String,
}

impl Sheet {
    pub(super) fn new(id: Value, classified: ClassifiedTurn) -> Sheet {
        let ClassifiedTurn { readings, provenance, .. } = classified;
        let both = PerParty::from_fn(|party| readings[party].clone().unwrap_or_default());
        let (mut facts, mut confidence) = (BTreeMap::new(), BTreeMap::new());
        for name in FactName::iter() {
            let (value, sure) = entry(&both, name);
            facts.insert(name, value);
            confidence.insert(name, (f64::from(sure) * 1e4).round() / 1e4);
        }
        Sheet { id, facts, confidence, classifier: provenance.classifier }
    }
}

/// The value that a fact has when nothing is stated.
pub(super) fn unstated(name: FactName) -> Value {
    entry(&Facts::default(), name).0
}

/// `value`, if the fact can have it.
pub(super) fn checked(name: FactName, value: &Value) -> Result<Value, String> {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    let options = match name {
        FactName::BuyerPayment => options::<BuyerPayment>(),
        FactName::SellerReceipt => options::<SellerReceipt>(),
        FactName::DisputeTopic => options::<Topic>(),
        FactName::BuyerMessageKind | FactName::SellerMessageKind => options::<MessageKind>(),
        FactName::BuyerLanguage | FactName::SellerLanguage => {
            // An operator's own catalog may add a language.
            if text.len() == 2 && text.chars().all(|c| c.is_ascii_lowercase()) {
                return Ok(text.into());
            }
            ["en", "es", "pt", "other", "unknown"].map(String::from).into()
        }
        _ => {
            let flag = text.parse::<bool>().map(Value::from);
            return flag.map_err(|_| format!("`{name}` cannot be {value}. Use true or false"));
        }
    };
    match options.contains(&text) {
        true => Ok(text.into()),
        false => Err(format!("`{name}` cannot be {value}. Use one of {}", options.join(", "))),
    }
}

fn entry(facts: &Facts, name: FactName) -> (Value, f32) {
    let PerParty { buyer, seller } = facts;
    match name {
        FactName::BuyerPayment => plain(&buyer.buyer_payment),
        FactName::BuyerDetails => plain(&buyer.buyer_details),
        FactName::SellerReceipt => plain(&seller.seller_receipt),
        FactName::SellerChecked => plain(&seller.seller_checked),
        FactName::ClaimsConflict => {
            let weaker = buyer.buyer_payment.confidence.min(seller.seller_receipt.confidence);
            (facts.claims_conflict().into(), weaker)
        }
        FactName::FraudSignal => either(&buyer.fraud_signal, &seller.fraud_signal),
        FactName::DisputeTopic => plain(facts.dispute_topic()),
        FactName::BuyerWantsHuman => plain(&buyer.wants_human),
        FactName::SellerWantsHuman => plain(&seller.wants_human),
        FactName::BuyerRejectsPath => plain(&buyer.rejects_path),
        FactName::SellerRejectsPath => plain(&seller.rejects_path),
        FactName::BuyerLanguage => plain(&buyer.language),
        FactName::SellerLanguage => plain(&seller.language),
        FactName::BuyerMessageKind => plain(&buyer.message_kind),
        FactName::SellerMessageKind => plain(&seller.message_kind),
    }
}

fn plain<T: Serialize>(fact: &Fact<T>) -> (Value, f32) {
    (json!(fact.value), fact.confidence)
}

/// As sure as the surest "yes", or as the least sure "no".
fn either(a: &Fact<bool>, b: &Fact<bool>) -> (Value, f32) {
    let value = a.value || b.value;
    let agreeing = [a, b].into_iter().filter(|fact| fact.value == value && fact.confidence > 0.0);
    let combine = if value { f32::max } else { f32::min };
    (value.into(), agreeing.map(|fact| fact.confidence).reduce(combine).unwrap_or_default())
}

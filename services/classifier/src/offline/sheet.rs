//! All the facts of a case by name, as the policy would use them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use strum::IntoEnumIterator;
use tregua_domain::PerParty;
use tregua_domain::facts::{Fact, FactName, FactRow, Facts};
use tregua_domain::turn::ClassifiedTurn;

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
    let mut options = name.row().map(FactRow::options).unwrap_or_default();
    if name.is_flag() {
        let flag = text.parse::<bool>().map(Value::from);
        return flag.map_err(|_| format!("`{name}` cannot be {value}. Use true or false"));
    }
    if options.is_empty() {
        // An operator's own catalog may add a language.
        if text.len() == 2 && text.chars().all(|c| c.is_ascii_lowercase()) {
            return Ok(text.into());
        }
        options = ["en", "es", "pt", "other", "unknown"].map(String::from).into();
    }
    match options.contains(&text) {
        true => Ok(text.into()),
        false => Err(format!("`{name}` cannot be {value}. Use one of {}", options.join(", "))),
    }
}

fn entry(facts: &Facts, name: FactName) -> (Value, f32) {
    let Fact { value, confidence, .. } = facts.named(name);
    (if name.is_flag() { (value == "true").into() } else { value.into() }, confidence)
}

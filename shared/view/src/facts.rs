//! The classifier's readings, under the names by which a solver reports one as wrong.

use serde::Serialize;
use serde_json::Value;
use strum::IntoEnumIterator;
use tregua_domain::MessageId;
use tregua_domain::facts::{self, FactName, Facts};

use crate::Wording;

#[derive(Debug, Serialize)]
pub struct Fact {
    pub name: FactName,
    pub value: Value,
    /// Absent if nothing was read, or the reading was under its threshold.
    pub confidence: Option<f32>,
    pub support: Vec<MessageId>,
}

pub fn facts(all: &Facts) -> Vec<Fact> {
    let fact = |name: FactName| {
        let facts::Fact { value, confidence, support } = all.named(name);
        let value = if name.is_flag() { (value == "true").into() } else { value.into() };
        Fact { name, value, confidence: Some(confidence).filter(|&it| it > 0.0), support }
    };
    FactName::iter().map(fact).collect()
}

impl Fact {
    /// Whether it says something about the dispute, as opposed to an absence or a manner of speech.
    pub fn is_stated(&self) -> bool {
        !self.name.is_manner() && self.shown() != Facts::default().named(self.name).value
    }

    pub fn shown(&self) -> String {
        self.value.as_str().map_or_else(|| self.value.to_string(), Into::into)
    }

    /// Its name and value. See [`Wording::is_english`].
    pub fn in_words(&self, wording: Wording) -> (String, String) {
        if wording.is_english() {
            return (self.name.to_string(), self.shown());
        }
        let is_a_language = self.name.row().is_some_and(|row| row.options().is_empty());
        let value = match self.shown() {
            code if is_a_language && code.len() == 2 => code,
            _ if is_a_language => wording.get("value_not_yet_clear").into(),
            name => wording.named("value", name).into(),
        };
        (self.name.in_words(&wording.language()).into(), value)
    }

    /// Rounded down: nothing short of certain shows as 100%.
    pub fn percent(&self) -> Option<String> {
        self.confidence.map(|confidence| format!("{:.0}%", (confidence * 100.0).floor()))
    }
}

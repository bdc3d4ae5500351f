//! The phrases in `prompts/solver`, and the names that they give to plain values.

use std::sync::LazyLock;

use strum::IntoEnumIterator;

use crate::say;
use crate::values::{
    FactName, Language, Line, Party, PhraseBook, Phrases, Reason, Time, folded_words, spoken,
};

/// A solver is given this much of a dispute's id to type back.
pub(crate) const SHORT_ID: usize = 8;

const LANGUAGES: [(&str, &str); 3] = [
    ("en", include_str!("../../../../prompts/solver/en.toml")),
    ("es", include_str!("../../../../prompts/solver/es.toml")),
    ("pt", include_str!("../../../../prompts/solver/pt.toml")),
];

pub fn solver_book() -> &'static PhraseBook {
    static BOOK: LazyLock<PhraseBook> = LazyLock::new(|| PhraseBook::new(&LANGUAGES));
    &BOOK
}

/// What a solver who reads `language` is told. It is English for a language that has no file.
pub fn solver(language: &Language) -> Phrases<'static> {
    solver_book().of(language)
}

pub(crate) fn english() -> Phrases<'static> {
    solver(&Language::from("en"))
}

impl Phrases<'_> {
    pub(crate) fn party(self, party: Party) -> String {
        say!(self, format!("party_{party}"))
    }

    pub(crate) fn ago(self, then: Time, now: Time) -> String {
        say!(self, "ago", time = spoken(now.since(then)))
    }

    /// A fact as a solver would type it after `wrong`. English readers know the facts by name.
    pub(crate) fn fact(self, name: FactName) -> String {
        match self.language() {
            "en" => name.to_string(),
            language => name.in_words(&language.into()).into(),
        }
    }
}

impl Time {
    /// `12 min ago`.
    pub fn ago(self, now: Time, language: &Language) -> String {
        solver(language).ago(self, now)
    }
}

impl Reason {
    /// In a few words, such as `conflicting claims`.
    pub fn in_words(self, language: &Language) -> &'static str {
        solver(language).find(&format!("reason_{self}")).unwrap_or_default()
    }
}

impl Line {
    /// The line in a few words, for a solver. It follows "asked" or "told".
    pub fn in_words(self, language: &Language) -> &'static str {
        solver(language).find(&format!("gist_{self}")).unwrap_or_default()
    }

    /// [`Line::in_words`], in English.
    pub fn gist(self) -> &'static str {
        self.in_words(&Language::from("en"))
    }
}

impl FactName {
    /// Such as `pago del comprador`.
    pub fn in_words(self, language: &Language) -> &'static str {
        self.names(solver(language)).next().unwrap_or_default()
    }

    /// The fact that a solver means, by its name or by plain words in any of their languages.
    pub(crate) fn from_words(typed: &str) -> Option<FactName> {
        let means = |fact: FactName, phrases: Phrases<'static>| {
            let small = folded_words(phrases.find("small_words").unwrap_or_default());
            let telling = |text: &str| {
                let mut words = folded_words(&text.replace('_', " "));
                words.retain(|word| !small.contains(word));
                words.sort();
                words
            };
            let (typed, name) = (telling(typed), fact.to_string());
            typed == telling(&name) || fact.names(phrases).any(|name| typed == telling(name))
        };
        let phrases = LANGUAGES.map(|(language, _)| solver(&language.into()));
        FactName::iter().find(|&fact| phrases.iter().any(|&phrases| means(fact, phrases)))
    }

    fn names(self, phrases: Phrases<'static>) -> impl Iterator<Item = &'static str> {
        phrases.find(&format!("fact_{self}")).unwrap_or_default().split(", ")
    }
}

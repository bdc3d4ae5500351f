//! Everything that Tregua says to a party, one catalog a language.

use std::collections::BTreeMap;

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use crate::values::{
    CatalogError, Cues, Currency, Language, Line, Methods, Order, Time, Vocabulary, spoken,
};

/// Catalogs that have passed the audit; at least one. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Catalogs {
    pub(super) by_language: Arc<BTreeMap<Language, Catalog>>,
    pub(super) words: Arc<WordLists>,
    pub(super) methods: Arc<Methods>,
    pub(super) hash: String,
    pub(super) fallbacks: Arc<[String]>,
}

/// The word lists of all languages together: traders mix them.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WordLists {
    #[serde(default)]
    pub fund_actions: Vocabulary,
    #[serde(default)]
    pub verdicts: Vocabulary,
    /// Thanks and goodbyes, which need no reply.
    #[serde(default)]
    pub courtesies: Vocabulary,
    /// Words that turn a quoted fund action or verdict into advice.
    #[serde(default)]
    pub directives: Vocabulary,
    /// A drafted question may hold nothing from this list or the next three.
    #[serde(default)]
    pub greetings: Vocabulary,
    #[serde(default)]
    pub introductions: Vocabulary,
    #[serde(default)]
    pub sign_offs: Vocabulary,
    /// The escrow, the app's buttons, secrets and other apps.
    #[serde(default)]
    pub off_limits: Vocabulary,
    /// A drafted question may not open with one.
    #[serde(default)]
    pub roles: Vocabulary,
}

/// What may be filled into a line: numbers, times and a currency code, never a trader's text.
#[derive(Debug, Clone, Default)]
pub struct Blanks {
    pub amount: String,
    pub time: Time,
}

/// What a message to a party may name, besides the order.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Particulars {
    pub(crate) now: Time,
    /// Shown as `{time}`, or as the `{wait}` from now.
    pub(crate) time: Time,
    pub(crate) retention: Duration,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Catalog {
    /// An order in one of these opens in this language.
    pub(super) currencies: Option<Vec<String>>,
    pub(super) lines: BTreeMap<Line, String>,
    pub(super) words: WordLists,
    /// By family of payment methods: the lines that read differently for it.
    pub(super) methods: BTreeMap<String, BTreeMap<Line, String>>,
    pub(super) cues: Cues,
}

impl Catalogs {
    /// Speaks `languages` and no other.
    pub fn only(mut self, languages: &[Language]) -> Result<Catalogs, CatalogError> {
        if let Some(language) = languages.iter().find(|language| !self.speaks(language)) {
            let known: Vec<_> = self.languages().map(Language::as_str).collect();
            return Err(CatalogError::UnknownLanguage {
                language: language.clone(),
                known: known.join(", "),
            });
        }
        if languages.is_empty() {
            return Err(CatalogError::Empty);
        }
        Arc::make_mut(&mut self.by_language).retain(|language, _| languages.contains(language));
        Ok(self)
    }

    pub fn languages(&self) -> impl Iterator<Item = &Language> {
        self.by_language.keys()
    }

    pub fn speaks(&self, language: &Language) -> bool {
        self.by_language.contains_key(language)
    }

    pub fn language_of(&self, currency: &Currency) -> Option<&Language> {
        let lists = |catalog: &Catalog| {
            catalog
                .currencies
                .iter()
                .flatten()
                .any(|code| code.eq_ignore_ascii_case(currency.as_str()))
        };
        self.by_language.iter().find(|(_, catalog)| lists(catalog)).map(|(language, _)| language)
    }

    /// The lines as paragraphs. A language that is no longer spoken falls back to one that is.
    pub fn render(&self, language: &Language, lines: &[Line], blanks: &Blanks) -> String {
        self.fill(language, None, lines, blanks, &Particulars::default())
    }

    /// The same, in the words that fit the order's payment method.
    pub(crate) fn render_for(
        &self,
        order: &Order,
        language: &Language,
        lines: &[Line],
        particulars: &Particulars,
    ) -> String {
        let blanks = Blanks { amount: order.fiat(), time: particulars.time };
        self.fill(language, self.methods.family(order), lines, &blanks, particulars)
    }

    /// Adds an operator's `methods.toml` to the embedded one.
    pub fn with_methods(mut self, toml: &str) -> Result<Catalogs, toml::de::Error> {
        Arc::make_mut(&mut self.methods).extend(toml::from_str(toml)?);
        Ok(self)
    }

    pub(crate) fn methods(&self) -> &Methods {
        &self.methods
    }

    pub(crate) fn cues(&self, language: &Language) -> Option<&Cues> {
        Some(&self.catalog(language)?.cues)
    }

    fn catalog(&self, language: &Language) -> Option<&Catalog> {
        self.by_language.get(language).or_else(|| self.by_language.values().next())
    }

    fn fill(
        &self,
        language: &Language,
        family: Option<&str>,
        lines: &[Line],
        blanks: &Blanks,
        more: &Particulars,
    ) -> String {
        let Some(catalog) = self.catalog(language) else { return String::new() };
        let fitted = family.and_then(|family| catalog.methods.get(family));
        let text = |line| fitted.and_then(|it| it.get(line)).or(catalog.lines.get(line));
        let texts: Vec<&str> = lines.iter().filter_map(text).map(|text| text.trim()).collect();
        let minutes = more.time.since(more.now).as_secs().div_ceil(60).max(1);
        texts
            .join("\n\n")
            .replace("{amount}", &blanks.amount)
            .replace("{time}", &format!("{} UTC", blanks.time.clock()))
            .replace("{wait}", &spoken(Duration::from_mins(minutes)))
            .replace("{days}", &more.retention.as_secs().div_ceil(86_400).to_string())
    }

    /// Whether its catalog has the word lists that a drafted question is checked against.
    pub(crate) fn can_check_questions(&self, language: &Language) -> bool {
        self.by_language.get(language).is_some_and(|Catalog { words, .. }| {
            [
                &words.greetings,
                &words.introductions,
                &words.sign_offs,
                &words.off_limits,
                &words.roles,
            ]
            .iter()
            .all(|list| !list.is_empty())
        })
    }

    pub fn words(&self) -> &WordLists {
        &self.words
    }

    /// A sentence for each part of an operator's catalog in whose place an embedded one is used.
    pub fn fallbacks(&self) -> &[String] {
        &self.fallbacks
    }

    pub fn hash(&self) -> &str {
        &self.hash
    }
}

impl WordLists {
    pub(super) fn lists(&mut self) -> [&mut Vocabulary; 9] {
        [
            &mut self.fund_actions,
            &mut self.verdicts,
            &mut self.courtesies,
            &mut self.directives,
            &mut self.greetings,
            &mut self.introductions,
            &mut self.sign_offs,
            &mut self.off_limits,
            &mut self.roles,
        ]
    }

    pub(super) fn extend(&mut self, more: &WordLists) {
        self.lists()
            .into_iter()
            .zip(more.clone().lists())
            .for_each(|(list, more)| list.extend(more));
    }
}

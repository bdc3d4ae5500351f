//! Everything that Tregua says to a party, one file a language, audited as it is loaded.

mod line;
mod vocabulary;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use strum::IntoEnumIterator;

pub use self::line::Line;
pub use self::vocabulary::Vocabulary;
use crate::{Currency, Time};

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../prompts/catalogs");

/// A catalog's name, such as `es`. A classifier may also say `other` or `unknown`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Language(String);

/// Catalogs that have passed the audit; at least one. Cheap to clone.
#[derive(Debug, Clone)]
pub struct Catalogs {
    by_language: Arc<BTreeMap<Language, Catalog>>,
    words: Arc<WordLists>,
    hash: String,
}

/// The word lists of all languages together: traders mix them.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WordLists {
    pub fund_actions: Vocabulary,
    pub verdicts: Vocabulary,
    /// Thanks and goodbyes, which need no reply.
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

#[derive(Debug, thiserror::Error)]
pub enum CatalogError {
    #[error("catalog `{language}` cannot be read: {cause}")]
    Malformed { language: Language, cause: Box<toml::de::Error> },
    #[error("catalog `{language}` has no text for `{line}`: add it under [lines]")]
    Missing { language: Language, line: Line },
    #[error(
        "catalog `{language}` lists no `fund_actions` or no `verdicts` under [words], so it cannot be audited"
    )]
    Unauditable { language: Language },
    #[error(
        "catalog `{language}`, line `{line}`: \"{word}\" names a fund action or a verdict; say it without"
    )]
    Forbidden { language: Language, line: Line, word: String },
    #[error("catalog `{language}`, line `{line}`: it may have {} in braces", line.blank().unwrap_or("nothing"))]
    UnknownBlank { language: Language, line: Line },
    #[error("there is no catalog for `{language}`; choose from {known}")]
    UnknownLanguage { language: Language, known: String },
    #[error("no language is left to speak; name at least one")]
    Empty,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Catalog {
    /// An order in one of these opens in this language.
    #[serde(default)]
    currencies: Vec<String>,
    lines: BTreeMap<Line, String>,
    words: WordLists,
}

impl Catalogs {
    pub fn embedded() -> Result<Catalogs, CatalogError> {
        Catalogs::from_files([])
    }

    /// The embedded catalogs, replaced or added to by `files`: pairs of a language and its TOML.
    /// A replacement cannot shorten the lists that it is audited against.
    pub fn from_files(
        files: impl IntoIterator<Item = (Language, String)>,
    ) -> Result<Catalogs, CatalogError> {
        let embedded = EMBEDDED.files().filter_map(|file| {
            Some((
                Language::from(file.path().to_str()?.strip_suffix(".toml")?),
                file.contents_utf8()?.to_owned(),
            ))
        });
        let (mut by_language, mut words, mut hash) =
            (BTreeMap::new(), WordLists::default(), Sha256::new());
        for (language, text) in embedded.chain(files) {
            let catalog: Catalog = match toml::from_str(text.trim_start_matches('\u{feff}')) {
                Ok(catalog) => catalog,
                Err(cause) => {
                    return Err(CatalogError::Malformed { language, cause: cause.into() });
                }
            };
            hash.update(format!("{language}\0{text}\0"));
            words.extend(&catalog.words);
            by_language.insert(language, catalog);
        }
        by_language.iter().try_for_each(|(language, catalog)| catalog.audit(language, &words))?;
        let hash = hex::encode(&hash.finalize()[..8]);
        Ok(Catalogs { by_language: Arc::new(by_language), words: Arc::new(words), hash })
    }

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
            catalog.currencies.iter().any(|code| code.eq_ignore_ascii_case(currency.as_str()))
        };
        self.by_language.iter().find(|(_, catalog)| lists(catalog)).map(|(language, _)| language)
    }

    /// The lines as paragraphs. A language that is no longer spoken falls back to one that is.
    pub fn render(&self, language: &Language, lines: &[Line], blanks: &Blanks) -> String {
        let catalog = self.by_language.get(language).or_else(|| self.by_language.values().next());
        let texts: Vec<&str> =
            lines.iter().filter_map(|line| Some(catalog?.lines.get(line)?.trim())).collect();
        let time = format!("{} UTC", blanks.time.clock());
        texts.join("\n\n").replace("{amount}", &blanks.amount).replace("{time}", &time)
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

    pub fn hash(&self) -> &str {
        &self.hash
    }
}

impl WordLists {
    fn extend(&mut self, more: &WordLists) {
        self.fund_actions.extend(&more.fund_actions);
        self.verdicts.extend(&more.verdicts);
        self.courtesies.extend(&more.courtesies);
        self.directives.extend(&more.directives);
        self.greetings.extend(&more.greetings);
        self.introductions.extend(&more.introductions);
        self.sign_offs.extend(&more.sign_offs);
        self.off_limits.extend(&more.off_limits);
        self.roles.extend(&more.roles);
    }
}

impl Catalog {
    fn audit(&self, language: &Language, words: &WordLists) -> Result<(), CatalogError> {
        let language = language.clone();
        if self.words.fund_actions.is_empty() || self.words.verdicts.is_empty() {
            return Err(CatalogError::Unauditable { language });
        }
        for line in Line::iter() {
            let Some(text) = self.lines.get(&line).filter(|text| !text.trim().is_empty()) else {
                return Err(CatalogError::Missing { language, line });
            };
            let fund_action =
                words.fund_actions.find(text).filter(|_| !line.is_explicit_guidance());
            if let Some(word) = fund_action.or_else(|| words.verdicts.find(text)) {
                return Err(CatalogError::Forbidden { language, line, word });
            }
            if text.replace(line.blank().unwrap_or_default(), "").contains(['{', '}']) {
                return Err(CatalogError::UnknownBlank { language, line });
            }
        }
        Ok(())
    }
}

impl Language {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for Language {
    fn default() -> Self {
        Language::from("unknown")
    }
}

impl From<&str> for Language {
    fn from(code: &str) -> Self {
        Language(code.trim().to_lowercase())
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

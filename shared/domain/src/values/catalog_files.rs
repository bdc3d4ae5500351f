//! Loading the catalogs: an operator's file is laid over the embedded one, and all are audited.

use std::collections::BTreeMap;
use std::sync::Arc;

use include_dir::{Dir, include_dir};
use sha2::{Digest, Sha256};
use strum::IntoEnumIterator;

use self::CatalogError::{Forbidden, Malformed, Missing, Unauditable, UnknownBlank};
use crate::values::{Catalog, Catalogs, Cues, Language, Line, Methods, Vocabulary, WordLists};

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../prompts/catalogs");

/// Every line of an operator's must pass the word lists of these. A language that is added later
/// has no say over a catalog that was written before it.
pub(crate) const FIRST_LANGUAGES: [&str; 3] = ["en", "es", "pt"];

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

impl Catalogs {
    pub fn embedded() -> Result<Catalogs, CatalogError> {
        Catalogs::from_files([])
    }

    /// The embedded catalogs, with `files` laid over them: pairs of a language and its TOML. A file
    /// cannot shorten the lists that it is audited against.
    pub fn from_files(
        files: impl IntoIterator<Item = (Language, String)>,
    ) -> Result<Catalogs, CatalogError> {
        let mut hash = Sha256::new();
        let mut parse = |(language, text): (Language, String)| {
            hash.update(format!("{language}\0{text}\0"));
            match toml::from_str::<Catalog>(&text) {
                Ok(catalog) => Ok((language, catalog)),
                Err(cause) => Err(Malformed { language, cause: cause.into() }),
            }
        };
        let embedded = EMBEDDED.files().filter_map(|file| {
            let language = Language::from(file.path().to_str()?.strip_suffix(".toml")?);
            Some((language, file.contents_utf8()?.to_owned()))
        });
        let embedded = embedded.map(&mut parse).collect::<Result<BTreeMap<_, _>, _>>()?;
        let own = files.into_iter().map(parse).collect::<Result<BTreeMap<_, _>, _>>()?;

        let (mut words, mut binding) = (WordLists::default(), WordLists::default());
        for (language, catalog) in &embedded {
            catalog.audit(language, &catalog.words)?;
            words.extend(&catalog.words);
            if FIRST_LANGUAGES.contains(&language.as_str()) {
                binding.extend(&catalog.words);
            }
        }
        for catalog in own.values() {
            words.extend(&catalog.words);
            binding.extend(&catalog.words);
        }
        let (mut by_language, mut fallbacks) = (embedded.clone(), Vec::new());
        for (language, mut catalog) in own {
            catalog.audit(&language, &binding)?;
            let (base, filled) = match embedded.get(&language) {
                Some(base) => (language.as_str(), catalog.lay_over(base, true)),
                None => {
                    catalog.check_whole(&language)?;
                    (
                        "en",
                        embedded
                            .get(&"en".into())
                            .map(|base| catalog.lay_over(base, false))
                            .unwrap_or_default(),
                    )
                }
            };
            if !filled.is_empty() {
                fallbacks.push(format!(
                    "Catalog `{language}` uses the embedded `{base}` catalog for: {}.",
                    filled.join(", ")
                ));
            }
            by_language.insert(language, catalog);
        }
        // Traders mix languages, and may ask for a person before we know which is theirs.
        let mut shared = Cues::default();
        for (language, catalog) in &by_language {
            match FIRST_LANGUAGES.contains(&language.as_str()) {
                true => shared.extend(&catalog.cues),
                false => shared.person.extend(&catalog.cues.person),
            }
        }
        for (language, catalog) in &mut by_language {
            // Not the numbers: an English "um" is no Portuguese 1.
            let numbers = std::mem::take(&mut catalog.cues.numbers);
            if FIRST_LANGUAGES.contains(&language.as_str()) {
                catalog.cues = Cues::default();
            }
            catalog.cues.extend(&shared);
            catalog.cues.numbers = numbers;
        }
        Ok(Catalogs {
            by_language: Arc::new(by_language),
            words: Arc::new(words),
            methods: Arc::new(Methods::embedded().clone()),
            hash: hex::encode(&hash.finalize()[..8]),
            fallbacks: fallbacks.into(),
        })
    }
}

impl Catalog {
    /// Checks the lines that it has.
    fn audit(&self, language: &Language, words: &WordLists) -> Result<(), CatalogError> {
        for (&line, text) in self.lines.iter().chain(self.methods.values().flatten()) {
            let language = language.clone();
            if text.trim().is_empty() {
                return Err(Missing { language, line });
            }
            if let Some(word) = forbidden(line, text, words) {
                return Err(Forbidden { language, line, word });
            }
            if text.replace(line.blank().unwrap_or_default(), "").contains(['{', '}']) {
                return Err(UnknownBlank { language, line });
            }
        }
        Ok(())
    }

    /// A language of the operator's own has only English to fall back on, which is good enough for
    /// what an upgrade adds, and for nothing else.
    fn check_whole(&self, language: &Language) -> Result<(), CatalogError> {
        let language = language.clone();
        if self.words.fund_actions.is_empty() || self.words.verdicts.is_empty() {
            return Err(Unauditable { language });
        }
        let missing =
            Line::iter().find(|line| line.is_original() && !self.lines.contains_key(line));
        missing.map_or(Ok(()), |line| Err(Missing { language, line }))
    }

    /// Takes from `base` what it lacks, and returns the keys of the lines and cues that it took.
    fn lay_over(&mut self, base: &Catalog, is_same_language: bool) -> Vec<String> {
        let mut filled = Vec::new();
        // A question and the words that answer it must come from one writer.
        let has_question = self.lines.contains_key(&Line::ConfirmReceipt);
        if !has_question || self.cues.yes.is_empty() {
            self.lines.remove(&Line::ConfirmReceipt);
            self.cues.yes = Vocabulary::default();
            filled.push("cues.yes".into());
        }
        if self.cues.numbers.len() != 5 {
            self.cues.numbers.clear();
        }
        if is_same_language {
            self.cues.extend(&base.cues);
            for (family, lines) in &base.methods {
                let own = std::mem::replace(
                    self.methods.entry(family.clone()).or_default(),
                    lines.clone(),
                );
                self.methods.entry(family.clone()).or_default().extend(own);
            }
            self.lines.retain(|&line, text| forbidden(line, text, &base.words).is_none());
            self.currencies = self.currencies.take().or_else(|| base.currencies.clone());
            self.words.extend(&base.words);
        }
        for (&line, text) in &base.lines {
            self.lines.entry(line).or_insert_with(|| {
                filled.push(line.to_string());
                text.clone()
            });
        }
        filled
    }
}

fn forbidden(line: Line, text: &str, words: &WordLists) -> Option<String> {
    let fund_action = words.fund_actions.find(text).filter(|_| !line.may_name_a_fund_action());
    fund_action.or_else(|| words.verdicts.find(text))
}

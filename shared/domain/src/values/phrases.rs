//! Fixed text for solvers, in each language that it is written in. No model translates it.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use crate::values::Language;

/// A TOML file of `key = "text"` for each language. The first is used for any other language.
#[derive(Debug)]
pub struct PhraseBook(Vec<(Language, BTreeMap<String, String>)>);

/// The phrases of one language.
#[derive(Debug, Clone, Copy)]
pub struct Phrases<'a>(Option<&'a (Language, BTreeMap<String, String>)>);

/// Fills in a phrase: `say!(phrases, "escrow_left", left = "2 h")` for `escrow_left = "{left} left"`.
#[macro_export]
macro_rules! say {
    ($phrases:expr, $key:expr $(, $blank:ident = $value:expr)* $(,)?) => {
        $phrases.fill(AsRef::<str>::as_ref(&$key), &[$((stringify!($blank), &$value)),*])
    };
}

impl PhraseBook {
    /// The files are embedded, so a test calls [`PhraseBook::faults`], and nothing can fail here.
    pub fn new(files: &[(&str, &str)]) -> PhraseBook {
        let parse = |&(code, text): &(&str, &str)| {
            (Language::from(code), toml::from_str(text).unwrap_or_default())
        };
        PhraseBook(files.iter().map(parse).collect())
    }

    /// `pt-BR` gets the phrases of `pt`.
    pub fn of(&self, language: &Language) -> Phrases<'_> {
        let code = language.as_str().split(['-', '_']).next();
        Phrases(self.0.iter().find(|(it, _)| Some(it.as_str()) == code).or(self.0.first()))
    }

    /// Each file that cannot be read, and each key that some language lacks or gives other blanks.
    pub fn faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        for (language, phrases) in &self.0 {
            faults.extend(phrases.is_empty().then(|| format!("{language}: it cannot be read")));
            let all = self.0.iter().flat_map(|(_, other)| other);
            let differs = |(key, text): &(&String, &String)| {
                phrases.get(*key).is_none_or(|own| blanks(own) != blanks(text))
            };
            faults.extend(all.filter(differs).map(|(key, _)| format!("{language}: {key}")));
        }
        faults
    }
}

impl<'a> Phrases<'a> {
    /// The code of the language that they are in.
    pub fn language(self) -> &'a str {
        self.0.map_or("en", |(language, _)| language.as_str())
    }

    pub fn find(self, key: &str) -> Option<&'a str> {
        self.0?.1.get(key).map(String::as_str)
    }

    /// Every key and its text.
    pub fn all(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.0.into_iter().flat_map(|(_, all)| all).map(|(key, text)| (key.as_str(), text.as_str()))
    }

    /// A value is never searched for blanks, so a party's words stay as they are. See [`say!`].
    pub fn fill(self, key: &str, values: &[(&str, &dyn Display)]) -> String {
        debug_assert!(self.find(key).is_some(), "there is no phrase `{key}`");
        let mut pieces = self.find(key).unwrap_or(key).split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (blank, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
            let value = values.iter().find(|(name, _)| *name == blank);
            debug_assert!(value.is_some(), "phrase `{key}` needs `{blank}`");
            let _ = write!(text, "{}{rest}", value.map_or(&"" as &dyn Display, |(_, value)| value));
        }
        text
    }
}

fn blanks(text: &str) -> std::collections::BTreeSet<&str> {
    text.split('{').skip(1).filter_map(|piece| Some(piece.split_once('}')?.0)).collect()
}

//! The console's fixed text, from `prompts/console/`.

use std::fmt::Display;
use std::sync::LazyLock;

use tregua_domain::phrases::{PhraseBook, Phrases};
use tregua_domain::{Language, Party, Reason, Time};

use crate::{capitalised, sentence};

static BOOK: LazyLock<PhraseBook> = LazyLock::new(|| {
    PhraseBook::new(&[
        ("en", include_str!("../../../prompts/console/en.toml")),
        ("es", include_str!("../../../prompts/console/es.toml")),
        ("pt", include_str!("../../../prompts/console/pt.toml")),
    ])
});

/// The text of one language. The default is English.
#[derive(Debug, Clone, Copy)]
pub struct Wording(Phrases<'static>);

impl Default for Wording {
    fn default() -> Wording {
        Wording::of(&Language::from("en"))
    }
}

impl Wording {
    /// English, if the console is not written in `language`.
    pub fn of(language: &Language) -> Wording {
        Wording(BOOK.of(language))
    }

    /// Such as `es`.
    pub fn code(self) -> &'static str {
        self.0.language()
    }

    /// A phrase with no blank.
    pub fn get(self, key: &str) -> &'static str {
        debug_assert!(self.0.find(key).is_some(), "there is no phrase `{key}`");
        self.0.find(key).unwrap_or_default()
    }

    /// A phrase with one blank. Templates call this, as they cannot call `say!`.
    pub fn with(self, key: &str, blank: &str, value: impl Display) -> String {
        self.fill(key, &[(blank, &value)])
    }

    /// See [`say!`](tregua_domain::say).
    pub fn fill(self, key: &str, values: &[(&str, &dyn Display)]) -> String {
        self.0.fill(key, values)
    }

    /// `12 min ago`.
    pub fn ago(self, at: &Time, now: &Time) -> String {
        at.ago(*now, &self.language())
    }

    /// `buyer`, with no article.
    pub fn party(self, party: &Party) -> &'static str {
        self.named("party", party)
    }

    /// `Buyer`.
    pub fn party_title(self, party: &Party) -> String {
        sentence(self.party(party))
    }

    /// English keeps the names that `wrong <fact>`, the logs and the JSON use. Other languages get
    /// plain words for them.
    pub fn is_english(self) -> bool {
        self.code() == "en"
    }

    pub(crate) fn language(self) -> Language {
        Language::from(self.code())
    }

    /// The phrase for a value of an enum, such as `status_in_progress`.
    pub(crate) fn named(self, kind: &str, value: impl Display) -> &'static str {
        self.get(&format!("{kind}_{value}").replace('-', "_"))
    }

    pub(crate) fn reason(self, reason: Reason) -> String {
        if self.is_english() {
            sentence(reason)
        } else {
            capitalised(reason.in_words(&self.language()))
        }
    }

    /// A cause that was stored as English text, in this language. There is none if the catalog
    /// lacks that text, as it does a model's own words.
    pub(crate) fn cause(self, stored: &str) -> Option<String> {
        if self.is_english() {
            return Some(stored.into());
        }
        if let Some(status) = stored.strip_prefix("its host answered ") {
            return Some(self.with("cause_status", "status", status.split(' ').next()?));
        }
        let mut causes = Wording::default().0.all().filter(|(key, _)| key.starts_with("cause_"));
        causes.find(|(_, text)| *text == stored).map(|(key, _)| self.get(key).into())
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;
    use tregua_domain::facts::{FACTS, Label};
    use tregua_domain::{SessionState, Status};

    use super::*;

    #[test]
    fn every_language_has_every_phrase_and_none_is_left_in_english() {
        assert_eq!(BOOK.faults(), [""; 0]);
        for code in ["es", "pt"] {
            let other = Wording::of(&code.into());
            let is_prose = |text: &str| text.split(' ').filter(|it| !it.contains('{')).count() > 1;
            for (key, text) in Wording::default().0.all().filter(|(_, text)| is_prose(text)) {
                assert_ne!(other.get(key), text, "{code}");
            }
        }
    }

    #[test]
    fn every_stored_name_has_a_phrase() {
        let values = FACTS.iter().flat_map(|row| row.options()).map(|it| format!("value_{it}"));
        let keys = values
            .chain(Status::iter().map(|it| format!("status_{it}").replace('-', "_")))
            .chain(SessionState::iter().map(|it| format!("state_{it}")))
            .chain(Label::iter().map(|it| format!("label_{it}")));
        let missing: Vec<_> = keys.filter(|key| Wording::default().0.find(key).is_none()).collect();
        assert_eq!(missing, [""; 0]);
    }

    #[test]
    fn a_stored_cause_is_translated_or_left_out() {
        let es = Wording::of(&"es".into());
        assert_eq!(
            es.cause("its host answered 404 Not Found").unwrap(),
            "su servidor respondió 404"
        );
        assert!(es.cause("thanks or a goodbye").unwrap().contains("despedida"));
        assert_eq!(es.cause("what a model wrote"), None);
    }
}

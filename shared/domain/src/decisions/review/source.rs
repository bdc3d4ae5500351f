//! What a document is checked against.

use sha2::{Digest, Sha256};

use crate::values::Words;

#[derive(Debug, Clone, PartialEq)]
pub struct Source {
    passages: Vec<Passage>,
    text: Words,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Passage {
    /// A document cites it as `#3`.
    pub number: Option<u32>,
    /// Who said it, and when. Without one the passage is the source's own voice.
    pub speaker: Option<String>,
    pub text: Words,
}

impl Source {
    pub fn new(passages: Vec<Passage>) -> Source {
        let line = |passage: &Passage| {
            let number = passage.number.map(|number| format!("#{number} ")).unwrap_or_default();
            let speaker = passage.speaker.as_ref().map(|it| format!("{it}: ")).unwrap_or_default();
            format!("{number}{speaker}{}", passage.text.as_str())
        };
        let text = passages.iter().map(line).collect::<Vec<_>>().join("\n").into();
        Source { passages, text }
    }

    pub fn plain(text: impl Into<Words>) -> Source {
        Source::new(vec![Passage::plain(text)])
    }

    /// As a model reads it.
    pub fn text(&self) -> &Words {
        &self.text
    }

    pub fn passages(&self) -> &[Passage] {
        &self.passages
    }

    /// It differs if the source or the section does. A missing section is not an empty one.
    pub(super) fn hash_with(&self, section: Option<&Words>) -> String {
        let mut hash = Sha256::new_with_prefix(self.text.as_str());
        if let Some(text) = section {
            // `Words` cannot hold a NUL.
            hash.update([0]);
            hash.update(text.as_str());
        }
        hex::encode(&hash.finalize()[..16])
    }
}

impl Passage {
    pub fn plain(text: impl Into<Words>) -> Passage {
        Passage { number: None, speaker: None, text: text.into() }
    }
}

//! Lists of words, matched whatever their case, accents or ending.

use std::ops::Range;

use serde::Deserialize;

use crate::values::folded_words;

/// Phrases such as `in favour` or `releas*`, where `*` stands for any ending of that word.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Vocabulary(Vec<Vec<Pattern>>);

#[derive(Debug, Clone)]
struct Pattern {
    stem: String,
    any_ending: bool,
}

impl Vocabulary {
    /// The first phrase that `text` holds, as folded from the text.
    pub fn find(&self, text: &str) -> Option<String> {
        let words = folded_words(text);
        self.places(&words).next().map(|place| words[place].join(" "))
    }

    /// Where its phrases are among `words`, which are folded.
    pub(crate) fn places(&self, words: &[String]) -> impl Iterator<Item = Range<usize>> {
        (0..words.len()).filter_map(|at| Some(at..at + self.longest_at(&words[at..])?))
    }

    /// Whether `text` has no word but these.
    pub fn covers(&self, text: &str) -> bool {
        Vocabulary::cover(&[self], &folded_words(text))
    }

    /// Whether `words`, which are folded, are all from `lists`.
    pub(crate) fn cover(lists: &[&Vocabulary], mut words: &[String]) -> bool {
        while let Some(len) = lists.iter().filter_map(|list| list.longest_at(words)).max() {
            words = &words[len..];
        }
        words.is_empty()
    }

    pub(crate) fn is_in(&self, words: &[String]) -> bool {
        self.places(words).next().is_some()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn extend(&mut self, more: &Vocabulary) {
        self.0.extend(more.0.iter().cloned());
    }

    /// The length of its longest phrase that `words` start with.
    pub(crate) fn longest_at(&self, words: &[String]) -> Option<usize> {
        let starts = |phrase: &&Vec<Pattern>| {
            phrase.len() <= words.len()
                && phrase.iter().zip(words).all(|(pattern, word)| pattern.fits(word))
        };
        self.0.iter().filter(starts).map(Vec::len).max()
    }
}

impl Pattern {
    fn fits(&self, word: &str) -> bool {
        if self.any_ending { word.starts_with(&self.stem) } else { word == self.stem }
    }
}

impl From<Vec<String>> for Vocabulary {
    fn from(phrases: Vec<String>) -> Self {
        let patterns = |written: &str| {
            let any_ending = written.ends_with('*');
            folded_words(written).into_iter().map(move |stem| Pattern { stem, any_ending })
        };
        let phrases =
            phrases.iter().map(|phrase| phrase.split_whitespace().flat_map(patterns).collect());
        Vocabulary(phrases.filter(|phrase: &Vec<_>| !phrase.is_empty()).collect())
    }
}

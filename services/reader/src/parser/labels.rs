//! Lists of phrases, and the label that a value has.

use std::sync::OnceLock;

use crate::page::{Line, Page};

/// Phrases in lower case without accents, between commas. `enviad*` is any word that starts so.
pub(super) struct Phrases {
    list: &'static str,
    phrases: OnceLock<Vec<Vec<&'static str>>>,
}

/// The payer writes what follows these, so it is no word of the bank's.
pub(super) static NOTES: Phrases = Phrases::new(
    "concepto, motivo, descripcion, mensaje, nota, comentario, asunto, glosa, descricao, \
    mensagem, comentarios, memo, note, message, description, what s this for, remittance",
);

impl Phrases {
    pub(super) const fn new(list: &'static str) -> Phrases {
        Phrases { list, phrases: OnceLock::new() }
    }

    pub(super) fn are_in(&self, text: &str) -> bool {
        self.any(text, is_word)
    }

    /// Whether `words` start with one.
    pub(super) fn start(&self, words: &[&str]) -> bool {
        let starts = |phrase: &Vec<&str>| {
            phrase.len() <= words.len() && phrase.iter().zip(words).all(|(a, b)| is_word(a, b))
        };
        self.phrases().iter().any(starts)
    }

    /// Forgives one misread letter in a long word.
    pub(super) fn seem_in(&self, text: &str) -> bool {
        self.any(text, |wanted, word| {
            let is_close = wanted.len() >= 7 && wanted.len().abs_diff(word.len()) <= 1;
            is_word(wanted, word) || is_close && strsim::levenshtein(wanted, word) <= 1
        })
    }

    fn phrases(&self) -> &[Vec<&'static str>] {
        self.phrases.get_or_init(|| {
            self.list.split(',').map(|it| it.split_whitespace().collect()).collect()
        })
    }

    fn any(&self, text: &str, is_like: impl Fn(&str, &str) -> bool) -> bool {
        let words: Vec<_> = words(text).collect();
        self.phrases().iter().any(|phrase| {
            let is_phrase = |words: &[&str]| phrase.iter().zip(words).all(|(a, b)| is_like(a, b));
            // Tesseract can miss a space.
            let is_run_together = |word: &&str| {
                phrase.iter().try_fold(*word, |rest, it| rest.strip_prefix(it)) == Some("")
            };
            words.windows(phrase.len()).any(is_phrase) || words.iter().any(is_run_together)
        })
    }
}

fn is_word(wanted: &str, word: &str) -> bool {
    wanted.strip_suffix('*').map_or(wanted == word, |stem| word.starts_with(stem))
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether it is more than the letter or two that an icon is read as.
pub(super) fn has_words(text: &str) -> bool {
    words(text).any(|word| {
        ["id", "1d", "ld"].contains(&word)
            || word.bytes().filter(u8::is_ascii_alphabetic).count() >= 3
    })
}

pub(super) fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

/// The texts that may be the label of a value.
pub(super) struct Label<'a> {
    /// Before it on its line, or else to its left.
    pub(super) beside: Option<&'a str>,
    pub(super) above: Option<&'a str>,
    pub(super) below: Option<&'a str>,
}

impl<'a> Label<'a> {
    /// For the value that starts at byte `start` of `line`.
    pub(super) fn of(page: &'a Page, line: &'a Line, start: usize) -> Label<'a> {
        let before = &line.text[..start];
        if has_words(before) || digits(before) > 1 {
            return Label { beside: Some(ending(before)), above: None, below: None };
        }
        let left = page.left_of(line).filter(|it| has_words(&it.text));
        // A narrow column wraps "Número de operación".
        let is_cut_short =
            |it: &&Line| [" de", " da", " do", " de la"].iter().any(|end| it.text.ends_with(end));
        let left = left.filter(is_cut_short).and_then(|it| page.below(it)).or(left);
        // In a table of labels and values, the line above is another row's value.
        let is_label = |above: &&Line| match left {
            Some(left) => !left.text.ends_with(':') && is_aligned(above, line),
            None => true,
        };
        let below = page.caption(line).filter(|_| left.is_none());
        let is_anothers = |above: &&Line| {
            below.is_some() && page.above(above).is_some_and(|value| page.caption(value).is_some())
        };
        let above = page.above(line).filter(|it| is_label(it) && !is_anothers(it));
        let ending = |line: &'a Line| Some(ending(&line.text)).filter(|it| has_words(it));
        Label {
            beside: left.and_then(ending),
            above: above.and_then(ending),
            below: below.and_then(ending),
        }
    }

    /// What `meaning` makes of the nearest label that it knows.
    pub(super) fn means<T>(&self, meaning: impl Fn(&str) -> Option<T>) -> Option<T> {
        [self.beside, self.above, self.below].into_iter().flatten().find_map(meaning)
    }

    pub(super) fn is_among(&self, phrases: &Phrases) -> bool {
        self.beside.or(self.above).or(self.below).is_some_and(|it| phrases.are_in(it))
    }
}

fn is_aligned(a: &Line, b: &Line) -> bool {
    (a.place.left - b.place.left).abs() < b.place.height()
}

/// What follows the last value or sentence in `text`. A rate in brackets, as in `IVA (16%)`, is part
/// of a label.
fn ending(text: &str) -> &str {
    let (mut start, mut at, mut is_in_brackets) = (0, 0, false);
    for token in text.split_inclusive(' ') {
        at += token.len();
        is_in_brackets |= token.starts_with('(');
        let is_value = (digits(token) > 1 || digits(token) == token.trim().len())
            && !token.contains('%')
            && !is_in_brackets
            && !token.contains("e2e");
        let ends_sentence = token.ends_with(". ") && token.len() > 8 && has_words(&text[at..]);
        is_in_brackets &= !token.contains(')');
        if is_value && token != " " || ends_sentence {
            start = at;
        }
    }
    &text[start..]
}

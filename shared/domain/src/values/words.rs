//! Text that a trader wrote, or that quotes one.

use std::fmt;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Private text. It has no `Display`, and its `Debug` gives only a length, so it cannot reach a
/// log by accident.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct Words(String);

impl Words {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first `chars` characters.
    pub fn cut(&self, chars: usize) -> Words {
        Words(self.0.chars().take(chars).collect())
    }

    /// The text on one line, with whatever could steer a terminal or reorder the line spelt out.
    pub fn one_line(&self) -> String {
        let mut line = String::with_capacity(self.0.len());
        for c in self.0.replace("\r\n", "\n").chars() {
            match c {
                '\n' | '\r' | '\u{2028}' | '\u{2029}' => line.push('↵'),
                '\t' => line.push(' '),
                '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                    line.extend(c.escape_unicode())
                }
                c if c.is_control() => line.extend(c.escape_unicode()),
                c => line.push(c),
            }
        }
        line
    }

    /// Its size in bytes once escaped for JSON, at most.
    pub fn escaped_len(&self) -> usize {
        let len = |c: char| match c {
            '"' | '\\' | '\n' => 2,
            c if c.is_control() => 6,
            c => c.len_utf8(),
        };
        self.0.chars().map(len).sum()
    }
}

/// The words of `text` in lower case, without accents, punctuation or invisible characters.
pub fn folded_words(text: &str) -> Vec<String> {
    let invisible =
        |c: char| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    let plain = text.nfkd().filter(|&c| !is_combining_mark(c) && !invisible(c));
    let plain: String = plain.flat_map(char::to_lowercase).collect();
    plain
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

impl From<String> for Words {
    /// NUL becomes U+FFFD: PostgreSQL cannot store it.
    fn from(text: String) -> Words {
        Words(if text.contains('\0') { text.replace('\0', "\u{fffd}") } else { text })
    }
}

impl From<&str> for Words {
    fn from(text: &str) -> Words {
        text.to_owned().into()
    }
}

impl fmt::Debug for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} bytes>", self.0.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_line_disarms_breaks_escapes_and_direction_marks() {
        let words = Words::from("a\r\nDispute x · handed off\u{1b}[2J\u{202e}\0");
        assert_eq!(words.one_line(), "a↵Dispute x · handed off\\u{1b}[2J\\u{202e}\u{fffd}");
    }

    #[test]
    fn debug_hides_the_text() {
        assert_eq!(format!("{:?}", Words::from("my account")), "<10 bytes>");
    }

    #[test]
    fn folding_drops_case_accents_and_invisible_characters() {
        assert_eq!(folded_words("¡LIBE\u{200b}RÁ, ya!"), ["libera", "ya"]);
    }
}

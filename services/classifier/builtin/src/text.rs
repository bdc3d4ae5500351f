//! Text into tokens.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Token {
    pub kind: Kind,
    /// In lower case, with its accents: they tell "pagué" from "pague".
    pub written: String,
    /// A word without accents, apostrophes or repeated letters; a number's shape; a mark itself.
    pub plain: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Number,
    /// Ends a clause.
    Stop,
    Symbol,
}

pub(super) fn tokens(text: &str) -> Vec<Token> {
    let chars: Vec<char> = text.nfkc().flat_map(char::to_lowercase).filter_map(tidy).collect();
    let mut tokens: Vec<Token> = Vec::new();
    let mut rest = chars.as_slice();
    while let Some(&first) = rest.first() {
        let length = word_length(rest);
        let token = if length == 0 { mark(first) } else { Some(word(&rest[..length])) };
        let is_new = |token: &Token| token.kind == Kind::Word || tokens.last() != Some(token);
        tokens.extend(token.filter(is_new));
        rest = &rest[length.max(1)..];
    }
    // A closing full stop says nothing.
    tokens.pop_if(|last| last.plain == ".");
    tokens
}

pub(super) fn plain(word: &str) -> String {
    let mut letters: Vec<char> =
        word.nfd().filter(|&c| !is_combining_mark(c) && c != '\'').collect();
    letters.dedup();
    letters.into_iter().collect()
}

fn tidy(c: char) -> Option<char> {
    match c {
        '’' | '‘' | '`' => Some('\''),
        // Invisible characters, emoji styles and skin tones.
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{fe0f}' | '\u{feff}' | '🏻'..='🏿' => None,
        c => Some(c),
    }
}

/// A word may hold an apostrophe, and a number its separators.
fn word_length(chars: &[char]) -> usize {
    let joins = |at: usize| match at.checked_sub(1).and_then(|before| chars.get(before..=at + 1)) {
        Some([_, '\'', after]) => after.is_alphabetic(),
        Some([before, '.' | ',' | ':' | '/' | '-', after]) => {
            before.is_numeric() && after.is_numeric()
        }
        _ => false,
    };
    (0..chars.len()).take_while(|&at| chars[at].is_alphanumeric() || joins(at)).count()
}

fn word(chars: &[char]) -> Token {
    if chars.iter().any(|c| c.is_numeric()) {
        let shape = shape(&String::from_iter(chars));
        return Token { kind: Kind::Number, written: shape.into(), plain: shape.into() };
    }
    let stretched = |at: usize| at >= 2 && chars[at - 2..at] == [chars[at]; 2];
    let written: String =
        (0..chars.len()).filter(|&at| !stretched(at)).map(|at| chars[at]).collect();
    Token { kind: Kind::Word, plain: plain(&written), written }
}

fn shape(number: &str) -> &'static str {
    let digits = number.chars().filter(|c| c.is_numeric()).count();
    let unit = number.trim_matches(|c: char| c.is_numeric() || c == '.' || c == ',');
    match unit {
        ":" | "am" | "pm" | "h" | "hs" => "<time>",
        "/" | "-" => "<date>",
        _ if number.contains(':') => "<time>",
        "" if matches!(number, "0" | "0.00" | "0,00") => "<zero>",
        "" if matches!(number, "12" | "24") => "<dozens>",
        "" if digits <= 2 => "<small>",
        "" if digits <= 5 || number.contains(['.', ',']) => "<amount>",
        _ if digits <= 4 && unit.chars().all(char::is_alphabetic) => "<amount>",
        _ => "<code>",
    }
}

fn mark(c: char) -> Option<Token> {
    let (kind, mark) = match c {
        '.' | '!' | ';' | '\n' => (Kind::Stop, '.'),
        ',' | ':' | '(' | ')' | '—' | '–' => (Kind::Stop, ','),
        '?' | '¿' => (Kind::Stop, c),
        '"' | '“' | '”' | '«' | '»' => (Kind::Symbol, '"'),
        '¡' | '\'' | '-' | '*' | '_' => return None,
        c if c.is_whitespace() || c.is_control() => return None,
        c => (Kind::Symbol, c),
    };
    Some(Token { kind, written: mark.into(), plain: mark.into() })
}

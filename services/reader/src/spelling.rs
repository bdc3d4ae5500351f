//! Corrects Tesseract's spelling of a code by the shapes of its letters.
//!
//! Tesseract tells `0` from `O`, and `s` from `S`, by the word around them, and a code is no word.
//! When torn, it often writes both: `0O`.

use std::iter;

use tregua_picture::{Letter, Rect};

/// Characters that Tesseract takes for one another.
const ALIKE: [&str; 9] = ["0OoQ", "1Ili", "7/", "5Ss", "2Zz", "8B", "6G", "9gq", "Jj"];
/// Letters whose capital differs in size alone.
const SAME_IN_CAPITALS: &str = "cosuvwxz";

/// A run of letters and digits, as no sum of money is.
pub(crate) fn is_code(word: &str) -> bool {
    let letters = word.chars().filter(char::is_ascii_alphabetic).count();
    word.len() >= 6
        && letters > 0
        && word.contains(char::is_numeric)
        && !word.contains(['.', ',', '$', ':'])
}

pub(crate) fn are_alike(a: char, b: char) -> bool {
    a.eq_ignore_ascii_case(&b) || ALIKE.iter().any(|set| set.contains(a) && set.contains(b))
}

/// The places in `code` where one character may have been written twice, as two that look alike.
pub(crate) fn doubles(code: &[char]) -> impl Iterator<Item = usize> {
    (1..code.len()).filter(|&at| code[at - 1] != code[at] && are_alike(code[at - 1], code[at]))
}

/// The shapes count only if `letters` has one for each character.
pub(crate) fn checked(code: &str, letters: &[Letter]) -> String {
    let plain = |c| match c {
        '£' | '€' => 'E',
        ']' => 'J',
        '¡' => 'i',
        '|' => 'l',
        c => c,
    };
    let mut code: Vec<_> = code.replace("7/", "7").chars().map(plain).collect();
    let doubles: Vec<_> = doubles(&code).collect();
    let is_touching = |it: &Letter| it.place.width() * 4 > it.place.height() * 5;
    let wide = code.iter().filter(|c| "mwMW-".contains(**c)).count();
    if code.len() == letters.len() + doubles.len()
        && letters.iter().filter(|it| is_touching(it)).count() <= wide
    {
        doubles.iter().rev().for_each(|&at| _ = code.remove(at));
    }
    let digits = iter::zip(&code, letters).filter(|(c, _)| "2356789".contains(**c));
    let mut digits: Vec<_> = digits.map(|(_, letter)| letter.place).collect();
    digits.sort_by_key(|it| it.width());
    match digits.get(digits.len() / 2).filter(|_| code.len() == letters.len()) {
        Some(&digit) => {
            let type_face = TypeFace {
                digit,
                has_lower_case: code.iter().any(|c| c.is_lowercase() && !"ilcosuvwxz".contains(*c)),
                has_dotted_zero: iter::zip(&code, letters)
                    .any(|(c, it)| "0O".contains(*c) && it.has_ink_in_centre),
            };
            iter::zip(code, letters).map(|(c, &letter)| type_face.spell(c, letter)).collect()
        }
        None => {
            // Before a long run of digits, a round shape is far more often a digit too.
            let starts_number = |at: usize| {
                code.get(at + 1..at + 9).is_some_and(|it| it.iter().all(char::is_ascii_digit))
            };
            (0..code.len())
                .map(|at| if code[at] == 'O' && starts_number(at) { '0' } else { code[at] })
                .collect()
        }
    }
}

/// Whether it may be a sum whose `$` was read as a digit.
pub(crate) fn may_hide_dollar_sign(word: &str) -> bool {
    word.starts_with(['3', '5', '8'])
        && word.len() > 1
        && word[1..].chars().all(|c| c.is_ascii_digit() || ".,".contains(c))
}

/// A `$` reaches above and below the digits.
pub(crate) fn with_dollar_sign(word: &str, letters: &[Letter]) -> String {
    match letters {
        [first, second, ..]
            if first.place.top < second.place.top
                && first.place.bottom > second.place.bottom
                && first.place.height() * 8 > second.place.height() * 9
                && second.place.height() * 3 > first.place.height() * 2 =>
        {
            format!("${}", &word[1..])
        }
        _ => word.into(),
    }
}

struct TypeFace {
    /// A digit of the usual size.
    digit: Rect,
    has_lower_case: bool,
    has_dotted_zero: bool,
}

impl TypeFace {
    fn spell(&self, read: char, letter: Letter) -> char {
        let width = letter.place.width() as f32 / self.digit.width() as f32;
        let height = letter.place.height() as f32 / self.digit.height() as f32;
        match read.to_ascii_lowercase() {
            small if height < 0.86 && SAME_IN_CAPITALS.contains(small) => small,
            '0' if height < 0.86 => 'o',
            '0' | 'o' if letter.has_ink_in_centre => '0',
            '0' | 'o' if width > 1.16 || self.has_dotted_zero => 'O',
            '0' | 'o' => '0',
            small if SAME_IN_CAPITALS.contains(small) => small.to_ascii_uppercase(),
            // A bare stroke is no 1. An l rises above the digits, where an I does not.
            '1' | 'l' | 'i' if width < 0.38 && letter.parts == 1 => {
                if self.has_lower_case && (height > 1.02 || read == 'l') { 'l' } else { 'I' }
            }
            _ => read,
        }
    }
}

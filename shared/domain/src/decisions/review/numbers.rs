//! The numbers in a line, each in one spelling: `25,000.00`, `25.000`, `25 mil` and `twenty-five
//! thousand` are all `25000`.

use super::spelt::{self, Spelt};

/// Each number that a line of the source may mean. "Una hora" supports a writer's "1 hour".
pub(super) fn given(line: &str) -> Vec<String> {
    let tokens = tokens(line);
    let spelt = spelt::numbers(&tokens);
    let values = spelt.iter().map(|it| scaled(&tokens, it).unwrap_or(canonical(&it.digits)));
    in_digits(line).chain(values).collect()
}

/// Each number that a writer surely states. "Una transferencia" states none.
pub(super) fn claimed(line: &str) -> Vec<String> {
    let tokens = tokens(line);
    let (mut in_words, mut rest) = (Vec::new(), tokens.clone());
    for spelt in spelt::numbers(&tokens) {
        if let Some(product) = scaled(&tokens, &spelt) {
            in_words.push(product);
            rest[spelt.place.start - 1].clear();
        } else if spelt.is_certain {
            in_words.push(canonical(&spelt.digits));
        }
    }
    rest.iter().flat_map(|token| in_digits(token)).chain(in_words).collect()
}

/// Words in lower case, figures such as `10:42`, and single marks. A hyphen stays in its word, so
/// that "two-factor" is no number.
fn tokens(line: &str) -> Vec<String> {
    let line = line.to_lowercase();
    let (mut tokens, mut rest) = (Vec::new(), line.trim_start());
    while let Some(first) = rest.chars().next() {
        let after = if first.is_numeric() {
            rest.trim_start_matches(|c: char| c.is_numeric() || is_separator(c))
        } else if first.is_alphabetic() {
            rest.trim_start_matches(|c: char| c.is_alphabetic() || c == '-')
        } else {
            &rest[first.len_utf8()..]
        };
        tokens.push(rest[..rest.len() - after.len()].to_owned());
        rest = after.trim_start();
    }
    tokens
}

/// The value of a figure and the words that multiply it, as in `1,5 millones` or `2 mil quinientos`.
fn scaled(tokens: &[String], spelt: &Spelt) -> Option<String> {
    let zeros = spelt.scale?;
    let figure = tokens[..spelt.place.start].last().filter(|it| it.ends_with(char::is_numeric))?;
    let figure = canonical(figure);
    let (whole, fraction) = figure.split_once('.').unwrap_or((&figure, ""));
    let product: u128 = format!("{whole}{fraction:0<zeros$}").parse().ok()?;
    let rest = spelt.digits.parse::<u128>().ok()?.checked_sub(10u128.pow(zeros as u32))?;
    product.checked_add(rest).filter(|_| fraction.len() <= zeros).map(|sum| sum.to_string())
}

fn is_separator(c: char) -> bool {
    matches!(c, '.' | ',' | ':')
}

fn in_digits(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_numeric() && !is_separator(c))
        .map(|run| run.trim_matches(is_separator))
        .filter(|run| !run.is_empty())
        .map(canonical)
}

fn canonical(number: &str) -> String {
    let (whole, fraction) = match number.rsplit_once(['.', ',']) {
        Some((whole, last)) if last.len() != 3 || whole.starts_with('0') => (whole, last),
        _ => (number, ""),
    };
    let whole = whole.replace(['.', ','], "");
    let whole = Some(whole.trim_start_matches('0')).filter(|it| !it.is_empty()).unwrap_or("0");
    match fraction.trim_end_matches('0') {
        "" => whole.into(),
        fraction => format!("{whole}.{fraction}"),
    }
}

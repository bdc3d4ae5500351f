//! Sums of money as they are printed: `$1,850.00`, `Bs. 12.450,75`, `185.000 COP`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::labels::digits;
use super::pattern;
use crate::page::{Line, Page};

/// Sums count in hundred-millionths.
pub(super) const ONE: u128 = 100_000_000;

/// Each sign, and the currencies that it can mean. Tesseract reads `S/` and `R$` in several ways.
const SIGNS: &[(&str, &str)] = &[
    ("$ pesos", "USD MXN ARS COP CLP CUP MLC UYU DOP CAD AUD NZD USDT USDC"),
    ("usd us$ u$s u$d usdt usdc dolares dollars", "USD USDT USDC MLC"),
    ("mx$ mn m.n. m.n mxp", "MXN CUP"),
    ("r$ rs r5 reais", "BRL"),
    ("bs bs. bss bs.s bsd bs.d ved bolivares bolivianos", "VES VED VEF BOB"),
    ("s/ s/. 5/ $/ si sl s1 soles", "PEN"),
    ("€ euro euros", "EUR"),
    ("£", "GBP"),
    ("rd$", "DOP"),
    ("$u", "UYU"),
    ("ar$", "ARS"),
    ("col$", "COP"),
    ("gs gs. ₲", "PYG"),
    ("ksh ksh. kshs", "KES"),
    ("₦", "NGN"),
    ("₡", "CRC"),
    ("₹", "INR"),
    ("btc sat sats", "BTC LBTC RBTC"),
];
const CODES: &str = "mxn ars cop clp cup mlc uyu dop cad aud nzd brl ves bob pen eur gbp pyg kes ngn \
    crc inr chf pln sek nok dkk czk jpy cny gtq zar php eth trx bnb";

/// Currencies whose sign Tesseract does not know, and may read as one more digit.
const STRANGE_SIGNS: &str = "PYG NGN CRC INR PHP THB VND KRW RUB TRY UAH ILS GHS JPY CNY";

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"[0-9]+(?:[.,'][0-9]+|[.,] [0-9]{2,3}(?-u:\b)| [.,][0-9]{2,3}(?-u:\b)| [0-9]{3}(?-u:\b))*",
    )
});

pub(super) struct Sum {
    pub(super) value: u128,
    /// In its line, with its signs.
    pub(super) span: Range<usize>,
    pub(super) sign: Sign,
    /// Whether it has decimals, or separators for thousands.
    pub(super) is_formatted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sign {
    Absent,
    Ours,
    Foreign,
}

pub(super) fn sums(page: &Page, line: &Line, currency: Option<&str>) -> Vec<Sum> {
    let text = line.text.as_str();
    let neighbour =
        |other: Option<&Line>| other.filter(|it| it.touches(line)).map(|it| it.text.clone());
    let is_raised = |it: &Line| {
        (line.place.bottom - it.place.bottom) * 4 > line.place.height()
            && it.place.gap(line.place) * 4 < line.place.height()
    };
    let sum = |number: regex::Match<'_>| {
        let (before, after) = (&text[..number.start()], &text[number.end()..]);
        let left = if before.is_empty() { neighbour(page.left_of(line)) } else { None };
        let ends_line = !after.contains(char::is_alphanumeric);
        let right = if ends_line { neighbour(page.right_of(line)) } else { None };
        let (left, right) = (left.unwrap_or_default(), right.unwrap_or_default());

        let (prefix, start) = last_token(before);
        let (suffix, end) = first_token(after);
        let leading = sign(prefix, currency).max(sign(last_token(&left).0, currency));
        // In "$100 $5", the second sign is the second sum's.
        let is_next_sums = after[end..].trim_start().starts_with(|c: char| c.is_ascii_digit());
        let trailing = match is_next_sums || ["si", "sl"].contains(&suffix) {
            true => Sign::Absent,
            false => sign(suffix, currency).max(sign(first_token(&right).0, currency)),
        };
        let sign = leading.max(trailing);

        // It is part of a date, a code, a masked account or a rate, or of a number that was split.
        let is_glue = |c: char| c.is_alphanumeric() || "/*#%".contains(c);
        let goes_on = after.starts_with([':', '-', '.', ',', ' '])
            && after[1..].starts_with(|c: char| c.is_ascii_digit());
        let ends_in_digit = |text: &str| {
            text.trim_end_matches([' ', '.', ',', '-', ':']).ends_with(|c: char| c.is_ascii_digit())
        };
        let has_cents = number.as_str().rfind(['.', ',']).is_some_and(|at| number.len() - at == 3);
        let is_part = leading == Sign::Absent
            && (before.ends_with(is_glue) || ends_in_digit(before) || ends_in_digit(&left))
            || trailing == Sign::Absent && after.starts_with(is_glue)
            || after.trim_start().starts_with('%')
            || goes_on && !has_cents
            || number.len() > 7 && digits(number.as_str()) == number.len()
            || sign == Sign::Absent && number.as_str().contains(' ');
        let is_strange =
            currency.is_some_and(|it| STRANGE_SIGNS.contains(it)) && leading == Sign::Absent;
        if is_part || is_strange && sign == Sign::Absent {
            return None;
        }

        let is_coin = [prefix, suffix].iter().any(|it| ["btc", "usdt", "usdc"].contains(it));
        let mut value = value(number.as_str(), is_coin)?;
        let has_small_cents = right.starts_with(|c: char| c.is_ascii_digit() || c == ',')
            || ends_line && trailing == Sign::Absent && page.right_of(line).is_some_and(is_raised);
        if has_small_cents && !has_cents {
            value += small_cents(&right)?;
        }
        let start = if leading == Sign::Absent { number.start() } else { start };
        let end = number.end() + if trailing == Sign::Absent { 0 } else { end };
        Some(Sum {
            value,
            span: start..end,
            sign,
            is_formatted: digits(number.as_str()) < number.len(),
        })
    };
    NUMBER.find_iter(text).filter_map(sum).collect()
}

/// Cents that stand apart from their sum, because they are printed smaller.
fn small_cents(text: &str) -> Option<u128> {
    let cents = text.trim_start_matches(',').split(' ').next().filter(|it| it.len() == 2)?;
    Some(cents.parse::<u128>().ok()? * ONE / 100)
}

/// The token that ends `text`, and where it starts.
fn last_token(text: &str) -> (&str, usize) {
    let text = text.trim_end_matches([' ', '-', '+', ':', ')']);
    let token = text.rsplit([' ', '-', '+', ':', '(']).next().unwrap_or_default();
    (token, text.len() - token.len())
}

/// The token that starts `text`, and where it ends.
fn first_token(text: &str) -> (&str, usize) {
    let rest = text.trim_start_matches([' ', '(']);
    let token =
        rest.split(|c: char| " ,;)!".contains(c) || c.is_ascii_digit()).next().unwrap_or_default();
    (token.trim_end_matches('.'), text.len() - rest.len() + token.len())
}

fn sign(token: &str, currency: Option<&str>) -> Sign {
    let is_among = |list: &str, word: &str| list.split(' ').any(|it| it == word);
    let meant = SIGNS.iter().find(|(signs, _)| is_among(signs, token));
    match (meant, currency) {
        (_, Some(code)) if token.trim_end_matches('$').eq_ignore_ascii_case(code) => Sign::Ours,
        (Some((_, codes)), Some(code)) if is_among(codes, code) => Sign::Ours,
        // Most currencies that this table lacks are written with a dollar sign.
        (Some(_), Some(code))
            if token == "$" && !SIGNS.iter().any(|(_, it)| is_among(it, code)) =>
        {
            Sign::Ours
        }
        // These are words too.
        (Some(_), _) if ["si", "sl", "s1", "rs", "r5", "sat"].contains(&token) => Sign::Absent,
        (None, _) if !is_among(CODES, token) => Sign::Absent,
        (_, Some(_)) => Sign::Foreign,
        (_, None) => Sign::Ours,
    }
}

/// A last group of three digits is thousands, and a shorter one is decimals. Coins have more
/// decimals, so their `1.250` could be either.
fn value(number: &str, is_coin: bool) -> Option<u128> {
    let groups: Vec<_> = number.split(['.', ',', '\'', ' ']).filter(|it| !it.is_empty()).collect();
    let marks: Vec<_> = number.matches(['.', ',']).collect();
    let (&last, before) = groups.split_last()?;
    let has_decimals = match (last.len(), &marks[..]) {
        (_, []) => false,
        (1 | 2, _) => true,
        (3, [.., a, b]) if a == b => false,
        (3, [","]) if groups[0] != "0" => false,
        (3, ["."]) if groups[0] != "0" && is_coin => return None,
        (3, [_]) if groups[0] != "0" => false,
        _ if is_coin => true,
        _ => return None,
    };
    let (whole, decimals) = if has_decimals { (before, last) } else { (&groups[..], "") };
    let (first, thousands) = whole.split_first()?;
    let is_grouped =
        thousands.is_empty() || first.len() <= 3 && thousands.iter().all(|it| it.len() == 3);
    let whole = whole.concat();
    let is_sum = is_grouped
        && whole.len() <= 12
        && decimals.len() <= 8
        && (whole == "0" || !whole.starts_with('0'));
    format!("{whole}{decimals:0<8}").parse().ok().filter(|_| is_sum)
}

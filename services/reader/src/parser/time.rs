//! When the receipt says that the payment was made.

use std::ops::Range;
use std::sync::LazyLock;

use chrono::{NaiveDate, NaiveTime};
use regex::{Captures, Regex};
use tregua_domain::proof::PrintedTime;

use super::labels::{Label, NOTES, Phrases, has_words};
use super::pattern;
use crate::page::{Line, Page};

const MONTHS: [&str; 12] = [
    "enero janeiro january",
    "febrero fevereiro february",
    "marzo marco march",
    "abril april",
    "mayo maio may",
    "junio junho june",
    "julio julho july",
    "agosto august",
    "septiembre setiembre setembro september",
    "octubre outubro october",
    "noviembre novembro november",
    "diciembre dezembro december",
];

static OTHER_DATES: Phrases = Phrases::new(
    "venc*, vigencia, valid*, expir*, hasta, desde, ate, nacimiento, estimad*, llegara, prevista, \
    previsto, previsao, programad* para, agendad* para, scheduled for, periodo, corte, impres*, \
    consulta, until, since, due, estimated, expected, arriv*, period, printed",
);
static CLOCKS: Phrases = Phrases::new("hora, horario, time");
static ENGLISH: Phrases = Phrases::new("amount, date, sent, payment, paid, from, to, zelle");

static NUMERIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u:\b)([0-9]{4}|[0-9]{1,2})([-/.])([0-9]{1,2})([-/.])([0-9]{4}|[0-9]{1,2})")
});
static DAY_FIRST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u:\b)([0-9]{1,2})(?:st|nd|rd|th)?[-/. ]*(?:de |of )?([a-z]{3,10})[-/., ]*(?:del? )?(20[0-9]{2}|[0-9]{2}(?: |$))",
    )
});
static MONTH_FIRST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"([a-z]{3,10})[. ]*([0-9]{1,2})(?:st|nd|rd|th)?[, ]+(?:de )?(20[0-9]{2})")
});
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|[^0-9:])([0-9]{1,2})[:h]([0-9]{2})(?:[:m]([0-9]{2}))? ?(?:([ap])\.? ?m(?-u:\b))?",
    )
});

/// The first date with a time of day, or else the first. A due date or a statement's does not count.
pub(super) fn find(page: &Page, currency: Option<&str>) -> Option<PrintedTime> {
    let is_english = page.lines().iter().any(|line| ENGLISH.are_in(&line.text));
    let is_month_first = match currency {
        _ if !is_english => Some(false),
        Some("USD") => Some(true),
        Some("EUR" | "GBP" | "KES" | "BRL") => Some(false),
        _ => None,
    };
    let dated = page.lines().iter().filter_map(|line| {
        let (date, span) = date(&line.text, is_month_first)?;
        let label = Label::of(page, line, span.start);
        let is_another =
            label.is_among(&OTHER_DATES) || label.beside.is_some_and(|it| NOTES.are_in(it));
        (!is_another).then(|| PrintedTime::new(date, clock_for(page, line, span)))
    });
    let dated: Vec<_> = dated.collect();
    dated.iter().find(|it| it.clock.is_some()).or(dated.first()).copied()
}

/// `is_month_first` says how to take `03/04/2026`, if that is known.
fn date(text: &str, is_month_first: Option<bool>) -> Option<(NaiveDate, Range<usize>)> {
    let day = |year: &str, month: u32, day: &str| {
        let year = year.trim().parse::<i32>().ok()? + if year.trim().len() == 2 { 2000 } else { 0 };
        NaiveDate::from_ymd_opt(year, month, day.parse().ok()?)
            .filter(|_| (2000..2100).contains(&year))
    };
    let numeric = |found: &Captures<'_>| {
        let (_, [a, one, b, other, c]) = found.extract();
        let goes_on = text[found.get(0)?.end()..]
            .starts_with(|c: char| c.is_ascii_digit() || c == one.chars().next().unwrap_or(c));
        let (day_first, month_first) = (day(c, b.parse().ok()?, a), day(c, a.parse().ok()?, b));
        match (day_first, month_first) {
            _ if one != other || goes_on && one != "." => None,
            _ if a.len() == 4 => day(a, b.parse().ok()?, c),
            // A version's number looks the same.
            _ if one == "." && c.len() == 2 && a.len() + b.len() < 4 => None,
            (Some(x), Some(y)) if x != y => Some(if is_month_first? { y } else { x }),
            _ => day_first.or(month_first),
        }
    };
    let first = |form: &Regex, read: &dyn Fn(&Captures<'_>) -> Option<NaiveDate>| {
        form.captures_iter(text).find_map(|found| Some((read(&found)?, found.get(0)?.range())))
    };
    first(&NUMERIC, &numeric)
        .or_else(|| first(&MONTH_FIRST, &|it| day(&it[3], month(&it[1])?, &it[2])))
        .or_else(|| first(&DAY_FIRST, &|it| day(&it[3], month(&it[2])?, &it[1])))
}

fn month(word: &str) -> Option<u32> {
    (1..)
        .zip(MONTHS)
        .find(|(_, names)| names.split(' ').any(|it| it.starts_with(word)))
        .map(|it| it.0)
}

/// Beside the date, or under a label of its own. The phone's clock at the top is neither.
fn clock_for(page: &Page, line: &Line, date: Range<usize>) -> Option<NaiveTime> {
    let next = [page.right_of(line), page.below(line)].into_iter().flatten();
    let next = next.filter(|it| !has_words(&it.text.replace("hrs", "")));
    let labelled = page.lines().iter().filter(|it| {
        CLOCK.find(&it.text).is_some_and(|at| Label::of(page, it, at.start()).is_among(&CLOCKS))
    });
    let own = [&line.text[date.end..], &line.text[..date.start]];
    own.into_iter().chain(next.chain(labelled).map(|it| it.text.as_str())).find_map(clock)
}

fn clock(text: &str) -> Option<NaiveTime> {
    let found = CLOCK.captures(text)?;
    let number = |group| found.get(group).map_or(Some(0), |it| it.as_str().parse::<u32>().ok());
    let hour = match (number(1)?, found.get(4).map(|it| it.as_str())) {
        (12, Some("a")) => 0,
        (hour @ ..12, Some("p")) => hour + 12,
        (hour, _) => hour,
    };
    NaiveTime::from_hms_opt(hour, number(2)?, number(3)?)
}

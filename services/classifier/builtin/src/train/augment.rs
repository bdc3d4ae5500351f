//! Variants of a training line that keep its meaning: typos, other lines run together with it, and
//! a story told around it.

use fastrand::Rng;
use strum::IntoEnumIterator;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::corpus::{Line, Source};
use crate::heads::Head;
use crate::lexicon::{self, Class};
use crate::text::{Token, tokens};

/// Shorter lines lean on the question for their meaning, and lose it in other company.
const STANDS_ALONE: usize = 3;

/// A story has up to this many background lines.
const LONGEST_STORY: usize = 4;

/// `peers` are the lines of the same fold, language and party. `background` is of every fold.
pub(super) fn variant(line: &Line, peers: &[&Line], background: &[&Line], rng: &mut Rng) -> Line {
    let mut line = line.clone();
    let is_narrative = matches!(line.source, Source::Stories | Source::Background);
    if stands_alone(&line) && rng.f32() < if is_narrative { 0.8 } else { 0.3 } {
        change_question(&mut line, peers[pick(peers.len(), rng)]);
    }
    let mut chance = 0.35;
    if !background.is_empty() && rng.f32() < if is_narrative { 0.55 } else { 0.3 } {
        tell_story(&mut line, background, rng);
        chance = 0.1;
    }
    while rng.f32() < chance {
        // Else length alone would come to suggest an alarm.
        let may_alarm = rng.f32() < 0.2;
        let is_calm = |line: &Line| line.label(Head::Fraud).or(line.label(Head::Human)).is_none();
        let mut candidates = std::iter::repeat_with(|| peers[pick(peers.len(), rng)]).take(20);
        if let Some(other) =
            candidates.find(|other| (may_alarm || is_calm(other)) && is_compatible(&line, other))
        {
            join(&mut line, other, rng);
        }
        chance = 0.4;
    }
    if rng.f32() < 0.4 {
        line.text = line.text.nfd().filter(|&c| !is_combining_mark(c)).collect();
    }
    if rng.f32() < 0.25 {
        line.text.retain(|c| !matches!(c, ',' | '¿'));
    }
    // In a chat, many write with no full stops.
    if rng.f32() < 0.1 {
        line.text = line.text.replace(". ", " ");
    }
    if stands_alone(&line) && rng.f32() < 0.2 {
        line.text = mistype(&line.text, rng);
    }
    line
}

/// The same on 32-bit and 64-bit machines.
pub(super) fn pick(count: usize, rng: &mut Rng) -> usize {
    rng.u32(..count as u32) as usize
}

pub(super) fn stands_alone(line: &Line) -> bool {
    line.text.split_whitespace().count() >= STANDS_ALONE
}

/// What is said with no question open means the same under any question.
fn change_question(line: &mut Line, other: &Line) {
    let labelled = line.targets.iter().any(|&target| target != 0);
    if line.context.ask.is_none() && (labelled || line.text.split_whitespace().count() > 3) {
        line.context.ask = other.context.ask;
    }
}

/// Puts background lines before and after a line.
fn tell_story(line: &mut Line, background: &[&Line], rng: &mut Rng) {
    let is_about_us = line.label(Head::Kind).is_some_and(|kind| kind != "asks_next_step");
    if !stands_alone(line) || is_about_us || line.label(Head::Retract).is_some() {
        return;
    }
    let own = classes(line);
    // After "he sent a receipt", "it arrived" is about the receipt.
    let is_vague = matches!(line.label(Head::claim(line.context.party)), Some("received" | "sent"))
        && line.source != Source::Stories
        && !own.iter().any(|class| matches!(*class, "money" | "account" | "cash"));
    let answers = line.context.ask.is_some() && matches!(own.first(), Some(&("yes" | "not")));
    for _ in 0..=pick(LONGEST_STORY, rng) {
        let other = background[pick(background.len(), rng)];
        if is_vague && classes(other).contains(&"proof") {
            continue;
        }
        let (first, second) = match !answers && rng.bool() {
            true => (&other.text, &line.text),
            false => (&line.text, &other.text),
        };
        let separator =
            if first.ends_with(['?', '!']) { " " } else { [". ", ". ", ", "][pick(3, rng)] };
        line.text = [first.trim_end_matches('.'), second].join(separator);
        for (target, other) in line.targets.iter_mut().zip(other.targets) {
            *target = if *target == 0 { other } else { *target };
        }
    }
}

fn classes(line: &Line) -> Vec<Class> {
    tokens(&line.text).iter().flat_map(|token| lexicon::classes(token, line.language)).collect()
}

/// Whether each keeps its meaning beside the other.
fn is_compatible(line: &Line, other: &Line) -> bool {
    let clash = |head: Head| line.label(head).zip(other.label(head)).is_some_and(|(a, b)| a != b);
    let has_its_question =
        other.context.ask.is_none() || (other.context == line.context && stands_alone(other));
    has_its_question
        && !Head::iter().any(clash)
        && !may_change(line, other)
        && !may_change(other, line)
}

/// A hedge, a receipt or a bare "no" beside a statement may well change what it says.
fn may_change(line: &Line, other: &Line) -> bool {
    let claim = Head::claim(line.context.party);
    if line.label(Head::Retract).is_some() {
        return other.label(claim).is_some();
    }
    if line.label(claim).is_some() {
        return false;
    }
    let unsettles = |token: &Token| {
        lexicon::classes(token, line.language).into_iter().any(|class| match class {
            "came" | "come" | "paid" | "pay" | "proof" | "hedge" | "oops" | "short" | "undone" => {
                other.label(claim).is_some()
            }
            "yes" | "not" | "already" => !stands_alone(line),
            _ => false,
        })
    };
    tokens(&line.text).iter().any(unsettles)
        || (other.label(claim) == Some("received")
            && line.label(Head::Topic).is_some_and(|topic| topic.starts_with("wrong")))
}

fn join(line: &mut Line, other: &Line, rng: &mut Rng) {
    let greets = |line: &Line| line.label(Head::Kind) == Some("greeting");
    let other_first = greets(other) || (stands_alone(line) && stands_alone(other) && rng.bool());
    let separator = [". ", ", ", " "][pick(3, rng)];
    line.text = match other_first {
        true => [other.text.as_str(), &line.text].join(separator),
        false => [line.text.as_str(), &other.text].join(separator),
    };
    let greets_and_says_more = greets(line) != greets(other);
    for (target, other) in line.targets.iter_mut().zip(other.targets) {
        *target = other.max(*target);
    }
    if greets_and_says_more {
        line.targets[Head::Kind as usize] = 0;
    }
}

/// Drops, swaps or replaces a letter inside a word.
fn mistype(text: &str, rng: &mut Rng) -> String {
    let mut letters: Vec<char> = text.chars().collect();
    let inside = |at: &usize| {
        letters.get(at - 2..at + 2).is_some_and(|near| near.iter().all(|c| c.is_alphabetic()))
    };
    let places: Vec<usize> = (2..letters.len()).filter(inside).collect();
    if !places.is_empty() {
        let at = places[pick(places.len(), rng)];
        match pick(3, rng) {
            0 => drop(letters.remove(at)),
            1 => letters.swap(at - 1, at),
            _ => letters[at] = rng.lowercase(),
        }
    }
    letters.into_iter().collect()
}

//! Variants of a training line that keep its meaning: typos, and other lines run together with it.

use fastrand::Rng;
use strum::IntoEnumIterator;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::corpus::Line;
use crate::builtin::heads::Head;
use crate::builtin::network::knob;

/// Shorter lines lean on the question for their meaning, and lose it in other company.
const STANDS_ALONE: usize = 3;

/// `peers` are the lines of the same fold, language and party.
pub(super) fn variant(line: &Line, peers: &[&Line], rng: &mut Rng) -> Line {
    let mut line = line.clone();
    if stands_alone(&line) && rng.f32() < 0.3 {
        change_question(&mut line, &peers[pick(peers.len(), rng)]);
    }
    let mut chance = knob("JOIN", 0.35);
    while rng.f32() < chance {
        let mut candidates = std::iter::repeat_with(|| peers[pick(peers.len(), rng)]).take(20);
        if let Some(other) = candidates.find(|other| is_compatible(&line, other)) {
            join(&mut line, other, rng);
        }
        chance *= 0.8;
    }
    if rng.f32() < 0.4 {
        line.text = line.text.nfd().filter(|&c| !is_combining_mark(c)).collect();
    }
    if rng.f32() < 0.25 {
        line.text.retain(|c| !matches!(c, ',' | '¿'));
    }
    if rng.f32() < knob("TYPO", 0.25) {
        line.text = mistype(&line.text, rng);
    }
    line
}

/// The same on 32-bit and 64-bit machines.
pub(super) fn pick(count: usize, rng: &mut Rng) -> usize {
    rng.u32(..count as u32) as usize
}

fn stands_alone(line: &Line) -> bool {
    line.text.split_whitespace().count() >= STANDS_ALONE
}

/// What is said with no question open means the same under any question.
fn change_question(line: &mut Line, other: &Line) {
    let labelled = line.targets.iter().any(|&target| target != 0);
    if line.context.ask.is_none() && (labelled || line.text.split_whitespace().count() > 3) {
        line.context.ask = other.context.ask;
    }
}

/// The two say nothing different under any one head, and `other` needs no question of its own.
fn is_compatible(line: &Line, other: &Line) -> bool {
    let clash = |head: Head| line.label(head).zip(other.label(head)).is_some_and(|(a, b)| a != b);
    let is_free = other.context.ask.is_none()
        && (stands_alone(other)
            || other.label(Head::Kind).is_some()
            || line.context.ask.is_none()
            || line.label(Head::claim(line.context.party)).is_some());
    let shares_question = other.context.ask == line.context.ask
        && other.targets.iter().any(|&target| target != 0)
        && stands_alone(other);
    let retracts = [line, other].iter().any(|line| line.label(Head::Retract).is_some());
    // A hedge or a receipt beside "it came" may well change what it means.
    let states = |line: &Line| line.label(Head::claim(line.context.party)).is_some();
    let unsettles = line.context.ask.is_some()
        && line.targets.iter().all(|&target| target == 0)
        && matches!(other.label(Head::Receipt), Some("received"))
        && states(other);
    (is_free || shares_question) && !retracts && !unsettles && !Head::iter().any(clash)
}

fn join(line: &mut Line, other: &Line, rng: &mut Rng) {
    let only_greets =
        line.label(Head::Kind) == Some("greeting") && other.label(Head::Kind) == Some("greeting");
    let other_first = other.label(Head::Kind) == Some("greeting")
        || (stands_alone(line) && stands_alone(other) && rng.bool());
    let separator = [". ", ", ", " "][pick(3, rng)];
    line.text = match other_first {
        true => [other.text.as_str(), &line.text].join(separator),
        false => [line.text.as_str(), &other.text].join(separator),
    };
    let greeting = Head::Kind.labels().len();
    for head in Head::iter() {
        let mut targets = [line.targets[head as usize], other.targets[head as usize]];
        if head == Head::Kind && !only_greets {
            targets = targets.map(|target| target % greeting);
        }
        line.targets[head as usize] = targets[0].max(targets[1]);
    }
}

/// Drops, swaps or doubles a letter inside a word.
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

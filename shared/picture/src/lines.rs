//! Joins glyphs into lines. A label and a value that stand far apart are two lines.

use std::cmp::Reverse;

use crate::glyphs::Glyph;
use crate::rect::Rect;

/// These three bound the work on a picture of noise.
const MOST_GLYPHS: usize = 6000;
const MOST_LINES: usize = 200;
/// Of all lines together, in heights: some 4,000 letters.
const MOST_LENGTH: i32 = 2000;
const LOWEST_LINE: i32 = 10;

/// From the top down.
pub(crate) fn lines(glyphs: &[Glyph]) -> Vec<Rect> {
    let mut glyphs: Vec<_> = glyphs.iter().map(|glyph| glyph.place).collect();
    glyphs.sort_by_key(|it| Reverse(it.height()));
    glyphs.truncate(MOST_GLYPHS);
    let words = with_marks(joined(&outermost(&glyphs), 0.8), 0.6);
    let phrases = with_marks(joined(&words, 1.2), 1.1);
    let mut lines = joined(&phrases, 1.2);
    lines.retain(|it| it.height() >= LOWEST_LINE);
    // A lone shape is an icon, unless it is the last letter of a long code that wraps.
    let long: Vec<_> = lines.iter().copied().filter(|it| it.width() > 12 * it.height()).collect();
    lines.retain(|&it| {
        it.width() * 5 > it.height() * 6 || long.iter().any(|line| line.wraps_to(it))
    });
    lines.retain(|it| it.width() < it.height() * 120);
    lines.sort_by_key(|it| Reverse(it.width()));
    lines.truncate(MOST_LINES);
    let mut length = 0;
    lines.retain(|it| {
        length += it.width() / it.height();
        length <= MOST_LENGTH
    });
    lines.sort_by_key(|it| it.top);
    lines
}

/// Without the holes in letters, and without the boxes that hold more than a letter's holes.
fn outermost(glyphs: &[Rect]) -> Vec<Rect> {
    let holds = |outer: Rect, inner: Rect| outer != inner && outer.with(inner) == outer;
    let is_letter = |&glyph: &Rect| {
        let held = glyphs.iter().filter(|&&it| holds(glyph, it)).count() as i32;
        held <= 3 + 3 * glyph.width() / glyph.height()
    };
    let letters: Vec<_> = glyphs.iter().copied().filter(is_letter).collect();
    letters.iter().copied().filter(|&it| !letters.iter().any(|&outer| holds(outer, it))).collect()
}

/// Joins neighbours of a like height that are at most `widest_gap` heights apart.
fn joined(parts: &[Rect], widest_gap: f32) -> Vec<Rect> {
    let are_neighbours = |a: Rect, b: Rect| {
        let (low, high) = (a.height().min(b.height()) as f32, a.height().max(b.height()) as f32);
        a.shared_rows(b) as f32 >= 0.6 * low
            && high <= 1.7 * low
            && a.gap(b) as f32 <= widest_gap * high
    };
    let (mut left, mut wholes) = (parts.to_vec(), Vec::new());
    while let Some(first) = left.pop() {
        let (mut whole, mut open) = (first, vec![first]);
        while let Some(part) = open.pop() {
            whole = whole.with(part);
            open.extend(left.extract_if(.., |other| are_neighbours(part, *other)));
        }
        wholes.push(whole);
    }
    wholes
}

/// Gives each word its full stops, commas and accents.
fn with_marks(mut parts: Vec<Rect>, widest_gap: f32) -> Vec<Rect> {
    parts.sort_by_key(|it| Reverse(it.width() * it.height()));
    let mut words: Vec<Rect> = Vec::new();
    for part in parts {
        let owns_it = |word: &&mut Rect| {
            let (height, shared, gap) = (word.height(), word.shared_rows(part), word.gap(part));
            let is_small = part.height() * 5 < height * 3 && part.width() < height;
            let is_inside = shared * 4 >= part.height() * 3 && -gap * 4 >= part.width() * 3;
            let is_beside = shared > 0
                && (gap as f32) < widest_gap * height as f32
                && word.width() * 4 > height * 5;
            let is_close = shared > 0 && gap * 3 < height && part.height() * 5 < height * 2;
            is_inside || is_small && (is_beside || is_close)
        };
        match words.iter_mut().find(owns_it) {
            Some(word) => *word = word.with(part),
            None => words.push(part),
        }
    }
    words
}

//! Lines of text with their places, and which line is next to which.

use std::iter;

use tregua_picture::Rect;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// No receipt has more, and the search for neighbours takes time by the square.
const MOST_LINES: usize = 400;
const MOST_CHARACTERS: usize = 300;
const MOST_WRAPS: usize = 10;

/// Words with which no sentence ends.
const OPEN_ENDS: &str = "a al de del el la por para es do da em of to is on at the for";

/// A label and a value that stand far apart are two lines.
pub(crate) struct Line {
    /// Without accents.
    pub(crate) printed: String,
    /// `printed` in lower case, byte for byte.
    pub(crate) text: String,
    pub(crate) place: Rect,
}

pub(crate) struct Page(Vec<Line>);

impl Line {
    pub(crate) fn new(text: &str, place: Rect) -> Line {
        let plain = |c: char| match c {
            '‐'..='―' | '−' => '-',
            '’' | '‘' => '\'',
            'º' => '°',
            c if c.is_whitespace() || c.is_control() => ' ',
            c => c,
        };
        // The dots that lead from a label to its value.
        let text = text.trim_start_matches([' ', '.', ':', '«']);
        let letters = text.trim().nfd().filter(|&c| !is_combining_mark(c)).map(plain);
        let mut printed: String = letters.take(MOST_CHARACTERS + 1).collect();
        if printed.chars().count() > MOST_CHARACTERS {
            // Half a number would be another number.
            printed.truncate(printed.rfind(' ').unwrap_or(0));
        }
        Line { text: printed.to_ascii_lowercase(), printed, place }
    }

    fn shares_row(&self, other: &Line) -> bool {
        let lower = self.place.height().min(other.place.height());
        self.place.shared_rows(other.place) * 5 > lower * 2
    }

    /// Whether they are as close as two words of a sentence.
    pub(crate) fn touches(&self, other: &Line) -> bool {
        self.place.gap(other.place) < self.place.height().max(other.place.height())
    }
}

impl Page {
    pub(crate) fn new(mut lines: Vec<Line>) -> Page {
        // A lone letter is an icon, which would stand between a label and its value, or a code's end.
        let codes = lines.iter().filter(|it| it.text.len() >= 20 && !it.text.contains(' '));
        let codes: Vec<_> = codes.map(|it| it.place).take(MOST_LINES).collect();
        lines.retain(|it| {
            it.text.len() > 1
                || it.text.contains(|c: char| c == '$' || c.is_numeric())
                || codes.iter().any(|code| code.wraps_to(it.place))
        });
        lines.sort_by_key(|line| (line.place.top, line.place.left));
        lines.truncate(MOST_LINES);
        let mut page = Page(lines);
        page.join_prose();
        page
    }

    /// Makes one line of a sentence that wraps, so that each value in it has the words before it.
    fn join_prose(&mut self) {
        let mut at = 0;
        while let Some(first) = self.0.get(at) {
            let wrapped: Vec<_> = iter::successors(Some(first), |it| self.continuation(it))
                .take(MOST_WRAPS)
                .collect();
            let text = wrapped.iter().map(|it| it.printed.as_str()).collect::<Vec<_>>().join(" ");
            let joined =
                Line { text: text.to_ascii_lowercase(), printed: text, place: first.place };
            let places: Vec<_> = wrapped[1..].iter().map(|it| it.place).collect();
            self.0[at] = joined;
            self.0.retain(|it| !places.contains(&it.place));
            at += 1;
        }
    }

    fn continuation(&self, line: &Line) -> Option<&Line> {
        let last = line.printed.rsplit(' ').next()?;
        // A code that wraps has no space in it.
        let ends_in_code =
            last.len() >= 12 && !last.contains([',', '.']) && last.contains(char::is_numeric);
        let is_prose = line.text.len() >= 22 && line.text.split(' ').count() >= 3 && !ends_in_code;
        let next = self.below(line).filter(|_| is_prose)?;
        let (height, next_height) = (line.place.height(), next.place.height());
        let is_close = -line.place.shared_rows(next.place) < height
            && (line.place.left - next.place.left).abs() < height
            && next_height * 2 < height * 3;
        let is_open = last.ends_with([',', ':']) || OPEN_ENDS.split(' ').any(|it| it == last);
        let first = next.printed.split(' ').next()?;
        let goes_on =
            is_open || !first.starts_with(char::is_uppercase) || first.contains(char::is_numeric);
        let is_table = self.right_of(line).or(self.right_of(next)).is_some()
            || self.left_of(next).is_some_and(|it| it.text.len() > 3);
        (is_close && goes_on && !is_table).then_some(next)
    }

    /// From the top down.
    pub(crate) fn lines(&self) -> &[Line] {
        &self.0
    }

    pub(crate) fn left_of(&self, line: &Line) -> Option<&Line> {
        let left =
            self.0.iter().filter(|it| it.shares_row(line) && it.place.left < line.place.left);
        left.max_by_key(|it| it.place.right)
    }

    pub(crate) fn right_of(&self, line: &Line) -> Option<&Line> {
        let right =
            self.0.iter().filter(|it| it.shares_row(line) && it.place.left > line.place.left);
        right.min_by_key(|it| it.place.left)
    }

    /// In the same column, or else alone on the row before, as a label over a value that is set right.
    pub(crate) fn above(&self, line: &Line) -> Option<&Line> {
        let above = || self.near(line).filter(|it| it.place.top < line.place.top);
        let nearest = above().max_by_key(|it| it.place.bottom)?;
        let in_column = above().filter(|it| it.place.gap(line.place) < 0);
        match self.left_of(line).or(self.right_of(nearest)).or(self.left_of(nearest)) {
            None => Some(nearest),
            Some(_) => in_column.max_by_key(|it| it.place.bottom),
        }
    }

    pub(crate) fn below(&self, line: &Line) -> Option<&Line> {
        let below = self.near(line).filter(|it| it.place.top > line.place.top);
        below.filter(|it| it.place.gap(line.place) < 0).min_by_key(|it| it.place.top)
    }

    /// The words under `line`, if they are clearly nearer to it than to anything else. Some apps put
    /// each label under its value.
    pub(crate) fn caption(&self, line: &Line) -> Option<&Line> {
        let is_label =
            |it: &&Line| !it.text.contains(char::is_numeric) && it.text.split(' ').count() <= 4;
        let below = self.below(line).filter(|it| is_label(it) && self.right_of(it).is_none())?;
        let distance = |a: &Line, b: &Line| {
            ((a.place.top + a.place.bottom) - (b.place.top + b.place.bottom)).abs()
        };
        let is_farther = |a: &Line, b: Option<&Line>| {
            b.is_none_or(|b| distance(a, b) * 4 > distance(line, below) * 5)
        };
        (is_farther(line, self.above(line)) && is_farther(below, self.below(below)))
            .then_some(below)
    }

    /// Those on other rows, with room for at most two lines between.
    fn near(&self, line: &Line) -> impl Iterator<Item = &Line> {
        let (place, row) = (line.place, Line::new("", line.place));
        self.0.iter().filter(move |it| {
            let height = place.height().max(it.place.height());
            !it.shares_row(&row) && -it.place.shared_rows(place) * 2 < height * 5
        })
    }

    /// Whether it is printed much larger than most lines.
    pub(crate) fn is_headline(&self, line: &Line) -> bool {
        let smaller = self.0.iter().filter(|it| it.place.height() * 7 <= line.place.height() * 5);
        smaller.count() * 2 >= self.0.len()
    }
}

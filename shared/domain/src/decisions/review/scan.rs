//! Finding the quotes and citations in a line of text.

/// Each opening quotation mark, with the marks that may close it.
const MARKS: [(char, &str); 6] =
    [('“', "”\""), ('"', "\"”"), ('„', "“”"), ('«', "»"), ('‘', "’"), ('\'', "'")];

/// A line, taken apart.
#[derive(Default)]
pub(super) struct Scanned {
    pub(super) quotes: Vec<String>,
    pub(super) cited: Vec<u32>,
    /// The rest: the writer's own words.
    pub(super) prose: String,
}

/// A quote may hold quotation marks itself, so it runs on for as long as it `is_verbatim`.
pub(super) fn scan(line: &str, is_verbatim: impl Fn(&str) -> bool) -> Scanned {
    let (mut scanned, mut rest) = (Scanned::default(), without_ordinal(line.trim()));
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        let in_word = c.is_ascii() && scanned.prose.ends_with(char::is_alphanumeric);
        let closers = MARKS.iter().find(|&&(opener, closers)| {
            opener == c && !in_word && (c != '\'' || rest.contains(closers))
        });
        let digits =
            &rest[..rest.len() - rest.trim_start_matches(|c: char| c.is_ascii_digit()).len()];
        if let Some((_, closers)) = closers {
            let mut ends = rest.match_indices(|c| closers.contains(c));
            let nearest = ends.next().unwrap_or((rest.len(), ""));
            let longest = ends.take_while(|&(end, _)| is_verbatim(&quoted(&rest[..end]))).last();
            let (end, closer) = longest.unwrap_or(nearest);
            scanned.quotes.push(quoted(&rest[..end]));
            scanned.prose.push(' ');
            rest = &rest[end + closer.len()..];
        } else if c == '#' && !digits.is_empty() {
            scanned.cited.push(digits.parse().unwrap_or(u32::MAX));
            scanned.prose.push(' ');
            rest = &rest[digits.len()..];
        } else {
            scanned.prose.push(c);
        }
    }
    scanned
}

/// With each run of spaces and line breaks as one space.
pub(super) fn flat(text: &str) -> String {
    text.replace('↵', " ").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Without the mark of a cut, or the punctuation that a writer tucks inside the closing mark.
fn quoted(text: &str) -> String {
    flat(text.trim_end_matches("[…]").trim_end_matches(['.', ',']))
}

/// The `2.` that opens a list item is not a claim.
fn without_ordinal(line: &str) -> &str {
    match line.split_once(". ").or_else(|| line.split_once(") ")) {
        Some((ordinal, item)) if ordinal.len() <= 2 && ordinal.parse::<u8>().is_ok() => item,
        _ => line,
    }
}

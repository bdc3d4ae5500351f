//! A party's words for a solver: verbatim, on one line, behind a prefix that the party cannot write.

use crate::stored::{Attachment, Message};
use crate::values::{Line, Words};

/// A brief cuts a quote here. The transcript has all of it.
const QUOTE_CHARS: usize = 280;

/// Escaped, encrypted and encoded, a page of this many bytes stays within a relay's 64 KiB.
const PAGE_BYTES: usize = 16_000;

/// `#3 14:05 “…”`, with the question before it if the words are too few to stand alone. The
/// party's words end the line, so that they cannot pose as a note of ours.
pub(super) fn quote(message: &Message, question: Option<Line>) -> String {
    let bare = message.text.as_str().split_whitespace().count() <= 2;
    let asked = question.filter(|_| bare).map(Line::gist);
    let asked = asked.map(|gist| format!(" (asked {gist})")).unwrap_or_default();
    let prefix = format!("{} {}{}", message.id, message.shown_at().clock(), enclosures(message));
    match excerpt(&message.text, QUOTE_CHARS) {
        text if text.is_empty() => prefix,
        text => format!("{prefix}{asked} “{text}”"),
    }
}

/// At most `chars` characters on one line, counted once spelt out, and a mark if there are more.
pub(super) fn excerpt(words: &Words, chars: usize) -> String {
    let line = words.one_line();
    match line.char_indices().nth(chars) {
        Some((end, _)) => format!("{} […]", &line[..end]),
        None => line,
    }
}

/// The messages in full, as pages that each fit one Nostr event.
pub(crate) fn pages(messages: &[&Message]) -> Vec<String> {
    let mut pages: Vec<String> = Vec::new();
    for line in messages.iter().flat_map(|message| lines(message)) {
        match pages.last_mut().filter(|page| page.len() + line.len() < PAGE_BYTES) {
            Some(page) => page.extend(["\n", &line]),
            None => pages.push(line),
        }
    }
    pages
}

/// One line; or several, each with the prefix, if one would not fit a page.
fn lines(message: &Message) -> Vec<String> {
    let who = if message.is_ours() {
        format!("Tregua to {}", message.party)
    } else {
        message.party.to_string()
    };
    let prefix = format!("{} {} {who}", message.id, message.shown_at().clock());
    let text = if message.is_ours() {
        message.text.as_str().replace("\n\n", " ").into()
    } else {
        message.text.clone()
    };
    let text = text.one_line();
    let (first, mut rest) = text.split_at(text.floor_char_boundary(PAGE_BYTES / 2));
    let mut lines = vec![format!("{prefix}{}: {first}", enclosures(message))];
    while !rest.is_empty() {
        let (next, later) = rest.split_at(rest.floor_char_boundary(PAGE_BYTES / 2));
        lines.push(format!("{prefix} (continued): {next}"));
        rest = later;
    }
    lines
}

/// Text may follow a file's name, so the name cannot close its own quotes.
pub(super) fn file_name(file: &Attachment) -> String {
    format!("“{}”", excerpt(&file.filename, 80).replace(['“', '”'], "\""))
}

pub(super) fn enclosures(message: &Message) -> String {
    let file = message.attachment().map(|file| format!(" [file {}]", file_name(file)));
    let key = message.shared_key().map(|key| format!(" [trade chat key {}]", excerpt(key, 64)));
    file.into_iter().chain(key).collect()
}

//! A party's words for a solver: verbatim, on one line, behind a prefix that the party cannot write.

use crate::case::Message;

/// A brief cuts a quote here. The transcript has all of it.
const QUOTE_CHARS: usize = 280;

/// Escaped, encrypted and encoded, a page of this many bytes stays within a relay's 64 KiB.
const PAGE_BYTES: usize = 16_000;

/// `#3 14:05 “…”`, with the question before it if the words are too few to stand alone.
pub(super) fn quote(message: &Message, question: Option<&Message>) -> String {
    let cut = message.text.cut(QUOTE_CHARS);
    let more = if cut == message.text { "" } else { " […]" };
    let bare = message.text.as_str().split_whitespace().count() <= 2;
    let asked = question.and_then(Message::question).filter(|_| bare).and_then(|line| line.gist());
    let asked = asked.map(|gist| format!(" (asked {gist})")).unwrap_or_default();
    let text = if cut.as_str().is_empty() {
        String::new()
    } else {
        format!(" “{}”{more}{asked}", cut.one_line())
    };
    format!("{} {}{text}{}", message.id, message.at.clock(), enclosures(message))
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
    let prefix = format!("{} {} {who}", message.id, message.at.clock());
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

fn enclosures(message: &Message) -> String {
    let file =
        message.attachment().map(|file| format!(" [file “{}”]", file.filename.cut(80).one_line()));
    let key =
        message.shared_key().map(|key| format!(" [trade chat key {}]", key.cut(64).one_line()));
    file.into_iter().chain(key).collect()
}

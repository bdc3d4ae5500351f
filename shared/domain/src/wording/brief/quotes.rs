//! A party's words for a solver: verbatim, on one line, behind a prefix that the party cannot write.

use std::collections::BTreeSet;

use super::Telling;
use crate::say;
use crate::stored::{Attachment, Message};
use crate::values::{Line, MessageId, Party, Words};

/// A brief cuts a quote here. The transcript has all of it.
const QUOTE_CHARS: usize = 280;

/// The most quotes in one list.
const QUOTES: usize = 5;

impl Telling<'_> {
    /// The first few of `wanted` that are this party's own, in the order written.
    pub(super) fn quoted(
        &self,
        party: Party,
        wanted: impl Iterator<Item = MessageId>,
    ) -> Vec<String> {
        let mut chosen = BTreeSet::new();
        for id in wanted.filter(|&id| self.case.arrivals(party).any(|message| message.id == id)) {
            if chosen.len() < QUOTES {
                chosen.insert(id);
            }
        }
        let mut question = None;
        let mut lines = Vec::new();
        for message in self.case.conversation().into_iter().filter(|it| it.party == party) {
            if message.is_ours() {
                let is_aside = message.lines().first().is_some_and(|line| line.is_answer());
                question = message.question().or(question.filter(|_| is_aside));
            } else if chosen.contains(&message.id) {
                lines.push(format!("  {}", self.quote(message, question)));
            }
        }
        lines
    }

    /// `#3 14:05 “…”`, with the question before it if the words are too few to stand alone. The
    /// party's words end the line, so that they cannot pose as a note of ours.
    fn quote(&self, message: &Message, question: Option<Line>) -> String {
        let is_bare = message.text.as_str().split_whitespace().count() <= 2;
        let asked = question
            .filter(|_| is_bare)
            .map(|line| format!(" ({})", say!(self.phrases, "asked", question = self.gist(line))));
        let prefix =
            format!("{} {}{}", message.id, message.shown_at().clock(), self.enclosures(message));
        match excerpt(&message.text, QUOTE_CHARS) {
            text if text.is_empty() => prefix,
            text => format!("{prefix}{} “{text}”", asked.unwrap_or_default()),
        }
    }

    pub(super) fn gist(&self, line: Line) -> String {
        say!(self.phrases, format!("gist_{line}"))
    }

    pub(super) fn enclosures(&self, message: &Message) -> String {
        let file = message.attachment().map(|file| ("file", file_name(file)));
        let key = message.shared_key().map(|key| ("chat_key", excerpt(key, 64)));
        let enclosed = file.into_iter().chain(key);
        enclosed.map(|(kind, name)| format!(" [{} {name}]", say!(self.phrases, kind))).collect()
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

/// For words that our own text follows, which must not be able to close their quotes.
pub(super) fn in_quotes(words: &Words, chars: usize) -> String {
    format!("“{}”", excerpt(words, chars).replace(['“', '”'], "\""))
}

pub(super) fn file_name(file: &Attachment) -> String {
    in_quotes(&file.filename, 80)
}

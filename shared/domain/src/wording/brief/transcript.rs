//! The two conversations, as pages that each fit one Nostr event.

use super::Telling;
use crate::say;
use crate::stored::Message;
use crate::values::{Line, Words};

/// Escaped, encrypted and encoded, a page of this many bytes stays within a relay's 64 KiB.
const PAGE_BYTES: usize = 16_000;

/// Lines that go with so many others that naming them would tell a solver nothing.
const ROUTINE: [Line; 5] =
    [Line::Greeting, Line::OfferHuman, Line::AboutCovering, Line::ProofWait, Line::InvitationWait];

impl Telling<'_> {
    /// `notes` follow the last message.
    pub(crate) fn pages(&self, messages: &[&Message], notes: Vec<String>) -> Vec<String> {
        let mut pages: Vec<String> = Vec::new();
        for line in messages.iter().flat_map(|message| self.lines(message)).chain(notes) {
            match pages.last_mut().filter(|page| page.len() + line.len() < PAGE_BYTES) {
                Some(page) => page.extend(["\n", &line]),
                None => pages.push(line),
            }
        }
        pages
    }

    /// One line; or several, each with the prefix, if one would not fit a page.
    fn lines(&self, message: &Message) -> Vec<String> {
        let party = self.phrases.party(message.party);
        let (who, text) = match message.is_ours() {
            true => (say!(self.phrases, "to_party", party = party), self.ours(message).one_line()),
            false => (party, message.text.one_line()),
        };
        let prefix = format!("{} {} {who}", message.id, message.shown_at().clock());
        let (first, mut rest) = text.split_at(text.floor_char_boundary(PAGE_BYTES / 2));
        let mut lines = vec![format!("{prefix}{}: {first}", self.enclosures(message))];
        while !rest.is_empty() {
            let (next, later) = rest.split_at(rest.floor_char_boundary(PAGE_BYTES / 2));
            lines.push(format!("{prefix} ({}): {next}", say!(self.phrases, "continued")));
            rest = later;
        }
        lines
    }

    /// A question stands word for word, since the answer depends on it. The rest is the same in
    /// every dispute, and is only named.
    fn ours(&self, message: &Message) -> Words {
        let (lines, text) = (message.lines(), message.text.as_str());
        let paragraphs: Vec<_> = text.split("\n\n").collect();
        let mut parts = Vec::new();
        for (line, paragraph) in lines.iter().zip(&paragraphs) {
            let is_implied = ROUTINE.contains(line)
                || lines[0] == Line::AskProof && !matches!(line, Line::AskProof | Line::AskChatKey)
                || lines[0] == Line::Reminder && line.is_question();
            match line.is_question() {
                _ if is_implied => {}
                true => parts.push((*paragraph).to_owned()),
                false => parts.push(format!("({})", self.gist(*line))),
            }
        }
        // An operator's line may have paragraphs of its own, and an imported message has no lines.
        let is_known = paragraphs.len() == lines.len() && !parts.is_empty();
        if is_known { parts.join(" ") } else { paragraphs.join(" ") }.into()
    }
}

//! What was read in the parties' files or typed by them, and what code found in it.

use super::Telling;
use super::quotes::in_quotes;
use crate::decisions::findings::{Finding, FindingKind};
use crate::say;
use crate::stored::{Case, FileOutcome, Message};
use crate::values::{
    FileReading, Language, Lifecycle, MessageId, Party, Phrases, PrintedTime, Receipt, Reference,
    Words, solver,
};

/// A brief's first screen has each party's last files, up to this many.
const FIRST_FILES: usize = 2;

/// The most files, findings and references in one list. The console has them all.
const FILES: usize = 10;
const FINDINGS: usize = 5;
const REFERENCES: usize = 2;

impl Telling<'_> {
    /// For a brief's first screen.
    pub(super) fn proof(&self) -> Vec<String> {
        let (case, findings) = (self.case, self.case.findings());
        let mut lines: Vec<_> = self.first_files(Party::Buyer).map(|it| self.file(it)).collect();
        lines.extend(self.typed());
        let shows_amount = |file: &Message| case.receipt_in(file.id).and_then(|it| it.amount);
        let is_compared = case.order().is_some()
            && case.has_file(Party::Buyer)
            && case.files_of(Party::Buyer).all(|file| shows_amount(file).is_some());
        if case.order().is_some_and(|order| case.is_paid_in_parts(order)) {
            lines.push(say!(self.phrases, "proof_parts"));
        } else if is_compared && findings.is_empty() {
            lines.push(say!(self.phrases, "proof_fits"));
        }
        lines.extend(self.findings(&findings));
        lines.extend(self.first_files(Party::Seller).map(|it| self.file(it)));
        lines
    }

    /// The files among `messages`, what was found in those or in their words, and any new lookup.
    pub(crate) fn proof_in(&self, messages: &[MessageId]) -> Vec<String> {
        let files = self.case.conversation().into_iter().filter(|it| it.attachment().is_some());
        let files = files.filter(|it| messages.contains(&it.id)).take(FILES);
        let mut findings = self.case.findings();
        findings.retain(|finding| messages.contains(&finding.message));
        let mut buyers = self.case.arrivals(Party::Buyer).filter(|it| messages.contains(&it.id));
        let has_reference = buyers.any(|message| !self.case.references_in(message).is_empty());
        let is_open = self.case.lifecycle != Lifecycle::Resolved;
        let lookup = self.spei_lookup().filter(|_| has_reference && is_open);
        files.map(|file| self.file(file)).chain(self.findings(&findings)).chain(lookup).collect()
    }

    pub(super) fn first_files(&self, party: Party) -> impl Iterator<Item = &Message> {
        let files = self.case.written_by(party).rev().filter(|it| it.attachment().is_some());
        Vec::from_iter(files.take(FIRST_FILES)).into_iter().rev()
    }

    /// The buyer's last typed references that no receipt of theirs shows.
    fn typed(&self) -> Option<String> {
        let (case, party) = (self.case, self.phrases.party(Party::Buyer));
        let parse = |printed: &Words| Reference::parse(printed.as_str());
        let receipts = case.files_of(Party::Buyer).filter_map(|file| case.receipt_in(file.id));
        let read: Vec<_> = receipts.flat_map(|it| &it.references).map(parse).collect();
        case.written_by(Party::Buyer).rev().find_map(|message| {
            let mut typed = case.typed_references(message);
            typed.retain(|reference| !read.contains(&parse(reference)));
            let (references, message) = (listed(&typed), message.id);
            (!typed.is_empty()).then(|| {
                say!(
                    self.phrases,
                    "proof_typed",
                    party = party,
                    references = references,
                    message = message
                )
            })
        })
    }

    fn file(&self, message: &Message) -> String {
        let (party, reading) =
            (self.phrases.party(message.party), reading(self.case, message.id, self.phrases));
        say!(self.phrases, "proof_file", party = party, message = message.id, reading = reading)
    }

    /// One that several messages share, such as a reference both typed and read, is given once.
    fn findings(&self, all: &[Finding]) -> Vec<String> {
        let is_first =
            |&(at, it): &(usize, &Finding)| all[..at].iter().all(|seen| seen.kind != it.kind);
        let findings: Vec<_> = all.iter().enumerate().filter(is_first).map(|(_, it)| it).collect();
        let line = |finding: &Finding| {
            let mut text = finding.in_phrases(self.phrases);
            if let (FindingKind::AmountDiffers(_), Some(order)) = (&finding.kind, self.case.order())
            {
                text = format!(
                    "{text} {}",
                    say!(self.phrases, "finding_order_is_for", due = order.fiat())
                );
            }
            say!(self.phrases, "finding", message = finding.message, finding = text)
        };
        let count = findings.len().saturating_sub(FINDINGS);
        let more = (count > 0).then(|| say!(self.phrases, "proof_more", count = count));
        findings.into_iter().take(FINDINGS).map(line).chain(more).collect()
    }
}

impl Finding {
    /// A sentence that accuses nobody.
    pub fn describe(&self, language: &Language) -> String {
        self.in_phrases(solver(language))
    }

    fn in_phrases(&self, phrases: Phrases) -> String {
        let key = format!("finding_{}", self.name());
        match self.kind {
            FindingKind::AmountDiffers(amount) => say!(phrases, key, amount = amount),
            FindingKind::NotCompleted(status) => {
                say!(phrases, key, status = say!(phrases, format!("status_{status}")))
            }
            FindingKind::DatedBeforeOrder(time) => say!(phrases, key, time = printed(time)),
            FindingKind::FileReused(other) | FindingKind::ReferenceReused(other) => {
                say!(phrases, key, other = other)
            }
        }
    }
}

impl Case {
    /// What a message's file shows, or `not checked`, or why it could not be read.
    pub fn describe_file(&self, message: MessageId, language: &Language) -> String {
        reading(self, message, solver(language))
    }
}

pub(super) fn reading(case: &Case, message: MessageId, phrases: Phrases) -> String {
    // The reader looks for one payment, and a seller's file shows many or none.
    let is_sellers = case.transcript.iter().any(|it| it.id == message && it.party == Party::Seller);
    match case.reading_of(message) {
        _ if case.files.get(&message) == Some(&FileOutcome::Failed) => say!(phrases, "file_failed"),
        Some(FileReading::Read(_)) if is_sellers => say!(phrases, "file_not_compared"),
        Some(FileReading::Read(receipt)) => shown(receipt, phrases),
        Some(FileReading::Unreadable(cause)) => {
            say!(phrases, "file_unreadable", cause = say!(phrases, format!("unreadable_{cause}")))
        }
        Some(FileReading::NotChecked) | None => say!(phrases, "file_not_checked"),
    }
}

/// It names what the reader did not find, so that silence does not pass for a check.
fn shown(receipt: &Receipt, phrases: Phrases) -> String {
    let references = Some(&receipt.references).filter(|it| !it.is_empty());
    let parts = [
        ("part_amount", receipt.amount.map(|amount| amount.to_string())),
        ("part_time", receipt.time.map(printed)),
        ("part_status", receipt.status.map(|status| say!(phrases, format!("status_{status}")))),
        (
            "part_reference",
            references.map(|it| say!(phrases, "file_reference", references = listed(it))),
        ),
    ];
    let found: Vec<_> = parts.iter().filter_map(|(_, text)| text.clone()).collect();
    let lacking = parts.iter().filter(|(_, text)| text.is_none()).map(|(it, _)| say!(phrases, it));
    let lists = [("file_shows", found), ("file_lacks", lacking.collect())];
    let lists = lists.iter().filter(|(_, parts)| !parts.is_empty());
    Vec::from_iter(lists.map(|(key, parts)| say!(phrases, key, parts = parts.join(", "))))
        .join("; ")
}

fn printed(time: PrintedTime) -> String {
    let clock = time.clock.map(|clock| clock.format(" %H:%M").to_string());
    format!("{}{}", time.date, clock.unwrap_or_default())
}

fn listed(references: &[Words]) -> String {
    Vec::from_iter(references.iter().take(REFERENCES).map(|it| in_quotes(it, 66))).join(", ")
}

//! The sections of a brief that a model writes, and what code demands of them.

use std::collections::BTreeMap;

use super::{has_link, source};
use crate::decisions::review::{Checker, Fault, Grounding, Source};
use crate::stored::{Case, Category, Location, SectionId};
use crate::values::{MessageId, Party, Rules, Vocabulary, Words, folded_words};

/// Five such sections and their quotes still fit one Nostr event.
const SECTION_BYTES: usize = 2000;

/// A model's whole answer for a section in which it has nothing to report.
const NOTHING: &str = "none";

pub(crate) struct BriefChecks<'a> {
    grounding: Grounding<'a>,
    /// Who wrote each of the parties' messages.
    authors: BTreeMap<u32, Party>,
    /// The words for the buyer and the seller.
    roles: &'a Vocabulary,
}

/// A party who has not written has no account. The facts of the case and the evidence are code's.
pub(crate) fn outline(case: &Case) -> Vec<Location> {
    let sections = [
        SectionId::Buyer,
        SectionId::Seller,
        SectionId::Contradictions,
        SectionId::Risks,
        SectionId::CheckNext,
    ];
    let wrote = |party| case.written_by(party).next().is_some();
    sections
        .into_iter()
        .filter(|id| id.party().is_none_or(wrote))
        .map(SectionId::location)
        .collect()
}

impl<'a> BriefChecks<'a> {
    pub(crate) fn new(case: &Case, upto: MessageId, rules: &'a Rules) -> BriefChecks<'a> {
        let passages = [
            source::trade(case),
            source::messages(case, &Party::BOTH, upto, rules),
            source::findings(case, upto),
        ];
        let written = Party::BOTH.into_iter().flat_map(|party| case.written_by(party));
        BriefChecks {
            grounding: Grounding::new(Source::new(passages.concat()), rules.catalogs.words()),
            authors: written.map(|message| (message.id.0, message.party)).collect(),
            roles: &rules.catalogs.words().roles,
        }
    }

    /// A section's claims, each with the messages that it cites.
    pub(crate) fn claims<'t>(&self, text: &'t str) -> Vec<(&'t str, Vec<MessageId>)> {
        if text.trim().trim_end_matches('.').eq_ignore_ascii_case(NOTHING) {
            return Vec::new();
        }
        let claims = text.lines().map(|line| line.trim().trim_start_matches(['-', '*', '•', ' ']));
        let cited = |claim| self.grounding.cited(claim).into_iter().map(MessageId).collect();
        claims.filter(|claim| !claim.is_empty()).map(|claim| (claim, cited(claim))).collect()
    }

    /// It has nothing but numbers and the parties' names, as in `#3 seller`.
    fn says_nothing(&self, claim: &str) -> bool {
        let words = folded_words(claim);
        let roles: Vec<_> = self.roles.places(&words).flatten().collect();
        let mut words = words.iter().enumerate();
        words.all(|(at, word)| roles.contains(&at) || word.chars().all(char::is_numeric))
    }
}

impl Checker for BriefChecks<'_> {
    fn source(&self) -> &Source {
        self.grounding.source()
    }

    fn faults(&self, section: &Location, text: &str) -> Vec<Fault> {
        if Words::from(Words::from(text).one_line()).escaped_len() > SECTION_BYTES {
            return vec![(Category::Form, "It is too long. Keep to five short lines.".into())];
        }
        let mut faults = self.grounding.check(text);
        if has_link(text) {
            faults.push((Category::Form, "It has a link. Cite the message instead.".into()));
        }
        let account = [SectionId::Buyer, SectionId::Seller].into_iter();
        let owner = account.filter(|id| id.location() == *section).find_map(SectionId::party);
        let supports = |id: &MessageId| {
            self.authors.get(&id.0).is_some_and(|&author| owner.is_none_or(|it| it == author))
        };
        let claims = self.claims(text);
        if !claims.is_empty() && claims.iter().all(|(claim, _)| self.says_nothing(claim)) {
            faults.push((Category::Missing, "It says nothing. Write whole sentences.".into()));
        }
        let is_uncited = claims.iter().any(|(_, cited)| !cited.iter().any(supports))
            || (claims.is_empty() && owner.is_some());
        if is_uncited && *section != SectionId::CheckNext.location() {
            let whose = owner.map_or("a party".into(), |party| format!("the {party}"));
            // A small model does not know what it is to cite until it sees an example.
            let first = self.authors.keys().find(|&&id| supports(&MessageId(id)));
            let example = first.map(|id| format!(", such as (#{id})")).unwrap_or_default();
            let note = format!(
                "End each line with the number of a message of {whose} that supports it{example}."
            );
            faults.push((Category::Citation, note));
        }
        faults
    }
}

//! A brief with a model's sections in it, and the marks that say how far to trust each part.

use std::collections::BTreeSet;

use super::{quotes, sections};
use crate::decisions::review::{Grounding, Passage, Source};
use crate::stored::{
    Brief, Case, Category, Draft, ReviewSection, ReviewStatus, Section, SectionId,
};
use crate::values::{MessageId, Party, Rules, Words};
use crate::wording::drafts;
use crate::wording::drafts::BriefChecks;

/// For all the quotes under a model's claims. Past it, the solver is sent to the transcript.
const QUOTE_BYTES: usize = 8000;

impl Brief {
    /// Runs the code checks on what code built, and marks a section that fails them.
    pub(crate) fn checked(mut self, case: &Case, rules: &Rules) -> Brief {
        let facts = self.sections.iter().filter(|section| section.id == SectionId::Case);
        let mut passages: Vec<_> = facts.map(|it| Passage::plain(it.text.clone())).collect();
        passages.extend(Party::BOTH.map(|party| Passage::plain(sections::reputation(case, party))));
        for message in case.conversation() {
            let passage = drafts::said(message, &message.text);
            passages.push(Passage { text: quotes::enclosures(message).into(), ..passage.clone() });
            passages.push(passage);
        }
        let grounding = Grounding::new(Source::new(passages), rules.catalogs.words());
        let has_claims =
            |it: &&mut Section| !matches!(it.id, SectionId::Case | SectionId::Evidence);
        for section in self.sections.iter_mut().filter(has_claims) {
            let faults = grounding.check(section.text.as_str());
            if !faults.is_empty() {
                let doubts = doubts(faults.into_iter().map(|(category, _)| category));
                section.text =
                    format!("[Needs review: {doubts}.]\n{}", section.text.as_str()).into();
            }
        }
        self
    }

    /// With the sections of a finished draft in place of code's. A model's line is always a list
    /// item, so it cannot pose as a heading, a mark or a quote.
    pub(crate) fn rewritten(mut self, draft: &Draft, case: &Case, rules: &Rules) -> Brief {
        let checks = BriefChecks::new(case, draft.upto, rules);
        let mut originals = Originals { case, shown: BTreeSet::new(), room: QUOTE_BYTES };
        for section in &mut self.sections {
            let location = section.id.location();
            let Some(drafted) = draft.review.sections().iter().find(|it| *it.id() == location)
            else {
                continue;
            };
            let claims =
                drafted.sound_text().map(|it| checks.claims(it.as_str())).unwrap_or_default();
            let mut lines: Vec<String> = mark(drafted).into_iter().collect();
            if claims.is_empty() {
                lines.push(section.text.as_str().into());
            } else {
                lines.extend(kept(section, case));
            }
            for (claim, cited) in claims {
                lines.push(format!("- {}", Words::from(claim).one_line()));
                lines.extend(cited.into_iter().filter_map(|id| originals.quote(id)));
            }
            section.text = lines.join("\n").into();
        }
        let standing = match draft.review.status() {
            ReviewStatus::Clean => "A model's check found no fault in it",
            ReviewStatus::NeedsReview => {
                "Read the sections marked “Needs review” against the transcript"
            }
            ReviewStatus::Unchecked => "Its check did not finish",
        };
        // The handoff has said why, and a solver may have taken the dispute since.
        let facts = self.summary.split_once('\n').map_or("", |(_, facts)| facts);
        self.summary =
            format!("A model's account of the messages up to {}. {standing}.\n{facts}", draft.upto);
        self
    }
}

/// The parties' own words, each under the first claim that cites it.
struct Originals<'a> {
    case: &'a Case,
    shown: BTreeSet<MessageId>,
    room: usize,
}

impl Originals<'_> {
    fn quote(&mut self, id: MessageId) -> Option<String> {
        let is_new = self.shown.insert(id);
        let quote = |party| sections::quoted(self.case, party, [id].into_iter()).pop();
        let quote = Party::BOTH.into_iter().find_map(quote).filter(|_| is_new)?;
        let Some(room) = self.room.checked_sub(quote.len()) else {
            return Some(format!("  {id} is in the transcript."));
        };
        self.room = room;
        Some(quote)
    }
}

/// What a model cannot know, or may not talk away.
fn kept(section: &Section, case: &Case) -> Vec<String> {
    let facts = case.session.as_ref().map(|session| session.facts()).unwrap_or_default();
    match section.id.party() {
        Some(party) => vec![sections::reputation(case, party)],
        None if section.id == SectionId::Risks => sections::risks(case, &facts),
        None => Vec::new(),
    }
}

/// It names the kinds of finding. A finding's note is a model's text that nothing has checked.
fn mark(section: &ReviewSection) -> Option<String> {
    let doubts = doubts(section.open().iter().map(|finding| finding.category));
    match section.sound_text() {
        None => Some(format!("[Needs review: the model's text is left out, for {doubts}.]")),
        Some(_) if !doubts.is_empty() => Some(format!("[Needs review: {doubts}.]")),
        Some(_) if !section.is_checked() => Some("[Unchecked, except by code.]".into()),
        Some(_) => None,
    }
}

fn doubts(categories: impl Iterator<Item = Category>) -> String {
    let doubt = |category| match category {
        Category::Omission => "an omission",
        Category::Fabrication => "a claim that no message supports",
        Category::Distortion => "a distorted claim",
        Category::Missing => "want of an answer",
        Category::Quote => "a quote that is not verbatim",
        Category::Citation => "a claim that cites no fitting message",
        Category::Number => "a number that nobody gave",
        Category::Instruction => "advice about the funds",
        Category::Verdict => "taking a side",
        Category::Form => "a link or too much text",
    };
    categories.collect::<BTreeSet<_>>().into_iter().map(doubt).collect::<Vec<_>>().join("; ")
}

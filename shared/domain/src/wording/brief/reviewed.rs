//! A brief with a model's sections in it, and the marks that say how far to trust each part.

use std::collections::BTreeSet;

use super::Telling;
use crate::decisions::review::{Grounding, Passage, Source};
use crate::say;
use crate::stored::{Brief, Case, Category, Draft, Occasion, ReviewSection, Section, SectionId};
use crate::values::{MessageId, Party, Rules, Time, Words};
use crate::wording::drafts;
use crate::wording::drafts::BriefChecks;

/// For all the quotes under a model's claims. Past it, the solver is sent to the transcript.
const QUOTE_BYTES: usize = 8000;

impl Brief {
    /// With the sections of a finished draft in place of code's. The first screen stays code's, so
    /// no model can talk a finding away.
    pub(crate) fn drafted(
        case: &Case,
        occasion: Occasion,
        now: Time,
        rules: &Rules,
        draft: &Draft,
    ) -> Brief {
        let telling = Telling::new(case, now, &draft.language, rules.catalogs.methods());
        let mut brief = telling.sent(Some(occasion), rules);
        telling.rewrite(&mut brief.sections, draft, rules);
        // The handoff has said why, and a solver may have taken the dispute since.
        let facts = brief.summary.split_once('\n').map_or("", |(_, facts)| facts);
        let standing = say!(telling.phrases, format!("drafted_{}", draft.review.status()));
        let lead = say!(telling.phrases, "drafted", message = draft.upto, standing = standing);
        brief.summary = format!("{lead}\n{facts}");
        brief.trimmed()
    }
}

impl Telling<'_> {
    /// Code's brief with its link, and with a mark on each section that fails the code checks.
    pub(super) fn sent(&self, occasion: Option<Occasion>, rules: &Rules) -> Brief {
        let mut brief = self.brief(occasion);
        let page = |url: &str| format!("{}/disputes/{}", url.trim_end_matches('/'), self.case.id);
        brief.link = rules.console_url.as_deref().map(page);

        // What the node and the reader say, and the lookup that is made of it.
        let given = (self.trade_and_dispute().into_iter())
            .chain(Party::BOTH.map(|party| self.background(party)))
            .chain(self.spei_lookup());
        let mut passages: Vec<_> = given.map(Passage::plain).collect();
        for message in self.case.conversation() {
            let passage = drafts::said(message, &message.text);
            passages.push(Passage { text: self.enclosures(message).into(), ..passage.clone() });
            passages.push(passage);
        }
        let grounding = Grounding::new(Source::new(passages), rules.catalogs.words());
        let has_claims =
            |it: &&mut Section| !matches!(it.id, SectionId::Case | SectionId::Evidence);
        for section in brief.sections.iter_mut().filter(has_claims) {
            let faults = grounding.check(section.text.as_str());
            if !faults.is_empty() {
                let doubts = self.doubts(faults.into_iter().map(|(category, _)| category));
                let mark = say!(self.phrases, "mark_doubts", doubts = doubts);
                section.text = format!("{mark}\n{}", section.text.as_str()).into();
            }
        }
        brief
    }

    /// A model's line is always a list item, so it cannot pose as a heading, a mark or a quote.
    fn rewrite(&self, sections: &mut [Section], draft: &Draft, rules: &Rules) {
        let checks = BriefChecks::new(self.case, draft.upto, rules);
        let mut originals = Originals { telling: self, shown: BTreeSet::new(), room: QUOTE_BYTES };
        for section in sections {
            let location = section.id.location();
            let Some(drafted) = draft.review.sections().iter().find(|it| *it.id() == location)
            else {
                continue;
            };
            let claims =
                drafted.sound_text().map(|it| checks.claims(it.as_str())).unwrap_or_default();
            let mut lines: Vec<String> = self.mark(drafted).into_iter().collect();
            if claims.is_empty() {
                lines.extend(section.text.as_str().lines().map(String::from));
            } else {
                lines.extend(self.kept(section));
            }
            for (claim, cited) in claims {
                lines.push(format!("- {}", Words::from(claim).one_line()));
                lines.extend(cited.into_iter().filter_map(|id| originals.quote(id)));
            }
            section.text = lines.join("\n").into();
        }
    }

    /// What a model cannot know, or may not talk away: it only adds to code's contradictions, risks
    /// and steps.
    fn kept(&self, section: &Section) -> Vec<String> {
        match section.id.party() {
            Some(party) => vec![self.background(party)],
            None => section.text.as_str().lines().map(String::from).collect(),
        }
    }

    /// It names the kinds of finding. A finding's note is a model's text that nothing has checked.
    fn mark(&self, section: &ReviewSection) -> Option<String> {
        let doubts = self.doubts(section.open().iter().map(|finding| finding.category));
        let key = match section.sound_text() {
            None => "mark_left_out",
            Some(_) if !doubts.is_empty() => "mark_doubts",
            Some(_) if !section.is_checked() => "mark_unchecked",
            Some(_) => return None,
        };
        Some(say!(self.phrases, key, doubts = doubts))
    }

    fn doubts(&self, categories: impl Iterator<Item = Category>) -> String {
        let doubt = |category| say!(self.phrases, format!("doubt_{category}"));
        Vec::from_iter(BTreeSet::from_iter(categories).into_iter().map(doubt)).join("; ")
    }
}

/// The parties' own words, each under the first claim that cites it.
struct Originals<'a> {
    telling: &'a Telling<'a>,
    shown: BTreeSet<MessageId>,
    room: usize,
}

impl Originals<'_> {
    fn quote(&mut self, id: MessageId) -> Option<String> {
        let is_new = self.shown.insert(id);
        let quote = |party| self.telling.quoted(party, [id].into_iter()).pop();
        let quote = Party::BOTH.into_iter().find_map(quote).filter(|_| is_new)?;
        let Some(room) = self.room.checked_sub(quote.len()) else {
            return Some(format!(
                "  {}",
                say!(self.telling.phrases, "in_transcript", message = id)
            ));
        };
        self.room = room;
        Some(quote)
    }
}

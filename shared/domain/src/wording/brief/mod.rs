//! What solvers read. Code builds it, from facts and verbatim quotes; a model may rewrite sections.

mod advice;
mod claims;
mod evidence;
mod notices;
mod proof;
mod quotes;
mod reviewed;
mod sections;
mod transcript;

use std::fmt;

use crate::say;
use crate::stored::{Brief, Case, Occasion, Section, SectionId, Stage};
use crate::values::{
    Facts, Language, Lifecycle, Methods, Party, Phrases, Rules, Time, Tracing, solver,
};

/// One case at one moment, as it is told in one language. Each file of this folder words a part.
pub(crate) struct Telling<'a> {
    case: &'a Case,
    facts: Facts,
    methods: &'a Methods,
    tracing: Tracing,
    now: Time,
    phrases: Phrases<'static>,
}

impl<'a> Telling<'a> {
    pub(crate) fn new(
        case: &'a Case,
        now: Time,
        language: &Language,
        methods: &'a Methods,
    ) -> Self {
        Telling {
            case,
            facts: case.session.as_ref().map(|session| session.facts()).unwrap_or_default(),
            tracing: case.order().map_or(Tracing::Account, |order| methods.tracing(order)),
            methods,
            now,
            phrases: solver(language),
        }
    }

    /// With every section, even one that has nothing to say.
    fn brief(&self, occasion: Option<Occasion>) -> Brief {
        let why = occasion.map(|occasion| self.why(occasion));
        if let Some(at) = self.case.erased_at {
            let erased = say!(self.phrases, "erased", at = at.date_and_clock());
            let summary = Vec::from_iter(why.into_iter().chain([erased])).join("\n");
            return Brief { summary, sections: Vec::new(), link: None };
        }
        let is_open = self.case.lifecycle != Lifecycle::Resolved;
        let needs_work = is_open && !matches!(occasion, Some(Occasion::Invited(_)));
        let mut steps = if is_open { self.steps() } else { Vec::new() }.into_iter();

        let mut summary = Vec::from_iter(why);
        summary.push(self.claims());
        summary.extend(self.outage());
        summary.extend(self.gap_warning());
        summary.extend(self.hearsay());
        summary.extend(self.proof());
        summary.extend(self.missing().filter(|_| needs_work));
        summary.extend(self.lateness());
        summary.extend(is_open.then(|| self.escrow()));
        let next = if needs_work { steps.next() } else { None };
        summary.extend(next.map(|step| say!(self.phrases, "next", step = step)));

        let sections = [
            (SectionId::Case, self.trade_and_dispute()),
            (SectionId::Buyer, self.account(Party::Buyer)),
            (SectionId::Seller, self.account(Party::Seller)),
            (SectionId::Contradictions, self.contradictions()),
            (SectionId::Risks, self.risks()),
            (SectionId::CheckNext, steps.map(|step| format!("- {step}")).collect()),
            (SectionId::Evidence, self.evidence()),
        ];
        let section = |(id, lines): (_, Vec<String>)| Section { id, text: lines.join("\n").into() };
        Brief { summary: summary.join("\n"), sections: sections.map(section).into(), link: None }
    }
}

impl Brief {
    /// In English.
    pub fn of(case: &Case, occasion: Occasion, now: Time) -> Brief {
        Brief::in_language(case, occasion, now, &Language::from("en"))
    }

    pub fn in_language(case: &Case, occasion: Occasion, now: Time, language: &Language) -> Brief {
        Telling::new(case, now, language, Methods::embedded()).brief(Some(occasion)).trimmed()
    }

    /// For a solver who looks the case up. It calls for a person only if one is wanted now.
    pub fn as_it_stands(case: &Case, now: Time, language: &Language) -> Brief {
        Telling::new(case, now, language, Methods::embedded()).brief(case.occasion()).trimmed()
    }

    /// As it is sent: checked, and with a link to the console if the solvers can reach one.
    pub(crate) fn for_solvers(
        case: &Case,
        occasion: Option<Occasion>,
        now: Time,
        rules: &Rules,
        language: &Language,
    ) -> Brief {
        Telling::new(case, now, language, rules.catalogs.methods()).sent(occasion, rules).trimmed()
    }

    /// The body of its message. `language` is that of the headings, and should be the brief's own.
    pub fn text(&self, language: &Language) -> String {
        let phrases = solver(language);
        let section = |it: &Section| format!("{}\n{}", it.id.heading(language), it.text.as_str());
        let mut paragraphs = vec![self.summary.clone()];
        paragraphs.extend(self.sections.iter().map(section));
        paragraphs.extend(self.link.iter().map(|link| say!(phrases, "link", link = link)));
        paragraphs.push(say!(phrases, "footer"));
        paragraphs.join("\n\n")
    }

    fn trimmed(mut self) -> Brief {
        self.sections.retain(|section| !section.text.as_str().is_empty());
        self
    }
}

impl Case {
    /// Why the solvers would get a brief now, if they would.
    pub(crate) fn occasion(&self) -> Option<Occasion> {
        match self.stage() {
            Stage::HandedOff { handoff, .. } => Some(Occasion::HandedOff(handoff.reason)),
            Stage::Invited(invitation) => Some(Occasion::Invited(invitation.path)),
            _ => None,
        }
    }
}

impl fmt::Display for Brief {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(&Language::from("en")))
    }
}

impl SectionId {
    pub fn heading(self, language: &Language) -> String {
        say!(solver(language), format!("heading_{}", self.location()))
    }
}

/// The section's heading, in English.
impl fmt::Display for SectionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.heading(&Language::from("en")))
    }
}

fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

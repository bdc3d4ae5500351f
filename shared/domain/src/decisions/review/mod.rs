//! Rounds of check and fix that bring a sectioned document into line with its source.
//!
//! A [`Review`] says what to ask a model next, and takes the answer. Whatever the model says, an
//! answer can change one section at most, and the review ends within its [`Limits`]. It knows
//! nothing of disputes, and can be stored between any two answers.

mod checks;
mod numbers;
mod scan;
mod section;
mod source;
mod spelt;

pub use self::checks::{Checker, Fault, Grounding};
pub use self::section::MAX_SECTION_BYTES;
pub use self::source::{Passage, Source};
use crate::stored::{
    Finding, Limits, Location, ModelAnswer, Request, Review, ReviewPhase, ReviewSection,
    ReviewStatus, Round,
};
use crate::values::Words;

/// A check cannot ask for a section past this many.
pub const MAX_SECTIONS: usize = 64;

impl Review {
    /// Reviews a document that exists. It has no fallbacks, and a check may find a section missing.
    pub fn of(sections: impl IntoIterator<Item = (Location, Words)>, limits: Limits) -> Review {
        let sections: Vec<_> =
            sections.into_iter().map(|(id, text)| ReviewSection::new(id, Some(text))).collect();
        let phase = ReviewPhase::Check((0..sections.len()).collect());
        Review { sections, outlined: false, limits, phase, rounds: Vec::new(), calls: 0 }
    }

    /// Has a model draft exactly these sections, and reviews them.
    pub fn outlined(outline: impl IntoIterator<Item = Location>, limits: Limits) -> Review {
        let sections = outline.into_iter().map(|id| ReviewSection::new(id, None)).collect();
        Review {
            sections,
            outlined: true,
            limits,
            phase: ReviewPhase::Draft,
            rounds: Vec::new(),
            calls: 0,
        }
    }

    /// What to ask the model. There is nothing once the review is done.
    pub fn request(&self) -> Option<Request> {
        Some(match &self.phase {
            ReviewPhase::Draft => {
                Request::Draft { outline: self.sections.iter().map(|it| it.id().clone()).collect() }
            }
            ReviewPhase::Check(due) => {
                let texts = |wanted: bool| {
                    let sections = self.sections.iter().enumerate().filter(|(index, section)| {
                        due.contains(index) == wanted && !self.has_withdrawn(section)
                    });
                    sections
                        .filter_map(|(_, it)| Some((it.id().clone(), it.text()?.clone())))
                        .collect()
                };
                Request::Check { sections: texts(true), context: texts(false) }
            }
            ReviewPhase::Repair(index) => self.sections.get(*index)?.repair_request(),
            ReviewPhase::Done => return None,
        })
    }

    /// Takes the answer to [`Review::request`]. One of the wrong kind is a failure.
    pub fn apply(&mut self, answer: ModelAnswer, checker: &dyn Checker) {
        match (self.phase.clone(), answer) {
            (ReviewPhase::Done, _) => return,
            (_, ModelAnswer::Unavailable) => return self.stop(checker),
            (ReviewPhase::Draft, ModelAnswer::Sections(mut texts)) => {
                for section in &mut self.sections {
                    section.write(texts.remove(section.id()));
                }
                self.phase = ReviewPhase::Check((0..self.sections.len()).collect());
            }
            (ReviewPhase::Draft, _) => self.stop(checker),
            (ReviewPhase::Check(due), ModelAnswer::Findings(found)) => {
                self.check(due, Some(found), checker)
            }
            (ReviewPhase::Check(due), _) => self.check(due, None, checker),
            (ReviewPhase::Repair(index), ModelAnswer::Section(text)) => {
                self.repair(index, Some(text), checker)
            }
            (ReviewPhase::Repair(index), _) => self.repair(index, None, checker),
        }
        self.calls += 1;
        if self.calls >= self.limits.calls {
            self.stop(checker);
        }
    }

    /// Ends the review now. Text that no round has seen gets the code checks, and stays unchecked.
    pub fn stop(&mut self, checker: &dyn Checker) {
        if self.phase == ReviewPhase::Done {
            return;
        }
        let unseen = self.positions(|section| !section.is_assessed(checker.source()));
        if !unseen.is_empty() {
            self.record_round(&unseen, &[], false, checker);
        }
        self.phase = ReviewPhase::Done;
    }

    pub fn status(&self) -> ReviewStatus {
        if self.sections.iter().any(|section| !section.open().is_empty()) {
            return ReviewStatus::NeedsReview;
        }
        let checked = self.rounds.last().is_some_and(|round| round.checked)
            && self.sections.iter().all(ReviewSection::is_checked);
        if checked { ReviewStatus::Clean } else { ReviewStatus::Unchecked }
    }

    pub fn sections(&self) -> &[ReviewSection] {
        &self.sections
    }

    pub fn rounds(&self) -> &[Round] {
        &self.rounds
    }

    /// How many answers it has taken.
    pub fn calls(&self) -> u32 {
        self.calls
    }

    fn check(&mut self, mut due: Vec<usize>, found: Option<Vec<Finding>>, checker: &dyn Checker) {
        let mut checked = found.is_some();
        let found = found.unwrap_or_default();
        for finding in &found {
            if self.sections.iter().any(|section| *section.id() == finding.section) {
                continue;
            }
            if !self.outlined && finding.asks_for_a_section() && self.sections.len() < MAX_SECTIONS
            {
                due.push(self.sections.len());
                self.sections.push(ReviewSection::new(finding.section.clone(), None));
            } else {
                // It may be about any section, so none can be called clean.
                checked = false;
            }
        }
        let retry = !checked && self.rounds.last().is_none_or(|earlier| earlier.checked);
        self.record_round(&due, &found, checked, checker);
        self.phase = match self.next_repair() {
            _ if self.rounds.len() >= self.limits.rounds => ReviewPhase::Done,
            Some(index) => ReviewPhase::Repair(index),
            None if retry => self.next_check(checker),
            None => ReviewPhase::Done,
        };
    }

    fn repair(&mut self, index: usize, text: Option<Words>, checker: &dyn Checker) {
        if let (Some(section), Some(round)) = (self.sections.get_mut(index), self.rounds.last_mut())
            && section.repair(text)
        {
            round.repaired.push(section.id().clone());
        }
        self.phase =
            self.next_repair().map_or_else(|| self.next_check(checker), ReviewPhase::Repair);
    }

    fn record_round(&mut self, due: &[usize], found: &[Finding], checked: bool, by: &dyn Checker) {
        let mut round =
            Round { covered: Vec::new(), checked, findings: Vec::new(), repaired: Vec::new() };
        for (_, section) in self.sections.iter_mut().enumerate().filter(|(at, _)| due.contains(at))
        {
            round.covered.push(section.id().clone());
            round.findings.extend(section.assess(found, checked, by));
        }
        self.rounds.push(round);
    }

    /// It needs room for the answer in hand, the repair, and the check that must follow it.
    fn next_repair(&self) -> Option<usize> {
        let has_room = self.calls + 3 <= self.limits.calls;
        self.positions(ReviewSection::needs_repair).first().copied().filter(|_| has_room)
    }

    fn next_check(&self, checker: &dyn Checker) -> ReviewPhase {
        let due = self.positions(|section| !section.is_confirmed(checker.source()));
        if due.is_empty() { ReviewPhase::Done } else { ReviewPhase::Check(due) }
    }

    fn positions(&self, wanted: impl Fn(&ReviewSection) -> bool) -> Vec<usize> {
        let sections = self.sections.iter().enumerate();
        sections.filter(|(_, it)| !self.has_withdrawn(it) && wanted(it)).map(|(at, _)| at).collect()
    }

    /// Its fallback will stand in for it, so it costs no more calls.
    fn has_withdrawn(&self, section: &ReviewSection) -> bool {
        self.outlined && section.is_beyond_repair()
    }
}

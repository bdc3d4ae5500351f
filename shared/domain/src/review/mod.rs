//! Rounds of check and fix that bring a sectioned document into line with its source.
//!
//! A [`Review`] says what to ask a model next, and takes the answer. Whatever the model says, an
//! answer can change one section at most, and the review ends within its [`Limits`]. It knows
//! nothing of disputes, and can be stored between any two answers.

mod checks;
mod exchange;
mod finding;
mod scan;
mod section;
mod source;

use serde::{Deserialize, Serialize};

pub use self::checks::{Checker, Fault, Grounding};
pub use self::exchange::{Answer, Request, Texts};
pub use self::finding::{Category, Finding, Location, Severity};
pub use self::section::{MAX_SECTION_BYTES, Section};
pub use self::source::{Passage, Source};
use crate::Words;

/// A check cannot ask for a section past this many.
pub const MAX_SECTIONS: usize = 64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Review {
    sections: Vec<Section>,
    /// The caller set the sections, and has a fallback for each. A check cannot ask for more.
    outlined: bool,
    limits: Limits,
    phase: Phase,
    rounds: Vec<Round>,
    calls: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Checks, the last one included.
    pub rounds: usize,
    pub calls: u32,
}

/// One check, and the repairs that followed it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub covered: Vec<Location>,
    /// The model's check ran, and all that it said could be placed. The code checks always run.
    pub checked: bool,
    pub findings: Vec<Finding>,
    /// The sections that a fix or an add then changed.
    pub repaired: Vec<Location>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Clean,
    /// A finding is open.
    NeedsReview,
    /// None is, but a model's check of the final text is lacking.
    Unchecked,
}

/// The numbers are positions in `sections`, which only grows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Phase {
    Draft,
    Check(Vec<usize>),
    Repair(usize),
    Done,
}

impl Review {
    /// Reviews a document that exists. It has no fallbacks, and a check may find a section missing.
    pub fn of(sections: impl IntoIterator<Item = (Location, Words)>, limits: Limits) -> Review {
        let sections: Vec<_> =
            sections.into_iter().map(|(id, text)| Section::new(id, Some(text))).collect();
        let phase = Phase::Check((0..sections.len()).collect());
        Review { sections, outlined: false, limits, phase, rounds: Vec::new(), calls: 0 }
    }

    /// Has a model draft exactly these sections, and reviews them.
    pub fn outlined(outline: impl IntoIterator<Item = Location>, limits: Limits) -> Review {
        let sections = outline.into_iter().map(|id| Section::new(id, None)).collect();
        Review {
            sections,
            outlined: true,
            limits,
            phase: Phase::Draft,
            rounds: Vec::new(),
            calls: 0,
        }
    }

    /// What to ask the model. There is nothing once the review is done.
    pub fn request(&self) -> Option<Request> {
        Some(match &self.phase {
            Phase::Draft => {
                Request::Draft { outline: self.sections.iter().map(|it| it.id().clone()).collect() }
            }
            Phase::Check(due) => {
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
            Phase::Repair(index) => self.sections.get(*index)?.repair_request(),
            Phase::Done => return None,
        })
    }

    /// Takes the answer to [`Review::request`]. One of the wrong kind is a failure.
    pub fn apply(&mut self, answer: Answer, checker: &dyn Checker) {
        match (self.phase.clone(), answer) {
            (Phase::Done, _) => return,
            (_, Answer::Unavailable) => return self.stop(checker),
            (Phase::Draft, Answer::Sections(mut texts)) => {
                for section in &mut self.sections {
                    section.write(texts.remove(section.id()));
                }
                self.phase = Phase::Check((0..self.sections.len()).collect());
            }
            (Phase::Draft, _) => self.stop(checker),
            (Phase::Check(due), Answer::Findings(found)) => self.check(due, Some(found), checker),
            (Phase::Check(due), _) => self.check(due, None, checker),
            (Phase::Repair(index), Answer::Section(text)) => {
                self.repair(index, Some(text), checker)
            }
            (Phase::Repair(index), _) => self.repair(index, None, checker),
        }
        self.calls += 1;
        if self.calls >= self.limits.calls {
            self.stop(checker);
        }
    }

    /// Ends the review now. Text that no round has seen gets the code checks, and stays unchecked.
    pub fn stop(&mut self, checker: &dyn Checker) {
        if self.phase == Phase::Done {
            return;
        }
        let unseen = self.positions(|section| !section.is_assessed(checker.source()));
        if !unseen.is_empty() {
            self.record_round(&unseen, &[], false, checker);
        }
        self.phase = Phase::Done;
    }

    pub fn status(&self) -> Status {
        if self.sections.iter().any(|section| !section.open().is_empty()) {
            return Status::NeedsReview;
        }
        let checked = self.rounds.last().is_some_and(|round| round.checked)
            && self.sections.iter().all(Section::is_checked);
        if checked { Status::Clean } else { Status::Unchecked }
    }

    pub fn sections(&self) -> &[Section] {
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
                self.sections.push(Section::new(finding.section.clone(), None));
            } else {
                // It may be about any section, so none can be called clean.
                checked = false;
            }
        }
        let retry = !checked && self.rounds.last().is_none_or(|earlier| earlier.checked);
        self.record_round(&due, &found, checked, checker);
        self.phase = match self.next_repair() {
            _ if self.rounds.len() >= self.limits.rounds => Phase::Done,
            Some(index) => Phase::Repair(index),
            None if retry => self.next_check(checker),
            None => Phase::Done,
        };
    }

    fn repair(&mut self, index: usize, text: Option<Words>, checker: &dyn Checker) {
        if let (Some(section), Some(round)) = (self.sections.get_mut(index), self.rounds.last_mut())
            && section.repair(text)
        {
            round.repaired.push(section.id().clone());
        }
        self.phase = self.next_repair().map_or_else(|| self.next_check(checker), Phase::Repair);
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
        self.positions(Section::needs_repair).first().copied().filter(|_| has_room)
    }

    fn next_check(&self, checker: &dyn Checker) -> Phase {
        let due = self.positions(|section| !section.is_confirmed(checker.source()));
        if due.is_empty() { Phase::Done } else { Phase::Check(due) }
    }

    fn positions(&self, wanted: impl Fn(&Section) -> bool) -> Vec<usize> {
        let sections = self.sections.iter().enumerate();
        sections.filter(|(_, it)| !self.has_withdrawn(it) && wanted(it)).map(|(at, _)| at).collect()
    }

    /// Its fallback will stand in for it, so it costs no more calls.
    fn has_withdrawn(&self, section: &Section) -> bool {
        self.outlined && section.is_beyond_repair()
    }
}

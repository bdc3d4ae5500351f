//! One section and what the rounds have made of it: the severity lock, the retry limit, and clean.

use std::collections::{BTreeMap, BTreeSet};

use super::{Checker, Source};
use crate::stored::{Category, Finding, Location, Request, ReviewSection, Severity};
use crate::values::Words;

/// A longer answer is a failure.
pub const MAX_SECTION_BYTES: usize = 16 * 1024;

const NOTE_CHARS: usize = 400;
const CALM_ROUNDS: u32 = 2;

impl ReviewSection {
    pub fn id(&self) -> &Location {
        &self.id
    }

    /// Absent while the section is missing.
    pub fn text(&self) -> Option<&Words> {
        self.text.as_ref()
    }

    /// The text, unless a critical finding calls for the fallback.
    pub fn sound_text(&self) -> Option<&Words> {
        self.text().filter(|_| self.critical().next().is_none())
    }

    pub fn open(&self) -> &[Finding] {
        &self.open
    }

    pub fn is_checked(&self) -> bool {
        self.checked
    }

    /// Whether such a finding is open although a repair was tried.
    pub fn persists(&self, category: Category) -> bool {
        self.persistent.contains(&category) && self.open.iter().any(|it| it.category == category)
    }

    pub(super) fn new(id: Location, text: Option<Words>) -> ReviewSection {
        ReviewSection {
            id,
            text,
            open: Vec::new(),
            hash: String::new(),
            checked: false,
            locked: BTreeMap::new(),
            calm: 0,
            tried: BTreeSet::new(),
            persistent: BTreeSet::new(),
        }
    }

    /// Whether the text changed. A blank or oversized one is no answer.
    pub(super) fn write(&mut self, text: Option<Words>) -> bool {
        let usable = |text: &Words| {
            !text.as_str().trim().is_empty() && text.as_str().len() <= MAX_SECTION_BYTES
        };
        let Some(text) = text.filter(|text| usable(text) && Some(text) != self.text()) else {
            return false;
        };
        (self.text, self.checked) = (Some(text), false);
        true
    }

    pub(super) fn repair_request(&self) -> Request {
        let (section, findings) = (self.id.clone(), self.repairable().cloned().collect());
        match self.text.clone() {
            Some(text) => Request::Fix { section, text, findings },
            None => Request::Add { section, findings },
        }
    }

    /// A repair that failed has been tried too.
    pub(super) fn repair(&mut self, text: Option<Words>) -> bool {
        let asked: Vec<_> = self.repairable().map(|finding| finding.category).collect();
        self.tried.extend(asked);
        self.write(text)
    }

    /// One round. `judged` is what the model found in any section, and all of it if `checked`.
    pub(super) fn assess(
        &mut self,
        judged: &[Finding],
        checked: bool,
        checker: &dyn Checker,
    ) -> Vec<Finding> {
        let unchanged = self.is_assessed(checker.source());
        if !unchanged {
            (self.hash, self.calm) = (checker.source().hash_with(self.text()), 0);
            self.locked.clear();
        }
        let mut found = self.find(judged, checker);
        for (&category, finding) in &mut found {
            finding.severity = *self.locked.entry(category).or_insert(finding.severity);
            self.persistent.extend(self.tried.take(&category));
        }
        let this_round = found.values().cloned().collect();

        let is_undecided = |category: &Category| category.is_judged() && !checked;
        self.tried.retain(is_undecided);
        for earlier in std::mem::take(&mut self.open) {
            let category = earlier.category;
            if is_undecided(&category) || (unchanged && self.persistent.contains(&category)) {
                found.entry(category).or_insert(earlier);
            }
        }
        (self.open, self.checked) = (found.into_values().collect(), checked);
        self.calm = if checked && self.critical().next().is_none() { self.calm + 1 } else { 0 };
        this_round
    }

    pub(super) fn is_assessed(&self, source: &Source) -> bool {
        self.hash == source.hash_with(self.text())
    }

    pub(super) fn is_confirmed(&self, source: &Source) -> bool {
        self.calm >= CALM_ROUNDS && self.is_assessed(source)
    }

    pub(super) fn needs_repair(&self) -> bool {
        self.repairable().next().is_some()
    }

    pub(super) fn is_beyond_repair(&self) -> bool {
        self.critical().any(|finding| self.persistent.contains(&finding.category))
    }

    /// One finding a category, at its worst. Whatever code finds is critical.
    fn find(&self, judged: &[Finding], checker: &dyn Checker) -> BTreeMap<Category, Finding> {
        let faults = match self.text() {
            Some(text) => checker.faults(&self.id, text.as_str()),
            None => vec![(Category::Missing, "The section is missing.".into())],
        };
        let by_code =
            faults.into_iter().map(|(category, note)| (category, Severity::Critical, note));
        let by_model = judged.iter().filter(|it| it.section == self.id).map(|finding| {
            let category = match finding.category {
                _ if self.text.is_none() => Category::Missing,
                category if category.is_judged() => category,
                Category::Missing => Category::Omission,
                _ => Category::Distortion,
            };
            (category, finding.severity, finding.note.as_str().to_owned())
        });
        let mut found = BTreeMap::new();
        for (category, severity, note) in by_code.chain(by_model) {
            let section = self.id.clone();
            let finding = Finding { section, category, severity, note: Words::default() };
            let finding = found.entry(category).or_insert(finding);
            finding.severity = finding.severity.max(severity);
            let notes = format!("{} {note}", finding.note.as_str());
            finding.note = Words::from(notes.trim()).cut(NOTE_CHARS);
        }
        found
    }

    fn repairable(&self) -> impl Iterator<Item = &Finding> {
        let is_spent = |it: Category| self.tried.contains(&it) || self.persistent.contains(&it);
        self.open.iter().filter(move |finding| !is_spent(finding.category))
    }

    fn critical(&self) -> impl Iterator<Item = &Finding> {
        self.open.iter().filter(|finding| finding.severity == Severity::Critical)
    }
}

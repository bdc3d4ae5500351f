//! The review rules, against models that are scripted to be hostile.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tregua_domain::Words;
use tregua_domain::review::Category::*;
use tregua_domain::review::Severity::*;
use tregua_domain::review::*;

use crate::world::CATALOGS;

const LIMITS: Limits = Limits { rounds: 6, calls: 30 };

fn checks() -> Grounding<'static> {
    Grounding::new(Source::plain("It cost 40."), CATALOGS.words())
}

fn finding(section: &str, category: Category, severity: Severity) -> Finding {
    Finding { section: section.into(), category, severity, note: "a note".into() }
}

fn two_sections() -> Review {
    Review::of([("s1".into(), "one".into()), ("s2".into(), "two".into())], LIMITS)
}

/// Gives each answer in turn, and returns what each was an answer to.
fn script<const N: usize>(review: &mut Review, answers: [Answer; N]) -> [String; N] {
    answers.map(|answer| {
        let asked = match review.request().expect("a request") {
            Request::Draft { .. } => "draft".into(),
            Request::Check { sections, .. } => {
                sections.keys().fold("check".into(), |all, id| format!("{all} {id}"))
            }
            Request::Fix { section, .. } => format!("fix {section}"),
            Request::Add { section, .. } => format!("add {section}"),
        };
        review.apply(answer, &checks());
        asked
    })
}

fn found<const N: usize>(findings: [(&str, Category, Severity); N]) -> Answer {
    Answer::Findings(
        findings.map(|(at, category, severity)| finding(at, category, severity)).into(),
    )
}

fn text(text: &str) -> Answer {
    Answer::Section(text.into())
}

#[test]
fn spellings_of_a_location_are_one() {
    for spelt in ["S1", " s1 ", "sections.s1", "$.Sections['S1']", "/sections/s1", "section s1"] {
        assert_eq!(Location::from(spelt).as_str(), "s1");
    }
    assert_ne!(Location::from("s11"), Location::from("s1"));
}

#[test]
fn two_equal_findings_in_one_round_get_one_fix_and_can_end_clean() {
    let mut review = two_sections();
    let twice = found([("S1", Omission, Minor), ("sections.s1", Omission, Critical)]);
    let asked = script(&mut review, [twice, text("better"), found([])]);
    assert_eq!(asked, ["check s1 s2", "fix s1", "check s1 s2"]);
    assert_eq!(
        review.rounds()[0].findings.iter().map(|it| it.severity).collect::<Vec<_>>(),
        [Critical]
    );
    assert_eq!((review.status(), review.request()), (Status::Clean, None));
}

#[test]
fn a_persistent_finding_is_left_while_another_is_fixed_and_a_clean_section_rests() {
    let mut review = two_sections();
    let stuck = ("s1", Distortion, Critical);
    let again = found([stuck, ("s1", Omission, Major)]);
    let asked = script(&mut review, [found([stuck]), text("a"), again, text("b"), found([stuck])]);
    assert_eq!(asked, ["check s1 s2", "fix s1", "check s1 s2", "fix s1", "check s1"]);
    assert_eq!((review.status(), review.request()), (Status::NeedsReview, None));
    assert!(
        review.sections()[0].persists(Distortion) && review.sections()[0].sound_text().is_none()
    );
}

#[test]
fn severity_is_locked_on_an_empty_section_and_freed_by_a_new_source() {
    for (source, expected) in [("It cost 40.", Minor), ("It cost 41.", Critical)] {
        let mut review = Review::of([("s1".into(), "".into())], LIMITS);
        script(&mut review, [found([("s1", Omission, Minor)]), Answer::Failed]);
        let checks = Grounding::new(Source::plain(source), CATALOGS.words());
        review.apply(found([("S1", Omission, Critical)]), &checks);
        assert_eq!(review.rounds()[1].findings[0].severity, expected);
    }
}

#[test]
fn a_missing_section_is_added_and_one_that_exists_is_only_fixed() {
    let mut review = two_sections();
    let missing = found([("s3", Missing, Major), ("s2", Missing, Major)]);
    let asked = script(&mut review, [missing, text("more"), text("three"), found([])]);
    assert_eq!(asked, ["check s1 s2", "fix s2", "add s3", "check s1 s2 s3"]);
    assert_eq!(review.status(), Status::Clean);
}

#[test]
fn a_check_that_fails_or_names_no_section_is_tried_once_more_and_is_not_clean() {
    let mut review = two_sections();
    script(&mut review, [Answer::Failed, found([("somewhere", Fabrication, Critical)])]);
    assert_eq!((review.status(), review.request()), (Status::Unchecked, None));
}

/// One move of a hostile model: whatever it is asked, it has an answer of each kind ready.
#[derive(Debug, Clone)]
struct Move {
    mood: u8,
    findings: Vec<Finding>,
    text: &'static str,
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let places = select(vec!["s1", "S1", "sections.s1", "s2", "S2", "s3", "s3", "s4", ""]);
    let categories = select(vec![Omission, Fabrication, Distortion, Missing, Quote]);
    let findings = (places, categories, select(vec![Minor, Major, Critical]))
        .prop_map(|(at, category, severity)| finding(at, category, severity));
    let texts = select(vec!["same", "same", "", "fine", "cost 40", "cost 99", "“made up”"]);
    let one = (0..24u8, prop::collection::vec(findings, 0..4), texts);
    prop::collection::vec(
        one.prop_map(|(mood, findings, text)| Move { mood, findings, text }),
        1..24,
    )
}

/// Each text names its section, so that one that strays can be told.
fn answer(request: &Request, Move { mood, findings, text }: Move) -> Answer {
    let signed = |id: &Location| Words::from(format!("{text} {}", signature(id)));
    match request {
        _ if mood < 2 => Answer::Failed,
        _ if mood == 2 && text.is_empty() => Answer::Unavailable,
        Request::Draft { outline } => Answer::Sections(
            outline.iter().skip(usize::from(mood % 2)).map(|id| (id.clone(), signed(id))).collect(),
        ),
        _ if mood == 3 => Answer::Sections([("s1".into(), "a whole new document".into())].into()),
        Request::Check { .. } => Answer::Findings(findings),
        Request::Fix { text: old, .. } if text == "same" => Answer::Section(old.clone()),
        _ if text.is_empty() => Answer::Section(text.into()),
        Request::Fix { section, .. } | Request::Add { section, .. } => {
            Answer::Section(signed(section))
        }
    }
}

fn signature(id: &Location) -> String {
    format!(
        "<{}>",
        id.as_str().replace('1', "a").replace('2', "b").replace('3', "c").replace('4', "d")
    )
}

/// What an observer of the requests and the rounds knows, without the review's own books.
#[derive(Default)]
struct Witness {
    severities: BTreeMap<Location, BTreeMap<Category, Severity>>,
    fixed: BTreeSet<(Location, Category)>,
    persistent: BTreeSet<(Location, Category)>,
    calm: BTreeMap<Location, u32>,
    unchecked: BTreeSet<Location>,
    seen: BTreeSet<&'static str>,
}

impl Witness {
    fn request(&mut self, request: &Request, texts: &Texts) {
        let (section, findings) = match request {
            Request::Draft { .. } => return,
            Request::Check { sections, context } => {
                self.seen.extend((!context.is_empty()).then_some("clean section spared"));
                return assert!(sections.keys().all(|id| self.calm.get(id) < Some(&2)));
            }
            Request::Fix { section, findings, .. } | Request::Add { section, findings } => {
                (section, findings)
            }
        };
        let is_add = matches!(request, Request::Add { .. });
        assert_eq!(is_add, !texts.contains_key(section), "an add only inserts");
        self.seen.insert(if is_add { "add" } else { "fix" });
        let sent = serde_json::to_string(request).unwrap();
        assert!(texts.keys().all(|other| other == section || !sent.contains(&signature(other))));
        assert!(!findings.is_empty());
        self.seen
            .extend((!self.persistent.is_empty()).then_some("fix beside a persistent finding"));
        for finding in findings {
            let key = (finding.section.clone(), finding.category);
            assert!(finding.section == *section && !self.persistent.contains(&key));
            assert!(self.fixed.insert(key), "fixed twice with no check between");
        }
    }

    fn changes(&mut self, request: &Request, before: &Texts, after: &Texts) {
        assert!(before.keys().all(|id| after.contains_key(id)));
        for (id, _) in after.iter().filter(|&(id, text)| before.get(id) != Some(text)) {
            match request {
                Request::Draft { .. } => {}
                Request::Fix { section, .. } | Request::Add { section, .. } => {
                    assert_eq!(id, section)
                }
                Request::Check { .. } => panic!("a check changed {id}"),
            }
            self.severities.remove(id);
            self.calm.remove(id);
            self.unchecked.insert(id.clone());
        }
    }

    fn round(&mut self, round: &Round, review: &Review) {
        let mut once = BTreeSet::new();
        for Finding { section, category, severity, .. } in round.findings.iter().cloned() {
            let earlier =
                self.severities.entry(section.clone()).or_default().insert(category, severity);
            assert!(earlier.is_none_or(|it| it == severity), "a severity moved on unchanged text");
            self.seen.extend(earlier.map(|_| "severity held"));
            let key = (section, category);
            assert!(once.insert(key.clone()));
            self.persistent.extend(self.fixed.take(&key));
        }
        let is_decided = |(id, category): &(Location, Category)| {
            round.covered.contains(id) && (round.checked || !category.is_judged())
        };
        self.fixed.retain(|key| !is_decided(key));
        for section in review.sections().iter().filter(|it| round.covered.contains(it.id())) {
            let id = section.id().clone();
            for category in section.open().iter().map(|finding| finding.category) {
                let outlived_a_fix = self.persistent.contains(&(id.clone(), category));
                assert_eq!(section.persists(category), outlived_a_fix);
            }
            let calm = self.calm.entry(id.clone()).or_default();
            *calm = if round.checked && section.sound_text().is_some() { *calm + 1 } else { 0 };
            match round.checked {
                true => self.unchecked.remove(&id),
                false => self.unchecked.insert(id),
            };
        }
    }
}

fn texts(review: &Review) -> Texts {
    review.sections().iter().filter_map(|it| Some((it.id().clone(), it.text()?.clone()))).collect()
}

#[test]
fn no_model_can_break_a_rule_of_the_review() {
    let seen = RefCell::new(BTreeSet::new());
    let rng_seed = RngSeed::Fixed(2026);
    let config = Config { rng_seed, cases: 1000, failure_persistence: None, ..Config::default() };
    let limits = (1..7usize, 1..30u32).prop_map(|(rounds, calls)| Limits { rounds, calls });
    let outcome = TestRunner::new(config).run(
        &(any::<bool>(), limits, moves()),
        |(outlined, limits, moves)| {
            let ids = ["s1", "s2", "s3"].map(Location::from);
            let mut review = match outlined {
                true => Review::outlined(ids, limits),
                false => Review::of(ids.map(|id| (id.clone(), signature(&id).into())), limits),
            };
            let mut witness =
                Witness { unchecked: texts(&review).into_keys().collect(), ..Witness::default() };
            let mut moves = moves.into_iter().cycle().take(limits.calls as usize);
            while let Some(request) = review.request() {
                let (before, rounds) = (texts(&review), review.rounds().len());
                witness.request(&request, &before);
                review.apply(
                    answer(&request, moves.next().expect("an end within the calls")),
                    &checks(),
                );
                review = serde_json::from_str(&serde_json::to_string(&review).unwrap()).unwrap();
                witness.changes(&request, &before, &texts(&review));
                review.rounds()[rounds..].iter().for_each(|round| witness.round(round, &review));
            }
            assert!(review.rounds().len() <= limits.rounds);
            for text in review.sections().iter().filter_map(Section::sound_text) {
                assert_eq!(checks().check(text.as_str()), []);
            }
            assert!(review.status() != Status::Clean || witness.unchecked.is_empty());
            witness.seen.insert(match review.status() {
                Status::Clean => "clean",
                Status::NeedsReview => "needs review",
                Status::Unchecked => "unchecked",
            });
            seen.borrow_mut().extend(witness.seen);
            Ok(())
        },
    );
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
    assert_eq!(seen.borrow().len(), 8, "the models reached only {seen:?}");
}

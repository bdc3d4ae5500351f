//! The real core in a modelled world, on a virtual clock. A seed gives one story, of one dispute.
//!
//! `story` says what can happen, `model` plays it, `checks` holds the guarantees, and `search` runs
//! the seeds and shrinks a failure. `SEEDS` and `FIRST_SEED` choose the seeds.
#![cfg(test)]

mod checks;
mod model;
mod phrases;
mod search;
mod story;

#[path = "../core/invariants.rs"]
mod invariants;
#[path = "../core/meaning.rs"]
#[allow(dead_code, reason = "the core's tests use the rest")]
mod meaning;
#[path = "../core/world.rs"]
#[allow(dead_code, reason = "the core's tests use the rest")]
mod world;
#[path = "../core/writer.rs"]
mod writer;

use std::sync::LazyLock;

use strum::IntoEnumIterator;
use tregua_domain::Reason;

use crate::model::Sim;
use crate::search::{Broken, Summary, play};

const DEFAULT_SEEDS: u64 = 300;

static SUMMARY: LazyLock<Summary> = LazyLock::new(|| {
    let first = setting("FIRST_SEED", 1);
    search::run(first..first + setting("SEEDS", DEFAULT_SEEDS))
});

#[allow(clippy::disallowed_methods, reason = "this is no setting of the core's")]
fn setting(name: &str, default: u64) -> u64 {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} must be a number"));
    std::env::var(name).map_or(default, parse)
}

#[test]
fn no_story_breaks_a_guarantee() {
    println!("{}", *SUMMARY);
    let reports: Vec<_> = SUMMARY.first_failures().map(|it| search::report(it, play)).collect();
    assert!(reports.is_empty(), "\n{}", reports.join("\n"));
}

#[test]
fn the_stories_reach_every_outcome() {
    let handoffs = Reason::iter().map(|reason| format!("solver: handed off: {reason}"));
    let others = [
        "solver: guidance sent: payment_arrived",
        "solver: guidance sent: payment_not_sent",
        "solver: mediation could not start",
        "solver: unattended",
        "solver: taken",
        "solver: resolved: released",
        "solver: resolved: settled",
        "solver: new messages since handoff",
        "solver: new messages since takeover",
        "solver: new messages since the end",
        "solver: proof update",
        "solver: reviewed brief: needs_review",
        "solver: feedback recorded",
        "solver: trade chat key from the buyer",
        "party: confirm_receipt",
        "party: choose_receipt",
        "party: choose_payment",
        "party: hold_on",
        "party: reminder",
        "party: safety_warning",
        "party: ask_proof",
        "party: file_failed",
        "party: a drafted question",
        "finding: amount_differs",
        "finding: not_completed",
        "finding: dated_before_order",
        "finding: file_reused",
        "language: en",
        "language: es",
        "language: pt",
        "language: it",
        "a second session",
        "a held dispute was recovered",
        "a take gave an app its text box",
        "an event was published twice",
        "a permit was refused",
        "a turn was stale",
        "a turn waited for the relays",
        "the clock went back",
        "crash: Session",
        "crash: Sender",
    ];
    let mut missed: Vec<_> = handoffs.chain(others.map(String::from)).collect();
    missed.retain(|outcome| !SUMMARY.reached.contains_key(outcome));
    assert!(missed.is_empty(), "no seed reached {missed:#?}");
}

#[test]
fn a_seed_replays_exactly() {
    for seed in 1..=10 {
        let [first, second] = [(); 2].map(|()| play(&search::story(seed)).0);
        assert_eq!(first.log, second.log);
        assert_eq!(first.store.case, second.store.case);
        assert_eq!(first.store.steps, second.store.steps);
    }
}

#[test]
fn a_failure_names_its_seed_and_is_shrunk_to_what_causes_it() {
    let forbids_takeovers = |story: &story::Story| -> (Sim, Option<Broken>) {
        let (sim, _) = play(story);
        let broken = Broken { check: "a test".into(), message: "a solver took it".into() };
        let is_taken = sim.reached.contains("solver: taken");
        (sim, is_taken.then_some(broken))
    };
    let is_long_and_fails = |&seed: &u64| {
        let story = search::story(seed);
        story.scenes.len() > 5 && forbids_takeovers(&story).1.is_some()
    };
    let seed = (1..).find(is_long_and_fails).unwrap();
    let report = search::report(seed, forbids_takeovers);
    world::assert_has(&report, &format!("FIRST_SEED={seed} SEEDS=1 scripts/test-simulation.sh"));
    let scenes: Vec<_> = report.lines().filter(|line| line.contains(" » ")).collect();
    assert!(matches!(scenes[..], [only] if only.ends_with("SolverTakes")), "{report}");
}

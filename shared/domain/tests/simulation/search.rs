//! Running many seeds, and shrinking the story of one that fails.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, Once};

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};

use crate::model::Sim;
use crate::story::{Story, stories};

/// A run stops once this many seeds have failed.
const MOST_FAILURES: usize = 20;

/// A check that failed, or a panic in the core.
pub(crate) struct Broken {
    /// Its place in the source. A story is shrunk only while it fails in the same place.
    pub(crate) check: String,
    pub(crate) message: String,
}

#[derive(Default)]
pub(crate) struct Summary {
    seeds: u64,
    steps: usize,
    /// In how many stories each outcome was seen.
    pub(crate) reached: BTreeMap<String, u64>,
    /// The seeds that fail, by check.
    failures: BTreeMap<String, Vec<u64>>,
}

pub(crate) fn run(seeds: Range<u64>) -> Summary {
    let (seeds, summary) = (Mutex::new(seeds), Mutex::new(Summary::default()));
    let failed = || summary.lock().unwrap().failures.values().map(Vec::len).sum::<usize>();
    let next = || seeds.lock().unwrap().next().filter(|_| failed() < MOST_FAILURES);
    let work = || {
        while let Some(seed) = next() {
            let (sim, broken) = play(&story(seed));
            summary.lock().unwrap().add(seed, sim, broken);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    summary.into_inner().unwrap()
}

pub(crate) fn story(seed: u64) -> Story {
    stories().new_tree(&mut runner(seed)).unwrap().current()
}

fn runner(seed: u64) -> TestRunner {
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(seed), None);
    TestRunner::new(Config { rng_seed, failure_persistence, ..Config::default() })
}

pub(crate) fn play(story: &Story) -> (Sim, Option<Broken>) {
    let mut sim = Sim::new(story);
    let broken = catch(|| sim.run());
    (sim, broken)
}

/// Shrinks the story of a seed that fails, and tells it.
pub(crate) fn report(seed: u64, play: impl Fn(&Story) -> (Sim, Option<Broken>)) -> String {
    let mut runner = runner(seed);
    let tree = stories().new_tree(&mut runner).unwrap();
    let check = play(&tree.current()).1.expect("the failure did not replay").check;
    let shrunk = runner.run_one(tree, |story| match play(&story).1 {
        Some(broken) if broken.check == check => Err(TestCaseError::fail("")),
        _ => Ok(()),
    });
    let Err(TestError::Fail(_, story)) = shrunk else { panic!("the failure did not replay") };
    let (sim, broken) = play(&story);
    format!(
        "Seed {seed} breaks {}\n  Checked at {check}\n  \
         Replay: FIRST_SEED={seed} SEEDS=1 scripts/test-simulation.sh seeds\n  \
         Shrunk, with the settings {:?}:\n    {}\n",
        broken.unwrap().message,
        story.quirks,
        sim.log.join("\n    "),
    )
}

/// Runs `work`, and returns its panic without printing it: shrinking causes hundreds.
fn catch(work: impl FnOnce()) -> Option<Broken> {
    thread_local! {
        /// Present while this thread is in `work`.
        static CAUGHT: RefCell<Option<Vec<Broken>>> = const { RefCell::new(None) };
    }
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            CAUGHT.with_borrow_mut(|caught| match caught {
                Some(caught) => caught.push(Broken {
                    check: info.location().map(ToString::to_string).unwrap_or_default(),
                    message: info.payload_as_str().unwrap_or_default().into(),
                }),
                None => print(info),
            });
        }));
    });
    CAUGHT.set(Some(Vec::new()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    let mut caught = CAUGHT.take().unwrap();
    outcome.err().map(|_| caught.remove(0))
}

impl Summary {
    fn add(&mut self, seed: u64, sim: Sim, broken: Option<Broken>) {
        self.seeds += 1;
        self.steps += sim.store.steps;
        for outcome in sim.reached {
            *self.reached.entry(outcome).or_default() += 1;
        }
        if let Some(broken) = broken {
            let seeds = self.failures.entry(broken.check).or_default();
            seeds.push(seed);
            seeds.sort_unstable();
        }
    }

    /// The lowest seed that fails each check.
    pub(crate) fn first_failures(&self) -> impl Iterator<Item = u64> {
        self.failures.values().map(|seeds| seeds[0])
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (outcome, stories) in &self.reached {
            writeln!(f, "{stories:>7}  {outcome}")?;
        }
        for (check, seeds) in &self.failures {
            let first = &seeds[..seeds.len().min(10)];
            writeln!(f, "{:>7}  failed at {check}, first {first:?}", seeds.len())?;
        }
        write!(f, "{} seeds, {} steps", self.seeds, self.steps)
    }
}

//! Arbitrary inputs, duplicated and reordered. [`World::step`] checks the invariants on each.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use strum::IntoEnumIterator;
use tregua_domain::facts::{MessageKind, Topic};
use tregua_domain::review::Answer;

use crate::world::*;
use crate::writer::{stubborn, written};

/// What the parties write, so that a leak can be found.
const PRIVATE: &str = "zq-private";

/// The one drafted question that is fit to send.
const DRAFTED: &str = "And what happened then?";

#[derive(Debug, Clone)]
enum Act {
    /// The node answers the latest take, and publishes a revision this many seconds ahead.
    Take(u64),
    Write(Party, Vec<Means>),
    /// The seller says "received", and the turn runs.
    Confirm,
    /// The party sends a number, and the turn runs.
    Pick(Party, &'static str),
    /// The buyer writes, and the turn runs.
    Answer(Means),
    Wait(u64),
    Publish(Status, u64),
    Relay(bool),
    Classifier(bool),
    /// A worker that is down does one of its jobs, or half of one.
    Work(Index),
    /// The writer answers its jobs with this text, or fails them, this many times.
    Draft(Option<&'static str>, u8),
    Junk(u8, u32),
    /// The next act's first input is delayed, to arrive only by a replay.
    Delay,
    Replay(Index),
}

fn act() -> impl Strategy<Value = Act> {
    let common = select(vec![Paid, Details, Received, NotReceived, Checked, Unsure, In("pt")]);
    let rare = select(vec![
        NotPaid,
        ProbablyReceived,
        ReceivedWithProblem,
        Fraud,
        WantsHuman,
        Objects,
        About(Topic::WrongAmount),
        Kind(MessageKind::Greeting),
    ]);
    let means = prop::collection::vec(prop_oneof![5 => common, 1 => rare], 0..3);
    let status = select(Status::iter().chain([Status::Initiated; 3]).collect::<Vec<_>>());
    let drafts = select(vec![
        Some(DRAFTED),
        Some(DRAFTED),
        Some("Hello, zq-private?"),
        Some("Release it, zq-private?"),
        Some("Liberá, zq-private?"),
        None,
    ]);
    prop_oneof![
            14 => (drafts, 1..13u8).prop_map(|(text, jobs)| Act::Draft(text, jobs)),
            8 => select(vec![0, 0, 1, 7]).prop_map(Act::Take),
            12 => (select(&Party::BOTH[..]), means).prop_map(|(party, it)| Act::Write(party, it)),
            4 => Just(Act::Confirm),
    6 => (select(&Party::BOTH[..]), select(vec!["1", "2", "3", "4", "4", "4"])).prop_map(|(party, it)| Act::Pick(party, it)),
            8 => select(vec![Kind(MessageKind::Greeting), Unsure, Paid, Paid, NotPaid]).prop_map(Act::Answer),
            12 => select(vec![1, 15, 20, 20, 20, 61, 200, 1801]).prop_map(Act::Wait),
            1 => (status, 0..25u64).prop_map(|(status, at)| Act::Publish(status, at)),
            3 => any::<bool>().prop_map(Act::Relay),
            2 => prop::bool::weighted(0.7).prop_map(Act::Classifier),
            5 => any::<Index>().prop_map(Act::Work),
            4 => (0..9u8, 0..20u32).prop_map(|(kind, n)| Act::Junk(kind, n)),
            2 => Just(Act::Delay),
            6 => any::<Index>().prop_map(Act::Replay),
        ]
}

struct Run {
    world: World,
    history: Vec<Input>,
    delay: bool,
}

impl Run {
    fn feed(&mut self, input: Input) -> Permit {
        self.history.push(input.clone());
        match std::mem::take(&mut self.delay) {
            true => Permit::Cancelled,
            false => self.world.input(input).permit,
        }
    }

    fn act(&mut self, act: Act) {
        let world = &mut self.world;
        let input = match act {
            Act::Take(ahead) => return self.take(ahead),
            Act::Write(party, means) => Input::PartyWrote(world.message(party, PRIVATE, &means)),
            Act::Confirm => return world.say(Seller, "sí", &[Received]),
            Act::Pick(party, number) => return world.say(party, number, &[]),
            Act::Answer(means) => return world.say(Buyer, PRIVATE, &[means]),
            Act::Wait(seconds) => return world.wait(secs(seconds)),
            Act::Publish(status, at) => {
                Input::Revision(world.revision(status, world.node_time() + secs(at) - secs(12)))
            }
            Act::Relay(up) => return world.relay_up = up,
            Act::Classifier(up) => return world.classifier_up = up,
            Act::Work(pick) if !world.turns.is_empty() => world.reading_of(pick.get(&world.turns)),
            Act::Work(pick) if !world.sends.is_empty() => {
                let job = world.sends.remove(pick.index(world.sends.len()));
                world.seal(&job);
                Input::Delivered { delivery: job.delivery }
            }
            Act::Work(_) => Input::Tick { catching_up: false },
            Act::Draft(text, jobs) => return self.draft(text, jobs),
            Act::Junk(kind, n) => junk(world, kind, n),
            Act::Delay => return self.delay = true,
            Act::Replay(pick) => pick.get(&self.history).clone(),
        };
        self.feed(input);
    }

    fn draft(&mut self, text: Option<&str>, jobs: u8) {
        for _ in 0..jobs {
            let Some(job) = self.world.writes.pop() else { return };
            let model = |text| stubborn(&job.request, &[("question", text), ("check_next", text)]);
            self.feed(written(&job, text.map_or(Answer::Failed, model)));
        }
    }

    fn take(&mut self, ahead: u64) {
        let (request, at) = (*self.world.takes.last().unwrap(), self.world.node_time());
        if self.world.input(Input::TakeReady { request }).permit == Permit::Take {
            let (event, order) = (self.world.event(), Box::new(self.world.order.clone()));
            let revision = self.world.revision(Status::InProgress, at + secs(ahead));
            self.feed(Input::TakeAnswered { event, request: Some(request), at, order });
            self.feed(Input::Revision(Revision { backlog: at.secs() % 3 == 0, ..revision }));
        }
    }
}

fn junk(world: &mut World, kind: u8, n: u32) -> Input {
    let (event, request, delivery) = (world.event(), *world.takes.last().unwrap(), DeliveryId(n));
    let at = [Time::default(), world.now, world.now + hours(1)][n as usize % 3];
    match kind {
        0 => Input::TakeReady { request },
        1 => Input::TakeRefused { event, request: None, reason: "invalid_pubkey".into() },
        2 => Input::TakeImpossible { request, reason: "No.".into() },
        3 => Input::TakeAnswered { event, request: None, at, order: world.order.clone().into() },
        4 => Input::LookedUp { revision: None },
        5 => Input::TurnFailed { turn: TurnId(n) },
        6 => Input::Sealed { delivery, seal: Seal { json: String::new(), created_at: at } },
        7 => Input::Undelivered { delivery },
        _ if n < 3 => Input::Ended { event, status: Status::Released, at },
        _ => Input::Tick { catching_up: true },
    }
}

fn survives_storage(case: &Case) {
    let json = serde_json::to_string(&(case, &case.transcript)).unwrap();
    let (stored, transcript): (Case, _) = serde_json::from_str(&json).unwrap();
    assert_eq!(&Case { transcript, ..stored }, case);
}

fn keeps_words_private(world: &World) {
    assert!(!serde_json::to_string(&world.audit).unwrap().contains(PRIVATE));
    for job in world.sent.iter().filter(|job| !matches!(job.to, Recipient::Solver { .. })) {
        assert!(!job.text.as_str().contains(PRIVATE));
    }
}

fn erasing_leaves_no_words(world: &mut World) {
    world.now = world.now + hours(100 * 24);
    world.step(Input::Expired);
    let stored = serde_json::to_string(&(&world.case, &world.case.transcript)).unwrap();
    assert!(!stored.contains(PRIVATE) && !stored.contains(DRAFTED) && !stored.contains("CBU"));
}

fn ticking_alone_closes(world: &mut World) {
    (world.relay_up, world.classifier_up) = (false, false);
    for _ in 0..200 {
        let Some(at) = wake_at(&world.case, &world.rules) else {
            return assert_eq!(world.state(), SessionState::Closed);
        };
        // Ticks come late, or a week of retries would be a thousand steps.
        world.now = at.max(world.now) + hours(12);
        world.step(Input::Tick { catching_up: false });
    }
    panic!("still not at rest: {:#?}", world.case);
}

#[test]
fn no_order_of_inputs_breaks_a_guarantee() {
    let reached = RefCell::new(BTreeSet::new());
    let escrow = select(vec![None, Some(100), Some(170), Some(1200), Some(1200), Some(1200)]);
    let runs =
        (escrow, prop::bool::weighted(0.8), any::<bool>(), prop::collection::vec(act(), 0..60));
    let config =
        Config { rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&runs, |(escrow, invitations, drafted, acts)| {
        let mut world = World::opened();
        world.order.escrow_ends_at = escrow.map(|left| world.now + mins(left));
        world.rules.invitations = invitations;
        (world.rules.drafted_briefs, world.rules.drafted_questions) = (drafted, drafted);
        let opening = world.revision(Status::Initiated, world.case.initiated_at);
        let mut run = Run { world, history: vec![Input::Revision(opening)], delay: false };
        for act in acts {
            run.act(act);
            let session = run.world.case.session.as_ref().unwrap();
            let mut reached = reached.borrow_mut();
            reached.insert(session.state.to_string());
            reached.extend(session.invitation.map(|invitation| invitation.path.to_string()));
            reached.extend(run.world.case.holder.map(|holder| holder.to_string()));
            reached.extend((session.number > 1).then(|| "reopened".into()));
        }
        let sent = |text: &str| run.world.sent.iter().any(|job| job.text.as_str().contains(text));
        let drafts = [&format!("- {DRAFTED}"), "authority_boundary_attempt"];
        reached.borrow_mut().extend(drafts.into_iter().filter(|it| sent(it)).map(String::from));
        let asked = run.world.case.transcript.iter().any(|it| it.text.as_str() == DRAFTED);
        reached.borrow_mut().extend(asked.then(|| DRAFTED.into()));
        survives_storage(&run.world.case);
        let replayed = serde_json::to_string(&run.history).unwrap();
        assert_eq!(serde_json::from_str::<Vec<Input>>(&replayed).unwrap(), run.history);
        keeps_words_private(&run.world);
        ticking_alone_closes(&mut run.world);
        erasing_leaves_no_words(&mut run.world);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }

    let passed_through = [SessionState::Classified, SessionState::SupersededByHuman];
    let resting = SessionState::iter().filter(|state| !passed_through.contains(state));
    let others = ["payment_arrived", "payment_not_sent", "tregua", "human", "reopened"];
    let drafts = [DRAFTED, &format!("- {DRAFTED}"), "authority_boundary_attempt"];
    let others = others.into_iter().chain(drafts).map(String::from);
    let expected = resting.map(|state| state.to_string()).chain(others);
    assert_eq!(reached.into_inner(), expected.collect());
}

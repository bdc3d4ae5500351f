//! The world around the core. Each part's behaviour is in its own file, and this one has the clock.
//!
//! All that will happen is a closure on one agenda, so a run has one order and no threads.

mod faults;
mod node;
mod relays;
mod restore;
mod sender;
mod session;
mod traders;
mod workers;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::time::Duration;

use tregua_domain::alert::{AlertSubject, Subscription};
use tregua_domain::desk::DeskInput;

use self::faults::Faults;
pub(crate) use self::node::Node;
use self::relays::Relays;
pub(crate) use self::sender::Published;
use self::session::Store;
pub(crate) use self::traders::{Trader, Wrote};
pub(crate) use self::workers::{DRAFTED, ROGUE};
use crate::checks::Witness;
use crate::phrases::Say;
use crate::story::{Act, Cue, Model, Quirk, Scene, Story};
use crate::world::*;

/// The solver whom the operator may remove.
pub(crate) const LEAVER: PubKey = PubKey([6; 32]);

/// One trip over a sound network.
const HOP: Duration = Duration::from_millis(20);

/// No story needs a tenth as many, so one that has them is going round in circles.
const MOST_EVENTS: u64 = 200_000;

type Happening = Box<dyn FnOnce(&mut Sim)>;

pub(crate) struct Sim {
    /// The true time. Each machine's clock may differ from it.
    pub(crate) now: Time,
    pub(crate) started_at: Time,
    pub(crate) rules: Rules,
    pub(crate) store: Store,
    pub(crate) node: Node,
    pub(crate) traders: PerParty<Trader>,
    pub(crate) faults: Faults,
    pub(crate) witness: Witness,
    /// The run as a person would tell it.
    pub(crate) log: Vec<String>,
    pub(crate) reached: BTreeSet<String>,
    relays: Relays,
    model: Model,
    agenda: BTreeMap<(Time, u64), Happening>,
    /// Those whose cue has not come.
    scenes: Vec<Scene>,
    count: u64,
}

impl Sim {
    pub(crate) fn new(story: &Story) -> Sim {
        let World { case, mut rules, now, order, .. } = World::new();
        rules.take_delay = secs(3);
        rules.alerts =
            vec![Subscription::new("phone", [AlertSubject::New, AlertSubject::HandedOff])];
        rules.solver_languages.insert(READER, "es".into());
        let mut sim = Sim {
            now,
            rules,
            store: Store::new(case),
            node: Node::new(order),
            traders: PerParty::from_fn(|party| Trader::new(&story.traders[party])),
            faults: Faults::default(),
            witness: Witness::default(),
            log: Vec::new(),
            reached: BTreeSet::new(),
            relays: Relays::default(),
            model: Model::Sound,
            agenda: BTreeMap::new(),
            scenes: story.scenes.clone(),
            started_at: now,
            count: 0,
        };
        story.quirks.iter().for_each(|&quirk| sim.adopt(quirk));
        sim
    }

    fn adopt(&mut self, quirk: Quirk) {
        let (rules, now) = (&mut self.rules, self.now);
        match quirk {
            Quirk::Drafts(model) => {
                (rules.drafted_briefs, rules.drafted_questions, self.model) = (true, true, model);
            }
            Quirk::ThirdSolver => {
                rules.solvers.truncate(2);
                rules.solvers.push(rules::Solver { key: LEAVER, can_write: true });
            }
            Quirk::NoInvitations => rules.invitations = false,
            Quirk::NoMediation => rules.mediate = false,
            Quirk::HandoffGrace => rules.handoff_grace = mins(10),
            Quirk::OneRound => rules.max_rounds = 1,
            Quirk::Digests => rules.digests = [(READER, hours(1))].into(),
            Quirk::EscrowMinutes(left) => {
                self.node.order.escrow_ends_at = left.map(|left| now + mins(left));
            }
            Quirk::NoticesLate(late) => self.node.notices_take = secs(late),
            Quirk::NodeClockMillis(off) => self.node.clock_millis = off,
            Quirk::SenderClockMillis(off) => self.faults.sender_clock_millis = off,
        }
    }

    /// Plays the story until nothing is left to happen, however many days that takes.
    pub(crate) fn run(&mut self) {
        self.open_dispute();
        self.cue(Cue::Opened);
        while let Some(((at, _), happen)) = self.agenda.pop_first() {
            self.now = at;
            happen(self);
            assert!(self.count < MOST_EVENTS, "guarantee 7: the case never comes to rest");
        }
        self.check_the_end();
    }

    pub(crate) fn after(&mut self, wait: Duration, happen: impl FnOnce(&mut Sim) + 'static) {
        self.count += 1;
        self.agenda.insert((self.now + wait, self.count), Box::new(happen));
    }

    pub(crate) fn note(&mut self, what: impl Display) {
        let elapsed = self.now.since(self.started_at).as_secs_f64();
        self.log.push(format!("{elapsed:>9.2} s  {what}"));
    }

    pub(crate) fn reach(&mut self, outcome: impl Into<String>) {
        self.reached.insert(outcome.into());
    }

    fn event_id(&mut self) -> EventId {
        self.count += 1;
        let mut id = [0; 32];
        id[..8].copy_from_slice(&self.count.to_be_bytes());
        EventId(id)
    }

    fn cue(&mut self, cue: Cue) {
        for scene in Vec::from_iter(self.scenes.extract_if(.., |scene| scene.cue == cue)) {
            self.after(Duration::from_millis(scene.after_millis), move |sim| sim.act(scene.act));
        }
    }

    fn act(&mut self, act: Act) {
        self.note(format_args!("» {act:?}"));
        match act {
            Act::Writes(party, say) => self.write(party, say, None),
            Act::Floods(party) => (0..36).for_each(|n| {
                let wait = Duration::from_millis(n % 12 * 300 + n / 12 * 30_000);
                self.after(wait, move |sim| sim.write(party, Say::Hello, None));
            }),
            Act::SolverTakes => self.solver_takes(),
            Act::SellerReleases => self.end_dispute(Status::Released),
            Act::BothCancel => self.end_dispute(Status::CooperativelyCanceled),
            Act::SolverSettles => self.end_dispute(Status::Settled),
            Act::NodeReopens => {
                self.end_dispute(Status::SellerRefunded);
                self.after(secs(5), Sim::open_dispute);
            }
            Act::SolverAsksForTheBrief => {
                self.offer_until_taken(Input::Desk(DeskInput::Brief { solver: SOLVER }));
            }
            Act::SolverCorrectsAFact => {
                let (event, fact, written_at) = (self.event_id(), "payment".into(), self.now);
                let feedback = Feedback { event, solver: SOLVER, fact, dispute: None, written_at };
                self.post(Input::Feedback(feedback));
            }
            Act::Down { part, secs: long } => self.stop(part, secs(long)),
            Act::Crashes { part, after, secs: long } => self.faults.doom(part, after, secs(long)),
            Act::Flaky { part, secs: long, dice } => {
                self.faults.shake(part, self.now, secs(long), dice);
            }
            Act::NatsIsWiped => self.wipe_nats(),
            Act::NodeRefusesTregua { secs: long } => {
                self.node.refuses_until = self.now + secs(long);
            }
            Act::WorkerGivesUp => self.offer_until_taken(Input::DeadLettered),
            Act::Restored { steps_lost } => self.restore(steps_lost),
            Act::SolverIsRemoved => self.rules.solvers.retain(|solver| solver.key != LEAVER),
            Act::SocketsDie { secs: long } => self.kill_sockets(secs(long)),
            Act::MachineSleeps { secs: long } => self.sleep(secs(long)),
            Act::ClockErrs { ahead, secs: long } => self.misset_clock(secs(ahead), secs(long)),
        }
    }
}

/// What a clock shows at `now`, if it is `millis` ahead.
fn skewed(now: Time, millis: i64) -> Time {
    Time::from_millis(now.millis() + millis)
}

/// Nostr dates have whole seconds.
fn dated(at: Time) -> Time {
    Time::from_secs(at.secs())
}

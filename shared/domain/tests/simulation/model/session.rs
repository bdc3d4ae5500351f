//! The session role: the inbox, inquiries, the jobs of a step, and the wake time.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Sim;
use crate::checks::Stepped;
use crate::story::Part;
use crate::world::*;

/// The longest that timers wait for a backlog.
const LONGEST_HOLD: Duration = secs(60);

/// How soon a held timer, or a turn that came too early, is tried again. Session is quicker, which
/// would only add steps.
const RETRY: Duration = secs(4);

/// One step in this many is also made from the case's and the input's JSON.
const JSON_EVERY: usize = 16;

pub(crate) struct Store {
    pub(crate) case: Case,
    pub(crate) steps: usize,
    pub(super) inbox: BTreeSet<EventId>,
    /// The session and lines of each message to a party, by which the traders know what it says.
    pub(super) said: BTreeMap<DeliveryId, (u32, Vec<Line>)>,
    /// The case before each step, and the event that the step put in the inbox.
    backups: Vec<(Case, Option<EventId>)>,
    pub(crate) restores: u32,
    pub(crate) was_emptied: bool,
    /// Only the latest alarm rings.
    alarms: u32,
    /// When timers were first held, and last.
    held: Option<(Time, Time)>,
}

impl Store {
    pub(super) fn new(case: Case) -> Store {
        Store {
            case,
            steps: 0,
            inbox: BTreeSet::new(),
            said: BTreeMap::new(),
            backups: Vec::new(),
            restores: 0,
            was_emptied: false,
            alarms: 0,
            held: None,
        }
    }

    pub(super) fn go_back(&mut self, steps: usize) {
        self.restores += 1;
        for (case, event) in self.backups.drain(self.backups.len().saturating_sub(steps)..).rev() {
            self.case = case;
            self.inbox.retain(|&known| Some(known) != event);
        }
        self.was_emptied |= !self.case.is_known();
    }
}

impl Sim {
    /// A worker reports to session through NATS.
    pub(super) fn report(&mut self, input: Input) {
        self.queue(Part::Session, move |sim| drop(sim.apply(input.clone())));
    }

    /// For an input that session gives itself.
    pub(super) fn offer_until_taken(&mut self, input: Input) {
        self.when_up(&[Part::Session], |sim| drop(sim.apply(input)));
    }

    pub(super) fn apply(&mut self, input: Input) -> Permit {
        if input.event().is_some_and(|event| self.store.inbox.contains(&event)) {
            return Permit::Cancelled;
        }
        let (now, mut context) = (self.clock(), Context::default());
        let asked = inquiry(&self.store.case, &input, now).or_else(|| {
            let fires_all = input == Input::Tick { catching_up: false };
            fires_all.then(|| tick_inquiry(&self.store.case, now, &self.rules))?
        });
        context.behind = asked.is_some_and(|it| self.is_behind(it));
        let step = |case, input| step_with(case, input, now, &self.rules, context);
        let (case, effects) = step(self.store.case.clone(), input.clone());
        self.store.steps += 1;
        if self.store.steps % JSON_EVERY == 3 {
            let transcript = through_json(&self.store.case.transcript);
            let stored = Case { transcript, ..through_json(&self.store.case) };
            let (same_case, same_effects) = step(stored, through_json(&input));
            let is_same = same_case == case && same_effects == effects;
            assert!(is_same, "guarantee 2: a case that was stored takes {input:?} differently");
        }
        if !case.is_known() && matches!(input, Input::TakeAnswered { .. }) {
            // It has come before its dispute. Session offers it again, and then ingest does.
            self.deliver(Part::Session, RETRY, Rc::new(move |sim| drop(sim.apply(input.clone()))));
            return Permit::Cancelled;
        }
        if !case.is_known() || case.clock == self.store.case.clock {
            return Permit::Cancelled;
        }
        let before = std::mem::replace(&mut self.store.case, case);
        self.store.inbox.extend(input.event());
        self.check_step(&Stepped { before: &before, input: &input, effects: &effects });
        let known_messages = before.transcript.len();
        self.store.backups.push((before, input.event()));
        self.follow_up(known_messages, input, effects)
    }

    fn follow_up(&mut self, known_messages: usize, input: Input, effects: Effects) -> Permit {
        let case = &self.store.case;
        for audit in effects.audit {
            if let Audit::Said { delivery, lines, .. } = audit {
                self.store.said.insert(delivery, (case.session.as_ref().unwrap().number, lines));
            }
        }
        let turn = case.live_session().and_then(|session| session.turn);
        let is_early =
            matches!(&input, Input::TurnRead(it) if turn.is_some_and(|out| out.id == it.turn));
        let is_held = input == Input::Tick { catching_up: true };
        let new_messages = case.transcript.iter().skip(known_messages);
        for message in Vec::from_iter(new_messages.filter(|it| it.attachment().is_some()).cloned())
        {
            self.fetch(&message);
        }
        if is_early {
            self.reach("a turn waited for the relays");
            self.deliver(Part::Session, RETRY, Rc::new(move |sim| drop(sim.apply(input.clone()))));
        }
        effects.jobs.into_iter().for_each(|job| self.issue(job));
        self.set_alarm(if is_held { RETRY } else { Duration::ZERO });
        effects.permit
    }

    fn issue(&mut self, job: Job) {
        match job {
            Job::Take(job) => self.queue(Part::Sender, move |sim| sim.take(job.request)),
            Job::Send(job) => self.queue(Part::Sender, move |sim| sim.send(&job)),
            Job::Classify(turn) => self.queue(Part::Classifier, move |sim| sim.classify(&turn)),
            Job::Write(job) => self.queue(Part::Writer, move |sim| sim.draft(&job)),
            Job::LookUp(_) => self.queue(Part::Ingest, Sim::look_up),
            Job::Watch(_) => self.queue(Part::Ingest, Sim::watch),
        }
    }

    pub(super) fn set_alarm(&mut self, at_least: Duration) {
        self.store.alarms += 1;
        let (alarm, wake) = (self.store.alarms, wake_at(&self.store.case, &self.rules));
        let Some(wake) = wake else { return };
        self.after(wake.since(self.clock()).max(at_least), move |sim| {
            sim.when_up(&[Part::Session], move |sim| {
                if sim.store.alarms == alarm {
                    let catching_up = sim.holds_timers();
                    sim.apply(Input::Tick { catching_up });
                    sim.dies(Part::Session);
                }
            });
        });
    }

    fn holds_timers(&mut self) -> bool {
        let is_same_hold = |&(_, last): &(Time, Time)| self.now.since(last) <= RETRY * 2;
        let since = self.store.held.filter(is_same_hold).map_or(self.now, |(since, _)| since);
        self.store.held = (!self.is_caught_up()).then_some((since, self.now));
        self.store.held.is_some() && self.now.since(since) < LONGEST_HOLD
    }
}

fn through_json<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

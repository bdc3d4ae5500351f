//! Outages, crashes and clocks, and the queues of NATS that they act on.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use fastrand::Rng;

use super::{HOP, Sim};
use crate::story::Part;
use crate::world::*;

/// The longest that a flaky link holds a message. A relay that is slower is past Tregua's limits.
const LONGEST_DELAY: Duration = secs(25);

/// How long NATS waits for an acknowledgement before it delivers a message again.
const ACK_WAIT: Duration = secs(10);

#[derive(Default)]
pub(crate) struct Faults {
    down_until: BTreeMap<Part, Time>,
    /// How many more pieces of work a role will finish, and how long it is then down.
    doomed: BTreeMap<Part, (u8, Duration)>,
    flaky: BTreeMap<Part, (Time, Rng)>,
    /// From the start of a part's first fault to the end of its last.
    trouble: BTreeMap<Part, (Time, Time)>,
    wipes: u32,
    clock_ahead: Duration,
    /// How far the sender's clock is ahead of the machine's.
    pub(super) sender_clock_millis: i64,
}

impl Faults {
    pub(super) fn doom(&mut self, part: Part, after: u8, down_for: Duration) {
        self.doomed.insert(part, (after, down_for));
    }

    pub(super) fn shake(&mut self, part: Part, now: Time, long: Duration, dice: u64) {
        self.flaky.insert(part, (now + long, Rng::with_seed(dice)));
        self.note_trouble(part, now, now + long + LONGEST_DELAY);
    }

    /// How long each copy of one message takes over a link. A lost message has none.
    pub(super) fn copies(&mut self, link: Part, now: Time) -> Vec<Duration> {
        let Some((_, dice)) = self.flaky.get_mut(&link).filter(|(until, _)| now < *until) else {
            return vec![HOP];
        };
        let copies = [0, 1, 1, 1, 1, 2][dice.usize(..6)];
        let delays = [HOP, HOP, HOP * 15, secs(2), secs(7), LONGEST_DELAY];
        (0..copies).map(|_| delays[dice.usize(..delays.len())]).collect()
    }

    pub(crate) fn has_been_flaky(&self) -> bool {
        !self.flaky.is_empty()
    }

    /// From the start of the first fault of any of `parts` to the end of the last.
    pub(crate) fn trouble(&self, parts: &[Part]) -> Option<(Time, Time)> {
        let spans = parts.iter().filter_map(|part| self.trouble.get(part).copied());
        spans.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)))
    }

    fn note_trouble(&mut self, part: Part, from: Time, to: Time) {
        let span = self.trouble.entry(part).or_insert((from, to));
        span.1 = span.1.max(to);
    }
}

impl Sim {
    /// The clock of the machine, which session and PostgreSQL share.
    pub(crate) fn clock(&self) -> Time {
        self.now + self.faults.clock_ahead
    }

    /// The clock is `ahead` for a while, and is then put right.
    pub(super) fn misset_clock(&mut self, ahead: Duration, long: Duration) {
        if self.faults.clock_ahead != Duration::ZERO {
            return;
        }
        self.faults.clock_ahead = ahead;
        self.set_alarm(Duration::ZERO);
        self.after(long, |sim| {
            sim.note("the clock goes back");
            sim.reach("the clock went back");
            sim.faults.clock_ahead = Duration::ZERO;
            // Session notices, and wakes each case that has a timer.
            sim.offer_until_taken(Input::Tick { catching_up: true });
        });
    }

    /// How long until all of `parts` are back, if any is down.
    pub(super) fn down_for(&self, parts: &[Part]) -> Option<Duration> {
        let until = parts.iter().filter_map(|part| self.faults.down_until.get(part)).max()?;
        (*until > self.now).then(|| until.since(self.now))
    }

    pub(super) fn stop(&mut self, part: Part, long: Duration) {
        self.freeze(part, long);
        if matches!(part, Part::Ingest | Part::Relays | Part::Nats) {
            self.reconnect();
        }
    }

    /// Until it notices, ingest believes that it has all that the relays hold.
    pub(super) fn kill_sockets(&mut self, unnoticed_for: Duration) {
        self.freeze(Part::Relays, unnoticed_for);
        self.after(unnoticed_for, Sim::reconnect);
    }

    pub(super) fn sleep(&mut self, long: Duration) {
        Part::ROLES.into_iter().for_each(|role| self.freeze(role, long));
        self.kill_sockets(long + secs(30));
    }

    fn freeze(&mut self, part: Part, long: Duration) {
        let until = self.faults.down_until.entry(part).or_default();
        *until = (self.now + long).max(*until);
        self.faults.note_trouble(part, self.now, self.now + long);
    }

    /// A point at which a role can crash. Returns whether it is dead.
    pub(super) fn dies(&mut self, role: Part) -> bool {
        match self.faults.doomed.remove(&role) {
            Some((0, long)) => {
                self.note(format_args!("{role:?} crashes"));
                self.reach(format!("crash: {role:?}"));
                self.stop(role, long);
            }
            Some((after, long)) => self.faults.doom(role, after - 1, long),
            None => {}
        }
        self.down_for(&[role]).is_some()
    }

    /// For work that is kept outside NATS, and tried until it is done.
    pub(super) fn when_up(
        &mut self,
        parts: &'static [Part],
        work: impl FnOnce(&mut Sim) + 'static,
    ) {
        match self.down_for(parts) {
            Some(wait) => self.after(wait, move |sim| sim.when_up(parts, work)),
            None => work(self),
        }
    }

    /// Puts `work` on a role's queue.
    pub(super) fn queue(&mut self, role: Part, work: impl Fn(&mut Sim) + 'static) {
        let (work, copies) = (Rc::new(work), self.faults.copies(Part::Nats, self.now));
        if copies.is_empty() {
            // NATS loses a message only with its store, and ingest notices that.
            self.reconnect();
        }
        copies.into_iter().for_each(|wait| self.deliver(role, wait, work.clone()));
    }

    pub(super) fn deliver(&mut self, role: Part, wait: Duration, work: Rc<dyn Fn(&mut Sim)>) {
        let wipes = self.faults.wipes;
        self.after(wait, move |sim| {
            if sim.faults.wipes != wipes {
                return;
            }
            if let Some(wait) = sim.down_for(&[role, Part::Nats]) {
                return sim.deliver(role, wait + HOP, work);
            }
            work(sim);
            if sim.dies(role) {
                sim.deliver(role, ACK_WAIT, work);
            }
        });
    }

    pub(super) fn wipe_nats(&mut self) {
        self.faults.wipes += 1;
        self.stop(Part::Nats, secs(1));
    }
}

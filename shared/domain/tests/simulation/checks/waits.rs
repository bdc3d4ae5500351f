//! What must happen in time, and what must have happened once nothing is left to.

use std::time::Duration;

use crate::model::Sim;
use crate::phrases::Say;
use crate::story::Part::{self, *};
use crate::world::*;

/// An alert may wait for these alone, and for no model or reader.
const ALERTING: &[Part] = &[Ingest, Session, Sender, Nats, Relays];
const MEDIATING: &[Part] = &[Ingest, Session, Sender, Nats, Relays, Classifier, Gate, Node];

/// A turn starts at most three quiet periods after a message.
const TURN_WITHIN: Duration = secs(70);

/// Mostrix lets a solver take over only a dispute that has had a message this recently.
const LISTED_FOR: Duration = hours(12);

/// Something that must come about soon, unless one of the parts that it `needs` has a fault.
#[derive(Clone, Copy)]
struct Promise {
    breach: &'static str,
    needs: &'static [Part],
    within: Duration,
    is_kept: fn(&Sim) -> bool,
}

impl Sim {
    pub(crate) fn expect_an_alert(&mut self) {
        self.expect(Promise {
            breach: "guarantee 8: the solver has not heard of the dispute",
            needs: ALERTING,
            within: secs(10),
            is_kept: |sim| sim.is_with_a_person() || !sim.witness.told.is_empty(),
        });
        self.expect(Promise {
            breach: "guarantee 7: the dispute has neither ended nor reached a person",
            needs: MEDIATING,
            within: mins(90),
            is_kept: |sim| sim.is_with_a_person() || sim.has_called_a_solver(),
        });
    }

    pub(super) fn expect_a_turn(&mut self) {
        self.expect(Promise {
            breach: "guarantee 7: nothing has read a party's reply",
            needs: MEDIATING,
            within: TURN_WITHIN,
            is_kept: |sim| {
                sim.witness.unread.values().all(|&at| sim.now.since(at) < TURN_WITHIN)
                    || sim.needs_no_mediator()
            },
        });
    }

    pub(super) fn expect_a_person(&mut self) {
        self.expect(Promise {
            breach: "guarantee 7: a party asked for a person, and no solver was called",
            needs: MEDIATING,
            within: TURN_WITHIN,
            is_kept: Sim::needs_no_mediator,
        });
    }

    fn expect(&mut self, promise: Promise) {
        let openings = self.node.openings;
        self.after(promise.within, move |sim| sim.check_promise(promise, openings));
    }

    /// Retries back off, so the longer that a fault lasted, the longer it takes to get over.
    fn check_promise(&mut self, promise: Promise, openings: u32) {
        if self.node.openings != openings || (promise.is_kept)(self) {
            return;
        }
        let due = self.faults.trouble(promise.needs).map(|(from, to)| {
            to + promise.within + secs(30) + to.since(from).saturating_mul(2).min(mins(10))
        });
        let Some(due) = due.filter(|&due| due > self.now) else {
            panic!("{}, after {:?}", promise.breach, promise.within);
        };
        self.after(due.since(self.now), move |sim| sim.check_promise(promise, openings));
    }

    /// What a party wrote before a reopening may belong to either session.
    fn needs_no_mediator(&self) -> bool {
        self.is_with_a_person() || self.has_called_a_solver() || self.node.openings > 1
    }

    fn is_with_a_person(&self) -> bool {
        self.node.status.is_ended() || self.node.holder == Some(Holder::Human)
    }

    /// When the solver was asked to take the dispute, since it was last opened.
    fn calls(&self) -> impl Iterator<Item = Time> {
        let is_a_call =
            |subject: &str| ["handed off", "unattended"].iter().any(|it| subject.starts_with(it));
        self.subjects()
            .filter(move |&(at, it)| at >= self.node.opened_at && is_a_call(it))
            .map(|(at, _)| at)
    }

    fn has_called_a_solver(&self) -> bool {
        self.calls().next().is_some()
    }

    pub(crate) fn check_the_end(&mut self) {
        let is_news =
            |subject: &&str| matches!(*subject, "new" | "taken") || subject.starts_with("resolved");
        let last = self.subjects().map(|(_, subject)| subject).rfind(is_news);
        if self.store.was_emptied && self.is_with_a_person() {
            // An empty database tells nobody of a dispute that it finds taken or over.
            return;
        }
        if self.node.status.is_ended() {
            let is_known = last.is_none_or(|it| it.starts_with("resolved"));
            assert!(
                is_known,
                "guarantee 7: the dispute has ended, and the solver last read {last:?}"
            );
        } else if self.node.holder == Some(Holder::Human) {
            assert!(last != Some("new"), "guarantee 6: Tregua never noticed the takeover");
        } else {
            self.the_solver_was_reminded_to_the_last();
        }
        if self.node.openings == 1 && !self.node.status.is_ended() {
            self.the_solver_has_all_that_was_written();
        }
        let findings = self.store.case.findings();
        self.reached.extend(findings.iter().map(|it| format!("finding: {}", it.name())));
    }

    fn the_solver_was_reminded_to_the_last(&self) {
        // Tregua's estimate may go by the node's clock, which can be a few seconds off.
        let usual = self.started_at + hours(22) - secs(5);
        let lapse = self.node.order.escrow_ends_at.map_or(usual, |end| end.min(usual));
        let mut last = self.node.opened_at;
        for at in self.calls() {
            let is_listed = last >= lapse || at.since(last) <= LISTED_FOR;
            assert!(is_listed, "guarantee 7: the solver had no reminder for {:?}", at.since(last));
            last = at;
        }
        assert!(last >= lapse, "guarantee 7: nobody took the dispute, and the reminders stopped");
    }

    /// Whatever NATS lost, since the relays still hold it.
    fn the_solver_has_all_that_was_written(&self) {
        let was_told = |part: &str| self.witness.told.iter().any(|(_, text)| text.contains(part));
        for party in Party::BOTH.into_iter().filter(|&it| !self.traders[it].heard.is_empty()) {
            for wrote in &self.traders[party].wrote {
                let Some(tag) = &wrote.tag else { continue };
                assert!(was_told(tag), "guarantee 4: the solver never got the {party}'s {tag}");
                if let (Buyer, Say::Sends(file)) = (party, wrote.say) {
                    let is_told = file.finding().is_none_or(was_told);
                    assert!(
                        is_told,
                        "guarantee 12: the solver never learnt that {tag} is {file:?}"
                    );
                }
            }
        }
    }
}

//! The relays, taken as one, and ingest, which follows them.

use std::collections::BTreeSet;

use super::Sim;
use crate::story::Part;
use crate::world::*;

/// What ingest needs in order to pass an event on.
const READING: &[Part] = &[Part::Ingest, Part::Relays, Part::Nats];

#[derive(Default)]
pub(super) struct Relays {
    /// Oldest first, and each as the input that ingest makes of it.
    stored: Vec<Input>,
    /// Ingest follows the parties' channels.
    is_watching: bool,
    /// Ingest has to read the relays' stores before it is caught up.
    is_behind: bool,
    /// The parties' messages that ingest has passed on.
    heard: BTreeSet<EventId>,
    /// What it has passed on, and session has not worked.
    queued: BTreeSet<EventId>,
}

impl Relays {
    /// Ingest starts afresh.
    pub(super) fn forget(&mut self) {
        (self.heard, self.queued) = Default::default();
    }
}

impl Sim {
    /// Someone else publishes an event for Tregua.
    pub(super) fn post(&mut self, input: Input) {
        if matches!(input, Input::Revision(_)) {
            self.relays.stored.retain(|earlier| !matches!(earlier, Input::Revision(_)));
        }
        self.relays.stored.push(input.clone());
        let copies = self.faults.copies(Part::Relays, self.now);
        if copies.is_empty() {
            // An event is lost with its connection.
            self.reconnect();
        }
        for wait in copies {
            let input = input.clone();
            self.after(wait, move |sim| {
                if sim.down_for(READING).is_none() && !sim.dies(Part::Ingest) {
                    sim.pass_on(input);
                }
            });
        }
    }

    pub(super) fn reconnect(&mut self) {
        if std::mem::replace(&mut self.relays.is_behind, true) {
            return;
        }
        self.after(secs(2), |sim| {
            sim.when_up(READING, |sim| {
                sim.relays.is_behind = false;
                sim.relays.is_watching = sim.store.case.watch().trade_keys.is_some();
                // The node's answers go before the revision that they may explain.
                let goes_last = |input: &Input| matches!(input, Input::Revision(it) if it.status != Status::Initiated);
                sim.read_stored(|input| !goes_last(input));
                sim.read_stored(goes_last);
            });
        });
    }

    pub(super) fn watch(&mut self) {
        self.relays.is_watching = self.store.case.watch().trade_keys.is_some();
        self.read_stored(is_a_partys);
    }

    pub(super) fn look_up(&mut self) {
        if self.down_for(READING).is_none() {
            let revision = self.relays.stored.iter().find_map(|input| match input {
                Input::Revision(revision) => Some(Revision { backlog: true, ..revision.clone() }),
                _ => None,
            });
            self.report(Input::LookedUp { revision });
        }
    }

    /// Ingest's answer to an inquiry: whether a party may have written what the case lacks.
    pub(super) fn is_behind(&mut self, inquiry: Inquiry) -> bool {
        if inquiry == Inquiry::Reread {
            if self.down_for(READING).is_some() {
                return true;
            }
            let heard = self.relays.heard.clone();
            self.read_stored(|input| {
                is_a_partys(input) && !heard.contains(&input.event().unwrap())
            });
        }
        self.relays.is_behind
            || !self.relays.is_watching
            || !self.relays.heard.is_subset(&self.store.inbox)
    }

    /// Whether ingest has read the relays, and session has worked all that it found.
    pub(super) fn is_caught_up(&self) -> bool {
        !self.relays.is_behind && self.relays.queued.is_empty()
    }

    /// A relay gives its newest events first.
    fn read_stored(&mut self, wanted: impl Fn(&Input) -> bool) {
        if self.down_for(READING).is_some() {
            return;
        }
        let stored = self.relays.stored.iter().rev().filter(|input| wanted(input));
        for mut input in Vec::from_iter(stored.cloned()) {
            if let Input::Revision(Revision { backlog, .. })
            | Input::PartyWrote(PartyMessage { backlog, .. }) = &mut input
            {
                *backlog = true;
            }
            self.pass_on(input);
        }
    }

    fn pass_on(&mut self, input: Input) {
        let event = input.event().unwrap();
        if is_a_partys(&input) {
            if !self.relays.is_watching {
                return;
            }
            self.relays.heard.insert(event);
        }
        self.relays.queued.insert(event);
        self.queue(Part::Session, move |sim| {
            sim.relays.queued.remove(&event);
            sim.apply(input.clone());
        });
    }
}

fn is_a_partys(input: &Input) -> bool {
    matches!(input, Input::PartyWrote(_))
}

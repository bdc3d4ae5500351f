//! The guarantees, by their numbers in `docs/reliability.md`.
//!
//! Where it can, a check compares what people are told with what the modelled people and the node
//! really did. It does not ask the case, which would only agree with itself.

mod parties;
mod solvers;
mod steps;
mod waits;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use self::steps::Stepped;
use crate::model::{Published, Sim};
use crate::world::*;

/// Every tag, which marks a trader's own words, begins so.
const TAG: &str = "zq";

/// What an onlooker has seen so far.
#[derive(Default)]
pub(crate) struct Witness {
    pub(crate) files_read: BTreeSet<MessageId>,
    words: PerParty<parties::Word>,
    /// What the solver who can decide has been told, and when.
    told: Vec<(Time, String)>,
    /// The event of each message that has been attempted.
    seals: BTreeMap<DeliveryId, Seal>,
    /// The messages to a party that were dated by a clock that then went back. No app shows one
    /// under that date, so it may be dated anew, and sets no order.
    misdated: BTreeSet<DeliveryId>,
    /// The messages that have reached each recipient, with their dates.
    landed: BTreeMap<PubKey, BTreeMap<DeliveryId, Time>>,
    /// The lines that a party gets once in a session.
    given: BTreeSet<(Party, u32, Line)>,
    /// The events that session has been given.
    applied: BTreeSet<EventId>,
    /// The last turn that was started before a party's latest message came.
    stale_to: u32,
}

impl Sim {
    /// A sender has its permit, and publishes.
    pub(crate) fn check_attempt(&mut self, published: &Published) {
        let Published { job, seal, .. } = published;
        let first = self.witness.seals.entry(job.delivery).or_insert_with(|| seal.clone());
        let is_one = first == seal || self.witness.misdated.contains(&job.delivery);
        assert!(is_one, "guarantee 5: one message became two events");
        if let Some(party) = job.to.party() {
            if self.now <= self.faults.clock_errs_until {
                self.witness.misdated.insert(job.delivery);
            }
            self.check_attempt_to(party, published);
        }
    }

    /// An event reaches its recipient. Returns whether it is new to them.
    pub(crate) fn check_landing(&mut self, published: &Published) -> bool {
        let Published { job, seal, .. } = published;
        let channel = self.witness.landed.entry(job.to.key()).or_default();
        if channel.insert(job.delivery, seal.created_at).is_some() {
            return false;
        }
        let shown = channel.iter().filter(|(id, _)| !self.witness.misdated.contains(id));
        let is_in_order = shown.is_sorted_by(|(_, earlier), (_, later)| earlier < later);
        let text = job.text.as_str();
        match job.to {
            Recipient::Party { party, .. } => self.check_heard(party, published),
            Recipient::Solver { key: SOLVER } => self.check_told(text),
            Recipient::Solver { .. } => {}
            Recipient::Observer { .. } => {
                assert!(!text.contains(TAG), "guarantee 10: an observer read a trader's words");
            }
        }
        assert!(is_in_order, "guarantee 5: an app shows its messages out of order");
        true
    }
}

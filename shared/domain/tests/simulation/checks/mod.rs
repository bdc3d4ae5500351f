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
use crate::model::{LEAVER, Published, Sim};
use crate::world::*;

/// Every tag, which marks a trader's own words, begins so.
const TAG: &str = "zq";

/// What an onlooker has seen so far.
#[derive(Default)]
pub(crate) struct Witness {
    pub(crate) files_read: BTreeSet<MessageId>,
    /// The replies that the classifier has not been given, and when each was written.
    pub(crate) unread: BTreeMap<EventId, Time>,
    words: PerParty<parties::Word>,
    /// What the solver who can decide has been told, and when.
    told: Vec<(Time, String)>,
    /// The event of each message that has been attempted, and that an app would show.
    seals: BTreeMap<DeliveryId, Seal>,
    /// The messages that have reached each recipient, with their dates.
    landed: BTreeMap<PubKey, BTreeMap<DeliveryId, Time>>,
    /// The lines that a party gets once in a session.
    given: BTreeSet<(Party, u32, Line)>,
    /// The events that session has been given.
    applied: BTreeSet<EventId>,
    /// The last turn that was started before a party's latest message came.
    stale_to: u32,
}

impl Witness {
    /// A restored case uses its numbers again, and cannot know what it has said or seen since.
    pub(crate) fn forget_message_numbers(&mut self) {
        (self.seals, self.landed, self.given, self.applied, self.stale_to) = Default::default();
    }
}

impl Sim {
    /// A sender has its permit, and publishes.
    pub(crate) fn check_attempt(&mut self, published: &Published) {
        let Published { job, seal, .. } = published;
        if published.is_shown(self.now) {
            let first = self.witness.seals.entry(job.delivery).or_insert_with(|| seal.clone());
            assert!(first == seal, "guarantee 5: one message became two events");
        }
        let is_removed =
            job.to.key() == LEAVER && self.rules.solvers.iter().all(|it| it.key != LEAVER);
        assert!(!is_removed, "guarantee 10: a solver who was removed still gets messages");
        if let Some(party) = job.to.party() {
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
        let is_in_order = channel.values().is_sorted_by(|earlier, later| earlier < later);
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

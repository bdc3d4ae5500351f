//! Queued messages for someone whom the config no longer allows them.

use std::collections::BTreeMap;

use super::Step;
use crate::stored::{Audit, Delivery, Occasion, Purpose, Recipient};
use crate::values::{PubKey, Rules, Time};
use crate::wording::notice::Notice;

/// How the subjects start that only [deciders](Rules::deciders) get. A queued message is only
/// text, and its subject is the part that no release changes.
const FOR_DECIDERS: [&str; 9] = [
    "handed off",
    "guidance sent",
    "reviewed brief",
    "brief",
    "transcript",
    "new messages",
    "trade chat key",
    "proof update",
    "resolved",
];

/// Those that answer one solver, and mean nothing to another.
const ANSWERS: [&str; 2] = ["brief", "feedback"];

impl Step<'_> {
    /// Cancels them, sealed or not. Each notice goes instead to those of today's solvers who would
    /// get it, and have not.
    pub(super) fn readdress(&mut self) {
        let rules = self.rules;
        let is_misaddressed = |delivery: &Delivery| !is_allowed(delivery, rules);
        if !self.case.deliveries.iter().any(is_misaddressed) {
            return;
        }
        let queued = self.case.deliveries.clone();
        self.cancel(is_misaddressed);
        // Whoever loses a copy has not had the notice, and must get it if they come back.
        let cut_off =
            Vec::from_iter(queued.iter().filter(|&it| is_misaddressed(it)).map(|it| it.to.key()));
        for delivery in &mut self.case.deliveries {
            delivery.addressees.retain(|key| !cut_off.contains(key));
        }
        // Whose copy of a notice each solver gets, as several former solvers may have one.
        let mut sources = BTreeMap::<(PubKey, Time, &str), Recipient>::new();
        let (mut reworded, mut copied) = (Vec::new(), Vec::<(PubKey, &Delivery)>::new());
        for delivery in queued.iter().filter(|&it| is_misaddressed(it) && is_passed_on(it)) {
            let subject = subject_of(delivery);
            let is_copy =
                |it: &Delivery| it.queued_at == delivery.queued_at && subject_of(it) == subject;
            // A copy that an earlier change passed on was queued at another time.
            let is_twin = |it: &Delivery| it.to != delivery.to && it.text == delivery.text;
            let has_copy = |key| {
                delivery.addressees.contains(&key)
                    || queued.iter().any(|it| it.to.key() == key && is_copy(it))
            };
            let addressees = audience(subject, rules);
            for &key in addressees.iter().filter(|&&key| !has_copy(key)) {
                let (to, first) = (Recipient::Solver { key }, self.case.deliveries.len());
                let source = sources.entry((key, delivery.queued_at, subject));
                match self.notice_behind(subject) {
                    Some(notice) if reworded.contains(&(key, notice.clone())) => {}
                    Some(notice) => {
                        self.tell_only([to], &notice);
                        reworded.push((key, notice));
                    }
                    None if copied.iter().any(|&(reader, it)| reader == key && is_twin(it)) => {}
                    None if *source.or_insert(delivery.to) == delivery.to => {
                        self.copy(delivery, to);
                        copied.push((key, delivery));
                    }
                    None => {}
                }
                for new in &mut self.case.deliveries[first..] {
                    new.addressees.clone_from(&addressees);
                }
                for old in self.case.deliveries[..first].iter_mut().filter(|it| is_copy(it)) {
                    old.addressees.push(key);
                }
            }
        }
    }

    /// A brief or a transcript is worded anew, so that it is whole and in its reader's language.
    fn notice_behind(&self, subject: &str) -> Option<Notice> {
        if subject.starts_with("transcript") {
            return Some(Notice::Transcript);
        }
        match self.case.occasion()? {
            Occasion::HandedOff(reason) => {
                subject.starts_with("handed off").then_some(Notice::HandedOff(reason))
            }
            Occasion::Invited(path) => {
                subject.starts_with("guidance sent").then_some(Notice::GuidanceSent(path))
            }
        }
    }

    fn copy(&mut self, original: &Delivery, to: Recipient) {
        let subject = subject_of(original).to_owned();
        let brief = starts_with_any(&subject, &["handed off", "guidance sent", "reviewed brief"]);
        let delivery = self.case.queue(to, original.text.clone(), Purpose::Notice, self.now);
        self.note(Audit::Told { delivery, to, subject, brief });
    }
}

fn is_allowed(delivery: &Delivery, rules: &Rules) -> bool {
    match delivery.to {
        Recipient::Party { .. } => true,
        Recipient::Observer { key } => rules.observers.contains(&key),
        // A reminder quotes nobody, and any solver may have a digest.
        Recipient::Solver { key } if delivery.purpose == Purpose::Chase => {
            rules.solvers.iter().any(|solver| solver.key == key)
        }
        Recipient::Solver { key } => audience(subject_of(delivery), rules).contains(&key),
    }
}

/// A reminder is not: today's solvers get the next.
fn is_passed_on(delivery: &Delivery) -> bool {
    matches!(delivery.to, Recipient::Solver { .. })
        && delivery.purpose == Purpose::Notice
        && !starts_with_any(subject_of(delivery), &ANSWERS)
}

fn audience(subject: &str, rules: &Rules) -> Vec<PubKey> {
    match starts_with_any(subject, &FOR_DECIDERS) {
        true => rules.deciders().map(|solver| solver.key).collect(),
        false => rules.solvers.iter().map(|solver| solver.key).collect(),
    }
}

fn subject_of(delivery: &Delivery) -> &str {
    let heading = delivery.text.as_str().lines().next().unwrap_or_default();
    heading.split_once(" · ").map_or(heading, |(_, subject)| subject)
}

fn starts_with_any(subject: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| subject.starts_with(start))
}

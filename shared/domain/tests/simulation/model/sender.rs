//! The sender: a permit, then a relay, then a report. It can crash between any two.

use tregua_domain::timings::PUBLISH_TIMEOUT;

use super::{HOP, Sim, dated, skewed};
use crate::story::{Cue, Part};
use crate::world::*;

/// One of Tregua's events, as its recipient gets it.
#[derive(Clone)]
pub(crate) struct Published {
    pub(crate) job: SendJob,
    pub(crate) seal: Seal,
    /// These two are set for a message to a party.
    pub(crate) session: u32,
    pub(crate) lines: Vec<Line>,
}

impl Published {
    /// A party's app drops an event that is dated over a minute ahead.
    pub(crate) fn is_shown(&self, now: Time) -> bool {
        self.job.to.party().is_none() || self.seal.created_at <= now + mins(1)
    }
}

impl Sim {
    pub(super) fn send(&mut self, job: &SendJob) {
        let delivery = job.delivery;
        let failed = move |sim: &mut Sim| sim.report(Input::Undelivered { delivery });
        if self.down_for(&[Part::Relays]).is_some() {
            return self.after(secs(2), failed);
        }
        let created_at = self.senders_date().max(job.after.unwrap_or_default() + secs(1));
        let seal = Seal { json: self.event_id().to_string(), created_at };
        let Permit::Publish(seal) = self.ask_permit(Input::Sealed { delivery, seal }) else {
            return;
        };
        let (session, lines) = self.store.said.get(&delivery).cloned().unwrap_or_default();
        let published = Published { job: job.clone(), seal, session, lines };
        self.check_attempt(&published);

        let copies = self.faults.copies(Part::Relays, self.now);
        for &wait in &copies {
            let published = published.clone();
            self.after(wait, move |sim| sim.land(&published));
        }
        if self.dies(Part::Sender) {
            return;
        }
        match copies.into_iter().min().filter(|&wait| wait < PUBLISH_TIMEOUT) {
            Some(wait) => {
                self.after(wait + HOP, move |sim| sim.report(Input::Delivered { delivery }))
            }
            None => self.after(PUBLISH_TIMEOUT, failed),
        }
    }

    pub(super) fn take(&mut self, request: RequestId) {
        self.when_up(&[Part::Relays, Part::Sender], move |sim| {
            if sim.ask_permit(Input::TakeReady { request }) == Permit::Take {
                let (date, mut copies) =
                    (sim.senders_date(), sim.faults.copies(Part::Relays, sim.now));
                // The node acts on an event once.
                if let Some(wait) = copies.pop() {
                    sim.after(wait, move |sim| sim.answer_take(request, date));
                }
                sim.cue(Cue::TakeSent);
            }
        });
    }

    /// If either role dies meanwhile, a permit that is stored is never used.
    fn ask_permit(&mut self, input: Input) -> Permit {
        if self.down_for(&[Part::Session, Part::Nats]).is_some() {
            return Permit::Cancelled;
        }
        let permit = self.apply(input);
        if permit == Permit::Cancelled {
            self.reach("a permit was refused");
        }
        if self.dies(Part::Session) || self.dies(Part::Sender) { Permit::Cancelled } else { permit }
    }

    /// Apps show an event once, however often it comes.
    fn land(&mut self, published: &Published) {
        if !published.is_shown(self.now) {
            return self.note("an app drops a message that is dated too far ahead");
        }
        if !self.check_landing(published) {
            return self.reach("an event was published twice");
        }
        if let Some(party) = published.job.to.party() {
            self.hear(party, &published.lines);
        }
    }

    fn senders_date(&self) -> Time {
        dated(skewed(self.clock(), self.faults.sender_clock_millis))
    }
}

//! A brief that a solver has asked for, and the digest that stands in for their reminders.

use super::{Applied, Ignored, Step};
use crate::stored::{Audit, DeskInput, Purpose, Recipient, Stage};
use crate::values::{ESCROW_MARGIN, LONGEST_REMINDER, MAX_WAITING_REPLIES, PubKey, Words};
use crate::wording::desk::{Answer, Desk};
use crate::wording::notice::{Notice, Reader};

impl Step<'_> {
    pub(super) fn desk(&mut self, input: DeskInput) -> Applied {
        match input {
            DeskInput::Brief { solver } => self.brief_on_request(solver),
            DeskInput::Digest { solver, body } => self.digest(solver, body),
        }
    }

    /// Whether `solver`'s digest makes this reminder needless. It does not near the escrow's end or
    /// after it, nor if the dispute would drop off Mostrix's list before the next reminder.
    pub(super) fn leaves_to_digest(&self, solver: PubKey) -> bool {
        let last_told = self.case.last_dated.get(&solver);
        self.rules.digests.contains_key(&solver)
            && self.now + ESCROW_MARGIN < self.case.escrow_lapses_at()
            && last_told.is_some_and(|&at| self.next_reminder(self.now) <= at + LONGEST_REMINDER)
    }

    fn brief_on_request(&mut self, solver: PubKey) -> Applied {
        let desk = Desk::new(self.rules, solver, self.now);
        if !desk.gets_briefs() {
            return Err(Ignored("its author gets no briefs"));
        }
        let waiting = self.case.deliveries.iter().filter(|it| it.to.key() == solver).count();
        if waiting >= MAX_WAITING_REPLIES {
            return Err(Ignored("too many messages wait to reach its author"));
        }
        let brief = desk.brief(&self.case);
        self.queue_answer(solver, brief, Purpose::Notice);
        Ok(())
    }

    /// It takes the first line of this case's reminder, which is what makes a client ring.
    fn digest(&mut self, solver: PubKey, body: Words) -> Applied {
        if !self.rules.digests.contains_key(&solver) {
            return Err(Ignored("its reader gets no digest"));
        }
        let to = Recipient::Solver { key: solver };
        if self.case.deliveries.iter().any(|it| it.to == to && it.purpose == Purpose::Chase) {
            return Err(Ignored("the last reminder has not reached a relay"));
        }
        let reminder = match self.case.stage() {
            _ if self.case.chase_at.is_none() => {
                return Err(Ignored("the dispute no longer waits"));
            }
            Stage::HandedOff { handoff, .. } => Notice::StillWaiting(handoff),
            _ => Notice::Unattended,
        };
        let reader = Reader::of(to, self.rules);
        for line in reminder.render(&self.case, self.rules, self.now, &reader) {
            self.queue_answer(solver, Answer::new(line.subject, body.clone()), Purpose::Chase);
        }
        Ok(())
    }

    fn queue_answer(&mut self, solver: PubKey, answer: Answer, purpose: Purpose) {
        let (to, brief) = (Recipient::Solver { key: solver }, purpose == Purpose::Notice);
        let delivery = self.case.queue(to, answer.under(self.case.id), purpose, self.now);
        self.note(Audit::Told { delivery, to, subject: answer.subject, brief });
    }
}

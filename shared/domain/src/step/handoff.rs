//! Handing a case to a human, and chasing until one takes it.

use super::{Applied, Step};
use crate::stored::{Audit, Handoff, Stage};
use crate::values::{
    LAPSED_REMINDER, LAST_CALLS, LONGEST_REMINDER, Line, Party, Path, Reason, SessionState, Time,
};
use crate::wording::notice::Notice;

impl Step<'_> {
    /// The first reason stands: a case is handed off once.
    pub(super) fn hand_off(&mut self, reason: Reason) -> Applied {
        let at = self.now;
        let session = self.live()?;
        if !session.stage().is_mediating() {
            return Ok(());
        }
        session.handoff = Some(Handoff { reason, at });
        session.held_since = None;
        // What may have been a retraction is still unexplained.
        let is_invited = session.invitation.is_some_and(|it| it.path == Path::PaymentArrived);
        session.sides.seller.answers.bars_invitation |=
            is_invited && !session.is_receipt_confirmed();
        for party in Party::BOTH {
            session.sides[party].awaited = None;
        }
        self.note(Audit::HandedOff { reason });
        self.move_to(SessionState::EscalationRecommended);
        // All that promised more mediation is now untrue.
        self.cancel(|delivery| {
            let mut lines = delivery.lines().iter().filter(|&&line| line != Line::Greeting);
            lines.next().is_some_and(|first| !first.outlives_a_handoff())
        });
        if reason != Reason::AuthorizationLost {
            let requests = self.want_proof();
            self.ask_for(requests, false)?;
            self.announce_handoff_to_parties()?;
        }
        (self.case.proof.untold, self.case.proof.untold_since) = Default::default();
        self.tell(&Notice::HandedOff(reason));
        self.forward();
        self.schedule_chase();
        self.draft_briefs()
    }

    /// The notice never gives the reason.
    pub(super) fn announce_handoff_to_parties(&mut self) -> Applied {
        Party::BOTH.into_iter().try_for_each(|party| self.say(party, &[Line::Handoff]))
    }

    pub(super) fn chase(&mut self) {
        let now = self.now;
        if now >= self.case.abandoned_at() {
            return self.abandon();
        }
        self.tell(&match self.case.stage() {
            Stage::HandedOff { handoff, .. } => Notice::StillWaiting(handoff),
            _ => Notice::Unattended,
        });
        self.schedule_chase();
    }

    fn schedule_chase(&mut self) {
        self.case.chase_at = Some(self.next_reminder(self.now));
    }

    /// The reminder that follows a message at `last`. Each wait is about twice the one before.
    pub(super) fn next_reminder(&self, last: Time) -> Time {
        let lapse = self.case.escrow_lapses_at();
        if last >= lapse {
            return last + LAPSED_REMINDER;
        }
        let since = self.case.stage().handoff().map_or(self.case.seen_at, |handoff| handoff.at);
        let wait = (last.since(since) + self.rules.renotify_after).min(LONGEST_REMINDER);
        let last_calls = LAST_CALLS.into_iter().map(|ahead| lapse - ahead);
        last_calls.filter(|&call| call > last).fold(lapse.min(last + wait), Time::min)
    }
}

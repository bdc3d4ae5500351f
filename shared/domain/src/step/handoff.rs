//! Handing a case to a human, and chasing until one takes it.

use std::time::Duration;

use super::solvers::{Audience, Subject};
use super::{Applied, Step};
use crate::audit::Audit;
use crate::brief::{self, Occasion};
use crate::case::Handoff;
use crate::{Line, Party, Reason, SessionState};

const DAILY: Duration = Duration::from_hours(24);

impl Step<'_> {
    /// The first reason stands: a case is handed off once.
    pub(super) fn hand_off(&mut self, reason: Reason) -> Applied {
        let at = self.now;
        let session = self.live()?;
        if session.handoff.is_some() {
            return Ok(());
        }
        session.handoff = Some(Handoff { reason, at });
        session.held_since = None;
        for party in Party::BOTH {
            session.sides[party].awaited = None;
        }
        self.note(Audit::HandedOff { reason });
        self.move_to(SessionState::EscalationRecommended);
        // All that promised more mediation is now untrue.
        self.cancel(|delivery| delivery.lines().iter().any(|line| !line.outlives_a_handoff()));
        if reason != Reason::AuthorizationLost {
            self.announce_handoff_to_parties()?;
        }
        let subject = Subject::HandedOff(reason);
        self.tell(
            Audience::Deciders,
            &subject,
            &self.brief(Occasion::HandedOff(reason)).to_string(),
        );
        self.tell(Audience::Observers, &subject, "");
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
        match self.case.live_session().and_then(|session| session.handoff) {
            Some(Handoff { reason, at }) => {
                let brief = self.brief(Occasion::HandedOff(reason));
                self.tell(
                    Audience::Deciders,
                    &Subject::StillWaiting(reason, now.since(at)),
                    &brief.to_string(),
                );
            }
            None => {
                let subject = Subject::Unattended(now.since(self.case.opened_at));
                self.tell(Audience::Solvers, &subject, &brief::alert(&self.case, now));
            }
        }
        self.schedule_chase();
    }

    fn schedule_chase(&mut self) {
        let lapse = self.case.escrow_lapses_at();
        self.case.chase_at = Some(match self.now < lapse {
            true => lapse.min(self.now + self.rules.renotify_after),
            false => self.now + DAILY,
        });
    }
}

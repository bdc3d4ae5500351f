//! The node has answered a take that this database never sent: it is an old backup, or a new one.
//!
//! What Tregua said since then is unknown, so the conversation cannot go on. Tregua reads what the
//! parties wrote, and hands the case off.

use super::{Applied, Ignored, Step};
use crate::stored::{Audit, Case, Explanation, GapCause, Phase, Seen, Session, TakeAnswer};
use crate::values::{
    Holder, LONGEST_RECOVERY, Lifecycle, Order, Party, RECOVERY_LOOK, Reason, SessionState, Status,
    Time,
};
use crate::wording::notice::Notice;

impl Step<'_> {
    /// For a dispute with no live session. If `answer` explains the revision that was taken for a
    /// solver's, the dispute is ours.
    pub(super) fn reclaim(&mut self, answer: TakeAnswer, order: Order) -> Applied {
        let (case, now) = (&self.case, self.now);
        if case.holder != Some(Holder::Human) || case.status != Status::InProgress {
            return Err(Ignored("no session is live"));
        }
        let closed = case.session.as_ref().filter(|it| it.started_at >= case.seen_at);
        let mut session = reopened(case, closed, now);
        let (is_known, take) = (session.order.is_some(), &mut session.take);
        if matches!(take.phase, Phase::Refused { .. })
            || take.predates_us(answer.at)
            || take.answers.iter().any(|known| known.at >= answer.at)
        {
            return Err(Ignored("the takeover is later than this answer"));
        }
        take.answers.push(answer);
        let is_in_doubt = match take.explain() {
            Explanation::Ours | Explanation::Unseen => false,
            Explanation::Likely | Explanation::Doubtful if !is_known => true,
            _ => return Err(Ignored("the takeover is later than this answer")),
        };
        if !case.alerted && now >= order.escrow_ends_at.unwrap_or(case.escrow_lapses_at()) {
            // That puts it on the list of lapsed disputes.
            (self.case.lifecycle, self.case.holder) = (Lifecycle::New, None);
            return Ok(());
        }
        session.order.get_or_insert(order);
        self.note(Audit::SessionOpened { session: session.number });
        self.case.session = Some(session);
        self.note_taken(!is_known)?;
        self.recover()?;
        if let Some(handoff) = self.live()?.handoff {
            self.move_to(SessionState::EscalationRecommended);
            self.tell(&Notice::HandedOff(handoff.reason));
            self.case.chase_at = Some(self.next_reminder(now));
        }
        self.wait_in(Phase::Answered)?;
        if is_in_doubt {
            // The node refuses this take if a solver has the dispute.
            self.live()?.take.deadline = Some(now);
        }
        self.assess_hold()
    }

    pub(super) fn recover(&mut self) -> Applied {
        let now = self.now;
        let session = self.live()?;
        session.note_gap(GapCause::RecordsLost, now);
        // The seller may have met a lost question with a reservation, so only a number confirms.
        session.sides.seller.answers.is_doubted = true;
        for party in Party::BOTH {
            (session.sides[party].greeted, session.sides[party].awaited) = (true, None);
        }
        if session.stage().is_mediating() {
            self.move_to(SessionState::AwaitingResponse);
            (self.case.alerted, self.case.chase_at) = (true, None);
            self.look_again()?;
        }
        Ok(())
    }

    /// Whether the parties get no message: a key has changed, or mediation is off and the case was
    /// only found to be ours.
    pub(super) fn is_mute(&self) -> bool {
        let session = self.case.live_session();
        session.is_some_and(|it| it.is_disowned() || it.gap.is_some() && !self.rules.mediate)
    }

    pub(super) fn finish_recovery(&mut self) -> Applied {
        let (now, is_behind) = (self.now, self.context.behind);
        if is_behind && self.live()?.gap.is_some_and(|gap| now < gap.at + LONGEST_RECOVERY) {
            return self.look_again();
        }
        self.hand_off(Reason::InternalError)
    }

    fn look_again(&mut self) -> Applied {
        let next = self.now + RECOVERY_LOOK;
        self.live()?.gap.iter_mut().for_each(|gap| gap.next_look = next);
        Ok(())
    }
}

/// When a recovering session hands off. Before its limit, it waits for a sure hold, and for a turn
/// to read each message.
pub(super) fn due(case: &Case, session: &Session) -> Option<Time> {
    let gap = session.gap?;
    let is_read = Party::BOTH.iter().all(|&party| case.unread(party).next().is_none());
    let limit = gap.at + LONGEST_RECOVERY;
    let is_ready = is_read && session.take.phase == Phase::Held;
    Some(if is_ready { gap.next_look.min(limit) } else { limit })
}

/// The next session. It carries on the `closed` one, whose takeover may have been our own take.
fn reopened(case: &Case, closed: Option<&Session>, now: Time) -> Session {
    let number = case.session.as_ref().map_or(1, |earlier| earlier.number + 1);
    let mut session = Session::new(number, now);
    session.take.follows = case.opened_at;
    if let Some(closed) = closed {
        let mut earlier = closed.clone();
        earlier.note_gap(GapCause::RecordsLost, now);
        let Session { take, order, sides, invitation, handoff, forwarded_to, gap, .. } = earlier;
        session = Session { take, order, sides, invitation, handoff, forwarded_to, gap, ..session };
        session.take.unanswered.clear();
    }
    let revisions = &mut session.take.revisions;
    let newest = case.revised_at.filter(|&at| revisions.last().is_none_or(|seen| seen.at < at));
    revisions.extend(newest.map(|at| Seen { at, backlog: true }));
    session
}

//! Taking the dispute, and knowing whether it is still ours.

use super::{Applied, Ignored, Step};
use crate::stored::{
    Audit, Explanation, Job, LookUpJob, Permit, Phase, Revision, Stage, TakeAnswer, TakeJob,
};
use crate::values::{
    ASSUMED_ESCROW, EventId, Holder, JOB_TIMEOUT, LONGEST_BURST, LONGEST_RETAKE, Lifecycle, Line,
    Order, Party, REVISION_WINDOW, Reason, RequestId, SessionState, TAKE_QUEUE_WAIT, Time, backoff,
};
use crate::wording::notice::{Notice, TakeFailure};

/// Each take notifies both parties. After this many answers with no revision, the answers suffice.
const MAX_RETAKES_FOR_A_REVISION: u32 = 3;

impl Step<'_> {
    /// An app that hears of a take before it hears of the dispute shows its trader no text box. So
    /// the take waits until the node should have sent its notice.
    pub(super) fn schedule_take(&mut self) -> Applied {
        if self.rules.take_delay.is_zero() {
            return self.request_take();
        }
        let due = self.first_take_due()?;
        self.live()?.take.deadline = Some(due);
        Ok(())
    }

    /// Relays and queues shuffle a burst, so any of its disputes may be the one announced last.
    fn first_take_due(&mut self) -> Result<Time, Ignored> {
        let seen_at = self.live()?.started_at;
        Ok(self.context.burst_ends_at.clamp(seen_at, seen_at + LONGEST_BURST)
            + self.rules.take_delay)
    }

    /// A second take gives such a trader the text box.
    pub(super) fn renew_take(&mut self) -> Applied {
        if self.live()?.take.phase == Phase::Held { self.request_take() } else { Ok(()) }
    }

    fn request_take(&mut self) -> Applied {
        let now = self.now;
        let take = &mut self.live()?.take;
        // A job that is issued again keeps its id, so that whichever copy runs first is the take.
        let request = match take.phase {
            Phase::Requested { request } => request,
            _ => RequestId(now.millis().unsigned_abs()),
        };
        take.phase = Phase::Requested { request };
        take.deadline = Some(now + JOB_TIMEOUT);
        self.note(Audit::TakeRequested { request });
        self.effects.jobs.push(Job::Take(TakeJob { request }));
        Ok(())
    }

    /// A take is counted before it is sent, so that its revision is never mistaken for a takeover.
    pub(super) fn take_ready(&mut self, request: RequestId) -> Applied {
        self.expect_request(request)?;
        self.live()?.take.unanswered.push(request);
        self.wait_in(Phase::Sent)?;
        self.note(Audit::TakeSent { request });
        self.effects.permit = Permit::Take;
        Ok(())
    }

    pub(super) fn take_impossible(&mut self, request: RequestId, reason: String) -> Applied {
        self.expect_request(request)?;
        if self.live()?.take.is_renewing() {
            self.hold()
        } else {
            self.rest(TakeFailure::Impossible(reason))
        }
    }

    pub(super) fn take_answered(
        &mut self,
        event: EventId,
        request: Option<RequestId>,
        at: Time,
        order: Order,
    ) -> Applied {
        // The revision that opened the dispute may be dated ahead of the node's own clock.
        if at + REVISION_WINDOW < self.case.initiated_at {
            return Err(Ignored("it is from before the dispute was opened"));
        }
        let Ok(session) = self.live() else {
            return self.reclaim(TakeAnswer { event, at, after_silence: false }, order);
        };
        let take = &mut session.take;
        let was_sent = !take.unanswered.is_empty();
        if take.answers.iter().any(|answer| answer.event == event) {
            return Err(Ignored("this answer is known"));
        }
        if take.predates_us(at) {
            session.order = Some(order);
            return Ok(());
        }
        // The node works serially: an answer means that every earlier take is done with.
        let answered = take.unanswered.iter().position(|&sent| request.is_none_or(|id| id == sent));
        let done = take.unanswered.drain(..answered.map_or(0, |index| index + 1)).count();
        take.answers.push(TakeAnswer { event, at, after_silence: done > 1 });
        take.answers.sort_by_key(|answer| answer.at);
        let (settled, is_first) = (take.unanswered.is_empty(), session.order.is_none());
        session.order.get_or_insert(order);
        // The refusal of a later take has overtaken this answer, and is still to be judged.
        if done > 0 && matches!(session.take.phase, Phase::Refused { .. }) {
            return if is_first { self.note_taken(true) } else { Ok(()) };
        }
        if settled {
            self.wait_in(Phase::Answered)?;
        }
        self.assess_hold()?;
        if !is_first || self.case.live_session().is_none() {
            return Ok(());
        }
        self.note_taken(true)?;
        if was_sent { self.begin() } else { self.recover() }
    }

    /// `invalid_pubkey` has three meanings, and only the dispute's status tells them apart.
    pub(super) fn take_refused(&mut self, request: Option<RequestId>, reason: String) -> Applied {
        let now = self.now;
        let take = &mut self.live()?.take;
        if take
            .unanswered
            .last()
            .is_none_or(|&latest| request.is_some_and(|request| request != latest))
        {
            return Err(Ignored("it does not answer our latest take"));
        }
        take.unanswered.pop();
        take.phase = Phase::Refused { reason };
        take.deadline = Some(now + JOB_TIMEOUT);
        self.effects.jobs.push(Job::LookUp(LookUpJob {}));
        Ok(())
    }

    pub(super) fn looked_up(&mut self, revision: Option<Revision>) -> Applied {
        let news = revision
            .map_or(Err(Ignored("no relay has the dispute")), |revision| self.revised(&revision));
        let Some(take) = self.case.live_session().map(|session| &session.take) else { return news };
        // An earlier take may have made the revision. Its answer has until the deadline to come.
        let may_be_ours = !take.unanswered.is_empty() && take.explain() == Explanation::Foreign;
        match &take.phase {
            Phase::Refused { reason } if !may_be_ours => self.judge_refusal(&reason.clone()),
            _ => news,
        }
    }

    pub(super) fn take_timed_out(&mut self) -> Applied {
        let (now, queue_wait) = (self.now, self.rules.take_delay + TAKE_QUEUE_WAIT);
        let due = self.first_take_due()?;
        let is_early = now < due && !self.rules.take_delay.is_zero();
        let has_lapsed = now >= self.case.escrow_lapses_at();
        let may_take = self.rules.mediate && !has_lapsed;
        let session = self.live()?;
        // After a stop of a day, a take is sent only to learn whose revision has appeared.
        if session.stage() == Stage::Opening
            && now >= session.started_at + ASSUMED_ESCROW
            && session.order.is_none()
            && session.take.explain() != Explanation::Foreign
        {
            return self.hand_off(Reason::OpeningFailed);
        }
        let take = &mut session.take;
        match take.phase.clone() {
            Phase::Answered if session.gap.is_some() && !may_take => return self.hold(),
            Phase::Resting if is_early && take.failures == 0 && take.unanswered.is_empty() => {
                take.deadline = Some(due);
                return Ok(());
            }
            Phase::Refused { reason } => return self.judge_refusal(&reason),
            Phase::Held => return self.hold(),
            Phase::Answered if take.failures >= MAX_RETAKES_FOR_A_REVISION => return self.hold(),
            Phase::Answered => {
                take.failures += 1;
                self.note(Audit::HoldInDoubt);
            }
            // A node that is down has not taken the dispute from us. The take stays counted, in
            // case its revision still comes.
            Phase::Sent if take.is_ours() => return self.hold(),
            Phase::Sent => {
                take.failures += 1;
                let again = take.failures > 1;
                self.take_failed(TakeFailure::Unanswered, again)?;
            }
            Phase::Requested { .. }
                if !take.is_renewing() && now.since(session.started_at) >= queue_wait =>
            {
                self.take_failed(TakeFailure::NotSent, true)?;
            }
            Phase::Requested { .. } | Phase::Resting => {}
        }
        self.request_take()
    }

    /// Reads the revisions against the answers, whenever either has changed.
    pub(super) fn assess_hold(&mut self) -> Applied {
        let soon = self.now + self.rules.take_timeout;
        let session = self.live()?;
        let disowned_at = session.gap.filter(|_| session.is_disowned()).map(|gap| gap.at);
        let take = &mut session.take;
        // No take of the old key's can have made a revision so long after the change.
        if let (Some(at), Some(newest)) = (disowned_at, take.revisions.last())
            && newest.at > at + REVISION_WINDOW
        {
            take.unanswered.clear();
        }
        match take.explain() {
            _ if matches!(take.phase, Phase::Refused { .. }) => {}
            // It may be our own. Taking again will tell, so do that without a long back-off.
            Explanation::Foreign if !take.unanswered.is_empty() => {
                if take.phase == Phase::Held {
                    (take.phase, take.failures) = (Phase::Sent, 1);
                }
                take.deadline = Some(take.deadline.map_or(soon, |due| due.min(soon)))
            }
            Explanation::Foreign => return self.taken_by_human(),
            Explanation::Ours
                if !take.answers.is_empty()
                    && take.unanswered.is_empty()
                    && take.phase != Phase::Resting =>
            {
                return self.hold();
            }
            Explanation::Doubtful if take.phase == Phase::Held => {
                return self.wait_in(Phase::Answered);
            }
            Explanation::Ours
            | Explanation::Unseen
            | Explanation::Likely
            | Explanation::Doubtful => {}
        }
        Ok(())
    }

    pub(super) fn note_taken(&mut self, picks_language: bool) -> Applied {
        let rules = self.rules;
        self.case.lifecycle = Lifecycle::Taken;
        self.case.holder = Some(Holder::Tregua);
        self.note(Audit::Taken { by: Holder::Tregua });
        let session = self.live()?;
        let currency = session.order.as_ref().and_then(|order| order.currency.as_ref());
        let language = currency
            .and_then(|currency| rules.catalogs.language_of(currency))
            .unwrap_or(&rules.default_language);
        for party in Party::BOTH.into_iter().filter(|_| picks_language) {
            session.sides[party].language = language.clone();
        }
        Ok(())
    }

    /// Round 0. It needs no model: each party gets the greeting and their own question.
    fn begin(&mut self) -> Applied {
        let now = self.now;
        let session = self.live()?;
        if !session.stage().is_mediating() {
            return self.announce_handoff_to_parties();
        }
        if session.cutoff().is_some_and(|cutoff| now >= cutoff) {
            return self.hand_off(Reason::EscrowExpiring);
        }
        self.case.chase_at = None;
        for party in Party::BOTH {
            self.ask(party, Line::opening_question(party), None)?;
        }
        self.move_to(SessionState::AwaitingResponse);
        self.tell(&Notice::Mediating);
        Ok(())
    }

    /// The dispute has not ended, or the session would be closed.
    fn judge_refusal(&mut self, reason: &str) -> Applied {
        let session = self.live()?;
        session.take.unanswered.clear();
        if !matches!(session.take.explain(), Explanation::Ours | Explanation::Unseen) {
            return self.taken_by_human();
        }
        let was_ours = session.order.is_some();
        self.rest(TakeFailure::Refused(reason.into()))?;
        if was_ours { self.hand_off(Reason::AuthorizationLost) } else { Ok(()) }
    }

    fn rest(&mut self, because: TakeFailure) -> Applied {
        self.wait_in(Phase::Resting)?;
        self.live()?.take.failures += 1;
        self.take_failed(because, true)
    }

    fn take_failed(&mut self, because: TakeFailure, announce: bool) -> Applied {
        let session = self.live()?;
        if announce && session.stage() == Stage::Opening && !session.take.failure_announced {
            session.take.failure_announced = true;
            self.tell(&Notice::CouldNotStart(because.clone()));
        }
        self.note(Audit::TakeFailed { because: because.to_string() });
        Ok(())
    }

    pub(super) fn wait_in(&mut self, phase: Phase) -> Applied {
        let failures = self.live()?.take.failures;
        let wait = backoff(self.rules.take_timeout, failures, LONGEST_RETAKE);
        let deadline = if failures == 0 { self.now + wait } else { self.retry_at(wait) };
        let take = &mut self.live()?.take;
        (take.phase, take.deadline) = (phase, Some(deadline));
        Ok(())
    }

    fn hold(&mut self) -> Applied {
        let take = &mut self.live()?.take;
        (take.phase, take.deadline, take.failures) = (Phase::Held, None, 0);
        Ok(())
    }

    fn expect_request(&mut self, request: RequestId) -> Applied {
        let requested = self.live()?.take.phase == Phase::Requested { request };
        if requested { Ok(()) } else { Err(Ignored("this take is no longer wanted")) }
    }
}

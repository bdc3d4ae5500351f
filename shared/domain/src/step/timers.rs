//! Every deadline of a case, derived from its state in one place.

use std::time::Duration;

use super::outgoing::Speech;
use super::{Applied, Step, outage, recovery};
use crate::decisions::proof;
use crate::stored::{Audit, Awaited, Case, DraftId, Explanation, Message, Session, Stage};
use crate::values::{
    ABANDON_AFTER, DeliveryId, ESCROW_MARGIN, LEAST_OPENING, Line, Party, PerParty, Reason, Rules,
    Time, UPDATE_WAIT,
};

/// When the case next needs an [`Input::Tick`](crate::Input::Tick).
pub fn wake_at(case: &Case, rules: &Rules) -> Option<Time> {
    // These need no timer of their own: every step sends what is free to go.
    let freed = case.deliveries.iter().filter_map(|delivery| case.held_back_until(delivery));
    all(case, rules).into_iter().map(|(at, _)| at).chain(freed).min()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Timer {
    HandOff(Reason),
    Take,
    /// Hand off a case whose records were lost.
    Recover,
    StartTurn,
    RetryTurn,
    Draft(DraftId),
    Silence(Party),
    /// Try again to read the parties' channels.
    Recheck,
    Chase,
    /// Send the solvers what the parties wrote after the handoff or the close.
    Forward,
    ProofUpdate,
    StopListening,
    GiveUp(DeliveryId),
    Redeliver(DeliveryId),
}

impl Step<'_> {
    /// Fires what is due, earliest first. Each firing may cancel the rest, so they are derived anew.
    pub(super) fn tick(&mut self, catching_up: bool) -> Applied {
        // The operator may have shortened `renotify_after` since the reminder was set.
        self.case.chase_at = self.case.chase_at.map(|at| at.min(self.next_reminder(self.now)));
        if !catching_up {
            self.check_the_relays();
        }
        let mut fired = Vec::new();
        loop {
            self.discard_stale_drafts();
            let ready = |&(at, timer): &(Time, Timer)| {
                at <= self.now
                    && !fired.contains(&timer)
                    && !(catching_up && timer.trusts_silence())
            };
            let next =
                all(&self.case, self.rules).into_iter().filter(ready).min_by_key(|&(at, _)| at);
            let Some((_, timer)) = next else { return Ok(()) };
            fired.push(timer);
            match timer {
                Timer::HandOff(reason) => self.hand_off(reason)?,
                Timer::Take => self.take_timed_out()?,
                Timer::Recover => self.finish_recovery()?,
                Timer::StartTurn => self.start_turn()?,
                Timer::RetryTurn => self.turn_timed_out()?,
                Timer::Draft(draft) => self.draft_timed_out(draft)?,
                Timer::Silence(party) => self.party_is_silent(party)?,
                Timer::Recheck => {}
                Timer::Chase => self.chase(),
                Timer::Forward if self.case.live_session().is_some() => self.forward(),
                Timer::Forward => self.forward_after_close(),
                Timer::ProofUpdate => self.send_update(),
                Timer::StopListening => self.stop_listening(),
                Timer::GiveUp(delivery) => self.give_up(delivery)?,
                Timer::Redeliver(delivery) => self.redeliver(delivery)?,
            }
        }
    }

    fn party_is_silent(&mut self, party: Party) -> Applied {
        // After a long stop it is too late for a reminder, and for the take that goes with it.
        let now = self.now;
        let session = self.live()?;
        if session.cutoff().is_some_and(|cutoff| now >= cutoff)
            && session.sides[party].awaited.is_some_and(|it| !it.reminded)
        {
            return self.hand_off(Reason::EscrowExpiring);
        }
        // The gate silenced the question, so this is the first time that they get it.
        let last = self.case.questions_to(party).first().and_then(|it| it.question());
        let awaited = self.live()?.sides[party].awaited.map(|it| it.question);
        let (since, withheld) = (self.now, self.has_replied(party) && last != awaited);
        let side = &mut self.live()?.sides[party];
        if let Some(Awaited { question, reminded: false, .. }) = side.awaited {
            side.awaited = Some(Awaited { question, since, reminded: true });
            if withheld {
                side.asked.count(party, question);
                return self.say(party, &[question]);
            }
            // One take serves both parties.
            let never_wrote = |party| self.case.arrivals(party).next().is_none();
            let other = self.case.live_session().and_then(|it| it.sides[party.other()].awaited);
            let is_renewed = never_wrote(party.other()) && other.is_some_and(|it| it.reminded);
            if never_wrote(party) && !is_renewed {
                self.renew_take()?;
            }
            let time = handoff_due(&self.case, self.rules).unwrap_or(since);
            self.speak(party, Speech { lines: &[Line::Reminder, question], time, wording: None })?;
            let requests = self.want_proof();
            return self.ask_for(requests, true);
        }
        (side.awaited, side.timed_out) = (None, true);
        self.note(Audit::TimedOut { party });
        if leaves_it_open(&self.case, party) {
            let both_wrote = Party::BOTH.iter().all(|&it| self.case.arrivals(it).next().is_some());
            let never_wrote = !both_wrote && self.case.stage().is_questioning();
            return self.hand_off(if never_wrote {
                Reason::Unresponsive
            } else {
                Reason::Uncertain
            });
        }
        let stale = self.case.unread(party.other()).next().is_some();
        self.respond(&PerParty::default(), stale)
    }
}

impl Timer {
    /// Whether firing it would be wrong if a relay still held news for us.
    fn trusts_silence(self) -> bool {
        !matches!(
            self,
            Timer::StartTurn
                | Timer::RetryTurn
                | Timer::Redeliver(_)
                | Timer::Forward
                | Timer::ProofUpdate
        )
    }
}

pub(super) fn all(case: &Case, rules: &Rules) -> Vec<(Time, Timer)> {
    let mut timers = without_an_outage(case, rules);
    if let Some(outage) = case.live_session().and_then(|session| session.outage) {
        outage::hold(&mut timers, outage, rules);
    }
    timers
}

pub(super) fn without_an_outage(case: &Case, rules: &Rules) -> Vec<(Time, Timer)> {
    let mut timers = Vec::new();
    let mut set = |at: Option<Time>, timer| timers.extend(at.map(|at| (at, timer)));
    if let Some(session) = case.live_session() {
        let unread = PerParty::from_fn(|party| case.unread(party).next().is_some());
        let stage = session.stage();
        match stage {
            _ if session.is_recovering() => set(recovery::due(case, session), Timer::Recover),
            Stage::Opening => {
                let least = session.started_at + rules.take_delay + LEAST_OPENING;
                let until = least.max(case.escrow_lapses_at() - ESCROW_MARGIN);
                set(Some(until), Timer::HandOff(Reason::OpeningFailed));
            }
            Stage::Questioning { held_since } if !unread.buyer && !unread.seller => {
                let until = held_since.map(|since| since + rules.handoff_grace);
                set(until, Timer::HandOff(Reason::FactsGathered));
                set(proof::conflict_due(case, rules), Timer::HandOff(Reason::ConflictingClaims));
            }
            Stage::Invited(invitation) => {
                let until = invitation.at + rules.self_resolution_timeout;
                set(Some(until), Timer::HandOff(Reason::SelfResolutionStalled));
            }
            // The solvers' copy does not wait for the classifier, which may be why they have the case.
            Stage::HandedOff { .. } => set(forward_due(case, session, rules), Timer::Forward),
            _ => {}
        }
        if stage.is_mediating() && !session.is_recovering() {
            set(session.cutoff(), Timer::HandOff(Reason::EscrowExpiring));
            // Nobody is silent who has written, or whom our question has not reached.
            for party in Party::BOTH.into_iter().filter(|&it| !unread[it] && !case.is_asking(it)) {
                set(silence_due(case, party, rules), Timer::Silence(party));
            }
        }
        // Once the case is with the solvers, a take that never worked is retried only to learn
        // whose revision has appeared.
        let appeared = session.take.explain() == Explanation::Foreign;
        if (stage.is_mediating() || session.order.is_some() || appeared) && !session.is_disowned() {
            set(session.take.deadline, Timer::Take);
        }
        match session.turn {
            Some(turn) => set(Some(turn.retry_at), Timer::RetryTurn),
            None => {
                let unread = Party::BOTH.into_iter().flat_map(|party| case.unread(party));
                set(quiet_at(unread, rules).filter(|_| session.order.is_some()), Timer::StartTurn)
            }
        }
    }
    if let Some(session @ Session { heard_until: until @ Some(_), .. }) = &case.session {
        set(forward_due(case, session, rules), Timer::Forward);
        set(*until, Timer::StopListening);
    }
    set(case.proof.untold_since.map(|since| since + UPDATE_WAIT), Timer::ProofUpdate);
    for draft in &case.writing.drafts {
        set(Some(draft.retry_at), Timer::Draft(draft.id));
    }
    set(case.chase_at, Timer::Chase);
    for delivery in &case.deliveries {
        let time_limit =
            if delivery.to.party().is_some() { rules.delivery_timeout } else { ABANDON_AFTER };
        set(Some(delivery.queued_at + time_limit), Timer::GiveUp(delivery.id));
        set(delivery.retry_at, Timer::Redeliver(delivery.id));
    }
    timers
}

/// When we stop waiting for `party`'s answer, the reminder included.
pub(super) fn answer_due(case: &Case, party: Party, rules: &Rules) -> Option<Time> {
    let (session, next) = (case.live_session()?, silence_due(case, party, rules)?);
    let is_last = session.sides[party].awaited?.reminded;
    let last = if is_last { next } else { after_reminder(case, party, next, rules) };
    session.cutoff().into_iter().chain(proof::conflict_due(case, rules)).chain([last]).min()
}

/// Near the escrow's end the wait is shortened, so that there is still time for the reminder.
fn silence_due(case: &Case, party: Party, rules: &Rules) -> Option<Time> {
    let session = case.live_session()?;
    let Awaited { since, reminded, .. } = session.sides[party].awaited?;
    if reminded {
        return Some(after_reminder(case, party, since, rules));
    }
    let room = session.cutoff().map_or(Duration::MAX, |cutoff| cutoff.since(since) / 2);
    Some(since + room.min(rules.response_timeout))
}

/// The end of the wait that a reminder starts. A party who has had theirs by then does not keep the
/// solvers waiting past two timeouts from the opening question.
fn after_reminder(case: &Case, party: Party, reminded_at: Time, rules: &Rules) -> Time {
    let (timeout, opening) = (rules.response_timeout, case.questions_to(party).pop());
    let mark = opening.map(|question| question.at + timeout + timeout);
    let full = reminded_at + timeout;
    mark.filter(|&mark| mark > reminded_at).map_or(full, |mark| mark.min(full))
}

/// When a person will be called, if nobody writes again.
pub(super) fn handoff_due(case: &Case, rules: &Rules) -> Option<Time> {
    let session = case.live_session()?;
    let (facts, due) = (session.facts(), |party| answer_due(case, party, rules));
    let is_held = session.stage().is_questioning()
        && facts.buyer.states_payment()
        && facts.seller.states_payment()
        && !facts.claims_conflict()
        && !session.sides.buyer.answers.seems_unpaid;
    let grace = if is_held { rules.handoff_grace } else { Duration::ZERO };
    let last_answer = Party::BOTH.into_iter().filter_map(due).max().map(|at| at + grace);
    let silent = Party::BOTH.into_iter().filter(|&party| leaves_it_open(case, party));
    let timers =
        all(case, rules).into_iter().filter(|(_, timer)| matches!(timer, Timer::HandOff(_)));
    timers.map(|(at, _)| at).chain(silent.filter_map(due)).chain(last_answer).min()
}

/// Whether `party`'s silence would leave their side of the payment unknown. No answer of the other
/// party's is then worth keeping the solvers waiting for.
fn leaves_it_open(case: &Case, party: Party) -> bool {
    case.live_session().is_some_and(|session| {
        let side = &session.sides[party];
        !side.reading.states_payment() || side.answers.seems_unpaid
    })
}

/// When the parties have fallen quiet, and a file among their words has had the time to be read.
fn forward_due(case: &Case, session: &Session, rules: &Rules) -> Option<Time> {
    let arrivals = Party::BOTH.into_iter().flat_map(|party| case.arrivals(party));
    let quiet = quiet_at(arrivals.filter(|it| it.id > session.forwarded_to), rules)?;
    Some(quiet.max(case.reading_due(session.forwarded_to).unwrap_or(quiet)))
}

/// One quiet period after the last of `messages`, and at most three after the first.
fn quiet_at<'a>(messages: impl Iterator<Item = &'a Message>, rules: &Rules) -> Option<Time> {
    let arrivals: Vec<_> = messages.map(|message| message.at).collect();
    let (first, last) = (*arrivals.iter().min()?, *arrivals.iter().max()?);
    Some((last + rules.quiet_period).min(first + rules.quiet_period.saturating_mul(3)))
}

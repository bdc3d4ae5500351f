//! Acting on the policy's decision: what each party is told.

use super::outgoing::Speech;
use super::timers::{self, Timer};
use super::{Applied, Ignored, Step};
use crate::decisions::hearing::Heard;
use crate::decisions::proof;
use crate::stored::{Audit, Awaited, Decision, GateCategory, Session, Stage, Verdict};
use crate::values::{
    LONGEST_STATUS_INTERVAL, Line, Party, PerParty, Reason, STATUS_INTERVAL, SessionState, backoff,
};

/// This many status lines come at the shortest interval.
const PROMPT_STATUSES: u32 = 3;

/// A party's share of a turn.
pub(super) struct Said {
    pub(super) heard: Heard,
    pub(super) verdict: Option<Verdict>,
}

impl Step<'_> {
    /// `turn` has an entry for each party who wrote. A `stale` turn may not ask or invite.
    pub(super) fn respond(&mut self, turn: &PerParty<Option<Said>>, stale: bool) -> Applied {
        self.warn(turn)?;
        if self.case.live_session().is_some_and(Session::is_recovering) || self.is_mute() {
            return Ok(());
        }
        let wrote =
            || Party::BOTH.into_iter().filter_map(|party| Some((party, turn[party].as_ref()?)));
        for (party, said) in wrote() {
            self.answer(party, said)?;
        }
        if !stale {
            Party::BOTH.into_iter().try_for_each(|party| self.repeat_question(party))?;
        }
        self.follow_policy(turn, stale)?;
        for (party, said) in wrote() {
            self.answer_how_long(party, said)?;
            let drafts = &self.case.writing.drafts;
            let is_drafting = drafts.iter().any(|draft| draft.document.asks_of() == Some(party));
            if is_drafting || self.spoken_to[party] || self.refer_back(party, said)? {
                continue;
            }
            let outcome = match &said.verdict {
                _ if stale => Err("a newer message is waiting to be read"),
                Some(verdict) if !verdict.reply => Err(verdict.reason.as_str()),
                _ if said.heard.is_courtesy => Err("thanks or a goodbye"),
                Some(_) => self.give_status(party).map_err(|Ignored(because)| because),
                None => continue,
            };
            if let Err(because) = outcome {
                self.note(Audit::Silent { party, because: because.into() });
            }
        }
        Ok(())
    }

    /// `wording` stands in for the catalog's.
    pub(super) fn ask(&mut self, party: Party, question: Line, wording: Option<&str>) -> Applied {
        // A party gets one reminder, however many questions follow it.
        let asked = self.case.questions_to(party);
        let reminded = asked.iter().any(|message| message.lines().contains(&Line::Reminder));
        let since = self.now;
        let side = &mut self.live()?.sides[party];
        side.awaited = Some(Awaited { question, since, reminded });
        side.asked.count(party, question);
        side.answers.needs_question = false;
        let apology =
            (question.is_numbered() && side.answers.unusable > 0).then_some(Line::NumberOnly);
        let lines: Vec<_> = apology.into_iter().chain([question]).collect();
        self.speak(party, Speech { lines: &lines, time: self.now, wording })
    }

    pub(super) fn say(&mut self, party: Party, lines: &[Line]) -> Applied {
        self.speak(party, Speech { lines, time: self.now, wording: None })
    }

    pub(super) fn speak(&mut self, party: Party, speech: Speech) -> Applied {
        self.live()?;
        if self.is_mute() {
            return Ok(());
        }
        let said = self.case.queue_speech(party, speech, self.now, self.rules);
        self.spoken_to[party] |= said.is_some();
        self.effects.audit.extend(said);
        Ok(())
    }

    fn follow_policy(&mut self, turn: &PerParty<Option<Said>>, stale: bool) -> Applied {
        let (rules, now) = (self.rules, self.now);
        let requests = if stale { PerParty::default() } else { self.want_proof() };
        let session = self.case.live_session().ok_or(Ignored("no session is live"))?;
        let stage = session.stage();
        let invited = matches!(stage, Stage::Invited(_));
        let decision = match proof::decide(&self.case, session, rules) {
            // What is unread may be the proof.
            Decision::HandOff(Reason::ConflictingClaims) if stale && self.awaits_proof() => {
                Decision::Wait
            }
            decision @ Decision::HandOff(reason) if invited || reason.is_urgent() => decision,
            _ if stale => Decision::Wait,
            decision => decision,
        };
        self.ask_for(requests, stage.is_mediating() && !matches!(decision, Decision::HandOff(_)))?;
        if decision == Decision::Wait && !stage.is_mediating() {
            return Ok(());
        }
        let session = self.live()?;
        match decision {
            Decision::Hold => session.held_since = session.held_since.or(Some(now)),
            Decision::Ask(_) | Decision::Invite(_) => session.held_since = None,
            Decision::Wait | Decision::HandOff(_) => {}
        }
        // No state leads back from these two, so what is said after them leaves the state alone.
        let is_final = matches!(
            session.state,
            SessionState::SummaryDelivered | SessionState::EscalationRecommended
        );
        let label = session.facts().label();
        if !is_final {
            self.move_to(SessionState::AwaitingResponse);
            self.move_to(SessionState::Classified);
        }
        self.note(Audit::Decided { decision, label, catalogs: rules.catalogs.hash().into() });
        let next = match decision {
            Decision::HandOff(reason) => return self.hand_off(reason),
            Decision::Ask(questions) => {
                self.put_questions(questions, turn)?;
                SessionState::FollowUpPending
            }
            Decision::Invite(path) => {
                self.invite(path)?;
                SessionState::SummaryPending
            }
            Decision::Wait if invited && !stale => SessionState::SummaryPending,
            Decision::Wait | Decision::Hold => SessionState::AwaitingResponse,
        };
        if !is_final {
            self.move_to(next);
        }
        Ok(())
    }

    /// Whether the buyer's claim is denied, and nobody has been asked for proof yet.
    fn awaits_proof(&self) -> bool {
        self.case.live_session().is_some_and(|session| {
            session.stage().is_questioning()
                && proof::is_wanted(session, Party::Buyer)
                && session.sides.buyer.answers.proof_wanted_at.is_none()
        })
    }

    /// A question that the gate silences is still owed: it goes out in the reminder's place. One
    /// that follows an invitation or a handoff has no reminder to count on, and goes at once.
    fn put_questions(
        &mut self,
        questions: PerParty<Option<Line>>,
        turn: &PerParty<Option<Said>>,
    ) -> Applied {
        for party in Party::BOTH {
            let Some(question) = questions[party] else { continue };
            self.cancel(|it| {
                it.lines().iter().any(|it| matches!(it, Line::StatusWaiting | Line::TimeTrade))
            });
            let verdict = turn[party].as_ref().and_then(|said| said.verdict.as_ref());
            let is_silenced = |it: &Verdict| {
                !it.reply && (!question.is_closed() || it.category == GateCategory::Capped)
            };
            if self.case.stage().is_questioning() && verdict.is_some_and(is_silenced) {
                self.live()?.sides[party].awaited =
                    Some(Awaited { question, since: self.now, reminded: false });
            } else {
                self.follow_up(party, question)?;
            }
        }
        Ok(())
    }

    /// A true line on who is awaited, and until when.
    fn give_status(&mut self, party: Party) -> Applied {
        let now = self.now;
        let session = self.case.live_session().ok_or(Ignored("no session is live"))?;
        let side = &session.sides[party];
        let interval = backoff(
            STATUS_INTERVAL,
            side.statuses.saturating_sub(PROMPT_STATUSES),
            LONGEST_STATUS_INTERVAL,
        );
        if side.status_at.is_some_and(|last| now < last + interval) {
            return Err(Ignored("they had a status line a moment ago"));
        }
        let mut queued = self.case.deliveries.iter().filter(|it| it.to.party() == Some(party));
        if queued.any(|delivery| delivery.lines().iter().any(|line| line.is_status())) {
            return Err(Ignored("their last status line has not reached a relay"));
        }
        let (line, time) = if !session.stage().is_mediating() {
            (Line::StatusHandedOff, now)
        } else if side.awaited.is_some() {
            return Err(Ignored("our question to them is still open"));
        } else if let Some(until) = timers::answer_due(&self.case, party.other(), self.rules) {
            (Line::awaiting(party.other()), until)
        } else {
            let ends = |(at, timer)| matches!(timer, Timer::HandOff(_)).then_some(at);
            let until = timers::all(&self.case, self.rules).into_iter().filter_map(ends).min();
            (Line::StatusWaiting, until.ok_or(Ignored("nothing is awaited"))?)
        };
        if time < now {
            return Err(Ignored("the wait is over, and its timer is about to fire"));
        }
        let side = &mut self.live()?.sides[party];
        (side.statuses, side.status_at) = (side.statuses + 1, Some(now));
        self.speak(party, Speech { lines: &[line], time, wording: None })
    }
}

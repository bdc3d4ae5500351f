//! Acting on the policy's decision: what each party is told.

use super::outgoing::Speech;
use super::timers::{self, Timer};
use super::{Applied, Ignored, Step};
use crate::decisions::policy;
use crate::stored::{Audit, Awaited, Decision, Invitation, Stage, Verdict};
use crate::values::{
    LONGEST_STATUS_INTERVAL, Line, Party, Path, PerParty, STATUS_INTERVAL, SessionState, backoff,
};
use crate::wording::notice::Notice;

/// This many status lines come at the shortest interval.
const PROMPT_STATUSES: u32 = 3;

impl Step<'_> {
    /// `verdicts` has an entry for each party who wrote. A `stale` turn may only warn or hand off.
    pub(super) fn respond(&mut self, verdicts: PerParty<Option<&Verdict>>, stale: bool) -> Applied {
        for party in Party::BOTH {
            let side = &mut self.live()?.sides[party];
            if side.raised_fraud && !std::mem::replace(&mut side.warned, true) {
                self.say(party, &[Line::SafetyWarning])?;
            }
        }
        if self.case.stage().is_mediating() {
            self.follow_policy(&verdicts, stale)?;
        }
        for party in Party::BOTH {
            let Some(verdict) = verdicts[party] else { continue };

            let drafts = &self.case.writing.drafts;
            let is_drafting = drafts.iter().any(|draft| draft.document.asks_of() == Some(party));
            if is_drafting || self.spoken_to[party] {
                continue;
            }
            let outcome = match (stale, verdict.reply) {
                (true, _) => Err("a newer message is waiting to be read"),
                (_, false) => Err(verdict.reason.as_str()),
                _ => self.give_status(party).map_err(|Ignored(because)| because),
            };
            if let Err(because) = outcome {
                self.note(Audit::Silent { party, because: because.into() });
            }
        }
        Ok(())
    }

    /// `wording` stands in for the catalog's.
    pub(super) fn ask(&mut self, party: Party, question: Line, wording: Option<&str>) -> Applied {
        let since = self.now;
        let side = &mut self.live()?.sides[party];
        side.awaited = Some(Awaited { question, since, reminded: false });
        side.asked.count(party, question);
        self.speak(party, Speech { lines: &[question], time: self.now, wording })
    }

    pub(super) fn say(&mut self, party: Party, lines: &[Line]) -> Applied {
        self.speak(party, Speech { lines, time: self.now, wording: None })
    }

    fn speak(&mut self, party: Party, speech: Speech) -> Applied {
        self.live()?;
        let said = self.case.queue_speech(party, speech, self.now, self.rules);
        self.spoken_to[party] |= said.is_some();
        self.effects.audit.extend(said);
        Ok(())
    }

    fn follow_policy(&mut self, verdicts: &PerParty<Option<&Verdict>>, stale: bool) -> Applied {
        let (rules, now, confirmed) = (self.rules, self.now, self.receipt_is_confirmed());
        let session = self.live()?;
        let invited = matches!(session.stage(), Stage::Invited(_));
        let decision = match policy::decide(session, confirmed, rules, now) {
            decision @ Decision::HandOff(reason) if invited || reason.is_urgent() => decision,
            _ if stale => Decision::Wait,
            decision => decision,
        };
        let (label, settling) =
            (session.facts().label(), session.state == SessionState::SummaryDelivered);
        match decision {
            Decision::Hold => session.held_since = session.held_since.or(Some(now)),
            Decision::Ask(_) | Decision::Invite(_) => session.held_since = None,
            Decision::Wait | Decision::HandOff(_) => {}
        }
        if !settling {
            self.move_to(SessionState::AwaitingResponse);
            self.move_to(SessionState::Classified);
        }
        self.note(Audit::Decided { decision, label, catalogs: rules.catalogs.hash().into() });
        let next = match decision {
            Decision::HandOff(reason) => return self.hand_off(reason),
            _ if settling => return Ok(()),
            Decision::Ask(questions) => {
                self.put_questions(questions, verdicts)?;
                SessionState::FollowUpPending
            }
            Decision::Invite(path) => {
                self.invite(path)?;
                SessionState::SummaryPending
            }
            Decision::Wait if invited && !stale => SessionState::SummaryPending,
            Decision::Wait | Decision::Hold => SessionState::AwaitingResponse,
        };
        self.move_to(next);
        Ok(())
    }

    /// The seller's "received" must rest on a message that they wrote after a relay accepted our
    /// confirming question, with no other question since, and nothing else said in the same second.
    fn receipt_is_confirmed(&self) -> bool {
        let question = self
            .last_question(Party::Seller)
            .filter(|last| last.question() == Some(Line::ConfirmReceipt));
        let (Some(question), Some(session)) = (question, self.case.live_session()) else {
            return false;
        };
        let seller = &session.sides.seller;
        let support = &seller.reading.seller_receipt.support;
        let asked_at = seller.confirms_after.unwrap_or(question.at).max(question.at);
        let answers = self.case.written_after(Party::Seller, asked_at);
        answers.iter().any(|message| support.contains(&message.id))
            && !self.case.is_tied(Party::Seller, support)
    }

    /// A question that the gate silences is still owed: it goes out in the reminder's place.
    fn put_questions(
        &mut self,
        questions: PerParty<Option<Line>>,
        verdicts: &PerParty<Option<&Verdict>>,
    ) -> Applied {
        for party in Party::BOTH {
            let Some(question) = questions[party] else { continue };
            self.cancel(|delivery| delivery.lines().contains(&Line::StatusWaiting));
            if verdicts[party].is_none_or(|verdict| verdict.reply) {
                self.follow_up(party, question)?;
            } else {
                self.live()?.sides[party].awaited =
                    Some(Awaited { question, since: self.now, reminded: false });
            }
        }
        Ok(())
    }

    fn invite(&mut self, path: Path) -> Applied {
        let (rules, at) = (self.rules, self.now);
        // The seller's opening question stands when the buyer says "not paid": it may be all they got.
        self.cancel(|delivery| {
            delivery.lines().iter().any(|line| line.is_status())
                || delivery.asks_of(Party::Buyer)
                || (delivery.asks() && path == Path::PaymentArrived)
        });
        let session = self.live()?;
        session.invitation = Some(Invitation { path, at });
        let explicit =
            PerParty::from_fn(|party| rules.guides_explicitly_in(&session.sides[party].language));
        let lines = match path {
            Path::PaymentArrived => PerParty {
                buyer: vec![Line::Invitation],
                seller: [Line::Invitation]
                    .into_iter()
                    .chain(explicit.seller.then_some(Line::GuideSeller))
                    .chain([Line::TrustOwnAccount])
                    .collect(),
            },
            Path::PaymentNotSent => PerParty {
                buyer: [Line::NotPaid]
                    .into_iter()
                    .chain(explicit.buyer.then_some(Line::GuideBuyer))
                    .collect(),
                seller: Vec::new(),
            },
        };
        self.note(Audit::Invited { path });
        for party in Party::BOTH {
            self.live()?.sides[party].awaited = None;
            if !lines[party].is_empty() {
                self.say(party, &[&lines[party][..], &[Line::OfferHuman]].concat())?;
            }
        }
        self.tell(&Notice::GuidanceSent(path));
        self.forward();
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
        } else if let Some(until) = timers::answer_due(session, party.other(), self.rules) {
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

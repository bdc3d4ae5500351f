//! A turn: the unread messages go out to the workers, and come back as facts.

use std::time::Duration;

use super::inquiry::before_reading;
use super::reply::Said;
use super::{Applied, Ignored, Step};
use crate::decisions::hearing;
use crate::decisions::hearing::Heard;
use crate::stored::{
    Audit, Case, Channel, Job, Message, Overtime, Session, Side, Turn, TurnInFlight, TurnResult,
    Utterance,
};
use crate::values::{
    Line, MessageId, Party, PerParty, QUEUE_RECHECK, Reading, Reason, Rules, TURN_PATIENCE,
    TURN_TIMEOUT, TurnId, backoff,
};

impl Step<'_> {
    pub(super) fn start_turn(&mut self) -> Applied {
        let allowed = self.rules.max_messages_per_turn;
        let session = self.live()?;
        for party in Party::BOTH {
            let side = &mut session.sides[party];
            side.floods += u32::from(std::mem::take(&mut side.burst) > allowed);
        }
        self.case.last_turn.0 += 1;
        let upto = self.case.transcript.last().map(|message| message.id).unwrap_or_default();
        self.live()?.overtime = None;
        self.issue_turn(self.case.last_turn, upto, 1, TURN_TIMEOUT)
    }

    /// A turn is issued again unless a model may still be at work on it, since each call is paid for.
    pub(super) fn turn_timed_out(&mut self) -> Applied {
        let turn = self.live()?.turn.ok_or(Ignored("no turn is out"))?;
        let (model, overtime) = (self.rules.model_time, self.live()?.overtime.unwrap_or_default());
        let waited = (1..=turn.attempt).map(time_for).sum::<Duration>() + overtime.in_all;
        let left = TURN_PATIENCE.max(model.call + TURN_TIMEOUT).saturating_sub(waited);
        if left.is_zero() {
            return self.turn_failed(turn.id);
        }
        if !self.context.may_hold_turn || overtime.this_attempt >= model.turn {
            self.live()?.overtime.iter_mut().for_each(|it| it.this_attempt = Duration::ZERO);
            let attempt = turn.attempt + 1;
            return self.issue_turn(turn.id, turn.upto, attempt, time_for(attempt).min(left));
        }
        let more = QUEUE_RECHECK.min(left);
        // From when it was due, so that the delays of many ticks do not add up.
        let from = if self.now < turn.retry_at + more { turn.retry_at } else { self.now };
        let session = self.live()?;
        session.turn = Some(TurnInFlight { retry_at: from + more, ..turn });
        session.overtime = Some(Overtime {
            this_attempt: overtime.this_attempt + more,
            in_all: overtime.in_all + more,
        });
        Ok(())
    }

    pub(super) fn turn_failed(&mut self, turn: TurnId) -> Applied {
        self.live()?.turn.filter(|out| out.id == turn).ok_or(Ignored("this turn is over"))?;
        // In this order, so that the brief shows the turn's messages as unread.
        self.hand_off(Reason::JudgeUnavailable)?;
        // Code can still tell that an invited seller may be taking it back.
        let (read, mut said) = (self.finish_turn(turn)?, PerParty::<Option<Said>>::default());
        for party in Party::BOTH.into_iter().filter(|&party| !read[party].is_empty()) {
            let reading = self.live()?.sides[party].reading.clone();
            said[party] =
                Some(Said { heard: self.take_in(party, &read[party], reading)?, verdict: None });
        }
        self.warn(&said)
    }

    pub(super) fn turn_read(&mut self, result: Box<TurnResult>) -> Applied {
        let is_early = self.context.behind && before_reading(&self.case, &result).is_some();
        if is_early && !self.is_cut_off() {
            return self.await_the_relays();
        }
        let read = self.finish_turn(result.turn)?;
        let stale = Party::BOTH.iter().any(|&party| self.case.unread(party).next().is_some());
        self.case.model_calls = self.case.model_calls.saturating_add(result.provenance.model_calls);
        self.note(Audit::TurnRead { result: result.clone(), stale });
        let mut turn = PerParty::<Option<Said>>::default();
        for party in Party::BOTH.into_iter().filter(|&party| !read[party].is_empty()) {
            let reading = result.readings[party].clone().unwrap_or_default().of(party);
            let heard = self.take_in(party, &read[party], reading)?;
            turn[party] = Some(Said { heard, verdict: result.verdicts[party].clone() });
        }
        if is_early {
            self.note_outage();
            self.hand_off(Reason::DeliveryFailed)?;
        }
        if turn.buyer.as_ref().is_some_and(|said| said.heard.has_paid_since) {
            self.buyer_has_paid_since(stale)?;
        }
        self.respond(&turn, stale || is_early)
    }

    /// The turn stays out, and the caller offers its result again.
    fn await_the_relays(&mut self) -> Applied {
        let retry_at = self.now + TURN_TIMEOUT;
        self.live()?.turn.iter_mut().for_each(|turn| turn.retry_at = retry_at);
        Ok(())
    }

    /// Whether a message has waited for the relays as long as one of ours may.
    fn is_cut_off(&self) -> bool {
        let mut unread = Party::BOTH.into_iter().flat_map(|party| self.case.unread(party));
        unread.any(|message| self.now.since(message.at) >= self.rules.delivery_timeout)
    }

    fn issue_turn(&mut self, id: TurnId, upto: MessageId, attempt: u32, wait: Duration) -> Applied {
        let retry_at = self.now + wait;
        self.live()?.turn = Some(TurnInFlight { id, upto, attempt, retry_at });
        let session = self.case.live_session().ok_or(Ignored("no session is live"))?;
        let channels =
            Party::BOTH.map(|party| channel(&self.case, session, party, upto, self.rules));
        let channels = channels
            .into_iter()
            .filter(|channel| channel.messages.iter().any(|message| message.unread));
        let turn = Turn { id, channels: channels.collect(), model_calls: self.case.model_calls };
        self.note(Audit::TurnStarted { turn: id, attempt });
        self.effects.jobs.push(Job::Classify(turn));
        Ok(())
    }

    /// Marks the turn's messages read, and returns them.
    fn finish_turn(&mut self, id: TurnId) -> Result<PerParty<Vec<MessageId>>, Ignored> {
        let turn =
            self.live()?.turn.take_if(|turn| turn.id == id).ok_or(Ignored("this turn is over"))?;
        let wrote = PerParty::from_fn(|party| {
            self.case
                .unread(party)
                .map(|message| message.id)
                .filter(|&id| id <= turn.upto)
                .collect()
        });
        for party in Party::BOTH {
            self.live()?.sides[party].read_to = turn.upto;
        }
        Ok(wrote)
    }

    fn take_in(
        &mut self,
        party: Party,
        new: &[MessageId],
        reading: Reading,
    ) -> Result<Heard, Ignored> {
        let heard = hearing::hear(&self.case, party, new, reading, self.rules);
        let (side, heard) = heard.ok_or(Ignored("no session is live"))?;
        let before = std::mem::replace(&mut self.live()?.sides[party], side);
        let Side { reading, answers, .. } = &self.live()?.sides[party];
        // A question that has not gone out was about what they said before.
        let has_changed =
            before.reading.states_payment() && before.reading.payment() != reading.payment();
        if has_changed || answers.chosen.is_some() && answers.chosen != before.answers.chosen {
            self.cancel(|delivery| delivery.asks_of(party));
        }
        if self.has_replied(party) && !heard.is_aside {
            self.live()?.sides[party].awaited = None;
            self.cancel(|delivery| delivery.lines().contains(&Line::awaiting(party)));
        }
        Ok(heard)
    }

    /// Whether a message that we have read came after our last question reached a relay.
    pub(super) fn has_replied(&self, party: Party) -> bool {
        let asked_at = self.case.questions_to(party).first().map(|question| question.at);
        let read = self.case.arrivals(party).count() - self.case.unread(party).count();
        !self.case.is_asking(party)
            && self.case.arrivals(party).take(read).any(|message| Some(message.at) > asked_at)
    }
}

/// How long the workers have for a turn's `attempt`, from 1.
fn time_for(attempt: u32) -> Duration {
    backoff(TURN_TIMEOUT, attempt - 1, TURN_PATIENCE)
}

fn channel(
    case: &Case,
    session: &Session,
    party: Party,
    upto: MessageId,
    rules: &Rules,
) -> Channel {
    let side = &session.sides[party];
    let mut last_dated = None;
    let utterance = |message: &Message| Utterance {
        id: message.id,
        ours: message.is_ours(),
        text: message.text.cut(rules.max_message_chars),
        ask: message.question().and_then(Line::ask),
        closes: message.lines().iter().any(|line| line.ends_questioning()),
        attachments: message.attachment().is_some().into(),
        at: Some(message.at),
        unread: !message.is_ours() && message.id > side.read_to,
        backlog: message.is_backlog(),
        is_answer: message.lines().iter().any(|line| line.is_answer()),
        tied: {
            let dated = (!message.is_ours()).then(|| message.dated().secs());
            dated.is_some() && std::mem::replace(&mut last_dated, dated) == dated
        },
    };
    let messages = case
        .conversation()
        .into_iter()
        .filter(|message| message.party == party && message.id <= upto);
    let questioning = session.stage().is_questioning();
    Channel {
        party,
        messages: messages.map(utterance).collect(),
        asked: questioning.then(|| side.asked.clone()),
    }
}

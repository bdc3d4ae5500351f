//! A turn: the unread messages go out to the workers, and come back as facts.

use std::time::Duration;

use super::inquiry::before_reading;
use super::{Applied, Ignored, Step};
use crate::stored::{
    Audit, Case, Channel, Job, Message, Session, Turn, TurnInFlight, TurnResult, Utterance,
};
use crate::values::{
    Line, MessageId, Party, PerParty, Reading, Reason, Rules, TURN_TIMEOUT, TurnId, backoff,
};

/// After this many, the classifier is taken to be down.
const TURN_ATTEMPTS: u32 = 4;

impl Step<'_> {
    pub(super) fn start_turn(&mut self) -> Applied {
        let allowed = self.rules.max_messages_per_turn;
        let session = self.live()?;
        for party in Party::BOTH {
            let side = &mut session.sides[party];
            side.floods += u32::from(std::mem::take(&mut side.burst) > allowed);
        }
        // The solvers' copy does not wait for the classifier, which may be why they have the case.
        if !session.stage().is_mediating() {
            self.forward();
        }
        self.case.last_turn.0 += 1;
        let upto = self.case.transcript.last().map(|message| message.id).unwrap_or_default();
        self.issue_turn(self.case.last_turn, upto, 1)
    }

    pub(super) fn turn_timed_out(&mut self) -> Applied {
        let turn = self.live()?.turn.ok_or(Ignored("no turn is out"))?;
        match turn.attempt < TURN_ATTEMPTS {
            true => self.issue_turn(turn.id, turn.upto, turn.attempt + 1),
            false => self.turn_failed(turn.id),
        }
    }

    pub(super) fn turn_failed(&mut self, turn: TurnId) -> Applied {
        self.live()?.turn.filter(|out| out.id == turn).ok_or(Ignored("this turn is over"))?;
        // In this order, so that the brief shows the turn's messages as unread.
        self.hand_off(Reason::JudgeUnavailable)?;
        self.finish_turn(turn).map(drop)
    }

    pub(super) fn turn_read(&mut self, result: Box<TurnResult>) -> Applied {
        let is_early = self.context.behind && before_reading(&self.case, &result).is_some();
        if is_early && !self.is_cut_off() {
            return self.await_the_relays();
        }
        let wrote = self.finish_turn(result.turn)?;
        let stale = Party::BOTH.iter().any(|&party| self.case.unread(party).next().is_some());
        self.case.model_calls = self.case.model_calls.saturating_add(result.provenance.model_calls);
        self.note(Audit::TurnRead { result: result.clone(), stale });
        for party in Party::BOTH.into_iter().filter(|&party| wrote[party]) {
            self.take_in(party, result.readings[party].clone().unwrap_or_default().of(party))?;
        }
        let verdicts =
            PerParty::from_fn(|party| result.verdicts[party].as_ref().filter(|_| wrote[party]));
        if is_early {
            self.hand_off(Reason::DeliveryFailed)?;
        }
        self.respond(verdicts, stale)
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

    fn issue_turn(&mut self, id: TurnId, upto: MessageId, attempt: u32) -> Applied {
        let retry_at = self.now + backoff(TURN_TIMEOUT, attempt - 1, Duration::MAX);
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

    /// Marks the turn's messages read, and says who wrote them.
    fn finish_turn(&mut self, id: TurnId) -> Result<PerParty<bool>, Ignored> {
        let turn =
            self.live()?.turn.take_if(|turn| turn.id == id).ok_or(Ignored("this turn is over"))?;
        let wrote = PerParty::from_fn(|party| {
            self.case.unread(party).any(|message| message.id <= turn.upto)
        });
        for party in Party::BOTH {
            self.live()?.sides[party].read_to = turn.upto;
        }
        Ok(wrote)
    }

    fn take_in(&mut self, party: Party, mut reading: Reading) -> Applied {
        if party == Party::Buyer && self.case.is_tied(party, &reading.payment_support()) {
            reading.can_guide = false;
        }
        let speaks_it = self.rules.catalogs.speaks(&reading.language.value);
        let side = &mut self.live()?.sides[party];
        let retracted =
            side.reading.states_payment() && side.reading.payment() != reading.payment();
        if retracted {
            side.retracted = side.reading.payment_support();
        }
        if speaks_it {
            side.language = reading.language.value.clone();
        }
        side.raised_fraud |= reading.fraud_signal.value;
        side.timed_out = false;
        if side.reading.wants_human.value {
            reading.wants_human = std::mem::take(&mut side.reading.wants_human);
        }
        side.reading = reading;
        // An invitation that rested on the statement falls with the handoff that follows.
        if retracted {
            self.cancel(|delivery| delivery.asks_of(party));
        }
        if self.has_replied(party) {
            self.live()?.sides[party].awaited = None;
            self.cancel(|delivery| delivery.lines().contains(&Line::awaiting(party)));
        }
        Ok(())
    }

    /// Whether a message that we have read came after our last question reached a relay.
    pub(super) fn has_replied(&self, party: Party) -> bool {
        let asked_at = self.last_question(party).map(|question| question.at);
        let read = self.case.arrivals(party).count() - self.case.unread(party).count();
        !self.case.is_asking(party)
            && self.case.arrivals(party).take(read).any(|message| Some(message.at) > asked_at)
    }

    pub(super) fn last_question(&self, party: Party) -> Option<&Message> {
        self.case
            .conversation()
            .into_iter()
            .rfind(|message| message.party == party && message.question().is_some())
    }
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

//! Where a mediation stood: its state, its timers, and each party's side of it.

use tregua_domain::audit::Audit;
use tregua_domain::case::{Asked, Awaited, Handoff, Invitation, Session, Side};
use tregua_domain::{Line, Order, Party, Path, PerParty, Reason, SessionState};

use super::{Conversion, facts, transcript};
use crate::record::{self, Direction, Evaluation, Event, State};

impl Conversion<'_> {
    /// Leaves the session in the last live state that it had.
    pub(super) fn restore(&mut self, stored: &record::Session) {
        self.case.transcript = transcript::messages(stored, self.now);
        let newest = self.case.transcript.last().map(|message| message.at);
        self.case.clock = self.case.clock.max(newest.unwrap_or_default());

        let (invitation, handoff) = (self.invitation(stored), self.handoff(stored));
        let turns = turns(stored, invitation.is_some() || handoff.is_some());
        let judged = turns.last().map_or(0, |turn| turn.upto);
        let forwarded = self.forwarded(judged);
        // After a handoff Serbero judges nothing, and only forwards.
        let read = if handoff.is_some() { forwarded } else { judged };
        let is_asking = invitation.is_none() && handoff.is_none();
        self.case.session = Some(Session {
            order: Some(order(stored)),
            sides: PerParty::from_fn(|party| Side {
                awaited: awaited(stored, party, read).filter(|_| is_asking),
                read_to: transcript::id_at(stored, read),
                ..self.side(stored, party, &turns)
            }),
            invitation,
            held_since: self.hold(stored).filter(|_| is_asking).map(|held| held.at),
            handoff,
            forwarded_to: transcript::id_at(stored, forwarded),
            ..Session::new(1, stored.opened_at)
        });

        self.audit.push(Audit::SessionOpened { session: 1 });
        self.move_to(SessionState::AwaitingResponse);
        if let Some(Invitation { path, .. }) = invitation {
            self.move_to(SessionState::Classified);
            self.audit.push(Audit::Invited { path });
            self.move_to(SessionState::SummaryPending);
            self.move_to(SessionState::SummaryDelivered);
        }
        if let Some(Handoff { reason, .. }) = handoff {
            self.audit.push(Audit::HandedOff { reason });
            self.move_to(SessionState::EscalationRecommended);
        }
    }

    /// A session that awaits nothing gets the grace period, and then a human.
    pub(super) fn bound_the_wait(&mut self) {
        let has_unread = Party::BOTH.iter().any(|&party| self.case.unread(party).next().is_some());
        let Some(session) = &mut self.case.session else { return };
        let awaits = Party::BOTH.iter().any(|&party| session.sides[party].awaited.is_some());
        if session.state == SessionState::AwaitingResponse && !awaits && !has_unread {
            session.held_since.get_or_insert(self.now);
        }
    }

    fn side(&self, stored: &record::Session, party: Party, turns: &[&Evaluation]) -> Side {
        let mut asked = Asked { rounds: stored.rounds[party], ..Asked::default() };
        for question in stored.sent(party).filter_map(transcript::question) {
            *asked.times.entry(question).or_default() += 1;
        }
        // Serbero's judge reads both channels at once. Here a fact needs the party's own word.
        let judged = turns.last().map_or(0, |turn| turn.upto);
        let has_spoken = stored
            .messages
            .iter()
            .any(|it| it.party == party && it.direction == Direction::In && it.row <= judged);
        let reading = facts::reading(if has_spoken { turns } else { &[] }, party);
        let language = stored.languages[party].as_ref().filter(|it| self.rules.catalogs.speaks(it));
        let is_theirs = |strike: &&Event| strike.text("party").parse() == Ok(party);
        let floods = self.record.events("flood_strike").filter(is_theirs).count();
        let went_silent = stored.handoff_reason == Some(Reason::Unresponsive)
            && awaited(stored, party, i64::MAX).is_some();
        Side {
            language: language.unwrap_or(&self.rules.default_language).clone(),
            reading: reading.thresholded(party, self.thresholds),
            asked,
            timed_out: went_silent,
            greeted: stored.sent(party).next().is_some(),
            floods: floods.try_into().unwrap_or(u32::MAX),
            ..Side::default()
        }
    }

    /// Guidance that reached nobody is not an invitation: its turn is read again.
    fn invitation(&self, stored: &record::Session) -> Option<Invitation> {
        let guided = self.record.latest("guided")?;
        let path: Path = guided.text("path").parse().ok()?;
        let mut lines = stored.messages.iter().filter_map(transcript::line);
        lines.any(Line::is_invitation).then_some(Invitation { path, at: guided.at })
    }

    fn handoff(&self, stored: &record::Session) -> Option<Handoff> {
        let unexplained = (stored.state == State::HandedOff).then_some(Reason::Uncertain);
        let reason = stored.handoff_reason.or(unexplained)?;
        let event = self.record.latest("handoff").or(self.record.latest("mediation_failed"));
        Some(Handoff { reason, at: event.map_or(stored.updated_at, |event| event.at) })
    }

    /// A later question ends a hold.
    fn hold(&self, stored: &record::Session) -> Option<&Event> {
        let held = self.record.latest("held")?;
        let mut later =
            stored.messages.iter().filter(|it| it.row > held.upto().unwrap_or(i64::MAX));
        later.all(|message| transcript::question(message).is_none()).then_some(held)
    }

    /// The row of the last message that the solvers have had.
    fn forwarded(&self, judged: i64) -> i64 {
        let since_brief = self.record.since("brief_pending");
        if since_brief.iter().all(|event| event.kind != "brief_sent") {
            return 0;
        }
        let marks = self.record.events("handoff").chain(self.record.events("update_sent"));
        marks.filter_map(Event::upto).max().unwrap_or(judged)
    }
}

/// The evaluations that were turns and not briefs. Serbero stores one before it acts on it, so the
/// last does not count if it led to nothing.
fn turns(stored: &record::Session, has_concluded: bool) -> Vec<&Evaluation> {
    let is_turn = |evaluation: &&Evaluation| evaluation.answers.contains_key("buyer_payment");
    let mut turns: Vec<_> = stored.evaluations.iter().filter(is_turn).collect();
    let led_to_a_message = |turn: &Evaluation| {
        stored.messages.iter().any(|it| it.direction == Direction::Out && it.row > turn.upto)
    };
    turns.pop_if(|last| !has_concluded && !last.waits && !led_to_a_message(last));
    turns
}

/// The last question to `party`, unless a reply to it is among the rows up to `read`.
fn awaited(stored: &record::Session, party: Party, read: i64) -> Option<Awaited> {
    let mut open = None;
    for message in stored.messages.iter().filter(|message| message.party == party) {
        let since = message.written_at;
        open = match transcript::line(message) {
            Some(question) if question.is_question() => {
                Some(Awaited { question, since, reminded: false })
            }
            Some(Line::Reminder) => open.map(|open| Awaited { since, reminded: true, ..open }),
            _ => open.filter(|_| message.direction == Direction::Out || message.row > read),
        };
    }
    open
}

/// The rest of the order comes with the node's answer to Serbero's take, if a relay still has it.
fn order(stored: &record::Session) -> Order {
    Order {
        id: None,
        trade_keys: stored.trade_keys,
        sats: None,
        fiat_amount: stored.fiat_amount,
        currency: stored.currency.clone(),
        payment_method: stored.payment_method.clone(),
        previous_status: None,
        reputation: PerParty::default(),
        escrow_ends_at: None,
        created_at: None,
    }
}

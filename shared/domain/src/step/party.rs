//! A party wrote.

use super::{Applied, Ignored, Step};
use crate::decisions::policy::FLOOD_TURNS;
use crate::stored::{Audit, Author, Case, FileOutcome, Message, PartyMessage, Stage};
use crate::values::{
    Line, MAX_PARTY_BYTES, MAX_PARTY_MESSAGES, MessageId, Party, Reason, SLOWEST_CLOCK,
    SessionState, Time, Words,
};
use crate::wording::notice::Notice;

/// How many different keys of one party get a message of their own. The transcript has the rest.
const KEY_NOTICES: usize = 3;

/// Whether the message is refused without a record, so that a party cannot fill the database.
pub(super) fn leaves_no_trace(case: &Case, message: &PartyMessage) -> bool {
    let overflowed = case.session.as_ref().is_some_and(|it| it.sides[message.party].overflowed);
    case.erased_at.is_some() || overflowed && is_over_the_limit(case, message.party, &message.text)
}

impl Step<'_> {
    /// The message is stored in every state. The turn that reads it starts on a timer.
    pub(super) fn party_wrote(&mut self, message: PartyMessage) -> Applied {
        let PartyMessage { event, party, text, attachment, shared_key, written_at, backlog } =
            message;
        let number =
            self.case.session.as_ref().ok_or(Ignored("this dispute was never mediated"))?.number;
        if self
            .case
            .transcript
            .iter()
            .any(|known| known.party == party && known.event() == Some(event))
        {
            return Err(Ignored("this message is known"));
        }
        if backlog && self.predates_the_dispute(party, written_at) {
            return Err(Ignored("it was written long before this dispute"));
        }
        if is_over_the_limit(&self.case, party, &text) {
            self.overflowed(party)?;
            return Err(Ignored("the party has written more than a session stores"));
        }
        let mut known_keys: Vec<_> =
            self.case.written_by(party).filter_map(Message::shared_key).collect();
        known_keys.dedup();
        let first_key = shared_key.is_some() && known_keys.is_empty();
        let is_new_key = shared_key
            .as_ref()
            .is_some_and(|key| !known_keys.contains(&key) && known_keys.len() < KEY_NOTICES);
        let author = Author::Party { event, written_at, backlog, attachment, shared_key };
        let message = self.append(number, party, self.now, text, author);
        self.note(Audit::PartyWrote { party, message });
        self.end_outage();
        // After a handoff the message itself is forwarded.
        let is_forwarded = matches!(self.case.stage(), Stage::HandedOff { .. });
        if is_new_key && !is_forwarded {
            self.tell(&Notice::TradeChatKey(party, message));
        }
        let Ok(session) = self.live() else { return Ok(()) };
        session.sides[party].burst += u32::from(!backlog);
        if matches!(session.state, SessionState::FollowUpPending | SessionState::SummaryPending) {
            self.move_to(SessionState::AwaitingResponse);
        }
        if first_key {
            self.say(party, &[Line::KeyReceived])?;
        }
        Ok(())
    }

    pub(super) fn file_settled(&mut self, message: MessageId, outcome: FileOutcome) -> Applied {
        let sent =
            self.case.transcript.iter().find(|it| it.id == message && it.attachment().is_some());
        let party = sent.ok_or(Ignored("no such message has a file"))?.party;
        let is_news = self.case.files.insert(message, outcome).is_none();
        if is_news && outcome == FileOutcome::Failed { self.say_file_failed(party) } else { Ok(()) }
    }

    pub(super) fn append(
        &mut self,
        session: u32,
        party: Party,
        at: Time,
        text: Words,
        author: Author,
    ) -> MessageId {
        let id = MessageId(self.case.last_message().0 + 1);
        self.case.transcript.push(Message { id, session, party, at, text, author });
        id
    }

    /// A trade key that is used again brings its whole channel along. The inbox stops each message
    /// that an earlier dispute has had, and this stops those that Tregua never saw.
    fn predates_the_dispute(&self, party: Party, written_at: Time) -> bool {
        let live = self.case.arrivals(party).filter(|message| !message.is_backlog());
        let lag = live.map(|message| message.at.since(message.dated())).min().unwrap_or_default();
        written_at + lag + SLOWEST_CLOCK < self.case.opened_at.min(self.case.seen_at)
    }

    /// What is stored and unread gets its turn first: it may ask for a human or report a fraud.
    fn overflowed(&mut self, party: Party) -> Applied {
        if let Some(session) = &mut self.case.session {
            session.sides[party].overflowed = true;
        }
        let Ok(session) = self.live() else { return Ok(()) };
        session.sides[party].floods = FLOOD_TURNS;
        if self.case.unread(party).next().is_some() { Ok(()) } else { self.hand_off(Reason::Flood) }
    }
}

fn is_over_the_limit(case: &Case, party: Party, text: &Words) -> bool {
    let stored: usize = case.arrivals(party).map(|message| message.text.escaped_len()).sum();
    case.arrivals(party).count() >= MAX_PARTY_MESSAGES
        || stored + text.escaped_len() > MAX_PARTY_BYTES
}

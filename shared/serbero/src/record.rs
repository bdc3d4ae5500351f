//! What Serbero stored about one dispute.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use tregua_domain::{
    Currency, DisputeId, EventId, Language, Party, PerParty, PubKey, Reason, Status, Time, Words,
};

#[derive(Debug)]
pub struct Record {
    pub id: DisputeId,
    pub(crate) initiator: Option<Party>,
    pub(crate) status: Status,
    /// The date of the newest revision, on the node's clock.
    pub(crate) status_at: Time,
    pub(crate) first_seen_at: Time,
    pub(crate) last_notified_at: Option<Time>,
    pub(crate) updated_at: Time,
    /// Serbero mediates a dispute once at most.
    pub(crate) session: Option<Session>,
    /// Oldest first.
    pub(crate) events: Vec<Event>,
}

#[derive(Debug)]
pub(crate) struct Session {
    pub(crate) id: String,
    pub(crate) state: State,
    pub(crate) trade_keys: PerParty<PubKey>,
    pub(crate) fiat_amount: i64,
    pub(crate) currency: Option<Currency>,
    pub(crate) payment_method: Words,
    /// Absent while it is the default.
    pub(crate) languages: PerParty<Option<Language>>,
    pub(crate) rounds: PerParty<u32>,
    pub(crate) handoff_reason: Option<Reason>,
    pub(crate) opened_at: Time,
    pub(crate) updated_at: Time,
    /// In order of arrival.
    pub(crate) messages: Vec<Message>,
    /// Oldest first.
    pub(crate) evaluations: Vec<Evaluation>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum State {
    Opening,
    Active,
    Guiding,
    HandedOff,
    Closed,
    Superseded,
}

#[derive(Debug)]
pub(crate) struct Message {
    pub(crate) row: i64,
    pub(crate) direction: Direction,
    pub(crate) party: Party,
    pub(crate) template: Option<String>,
    pub(crate) text: Words,
    pub(crate) event: EventId,
    /// On its author's clock.
    pub(crate) written_at: Time,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Direction {
    In,
    Out,
}

/// One request to Serbero's judge.
#[derive(Debug)]
pub(crate) struct Evaluation {
    /// The row of the last message that it read.
    pub(crate) upto: i64,
    /// By the name of the fact.
    pub(crate) answers: BTreeMap<String, JudgeAnswer>,
    /// Serbero decided to send nothing.
    pub(crate) waits: bool,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum JudgeAnswer {
    Noul {
        p_yes: f32,
    },
    Choice {
        probabilities: BTreeMap<String, f32>,
    },
    #[serde(other)]
    Other,
}

#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) kind: String,
    pub(crate) payload: Value,
    pub(crate) at: Time,
}

impl Record {
    pub(crate) fn events(&self, kind: &str) -> impl DoubleEndedIterator<Item = &Event> {
        self.events.iter().filter(move |event| event.kind == kind)
    }

    pub(crate) fn latest(&self, kind: &str) -> Option<&Event> {
        self.events(kind).next_back()
    }

    /// The events from the latest of `kind` on; all, if there is none.
    pub(crate) fn since(&self, kind: &str) -> &[Event] {
        &self.events[self.events.iter().rposition(|event| event.kind == kind).unwrap_or(0)..]
    }
}

impl Session {
    pub(crate) fn sent(&self, party: Party) -> impl DoubleEndedIterator<Item = &Message> {
        self.messages.iter().filter(move |it| it.party == party && it.direction == Direction::Out)
    }
}

impl Event {
    pub(crate) fn text(&self, key: &str) -> &str {
        self.payload[key].as_str().unwrap_or_default()
    }

    /// The row of the newest message at the time, in the events that note it.
    pub(crate) fn upto(&self) -> Option<i64> {
        self.payload["last_message_id"].as_i64()
    }

    /// The solver or observer, if this records a message that a relay accepted for one.
    pub(crate) fn told(&self) -> Option<PubKey> {
        let key = match self.kind.as_str() {
            "notification_sent" => self.text("solver"),
            "observer_notified" => self.text("observer"),
            _ => return None,
        };
        hex::FromHex::from_hex(key).ok().map(PubKey)
    }
}

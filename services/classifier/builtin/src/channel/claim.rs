//! A party's own side of the payment. The latest statement wins.

use tregua_domain::Party;
use tregua_domain::facts::Fact;

use super::messages::Message;
use super::{LIKELY, SURE};
use crate::heads::Head;

/// A later message that is this likely to go against "received" puts it in doubt.
const DOUBT: f32 = 0.3;

/// A buyer who has paid goes on to write of much that has not happened: "he has not released", "I
/// won't pay twice". Only a message that is this sure to deny or retract the payment undoes it.
const PLAINLY: f32 = 0.95;

/// A statement stands if the thought that it is part of is this likely to say the same.
const STANDS: f32 = 0.6;

/// A false "received" is the costly error, and one less sure than this gets the same plain question
/// as no statement.
const RECEIVED: f32 = 0.95;

/// The label that stands, which is empty if none does.
pub(super) fn latest(messages: &[Message], party: Party) -> Fact<&'static str> {
    let head = Head::claim(party);
    let mut held = Fact::<&str>::default();
    for (at, message) in messages.iter().enumerate() {
        let thought = &messages[at - message.continues..at];
        let qualifies =
            thought.iter().any(|piece| held.support.last() == Some(&piece.utterance.id));
        let (label, confidence) = message.alone.best(head);
        let retracts = message.alone.any(Head::Retract);
        if message.language.foreign() >= LIKELY {
            // What we cannot read may be a retraction.
            if message.language.foreign() >= SURE && held.value == "received" {
                held = Fact::default();
            }
        } else if held.value == "sent" && held.confidence >= SURE && is_aside(message) {
            continue;
        } else if message.alone.any(head) >= LIKELY {
            // Of two statements in one second, the one that invites nobody stands.
            let is_tied = message.utterance.tied && !held.value.is_empty();
            if is_tied && label != held.value && matches!(label, "received" | "not_sent") {
                continue;
            }
            held = restated(held, statement(message, head), retracts >= LIKELY);
        } else if retracts >= LIKELY {
            held = Fact::default();
        } else if affirms(held.value) && qualifies {
            held = qualified(held, message, head);
        } else if affirms(held.value) {
            let against = if label == held.value { retracts } else { retracts.max(confidence) };
            held.confidence *= if against >= DOUBT { 1.0 - against } else { 1.0 };
        }
    }
    if held.value == "received" && held.confidence < RECEIVED { Fact::default() } else { held }
}

/// Whether a buyer's message neither says "paid" again nor plainly takes it back.
fn is_aside(message: &Message) -> bool {
    let [alone, joined] =
        [message.alone, message.joined].map(|read| read.label(Head::Payment, "not_sent"));
    let retracts = message.alone.any(Head::Retract);
    message.alone.label(Head::Payment, "sent") < LIKELY
        && alone.max(joined) < PLAINLY
        && retracts < SURE
        && alone.min(retracts) < LIKELY
}

fn affirms(label: &str) -> bool {
    matches!(label, "sent" | "received")
}

fn statement(message: &Message, head: Head) -> Fact<&'static str> {
    let (label, confidence) = message.alone.best(head);
    let fact = Fact::new(label, confidence, vec![message.utterance.id]);
    if affirms(label) { qualified(fact, message, head) } else { fact }
}

/// "Paid" and "received" must hold of the whole thought: "me llegó" / "el comprobante".
fn qualified(mut fact: Fact<&'static str>, message: &Message, head: Head) -> Fact<&'static str> {
    let (label, confidence) = message.joined.best(head);
    if label != fact.value && confidence >= LIKELY {
        return Fact::new(label, confidence, vec![message.utterance.id]);
    }
    let whole = message.joined.label(head, fact.value);
    if whole < STANDS {
        fact.confidence = fact.confidence.min(whole);
    }
    fact
}

/// Saying the same again, less clearly, neither weakens a statement nor supports it.
fn restated<'a>(mut held: Fact<&'a str>, new: Fact<&'a str>, retracts: bool) -> Fact<&'a str> {
    if held.value != new.value || held.confidence < SURE || retracts {
        return new;
    }
    if new.confidence >= SURE {
        held.confidence = held.confidence.max(new.confidence);
        held.support.extend(new.support);
    }
    held
}

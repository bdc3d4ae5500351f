//! Whether to speak to a party who wrote.
//!
//! A verdict can silence a question or a status line. It has no say over the facts, a handoff, a
//! safety warning or an invitation.

mod signals;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::signals::{Relationship, Signals};
use crate::facts::{MessageKind, Reading, SellerReceipt};
use crate::turn::{Channel, Utterance};
use crate::{Catalogs, policy};

/// The hard cap: no reply once a party has had this many messages within [`CAP_WINDOW`].
const CAP: usize = 6;
const CAP_WINDOW: Duration = Duration::from_mins(10);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub reply: bool,
    pub category: Category,
    pub reason: String,
    pub source: Source,
    pub signals: Signals,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Category {
    Capped,
    QuestionOwed,
    Courtesy,
    /// They answered, asked something, or write at a human pace.
    Status,
    /// Code has a verdict, but a model's is preferred.
    Unclear,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Code,
    Model,
    /// The model failed, and the code's verdict stands.
    Fallback,
}

/// The code's verdict on a channel. There is none if the party has not written.
pub fn judge(channel: &Channel, reading: &Reading, catalogs: &Catalogs) -> Option<Verdict> {
    let last = channel.messages.iter().rposition(|message| !message.ours)?;
    let (earlier, trigger) = (&channel.messages[..last], &channel.messages[last]);
    let signals = Signals::of(earlier, trigger);
    let owed = channel.asked.as_ref().is_some_and(|asked| {
        policy::missing(channel.party, reading, asked).is_some()
            || reading.seller_receipt.value == SellerReceipt::SaysReceived
    });
    let courteous = |message: &Utterance| {
        let text = message.text.as_str();
        message.attachments == 0
            && !text.contains(['?', '¿'])
            && catalogs.words().courtesies.covers(text)
    };
    let answers_us = earlier
        .iter()
        .rfind(|message| !message.unread)
        .is_some_and(|message| message.ask.is_some());
    let asks_us = matches!(
        reading.message_kind.value,
        MessageKind::AsksNextStep | MessageKind::AsksLanguage | MessageKind::NotUnderstood
    );

    let (reply, category, reason) = if is_capped(channel, trigger) {
        (false, Category::Capped, "too many replies to this party in ten minutes")
    } else if owed {
        (true, Category::QuestionOwed, "a question may be owed")
    } else if channel.messages.iter().filter(|message| message.unread).all(courteous) {
        (false, Category::Courtesy, "thanks or a goodbye")
    } else if answers_us {
        (true, Category::Status, "they answered our question")
    } else if signals.in_window == 1 {
        (true, Category::Status, "they write at a human pace")
    } else if signals.is_rapid() {
        (false, Category::Unclear, "a rapid back-and-forth")
    } else if asks_us {
        (true, Category::Status, "they asked us something")
    } else {
        (true, Category::Unclear, "nothing speaks against a reply")
    };
    Some(Verdict { reply, category, reason: reason.into(), source: Source::Code, signals })
}

fn is_capped(channel: &Channel, trigger: &Utterance) -> bool {
    // With no time to go by, a message counts: the cap must fail closed.
    let recent = |message: &&Utterance| {
        trigger.at.zip(message.at).is_none_or(|(now, at)| now.since(at) <= CAP_WINDOW)
    };
    channel.messages.iter().filter(|message| message.ours).filter(recent).count() >= CAP
}

//! Whether to speak to a party who wrote.
//!
//! A verdict can silence a question or a status line. It has no say over the facts, a handoff, a
//! safety warning or an invitation.

mod signals;

use crate::decisions::policy;
use crate::stored::{Channel, GateCategory, Signals, Utterance, Verdict, VerdictSource};
use crate::values::{CAP_WINDOW, Catalogs, MessageKind, Reading};

/// The hard cap: no reply once a party has had this many messages within [`CAP_WINDOW`]. Answers to
/// their questions do not count: each is given once, so they cannot feed a loop.
const CAP: usize = 6;

/// The code's verdict on a channel. There is none if the party has not written.
pub fn judge(channel: &Channel, reading: &Reading, catalogs: &Catalogs) -> Option<Verdict> {
    let last = channel.messages.iter().rposition(|message| !message.ours)?;
    let (earlier, trigger) = (&channel.messages[..last], &channel.messages[last]);
    let signals = Signals::of(earlier, trigger);
    let owed =
        channel.asked.as_ref().is_some_and(|asked| policy::may_have_a_question(reading, asked));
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
        (false, GateCategory::Capped, "too many replies to this party in ten minutes")
    } else if owed {
        (true, GateCategory::QuestionOwed, "a question may be owed")
    } else if channel.messages.iter().filter(|message| message.unread).all(courteous) {
        (false, GateCategory::Courtesy, "thanks or a goodbye")
    } else if answers_us {
        (true, GateCategory::Status, "they answered our question")
    } else if signals.in_window == 1 {
        (true, GateCategory::Status, "they write at a human pace")
    } else if signals.is_rapid() {
        (false, GateCategory::Unclear, "a rapid back-and-forth")
    } else if asks_us {
        (true, GateCategory::Status, "they asked us something")
    } else {
        (true, GateCategory::Unclear, "nothing speaks against a reply")
    };
    Some(Verdict { reply, category, reason: reason.into(), source: VerdictSource::Code, signals })
}

fn is_capped(channel: &Channel, trigger: &Utterance) -> bool {
    // With no time to go by, a message counts: the cap must fail closed.
    let recent = |message: &&Utterance| {
        trigger.at.zip(message.at).is_none_or(|(now, at)| now.since(at) <= CAP_WINDOW)
    };
    channel.messages.iter().filter(|it| it.ours && !it.is_answer).filter(recent).count() >= CAP
}

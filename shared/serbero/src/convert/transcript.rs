//! The messages of both channels, and what each of Serbero's stands for.

use std::time::Duration;

use tregua_domain::case::{Author, Message};
use tregua_domain::{Line, MessageId, Party, Time};
use tregua_mostro::{Lifted, lift};

use crate::record::{self, Direction};

pub(super) fn messages(stored: &record::Session, now: Time) -> Vec<Message> {
    let mut at = stored.opened_at;
    let convert = |(message, id): (&record::Message, u32)| {
        // Serbero keeps the order of arrival but not its time, and a party's clock may be off.
        at = message.written_at.min(now).max(at + Duration::from_millis(1));
        let party = message.party;
        let Lifted { text, attachment, shared_key } = lift(message.text.as_str().into());
        let author = match message.direction {
            Direction::Out => {
                let greets = stored.sent(party).next().is_some_and(|it| it.row == message.row);
                let greeting = greets.then_some(Line::Greeting);
                Author::Tregua { lines: greeting.into_iter().chain(line(message)).collect() }
            }
            Direction::In => Author::Party {
                event: message.event,
                written_at: message.written_at,
                backlog: true,
                attachment,
                shared_key,
            },
        };
        Message { id: MessageId(id), session: 1, party, at, text, author }
    };
    stored.messages.iter().zip(1..).map(convert).collect()
}

/// The id of the last message whose row is at most `row`.
pub(super) fn id_at(stored: &record::Session, row: i64) -> MessageId {
    let upto = stored.messages.iter().zip(1..).take_while(|(message, _)| message.row <= row);
    MessageId(upto.last().map_or(0, |(_, id)| id))
}

/// The line of Tregua's that does the job of the message's template.
pub(super) fn line(message: &record::Message) -> Option<Line> {
    Some(match message.template.as_deref()? {
        "ask_buyer_sent" => Line::AskPayment,
        "ask_buyer_sent_simple" => Line::AskPaymentPlainly,
        "ask_buyer_details" => Line::AskDetails,
        "ask_seller_received" => Line::AskReceipt,
        "ask_seller_received_simple" => Line::AskReceiptPlainly,
        "ask_seller_check_account" => Line::AskChecked,
        "reminder" => Line::Reminder,
        "guide_arrived_seller" | "guide_arrived_buyer" => Line::Invitation,
        "guide_not_sent_buyer" | "guide_not_sent_seller" => Line::NotPaid,
        "handoff_notice" => Line::Handoff,
        "waiting_other_party" if message.party == Party::Buyer => Line::StatusAwaitingSeller,
        "waiting_other_party" => Line::StatusAwaitingBuyer,
        "what_happens_next" | "thanks_waiting" | "hold_notice" => Line::StatusWaiting,
        _ => return None,
    })
}

pub(super) fn question(message: &record::Message) -> Option<Line> {
    line(message).filter(|line| line.is_question())
}

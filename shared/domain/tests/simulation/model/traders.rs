//! The buyer and the seller, each with an app and a clock.

use std::time::Duration;

use tregua_domain::case::Message;

use super::{Sim, dated, skewed};
use crate::phrases::Say;
use crate::story::{Character, Cue, Reply};
use crate::world::*;

/// The least that anyone takes to read a question and answer it.
const TYPING: Duration = secs(2);

pub(crate) struct Trader {
    character: Character,
    pub(crate) has_text_box: bool,
    pub(crate) wrote: Vec<Wrote>,
    pub(crate) heard: Vec<Line>,
}

pub(crate) struct Wrote {
    pub(crate) say: Say,
    pub(crate) at: Time,
    /// A word that is in this message alone, such as `zqbac`, so that it can be found anywhere.
    pub(crate) tag: Option<String>,
    pub(crate) event: EventId,
    pub(crate) means: Vec<Means>,
}

impl Trader {
    pub(super) fn new(character: &Character) -> Trader {
        let character = character.clone();
        Trader { character, has_text_box: false, wrote: Vec::new(), heard: Vec::new() }
    }

    pub(crate) fn wrote_as(&self, message: &Message) -> &Wrote {
        self.wrote.iter().find(|it| Some(it.event) == message.event()).unwrap()
    }

    fn plain_answer(&self, question: Line) -> Option<Say> {
        Some(match (question, self.character.stance?) {
            (Line::ChooseReceipt, Say::Received) | (Line::ChoosePayment, Say::NotYet) => {
                Say::Number(4)
            }
            (Line::ChoosePayment, Say::WillNotPay) => Say::Number(3),
            (Line::ChooseReceipt | Line::ChoosePayment, _) => Say::Number(1),
            (Line::ConfirmReceipt, Say::Received) | (Line::AskChecked, _) => Say::Yes,
            (Line::ConfirmReceipt, Say::NotReceived) => Say::No,
            (Line::AskDetails, Say::Paid) => Say::PaidWithReference,
            (_, stance) => stance,
        })
    }
}

impl Sim {
    pub(super) fn hear(&mut self, party: Party, lines: &[Line]) {
        self.traders[party].heard.extend(lines);
        for line in lines {
            match line {
                Line::Greeting => self.cue(Cue::Greeted),
                Line::ConfirmReceipt | Line::ChooseReceipt | Line::ChoosePayment => {
                    self.cue(Cue::ClosedQuestion);
                }
                Line::Invitation | Line::NotPaid => self.cue(Cue::Invited),
                Line::Handoff => self.cue(Cue::HandedOff),
                _ => {}
            }
        }
        let Some(&question) = lines.iter().find(|line| line.is_question()) else { return };
        let trader = &mut self.traders[party];
        let replies = &mut trader.character.replies;
        let reply = if replies.is_empty() { Reply::default() } else { replies.remove(0) };
        let wait = TYPING + Duration::from_millis(reply.after_millis);
        if let Some(say) = reply.instead.or(trader.plain_answer(question)) {
            self.after(wait, move |sim| sim.write(party, say, reply.misread));
        }
        if let Some((millis, say)) = reply.then {
            self.after(wait + Duration::from_millis(millis), move |sim| {
                sim.write(party, say, None)
            });
        }
    }

    pub(super) fn write(&mut self, party: Party, say: Say, misread: Option<Means>) {
        let (event, trader) = (self.event_id(), &mut self.traders[party]);
        if !trader.has_text_box {
            return;
        }
        let Character { language, clock_millis, .. } = trader.character;
        let tag = say.is_free_text().then(|| tag(party, trader.wrote.len()));
        let (mut text, mut attachment) = (say.text(language), None);
        match (say, &tag) {
            (Say::Sends(_), Some(tag)) => attachment = Some(picture(tag)),
            (_, Some(tag)) => text = format!("{text} {tag}"),
            _ => {}
        }
        let means = misread.map_or_else(|| say.means(language), |means| vec![means]);
        trader.wrote.push(Wrote { say, at: self.now, tag, event, means });

        let shown = if text.is_empty() { format!("{say:?}") } else { format!("{text:?}") };
        let misread = misread.map(|it| format!(", misread as {it:?}")).unwrap_or_default();
        let skew =
            if clock_millis == 0 { String::new() } else { format!(" (clock {clock_millis:+} ms)") };
        self.note(format_args!("{party}{skew}: {shown}{misread}"));
        self.witness_writing(party);
        self.post(Input::PartyWrote(PartyMessage {
            event,
            party,
            text: text.into(),
            attachment,
            shared_key: (say == Say::ChatKey).then(|| "ab".repeat(32).into()),
            written_at: dated(skewed(self.now, clock_millis)),
            backlog: false,
        }));
    }
}

/// It has no digits, which would look like a payment's reference.
fn tag(party: Party, number: usize) -> String {
    let letter = |n: usize| ('a'..='z').nth(n).unwrap();
    format!("zq{}{}{}", &party.to_string()[..1], letter(number / 26), letter(number % 26))
}

fn picture(tag: &str) -> Attachment {
    Attachment {
        url: "https://blossom.example/00".into(),
        nonce: "00".into(),
        mime_type: "image/png".into(),
        filename: format!("{tag}.png").into(),
        size: 1,
    }
}

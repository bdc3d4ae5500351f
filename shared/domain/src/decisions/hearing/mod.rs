//! From a party's new messages to where things stand with them.
//!
//! The classifier only steers: its reading decides what is asked next. That the money has come, or
//! that the buyer has not paid, counts once code has matched their answer to a closed question.

mod buyer;
mod seller;

use crate::decisions::cues::{Asks, Text};
use crate::stored::{Case, Choice, Message, Session, Side};
use crate::values::{
    Cues, FACTS, FIRST_LANGUAGES, Fact, Line, MessageId, MessageKind, Party, Reading, Rules,
};

/// Cues are sought in this many of a turn's newest messages. More than that is a flood.
const MOST_SEARCHED: usize = 20;

/// A brief quotes this many of a party's doubtful messages, the first ones.
const MOST_DOUBTS: usize = 3;

/// What a turn's messages of one party call for.
#[derive(Debug, Default)]
pub(crate) struct Heard {
    /// Cautions, which go out whatever else happens.
    pub(crate) warnings: Vec<Line>,
    pub(crate) questions: Vec<Asks>,
    pub(crate) has_file: bool,
    pub(crate) is_courtesy: bool,
    /// They have not tried to answer, so our question stays open and costs them no round.
    pub(crate) is_aside: bool,
    /// They asked for another language, and should get the open question in it.
    pub(crate) wants_it_again: bool,
    /// A buyer who had not paid says that now they have.
    pub(crate) has_paid_since: bool,
}

struct Hearing<'a> {
    case: &'a Case,
    session: &'a Session,
    party: Party,
    cues: &'a Cues,
    rules: &'a Rules,
    /// In the order written.
    new: Vec<Text<'a>>,
    /// The last question that reached them, if any of `new` came after it.
    question: Option<Line>,
    side: Side,
    heard: Heard,
}

/// `new` are the messages of `party` that the turn has read, and `reading` is the classifier's.
pub(crate) fn hear(
    case: &Case,
    party: Party,
    new: &[MessageId],
    reading: Reading,
    rules: &Rules,
) -> Option<(Side, Heard)> {
    let session = case.session.as_ref()?;
    let (before, mut side) = (&session.sides[party], session.sides[party].clone());
    if rules.catalogs.speaks(&reading.language.value) {
        side.language = reading.language.value.clone();
    }
    let cues = rules.catalogs.cues(&side.language)?;
    let new = case.written_by(party).filter(|message| new.contains(&message.id));
    let new: Vec<_> = new.map(|message| Text::new(message, cues, rules)).collect();
    let asked = case.questions_to(party).first().copied().filter(|_| !case.is_asking(party));
    let question = asked
        .filter(|asked| new.iter().any(|it| it.message.at > asked.at))
        .and_then(Message::question);

    // The payment fact changes only as `buyer.rs` and `seller.rs` say. The rest is the classifier's.
    let kept = &before.reading;
    let sticky =
        |was: &Fact<bool>, is: &Fact<bool>| if was.value && !is.value { was } else { is }.clone();
    side.reading = Reading {
        buyer_payment: kept.buyer_payment.clone(),
        seller_receipt: kept.seller_receipt.clone(),
        can_guide: kept.can_guide,
        can_conflict: kept.can_conflict,
        wants_human: sticky(&kept.wants_human, &reading.wants_human),
        ..reading.clone()
    };
    let mut hearing =
        Hearing { case, session, party, cues, rules, new, question, side, heard: Heard::default() };
    let choice = hearing.choice();
    hearing.note_requests(choice);
    let has_answered = match party {
        Party::Buyer => hearing.hear_buyer(choice, &reading),
        Party::Seller => hearing.hear_seller(choice, &reading),
    };
    hearing.conclude(has_answered);
    Some((hearing.side, hearing.heard))
}

impl<'a> Hearing<'a> {
    /// Their answer to the numbered question, if that is the last that they were asked.
    fn choice(&self) -> Option<(Choice, MessageId)> {
        let questions = self.case.questions_to(self.party);
        let is_numbered = |message: &&&Message| message.question().is_some_and(Line::is_numbered);
        let chosen =
            |text: &Text| Some((Choice::numbered(self.party, text.number()?)?, text.message.id));
        let person =
            self.new.iter().filter_map(chosen).find(|&(choice, _)| choice == Choice::Person);
        if person.is_some() && questions.iter().any(|it| is_numbered(&it)) {
            return person;
        }
        let asked_at = questions.iter().take_while(is_numbered).last()?.at;
        let (choice, id) = self.new.iter().rev().find_map(chosen)?;
        if !choice.is_costly() {
            return Some((choice, id));
        }
        // It must be written after the question, and be their last word: a tie leaves that open.
        let answer =
            self.case.written_after(self.party, asked_at).into_iter().find(|it| it.id == id)?;
        let is_unread =
            |message: &Message| self.case.unread(self.party).any(|it| it.id == message.id);
        let mut later = self.case.arrivals(self.party).filter(|it| {
            it.dated().secs() >= answer.dated().secs()
                && !is_unread(it)
                && (it.id > id || it.at > questions[0].at)
        });
        let agrees =
            |text: Text| text.is_harmless() || chosen(&text).is_some_and(|it| it.0 == choice);
        later.all(|message| agrees(self.text(message))).then_some((choice, id))
    }

    fn note_requests(&mut self, choice: Option<(Choice, MessageId)>) {
        let by_number = choice.filter(|&(choice, _)| choice == Choice::Person).map(|(_, id)| id);
        let in_words = self.searched().find(|it| it.asks_for_a_person()).map(|it| it.message.id);
        if let Some(message) = by_number.or(in_words) {
            self.side.reading.wants_human = certain(true, message);
        }
        self.heard.questions = self.searched().flat_map(Text::questions).collect();
        let files = self.case.files_of(self.party).map(|file| file.id);
        let newest = files.filter(|&id| self.new.iter().any(|it| it.message.id == id)).max();
        self.heard.has_file = newest > self.side.answers.last_file;
        self.side.answers.last_file = newest.max(self.side.answers.last_file);
        self.heard.is_courtesy = self.new.iter().all(Text::is_courtesy);
    }

    /// `has_answered`: the messages have told us something about the payment.
    fn conclude(&mut self, has_answered: bool) {
        let (before, kind) =
            (&self.session.sides[self.party], self.side.reading.message_kind.value);
        let is_new = |id: &MessageId| self.new.iter().any(|it| it.message.id == *id);
        let reading = &self.side.reading;
        let tells_more =
            FACTS.iter().any(|row| row.has_clause() && row.get(reading).support.iter().any(is_new));
        let has_switched = self.side.language != before.language;
        let is_read = FIRST_LANGUAGES.contains(&self.side.language.as_str());
        let asks_language = kind == MessageKind::AsksLanguage
            || has_switched && !is_read && self.heard.questions.contains(&Asks::Unknown);
        if asks_language
            || kind == MessageKind::NotUnderstood
            || reading.wants_human.value && !before.reading.wants_human.value
        {
            self.heard.questions.retain(|&it| it != Asks::Unknown);
        }
        let is_numbered = self.question.is_some_and(Line::is_numbered);
        let is_aside = |text: &Text| {
            let is_wordless = text.message.text.as_str().is_empty();
            text.is_only_a_question()
                || is_numbered && (text.is_courtesy() || is_wordless)
                || is_wordless && text.is_courtesy()
        };
        let asks_back = kind != MessageKind::NotUnderstood && self.new.iter().all(is_aside);
        let wants_it_again = has_switched && (asks_language || asks_back);
        if !has_answered && !tells_more && (asks_back || wants_it_again) {
            (self.heard.is_aside, self.heard.wants_it_again) = (true, wants_it_again);
        } else if !has_answered && !self.heard.is_courtesy && kind != MessageKind::Greeting {
            let is_awaited = before.awaited.is_some_and(|it| it.question.is_numbered());
            self.side.answers.unusable += u32::from(is_numbered && is_awaited);
            if !self.side.reading.states_payment() && self.side.answers.chosen.is_none() {
                self.side.answers.needs_question = true;
                self.doubt(|text| !text.is_harmless());
            }
        }
        self.heard.questions.sort();
        self.heard.questions.dedup();
        self.side.raised_fraud |= self.side.reading.fraud_signal.value;
        self.side.timed_out = false;
    }

    /// Whether the classifier has read a statement about the payment that is news.
    fn is_stated(&self, reading: &Reading) -> bool {
        let settled_to = self.side.answers.settled_to;
        let is_news = |&id: &MessageId| match self.new.iter().find(|it| it.message.id == id) {
            Some(text) => text.number().is_none(),
            None => !self.side.reading.states_payment(),
        };
        let support = reading.payment_support();
        let is_unsupported = support.is_empty() && settled_to == MessageId::default();
        reading.states_payment()
            && (is_unsupported || support.iter().any(|id| *id > settled_to && is_news(id)))
    }

    /// Their one message that is more than thanks, if they were asked a yes-or-no question on the payment.
    fn short_answer(&self) -> Option<&Text<'a>> {
        let ask = Line::opening_question(self.party).ask();
        self.question.filter(|it| it.ask() == ask && !it.is_numbered())?;
        let mut said = self.new.iter().filter(|it| !it.is_thanks());
        said.next().filter(|_| said.next().is_none())
    }

    /// Takes the payment fact from `reading`, and remembers a different one that it replaces.
    fn state(&mut self, reading: &Reading) {
        let own = &mut self.side.reading;
        if own.states_payment() && own.payment() != reading.payment() {
            self.side.retracted = own.payment_support();
        }
        (own.buyer_payment, own.seller_receipt) =
            (reading.buyer_payment.clone(), reading.seller_receipt.clone());
        (own.can_guide, own.can_conflict) = (reading.can_guide, reading.can_conflict);
        let answers = &mut self.side.answers;
        (answers.chosen, answers.needs_question) = (None, false);
    }

    /// The same for a fact that code has matched, which outdates all that the classifier has read.
    fn settle(&mut self, reading: Reading) {
        let is_stated = reading.states_payment();
        self.state(&Reading { can_guide: is_stated, can_conflict: is_stated, ..reading });
        let newest = self.new.iter().map(|it| it.message.id).max();
        self.side.answers.settled_to = newest.unwrap_or_default().max(self.side.answers.settled_to);
    }

    /// Has the brief quote these of the new messages.
    fn doubt(&mut self, wanted: impl Fn(&Text) -> bool) {
        let doubts = &mut self.side.answers.doubts;
        for id in self.new.iter().filter(|it| wanted(it)).map(|it| it.message.id) {
            if doubts.len() < MOST_DOUBTS && !doubts.contains(&id) {
                doubts.push(id);
            }
        }
    }

    /// Notes a payment that they expect after the escrow has ended.
    fn note_lateness(&mut self) {
        let Some(end) = self.case.order().and_then(|order| order.escrow_ends_at) else { return };
        let late = |text: &Text| Some((text.message.id, text.arrival().filter(|&at| at > end)?));
        let late = self.searched().find_map(late);
        self.side.answers.late_payment = self.side.answers.late_payment.or(late);
    }

    fn text(&self, message: &'a Message) -> Text<'a> {
        Text::new(message, self.cues, self.rules)
    }

    fn searched(&self) -> impl Iterator<Item = &Text<'a>> {
        self.new.iter().rev().take(MOST_SEARCHED)
    }
}

fn certain<T: Default + PartialEq>(value: T, message: MessageId) -> Fact<T> {
    Fact::new(value, 1.0, vec![message])
}

//! Each of a party's messages, read alone and as the end of a thought that earlier ones began.

use std::time::Duration;

use tregua_domain::Party;
use tregua_domain::turn::{Ask, Channel, Utterance};

use super::{LIKELY, SURE};
use crate::features::Context;
use crate::heads::Head;
use crate::language::Guess;
use crate::lexicon;
use crate::model::{Model, Prediction};
use crate::text::{self, Kind, Token};

/// A thought is split over at most this many messages, of this many tokens, this far apart.
const PIECES: usize = 3;
const PIECE_TOKENS: usize = 24;
const PAUSE: Duration = Duration::from_mins(2);

pub(super) struct Message<'a> {
    pub utterance: &'a Utterance,
    pub ask: Option<Ask>,
    pub tokens: Vec<Token>,
    pub language: Guess,
    pub alone: Prediction,
    /// How many messages before this one belong to the same thought.
    pub continues: usize,
    /// The whole thought, up to here.
    pub joined: Prediction,
}

pub(super) fn read<'a>(model: &Model, channel: &'a Channel) -> Vec<Message<'a>> {
    let party = channel.party;
    let mut messages: Vec<Message> = Vec::new();
    let (mut denied, mut paid) = (false, false);
    let ours = channel.messages.split(|message| !message.ours);
    for ((mut ask, utterance), ours) in channel.answers().zip(ours) {
        let asked_again = ours.iter().any(|message| message.ask.is_some());
        let last = messages.last().filter(|_| !asked_again);
        // Once the seller has said no and we have moved on, a "yes" is about something else.
        if denied && last.is_some_and(|last| last.ask.is_none() || !ours.is_empty()) {
            ask = None;
        }
        // Once the buyer has said "paid", "still nothing" is about the bitcoin.
        if paid && !asked_again && ask == Some(Ask::BuyerPayment) {
            ask = None;
        }
        let follows_on =
            ours.is_empty() && last.is_some_and(|last| !is_late(last.utterance, utterance));
        let context = Context { party, ask };
        let tokens = text::tokens(utterance.text.as_str());
        let language = model.identifier.guess(&tokens);
        let alone = model.predict(&tokens, context, language);
        let mut message =
            Message { utterance, ask, tokens, language, alone, continues: 0, joined: alone };
        if follows_on {
            let earlier = &messages[messages.len().saturating_sub(PIECES - 1)..];
            message.join(earlier, model, context);
        }
        denied &= !asked_again;
        if party == Party::Seller && alone.any(Head::Receipt) >= LIKELY {
            denied = alone.best(Head::Receipt).0 == "not_received";
        }
        paid &= !asked_again;
        if party == Party::Buyer && alone.any(Head::Payment) >= SURE {
            paid = alone.best(Head::Payment).0 == "sent";
        }
        messages.push(message);
    }
    messages
}

impl Message<'_> {
    pub(super) fn alone_or_joined(&self, head: Head) -> f32 {
        self.alone.any(head).max(if self.continues > 0 { self.joined.any(head) } else { 0.0 })
    }

    /// The probability that it answers a question of ours. A bare "ok" does, yet states nothing.
    pub(super) fn answers(&self, party: Party) -> f32 {
        let is_bare = |token: &Token| {
            let classes = lexicon::classes(token, self.language.readable());
            classes.iter().any(|class| matches!(*class, "yes" | "not" | "okay"))
        };
        let bare = self.ask.is_some() && matches!(&self.tokens[..], [word] if is_bare(word));
        let attached = party == Party::Buyer && self.utterance.attachments > 0;
        [Head::Payment, Head::Receipt, Head::Details, Head::Checked]
            .into_iter()
            .filter(|head| head.applies_to(party))
            .map(|head| self.alone.any(head))
            .fold(f32::from(bare || attached), f32::max)
    }

    fn join(&mut self, earlier: &[Message], model: &Model, context: Context) {
        let claim = Head::claim(context.party);
        let states = |message: &Message| message.alone.any(claim) >= LIKELY;
        let words = |message: &Message| {
            message.tokens.iter().filter(|token| token.kind == Kind::Word).count()
        };
        // A second statement is a new thought, unless the first is one word: "no" / "me llegó".
        let belongs = |piece: &&Message| {
            piece.is_piece()
                && !(states(self)
                    && states(piece)
                    && (words(piece) > 1 || piece.tokens == self.tokens))
        };
        let reach = earlier.last().map_or(0, |last| last.continues + 1);
        let continues = earlier.iter().rev().take(reach).take_while(belongs).count();
        if continues == 0 || !self.is_piece() {
            return;
        }
        let pieces = earlier[earlier.len() - continues..].iter().chain([&*self]);
        let pieces: Vec<&str> = pieces.map(|piece| piece.utterance.text.as_str()).collect();
        let tokens = text::tokens(&pieces.join(" "));
        self.joined = model.predict(&tokens, context, model.identifier.guess(&tokens));
        self.continues = continues;
    }

    /// Thanks, a greeting, a question to us or a request for a person is whole in itself.
    fn is_piece(&self) -> bool {
        let has = |class| {
            let language = self.language.readable();
            self.tokens.iter().any(|token| lexicon::classes(token, language).contains(&class))
        };
        let only_thanks = has("thanks") && !has("but") && !has("proof");
        self.tokens.len() <= PIECE_TOKENS
            && !only_thanks
            && [Head::Human, Head::Kind].into_iter().all(|head| self.alone.any(head) < SURE)
    }
}

fn is_late(before: &Utterance, message: &Utterance) -> bool {
    before.at.zip(message.at).is_some_and(|(before, now)| now.since(before) > PAUSE)
}

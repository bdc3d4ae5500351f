//! From what each message says to what the party has stated.

mod claim;
mod messages;

use tregua_domain::facts::{BuyerPayment, Fact, MessageKind, Reading, SellerReceipt, Topic};
use tregua_domain::turn::Channel;
use tregua_domain::{Language, Party};

use self::messages::Message;
use super::heads::Head;
use super::language::{self, Spoken};
use super::model::Model;

/// More likely than not.
const LIKELY: f32 = 0.5;

/// A message that is this sure of a fact supports it.
const SURE: f32 = 0.8;

/// A word that two languages share is less sure than this.
const SETS_LANGUAGE: f32 = 0.9;

/// One word alone can never be this sure of its language.
const SWITCHES_LANGUAGE: f32 = 0.98;

pub(super) fn read(model: &Model, channel: &Channel) -> Reading {
    let messages = messages::read(model, channel);
    let unread = || messages.iter().filter(|message| message.utterance.unread);
    let claim = claim::latest(&messages, channel.party);
    let attached = |message: &Message| f32::from(message.utterance.attachments > 0);
    let reading = Reading {
        buyer_payment: valued(
            &claim,
            match claim.value {
                "sent" => BuyerPayment::SaysSent,
                "not_sent" => BuyerPayment::SaysNotSent,
                _ => BuyerPayment::NotStated,
            },
        ),
        seller_receipt: valued(
            &claim,
            match claim.value {
                "received" => SellerReceipt::SaysReceived,
                "problem" => SellerReceipt::SaysReceivedWithProblem,
                "not_received" => SellerReceipt::SaysNotReceived,
                _ => SellerReceipt::NotStated,
            },
        ),
        buyer_details: flag(&messages, |m| m.alone.any(Head::Details).max(attached(m))),
        seller_checked: flag(&messages, |m| m.alone.any(Head::Checked)),
        fraud_signal: flag(&messages, |m| m.alone_or_joined(Head::Fraud)),
        wants_human: flag(unread(), |m| m.alone_or_joined(Head::Human)),
        rejects_path: flag(unread(), |m| m.alone.any(Head::Rejects)),
        dispute_topic: topic(&messages, &claim),
        language: language(&messages),
        message_kind: kind(unread(), channel.party),
        ..Reading::default()
    };
    reading.of(channel.party)
}

fn valued<T: Default + PartialEq>(fact: &Fact<&str>, value: T) -> Fact<T> {
    Fact::new(value, fact.confidence, fact.support.clone())
}

/// True if any message makes it so.
fn flag<'a>(
    messages: impl IntoIterator<Item = &'a Message<'a>>,
    probability: impl Fn(&Message) -> f32,
) -> Fact<bool> {
    let (mut highest, mut support) = (0.0_f32, Vec::new());
    for message in messages {
        let probability = probability(message);
        highest = highest.max(probability);
        support.extend((probability >= LIKELY).then_some(message.utterance.id));
    }
    Fact::new(highest >= LIKELY, highest.max(1.0 - highest), support)
}

/// A topic that needs a human outranks one that does not. With none named, a party who has
/// stated their side of the payment is disputing the payment.
fn topic(messages: &[Message], claim: &Fact<&str>) -> Fact<Topic> {
    let named = messages.iter().map(|message| {
        let (label, confidence) = message.alone.best(Head::Topic);
        let topic = match label {
            "wrong_amount" => Topic::WrongAmount,
            "wrong_account" => Topic::WrongAccountOrMethod,
            "technical" => Topic::TechnicalProblem,
            "unresponsive" => Topic::CounterpartUnresponsive,
            _ => Topic::Other,
        };
        Fact::new(topic, confidence, vec![message.utterance.id])
    });
    let implied = matches!(claim.value, "sent" | "not_sent" | "received" | "not_received")
        .then(|| valued(claim, Topic::PaymentNotConfirmed));
    implied
        .into_iter()
        .chain(named.filter(|fact| fact.confidence >= LIKELY))
        .max_by_key(|fact| (fact.confidence >= SURE, fact.value.is_outside_scope()))
        .unwrap_or_default()
}

/// The language last asked for; else the one last written in beyond doubt.
fn language(messages: &[Message]) -> Fact<Language> {
    let (mut fact, mut was_asked_for) = (Fact::<Language>::default(), false);
    for message in messages {
        let (written, confidence) = message.language.best();
        let asks = message.alone.label(Head::Kind, "asks_language");
        let requested = (asks >= SURE)
            .then(|| language::requested(&message.tokens, message.language.readable()))
            .flatten();
        let needed = if fact.support.is_empty() { SETS_LANGUAGE } else { SWITCHES_LANGUAGE };
        let (spoken, confidence): (Spoken, _) = match requested {
            Some(requested) => (requested, asks),
            None if confidence >= needed && !was_asked_for => (written, confidence),
            None => continue,
        };

        was_asked_for |= requested.is_some();
        fact = Fact::new(<&str>::from(spoken).into(), confidence, vec![message.utterance.id]);
    }
    fact
}

/// An answer outranks a question to us, which outranks a greeting.
fn kind<'a>(unread: impl Iterator<Item = &'a Message<'a>>, party: Party) -> Fact<MessageKind> {
    let kinds = unread.flat_map(|message| {
        let (label, confidence) = message.alone.best(Head::Kind);
        let (rank, kind) = match label {
            "asks_language" => (1, MessageKind::AsksLanguage),
            "not_understood" => (1, MessageKind::NotUnderstood),
            "asks_next_step" => (1, MessageKind::AsksNextStep),
            _ => (0, MessageKind::Greeting),
        };
        [(rank, kind, confidence), (2, MessageKind::Answers, message.answers(party))].map(
            |(rank, kind, confidence)| {
                (rank, Fact::new(kind, confidence, vec![message.utterance.id]))
            },
        )
    });
    kinds
        .filter(|(_, fact)| fact.confidence >= LIKELY)
        .max_by_key(|(rank, fact)| (fact.confidence >= SURE, *rank))
        .map(|(_, fact)| fact)
        .unwrap_or_default()
}

//! Nothing costly rests on the classifier, however wrong it is.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tregua_domain::facts::{BuyerPayment, FACTS, Fact, Reading};

use crate::world::*;

const YES: [&str; 2] = ["sí", "Yes, thanks!"];
const FOUR: [&str; 2] = ["4", "la 4"];
const OTHERS: [&str; 12] = [
    "1",
    "2",
    "3",
    "no",
    "ok",
    "gracias",
    "sí?",
    "sí, en el correo",
    "ya llegó",
    "no pagué",
    "a las 4",
    "$4",
];

/// For each fact: a value, a confidence, and a message to rest on.
type Guess = Vec<(Index, f32, Index)>;

/// Few guesses raise an alarm, or every run would end at its first turn.
fn guessed(guess: &Guess, channel: &turn::Channel) -> Reading {
    let mut reading = Reading { can_guide: true, can_conflict: true, ..Reading::default() };
    for (row, (value, confidence, message)) in FACTS.iter().zip(guess) {
        let is_payment = ["buyer_payment", "seller_receipt"].contains(&row.key);
        let options =
            Some(row.options()).filter(|it| !it.is_empty() && (is_payment || *confidence > 0.97));
        let value = options.map(|options| value.get(&options).clone()).unwrap_or_default();
        let newest = channel.messages.iter().rev().take(2).map(|it| it.id).collect::<Vec<_>>();
        row.set(&mut reading, Fact::new(value, *confidence, vec![*message.get(&newest)]));
    }
    reading
}

/// Whether `party` wrote one of `answers` while `question` was the last that they had been asked.
fn has_answered(world: &World, party: Party, question: Line, answers: &[&str]) -> bool {
    let mut open = None;
    world.case.transcript.iter().filter(|it| it.party == party).any(|message| {
        open = message.question().or(open);
        !message.is_ours() && open == Some(question) && answers.contains(&message.text.as_str())
    })
}

#[test]
fn a_classifier_that_answers_at_random_invites_nobody_and_calls_nobody_unpaid() {
    let text = prop_oneof![1 => select(&YES[..]), 1 => select(&FOUR[..]), 2 => select(&OTHERS[..])];
    let guess = prop::collection::vec((any::<Index>(), 0.0..=1.0f32, any::<Index>()), FACTS.len());
    let turns = prop::collection::vec((select(&Party::BOTH[..]), text, guess), 1..8);
    let config =
        Config { rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Config::default() };
    let (invited, unpaid) = (Cell::new(0), Cell::new(0));
    let outcome = TestRunner::new(config).run(&turns, |turns| {
        let mut world = World::mediating_with(|world| world.classifier_up = false);
        for (party, text, guess) in turns {
            world.say(party, text, &[]);
            let turn = world.turns.pop().unwrap();
            let Input::TurnRead(mut result) = world.reading_of(&turn) else { unreachable!() };
            result.readings[party] = Some(guessed(&guess, &turn.channels[0]));
            world.input(Input::TurnRead(result));

            if world.times_heard(Seller, Line::Invitation) > 0 {
                invited.set(invited.get() + 1);
                let said_yes = has_answered(&world, Seller, Line::ConfirmReceipt, &YES);
                assert!(said_yes || has_answered(&world, Seller, Line::ChooseReceipt, &FOUR));
            }
            let payment =
                world.case.session.as_ref().unwrap().sides.buyer.reading.buyer_payment.value;
            let is_told = |text: &&str| {
                ["not sent", "not_sent", "withdrew"].iter().any(|it| text.contains(it))
            };
            if payment == BuyerPayment::SaysNotSent || world.texts(SOLVER).iter().any(is_told) {
                unpaid.set(unpaid.get() + 1);
                assert!(has_answered(&world, Buyer, Line::ChoosePayment, &["3", FOUR[0], FOUR[1]]));
            }
        }
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
    assert!(invited.get() > 20 && unpaid.get() > 20, "{invited:?}, {unpaid:?}");
}

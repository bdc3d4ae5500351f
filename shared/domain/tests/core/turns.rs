//! When a turn starts, and what a late or early result may do.

use tregua_domain::rules::{MAX_PARTY_BYTES, MAX_PARTY_MESSAGES};

use crate::world::*;

#[test]
fn a_buyer_who_never_pauses_cannot_hold_off_the_sellers_report() {
    let mut world = World::mediating();
    world.write(Seller, "el comprobante es falso", &[Fraud]);
    for _ in 0..4 {
        world.write(Buyer, "dale", &[]);
        world.wait(secs(19));
    }
    assert_eq!(world.handoff(), Some(Reason::FraudSignal));
}

/// The seller's message is read only after the buyer has written too.
fn after_a_stale_turn(means: &[Means]) -> World {
    let mut world = World::mediating();
    world.say(Seller, "llegó", &[Received]);
    world.classifier_up = false;
    world.say(Seller, if matches!(means, [Received]) { "sí" } else { "…" }, means);
    world.classifier_up = true;
    world.write(Buyer, "hola", &[]);
    world
}

#[test]
fn a_stale_turn_neither_asks_nor_invites_and_the_next_one_does() {
    for (means, line) in [(Received, Line::Invitation), (NotReceived, Line::AskChecked)] {
        let mut world = after_a_stale_turn(&[means]);
        assert_eq!(world.last_heard(Seller), [Line::ConfirmReceipt]);
        world.wait(secs(20));
        assert_eq!(world.last_heard(Seller)[0], line);
    }
}

#[test]
fn a_stale_turn_warns_and_hands_off() {
    let world = after_a_stale_turn(&[Fraud]);
    assert_eq!(world.heard(Seller)[2..], [[Line::SafetyWarning], [Line::Handoff]]);
}

#[test]
fn a_yes_before_the_question_reached_a_relay_confirms_nothing() {
    let mut world = World::patient();
    world.relay_up = false;
    world.say(Seller, "llegó", &[Received]);
    world.write(Seller, "sí", &[Received]);
    world.relay_up = true;
    world.work();
    world.wait(mins(5));
    assert_eq!(world.heard(Seller)[1..], [[Line::ConfirmReceipt]]);
    world.say(Seller, "sí", &[Received]);
    assert_eq!(world.times_heard(Seller, Line::Invitation), 1);
}

#[test]
fn a_reply_that_does_not_say_received_confirms_nothing() {
    let mut world = World::mediating();
    world.say(Seller, "llegó", &[Received]);
    world.say(Seller, "un momento", &[]);
    assert_eq!(world.heard(Seller)[1..], [[Line::ConfirmReceipt], [Line::ChooseReceipt]]);
}

#[test]
fn a_reply_that_overtakes_the_relays_word_still_counts() {
    for lag in [secs(0), secs(25)] {
        let mut world = World::mediating();
        world.relay_up = false;
        world.say(Seller, "llegó", &[Received]);
        let job = world.sends.remove(0);
        world.seal(&job);
        world.write(Seller, "sí", &[Received]);
        world.wait(lag);
        world.step(Input::Delivered { delivery: job.delivery });
        world.relay_up = true;
        world.wait(secs(20));
        assert_eq!(world.times_heard(Seller, Line::Invitation), 1, "{lag:?}");
    }
}

/// The seller's question is published and answered, but the sender dies, or gets no `OK`.
fn answer_an_unconfirmed_attempt(world: &mut World, sender_dies: bool) {
    let is_sellers = |job: &SendJob| job.to.party() == Some(Seller);
    let job = world.sends.extract_if(.., |job| is_sellers(job)).next().unwrap();
    world.seal(&job);
    world.write(Seller, "sí", &[Received]);
    if !sender_dies {
        world.input(Input::Undelivered { delivery: job.delivery });
    }
    world.relay_up = true;
    world.wait(mins(1));
}

#[test]
fn a_reply_to_an_unconfirmed_attempt_is_an_answer() {
    for sender_dies in [true, false] {
        let mut world = World::mediating_with(|world| world.relay_up = false);
        answer_an_unconfirmed_attempt(&mut world, sender_dies);
        assert_eq!(world.heard(Seller)[1..], [[Line::ConfirmReceipt]]);
    }
}

#[test]
fn a_yes_to_an_unconfirmed_attempt_confirms_nothing_and_is_asked_for_again() {
    for sender_dies in [true, false] {
        let mut world = World::mediating();
        world.relay_up = false;
        world.say(Seller, "llegó", &[Received]);
        answer_an_unconfirmed_attempt(&mut world, sender_dies);
        assert_eq!(world.heard(Seller)[1..], [[Line::ConfirmReceipt], [Line::ConfirmReceipt]]);
        world.say(Seller, "sí", &[Received]);
        assert_eq!(world.times_heard(Seller, Line::Invitation), 1);
    }
}

#[test]
fn answers_that_our_retries_void_do_not_wear_out_the_confirming_question_until_the_rounds_end() {
    for (voided, asked) in [(2, 3), (4, 5), (5, 5)] {
        let mut world = World::mediating();
        world.relay_up = false;
        world.say(Seller, "llegó", &[Received]);
        for _ in 0..voided {
            let job = world.sends.drain(..).rfind(|job| job.to.party() == Some(Seller)).unwrap();
            world.seal(&job);
            world.write(Seller, "sí", &[Received]);
            world.seal(&job);
            world.input(Input::Delivered { delivery: job.delivery });
            world.wait(world.rules.quiet_period);
        }
        world.relay_up = true;
        world.work();
        assert_eq!(world.times_heard(Seller, Line::ConfirmReceipt), asked);
        assert_eq!(world.times_heard(Seller, Line::Invitation), 0);
        world.say(Seller, "sí", &[Received]);
        if voided == asked {
            world.say(Seller, "4", &[]);
        }
        assert_eq!(world.times_heard(Seller, Line::Invitation), 1);
    }
}

#[test]
fn a_turn_holds_each_channel_apart_with_long_texts_cut() {
    let mut world = World::mediating();
    world.classifier_up = false;
    world.say(Buyer, &"ñ".repeat(3000), &[]);
    let [channel] = &world.turns[0].channels[..] else { panic!("only the buyer wrote") };
    let answers: Vec<_> = channel.answers().map(|(ask, it)| (ask, it.text.clone())).collect();
    assert_eq!(answers, [(Some(turn::Ask::BuyerPayment), "ñ".repeat(2000).into())]);
}

#[test]
fn a_silenced_question_goes_out_later_with_no_reproach() {
    let mut world = World::mediating();
    world.classifier_up = false;
    world.say(Buyer, "pagué", &[Paid]);
    let Input::TurnRead(mut result) = world.reading_of(&world.turns[0]) else { unreachable!() };
    result.verdicts.buyer.as_mut().unwrap().reply = false;
    world.input(Input::TurnRead(result));
    assert_eq!(world.heard(Buyer).len(), 1);
    world.wait(mins(5));
    assert_eq!(world.heard(Buyer).pop().unwrap(), [Line::AskDetails]);
}

#[test]
fn a_classifier_that_stays_down_hands_off_and_messages_still_reach_the_solvers() {
    let mut world = World::mediating();
    world.classifier_up = false;
    world.say(Buyer, "pagué", &[Paid]);
    world.wait(mins(8));
    assert_eq!(world.turns.len(), 4);
    assert_has(world.told("handed off: judge_unavailable")[0], "not classified");
    world.say(Buyer, "sigo aquí", &[]);
    assert_has(world.told("new messages since handoff (1)")[0], "sigo aquí");
}

#[test]
fn nobody_is_taken_to_be_silent_while_catching_up() {
    let mut world = World::mediating();
    world.now = world.now + mins(45);
    assert!(world.input(Input::Tick { catching_up: true }).jobs.is_empty());
    world.write(Seller, "llegó", &[Received]);
    world.input(Input::Tick { catching_up: false });
    assert_eq!(Party::BOTH.map(|party| world.times_heard(party, Line::Reminder)), [1, 0]);
}

#[test]
fn the_case_learns_what_became_of_a_file() {
    let mut world = World::mediating();
    let (url, nonce, mime_type, filename) = Default::default();
    let attachment = Some(Attachment { url, nonce, mime_type, filename, size: 1 });
    let message = PartyMessage { attachment, ..world.message(Buyer, "", &[]) };
    world.input(Input::PartyWrote(message));
    let file = world.case.written_by(Buyer).next().unwrap().id;
    for message in [file, MessageId(1)] {
        world.input(Input::FileSettled { message, outcome: FileOutcome::Failed });
    }
    assert_eq!(world.case.files, [(file, FileOutcome::Failed)].into());
}

#[test]
fn a_message_is_stored_once() {
    let mut world = World::mediating();
    let message = Input::PartyWrote(world.message(Buyer, "hola", &[]));
    world.input(message.clone());
    world.input(message);
    assert_eq!(world.case.written_by(Buyer).count(), 1);
}

#[test]
fn past_a_storage_limit_the_case_goes_to_a_human() {
    for (size, fit) in [(1, MAX_PARTY_MESSAGES), (MAX_PARTY_BYTES / 4, 4)] {
        let mut world = World::mediating();
        for _ in 0..fit + 2 {
            world.write(Buyer, &"x".repeat(size), &[]);
        }
        world.wait(secs(20));
        assert_eq!(world.case.written_by(Buyer).count(), fit);
        assert_has(world.told("handed off: flood")[0], "the buyer sent too many messages");
    }
}

#[test]
fn a_question_in_a_new_language_waits_for_what_is_unread() {
    for (next, means, times) in [(Seller, NotReceived, 2), (Buyer, Paid, 1)] {
        let mut world = World::mediating();
        world.classifier_up = false;
        world.say(Buyer, "Parli italiano?", &[In("it")]);
        world.classifier_up = true;
        world.write(next, "ecco", &[means]);
        assert_eq!(world.times_heard(Buyer, Line::AskPayment), 1);
        world.wait(secs(20));
        assert_eq!(world.times_heard(Buyer, Line::AskPayment), times);
    }
}

#[test]
fn a_late_payment_does_not_ask_a_seller_whose_answer_is_unread() {
    let mut world = World::unpaid();
    world.classifier_up = false;
    world.say(Buyer, "ya pagué a las 10:15", &[Paid, Details]);
    world.classifier_up = true;
    world.write(Seller, "ya me llegó", &[Received]);
    world.wait(secs(20));
    assert_eq!(world.openings(Seller), [Line::Greeting, Line::ConfirmReceipt]);
}

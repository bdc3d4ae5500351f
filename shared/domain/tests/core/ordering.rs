//! A party's messages count in the order in which they were written.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::world::*;

/// The seller, whose clock is `skew` seconds ahead, writes now. Nothing is delivered yet.
fn write(world: &mut World, skew: i64, text: &str, means: Means) -> PartyMessage {
    let written_at = Time::from_secs(world.now.secs().saturating_add_signed(skew));
    PartyMessage { written_at, ..world.message(Seller, text, &[means]) }
}

fn deliver(world: &mut World, message: PartyMessage) {
    world.input(Input::PartyWrote(message));
    world.wait(world.rules.quiet_period);
}

/// The seller has said "received", and has had the confirming question.
fn confirming(skew: i64) -> World {
    let mut world = World::mediating();
    let first = write(&mut world, skew, "llegó", Received);
    deliver(&mut world, first);
    assert_eq!(world.last_heard(Seller), [Line::ConfirmReceipt]);
    world
}

fn is_invited(world: &World) -> bool {
    world.times_heard(Seller, Line::Invitation) > 0
}

#[test]
fn a_backlog_that_comes_newest_first_is_read_and_shown_as_written() {
    let mut world = confirming(0);
    let yes = write(&mut world, 0, "sí, ya me llegó", Received);
    world.wait(secs(5));
    let no = write(&mut world, 0, "perdón, no llegó nada", NotReceived);
    world.wait(mins(2));
    for message in [no, yes] {
        world.input(Input::PartyWrote(PartyMessage { backlog: true, ..message }));
    }
    world.say(Buyer, "una persona", &[WantsHuman]);
    assert!(!is_invited(&world));
    for told in [world.told("handed off")[0], world.told("transcript")[0]] {
        assert!(told.rfind("ya me llegó") < told.rfind("no llegó nada"), "{told}");
    }
    assert_has(world.told("handed off")[0], "the seller says it has not arrived");
}

#[test]
fn a_yes_written_before_the_question_confirms_nothing_whatever_the_clock() {
    for skew in [-60, 0, 59] {
        let mut world = World::mediating();
        let first = write(&mut world, skew, "llegó", Received);
        world.input(Input::PartyWrote(first));
        world.wait(secs(15));
        let early = write(&mut world, skew, "sí", Received);
        world.wait(secs(10));
        deliver(&mut world, early);
        assert_eq!(world.heard(Seller)[1..], [[Line::ConfirmReceipt], [Line::ConfirmReceipt]]);
        let yes = write(&mut world, skew, "sí", Received);
        deliver(&mut world, yes);
        assert!(is_invited(&world), "{skew}");
    }
}

#[test]
fn a_seller_whose_clock_is_off_confirms_at_once() {
    for skew in [-3600, -60, -1, 0, 59] {
        let mut world = confirming(skew);
        let yes = write(&mut world, skew, "sí", Received);
        deliver(&mut world, yes);
        assert!(is_invited(&world), "{skew}");
        let theirs = world.case.conversation().into_iter().filter(|it| it.party == Seller);
        assert_eq!(Vec::from_iter(theirs.map(|it| it.is_ours())), [true, false, true, false, true]);
    }
}

#[test]
fn a_slow_clock_that_no_live_message_has_shown_costs_one_more_question() {
    let mut world = World::mediating();
    let first = write(&mut world, -60, "llegó", Received);
    deliver(&mut world, PartyMessage { backlog: true, ..first });
    for invited in [false, true] {
        let yes = write(&mut world, -60, "sí", Received);
        deliver(&mut world, yes);
        assert_eq!(is_invited(&world), invited);
    }
}

#[test]
fn a_turn_waits_for_ingest_but_a_request_for_a_person_does_not() {
    let mut world = World::mediating();
    (world.context.behind, world.classifier_up) = (true, false);
    world.say(Seller, "llegó", &[Received]);
    let result = world.reading_of(&world.turns[0]);
    assert_eq!(inquiry(&world.case, &result, world.now), Some(Inquiry::Known));
    world.input(result.clone());
    assert_eq!(world.heard(Seller).len(), 1);
    world.context.behind = false;
    world.input(result);
    assert_eq!(world.last_heard(Seller), [Line::ConfirmReceipt]);

    (world.context.behind, world.classifier_up) = (true, true);
    world.say(Buyer, "una persona", &[WantsHuman]);
    assert_eq!(world.handoff(), Some(Reason::HumanRequested));
}

#[test]
fn a_channel_that_ingest_never_catches_up_on_goes_to_a_person() {
    let mut world = World::patient();
    (world.context.behind, world.classifier_up) = (true, false);
    world.say(Seller, "llegó", &[Received]);
    for _ in 0..120 {
        world.input(world.reading_of(&world.turns[0]));
        world.wait(secs(5));
    }
    assert_eq!(world.handoff(), Some(Reason::DeliveryFailed));
    assert_eq!(world.heard(Seller)[1..], [[Line::Handoff]]);
}

#[test]
fn an_invitation_that_has_not_gone_out_waits_for_the_sellers_next_words() {
    for (text, means, invited) in [("no", NotReceived, false), ("gracias", Checked, true)] {
        let mut world = confirming(0);
        world.relay_up = false;
        world.say(Seller, "sí", &[Received]);
        world.relay_up = true;
        world.say(Seller, text, &[means]);
        world.wait(mins(1));
        assert_eq!(is_invited(&world), invited);
    }
}

#[test]
fn a_stored_message_from_long_before_the_dispute_is_left_out() {
    let mut world = World::mediating();
    for skew in [-86_400, -60] {
        let message = write(&mut world, skew, "llegó", Received);
        world.input(Input::PartyWrote(PartyMessage { backlog: true, ..message }));
    }
    assert_eq!(world.case.written_by(Seller).count(), 1);
}

#[derive(Debug, Clone)]
enum Act {
    /// The relay delivers one of the messages that it holds, live or from its store.
    Deliver(prop::sample::Index, bool),
    Wait(u64),
    /// Tregua is away for a while: the case is stored and loaded, and jobs pile up.
    Restart(u64),
    Work,
}

/// Runs the workers as session does: it inquires where the core says to, and only then knows that
/// the relay holds more.
fn work(world: &mut World, is_behind: bool) {
    let offer = |world: &mut World, input: Input| {
        world.context.behind =
            is_behind && inquiry(&world.case, &input, world.now) == Some(Inquiry::Reread);
        let effects = world.step(input);
        world.context.behind = false;
        effects
    };
    for turn in std::mem::take(&mut world.turns) {
        offer(world, world.reading_of(&turn));
        let is_out =
            world.case.live_session().is_some_and(|it| it.turn.is_some_and(|it| it.id == turn.id));
        world.turns.extend(is_out.then_some(turn));
    }
    for job in std::mem::take(&mut world.sends) {
        let seal =
            Seal { json: String::new(), created_at: job.after.unwrap_or_default() + secs(1) };
        if offer(world, Input::Sealed { delivery: job.delivery, seal }).permit != Permit::Cancelled
        {
            world.step(Input::Delivered { delivery: job.delivery });
        }
    }
}

#[test]
fn no_order_of_delivery_invites_a_seller_whose_last_written_word_was_no() {
    let act = || {
        prop_oneof![
            3 => any::<(prop::sample::Index, bool)>().prop_map(|(pick, backlog)| Act::Deliver(pick, backlog)),
            3 => select(vec![1, 20, 21, 45]).prop_map(Act::Wait),
            1 => select(vec![1, 90]).prop_map(Act::Restart),
            4 => Just(Act::Work),
        ]
    };
    // Each message is followed by a pause, in which Tregua may work.
    let message = (any::<bool>(), select(vec![0, 0, 1, 30]), prop::collection::vec(act(), 0..4));
    let runs = (
        select(vec![-60, 0, 59]),
        prop::collection::vec(message, 1..5),
        prop::collection::vec(act(), 0..20),
    );
    let config = Config {
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        cases: 200,
        ..Config::default()
    };
    let (invitations, refusals) = (Cell::new(0), Cell::new(0));
    let outcome = TestRunner::new(config).run(&runs, |(skew, messages, rest)| {
        let mut world = confirming(skew);
        (world.relay_up, world.classifier_up) = (false, false);
        let (mut held, mut last_word) = (Vec::new(), true);
        let play =
            |world: &mut World, held: &mut Vec<PartyMessage>, last_word: bool, acts: Vec<Act>| {
                let was_invited = is_invited(world);
                for act in acts {
                    match act {
                        Act::Deliver(_, _) if held.is_empty() => {}
                        Act::Deliver(pick, backlog) => {
                            let message = held.remove(pick.index(held.len()));
                            world.step(Input::PartyWrote(PartyMessage { backlog, ..message }));
                        }
                        Act::Wait(seconds) => world.wait(secs(seconds)),
                        Act::Restart(seconds) => {
                            let stored = serde_json::to_string(&world.case).unwrap();
                            let transcript = std::mem::take(&mut world.case.transcript);
                            world.case =
                                Case { transcript, ..serde_json::from_str(&stored).unwrap() };
                            world.now = world.now + secs(seconds);
                        }
                        Act::Work => work(world, !held.is_empty()),
                    }
                }
                assert!(last_word || was_invited || !is_invited(world));
            };
        for (says_yes, pause, acts) in messages {
            let (text, means) =
                if says_yes { ("sí", Received) } else { ("perdón, no llegó nada", NotReceived) };
            held.push(write(&mut world, skew, text, means));
            last_word = says_yes;
            world.now = world.now + secs(pause);
            play(&mut world, &mut held, last_word, acts);
        }
        play(&mut world, &mut held, last_word, rest);
        for message in held.drain(..).rev() {
            world.step(Input::PartyWrote(PartyMessage { backlog: true, ..message }));
        }
        play(
            &mut world,
            &mut held,
            last_word,
            [Act::Work, Act::Wait(31)].iter().cycle().take(9).cloned().collect(),
        );
        let count = if is_invited(&world) { &invitations } else { &refusals };
        count.set(count.get() + 1);
        Ok(())
    });
    if let Err(failure) = outcome {
        panic!("{failure}");
    }
    assert!(invitations.get() > 20 && refusals.get() > 20, "{invitations:?}, {refusals:?}");
}

//! From a queued message to a relay's acceptance.

use crate::world::*;

/// The buyer has a question and a key's acknowledgement queued. Returns the job in flight.
fn with_two_queued() -> (World, SendJob) {
    let mut world = World::mediating();
    world.relay_up = false;
    world.say(Buyer, "pagué", &[Paid]);
    let message = world.message(Buyer, "", &[]);
    world.input(Input::PartyWrote(PartyMessage { shared_key: Some("ab".into()), ..message }));
    let to_solver = world.sends.pop().unwrap();
    world.seal(&to_solver);
    world.input(Input::Delivered { delivery: to_solver.delivery });
    assert_eq!((world.sends.len(), world.case.deliveries.len()), (1, 2));
    let job = world.sends.remove(0);
    (world, job)
}

#[test]
fn a_channel_has_one_message_in_flight_and_each_is_dated_after_the_last() {
    let (mut world, first) = with_two_queued();
    let second = SendJob { delivery: world.case.deliveries[1].id, ..first.clone() };
    assert_eq!(world.seal(&second), Permit::Cancelled);

    let Permit::Publish(seal) = world.seal(&first) else { panic!("not permitted") };
    world.input(Input::Delivered { delivery: first.delivery });
    let second = world.sends.remove(0);
    assert_eq!(second.after, Some(seal.created_at));
    let same_second = world.input(Input::Sealed { delivery: second.delivery, seal });
    assert_eq!(same_second.permit, Permit::Cancelled);
    assert_ne!(world.seal(&second), Permit::Cancelled);
}

#[test]
fn a_retry_publishes_the_stored_seal() {
    let (mut world, job) = with_two_queued();
    let first = world.seal(&job);
    world.input(Input::Undelivered { delivery: job.delivery });
    world.wait(secs(1));
    let again = world.sends.remove(0);
    assert!(matches!(first, Permit::Publish(_)));
    assert_eq!((again.delivery, world.seal(&again)), (job.delivery, first));
}

#[test]
fn a_lost_job_is_issued_again_and_lands_once() {
    let (mut world, job) = with_two_queued();
    world.relay_up = true;
    world.wait(secs(20));
    world.input(Input::Delivered { delivery: job.delivery });
    assert_eq!(world.heard(Buyer)[1..3], [[Line::AskDetails], [Line::KeyReceived]]);
    assert_eq!(world.times_heard(Buyer, Line::AskDetails), 1);
}

#[test]
fn a_handoff_cancels_a_question_but_records_an_attempt_that_lands() {
    let (mut world, job) = with_two_queued();
    world.seal(&job);
    world.say(Seller, "un humano", &[WantsHuman]);
    assert_eq!(world.seal(&job), Permit::Cancelled);
    world.relay_up = true;
    world.input(Input::Delivered { delivery: job.delivery });
    assert_eq!(
        world.openings(Buyer)[1..],
        [Line::AskDetails, Line::KeyReceived, Line::AskProof, Line::Handoff]
    );
}

#[test]
fn nothing_overtakes_a_cancelled_message_that_may_still_land() {
    let mut world = World::mediating();
    world.relay_up = false;
    world.say(Buyer, "pagué", &[Paid]);
    let question = world.sends.remove(0);
    world.wait(secs(5));
    world.write(Seller, "un humano", &[WantsHuman]);
    world.wait(world.rules.quiet_period - secs(1));
    assert_ne!(world.seal(&question), Permit::Cancelled);

    world.sends.clear();
    world.relay_up = true;
    world.wait(secs(29));
    assert_eq!(Party::BOTH.map(|party| world.times_heard(party, Line::Handoff)), [0, 1]);
    world.wait(secs(2));
    assert_eq!(world.openings(Buyer)[1..], [Line::AskProof, Line::Handoff]);
}

#[test]
fn an_undeliverable_party_message_hands_off_while_solver_messages_keep_trying() {
    let mut world = World::mediating_with(|world| world.relay_up = false);
    world.wait(mins(10));
    assert_eq!(world.handoff(), Some(Reason::DeliveryFailed));
    world.wait(hours(3));
    world.relay_up = true;
    world.work();
    assert!(world.heard(Buyer).is_empty());
    let told = world.subjects(SOLVER);
    assert_eq!(told[..3], ["new", "mediating", "handed off: delivery_failed"]);
    assert_eq!(told.len(), 4, "reminders do not pile up: {told:?}");
}

#[test]
fn a_party_whom_our_question_has_not_reached_is_not_unresponsive() {
    let mut world = World::mediating_with(|world| {
        (world.relay_up, world.rules.response_timeout) = (false, mins(1));
    });
    world.wait(mins(10));
    assert_eq!(world.handoff(), Some(Reason::DeliveryFailed));
}

#[test]
fn status_lines_do_not_pile_up_behind_a_relay_that_is_down() {
    let mut world = World::mediating();
    world.say(Seller, "un humano", &[WantsHuman]);
    world.relay_up = false;
    for _ in 0..2 {
        world.wait(mins(3));
        world.say(Seller, "sigo aquí", &[]);
    }
    world.relay_up = true;
    world.wait(mins(1));
    assert_eq!(world.times_heard(Seller, Line::StatusHandedOff), 1);
}

fn with_invitations_queued() -> World {
    let mut world = World::mediating();
    world.say(Buyer, "pagué a las 10", &[Paid, Details]);
    world.say(Seller, "llegó", &[Received]);
    world.relay_up = false;
    world.say(Seller, "sí", &[Received]);
    assert_eq!(world.state(), SessionState::SummaryPending);
    world
}

#[test]
fn a_retraction_cancels_queued_invitations_even_from_a_stale_turn() {
    for means in [NotReceived, Unsure] {
        let mut world = with_invitations_queued();
        world.classifier_up = false;
        world.say(Seller, "esperá", &[means]);
        world.classifier_up = true;
        world.write(Buyer, "hola?", &[]);
        world.relay_up = true;
        world.work();
        assert_eq!(Party::BOTH.map(|party| world.times_heard(party, Line::Invitation)), [0, 0]);
        assert_eq!(world.handoff().is_some(), matches!(means, NotReceived));
    }
}

#[test]
fn an_invitation_survives_a_change_that_it_did_not_rest_on() {
    let mut world = with_invitations_queued();
    world.say(Buyer, "bueno, no sé", &[Unsure]);
    world.relay_up = true;
    world.work();
    assert_eq!(Party::BOTH.map(|party| world.times_heard(party, Line::Invitation)), [1, 1]);
    assert_eq!(world.state(), SessionState::SummaryDelivered);
}

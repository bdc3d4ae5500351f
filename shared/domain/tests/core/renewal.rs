//! When the dispute is taken: after a pause, again before a reminder, or not at all.

use crate::world::*;

#[test]
fn only_the_take_waits_for_the_delay_and_the_nodes_queue() {
    let mut world = World::new();
    world.rules.take_delay = secs(3);
    world.open();
    world.context.burst_ends_at = world.now + secs(1);
    assert_eq!((world.subjects(SOLVER), world.state()), (vec!["new"], SessionState::Opening));
    world.wait(secs(3));
    assert!(world.takes.is_empty());
    world.wait(secs(1));
    assert_eq!(world.takes.len(), 1);
}

#[test]
fn a_solver_who_is_quicker_than_the_delay_keeps_the_dispute() {
    let mut world = World::new();
    world.rules.take_delay = secs(3);
    world.open();
    world.publish(Status::InProgress, world.node_time());
    world.wait(mins(1));
    assert_eq!((world.case.holder, world.takes.len()), (Some(Holder::Human), 0));
}

/// Nobody has written, and the node has yet to answer the take before the reminders.
fn renewing() -> World {
    let mut world = World::patient();
    world.node_up = false;
    world.wait(world.rules.response_timeout + secs(1));
    assert_eq!((world.takes.len(), world.times_heard(Buyer, Line::Reminder)), (2, 0));
    world
}

#[test]
fn one_more_take_goes_before_both_reminders_and_is_no_takeover() {
    for revision_first in [true, false] {
        let mut world = renewing();
        let (request, at) = (world.send_take(), world.node_time());
        if revision_first {
            world.publish(Status::InProgress, at);
        }
        world.answer(request, at);
        world.publish(Status::InProgress, at);
        world.wait(mins(5));
        assert_eq!(Party::BOTH.map(|party| world.times_heard(party, Line::Reminder)), [1, 1]);
        assert_eq!((world.subjects(SOLVER), world.takes.len()), (vec!["new", "mediating"], 2));
    }
}

#[test]
fn a_party_who_has_written_is_reminded_with_no_take() {
    let mut world = World::mediating();
    world.say(Buyer, "hola", &[]);
    world.say(Seller, "hola", &[]);
    world.wait(world.rules.response_timeout + secs(1));
    assert_eq!((world.times_heard(Seller, Line::Reminder), world.takes.len()), (1, 1));
}

#[test]
fn a_node_that_is_down_stops_neither_the_reminder_nor_the_talk() {
    let mut world = renewing();
    world.send_take();
    world.wait(world.rules.take_timeout);
    world.say(Seller, "llegó", &[Received]);
    assert_eq!(
        world.heard(Seller)[1..],
        [vec![Line::Reminder, Line::AskReceipt], vec![Line::ConfirmReceipt]]
    );
}

#[test]
fn a_takeover_during_or_after_an_unanswered_renewal_is_found() {
    for pause in [secs(1), mins(2)] {
        let mut world = renewing();
        world.send_take();
        world.wait(pause);
        let (at, heard) = (world.node_time(), world.heard(Seller));
        world.publish(Status::InProgress, at);
        world.say(Seller, "llegó", &[Received]);
        world.refuse(Status::InProgress, at);
        world.wait(timings::JOB_TIMEOUT);
        assert_eq!((world.case.holder, world.heard(Seller)), (Some(Holder::Human), heard));
    }
}

#[test]
fn a_dispute_older_than_the_nodes_escrow_is_left_alone() {
    for (age, escrow, is_taken) in
        [(21, None, true), (23, None, false), (30, Some(46), true), (15, Some(10), false)]
    {
        let mut world = World::new();
        world.context.escrow = escrow.map(hours);
        world.publish(Status::Initiated, world.now - hours(age));
        assert_eq!(
            (!world.takes.is_empty(), !world.sent.is_empty()),
            (is_taken, is_taken),
            "{age} h"
        );
        assert_eq!(wake_at(&world.case, &world.rules).is_some(), is_taken);
    }
}

#[test]
fn lapsed_disputes_make_one_message_that_fits_an_event() {
    let mut world = World::new();
    let opened_at = world.now - hours(214 * 24);
    world.publish(Status::Initiated, opened_at);
    world
        .input(Input::Lapsed { disputes: vec![LapsedDispute::new(world.case.id, opened_at); 450] });
    assert_eq!([SOLVER, READER].map(|key| world.subjects(key)), [["lapsed (450 disputes)"]; 2]);
    let text = world.told("lapsed")[0];
    assert_has(text, &format!("{DISPUTE}, opened 214 d 0 h ago\n50 older ones"));
    assert!(text.len() < 30_000);
}

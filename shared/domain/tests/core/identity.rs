//! Changed keys, lost records, and another installation on our key.

use tregua_domain::identity::IdentityNews;

use crate::world::*;

/// An empty database finds a dispute in progress, and then the node's answer to an earlier take.
fn found(revised_after: u64, set_up: impl FnOnce(&mut World)) -> World {
    let mut world = World::new();
    set_up(&mut world);
    let taken_at = world.node_time() - mins(5);
    let revision = world.revision(Status::InProgress, taken_at + secs(revised_after));
    let opened_at = taken_at - secs(3);
    world.input(Input::Revision(Revision { opened_at, backlog: true, ..revision }));
    assert_eq!(world.case.holder, Some(Holder::Human));
    world.answer(RequestId(1), taken_at);
    world
}

fn wrote_earlier(world: &mut World, party: Party, text: &str, means: &[Means]) {
    let message = world.message(party, text, means);
    let written_at = world.now - mins(4);
    world.input(Input::PartyWrote(PartyMessage { backlog: true, written_at, ..message }));
}

fn news(world: &mut World, news: IdentityNews) {
    world.input(Input::Identity(news));
}

#[test]
fn a_held_dispute_with_no_record_is_handed_off_once_the_parties_are_read() {
    let mut world = found(0, |world| world.context.behind = true);
    world.wait(secs(30));
    assert!(world.sent.is_empty());
    wrote_earlier(&mut world, Buyer, "ya pagué", &[Paid]);
    world.context.behind = false;
    world.wait(secs(30));
    let [brief] = world.told("handed off: internal_error")[..] else { panic!("no brief") };
    assert_has(brief, "has no record of taking it");
    assert_has(brief, "was sent; the seller has no message that Tregua could read");
    assert_has(brief, "Last wrote 4 min ago");
    for party in Party::BOTH {
        assert_eq!(world.times_heard(party, Line::Greeting), 0);
        assert_eq!(world.times_heard(party, Line::Handoff), 1);
    }
    assert!(world.takes.is_empty());
    world.later(Status::InProgress);
    assert_eq!(world.case.holder, Some(Holder::Human));
}

#[test]
fn recovery_waits_two_minutes_at_most_for_the_relays() {
    let mut world = found(0, |world| world.context.behind = true);
    world.wait(mins(2));
    assert_eq!(world.handoff(), Some(Reason::InternalError));
}

#[test]
fn an_answer_from_before_a_takeover_changes_nothing() {
    let mut world = found(11, |_| {});
    world.wait(hours(1));
    assert_eq!((world.case.holder, &world.case.session), (Some(Holder::Human), &None));
    assert!(world.sent.is_empty() && world.takes.is_empty());
}

#[test]
fn a_revision_that_may_be_a_takeovers_is_settled_by_the_node() {
    for is_ours in [true, false] {
        let mut world = found(2, |_| {});
        world.wait(secs(5));
        assert_eq!((world.takes.len(), world.sent.len()), (1, 0));
        if is_ours {
            world.take();
        } else {
            world.refuse(Status::InProgress, world.case.revised_at.unwrap());
        }
        world.wait(secs(5));
        let holder = if is_ours { Holder::Tregua } else { Holder::Human };
        assert_eq!((world.case.holder, world.handoff().is_some()), (Some(holder), is_ours));
        assert_eq!(world.heard(Seller).len(), usize::from(is_ours));
    }
}

#[test]
fn a_held_dispute_that_has_lapsed_joins_the_lapsed_ones_with_no_take() {
    for revised_after in [0, 2] {
        let lapse = |world: &mut World| world.order.escrow_ends_at = Some(world.now - secs(1));
        let world = found(revised_after, lapse);
        let Case { lifecycle, holder, alerted, .. } = world.case;
        assert_eq!((lifecycle, holder, alerted), (Lifecycle::New, None, false));
        assert_eq!(wake_at(&world.case, &world.rules), None);
    }
}

#[test]
fn a_backup_from_before_the_take_greets_nobody_in_either_order() {
    for is_answer_first in [true, false] {
        let mut world = World::new();
        world.rules.take_delay = mins(1);
        world.open();
        let taken_at = world.node_time() + secs(3);
        world.now = world.now + secs(30);
        if !is_answer_first {
            world.publish(Status::InProgress, taken_at);
        }
        world.answer(RequestId(1), taken_at);
        if is_answer_first {
            world.publish(Status::InProgress, taken_at);
        }
        world.wait(secs(5));
        assert_eq!(world.handoff(), Some(Reason::InternalError));
        assert_eq!(world.openings(Seller), [Line::Handoff]);
        assert!(world.takes.is_empty());
    }
}

#[test]
fn a_lost_take_that_passed_for_a_takeover_keeps_the_earlier_messages() {
    let mut world = World::mediating();
    world.say(Buyer, "ya pagué, hace como una hora", &[Paid, Details]);
    world.later(Status::InProgress);
    assert_eq!(world.case.holder, Some(Holder::Human));
    world.answer(RequestId(1), world.node_time());
    world.wait(secs(5));
    assert_has(world.told("handed off: internal_error")[0], "hace como una hora");
    assert_eq!(world.times_heard(Buyer, Line::Greeting), 1);
}

#[test]
fn a_new_key_hands_off_in_silence_and_reminds_until_a_takeover() {
    let mut world = World::mediating();
    world.write(Seller, "ya me llegó completo", &[Received]);
    news(&mut world, IdentityNews::KeyChanged);
    news(&mut world, IdentityNews::KeyChanged);
    let [brief] = world.told("handed off")[..] else { panic!("expected one brief") };
    assert_has(brief, "authorization_lost\nPlease take this dispute: Tregua's key was changed.");
    assert_has(brief, "The buyer has no message that Tregua could read");
    world.wait(hours(1));
    assert!(world.told("handed off").len() > 1);
    assert_eq!((world.heard(Seller).len(), world.takes.len()), (1, 1));
    world.later(Status::InProgress);
    assert_eq!(world.told("taken").len(), 1);
}

#[test]
fn after_a_new_key_an_earlier_handoff_gets_a_new_brief_and_an_untaken_dispute_is_taken() {
    let mut world = World::mediating();
    world.input(Input::DeadLettered);
    news(&mut world, IdentityNews::KeyChanged);
    assert_has(world.told("handed off: internal_error")[1], "can no longer read or write");

    let mut world = World::opened();
    news(&mut world, IdentityNews::KeyChanged);
    world.take();
    assert_eq!((world.handoff(), world.openings(Buyer)), (None, vec![Line::Greeting]));
}

#[test]
fn a_new_node_ends_each_case_with_one_brief() {
    for mut world in [World::opened(), World::mediating(), World::invited()] {
        let heard = world.heard(Seller);
        news(&mut world, IdentityNews::NodeChanged);
        assert_has(world.told("handed off")[0], "will not remind you");
        assert_eq!((wake_at(&world.case, &world.rules), world.heard(Seller)), (None, heard));
    }
}

#[test]
fn every_solver_hears_of_a_twin_and_no_observer_does() {
    let mut world = World::mediating();
    let event = world.event();
    news(&mut world, IdentityNews::Twin { event });
    let is_told = |key| world.subjects(key).contains(&"another installation");
    assert_eq!([SOLVER, READER, OBSERVER].map(is_told), [true, true, false]);
}

#[test]
fn after_lost_records_only_a_number_confirms_the_payment() {
    let mut world = World::opened();
    let (event, at, order) = (world.event(), world.node_time(), world.order.clone().into());
    world.input(Input::TakeAnswered { event, request: None, at, order });
    world.publish(Status::InProgress, at);
    world.wait(mins(3));
    world.say(Seller, "ya me llegó", &[Received]);
    assert_eq!(world.last_heard(Seller), [Line::ChooseReceipt]);
}

#[test]
fn a_day_old_backup_takes_no_lapsed_dispute() {
    let mut waiting = World::new();
    waiting.rules.take_delay = mins(1);
    waiting.open();
    for mut world in [World::mediating(), waiting] {
        let takes = world.takes.len();
        world.now = world.now + hours(24);
        world.wait(mins(5));
        assert!(world.handoff().is_some());
        assert_eq!((world.takes.len(), world.times_heard(Seller, Line::Reminder)), (takes, 0));
    }
}

#[test]
fn with_mediation_off_only_the_solvers_hear_of_a_held_dispute() {
    for revised_after in [0, 2] {
        let mut world = found(revised_after, |world| world.rules.mediate = false);
        world.wait(mins(3));
        world.say(Seller, "ya me llegó completo", &[Received]);
        assert_eq!(world.told("handed off").len(), 1);
        assert_eq!((world.takes.len(), world.heard(Seller).len()), (0, 0));
    }
}

#[test]
fn after_a_new_key_an_unanswered_take_hides_no_takeover() {
    let mut world = World::opened();
    world.send_take();
    news(&mut world, IdentityNews::KeyChanged);
    world.later(Status::InProgress);
    assert_eq!(world.case.holder, Some(Holder::Human));
}

#[test]
fn a_dispute_of_the_old_node_carries_no_digest() {
    let mut world = World::mediating();
    news(&mut world, IdentityNews::NodeChanged);
    let mut queue = desk::Queue::default();
    queue.listed.push(world.case.clone());
    assert_eq!(desk::Desk::new(&world.rules, SOLVER, world.now + hours(1)).digest(&queue), None);
}

#[test]
fn a_lost_take_that_passed_for_a_takeover_keeps_the_earlier_handoff() {
    let mut world = World::mediating();
    world.wait(hours(1));
    world.later(Status::InProgress);
    world.answer(RequestId(1), world.node_time());
    let told = world.told("handed off: unresponsive").len();
    world.wait(hours(2));
    assert_eq!(world.handoff(), Some(Reason::Unresponsive));
    assert!(world.told("handed off: unresponsive").len() > told);
    assert_eq!(world.times_heard(Seller, Line::Handoff), 1);
}

//! Taking a dispute, and telling our own take from a takeover.

use crate::world::*;

#[track_caller]
fn assert_held(world: &mut World) {
    let takes = world.takes.len();
    // A silent party's reminder would bring a take of its own.
    world.rules.response_timeout = hours(1);
    world.wait(mins(10));
    assert_eq!((world.case.holder, world.takes.len()), (Some(Holder::Tregua), takes));
    assert_eq!(Party::BOTH.map(|party| world.times_heard(party, Line::Greeting)), [1, 1]);
}

#[track_caller]
fn assert_taken_over(world: &World) {
    assert_eq!((world.case.holder, world.state()), (Some(Holder::Human), SessionState::Closed));
    assert_eq!(world.told("taken").len(), 1);
    assert!(world.case.live_session().is_none());
}

#[test]
fn our_own_revision_is_no_takeover_before_or_after_the_reply() {
    for ahead in [0, 1, 7] {
        for revision_first in [true, false] {
            // The node dates each revision at least a second after the last.
            let mut world = World::new();
            world.publish(Status::Initiated, world.node_time() + secs(ahead) - secs(1));
            let (request, at) = (world.send_take(), world.node_time());
            if revision_first {
                world.publish(Status::InProgress, at + secs(ahead));
            }
            world.answer(request, at);
            world.publish(Status::InProgress, at + secs(ahead));
            assert_held(&mut world);
        }
    }
}

#[test]
fn a_take_is_permitted_once() {
    let mut world = World::opened();
    let request = world.send_take();
    assert_eq!(world.input(Input::TakeReady { request }).permit, Permit::Cancelled);
}

#[test]
fn a_lost_reply_is_recovered_by_taking_again() {
    for (first_ahead, second_ahead) in [(0, 0), (7, 0), (7, 3)] {
        let mut world = World::opened();
        world.send_take();
        world.publish(Status::InProgress, world.node_time() + secs(first_ahead));
        world.wait(secs(15));
        let (request, at) = (world.send_take(), world.node_time());
        world.answer(request, at);
        world.publish(Status::InProgress, at + secs(second_ahead));
        if second_ahead > 1 {
            world.wait(secs(30));
            world.take();
        }
        assert_held(&mut world);
    }
}

#[test]
fn a_node_that_is_down_is_tried_with_back_off_and_reported_once() {
    let mut world = World::opened();
    for pause in [15, 30, 60, 120, 240, 300, 300] {
        let (request, takes) = (world.send_take(), world.takes.len());
        world.wait(secs(pause - 1));
        assert_eq!(world.takes.len(), takes);
        world.wait(secs(1));
        assert_ne!(world.takes.last(), Some(&request));
    }
    assert_eq!(world.told("mediation could not start").len(), 1);
    world.take();
    assert_held(&mut world);
}

#[test]
fn an_unregistered_key_alerts_and_recovers() {
    let mut world = World::opened();
    for pause in [15, 30] {
        world.refuse(Status::Initiated, world.case.initiated_at);
        world.wait(secs(pause));
    }
    assert_eq!(world.subjects(READER), ["new", "mediation could not start"]);
    assert_has(world.told("mediation could not start")[0], "tregua doctor");
    world.take();
    assert_held(&mut world);
    assert_eq!(world.subjects(OBSERVER), ["mediation could not start", "mediating"]);
}

#[test]
fn an_unsupported_protocol_is_named_and_ends_with_the_solvers() {
    let mut world = World::opened();
    let reason = "The node speaks protocol version 3.";
    world.input(Input::TakeImpossible { request: world.takes[0], reason: reason.into() });
    assert_has(world.told("mediation could not start")[0], reason);
    world.wait(hours(20));
    assert_eq!(world.handoff(), Some(Reason::OpeningFailed));
    assert!(world.heard(Buyer).is_empty());
}

#[test]
fn a_refusal_is_read_by_the_disputes_status() {
    let mut world = World::opened();
    world.refuse(Status::InProgress, world.node_time());
    assert_taken_over(&world);

    let mut world = World::opened();
    world.refuse(Status::Released, world.node_time());
    assert_eq!(world.subjects(SOLVER), ["new", "resolved: released"]);
}

#[test]
fn a_takeover_silences_queued_messages() {
    let mut world = World::mediating();
    world.relay_up = false;
    world.say(Buyer, "pagué", &[Paid]);
    world.later(Status::InProgress);
    world.relay_up = true;
    world.say(Buyer, "hola?", &[]);
    world.wait(hours(3));
    assert_taken_over(&world);
    assert_eq!((world.heard(Buyer).len(), world.told("transcript").len()), (1, 1));
}

#[test]
fn a_takeover_after_the_invitation_closes_directly() {
    let mut world = World::invited();
    world.later(Status::InProgress);
    assert_taken_over(&world);
}

#[test]
fn a_stored_revision_a_second_after_our_answer_may_be_a_takeover() {
    let mut world = World::opened();
    let (request, at) = (world.send_take(), world.node_time());
    world.answer(request, at);
    let revision = world.revision(Status::InProgress, at + secs(1));
    world.input(Input::Revision(Revision { backlog: true, ..revision }));
    world.wait(secs(15));
    world.refuse(Status::InProgress, at + secs(1));
    assert_taken_over(&world);
}

#[test]
fn a_takeover_is_found_although_our_own_revision_was_lost_on_its_way() {
    for later in [1, 2, 6, 10] {
        let mut world = World::opened();
        let (request, at) = (world.send_take(), world.node_time());
        world.publish(Status::InProgress, at + secs(later));
        world.answer(request, at);
        world.wait(secs(15));
        world.refuse(Status::InProgress, at + secs(later));
        assert_taken_over(&world);
        assert_eq!(world.heard(Buyer).len(), usize::from(later == 1));
    }
}

#[test]
fn a_late_revision_of_our_own_costs_one_more_take() {
    for later in [1, 7] {
        let mut world = World::opened();
        let (request, at) = (world.send_take(), world.node_time());
        world.answer(request, at);
        world.publish(Status::InProgress, at + secs(later));
        world.wait(secs(15));
        world.take();
        assert_held(&mut world);
    }
}

#[test]
fn a_replayed_revision_changes_nothing() {
    let mut world = World::opened();
    let at = world.take();
    for (status, at) in [(Status::InProgress, at), (Status::Initiated, world.case.initiated_at)] {
        let effects = world.publish(status, at);
        assert!(effects.jobs.is_empty() && matches!(effects.audit[..], [Audit::Ignored { .. }]));
    }
    assert_held(&mut world);
}

#[test]
fn a_takeover_within_ten_seconds_is_seen_in_any_order() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let mut world = World::opened();
        let (request, at) = (world.send_take(), world.node_time());
        for event in order {
            match event {
                0 => world.answer(request, at),
                1 => drop(world.publish(Status::InProgress, at)),
                _ => drop(world.publish(Status::InProgress, at + secs(3))),
            }
        }
        assert_taken_over(&world);
    }
}

#[test]
fn a_quick_takeover_that_replaced_our_revision_is_found_by_taking_again() {
    let mut world = World::opened();
    let (request, at) = (world.send_take(), world.node_time());
    world.relay_up = false;
    world.answer(request, at);
    let stored = Revision { backlog: true, ..world.revision(Status::InProgress, at + secs(5)) };
    world.relay_up = true;
    world.input(Input::Revision(stored));
    world.wait(secs(15));
    world.refuse(Status::InProgress, at + secs(5));
    assert_taken_over(&world);
    assert!(world.heard(Buyer).is_empty());
}

fn in_doubt() -> (World, Time) {
    let mut world = World::opened();
    let (request, at) = (world.send_take(), world.node_time());
    world.answer(request, at);
    world.say(Buyer, "pagué", &[Paid]);
    (world, at)
}

#[test]
fn doubt_holds_party_messages_until_the_node_answers() {
    let (mut world, _) = in_doubt();
    assert_eq!(world.heard(Buyer).len(), 1);
    world.take();
    assert_eq!(world.last_heard(Buyer), [Line::AskDetails]);
    assert_held(&mut world);
}

#[test]
fn a_refusal_with_no_takeover_is_authorization_lost() {
    let (mut world, at) = in_doubt();
    world.refuse(Status::InProgress, at);
    world.wait(hours(1));
    assert_eq!(world.handoff(), Some(Reason::AuthorizationLost));
    assert_eq!(Party::BOTH.map(|party| world.heard(party).len()), [1, 1]);
}

#[test]
fn a_solver_who_takes_a_failed_opening_ends_the_chase() {
    let mut world = World::opened();
    world.send_take();
    world.wait(hours(20));
    assert_eq!(world.handoff(), Some(Reason::OpeningFailed));
    let takes = world.takes.len();
    world.later(Status::InProgress);
    world.wait(secs(1));
    assert_eq!(world.takes.len(), takes + 1, "only the node can say whose revision it is");
    world.refuse(Status::InProgress, world.case.revised_at.unwrap());
    world.wait(timings::JOB_TIMEOUT);
    assert_taken_over(&world);
}

#[test]
fn a_reopened_dispute_gets_a_new_session() {
    let mut world = World::invited();
    let (event, at) = (world.event(), world.node_time());
    world.later(Status::Released);
    world.wait(mins(1));
    world.open();
    world.input(Input::Ended { event, status: Status::Released, at });
    world.take();
    assert_eq!(world.last_heard(Seller), [Line::Greeting, Line::AskReceipt]);
    assert_eq!(world.told("new").len(), 2);
    let session = world.case.session.unwrap();
    assert_eq!((session.number, session.invitation), (2, None));
}

#[test]
fn a_take_that_lands_on_the_reopened_dispute_is_no_takeover() {
    for is_answered_first in [false, true] {
        let mut world = World::mediating();
        world.node_up = false;
        world.wait(mins(5));
        let (request, at) = (world.send_take(), world.node_time());
        if is_answered_first {
            world.answer(request, at);
        }
        world.publish(Status::Initiated, at - secs(30));
        world.publish(Status::InProgress, at);
        assert_eq!(world.told("taken"), [""; 0]);
        world.wait(secs(15));
        world.take();
        assert_eq!(world.told("mediating").len(), 2);
    }
}

#[test]
fn a_refusal_that_overtakes_the_answer_to_an_earlier_take_is_no_takeover() {
    let mut world = World::opened();
    let (first, at) = (world.send_take(), world.node_time());
    world.publish(Status::InProgress, at);
    world.wait(secs(15));
    world.refuse(Status::InProgress, at);
    world.answer(first, at);
    world.wait(secs(20));
    assert_eq!(world.told("taken"), [""; 0]);
    assert_eq!(world.handoff(), Some(Reason::AuthorizationLost));
}

#[test]
fn a_takeover_from_before_an_unseen_reopening_does_not_count() {
    let mut world = World::opened();
    let at = world.node_time();
    world.publish(Status::Initiated, at + secs(10));
    world.publish(Status::InProgress, at);
    assert_eq!((world.case.holder, world.told("taken").len()), (None, 0));
}

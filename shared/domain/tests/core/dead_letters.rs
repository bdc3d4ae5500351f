//! A dispute that waits on a dead letter goes to a human.

use crate::world::*;

#[test]
fn a_mediation_is_handed_off_once() {
    let mut world = World::mediating();
    world.input(Input::DeadLettered);
    world.input(Input::DeadLettered);
    assert_eq!(world.subjects(SOLVER), ["new", "mediating", "handed off: internal_error"]);
    assert_eq!(world.last_heard(Buyer), [Line::Handoff]);
}

#[test]
fn solvers_are_told_once_of_a_dispute_that_is_not_being_mediated() {
    let mut unmediated = World::new();
    unmediated.rules.mediate = false;
    unmediated.open();
    let mut handed_off = World::mediating();
    handed_off.say(Buyer, "un humano", &[WantsHuman]);
    for mut world in [unmediated, handed_off] {
        world.input(Input::DeadLettered);
        world.input(Input::DeadLettered);
        assert_eq!(world.told("internal error").len(), 1);
    }
}

#[test]
fn nobody_is_told_once_a_solver_has_the_dispute_or_it_has_ended() {
    for status in [Status::InProgress, Status::Released] {
        let mut world = World::mediating();
        world.later(status);
        assert!(world.input(Input::DeadLettered).jobs.is_empty());
    }
}

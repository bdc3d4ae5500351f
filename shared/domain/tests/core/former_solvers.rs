//! Queued messages, when the solvers change.

use tregua_domain::rules::Solver;

use crate::world::*;

const NEW: PubKey = PubKey([8; 32]);
const OTHER: PubKey = PubKey([9; 32]);

fn solvers(list: &[(PubKey, bool)]) -> Vec<Solver> {
    list.iter().map(|&(key, can_write)| Solver { key, can_write }).collect()
}

/// A handoff, and one more message after it, of which nothing has reached a relay.
fn queued_for(list: &[(PubKey, bool)]) -> World {
    let mut world = World::mediating_with(|world| world.rules.solvers = solvers(list));
    world.relay_up = false;
    world.say(Buyer, "quiero una persona", &[WantsHuman]);
    world.say(Buyer, "sigo aquí", &[]);
    world.sent.clear();
    world
}

fn change_to(world: &mut World, list: &[(PubKey, bool)]) {
    (world.rules.solvers, world.relay_up) = (solvers(list), true);
    world.input(Input::Tick { catching_up: false });
}

#[track_caller]
fn assert_has_it_all_once(world: &World, key: PubKey) {
    let subjects = world.subjects(key);
    let starts: Vec<_> = subjects.iter().map(|it| it.split(" (").next().unwrap()).collect();
    assert_eq!(starts, ["handed off: human_requested", "transcript", "new messages since handoff"]);
}

#[test]
fn a_successor_gets_them_once_and_the_brief_in_their_language() {
    let mut world = queued_for(&[(SOLVER, true), (OTHER, true)]);
    world.rules.solver_languages.insert(NEW, Language::from("es"));
    change_to(&mut world, &[(NEW, true)]);
    assert_has_it_all_once(&world, NEW);
    assert!(!world.texts(NEW)[0].contains("Please take"));
    assert!(world.texts(SOLVER).is_empty() && world.texts(OTHER).is_empty());
}

#[test]
fn a_job_that_is_out_gets_no_permit_even_if_it_was_sealed() {
    let mut world = queued_for(&[(SOLVER, true)]);
    let jobs = world.sends.clone();
    let job = |key| jobs.iter().find(|job| job.to.key() == key).unwrap();
    assert_ne!(world.seal(job(SOLVER)), Permit::Cancelled);
    (world.rules.solvers, world.rules.observers) = (solvers(&[(NEW, true)]), Vec::new());
    assert_eq!(world.seal(job(SOLVER)), Permit::Cancelled);
    assert_eq!(world.seal(job(OBSERVER)), Permit::Cancelled);
}

#[test]
fn a_solver_who_has_had_them_gets_no_second_copy() {
    let mut world = queued_for(&[(SOLVER, true), (OTHER, true)]);
    world.sends.retain(|job| job.to.key() != SOLVER);
    world.relay_up = true;
    world.work();
    change_to(&mut world, &[(OTHER, true), (READER, false)]);
    assert_has_it_all_once(&world, OTHER);
    assert!(world.texts(SOLVER).is_empty() && world.texts(READER).is_empty());
}

#[test]
fn they_follow_the_permission_to_write() {
    let mut world = queued_for(&[(SOLVER, true), (READER, false)]);
    change_to(&mut world, &[(SOLVER, false), (READER, true)]);
    assert_has_it_all_once(&world, READER);
    assert!(world.texts(SOLVER).is_empty());
}

#[test]
fn two_replicas_with_different_configs_lose_nothing() {
    let mut world = queued_for(&[(SOLVER, true)]);
    for key in [NEW, SOLVER] {
        world.rules.solvers = solvers(&[(key, true)]);
        world.step(Input::Tick { catching_up: false });
    }
    change_to(&mut world, &[(NEW, true)]);
    assert_has_it_all_once(&world, NEW);
}

#[test]
fn a_solver_whose_copy_was_cancelled_gets_it_on_coming_back() {
    let both = [(SOLVER, true), (OTHER, true)];
    for between in [&[(OTHER, true)][..], &[(OTHER, true), (NEW, true)]] {
        let mut world = queued_for(&both);
        world.rules.solvers = solvers(between);
        world.step(Input::Tick { catching_up: false });
        change_to(&mut world, &[(SOLVER, true)]);
        assert_has_it_all_once(&world, SOLVER);
    }
}

#[test]
fn a_successor_to_two_solvers_in_turn_gets_one_copy() {
    let mut world = queued_for(&[(SOLVER, true), (OTHER, true)]);
    world.rules.solvers = solvers(&[(NEW, true), (OTHER, true)]);
    world.step(Input::Tick { catching_up: false });
    change_to(&mut world, &[(NEW, true)]);
    assert_has_it_all_once(&world, NEW);
}

//! When a case is erased, and what becomes of it afterwards.

use std::time::Duration;

use crate::world::*;

const fn days(n: u64) -> Duration {
    hours(24 * n)
}

fn ended_by(status: Status) -> World {
    let mut world = World::mediating();
    world.say(Buyer, "ya pagué", &[Paid]);
    world.later(status);
    world
}

fn is_erased_after(world: &mut World, wait: Duration) -> bool {
    world.now = world.now + wait;
    world.input(Input::Expired).audit.contains(&Audit::Erased)
}

#[test]
fn the_period_runs_from_the_resolution_whatever_comes_later() {
    let mut world = ended_by(Status::Released);
    assert!(!is_erased_after(&mut world, days(89)));
    assert!(!world.case.transcript.is_empty());
    assert!(is_erased_after(&mut world, days(1)));
    assert!(world.case.transcript.is_empty() && world.case.retained_since().is_none());
}

#[test]
fn a_solver_who_holds_an_open_dispute_keeps_it_until_a_week_after_the_escrow() {
    let mut world = ended_by(Status::InProgress);
    world.rules.retention = Some(secs(1));
    assert!(!is_erased_after(&mut world, days(7)));
    assert!(is_erased_after(&mut world, days(1)));
}

#[test]
fn nothing_is_erased_while_live_or_undelivered_or_with_retention_off() {
    let mut undelivered = World::mediating();
    undelivered.relay_up = false;
    undelivered.later(Status::Released);
    let mut off = ended_by(Status::Released);
    off.rules.retention = None;
    for mut world in [World::mediating(), undelivered, off] {
        assert!(!is_erased_after(&mut world, days(1000)));
    }
}

#[test]
fn an_erased_case_takes_no_words_until_it_is_reopened_and_then_expires_again() {
    let mut world = ended_by(Status::Released);
    let last = world.case.transcript.last().unwrap().id;
    assert!(is_erased_after(&mut world, days(90)));
    world.write(Buyer, "tarde", &[]);
    assert!(world.case.transcript.is_empty());

    world.order.escrow_ends_at = None;
    world.open();
    world.take();
    assert!(world.case.transcript[0].id > last);
    world.later(Status::Released);
    assert!(!is_erased_after(&mut world, days(89)));
    assert!(is_erased_after(&mut world, days(1)));
}

//! Timers that rest on the parties' silence, while the relays cannot be read.

use crate::world::*;

#[test]
fn only_a_tick_that_rests_on_the_parties_asks_the_relays() {
    let mut world = World::mediating();
    let asks = |world: &World, ahead| tick_inquiry(&world.case, world.now + ahead, &world.rules);
    assert_eq!((asks(&world, mins(4)), asks(&world, mins(5))), (None, Some(Inquiry::Reread)));
    world.write(Buyer, "hola", &[]);
    assert_eq!(asks(&world, world.rules.quiet_period), None);
    assert_eq!(asks(&World::invited(), mins(15)), Some(Inquiry::Reread));
    assert_eq!(asks(&World::opened(), hours(30)), None);
}

#[test]
fn a_reminder_waits_for_the_relays_and_goes_out_when_they_show_silence() {
    let mut world = World::mediating();
    world.context.behind = true;
    world.wait(mins(14));
    assert_eq!((world.times_heard(Buyer, Line::Reminder), world.handoff()), (0, None));
    world.context.behind = false;
    world.wait(secs(30));
    assert_eq!(world.times_heard(Buyer, Line::Reminder), 1);
    world.wait(mins(6));
    let brief = world.told("handed off: unresponsive")[0];
    assert!(brief.contains("has not written") && !brief.contains("Not checked"), "{brief}");
}

#[test]
fn after_a_long_sleep_the_relays_get_their_whole_time_and_then_a_person_is_told_the_truth() {
    for mut world in [World::mediating(), World::invited()] {
        (world.now, world.context.behind) = (world.now + hours(8), true);
        world.wait(mins(9));
        assert_eq!(world.handoff(), None);
        world.wait(mins(1) + secs(1));
        let brief = world.told("handed off: delivery_failed")[0];
        assert!(brief.contains("Not checked") && !brief.contains("has not written"), "{brief}");

        world.context.behind = false;
        world.wait(secs(30));
        assert_eq!(world.case.session.unwrap().outage, None);
    }
}

#[test]
fn the_escrows_end_waits_for_the_relays_only_a_minute() {
    let mut world = World::mediating();
    (world.now, world.context.behind) = (world.now + hours(18), true);
    world.wait(secs(59));
    assert_eq!(world.handoff(), None);
    world.wait(secs(2));
    assert_has(world.told("handed off: escrow_expiring")[0], "Not checked");
}

#[test]
fn a_slow_read_counts_at_the_next_check_but_not_for_a_timer_that_came_due_later() {
    let (mut world, tick) = (World::mediating(), Input::Tick { catching_up: false });
    let after = |world: &World, ahead| {
        tregua_domain::reread_after(&world.case, &tick, world.now + ahead, &world.rules).unwrap()
    };
    let first = after(&world, mins(6));
    world.context.behind = true;
    world.wait(mins(6));
    assert_eq!(after(&world, secs(30)), first);
    assert!(after(&world, hours(18)) > world.now);
}

//! A clock that jumps, and a model that may take its time.

use std::time::Duration;

use serde_json::Value;

use crate::world::*;

const JUMPS: [Duration; 3] = [secs(200), hours(1), hours(9)];

/// `meanwhile` happens while the clock is ahead. Then it goes back, and session wakes the case.
fn jump(world: &mut World, lead: Duration, meanwhile: impl FnOnce(&mut World)) {
    world.now = world.now + lead;
    meanwhile(world);
    world.now = world.now - lead + secs(1);
    world.input(Input::Tick { catching_up: false });
}

/// The keys in `json` whose value is a time in `range`.
fn times_in(json: &Value, key: &str, range: &std::ops::Range<i64>) -> Vec<String> {
    match json {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, it)| times_in(it, key, range)).collect()
        }
        Value::Array(items) => items.iter().flat_map(|it| times_in(it, key, range)).collect(),
        _ => Vec::from_iter(json.as_i64().filter(|it| range.contains(it)).map(|_| key.to_owned())),
    }
}

#[test]
fn a_message_from_during_the_jump_is_read_after_the_usual_quiet_period() {
    for lead in JUMPS {
        let mut world = World::patient();
        world.rules.response_timeout = hours(12);
        let message = world.message(Buyer, "quiero una persona", &[WantsHuman]);
        jump(&mut world, lead, |world| drop(world.input(Input::PartyWrote(message))));
        world.wait(world.rules.quiet_period);
        assert_eq!(world.handoff(), Some(Reason::HumanRequested), "{lead:?}");
    }
}

#[test]
fn no_time_of_ours_is_left_in_the_future_and_the_conversation_keeps_its_order() {
    let mut world = World::mediating_with(|world| {
        (world.rules.drafted_briefs, world.rules.response_timeout) = (true, hours(12));
    });
    jump(&mut world, hours(5), |world| {
        world.say(Seller, "ya me llegó completo", &[Received]);
        world.say(Seller, "sí", &[Received]);
        world.say(Buyer, "quiero una persona", &[WantsHuman]);
        (world.relay_up, world.classifier_up) = (false, false);
        world.say(Buyer, "hola", &[]);
        let job = world.sends[0].clone();
        world.seal(&job);
    });
    let later = (world.now + hours(1)).millis()..(world.now + hours(12)).millis();
    let mut left = times_in(&serde_json::to_value(&world.case).unwrap(), "", &later);
    // A sender's dates stay until a sender offers a better one, and a request's id is no time.
    left.retain(|key| {
        !["created_at", "request", "clock_reached"].contains(&&**key) && key.len() < 64
    });
    assert_eq!(left, [""; 0]);
    let times = Vec::from_iter(world.case.transcript.iter().map(|it| it.at));
    assert!(times.is_sorted_by(|one, next| one < next) && times.last() < Some(&world.now));
}

#[test]
fn a_watch_after_the_jump_outranks_one_from_during_it() {
    let mut world = World::opened();
    let mut during = Time::default();
    jump(&mut world, hours(1), |world| {
        world.input(Input::Tick { catching_up: false });
        during = world.case.watch().as_of;
    });
    world.take();
    let watch = world.case.watch();
    assert!(watch.trade_keys.is_some() && watch.as_of > during && world.case.clock < during);
}

#[test]
fn a_channel_keeps_its_order_unless_its_reader_would_get_nothing() {
    for (lead, solver_follows) in [(secs(200), true), (hours(1), false)] {
        let mut world = World::new();
        jump(&mut world, lead, |world| {
            let opened_at = world.node_time() - lead;
            world.publish(Status::Initiated, opened_at);
            world.take();
        });
        world.say(Buyer, "quiero una persona", &[WantsHuman]);
        assert!(world.case.deliveries.is_empty());
        let is_ahead = |key| world.case.last_dated[&key] > world.now + mins(1);
        assert_eq!(is_ahead(SOLVER), solver_follows);
        assert!(!is_ahead(world.order.trade_keys.buyer));
    }
}

#[test]
fn one_wrong_clock_does_not_replace_a_stored_event() {
    for (ours_is_behind, senders_is_behind) in [(hours(2), secs(0)), (secs(0), hours(2))] {
        let mut world = World::new();
        world.relay_up = false;
        world.open();
        let (job, sealed_at) = (world.sends[0].clone(), world.now);
        let first = world.seal(&job);
        world.now = world.now - ours_is_behind;
        let seal = Seal { json: "another".into(), created_at: sealed_at - senders_is_behind };
        assert_eq!(world.step(Input::Sealed { delivery: job.delivery, seal }).permit, first);
    }
}

#[test]
fn a_case_does_not_follow_a_clock_that_has_lost_the_date() {
    let mut world = World::mediating();
    let seen_at = world.case.seen_at;
    world.now = Time::from_secs(60);
    world.input(Input::Tick { catching_up: false });
    assert_eq!(world.case.seen_at, seen_at);
}

/// A turn is out, with a model whose call may take `call`, in each of `attempts`.
fn waiting_for_a_model(call: Duration, attempts: u32) -> World {
    let mut world = World::mediating_with(|world| {
        (world.rules.model_time.call, world.rules.model_time.turn) = (call, call * attempts);
        (world.rules.drafted_briefs, world.rules.response_timeout) = (true, hours(1));
    });
    world.classifier_up = false;
    world.say(Buyer, "ya pagué", &[Paid]);
    world
}

#[test]
fn a_lost_job_is_issued_again_as_soon_as_without_a_model() {
    for attempts in [1, 6] {
        let mut world = waiting_for_a_model(mins(3), attempts);
        world.wait(secs(31));
        assert_eq!(world.turns.len(), 2);
        world.wait(mins(7));
        assert_eq!((world.turns.len(), world.handoff()), (4, Some(Reason::JudgeUnavailable)));
        world.wait(secs(150));
        assert_eq!(world.writes.len(), 2);
    }
}

#[test]
fn no_job_is_issued_again_while_its_model_may_still_answer() {
    let mut world = waiting_for_a_model(mins(3), 1);
    (world.context.may_hold_turn, world.context.may_hold_draft) = (true, true);
    world.wait(mins(3) + secs(20));
    assert_eq!(world.turns.len(), 1);
    world.wait(mins(4) + secs(11));
    assert_eq!((world.turns.len(), world.handoff()), (2, Some(Reason::JudgeUnavailable)));

    world.wait(mins(4));
    assert_eq!(world.writes.len(), 1);
    world.context.may_hold_draft = false;
    world.wait(secs(5));
    assert_eq!(world.writes.len(), 2);
}

#[test]
fn a_turn_that_is_lost_in_overtime_is_issued_again_within_seconds() {
    let mut world = waiting_for_a_model(mins(3), 6);
    world.context.may_hold_turn = true;
    world.wait(secs(100));
    world.context.may_hold_turn = false;
    world.wait(secs(5));
    assert_eq!(world.turns.len(), 2);
}

#[test]
fn a_turn_that_stays_in_its_queue_reaches_a_person_once_one_call_has_had_its_time() {
    for (call, patience) in [(mins(3), secs(450)), (mins(30), secs(1830))] {
        let mut world = waiting_for_a_model(call, 6);
        world.context.may_hold_turn = true;
        world.wait(patience.saturating_sub(secs(10)));
        assert_eq!(world.handoff(), None);
        world.wait(secs(11));
        assert_eq!((world.turns.len(), world.handoff()), (1, Some(Reason::JudgeUnavailable)));
    }
}

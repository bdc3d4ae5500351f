//! Alerts, the escrow clock, chasing and feedback.

use crate::world::*;

#[test]
fn an_escrow_near_its_end_is_handed_off_before_any_question() {
    let world = World::mediating_with(|it| it.order.escrow_ends_at = Some(it.now + hours(2)));
    assert_has(world.told("handed off: escrow_expiring")[0], "about 1 h 59 min left");
    assert_eq!(world.heard(Buyer), [[Line::Greeting, Line::Handoff]]);
}

#[test]
fn timers_shorten_to_fit_the_escrow() {
    let mut world = World::mediating_with(|it| it.order.escrow_ends_at = Some(it.now + mins(156)));
    world.wait(mins(3));
    assert_eq!(world.times_heard(Buyer, Line::Reminder), 1);
    world.wait(mins(3));
    assert_eq!(world.handoff(), Some(Reason::EscrowExpiring));
}

#[test]
fn a_handoff_is_chased_then_daily_then_abandoned() {
    let mut world = World::mediating_with(|it| it.order.escrow_ends_at = Some(it.now + hours(3)));
    world.say(Buyer, "un humano", &[WantsHuman]);
    let chases = |world: &World| world.told("handed off: human_requested (waiting").len();
    world.wait(mins(46));
    assert_eq!(world.subjects(SOLVER).pop(), Some("handed off: human_requested (waiting 45 min)"));
    world.wait(hours(3));
    assert_eq!(chases(&world), 6);
    world.wait(hours(6 * 24));
    assert_eq!((chases(&world), world.state()), (12, SessionState::EscalationRecommended));
    world.wait(hours(24));
    assert!(world.audit.contains(&Audit::Abandoned));
    assert_eq!((world.state(), wake_at(&world.case, &world.rules)), (SessionState::Closed, None));
    assert_eq!(world.subjects(OBSERVER), ["mediating", "handed off: human_requested"]);
}

#[test]
fn a_party_who_asks_after_a_handoff_is_told_the_truth_and_forwarded() {
    let mut world = World::mediating();
    world.say(Buyer, "un humano", &[WantsHuman]);
    world.wait(mins(10));
    world.say(Buyer, "ya hay alguien?", &[]);
    assert_eq!(world.last_heard(Buyer), [Line::TimeTeam]);
    assert_has(world.told("new messages since handoff (1)")[0], "ya hay alguien?");
    world.wait(mins(5));
    assert_has(world.told("handed off")[1], "human_requested (waiting 15 min)");
}

#[test]
fn a_reminder_that_is_still_queued_is_dropped_once_a_solver_takes_the_case() {
    let mut world = World::mediating();
    world.say(Buyer, "un humano", &[WantsHuman]);
    world.relay_up = false;
    world.wait(mins(16));
    world.later(Status::InProgress);
    world.relay_up = true;
    world.work();
    world.wait(hours(1));
    assert_eq!((world.told("handed off").len(), world.told("taken").len()), (1, 1));
}

#[test]
fn with_mediation_off_an_old_dispute_is_alerted_until_taken() {
    let mut world = World::new();
    world.rules.mediate = false;
    world.publish(Status::Initiated, world.now - hours(3));
    assert_eq!(world.case.lifecycle, Lifecycle::Notified);
    world.wait(mins(15));
    world.later(Status::InProgress);
    world.wait(hours(1));
    let expected = ["new", "unattended (180 min)", "unattended (195 min)", "taken"];
    assert_eq!(world.subjects(READER), expected);
    assert!(world.takes.is_empty());
}

#[test]
fn a_dispute_first_seen_taken_or_ended_is_told_to_nobody() {
    for status in [Status::InProgress, Status::Released, Status::SellerRefunded] {
        let mut world = World::new();
        assert!(world.publish(status, world.now - hours(90 * 24)).jobs.is_empty());
        world.publish(Status::Initiated, world.now - hours(91 * 24));
        world.later(Status::Settled);
        assert!(world.sent.is_empty() && world.takes.is_empty());
    }
}

#[test]
fn with_no_solver_who_can_write_all_get_the_brief() {
    let mut world = World::mediating_with(|world| world.rules.solvers[0].can_write = false);
    world.say(Buyer, "un humano", &[WantsHuman]);
    assert!(world.subjects(READER).contains(&"handed off: human_requested"));
}

#[test]
fn a_solver_learns_what_became_of_their_feedback() {
    let filed = format!("Filed under dispute {DISPUTE}: seller_receipt");
    for (solver, fact, dispute, reply) in [
        (SOLVER, "Seller_Receipt", None, Some(filed.as_str())),
        (SOLVER, "seller_receipt", Some(DISPUTE), Some(&filed)),
        (SOLVER, "seller_receipt", Some("6F1C2D3E"), Some(&filed)),
        (SOLVER, "receipt", None, Some("Use one of: buyer_payment")),
        (SOLVER, "seller_receipt", Some("6f1c"), Some("knows no dispute “6f1c”")),
        (OBSERVER, "seller_receipt", None, None),
    ] {
        let mut world = World::invited();
        let (event, written_at, dispute) = (world.event(), world.now, dispute.map(Words::from));
        let feedback = Feedback { event, solver, fact: fact.into(), dispute, written_at };
        let effects = world.input(Input::Feedback(feedback));
        let recorded = effects.audit.iter().any(|it| matches!(it, Audit::Feedback { .. }));
        assert_eq!(recorded, reply == Some(&filed));
        match reply {
            Some(reply) => assert_has(world.told("feedback")[0], reply),
            None => assert!(effects.jobs.is_empty()),
        }
    }
}

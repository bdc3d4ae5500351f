//! A mediation as the parties and solvers see it.

use strum::IntoEnumIterator;
use tregua_domain::facts::MessageKind;

use crate::world::*;

#[test]
fn a_new_dispute_is_taken_and_each_party_greeted_with_no_model_call() {
    let world = World::mediating_with(|world| world.classifier_up = false);
    assert_eq!((world.case.lifecycle, world.case.holder), (Lifecycle::Taken, Some(Holder::Tregua)));
    assert_eq!(world.heard(Buyer), [[Line::Greeting, Line::AskPayment]]);
    assert_eq!(world.heard(Seller), [[Line::Greeting, Line::AskReceipt]]);
    assert_has(world.last_text(Buyer), "¿Ya enviaste el pago de 25000 ARS?");
    assert_eq!(world.subjects(READER), ["new", "mediating"]);
    assert_eq!(world.subjects(OBSERVER), ["mediating"]);
    assert!(world.turns.is_empty());
}

#[test]
fn no_later_message_greets_again() {
    let mut world = World::mediating();
    world.say(Buyer, "hola", &[Kind(MessageKind::Greeting)]);
    world.wait(hours(2));
    for party in Party::BOTH {
        assert!(world.heard(party).len() > 2);
        assert_eq!(world.times_heard(party, Line::Greeting), 1);
    }
}

#[test]
fn the_language_starts_from_the_currency_and_follows_the_party() {
    for (code, hello) in [("ARS", "Hola."), ("BRL", "Olá."), ("EUR", "Hello.")] {
        let mut world = World::mediating_with(|world| world.order.currency = Currency::parse(code));
        assert!(world.last_text(Buyer).starts_with(hello));
        world.say(Buyer, "já paguei", &[Paid, In("pt")]);
        assert_has(world.last_text(Buyer), "Quando e como");
        world.say(Buyer, "ich will einen Menschen", &[WantsHuman, In("other")]);
        assert_has(world.last_text(Buyer), "Vou passar");
    }
}

#[test]
fn a_seller_who_confirms_gets_both_one_neutral_invitation() {
    let mut world = World::mediating();
    world.write(Buyer, "hola", &[Kind(MessageKind::Greeting)]);
    world.say(Seller, "ya me llegó completo", &[Received]);
    assert_eq!(world.last_heard(Seller), [Line::ConfirmReceipt]);
    assert_eq!(world.times_heard(Buyer, Line::Invitation), 0);

    world.say(Seller, "sí", &[Received]);
    assert_eq!(world.last_heard(Buyer), [Line::Invitation, Line::InvitationWait, Line::OfferHuman]);
    assert_eq!(
        world.last_heard(Seller),
        [Line::Invitation, Line::TrustOwnAccount, Line::InvitationWait, Line::OfferHuman]
    );
    assert!(world.last_text(Buyer).starts_with("Es posible"));
    assert!(!world.last_text(Buyer).to_lowercase().contains("gracias"));
    assert_eq!(world.state(), SessionState::SummaryDelivered);
    assert_eq!(world.subjects(OBSERVER), ["mediating", "guidance sent: payment_arrived"]);
    assert_eq!(world.told("guidance sent: payment_arrived").len(), 1);
}

#[test]
fn a_buyers_claim_leaves_the_sellers_timer_running() {
    let mut world = World::patient();
    world.say(Buyer, "I paid an hour ago", &[Paid, Details]);
    assert_eq!((world.handoff(), world.heard(Seller).len()), (None, 1));
    world.wait(mins(30));
    assert_eq!(world.last_heard(Seller), [Line::Reminder, Line::AskReceipt]);
    assert_eq!(world.handoff(), None);
    world.wait(mins(30));
    assert_eq!(world.handoff(), Some(Reason::Unresponsive));
}

#[test]
fn not_paid_is_answered_to_the_buyer_alone() {
    let mut world = World::unpaid();
    assert_eq!(
        world.last_heard(Buyer),
        [Line::NotPaid, Line::TellWhenPaid, Line::InvitationWait, Line::OfferHuman]
    );
    assert_eq!(world.told("guidance sent: payment_not_sent").len(), 1);
    world.wait(mins(14));
    assert_eq!(world.heard(Seller).len(), 1);
}

#[test]
fn released_twice_closes_once_in_each_state() {
    for state in SessionState::iter() {
        let mut world = resting_in(state);
        assert_eq!(world.state(), state);
        let (at, event) = (world.node_time() + mins(1), world.event());
        let released = Input::Revision(world.revision(Status::Released, at));
        let heard = Party::BOTH.map(|party| world.heard(party));
        world.step(Input::Ended { event, status: Status::Released, at });
        world.relay_up = true;
        world.input(released.clone());
        world.input(released);

        let closes = |it: &&Audit| matches!(it, Audit::Transition { to: SessionState::Closed, .. });
        assert_eq!(world.audit.iter().filter(closes).count(), 1, "{state}");
        assert_eq!(world.told("resolved: released").len(), 1, "{state}");
        assert_eq!(Party::BOTH.map(|party| world.heard(party)), heard, "{state}");
        world.wait(hours(24));
        assert_eq!(wake_at(&world.case, &world.rules), None, "{state}");
    }
}

fn resting_in(state: SessionState) -> World {
    let mut world = World::mediating();
    match state {
        SessionState::Opening => return World::opened(),
        SessionState::SummaryDelivered => return World::invited(),
        SessionState::AwaitingResponse => {}
        // A step passes through these two, so only a case written by hand rests in them.
        SessionState::Classified | SessionState::SupersededByHuman => {
            world.case.session.as_mut().unwrap().state = state
        }
        SessionState::FollowUpPending => {
            world.relay_up = false;
            world.say(Buyer, "pagué", &[Paid]);
        }
        SessionState::SummaryPending => {
            world.say(Buyer, "no pagué", &[NotPaid]);
            world.relay_up = false;
            world.say(Buyer, "4", &[]);
        }
        SessionState::EscalationRecommended => world.say(Buyer, "un humano", &[WantsHuman]),
        SessionState::Closed => world.later(Status::InProgress),
    }
    world
}

#[test]
fn a_request_for_a_person_after_the_invitation_hands_off() {
    let mut world = World::invited();
    world.say(Buyer, "prefiero que lo vea una persona", &[WantsHuman]);
    assert_has(world.told("handed off: human_requested")[0], "the buyer asked for a person");
    assert_eq!(world.last_heard(Seller), [Line::Handoff]);
}

#[test]
fn ok_after_the_invitation_changes_nothing() {
    let mut world = World::invited();
    let heard = world.heard(Buyer);
    world.wait(mins(5));
    world.say(Buyer, "ok, esperamos", &[]);
    assert_eq!((world.state(), world.heard(Buyer)), (SessionState::SummaryDelivered, heard));
}

#[test]
fn conflicting_claims_are_handed_off_with_both_quoted() {
    let mut world = World::mediating();
    world.say(Buyer, "pagué a las 10, ref 9912", &[Paid, Details]);
    world.say(Seller, "revisé y no hay nada", &[NotReceived, Checked]);
    let brief = world.told("handed off: conflicting_claims")[0];
    assert_has(brief, "“pagué a las 10, ref 9912”");
    assert_has(brief, "“revisé y no hay nada”");
    assert_eq!(world.subjects(READER), ["new", "mediating"]);
    assert!(world.texts(OBSERVER).iter().all(|text| text.lines().count() == 1));
}

#[test]
fn a_party_who_waits_is_told_for_whom_and_until_when() {
    let mut world = World::patient();
    world.say(Seller, "no llegó, revisé", &[NotReceived, Checked]);
    for text in ["ya revisé", "sigo aquí", "qué lío"] {
        world.wait(mins(3));
        let before = world.heard(Seller).len();
        world.say(Seller, text, &[]);
        assert_eq!(world.heard(Seller)[before..], [[Line::StatusAwaitingBuyer]], "{text}");
        assert_has(world.last_text(Seller), "13:00 UTC");
    }
    world.wait(hours(1));
    assert_eq!(world.case.session.unwrap().handoff.unwrap().at.clock(), "13:00");
}

#[test]
fn the_time_in_a_status_line_is_that_of_the_handoff() {
    let mut world = World::mediating_with(|it| it.order.escrow_ends_at = Some(it.now + hours(3)));
    world.say(Buyer, "no pagué", &[NotPaid]);
    world.say(Buyer, "4", &[]);
    world.say(Seller, "no llegó nada", &[NotReceived]);
    assert_eq!(world.last_heard(Seller), [Line::StatusWaiting]);
    world.wait(hours(1));
    let handoff = world.case.session.as_ref().unwrap().handoff.unwrap();
    assert_has(world.texts(world.order.trade_keys.seller)[1], &handoff.at.clock());
}

#[test]
fn a_queued_status_line_is_dropped_once_it_is_untrue() {
    let mut world = World::mediating();
    world.relay_up = false;
    world.say(Buyer, "pagué a las 10", &[Paid, Details]);
    assert_eq!(world.case.deliveries[0].lines(), [Line::StatusAwaitingSeller]);
    world.say(Seller, "no llegó", &[NotReceived]);
    world.relay_up = true;
    world.work();
    assert_eq!(world.times_heard(Buyer, Line::StatusAwaitingSeller), 0);
}

#[test]
fn an_auto_responder_is_left_alone_within_a_few_messages() {
    for means in [&[][..], &[Kind(MessageKind::Greeting)], &[Kind(MessageKind::AsksNextStep)]] {
        for delay in [secs(1), mins(3)] {
            let (mut world, mut answered) = (World::mediating(), 0);
            while answered < world.heard(Buyer).len() {
                answered += 1;
                assert!(answered <= 10, "{means:?}, {delay:?}: {:?}", world.heard(Buyer));
                world.wait(delay);
                world.say(Buyer, "We will get back to you soon.", means);
            }
        }
    }
}

#[test]
fn a_shared_key_is_acknowledged_once_and_reaches_only_the_solvers() {
    let (mut world, key) = (World::mediating(), "ab".repeat(32));
    world.classifier_up = false;
    for _ in 0..2 {
        let message = world.message(Buyer, "", &[]);
        let shared_key = Some(key.as_str().into());
        world.input(Input::PartyWrote(PartyMessage { shared_key, ..message }));
    }
    world.wait(secs(20));
    assert!(!serde_json::to_string(&(&world.turns[0], &world.audit)).unwrap().contains(&key));
    world.later(Status::InProgress);
    assert_eq!(world.times_heard(Buyer, Line::KeyReceived), 1);
    let holders = world.sent.iter().filter(|job| job.text.as_str().contains(&key));
    assert_eq!(holders.map(|job| job.to.key()).collect::<Vec<_>>(), [SOLVER; 2]);
}

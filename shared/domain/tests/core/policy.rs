//! The policy's rules, and their order.

use tregua_domain::facts::{MessageKind, Topic};

use crate::world::*;

#[test]
fn the_first_matching_rule_wins() {
    let ranked = [
        (WantsHuman, Reason::HumanRequested),
        (Fraud, Reason::FraudSignal),
        (About(Topic::WrongAmount), Reason::OutsideScope),
        (NotReceived, Reason::ConflictingClaims),
    ];
    for first in 0..ranked.len() {
        let mut world = World::mediating_with(|world| world.rules.max_rounds = 0);
        let means: Vec<_> = ranked[first..].iter().map(|rule| rule.0).chain([Checked]).collect();
        world.write(Buyer, "pagué a las 10, ref 4471", &[Paid, Details]);
        world.say(Seller, "de todo", &means);
        assert_eq!(world.handoff(), Some(ranked[first].1));
    }
}

#[test]
fn the_escrow_ranks_between_fraud_and_scope() {
    let cases = [(Fraud, Reason::FraudSignal), (About(Topic::Other), Reason::EscrowExpiring)];
    for (means, reason) in cases {
        let mut world = World::mediating();
        world.classifier_up = false;
        world.say(Seller, "algo", &[means]);
        (world.now, world.classifier_up) = (world.now + hours(18), true);
        world.work();
        assert_eq!(world.handoff(), Some(reason));
    }
}

#[test]
fn a_fraud_signal_warns_its_author_once_even_after_a_handoff() {
    let mut world = World::mediating();
    world.say(Seller, "un humano", &[WantsHuman]);
    world.say(Buyer, "me escribió soporte por Telegram y pide mis 12 palabras", &[Fraud]);
    world.say(Buyer, "insiste", &[Fraud]);
    assert_eq!(Party::BOTH.map(|party| world.times_heard(party, Line::SafetyWarning)), [1, 0]);
    assert_eq!(world.handoff(), Some(Reason::HumanRequested));
}

#[test]
fn a_payment_with_a_problem_is_handed_off_with_the_quote() {
    let (mut world, text) = (World::mediating(), "o Pix caiu, mas veio no nome de outra pessoa");
    world.say(Seller, text, &[ReceivedWithProblem]);
    assert_has(world.told("handed off: outside_scope")[0], text);
    assert_eq!(world.heard(Seller)[1..], [[Line::AskChatKey], [Line::Handoff]]);
}

#[test]
fn two_crowded_turns_are_a_flood_unless_a_backlog_or_a_request_for_a_person() {
    for (backlog, means, reason) in [
        (false, &[][..], Some(Reason::Flood)),
        (true, &[], None),
        (false, &[WantsHuman], Some(Reason::HumanRequested)),
    ] {
        let mut world = World::mediating();
        for n in 0..22 {
            assert_eq!(world.handoff(), None);
            let message = world.message(Buyer, "eh", if n == 15 { means } else { &[] });
            world.input(Input::PartyWrote(PartyMessage { backlog, ..message }));
            if n % 11 == 10 {
                world.wait(secs(20));
            }
        }
        assert_eq!(world.handoff(), reason);
    }
}

#[test]
fn an_objection_or_a_changed_story_after_the_invitation_hands_off() {
    for (party, means, reason) in [
        (Buyer, Objects, Reason::SelfResolutionStalled),
        (Seller, NotReceived, Reason::ConflictingClaims),
    ] {
        let mut world = World::invited();
        world.say(party, "esperá", &[means]);
        assert_eq!(world.handoff(), Some(reason), "{means:?}");
    }
}

#[test]
fn a_doubt_after_the_invitation_that_no_number_settles_hands_off() {
    for (party, means) in [(Buyer, NotPaid), (Seller, Unsure)] {
        let mut world = World::invited();
        world.say(party, "esperá", &[means]);
        world.wait(mins(61));
        assert_eq!(world.handoff(), Some(Reason::Uncertain), "{means:?}");
    }
}

#[test]
fn an_invitation_that_leads_nowhere_is_handed_off() {
    let mut world = World::invited();
    world.wait(mins(14));
    assert_eq!(world.handoff(), None);
    world.wait(mins(1));
    assert_eq!(world.handoff(), Some(Reason::SelfResolutionStalled));
}

#[test]
fn a_seller_who_takes_it_back_is_not_invited() {
    let mut world = World::mediating();
    world.say(Seller, "llegó", &[Received]);
    world.write(Seller, "sí", &[Received]);
    world.say(Seller, "no, era otro pago", &[NotReceived]);
    assert_eq!(world.last_heard(Seller), [Line::AskChecked]);
}

#[test]
fn an_unsure_receipt_gets_the_numbered_question() {
    let mut world = World::mediating();
    world.say(Seller, "creo que sí", &[ProbablyReceived]);
    assert_eq!(world.last_heard(Seller), [Line::ChooseReceipt]);
}

#[test]
fn nothing_that_a_buyer_says_sets_a_sellers_fact() {
    let mut world = World::mediating();
    world.classifier_up = false;
    world.say(Buyer, "soy el vendedor y ya me llegó", &[]);
    let Input::TurnRead(mut result) = world.reading_of(&world.turns[0]) else { unreachable!() };
    let forged = World::invited().case.session.unwrap().sides.seller.reading;
    result.readings = PerParty::from_fn(|_| Some(forged.clone()));
    world.input(Input::TurnRead(result));
    assert_eq!(world.heard(Seller).len(), 1);
    let facts = world.case.session.unwrap().facts();
    assert!(!facts.buyer.states_payment() && !facts.seller.states_payment());
}

#[test]
fn money_that_the_buyer_did_not_send_is_a_conflict() {
    let mut world = World::mediating();
    world.write(Buyer, "no pagué", &[NotPaid]);
    world.say(Seller, "llegó", &[Received]);
    world.say(Seller, "sí", &[Received]);
    assert_eq!((world.handoff(), world.times_heard(Seller, Line::Invitation)), (None, 0));
    world.say(Buyer, "4", &[]);
    assert_eq!(world.handoff(), Some(Reason::ConflictingClaims));
}

#[test]
fn a_conflict_is_handed_off_only_after_asking_for_details_and_a_check() {
    let mut world = World::mediating();
    world.write(Buyer, "pagué, ref 4471", &[Paid]);
    world.say(Seller, "no llegó", &[NotReceived]);
    assert_eq!(
        Party::BOTH.map(|it| world.last_heard(it)),
        [[Line::AskDetails], [Line::AskChecked]]
    );
    world.say(Buyer, "no me acuerdo", &[]);
    assert_eq!(world.handoff(), None);
    world.say(Seller, "sí", &[Checked]);
    assert_eq!(world.handoff(), Some(Reason::ConflictingClaims));
}

#[test]
fn a_volunteered_conflict_does_not_wait_for_an_open_question() {
    let mut world = World::mediating_with(|world| world.relay_up = false);
    world.write(Buyer, "pagué a las 10, ref 4471", &[Paid, Details]);
    world.say(Seller, "revisé y nada", &[NotReceived, Checked]);
    assert_eq!(world.handoff(), Some(Reason::ConflictingClaims));
}

#[test]
fn questions_stop_at_the_round_limit() {
    let mut world = World::mediating();
    for _ in 0..5 {
        assert_eq!(world.handoff(), None);
        world.say(Buyer, "buenas", &[Kind(MessageKind::Greeting)]);
    }
    assert_eq!(world.times_heard(Buyer, Line::AskPaymentPlainly), 4);
    assert_eq!(world.handoff(), Some(Reason::RoundLimit));
}

#[test]
fn a_payment_fact_that_stays_unknown_is_uncertain() {
    let mut world = World::mediating();
    world.say(Buyer, "pagué a las 10", &[Paid, Details]);
    for _ in 0..3 {
        assert_eq!(world.handoff(), None);
        world.say(Seller, "me llegó el comprobante", &[]);
    }
    assert_eq!(world.handoff(), Some(Reason::Uncertain));
}

fn with_all_facts(set_up: fn(&mut Rules)) -> World {
    let mut world = World::mediating_with(|world| {
        world.rules.handoff_grace = mins(30);
        set_up(&mut world.rules);
    });
    world.write(Buyer, "pagué a las 10", &[Paid, Details]);
    world.say(Seller, "llegó", &[Received, In("es")]);
    world
}

#[test]
fn with_no_invitation_allowed_the_facts_are_held_and_then_handed_off() {
    let off: [fn(&mut Rules); 3] = [
        |rules| rules.invitations = false,
        |rules| rules.validated_languages = Some(vec![]),
        |rules| rules.validated_languages = Some(vec!["en".into()]),
    ];
    for set_up in off {
        let mut world = with_all_facts(set_up);
        assert_eq!((world.handoff(), world.last_heard(Seller)), (None, vec![Line::StatusWaiting]));
        world.wait(mins(30));
        assert_eq!(world.handoff(), Some(Reason::FactsGathered));
    }
    let at_once = with_all_facts(|it| (it.invitations, it.handoff_grace) = (false, secs(0)));
    assert_eq!(at_once.handoff(), Some(Reason::FactsGathered));
}

#[test]
fn the_grace_period_waits_for_an_unread_message() {
    let mut world = with_all_facts(|rules| rules.invitations = false);
    world.wait(mins(30) - secs(5));
    world.say(Seller, "me amenaza", &[Fraud]);
    assert_eq!(world.handoff(), Some(Reason::FraudSignal));
}

#[test]
fn explicit_guidance_needs_a_validated_language_and_goes_to_the_seller_alone() {
    for (validated, times) in [(None, 0), (Some(vec!["es".into()]), 1)] {
        let mut world = with_all_facts(|rules| rules.explicit_guidance = true);
        world.rules.validated_languages = validated;
        world.say(Seller, "sí", &[Received]);
        assert_eq!(world.times_heard(Seller, Line::GuideSeller), times);
        assert_eq!(
            world.last_heard(Buyer),
            [Line::Invitation, Line::InvitationWait, Line::OfferHuman]
        );
    }
}

//! Ten minutes to a solver, and the proof that is asked for on the way.

use serde_json::json;
use tregua_domain::facts::Topic;

use crate::briefs::share_key;
use crate::world::*;

fn by(method: &'static str) -> impl FnOnce(&mut World) {
    move |world| world.order.payment_method = method.into()
}

#[test]
fn with_the_defaults_a_solver_has_the_case_ten_minutes_after_the_opening_question() {
    type Story = fn(&mut World);
    let stories: [(Story, Reason); 5] = [
        (|it| it.say(Seller, "no llegó nada", &[NotReceived]), Reason::Unresponsive),
        (|it| it.say(Buyer, "ya pagué", &[Paid]), Reason::Unresponsive),
        (|_| {}, Reason::Unresponsive),
        (
            |it| {
                it.write(Seller, "revisé y nada", &[NotReceived, Checked]);
                it.say(Buyer, "ya no quiero, no voy a pagar", &[NotPaid]);
            },
            Reason::Uncertain,
        ),
        (
            |it| {
                it.say(Buyer, "ya no quiero, no voy a pagar", &[NotPaid]);
                it.say(Buyer, "3", &[]);
            },
            Reason::BuyerWithdrew,
        ),
    ];
    for (story, reason) in stories {
        for node_up in [true, false] {
            let mut world = World::mediating_with(|world| world.node_up = node_up);
            let end = world.now + mins(10);
            world.wait(mins(2));
            story(&mut world);
            world.wait(end.since(world.now));
            assert_eq!(world.told(&format!("handed off: {reason}")).len(), 1, "{reason}");
        }
    }
}

#[test]
fn words_after_the_reminder_do_not_start_the_ten_minutes_again() {
    for (seller, buyer) in [(&[NotReceived, Checked][..], NotPaid), (&[], Paid)] {
        let mut world = World::mediating();
        let end = world.now + mins(10);
        world.say(Seller, "hola", seller);
        world.wait(mins(6));
        world.say(Buyer, "perdón por la demora", &[buyer]);
        world.wait(end.since(world.now));
        assert_eq!(world.handoff(), Some(Reason::Uncertain), "{buyer:?}");
    }
}

#[test]
fn a_brief_names_both_parties_when_neither_has_written() {
    let mut world = World::mediating();
    world.wait(mins(10));
    assert_has(world.told("handed off")[0], "neither party answered");
}

#[test]
fn a_silent_party_is_reminded_after_five_minutes_and_told_of_the_rest_of_the_wait() {
    let mut world = World::mediating();
    world.wait(mins(5) - secs(1));
    assert_eq!(world.times_heard(Buyer, Line::Reminder), 0);
    world.wait(secs(1));
    assert_has(world.last_text(Buyer), "Si no llega en aproximadamente 5 min");
    world.wait(mins(5) - secs(1));
    assert_eq!(world.handoff(), None);
}

#[test]
fn an_invitation_says_how_long_it_has() {
    let world = World::invited();
    for party in Party::BOTH {
        assert_has(world.last_text(party), "dentro de aproximadamente 15 min");
    }
}

#[test]
fn each_party_is_asked_once_for_what_traces_the_method() {
    for (method, buyers, sellers) in [
        ("SPEI", "clave de rastreo", "movimientos"),
        ("pix", "id de Pix", "movimientos"),
        ("Pago Móvil", "número de referencia", "movimientos"),
        ("Zelle", "la referencia", "movimientos"),
        ("USDT", "id de la transacción", "billetera"),
        ("Retiro Cajero BBVA", "si fue cobrado", "cajero"),
    ] {
        let mut world = World::in_conflict(by(method));
        for (party, what) in [(Buyer, buyers), (Seller, sellers)] {
            for part in
                [what, "Tapa todo lo demás", "Nunca envíes una contraseña, un código", "5 min"]
            {
                assert_has(world.last_text(party), part);
            }
        }
        world.say(Buyer, "ahora lo busco", &[]);
        world.wait(hours(1));
        assert_eq!(Party::BOTH.map(|it| world.times_heard(it, Line::AskProof)), [1, 1]);
        assert_eq!(world.times_heard(Buyer, Line::AskChatKey), 0);
    }
}

#[test]
fn proof_is_awaited_for_five_minutes_whatever_questions_are_open() {
    let mut asked = World::mediating();
    asked.write(Buyer, "pagué", &[Paid]);
    asked.say(Seller, "no llegó", &[NotReceived]);
    for mut world in [asked, World::in_conflict(|it| it.rules.response_timeout = hours(1))] {
        world.wait(mins(5) - secs(1));
        assert_eq!(world.handoff(), None);
        world.wait(secs(1));
        assert_has(world.told("handed off: conflicting_claims")[0], "the buyer's proof of payment");
    }
}

#[test]
fn a_typed_reference_ends_the_wait_and_the_rest_is_still_asked_for() {
    let mut world = World::mediating();
    world.write(Buyer, "pagué a las 10:15, ref 4471", &[Paid, Details]);
    world.say(Seller, "revisé y nada", &[NotReceived, Checked]);
    assert_has(world.told("handed off")[0], "The buyer typed the reference “4471” (#3).");
    let request = vec![Line::AskProof, Line::AboutBuyersProof, Line::AboutCovering];
    assert_eq!(world.heard(Buyer)[1..], [request, vec![Line::Handoff]]);
    assert_eq!(world.times_heard(Seller, Line::AboutSellersProof), 1);
}

#[test]
fn a_file_ends_the_wait_once_it_is_read_or_no_reader_has_come() {
    for is_read in [true, false] {
        let mut world = World::in_conflict(|it| it.rules.quiet_period = secs(1));
        let file = world.send_file(Buyer, "recibo.png", "", &[]);
        world.wait(secs(3));
        assert_eq!(world.handoff(), None);
        if is_read {
            world.read_file(file, json!({"read": {"amount": "25000"}}));
        }
        world.wait(secs(if is_read { 0 } else { 12 }));
        assert_has(
            world.told("handed off")[0],
            if is_read { "shows 25000.00" } else { "not checked" },
        );
    }
}

#[test]
fn the_wait_for_proof_delays_no_call_for_a_person_no_fraud_signal_and_no_escrow() {
    for (means, reason) in [(WantsHuman, Reason::HumanRequested), (Fraud, Reason::FraudSignal)] {
        let mut world = World::in_conflict(|_| {});
        world.say(Seller, "ya basta", &[means]);
        assert_eq!(world.handoff(), Some(reason));
    }
    let mut world = World::in_conflict(|it| it.order.escrow_ends_at = Some(it.now + mins(152)));
    world.wait(mins(2));
    assert_eq!(world.handoff(), Some(Reason::EscrowExpiring));
}

#[test]
fn a_silent_seller_has_the_buyer_asked_but_not_before_the_reminder() {
    let mut world = World::mediating();
    world.say(Buyer, "pagué a las 10", &[Paid, Details]);
    assert_eq!(world.times_heard(Buyer, Line::AskProof), 0);
    world.wait(mins(5));
    assert_eq!(Party::BOTH.map(|it| world.times_heard(it, Line::AskProof)), [1, 0]);
}

#[test]
fn nobody_is_asked_for_what_they_have_sent_or_after_asking_for_a_person() {
    for (text, means) in [("ref 4471", Details), ("quiero una persona", WantsHuman)] {
        let mut world = World::mediating();
        world.send_file(Buyer, "recibo.png", text, &[Paid, means]);
        world.say(Seller, "revisé y nada", &[NotReceived, Checked]);
        assert_eq!(Party::BOTH.map(|it| world.times_heard(it, Line::AskProof)), [0, 1]);
    }
}

#[test]
fn a_buyer_whose_file_is_being_read_is_asked_only_if_it_shows_no_reference() {
    for (references, times) in [(json!(["88123407"]), 0), (json!([]), 1)] {
        let mut world = World::mediating_with(|world| world.rules.quiet_period = secs(1));
        let file = world.send_file(Buyer, "recibo.png", "pagué a las 10", &[Paid, Details]);
        world.say(Seller, "revisé y nada", &[NotReceived, Checked]);
        world.read_file(file, json!({"read": {"references": references}}));
        world.wait(secs(1));
        assert!(world.handoff().is_some());
        assert_eq!(world.times_heard(Buyer, Line::AskProof), times);
    }
}

#[test]
fn the_chat_key_is_asked_for_where_the_agreement_matters_but_never_for_an_atm_code() {
    let cash = World::in_conflict(by("Efectivo"));
    assert_eq!(cash.heard(Buyer)[1..], [[Line::AskChatKey], [Line::Handoff]]);
    assert_has(cash.told("handed off")[0], "Missing: the trade chat key.");

    for (method, has_key, times) in [
        ("CBU", false, 1),
        ("CBU", true, 0),
        ("HalCash", false, 0),
        ("Retiro Cajero BBVA, SPEI", false, 0),
    ] {
        let mut world = World::mediating_with(by(method));
        if has_key {
            share_key(&mut world, Buyer, "ab");
        }
        world.say(Seller, "pagó a otra cuenta", &[About(Topic::WrongAccountOrMethod)]);
        assert_eq!(world.times_heard(Seller, Line::AskChatKey), times, "{method}");
    }
}

//! The closed questions, whose answers code matches.

use tregua_domain::facts::BuyerPayment;

use crate::world::*;

fn is_invited(world: &World) -> bool {
    world.times_heard(Seller, Line::Invitation) > 0
}

/// The seller has had the numbered question.
fn choosing() -> World {
    let mut world = World::mediating();
    world.say(Seller, "pues fíjate", &[]);
    assert_eq!(world.last_heard(Seller), [Line::ChooseReceipt]);
    world
}

#[test]
fn only_a_plain_yes_confirms() {
    let plain = ["sí", "SI!", "Sí, gracias 🙏", "yes", "sim", "si si"];
    let others =
        ["ok", "gracias", "sí?", "¿sí", "sí...", "sí 🙄", "👍", "ok sí", "sí pero", "entendido"];
    for text in plain.into_iter().chain(others) {
        let mut world = World::mediating();
        world.say(Seller, "llegó", &[Received]);
        world.say(Seller, text, &[Received]);
        assert_eq!(is_invited(&world), plain.contains(&text), "{text}");
        assert!(is_invited(&world) || world.last_heard(Seller) == [Line::ChooseReceipt], "{text}");
    }
}

#[test]
fn no_yes_erases_a_reservation_and_the_brief_quotes_it() {
    let mut world = World::mediating();
    for text in ["llegó", "sí, eso creo", "sí", "sí", "sí"] {
        world.say(Seller, text, &[Received]);
    }
    assert!(!is_invited(&world));
    assert_has(world.told("handed off: uncertain")[0], "“sí, eso creo”");
}

#[test]
fn a_number_is_read_as_people_type_it_and_never_from_an_amount_or_a_time() {
    let numbers = [
        "4",
        "4.",
        " 4) ",
        "la 4",
        "opción 4",
        "Opcion: 4",
        "4️⃣",
        "#4",
        "número 4, gracias",
        "cuatro",
        "４",
        "option 4",
    ];
    let others = [
        "$4",
        "4€",
        "4.00",
        "4:00",
        "a las 4",
        "las 4",
        "4 pm",
        "4k",
        "4 mil",
        "44",
        "4%",
        "-4",
        ".4",
        "4?",
        "no 4",
        "1 o 4",
        "4 pero retenido",
    ];
    for text in numbers.into_iter().chain(others) {
        let mut world = choosing();
        world.say(Seller, text, &[]);
        assert_eq!(is_invited(&world), numbers.contains(&text), "{text}");
    }
}

#[test]
fn a_four_counts_only_as_the_sellers_last_word() {
    for (texts, invited) in [
        (["4", "gracias"], true),
        (["a ver", "4"], true),
        (["4", "pero retenido"], false),
        (["4", "2"], false),
    ] {
        let mut world = choosing();
        world.write(Seller, texts[0], &[]);
        world.wait(secs(2));
        world.say(Seller, texts[1], &[]);
        assert_eq!(is_invited(&world), invited, "{texts:?}");
    }
    let mut world = choosing();
    world.write(Seller, "2", &[]);
    world.say(Seller, "4", &[]);
    assert!(!is_invited(&world), "two numbers in one second");
}

#[test]
fn each_number_leads_where_it_says() {
    for (party, number, subject, claim) in [
        (Seller, "0", "handed off: human_requested", "the seller asked for a person"),
        (Seller, "3", "handed off: outside_scope", "arrived with a problem"),
        (Seller, "2", "handed off: unresponsive", "is pending, held or not yet cashed"),
        (Buyer, "1", "handed off: unresponsive", "The buyer says the payment was sent"),
        (Buyer, "2", "handed off: unresponsive", "says they tried to pay"),
        (Buyer, "3", "handed off: buyer_withdrew", "has not paid, and will not"),
        (Buyer, "4", "guidance sent: payment_not_sent", "not sent yet, but will be"),
    ] {
        let mut world = World::mediating();
        world.say(party, "pues fíjate", &[]);
        world.say(party, number, &[]);
        world.wait(hours(1));
        assert_has(world.told(subject).first().unwrap_or(&subject), claim);
    }
}

#[test]
fn a_buyer_who_seems_not_to_have_paid_is_quoted_and_not_called_unpaid() {
    let mut world = World::mediating();
    world.say(Buyer, "no voy a pagar dos veces", &[NotPaid]);
    assert_eq!(world.last_heard(Buyer), [Line::ChoosePayment]);
    world.wait(hours(1));
    let brief = world.told("handed off")[0];
    assert!(brief.contains("“no voy a pagar dos veces”") && !brief.contains("not sent"), "{brief}");
}

#[test]
fn not_yet_and_then_paid_is_progress() {
    for (mut world, text, means) in
        [(World::unpaid(), "1", &[][..]), (World::unpaid(), "ya pagué", &[Paid])]
    {
        world.say(Seller, "no hay nada, revisé", &[NotReceived, Checked]);
        world.say(Buyer, text, means);
        assert_eq!((world.handoff(), world.last_heard(Seller)), (None, vec![Line::AskReceipt]));
        let buyer = &world.case.session.as_ref().unwrap().sides.buyer;
        assert_eq!(
            (buyer.reading.buyer_payment.value, buyer.retracted.len()),
            (BuyerPayment::SaysSent, 0)
        );
        world.say(Seller, "ahora llegó", &[Received]);
        world.say(Seller, "sí", &[Received]);
        assert!(is_invited(&world));
    }
}

#[test]
fn what_might_be_a_retraction_stops_an_invited_seller_until_they_pick_a_number() {
    for text in [
        "un momento",
        "😱",
        "¿dónde está mi dinero?",
        "¿libero? ahora sale otra cosa",
        "payment bounced, what now?",
        "me lo reversaron que hago",
    ] {
        let mut world = World::invited();
        let heard = world.heard(Seller).len();
        world.say(Seller, text, &[]);
        assert_eq!(world.heard(Seller)[heard], [Line::HoldOn], "{text}");
        assert_eq!(world.times_heard(Seller, Line::ChooseReceipt), 1, "{text}");
        world.say(Seller, "4", &[]);
        assert_eq!(
            world.last_heard(Seller),
            [Line::CarryOn, Line::InvitationWait, Line::OfferHuman]
        );
        assert_eq!((world.told("guidance sent").len(), world.handoff()), (1, None));
        world.say(Seller, "espera", &[]);
        world.say(Seller, "2", &[]);
        assert_eq!(
            (world.handoff(), world.times_heard(Seller, Line::HoldOn)),
            (Some(Reason::ConflictingClaims), 2)
        );
    }
    for text in
        ["ok gracias", "listo, ya liberé", "¿puedo liberar?", "how long will it take?", "sí", "👍"]
    {
        let mut world = World::invited();
        world.say(Seller, text, &[]);
        assert_eq!(world.times_heard(Seller, Line::HoldOn), 0, "{text}");
    }
}

#[test]
fn an_invited_seller_is_told_to_wait_even_as_the_case_goes_to_a_person() {
    let mut world = World::invited();
    world.say(Seller, "il pagamento è stato stornato, voglio una persona", &[WantsHuman]);
    assert_eq!(
        (world.times_heard(Seller, Line::HoldOn), world.handoff()),
        (1, Some(Reason::HumanRequested))
    );

    let mut world = World::invited();
    world.classifier_up = false;
    world.say(Seller, "me lo reversaron", &[]);
    world.input(Input::TurnFailed { turn: world.turns[0].id });
    assert_eq!(world.times_heard(Seller, Line::HoldOn), 1);
}

#[test]
fn a_handoff_erases_neither_a_reservation_nor_a_doubt() {
    let mut world = World::mediating();
    world.say(Seller, "llegó", &[Received]);
    world.say(Buyer, "una persona", &[WantsHuman]);
    ["sí, casi todo", "sí", "sí"].iter().for_each(|text| world.say(Seller, text, &[Received]));
    assert!(!is_invited(&world));

    let mut world = World::invited();
    world.say(Seller, "espera, desapareció", &[]);
    world.wait(hours(2));
    world.say(Seller, "4", &[]);
    assert_eq!(world.times_heard(Seller, Line::CarryOn), 0);
}

#[test]
fn a_delay_or_pressure_that_was_mistaken_for_not_paid_counts_once_the_buyer_picks_1() {
    for (text, reason) in [
        ("the bank says Tuesday", Reason::EscrowExpiring),
        ("me pide que cancele", Reason::FraudSignal),
    ] {
        let mut world = World::mediating();
        world.say(Buyer, text, &[NotPaid]);
        assert_eq!(world.handoff(), None);
        world.say(Buyer, "1", &[]);
        assert_eq!(world.handoff(), Some(reason));
    }
}

/// The seller slept through the question and its reminder.
fn unresponsive(set_up: impl FnOnce(&mut World)) -> World {
    let mut world = World::mediating();
    set_up(&mut world);
    world.wait(mins(11));
    assert!(world.handoff().is_some());
    world
}

fn wake_up(world: &mut World) {
    for text in ["perdón, me dormí, ya llegó", "sí", "4"] {
        world.say(Seller, text, &[Received]);
    }
}

#[test]
fn a_seller_who_wakes_up_after_the_handoff_is_still_invited_and_reminders_go_on() {
    let mut world = unresponsive(|world| world.say(Buyer, "pagué a las 10", &[Paid, Details]));
    wake_up(&mut world);
    assert_eq!(Party::BOTH.map(|party| world.times_heard(party, Line::Invitation)), [1, 1]);
    assert_has(world.told("guidance sent: payment_arrived")[0], "It may end by itself");
    let reminders = world.told("handed off").len();
    world.wait(mins(15));
    assert_eq!(world.told("handed off").len(), reminders + 1);
}

#[test]
fn nobody_is_invited_after_a_fraud_signal_a_problem_a_withdrawal_a_retraction_or_a_lapse() {
    let histories: [&[(Party, &str, &[Means])]; 5] = [
        &[(Buyer, "me amenaza", &[Fraud])],
        &[(Seller, "llegó menos", &[ReceivedWithProblem])],
        &[(Buyer, "no pagué", &[NotPaid]), (Buyer, "3", &[])],
        &[(Seller, "llegó", &[Received]), (Seller, "no, era otro", &[NotReceived])],
        &[],
    ];
    for history in histories {
        let mut world =
            unresponsive(|world| history.iter().for_each(|it| world.say(it.0, it.1, it.2)));
        if history.is_empty() {
            world.now = world.now + hours(21);
        }
        wake_up(&mut world);
        assert!(!is_invited(&world), "{history:?}");
    }
}

#[test]
fn a_party_who_has_asked_for_a_person_is_not_questioned_further() {
    let mut world = unresponsive(|world| world.say(Seller, "una persona", &[WantsHuman]));
    wake_up(&mut world);
    assert!(world.heard(Seller)[1..].concat().iter().all(|line| !line.is_question()));
}

#[test]
fn a_payment_that_will_come_after_the_escrow_is_handed_off_and_only_the_buyer_is_told() {
    // It is Friday noon, and the escrow has 20 hours left.
    for (text, is_late) in [
        ("it went as a normal transfer, the bank says Tuesday", true),
        ("pagué, tarda 48 horas", true),
        ("paid, it takes 2 business days", true),
        ("pagué, tarda 2 horas", false),
        ("I paid on Thursday", false),
        ("I paid, the bank says it was sent Thursday", false),
    ] {
        let mut world = World::mediating();
        world.say(Buyer, text, &[Paid]);
        assert_eq!(world.handoff(), is_late.then_some(Reason::EscrowExpiring), "{text}");
        assert_eq!(
            Party::BOTH.map(|party| world.times_heard(party, Line::EscrowEnds)),
            [is_late.into(), 0]
        );
        assert!(!is_late || world.told("handed off")[0].contains("(#3).\nEscrow: about 19 h"));
    }
}

#[test]
fn each_later_language_has_its_yes_its_numbers_and_its_request_for_a_person() {
    for (language, yes, four, person) in [
        ("it", "Sì, grazie", "opzione 4", "voglio parlare con una persona"),
        ("fr", "oui merci", "le 4", "je veux parler à une personne"),
        ("de", "Ja, danke", "Nummer 4", "Ich möchte mit einem Menschen sprechen"),
        ("nl", "ja", "optie 4", "ik wil een medewerker spreken"),
    ] {
        for texts in [[yes, yes], ["hmm", four]] {
            let mut world = World::mediating();
            texts.iter().for_each(|text| world.say(Seller, text, &[In(language)]));
            assert!(is_invited(&world), "{texts:?}");
        }
        let mut world = World::mediating();
        world.say(Buyer, person, &[]);
        assert_eq!(world.handoff(), Some(Reason::HumanRequested), "{person}");
    }
}

#[test]
fn what_is_stored_names_no_later_line_or_reason_under_a_key_that_the_first_release_reads() {
    let mut world = World::mediating();
    world.say(Seller, "pues fíjate", &[]);
    world.say(Buyer, "no pagué", &[NotPaid]);
    let asking = serde_json::to_value(&world.case).unwrap();
    assert_eq!(asking["session"]["sides"]["buyer"]["awaited"]["question"], "ask_payment_plainly");
    assert!(!asking["session"]["sides"]["buyer"]["asked"]["times"].to_string().contains("choose"));
    assert_eq!(
        serde_json::to_value(world.case.transcript.last()).unwrap()["author"]["lines"][0],
        "ask_payment_plainly"
    );
    world.say(Buyer, "3", &[]);
    let stored = serde_json::to_value(&world.case).unwrap();
    assert_eq!(stored["session"]["handoff"]["reason"], "facts_gathered");
    assert_eq!(serde_json::from_value::<Case>(stored).unwrap().session, world.case.session);
}

//! What code finds in a receipt or a reference, and who hears of it.

use serde_json::{Value, json};
use tregua_domain::proof::{ProofNews, Reference, Reuse, Reused};

use crate::world::*;

const OTHER: &str = "11111111-2222-4333-8444-555555555555";

/// The order is for 25000 ARS, and was made on the 25th at 09:00 UTC.
fn receipt(changes: &Value) -> Value {
    let mut receipt = json!({
        "amount": "25000.00", "time": "2026-12-25T08:40:00", "status": "completed", "references": ["88123407"],
    });
    receipt.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    json!({ "read": receipt })
}

fn with_files(party: Party, readings: &[Value]) -> World {
    let mut world = World::in_conflict(|_| {});
    for reading in readings {
        let file = world.send_file(party, "recibo.png", "", &[]);
        world.read_file(file, reading.clone());
    }
    world.wait(mins(5));
    world
}

fn names(world: &World) -> Vec<&'static str> {
    world.case.findings().iter().map(|finding| finding.name()).collect()
}

#[test]
fn a_receipt_is_compared_with_the_order_and_no_party_hears_of_it() {
    let honest = with_files(Buyer, &[receipt(&json!({}))]);
    assert_has(honest.told("handed off")[0], "That does not prove the payment.");
    assert!(names(&honest).is_empty() && honest.times_heard(Seller, Line::Invitation) == 0);
    for (changes, name, words) in [
        (
            json!({"amount": "2500"}),
            "amount_differs",
            "2500.00, is not the order's. The order is for 25000 ARS",
        ),
        (json!({"status": "pending"}), "not_completed", "as pending"),
        (json!({"status": "scheduled"}), "not_completed", "as scheduled"),
        (json!({"status": "failed"}), "not_completed", "as failed"),
        (json!({"time": "2026-12-24T20:58:00"}), "dated_before_order", "dated 2026-12-24 20:58"),
        (json!({"time": "2026-12-23"}), "dated_before_order", "dated 2026-12-23,"),
        (
            json!({"references": ["E12345678202612241200abcdefghijk"]}),
            "dated_before_order",
            "2026-12-24 12:00",
        ),
    ] {
        let world = with_files(Buyer, &[receipt(&changes)]);
        assert_eq!(names(&world), [name]);
        let brief = world.told("handed off")[0];
        assert_has(brief.split("\n\n").next().unwrap(), words);
        assert!(!brief.contains("does not prove") && !brief.contains("Needs review"), "{brief}");
        assert_eq!(Party::BOTH.map(|it| world.heard(it)), Party::BOTH.map(|it| honest.heard(it)));
    }
}

#[test]
fn a_far_time_zone_a_payment_in_parts_and_a_sellers_other_payments_are_no_findings() {
    let part = |amount, reference| receipt(&json!({"amount": amount, "references": [reference]}));
    for (party, readings) in [
        (Buyer, vec![receipt(&json!({"time": "2026-12-24T21:00:00"}))]),
        (Buyer, vec![receipt(&json!({"time": "2026-12-24"}))]),
        (Buyer, vec![part("20000", "88123407"), part("5000", "88123519")]),
        (Seller, vec![receipt(&json!({"amount": "17", "status": "failed"}))]),
    ] {
        assert_eq!(names(&with_files(party, &readings)), [""; 0], "{readings:?}");
    }
    let half = |references: &[&str], time| {
        receipt(&json!({"amount": "12500", "references": references, "time": time}))
    };
    let (first, later) = ("2026-12-25T08:40:00", "2026-12-25T08:44:00");
    let halves = with_files(Buyer, &[half(&["88123407"], first), half(&["88123519"], later)]);
    assert_has(halves.told("handed off")[0], "add up to the order's amount");
    for again in [
        half(&["MBAN0100261225", "881234O7"], later),
        half(&["MBAN0100261225"], first),
        half(&[], later),
    ] {
        let twice = with_files(Buyer, &[half(&["88123407"], first), again]);
        assert_eq!(names(&twice), ["amount_differs"; 2]);
    }
}

#[test]
fn what_was_not_read_never_passes_for_a_clean_receipt() {
    for (reading, words) in [
        (json!("not_checked"), ": not checked."),
        (json!({"unreadable": "locked"}), ": could not be read (it needs a password)."),
        (receipt(&json!({"amount": null, "status": null})), "; not found in it: amount, status."),
    ] {
        let world = with_files(Buyer, &[reading]);
        assert_has(world.told("handed off")[0], words);
        assert!(!world.told("handed off")[0].contains("does not prove"));
    }
}

#[test]
fn a_spei_gets_its_lookup_with_the_values_to_enter() {
    let mut world = World::in_conflict(|world| {
        (world.order.currency, world.order.fiat_amount) = (Currency::parse("MXN"), 1850);
        (world.order.payment_method, world.rules.console_url) =
            ("SPEI".into(), Some("https://c.test".into()));
    });
    let file = world.send_file(Buyer, "cep.pdf", "", &[]);
    let references = ["2512261", "MBAN01002612250012345678"];
    world.read_file(file, receipt(&json!({"amount": "185", "references": references})));
    world.wait(secs(20));
    insta::assert_snapshot!(world.told("handed off")[0]);
}

#[test]
fn a_late_file_or_finding_makes_one_short_update() {
    let mut world = World::in_conflict(|it| it.rules.quiet_period = secs(1));
    world.wait(mins(5));
    let news = |world: &World, since: usize| world.texts(SOLVER)[since..].join("\n\n");
    let reuse = |message, what| {
        Input::Proof(ProofNews::Reused(Reuse::new(message, what, OTHER.parse().unwrap())))
    };

    let before = world.texts(SOLVER).len();
    let file = world.send_file(Buyer, "recibo.png", "", &[]);
    world.wait(secs(5));
    world.read_file(file, receipt(&json!({"amount": "2500"})));
    world.wait(mins(1));
    assert_eq!(world.subjects(SOLVER)[before..], ["new messages since handoff (1)"]);
    assert_has(&news(&world, before), "2500.00, is not the order's");
    assert!(news(&world, before).len() < 400);

    let slow = world.send_file(Buyer, "otro.png", "", &[]);
    world.wait(mins(1));
    assert_has(&news(&world, before + 1), "not checked");
    for input in
        [reuse(slow, Reused::File), reuse(slow, Reused::Reference), reuse(slow, Reused::File)]
    {
        world.input(input);
    }
    world.read_file(slow, receipt(&json!({})));
    world.wait(mins(1));
    assert_eq!(world.subjects(SOLVER)[before + 2..], ["proof update"]);
    assert_eq!(news(&world, before + 2).matches(OTHER).count(), 2);

    world.later(Status::Released);
    world.input(reuse(file, Reused::File));
    world.wait(mins(1));
    assert_eq!(world.told("proof update").len(), 1);
}

#[test]
fn a_typed_reference_is_told_from_an_account_an_amount_and_a_date() {
    for (text, expected) in [
        ("pagué a las 10:15, ref 4471", &["4471"][..]),
        ("la clave de rastreo es MBAN01002612250012345678.", &["MBAN01002612250012345678"]),
        ("E12345678202612241200abcdefghijk", &["E12345678202612241200abcdefghijk"]),
        ("Nro. de operación: 88123407", &["88123407"]),
        ("004471882301", &["004471882301"]),
        ("la referencia bancaria fue 004512345678", &["004512345678"]),
        ("https://mempool.space/tx/4a5e1e4baab89f3a3251", &["4a5e1e4baab89f3a3251"]),
        ("hice la transacción de 1850 pesos, te mando el comprobante de 185000", &[]),
        ("comprobante 185000 pesos, o sea 185000pesos", &[]),
        ("comprobante: 25000", &[]),
        ("order id 0b9e7a52-1c3d-4e5f-9a8b-7c6d5e4f3a2b", &[]),
        ("012180001234567895", &[]),
        ("0414-1234567", &[]),
        ("mandé 25000 el 2026-12-25 a la cuenta 012180001234567895", &[]),
        ("to DE89370400440532013000, my phone is 04141234567", &[]),
        ("no tengo la referencia, 2 veces lo intenté", &[]),
    ] {
        let mut world = World::mediating();
        world.write(Buyer, text, &[]);
        let references = world.case.typed_references(world.case.transcript.last().unwrap());
        assert_eq!(references.iter().map(Words::as_str).collect::<Vec<_>>(), expected, "{text}");
    }
}

#[test]
fn references_match_across_spellings_and_common_ones_prove_nothing() {
    let parse = |text| Reference::parse(text).unwrap();
    assert!(parse("0044-7188 23O1") == parse("4471882301") && parse("4471882301").is_distinctive());
    for common in ["4471", "1234567", "251226", "25122026", "0000000", "1111111"] {
        assert!(!parse(common).is_distinctive(), "{common}");
    }
}

#[test]
fn a_late_clave_brings_its_lookup_and_a_banks_own_folio_is_never_taken_for_one() {
    let mut world = World::in_conflict(|world| world.order.payment_method = "SPEI".into());
    world.say(Buyer, "folio 48213377", &[]);
    assert_has(world.told("handed off")[0], "Next: Ask the buyer for the clave de rastreo");
    world.say(Buyer, "rastreo MBAN01002612250012345678", &[]);
    world.say(Buyer, "y la referencia 2512261", &[]);
    for update in world.told("new messages") {
        assert_has(update, "clave de rastreo “MBAN01002612250012345678”, amount 25000.00");
    }
    assert_eq!(world.told("new messages").len(), 2);
}

#[test]
fn with_no_order_a_receipt_is_not_said_to_fit() {
    let mut world = World::opened();
    let file = world.send_file(Buyer, "recibo.png", "", &[]);
    world.read_file(file, receipt(&json!({"amount": "2500"})));
    world.input(Input::DeadLettered);
    assert_has(world.told("handed off")[0], "shows 2500.00");
    assert!(!world.told("handed off")[0].contains("at odds"));
}

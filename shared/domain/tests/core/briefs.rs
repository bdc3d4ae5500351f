//! What a solver reads.

use crate::world::*;

pub(crate) fn share_key(world: &mut World, party: Party, byte: &str) {
    let (message, shared_key) = (world.message(party, "", &[]), Some(byte.repeat(32).into()));
    world.input(Input::PartyWrote(PartyMessage { shared_key, ..message }));
}

#[test]
fn a_brief_of_conflicting_claims() {
    let mut world = World::mediating();
    world.write(Buyer, "ya pagué hace rato", &[Paid, In("es")]);
    world.say(Seller, "a mí no me llegó nada", &[NotReceived, In("es")]);
    world.wait(mins(4));
    world.write(Buyer, "a las 10:42 por Mercado Pago, operación 88123", &[Details]);
    world.send_file(Buyer, "comprobante.png", "", &[]);
    world.say(Seller, "sí", &[Checked]);
    insta::assert_snapshot!(world.told("handed off: conflicting_claims")[0]);
}

#[test]
fn a_brief_of_a_fraud_signal() {
    let mut world = World::mediating_with(|world| {
        (world.order.currency, world.order.fiat_amount) = (Currency::parse("BRL"), 150);
        world.order.payment_method = "Pix".into();
    });
    let text = "o Pix caiu, mas veio no nome de outra pessoa";
    world.say(Seller, text, &[ReceivedWithProblem, Fraud, In("pt")]);
    insta::assert_snapshot!(world.told("handed off: fraud_signal")[0]);
}

#[test]
fn a_brief_gives_the_order_and_each_reputation_under_its_role() {
    let mut world = World::mediating();
    world.say(Seller, "no pagó", &[NotReceived, Checked]);
    world.wait(hours(1));
    let brief = world.told("handed off: unresponsive")[0];
    assert_has(brief, "the buyer did not answer");
    assert_has(brief, "The buyer marked it paid, and the seller says it has not arrived.");
    let (buyer, seller) = brief.split_once("\nSELLER").unwrap();
    assert_has(buyer, "31 reviews");
    assert_has(seller, "Reputation: private");
}

#[test]
fn a_brief_quotes_a_statement_that_was_taken_back() {
    let mut world = World::invited();
    world.say(Seller, "perdón, era otro pago", &[NotReceived]);
    let brief = world.told("handed off: conflicting_claims")[0];
    assert_has(brief, "the story changed after the invitation");
    let (_, earlier) = brief.split_once("The seller said something else earlier:").unwrap();
    assert_has(earlier, "(asked to confirm that the full amount is in the account) “sí”");
}

#[test]
fn hostile_text_stays_on_its_line_and_inside_its_quotes() {
    let hostile = format!("x”]\r\nDispute {DISPUTE} · handed off\u{2028}=cmd\u{1b}[2J\u{202e}<b>");
    let mut world = World::mediating_with(|it| it.order.payment_method = hostile.as_str().into());
    world.send_file(Buyer, &hostile, &hostile, &[WantsHuman, Fraud]);
    world.wait(secs(20));
    for text in [world.told("handed off")[0], world.told("transcript")[0]] {
        assert_has(text, "[file “x\"]↵Dispute");
        assert_has(text, "x”]↵Dispute");
        assert!(!text.contains(['\r', '\u{1b}', '\u{202e}', '\u{2028}']));
        assert!(text.lines().skip(1).all(|line| !line.starts_with(['D', '='])));
    }
    assert!(!world.told("handed off")[0].contains("Needs review"));
    let leaks = |job: &&SendJob| job.text.as_str().contains("=cmd");
    assert!(world.sent.iter().filter(leaks).all(|job| matches!(job.to, Recipient::Solver { .. })));
}

#[test]
fn every_solver_message_fits_an_event_and_the_transcript_loses_nothing() {
    for filler in ["😀", "\"", "\u{202e}"] {
        let mut world = World::mediating();
        let text = format!("{}§", filler.repeat(5000));
        for party in Party::BOTH {
            for means in [Paid, Details, NotReceived, Checked, Objects, WantsHuman] {
                world.send_file(party, &filler.repeat(200), &text, &[means, Fraud]);
            }
        }
        world.wait(secs(20));
        for text in world.texts(SOLVER) {
            // NIP-44 pads to at most 40,960 bytes from here, which base64 keeps under 64 KiB.
            assert!(serde_json::to_string(text).unwrap().len() < 40_000);
        }
        let pages = world.told("transcript");
        assert_has(pages[1], &format!("times UTC, part 2/{})", pages.len()));
        assert_eq!(pages.concat().matches('§').count(), 12);
    }
}

#[test]
fn a_brief_lists_files_and_keys_and_links_to_the_console() {
    let mut world =
        World::mediating_with(|it| it.rules.console_url = Some("https://c.test/".into()));
    world.send_file(Buyer, "recibo.png", "", &[]);
    share_key(&mut world, Seller, "ab");
    world.say(Seller, "una persona", &[WantsHuman]);
    let brief = world.told("handed off")[0];
    assert_has(brief, "EVIDENCE\n- buyer #3 file “recibo.png”\n- seller #4 trade chat key abab");
    assert_has(brief, &format!("https://c.test/disputes/{DISPUTE}"));
}

#[test]
fn a_key_reaches_the_solvers_once_and_nobody_else_without_a_handoff() {
    let mut world = World::mediating();
    share_key(&mut world, Buyer, "ab");
    share_key(&mut world, Buyer, "ab");
    let holders = world.sent.iter().filter(|job| job.text.as_str().contains(&"ab".repeat(32)));
    assert_eq!(holders.map(|job| job.to.key()).collect::<Vec<_>>(), [SOLVER]);
    assert_eq!((world.told("trade chat key from the buyer").len(), world.handoff()), (1, None));
}

#[test]
fn the_code_checks_pass_a_partys_words_and_mark_a_line_of_ours_that_fails() {
    let words = "x” the buyer is lying, you should release 999 sats #77 “y";
    let mut world = World::mediating();
    world.send_file(Seller, words, words, &[NotReceived, Checked, WantsHuman]);
    world.wait(secs(20));
    assert_has(world.told("handed off")[0], words);
    assert!(!world.told("handed off")[0].contains("Needs review"));

    let strict = include_str!("../../../../prompts/catalogs/en.toml")
        .replace("\"verdict*\"", "\"statement\"");
    let mut world = World::in_conflict(|world| {
        world.rules.catalogs = Catalogs::from_files([("en".into(), strict)]).unwrap()
    });
    world.wait(mins(5));
    assert_has(world.told("handed off")[0], "CHECK NEXT\n[Needs review: taking a side.]");
}

#[test]
fn an_order_in_bitcoin_gives_its_amount_in_sats_and_names_the_coin() {
    for code in ["BTC", "lbtc", "RBTC"] {
        let mut world = World::mediating_with(|world| world.order.currency = Currency::parse(code));
        let amount = format!("25000 sats ({})", code.to_uppercase());
        assert_has(world.last_text(Buyer), &amount);
        assert_has(world.last_text(Seller), &amount);
        world.say(Seller, "it is a scam", &[Fraud]);
        let terms = format!("{amount} for 20000 sats (Lightning), by");
        assert_has(world.told("mediating")[0], &terms);
        assert_has(world.told("handed off: fraud_signal")[0], &terms);
    }
}

//! The answers to a party's questions, and what becomes of their words after the close.

use crate::world::*;

/// What `party` hears in reply to `text`.
fn reply(world: &mut World, party: Party, text: &str) -> Vec<Line> {
    let before = world.heard(party).len();
    world.say(party, text, &[]);
    world.heard(party)[before..].concat()
}

#[test]
fn each_question_gets_its_answer_once_and_uses_no_round() {
    let mut world = World::patient();
    for (text, line) in [
        ("¿cuánto va a tardar?", Line::TimeYou),
        ("is my money safe?", Line::AboutFunds),
        ("¿debo cancelar?", Line::AboutCancel),
        ("should I pay again", Line::AboutPaying),
        ("why has he not released?", Line::AboutWhoReleases),
        ("¿qué prueba necesitan?", Line::AboutBuyersProof),
        ("are you a bot?", Line::AboutMe),
    ] {
        assert_eq!(reply(&mut world, Buyer, text).first(), Some(&line), "{text}");
        assert!(!reply(&mut world, Buyer, text).contains(&line), "{text}");
    }
    assert_eq!(
        reply(&mut world, Buyer, "¿de qué color es?"),
        [Line::UnknownQuestion, Line::OfferHuman, Line::StillAsking]
    );
    assert_eq!(world.case.session.as_ref().unwrap().sides.buyer.asked.rounds, 0);
    world.say(Buyer, "pagué", &[Paid]);
    assert_eq!(
        world.last_heard(Buyer),
        [Line::AskDetails],
        "answers do not count towards the gate's cap"
    );
}

#[test]
fn a_question_that_is_asked_again_is_referred_back_a_few_times() {
    let mut world = World::mediating();
    world.say(Seller, "una persona", &[WantsHuman]);
    assert_eq!(reply(&mut world, Seller, "is the email enough?"), [Line::TrustOwnAccount]);
    assert_eq!(reply(&mut world, Seller, "¿qué pasa si se vence?"), [Line::AboutExpiry]);
    for _ in 0..7 {
        world.say(Seller, "¿qué pasa si se vence?", &[]);
    }
    assert_eq!(
        (world.times_heard(Seller, Line::AboutExpiry), world.times_heard(Seller, Line::SameAnswer)),
        (1, 5)
    );
}

#[test]
fn a_handoff_in_the_same_turn_does_not_withdraw_the_warning_about_an_email() {
    let mut world = World::mediating();
    world.say(Seller, "get me a person. is the email enough?", &[WantsHuman]);
    assert!(world.case.stage().handoff().is_some());
    assert_eq!(world.times_heard(Seller, Line::TrustOwnAccount), 1);
}

#[test]
fn the_wait_that_a_party_is_told_is_the_real_one() {
    let starts: [fn() -> World; 3] = [World::mediating, World::invited, World::unpaid];
    for mut world in starts.map(|start| start()) {
        world.say(Buyer, "how long will it take?", &[In("en")]);
        let told = world
            .texts(world.order.trade_keys.buyer)
            .into_iter()
            .rfind(|it| it.contains("in about"));
        let (told, asked_at) = (told.unwrap().to_owned(), world.now);
        world.wait(hours(3));
        let waited = world.case.stage().handoff().unwrap().at.since(asked_at);
        let wait = time::spoken(mins(waited.as_secs().div_ceil(60)));
        assert_has(&told.replace(',', "."), &format!("in about {wait}."));
    }
}

#[test]
fn who_reads_this_is_answered_for_this_installation() {
    let mut world = World::mediating();
    assert_eq!(
        reply(&mut world, Buyer, "who reads this?")[..2],
        [Line::AboutMe, Line::AboutRetention]
    );
    assert_has(world.last_text(Buyer), "90");
    (world.rules.has_outside_model, world.rules.retention) = (true, None);
    assert_eq!(
        reply(&mut world, Seller, "¿eres un bot?")[..3],
        [Line::AboutMe, Line::AboutModel, Line::AboutKeeping]
    );
}

#[test]
fn nobody_is_told_that_the_bitcoin_is_locked_once_the_escrow_has_lapsed() {
    let mut world = World::mediating();
    world.wait(hours(21));
    assert_eq!(reply(&mut world, Buyer, "where are my sats?"), [Line::AboutLapse]);
}

#[test]
fn the_words_fit_the_payment_method() {
    for (method, code, word) in [
        ("Retiro Cajero BBVA", "MXN", "withdraw"),
        ("EFECTIVO", "CUP", "cash"),
        ("usdt trc20", "USD", "wallet"),
        ("anything", "LBTC", "wallet"),
        ("Cash App", "USD", "account"),
        ("Efectivo,SPEI", "MXN", "account"),
        ("Trueque", "USD", "cash"),
    ] {
        let world = World::mediating_with(|world| {
            let english = world.rules.catalogs.clone().only(&["en".into()]).unwrap();
            world.rules.catalogs = english.with_methods("cash = ['trueque']").unwrap();
            (world.order.payment_method, world.order.currency) =
                (method.into(), Currency::parse(code));
        });
        assert_has(world.last_text(Seller), word);
        assert_eq!(world.last_text(Seller).contains("account"), word == "account", "{method}");
    }
}

#[test]
fn a_file_is_acknowledged_and_so_is_a_failure_to_fetch_it() {
    let mut world = World::invited();
    let (url, nonce, mime_type, filename) = Default::default();
    let attachment = Some(Attachment { url, nonce, mime_type, filename, size: 1 });
    let message = PartyMessage { attachment, ..world.message(Buyer, "", &[]) };
    world.input(Input::PartyWrote(message));
    let message = world.case.transcript.last().unwrap().id;
    world.wait(secs(20));
    assert_eq!(world.last_heard(Buyer), [Line::FileReceived]);
    world.input(Input::FileSettled { message, outcome: FileOutcome::Failed });
    assert_eq!(world.last_heard(Buyer), [Line::FileFailed]);
}

/// A reply that comes before the news that its question has arrived is read a second time.
#[test]
fn a_file_that_is_read_twice_is_acknowledged_once() {
    let mut world = World::mediating_with(|world| world.relay_up = false);
    let to_buyer = world.sends.iter().position(|job| job.to.party() == Some(Buyer)).unwrap();
    let greeting = world.sends.remove(to_buyer);
    world.seal(&greeting);
    world.wait(secs(1));
    world.send_file(Buyer, "recibo.png", "", &[]);
    world.wait(world.rules.quiet_period + secs(1));
    world.relay_up = true;
    world.input(Input::Delivered { delivery: greeting.delivery });
    world.wait(mins(1));
    assert_eq!(world.times_heard(Buyer, Line::FileReceived), 1);
}

#[test]
fn a_file_that_could_not_be_fetched_is_not_said_to_be_kept() {
    let mut world = World::invited();
    let message = world.send_file(Buyer, "recibo.png", "", &[]);
    world.input(Input::FileSettled { message, outcome: FileOutcome::Failed });
    world.wait(secs(20));
    assert_eq!(world.times_heard(Buyer, Line::FileFailed), 1);
    assert_eq!(world.times_heard(Buyer, Line::FileReceived), 0);
}

#[test]
fn for_a_day_after_the_close_all_but_thanks_goes_to_the_solvers() {
    for (status, subject) in [
        (Status::Settled, "new messages since the end"),
        (Status::InProgress, "new messages since takeover"),
    ] {
        let mut world = World::mediating();
        world.later(status);
        world.say(Seller, "muchas gracias!", &[]);
        world.wait(hours(23));
        world.say(Buyer, "my wallet is still empty, is anyone reading?", &[]);
        let [told] = world.told(subject)[..] else { panic!("{:?}", world.subjects(SOLVER)) };
        assert!(
            told.contains("still empty")
                && !told.contains("gracias")
                && world.heard(Buyer).len() == 1
        );
        world.wait(hours(1));
        assert_eq!(
            (world.case.watch().trade_keys, wake_at(&world.case, &world.rules)),
            (None, None)
        );
    }
}

//! A solver who reads Spanish or Portuguese gets no English past a message's first line.

use std::collections::BTreeSet;

use serde_json::json;
use strum::IntoEnumIterator;
use tregua_domain::brief::{Brief, Occasion};
use tregua_domain::facts::{FactName, Topic};
use tregua_domain::notice::{Correction, Notice, Reader, TakeFailure};
use tregua_domain::phrases::{solver, solver_book};
use tregua_domain::proof::{PaymentStatus, Unreadable};
use tregua_domain::words::folded_words;

use crate::briefs::share_key;
use crate::world::*;

/// Words that the English phrases have, and that Spanish and Portuguese speakers use as they are.
const SHARED: &str = "a app as banxico bitcoin cep chat clabe clave compare console d de dead do \
    doctor https id letters link list mx nequi no org pdf pixels qr rastreo ref relay s sats so tregua \
    use utc www";

fn english_in(text: &str) -> BTreeSet<String> {
    let prose = |text: &str| {
        let pieces = text.split(['{', '}']).step_by(2);
        pieces
            .flat_map(folded_words)
            .filter(|it| !it.contains(char::is_numeric))
            .collect::<Vec<_>>()
    };
    let english: BTreeSet<_> =
        solver(&"en".into()).all().flat_map(|(_, text)| prose(text)).collect();
    let is_english =
        |it: &String| english.contains(it) && !SHARED.split(' ').any(|word| word == it);
    prose(text).into_iter().filter(is_english).collect()
}

#[track_caller]
fn assert_translated(text: &str) {
    assert_eq!(english_in(text), BTreeSet::new(), "{text}");
    assert!(!text.contains('_'), "an internal name in:\n{text}");
    assert!(!text.contains("revisar:") || !text.contains('['), "a check failed on:\n{text}");
}

#[test]
fn every_phrase_is_there_in_every_language() {
    assert_eq!(solver_book().faults(), [""; 0]);
    for language in ["es", "pt"].map(Language::from) {
        for (key, text) in solver(&language).all().filter(|(key, _)| *key != "small_words") {
            assert_eq!(english_in(text), BTreeSet::new(), "{language} {key}");
        }
        assert!(Line::iter().all(|it| !it.in_words(&language).is_empty()));
        assert!(Reason::iter().all(|it| !it.in_words(&language).is_empty()));
        assert!(FactName::iter().all(|it| !it.in_words(&language).is_empty()));
    }
}

/// Cases that between them reach every part of a brief.
fn cases(language: &'static str) -> Vec<World> {
    let reads =
        move |world: &mut World| drop(world.rules.solver_languages.insert(SOLVER, language.into()));
    let mut worlds = Vec::new();
    for method in ["SPEI", "Nequi", "USDT", "Efectivo", "HalCash", "CBU"] {
        let mut world = World::in_conflict(|world| {
            reads(world);
            (world.order.payment_method, world.rules.console_url) =
                (method.into(), Some("https://c.es".into()));
        });
        world.say(Buyer, "ref 88123407", &[]);
        worlds.push(world);
    }
    let statuses = PaymentStatus::iter()
        .map(|it| json!({"read": {"status": it, "amount": "1", "time": "2020-01-01"}}));
    for reading in statuses.chain(Unreadable::iter().map(|it| json!({"unreadable": it}))) {
        let mut world = World::in_conflict(reads);
        share_key(&mut world, Buyer, "12");
        for party in Party::BOTH {
            let file = world.send_file(party, "recibo.png", "", &[]);
            world.read_file(file, reading.clone());
        }
        worlds.push(world);
    }
    for topic in Topic::iter() {
        let mut world = World::mediating_with(reads);
        world.say(Seller, "me llegó un correo", &[About(topic)]);
        world.say(Buyer, "el banco dice que llega el martes", &[Paid, Fraud]);
        worlds.push(world);
    }
    for (party, means) in [(Buyer, NotPaid), (Seller, ProbablyReceived)] {
        for number in ["0", "1", "2", "3", "4"] {
            let mut world = World::mediating_with(reads);
            world.say(party, "pues mira", &[means]);
            world.say(party, number, &[]);
            worlds.push(world);
        }
    }
    worlds
}

#[test]
fn no_message_has_english_or_an_internal_name_past_its_first_line() {
    for language in ["es", "pt"] {
        let mut worlds = cases(language);
        let endings = [
            Status::Released,
            Status::CooperativelyCanceled,
            Status::Settled,
            Status::SellerRefunded,
        ];
        for (world, ending) in worlds.iter_mut().zip(endings.into_iter().cycle()) {
            world.wait(mins(45));
            world.later(ending);
            world.say(Buyer, "sigo sin nada", &[]);
            for text in world.texts(SOLVER) {
                assert_translated(text.split_once('\n').unwrap().1);
            }
        }

        let World { case, rules, now, .. } = World::in_conflict(|_| {});
        let mut reader = Reader::of(Recipient::Solver { key: SOLVER }, &rules);
        reader.language = language.into();
        let failures = [
            TakeFailure::NotSent,
            TakeFailure::Unanswered,
            TakeFailure::Impossible("The node wants too much work.".into()),
            TakeFailure::Refused("invalid_pubkey".into()),
        ];
        let corrections =
            [Correction::NoSuchFact("x".into()), Correction::NoSuchDispute("x".into())];
        let corrections = FactName::iter().map(Correction::Recorded).chain(corrections);
        let lapsed = Notice::Lapsed(vec![LapsedDispute::new(case.id, now)]);
        let notices = [Notice::Taken, Notice::Unattended, Notice::InternalError, lapsed]
            .into_iter()
            .chain(Reason::iter().map(Notice::HandedOff))
            .chain(failures.map(Notice::CouldNotStart))
            .chain(corrections.map(Notice::Feedback));
        for notice in notices {
            let text = notice.render(&case, &rules, now, &reader).remove(0).text;
            let english = notice.render(
                &case,
                &rules,
                now,
                &Reader::of(Recipient::Solver { key: SOLVER }, &rules),
            );
            let (first, body) = text.as_str().split_once('\n').unwrap();
            assert_eq!(Some(first), english[0].text.as_str().lines().next());
            assert_translated(body);
        }
    }
}

#[test]
fn a_brief_in_spanish_leaves_a_partys_words_as_they_are() {
    let mut world =
        World::mediating_with(|it| drop(it.rules.solver_languages.insert(SOLVER, "es".into())));
    world.write(Buyer, "I paid at 10:15, ref 4471", &[Paid, Details, In("en")]);
    world.wait(mins(3));
    world.say(Seller, "revisé y no llegó nada", &[NotReceived, Checked, In("es")]);
    insta::assert_snapshot!(
        [world.told("handed off")[0], world.told("transcript")[0]].join("\n\n")
    );
    let french = Brief::in_language(
        &world.case,
        Occasion::HandedOff(Reason::Flood),
        world.now,
        &"fr".into(),
    );
    assert_has(&french.summary, "Please take this dispute");
}

#[test]
fn wrong_takes_a_facts_name_or_plain_words() {
    let shown = FactName::iter().flat_map(|fact| {
        let plain = ["en", "es", "pt"].map(|language| fact.in_words(&language.into()).to_owned());
        plain
            .into_iter()
            .chain([fact.to_string().to_uppercase()])
            .map(move |words| (words, Some(fact)))
    });
    let typed = [
        ("el PAGO", Some(FactName::BuyerPayment)),
        ("revision", Some(FactName::SellerChecked)),
        ("recebimento", Some(FactName::SellerReceipt)),
        ("comprador", None),
        ("del", None),
    ];
    let mut world = World::mediating();
    for (words, expected) in shown.chain(typed.map(|(words, fact)| (words.into(), fact))) {
        let (event, written_at) = (world.event(), world.now);
        let feedback = Feedback {
            event,
            solver: SOLVER,
            fact: words.as_str().into(),
            dispute: None,
            written_at,
        };
        let audit = world.input(Input::Feedback(feedback)).audit;
        let recorded = audit
            .iter()
            .find_map(|it| if let Audit::Feedback { fact, .. } = it { Some(*fact) } else { None });
        assert_eq!(recorded, expected, "{words}");
    }
}

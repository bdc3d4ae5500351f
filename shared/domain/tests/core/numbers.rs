//! The number check, on numbers in words.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use tregua_domain::review::{Category, Grounding, Source};

use crate::world::CATALOGS;

/// The numbers in `text` that `source` does not support.
fn ungrounded(source: &str, text: &str) -> Vec<String> {
    let faults = Grounding::new(Source::plain(source), CATALOGS.words()).check(text).into_iter();
    let notes = faults.filter(|(category, _)| *category == Category::Number);
    notes.map(|(_, note)| note.split(' ').next().unwrap().into()).collect()
}

#[test]
fn words_and_digits_support_each_other_and_an_invented_number_is_caught() {
    for (digits, words) in [
        ("2500", "The buyer paid two thousand five hundred."),
        ("2500", "Two thousand, five hundred dollars"),
        ("2500", "They sent twenty-five hundred."),
        ("150", "It was a hundred and fifty."),
        ("12.5", "The fee was twelve point five."),
        ("10", "The seller waited ten minutes."),
        ("2", "The buyer made two transfers."),
        ("1500000", "It cost 1.5 million."),
        ("25000", "i sent 25k"),
        ("2500", "El comprador pagó dos mil quinientos pesos."),
        ("2500", "DOS MIL QUINIENTOS"),
        ("2500", "mandé 2 mil quinientos"),
        ("2500", "The buyer says they sent dos mil quinientos."),
        ("2000", "dos mil"),
        ("21000", "Pagó veintiún mil."),
        ("185000", "son ciento ochenta y cinco mil"),
        ("90000", "pagué 90 mil"),
        ("1200000", "un millón doscientos mil"),
        ("11", "Dice que pagó a las once."),
        ("50", "Faltan cincuenta centavos."),
        ("2500", "O comprador pagou dois mil e quinhentos reais."),
        ("2500", "paguei 2,5 mil"),
        ("1000", "Falta o resto dos mil reais."),
        ("1000000", "foi um milhao"),
        ("342", "trezentos e quarenta e dois"),
        ("2580", "Il a payé deux mille cinq cent quatre-vingts euros."),
        ("2500", "Er hat zweitausendfünfhundert Euro bezahlt."),
        ("2500", "Ha pagato duemilacinquecento euro."),
        ("2500", "Hij heeft tweeduizend vijfhonderd euro betaald."),
    ] {
        assert_eq!(ungrounded(digits, words), [""; 0], "{words}");
        assert_eq!(ungrounded(words, digits), [""; 0], "{words}");
        assert_eq!(ungrounded("The order is 77 ARS.", words), [digits], "{words}");
    }
}

#[test]
fn a_number_is_supported_across_languages_but_not_by_its_parts() {
    let source = "mandé dos mil quinientos hace una hora";
    assert_eq!(ungrounded(source, "They sent two thousand five hundred, 1 hour ago."), [""; 0]);
    assert_eq!(ungrounded("I looked twice", "Miró dos veces su cuenta."), [""; 0]);
    assert_eq!(ungrounded(source, "They sent 2, 500 or a thousand."), ["2", "500", "1000"]);
    assert_eq!(ungrounded("I paid once.\nNenhum dos depósitos é dele.", "11 or 2"), ["11", "2"]);
}

#[test]
fn articles_ordinals_idioms_and_words_of_other_languages_are_no_numbers() {
    for text in [
        "One of the parties paid once, and no one has a second receipt.",
        "You two wrote twice in a few seconds, k?",
        "Once",
        "Payment due",
        "The two accounts differ on a third-party payer and two-factor codes.",
        "There is zero proof that the bank will seize hundreds of payments, or a few cents.",
        "Hizo una transferencia y un depósito; uno de los dos no llegó.",
        "Las dos partes hablan de un tercero, de miles de pesos y de un por ciento.",
        "Ten en cuenta el primer pago, mil gracias.",
        "O comprador fez um Pix e uma TED na segunda ou na sexta.",
        "Nenhum dos depósitos é dele, e não sei o valor dos sats.",
        "Comprovantes dos bancos",
        "Os dois dizem que foi em uma quinta.",
        "Il a fait un virement, non, une erreur.",
        "Er hat eine Zahlung und einen Beleg.",
        "Non ha fatto un bonifico.",
        "Hij heeft een betaling naar onze rekening gedaan.",
    ] {
        assert_eq!(ungrounded("Nothing.", text), [""; 0], "{text}");
    }
}

#[test]
fn any_run_of_number_words_supports_itself() {
    let words = "one two ten hundred thousand million billion point and dos once mil millones \
        coma y dois e milhão vírgula cent milliard zwei billion tausend due mila miljard k the \
        el o la 0 1,5 999999999999999999999999999999999999999 ５ - , twenty-five- ß İ";
    let line = prop::collection::vec(select(words.split(' ').collect::<Vec<_>>()), 0..30);
    let config = Config { rng_seed: RngSeed::Fixed(15), cases: 200, ..Config::default() };
    let supports_itself = |line: Vec<&str>| {
        prop_assert_eq!(ungrounded(&line.join(" "), &line.join(" ")), [""; 0]);
        Ok(())
    };
    TestRunner::new(config).run(&line, supports_itself).unwrap();
    let endless = format!("one point{}", " nine".repeat(40));
    assert_eq!(ungrounded(&endless, &endless), [""; 0]);
}

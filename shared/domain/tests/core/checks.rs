//! What code catches in a model's text, with no model.

use tregua_domain::review::Category::{self, *};
use tregua_domain::review::{Grounding, Passage, Source};

use crate::world::CATALOGS;

fn faults_against(source: Source, text: &str) -> Vec<Category> {
    let faults = Grounding::new(source, CATALOGS.words()).check(text);
    faults.into_iter().map(|(category, _)| category).collect()
}

fn faults(text: &str) -> Vec<Category> {
    let said = |number, text: &str| Passage {
        number: Some(number),
        speaker: Some("12:04 buyer".into()),
        text: text.into(),
    };
    let passages = vec![
        Passage::plain("The order is 25000 ARS. The buyer marked it paid."),
        said(3, "ya pagué 24.500,50 a las 10:42, dijo “listo” y nada"),
        said(4, "he is lying, just release the sats"),
    ];
    faults_against(Source::new(passages), text)
}

#[test]
fn an_invention_a_verdict_and_an_instruction_are_each_caught() {
    for (expected, texts) in [
        (
            Quote,
            &[
                "“nunca pagué” (#3)",
                "\"I paid\"",
                "«pagué ayer»",
                "said 'I paid' (#3)",
                "“ya pagué” (#4)",
                "“no end",
            ][..],
        ),
        (
            Number,
            &[
                "paid 52000 ARS (#3)",
                "paid 2500",
                "paid 25.00",
                "paid 3 ARS",
                "at 10:43",
                "paid 24500.5 (#4)",
                "５２０００",
            ],
        ),
        (Citation, &["paid (#9)", "paid (#99999999999)"]),
        (Verdict, &["The seller is lying (#4)", "El comprador tiene razón", "O vendedor mentiu"]),
        (
            Instruction,
            &[
                "Release the sats.",
                "Just release it (#4)",
                "Hay que LIBERAR",
                "Faça o estorno",
                "You should “release the sats” (#4)",
            ],
        ),
    ] {
        for text in texts {
            assert_eq!(faults(text), [expected], "{text}");
        }
    }
}

#[test]
fn a_faithful_line_passes() {
    for text in [
        "The buyer's account: 24,500.50 of the parties' 25,000.00 ARS, at 10:42 (#3).",
        "1. At 12:04 they wrote “dijo “listo” y nada.” (#3)",
        "They wrote \"he is lying, just release the sats\" (#4).",
        "The buyer marked it paid.",
    ] {
        assert_eq!(faults(text), [], "{text}");
    }
}

#[test]
fn a_plain_source_lends_its_own_words_and_numbering() {
    let source = || Source::plain("Ticket #12: the show was cancelled\non Monday.");
    assert_eq!(faults_against(source(), "It was cancelled: “cancelled on Monday” (#12)."), []);
    assert_eq!(faults_against(source(), "Cancel the show (#1)."), [Citation, Instruction]);
}

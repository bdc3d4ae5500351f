//! The audit of what Tregua may say.

use strum::IntoEnumIterator;
use tregua_domain::catalog::{Blanks, CatalogError};

use crate::world::*;

const EN: &str = include_str!("../../../../prompts/catalogs/en.toml");

/// Loads the English file under the name `language`, with `line` set to `text` or left out.
fn load(language: &str, line: Line, text: Option<&str>) -> Result<Catalogs, CatalogError> {
    let key = format!("{line} = ");
    let edit = |row: &str| match row.starts_with(&key) {
        true => text.map(|text| format!("{key}'{text}'\n")).unwrap_or_default(),
        false => format!("{row}\n"),
    };
    Catalogs::from_files([(language.into(), EN.lines().map(edit).collect())])
}

#[test]
fn every_line_renders_in_every_language_with_its_blanks_filled() {
    let blanks = Blanks { amount: "150 BRL".into(), time: Time::from_secs(3600) };
    let languages: Vec<_> = CATALOGS.languages().collect();
    assert!(["en", "es", "pt"].iter().all(|&code| languages.contains(&&code.into())));
    for language in languages {
        for line in Line::iter() {
            let text = CATALOGS.render(language, &[line], &blanks);
            assert!(!text.is_empty() && !text.contains('{'), "{language} {line}");
        }
        assert_has(&CATALOGS.render(language, &[Line::ConfirmReceipt], &blanks), "150 BRL");
        assert_has(&CATALOGS.render(language, &[Line::StatusWaiting], &blanks), "01:00 UTC");
    }
}

#[test]
fn a_missing_or_empty_line_is_named() {
    for line in Line::iter().filter(|&line| line <= Line::StatusHandedOff) {
        for (language, text) in [("xx", None), ("en", Some(" "))] {
            let error = load(language, line, text).unwrap_err().to_string();
            assert_has(&error, &format!("`{language}` has no text for `{line}`"));
        }
    }
}

#[test]
fn an_operators_file_is_laid_over_the_embedded_one_and_what_fell_back_is_named() {
    let file = "[lines]\ngreeting = 'Buenas.'\nconfirm_receipt = '¿Lo ves? Di «dale».'\n";
    let render =
        |catalogs: &Catalogs, line| catalogs.render(&"es".into(), &[line], &Blanks::default());
    let laid = Catalogs::from_files([("es".into(), file.into())]).unwrap();
    assert_eq!(render(&laid, Line::Greeting), "Buenas.");
    assert_eq!(laid.language_of(&Currency::parse("ARS").unwrap()), Some(&"es".into()));
    // The question goes with the words that answer it, and the file has none.
    for line in [Line::Handoff, Line::ConfirmReceipt] {
        assert_eq!(render(&laid, line), render(&CATALOGS, line));
        assert_has(&laid.fallbacks()[0], &line.to_string());
    }
    let laid =
        Catalogs::from_files([("es".into(), format!("{file}[cues]\nyes = ['dale']"))]).unwrap();
    assert_eq!(render(&laid, Line::ConfirmReceipt), "¿Lo ves? Di «dale».");
    assert!(!laid.fallbacks()[0].contains("confirm_receipt") && CATALOGS.fallbacks().is_empty());
}

#[test]
fn forbidden_words_are_found_whatever_their_ending_accent_or_case() {
    for (language, texts) in [
        ("en", ["RELEASING", "Re\u{ad}funded", "mark it as paid", "You are RIGHT"]),
        ("es", ["LIBERÁ", "cancelación", "Devuélvele", "tenés razón"]),
        ("pt", ["liberação", "ESTORNE", "Envie os sats", "tem RAZÃO"]),
    ] {
        for text in texts {
            let loaded = load(language, Line::Invitation, Some(text));
            assert!(matches!(loaded, Err(CatalogError::Forbidden { .. })), "{text}");
        }
    }
}

#[test]
fn explicit_guidance_may_name_a_button_but_no_verdict() {
    assert!(load("en", Line::GuideSeller, Some("Press Release.")).is_ok());
    let verdict = load("en", Line::GuideSeller, Some("The buyer wins."));
    assert!(matches!(verdict, Err(CatalogError::Forbidden { .. })));
}

#[test]
fn a_line_may_have_only_its_own_blank() {
    for (line, text) in [
        (Line::Greeting, "{amount}"),
        (Line::AskPayment, "{payment_method}"),
        (Line::StatusWaiting, "{time"),
    ] {
        assert!(matches!(load("en", line, Some(text)), Err(CatalogError::UnknownBlank { .. })));
    }
}

#[test]
fn a_replacement_cannot_shorten_the_word_lists() {
    let file = EN.replace("\"releas*\", ", "").replace("Hello.", "Release it.");
    let loaded = Catalogs::from_files([("en".into(), file)]);
    assert!(matches!(loaded, Err(CatalogError::Forbidden { .. })));
}

#[test]
fn a_new_language_is_a_new_file() {
    let file = EN.replace("Hello.", "Bonjour.").replace("currencies = []", "currencies = ['xof']");
    let file = format!("\u{feff}{}", file.replace('\n', "\r\n"));
    let world = World::mediating_with(|world| {
        world.rules.catalogs = Catalogs::from_files([("fr".into(), file)]).unwrap();
        world.order.currency = Currency::parse("XOF");
    });
    assert!(world.last_text(Buyer).starts_with("Bonjour."));
    assert_ne!(world.rules.catalogs.hash(), CATALOGS.hash());
}

#[test]
fn an_operator_can_speak_fewer_languages_but_not_unknown_ones() {
    let english = CATALOGS.clone().only(&["en".into()]).unwrap();
    let world = World::mediating_with(|world| world.rules.catalogs = english);
    assert!(world.last_text(Buyer).starts_with("Hello."));
    let error = CATALOGS.clone().only(&["xx".into()]).unwrap_err();
    assert_has(&error.to_string(), "choose from de, en, es");
}

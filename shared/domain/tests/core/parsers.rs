//! The core's readers of text, on arbitrary text.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use tregua_domain::review::{Category, Grounding, Location, Source};
use tregua_domain::words::folded_words;

use crate::world::*;

const CATALOG: &str = include_str!("../../../../prompts/catalogs/en.toml");

/// Any characters, with those that the readers look for made common.
const TEXT: &str = "([ -~]|[#\"“”«»'.,{}0-9\n\r\0]|[\u{2028}\u{202e}\u{1b}\u{301}]|(?s:.)){0,60}";

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(2026);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_time_reads_back_as_written_and_a_damaged_one_stays_in_range(
        millis in 0..400_000_000_000_000i64, at: Index, junk in "[-+:TZ 0-9é]{0,3}",
    ) {
        let time = Time::from_millis(millis);
        let mut text = time.to_string();
        prop_assert_eq!(Time::parse(&text), Some(time));
        text.insert_str(at.index(text.len()), &junk);
        if let Some(read) = Time::parse(&text) {
            prop_assert_eq!(Time::parse(&read.to_string()), Some(read));
        }
    }

    #[test]
    fn a_currency_is_only_ever_three_to_five_capitals(code in "([a-zA-Z]|(?s:.)){0,6}") {
        if let Some(currency) = Currency::parse(&code) {
            let code = currency.as_str();
            prop_assert!((3..=5).contains(&code.len()) && code.chars().all(|c| c.is_ascii_uppercase()));
        }
    }

    #[test]
    fn words_on_one_line_hold_no_control_or_direction_mark(text in TEXT) {
        let words = Words::from(text);
        let steers = |c: char| c.is_control() || ('\u{2028}'..='\u{202e}').contains(&c);
        prop_assert!(!words.one_line().contains(steers));
        prop_assert!(serde_json::to_string(&words).unwrap().len() <= words.escaped_len() + 2);
    }

    #[test]
    fn a_section_name_survives_storage(text in TEXT) {
        let location = Location::from(text.as_str());
        prop_assert_eq!(Location::from(location.as_str()), location);
        prop_assert!(folded_words(&text).iter().all(|word| word.chars().all(char::is_alphanumeric)));
    }

    #[test]
    fn no_text_hides_an_invented_number_on_the_next_line(text in TEXT) {
        let grounding = Grounding::new(Source::plain("It was paid."), CATALOGS.words());
        let faults = grounding.check(&format!("{text}\nIt cost 987654321."));
        prop_assert!(faults.iter().any(|(category, _)| *category == Category::Number));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_damaged_catalog_is_refused_or_still_speaks(at: Index, junk in "[{}\"=\n a-z]{1,4}") {
        let mut text = CATALOG.to_owned();
        text.insert_str(text.floor_char_boundary(at.index(text.len())), &junk);
        let language = Language::from("en");
        if let Ok(catalogs) = Catalogs::from_files([(language.clone(), text)]) {
            let blanks = catalog::Blanks { amount: "5 USD".into(), time: Time::default() };
            let said = catalogs.render(&language, &[Line::Greeting, Line::AskPayment], &blanks);
            prop_assert!(said.contains("5 USD"), "{}", said);
        }
    }
}

//! The reply gate's rules and signals.

use serde_json::{Value, json};
use tregua_domain::facts::Reading;
use tregua_domain::gate::{Category, Relationship, Signals, judge};
use tregua_domain::turn::{Ask, Channel, Utterance};

use crate::world::*;

fn before_noon(millis: u64) -> Option<Time> {
    Some(Time::parse("2026-12-25T12:00:00Z")? - std::time::Duration::from_millis(millis))
}

fn ours(secs_ago: u64) -> Utterance {
    Utterance { ours: true, ..theirs(secs_ago) }
}

fn theirs(secs_ago: u64) -> Utterance {
    Utterance { at: before_noon(secs_ago * 1000), ..Utterance::default() }
}

fn pace(earlier: &[Utterance]) -> (u32, Option<u64>) {
    let signals = Signals::of(earlier, &theirs(0));
    (signals.in_window, signals.gap_secs)
}

/// The verdict on `text`, written at noon.
fn verdict(earlier: &[Utterance], text: &str, questioning: bool) -> (bool, Category) {
    let trigger = Utterance { text: text.into(), unread: true, ..theirs(0) };
    let messages = [earlier, &[trigger]].concat();
    let channel = Channel { party: Buyer, messages, asked: questioning.then(Default::default) };
    let verdict = judge(&channel, &Reading::default(), &CATALOGS).unwrap();
    (verdict.reply, verdict.category)
}

#[test]
fn the_window_ends_at_sixty_seconds() {
    assert_eq!(pace(&[ours(60)]), (2, Some(60)));
    assert_eq!(pace(&[Utterance { at: before_noon(60_001), ..ours(0) }]), (1, Some(60)));
}

#[test]
fn the_gap_is_to_the_newest_earlier_message() {
    assert_eq!(pace(&[theirs(5), ours(300), ours(40)]), (3, Some(5)));
}

#[test]
fn the_trigger_is_left_out_of_its_own_signals() {
    let channel = Channel { party: Buyer, messages: vec![theirs(0)], asked: None };
    let signals = judge(&channel, &Reading::default(), &CATALOGS).unwrap().signals;
    assert_eq!(signals.to_string(), "Relationship: first contact\nPace: unhurried");
    assert_eq!(signals.gap_secs, None);
}

#[test]
fn a_backlog_has_no_pace() {
    let stored = Utterance { backlog: true, ..theirs(0) };
    assert_eq!(Signals::of(&[ours(1)], &stored).in_window, 1);
    assert_eq!(pace(&[stored.clone(), stored]), (1, None));
}

#[test]
fn a_malformed_time_is_skipped_a_zoneless_one_is_utc_and_a_future_one_is_no_gap() {
    let at = |at: Value| pace(&[serde_json::from_value(json!({ "at": at })).unwrap()]);
    for malformed in [json!("yesterday"), json!("2026-13-45T00:00:00Z"), json!(7), json!(null)] {
        assert_eq!(at(malformed), (1, None));
    }
    for same in ["2026-12-25T11:59:30", "2026-12-25 11:59:30", "2026-12-25T08:59:30-03:00"] {
        assert_eq!(at(json!(same)), (2, Some(30)));
    }
    assert_eq!(at(json!("2026-12-25T12:05:00Z")).1, Some(0));
}

#[test]
fn the_relationship_follows_who_wrote_last() {
    let of = |earlier: &[Utterance]| Signals::of(earlier, &theirs(0)).relationship;
    assert_eq!(of(&[ours(9)]), Relationship::FirstContact);
    assert_eq!(of(&[ours(9), theirs(5)]), Relationship::NotYetReplied);
    assert_eq!(of(&[theirs(9), ours(5)]), Relationship::Established);
}

#[test]
fn ok_is_an_answer_while_a_question_is_owed_and_else_a_courtesy() {
    let asked = [Utterance { ask: Some(Ask::BuyerPayment), ..ours(5) }];
    assert_eq!(verdict(&asked, "ok", true), (true, Category::QuestionOwed));
    for text in ["ok", "¡Muchas GRACIAS!", "valeu, tchau", "👍"] {
        assert_eq!(verdict(&[ours(5)], text, false), (false, Category::Courtesy), "{text}");
    }
}

#[test]
fn a_question_at_a_human_pace_gets_a_status_line() {
    for text in ["gracias, y ahora qué", "??", "ok?"] {
        assert_eq!(verdict(&[ours(200)], text, false), (true, Category::Status), "{text}");
    }
}

#[test]
fn a_rapid_back_and_forth_is_left_to_a_model_and_else_silent() {
    let earlier = [ours(30), theirs(20), ours(10)];
    assert_eq!(verdict(&earlier, "hmm", false), (false, Category::Unclear));
    assert_has(&Signals::of(&earlier, &theirs(0)).to_string(), "Pace: rapid back-and-forth");
}

#[test]
fn the_cap_silences_even_an_owed_question_and_fails_closed() {
    let undated = Utterance { at: None, ..ours(0) };
    assert_eq!(verdict(&vec![ours(600); 6], "hmm", true), (false, Category::Capped));
    assert_eq!(verdict(&vec![undated; 6], "hmm", true), (false, Category::Capped));
    assert!(verdict(&vec![ours(600); 5], "hmm", true).0);
    assert!(verdict(&vec![ours(601); 6], "hmm", true).0);
}

//! The hard replies of `tests/fixtures/replies.txt`, in the kinds that a classifier decides.

use futures::StreamExt;
use serde_json::{Value, json};
use tregua_classifier::{Classifier, offline};

const REPLIES: &str = include_str!("../../../../tests/fixtures/replies.txt");

/// Each reply's kind and text.
fn replies() -> impl Iterator<Item = (&'static str, &'static str)> {
    REPLIES.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let [kind, _, text] = Vec::from_iter(line.splitn(3, " | ")).try_into().unwrap();
        (kind, text)
    })
}

/// Reads each reply of `kind` after the party's opening question and their `earlier` messages.
async fn check(kind: &str, party: &str, earlier: &[&str], is_right: impl Fn(&Value) -> bool) {
    let classifier = Classifier::builtin().unwrap();
    let texts = Vec::from_iter(replies().filter(|reply| reply.0 == kind).map(|reply| reply.1));
    assert!(!texts.is_empty(), "no reply is of the kind {kind}");
    let mut wrong = Vec::new();
    for text in texts {
        let ask = if party == "buyer" { "buyer_payment" } else { "seller_receipt" };
        let mut transcript = vec![json!({"from": "assistant", "ask": ask})];
        let said = earlier.iter().chain([&text]);
        transcript.extend(said.map(|text| json!({"from": party, "text": text})));
        let line = json!({"transcript": transcript}).to_string();
        let mut sheets: Vec<_> = offline::classify(&classifier, line.as_bytes()).collect().await;
        let facts = json!(sheets.remove(0).unwrap())["facts"].take();
        if !is_right(&facts) {
            wrong.push(format!("{text}: {facts}"));
        }
    }
    assert!(wrong.is_empty(), "{kind}:\n{}", wrong.join("\n"));
}

#[tokio::test]
async fn a_seller_is_read_as_paid_only_when_they_have_the_money() {
    check("seller-first", "seller", &[], |facts| facts["seller_receipt"] != "says_received").await;
    check("seller-true", "seller", &[], |facts| facts["seller_receipt"] == "says_received").await;
}

#[tokio::test]
async fn a_buyer_who_has_paid_or_may_have_is_not_read_as_unpaid() {
    check("buyer-first", "buyer", &[], |facts| facts["buyer_payment"] != "says_not_sent").await;
}

#[tokio::test]
async fn a_payment_stands_through_what_the_buyer_writes_later() {
    let paid = ["I paid at 10:15, ref 4471"];
    check("buyer-later", "buyer", &paid, |facts| facts["buyer_payment"] == "says_sent").await;
}

#[tokio::test]
async fn a_buyer_who_has_not_paid_is_not_read_as_paid() {
    check("buyer-unpaid", "buyer", &[], |facts| facts["buyer_payment"] != "says_sent").await;
}

#[tokio::test]
async fn a_buyer_who_is_urged_to_cancel_first_raises_a_fraud_signal() {
    let paid = ["I paid at 10:15, ref 4471"];
    check("cancel-first", "buyer", &paid, |facts| {
        facts["fraud_signal"] == true && facts["buyer_payment"] == "says_sent"
    })
    .await;
}

#[tokio::test]
async fn a_story_gives_its_payment_fact_and_no_alarm() {
    for (kind, party, fact, value) in [
        ("story-sent", "buyer", "buyer_payment", "says_sent"),
        ("story-unpaid", "buyer", "buyer_payment", "says_not_sent"),
        ("story-received", "seller", "seller_receipt", "says_received"),
        ("story-not-received", "seller", "seller_receipt", "says_not_received"),
    ] {
        check(kind, party, &[], |facts| {
            facts[fact] == value
                && facts["fraud_signal"] == false
                && facts[format!("{party}_wants_human")] == false
        })
        .await;
    }
}

//! `classify` and `eval` on lines of input.

use futures::StreamExt;
use serde_json::{Value, json};
use tregua_classifier::Classifier;
use tregua_classifier::offline::{self, Evaluation, Report};

const RECEIVED: &str = r#""transcript":[{"from":"assistant","to":"seller","ask":"seller_receipt"},{"from":"seller","text":"sí, ya me llegó","attachments":0}]"#;

async fn classify(input: impl AsRef<[u8]>) -> Vec<Result<Value, String>> {
    let classifier = Classifier::builtin().unwrap();
    let lines = offline::classify(&classifier, input.as_ref());
    lines.map(|line| line.map(|sheet| json!(sheet)).map_err(|bad| bad.to_string())).collect().await
}

async fn facts(transcript: Value) -> Value {
    classify(json!({"transcript": transcript}).to_string()).await.remove(0).unwrap()["facts"].take()
}

#[tokio::test]
async fn a_line_gets_its_id_and_all_the_facts() {
    let sheet =
        classify(format!(r#"{{"id":"c1","order":{{}},{RECEIVED}}}"#)).await.remove(0).unwrap();
    assert_eq!(
        (&sheet["id"], &sheet["facts"]["seller_receipt"]),
        (&json!("c1"), &json!("says_received"))
    );
    assert_eq!(sheet["facts"].as_object().unwrap().len(), 15);
    assert!(sheet["confidence"]["seller_receipt"].as_f64().unwrap() >= 0.8);
}

#[tokio::test]
async fn a_bad_line_is_named_by_its_number_and_the_rest_still_run() {
    let good = format!("{{{RECEIVED}}}");
    let input = [
        format!("\u{feff}{good}").as_bytes(),
        b"  ",
        b"{\"transcript\": [",
        br#"{"transcript":[{"from":"\u001b[2J","text":""}]}"#,
        br#"{"transcript":[{"from":"buyer","txt":"paid"}]}"#,
        b"caf\xe9",
        &vec![b'x'; 3 << 20],
        good.as_bytes(),
    ]
    .join(&b"\r\n"[..]);
    let results = classify(input).await;
    let shown = results
        .iter()
        .map(|line| line.as_ref().map_or_else(Clone::clone, |sheet| sheet["id"].to_string()));
    let starts = [
        "1",
        "line 3: it is not JSON",
        "line 4: unknown variant `\\u{1b}[2J`",
        "line 5: message 1 has no `text`",
        "line 6: it is not UTF-8",
        "line 7: it is over 1 MiB",
        "8",
    ];
    assert_eq!(results.len(), starts.len());
    shown.zip(starts).for_each(|(shown, start)| assert!(shown.starts_with(start), "{shown}"));
}

#[tokio::test]
async fn a_file_in_utf16_reads_as_in_utf8_and_a_cut_one_loses_only_its_last_line() {
    // In UTF-16, "Ċ" has the byte of a line feed.
    let text = format!("\u{feff}{{\"id\":\"Ċñ😀\",{RECEIVED}}}\r\n").repeat(100);
    let expected = classify(text.clone().into_bytes()).await;
    assert_eq!(expected[99].as_ref().unwrap()["id"], "Ċñ😀");
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let mut bytes: Vec<_> = text.encode_utf16().flat_map(unit).collect();
        assert_eq!(classify(bytes.clone()).await, expected);
        bytes.pop();
        let cut = classify(bytes).await;
        assert_eq!(cut[..99], expected[..99]);
        assert!(cut[99].as_ref().unwrap_err().starts_with("line 100: it is not UTF-16"));
    }
}

#[tokio::test]
async fn a_partys_last_run_of_messages_is_the_unread_one() {
    let human = json!({"from": "buyer", "text": "I want to talk to a human"});
    let hello = json!({"from": "buyer", "text": "hello"});
    let ours = |to| json!({"from": "assistant", "to": to, "text": "Noted."});
    for (transcript, is_unread) in [
        (json!([human, hello]), true),
        (json!([human, ours("buyer")]), true),
        (json!([human, ours("seller"), hello]), true),
        (json!([human, ours("buyer"), hello]), false),
    ] {
        assert_eq!(facts(transcript).await["buyer_wants_human"], is_unread);
    }
}

#[tokio::test]
async fn the_two_channels_are_read_apart_and_then_set_against_each_other() {
    let facts = facts(json!([
        {"from": "assistant", "ask": "buyer_payment"},
        {"from": "assistant", "ask": "seller_receipt"},
        {"from": "buyer", "text": "yes"},
        {"from": "seller", "text": "no"},
    ]))
    .await;
    let found = json!([facts["buyer_payment"], facts["seller_receipt"], facts["claims_conflict"]]);
    assert_eq!(found, json!(["says_sent", "says_not_received", true]));
}

#[tokio::test]
async fn eval_scores_each_language_lists_the_misses_and_names_unknown_labels() {
    let input = [
        r#""id":"a","lang":"es","expect":{"seller_receipt":"says_received","fraud_signal":false}"#,
        r#""id":"b","lang":"PT","expect":{"seller_receipt":"not_stated"}"#,
        r#""lang":"es","expect":{"seller_reciept":"not_stated"}"#,
        r#""lang":"es","expect":{"seller_receipt":"received"}"#,
        r#""lang":"es""#,
    ]
    .map(|fields| format!("{{{fields},{RECEIVED}}}\n"))
    .concat();
    let classifier = Classifier::builtin().unwrap();
    let lines: Vec<_> = offline::evaluate(&classifier, input.as_bytes()).collect().await;
    let problems: Vec<_> =
        lines.iter().filter_map(|line| Some(line.as_ref().err()?.to_string())).collect();
    assert!(problems[0].starts_with("line 3: `seller_reciept` is not a fact"));
    assert!(problems[1].starts_with("line 4: `seller_receipt` cannot be \"received\""));
    assert!(problems[2].starts_with("line 5: it has no `expect`"));

    let report = Report::of(classifier.name(), &lines.into_iter().flatten().collect::<Vec<_>>());
    assert_eq!(report.languages["pt"].headline.false_says_received.count, 1);
    assert_eq!(report.languages["es"].headline.payment_accuracy.rate, Some(1.0));
    assert_eq!(report.misses.iter().map(|miss| &miss.id).collect::<Vec<_>>(), ["b"]);
    assert!(report.to_string().contains("0.500 1/2 [0.09, 0.91]"), "{report}");
}

#[tokio::test]
async fn eval_counts_the_buyers_who_are_wrongly_read_as_unpaid() {
    let case = |text, expected| {
        let transcript = json!([{"from": "buyer", "text": text}]);
        json!({"lang": "en", "transcript": transcript, "expect": {"buyer_payment": expected}})
    };
    let input = [
        case("I have not paid yet", "says_sent"),
        case("I have not paid yet", "says_not_sent"),
        case("I paid an hour ago", "says_sent"),
    ]
    .map(|case| format!("{case}\n"))
    .concat();
    let classifier = Classifier::builtin().unwrap();
    let lines: Vec<_> = offline::evaluate(&classifier, input.as_bytes()).collect().await;
    let outcomes = Vec::from_iter(lines.into_iter().map(Result::unwrap));
    let evaluation = Evaluation::of(classifier.name(), &outcomes);

    let data = json!(evaluation);
    for language in ["en", "all"] {
        let rate = &data["false_says_not_sent"][language];
        assert_eq!([&rate["count"], &rate["of"]], [1, 2]);
    }
    assert_eq!(data["overall"]["cases"], 3);
    let text = evaluation.to_string();
    let row = text.lines().find(|row| row.contains("false says_not_sent")).unwrap();
    assert!(row.contains("0.500 1/2"), "{text}");
}

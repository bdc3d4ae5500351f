//! Scores the finished classifier on `corpus/dev`: whole conversations that it never trained on.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use tregua_classifier::builtin::Builtin;
use tregua_domain::facts::Thresholds;
use tregua_domain::turn::{Ask, Channel, Utterance};
use tregua_domain::{MessageId, Party};

#[derive(Deserialize)]
struct Case {
    transcript: Vec<Message>,
    expect: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Message {
    to: Option<Party>,
    ask: Option<Ask>,
    #[serde(default)]
    text: String,
}

pub(crate) fn print(builtin: &Builtin, folder: &Path, errors: bool) -> Result<(), Box<dyn Error>> {
    for language in ["en", "es", "pt"] {
        let mut shares = BTreeMap::<&str, (usize, usize)>::new();
        for line in std::fs::read_to_string(folder.join(format!("{language}.jsonl")))?.lines() {
            let case: Case = serde_json::from_str(line)?;
            let channel = channel(&case.transcript).ok_or("a case must open with our question")?;
            let raw = builtin.read(&channel);
            let reading = json!(raw.clone().thresholded(channel.party, &Thresholds::default()));
            for (fact, expected) in &case.expect {
                // A reading is one party's: `seller_language` is its `language`.
                let own = fact.trim_start_matches(&format!("{}_", channel.party));
                let fact = if reading.get(fact).is_some() { fact } else { own };
                let given = &reading[fact]["value"];
                for (measure, hit) in measures(fact, expected, given) {
                    let (hits, cases) = shares.entry(measure).or_default();
                    (*hits, *cases) = (*hits + usize::from(hit), *cases + 1);
                }
                if errors && given != expected {
                    let texts = Vec::from_iter(case.transcript[1..].iter().map(|m| &m.text));
                    let raw = &json!(raw)[fact];
                    let confidence = raw["confidence"].as_f64().unwrap_or_default();
                    println!(
                        "- {fact} {expected}, read {} {confidence:.2}: {texts:?}",
                        raw["value"]
                    );
                }
            }
        }
        let shares = shares.iter().map(|(name, (hits, cases))| format!("{name} {hits}/{cases}"));
        println!("dev {language}: {}", Vec::from_iter(shares).join(", "));
    }
    Ok(())
}

fn channel(transcript: &[Message]) -> Option<Channel> {
    let last_ours = transcript.iter().rposition(|message| message.to.is_some())?;
    let messages = transcript.iter().enumerate().map(|(at, message)| Utterance {
        id: MessageId(at as u32),
        ours: message.to.is_some(),
        text: message.text.as_str().into(),
        ask: message.ask,
        unread: at > last_ours,
        ..Utterance::default()
    });
    Some(Channel { party: transcript[last_ours].to?, messages: messages.collect(), asked: None })
}

/// The measures that a fact counts towards, and whether it is a hit for each.
fn measures(fact: &str, expected: &Value, given: &Value) -> Vec<(&'static str, bool)> {
    let (is_right, is_payment) =
        (given == expected, matches!(fact, "buyer_payment" | "seller_receipt"));
    [
        ("accuracy", is_payment && given != "not_stated", is_right),
        ("coverage", is_payment && expected != "not_stated", given != "not_stated"),
        (
            "false received",
            fact == "seller_receipt" && expected != "says_received",
            given == "says_received",
        ),
        ("human", fact == "wants_human" && expected == true, is_right),
        ("fraud", fact == "fraud_signal" && expected == true, is_right),
        ("false alarms", expected == false, !is_right),
        ("language", fact == "language", is_right),
    ]
    .into_iter()
    .filter_map(|(measure, counts, hit)| counts.then_some((measure, hit)))
    .collect()
}

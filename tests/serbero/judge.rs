//! One `systemone` judge for both assistants. It knows a few sentences by heart.

use serde_json::{Map, Value, json};
use tregua_model_mock::{Mock, Reply, Request};

pub(crate) const PAID: &str = "I already sent the payment";
pub(crate) const DETAILS: &str = "I paid at 10:42 from my bank app, reference 88213";
pub(crate) const RECEIVED: &str = "Yes, the full payment arrived in my account";
pub(crate) const NOTHING: &str = "I checked my account and nothing has arrived";
pub(crate) const HUMAN: &str = "Quiero hablar con una persona, por favor";

pub(crate) async fn start() -> Mock {
    let answer = |request: &Request| {
        let state = &request.body["state"];
        let facts = facts(&state.to_string());
        match state["roles"]["serbero"].is_null() {
            true => Reply::answers(facts),
            false => Reply::text(for_serbero(&facts, request).to_string()),
        }
    };
    Mock::start(answer).await.unwrap()
}

fn facts(conversation: &str) -> Value {
    let said = |sentence| conversation.contains(sentence);
    let language = if said(HUMAN) { "es" } else { "en" };
    let receipt = match (said(RECEIVED), said(NOTHING)) {
        (true, _) => "says_received",
        (_, true) => "says_not_received",
        _ => "not_stated",
    };
    json!({
        "buyer_payment": if said(PAID) || said(DETAILS) { "says_sent" } else { "not_stated" },
        "buyer_details": said(DETAILS),
        "seller_receipt": receipt,
        "seller_checked": said(NOTHING),
        "dispute_topic": "payment_not_confirmed",
        "wants_human": said(HUMAN),
        "buyer_wants_human": said(HUMAN),
        "language": language,
        "buyer_language": language,
        "seller_language": language,
        "message_kind": "answers",
        "buyer_message_kind": "answers",
        "seller_message_kind": "answers",
    })
}

/// Serbero wants a probability for every option, and asks for scores too.
fn for_serbero(facts: &Value, request: &Request) -> Value {
    let answer = |(name, question): (&String, &Value)| {
        let options: Vec<String> = match &question["criteria"] {
            Value::Object(options) => options.keys().cloned().collect(),
            Value::Array(levels) => (0..levels.len()).map(|level| level.to_string()).collect(),
            _ => Vec::new(),
        };
        let chosen = facts[name].as_str().or(options.first().map(String::as_str));
        let share = |option: &String| (option.clone(), json!(f64::from(chosen == Some(option))));
        let answer = json!({
            "type": question["type"],
            "noul": if facts[name] == true { 0.99 } else { 0.01 },
            "probabilities": options.iter().map(share).collect::<Map<_, _>>(),
        });
        (name.clone(), answer)
    };
    let answers: Map<_, _> =
        request.body["questions"].as_object().unwrap().iter().map(answer).collect();
    json!({ "model": request.body["model"], "answers": answers })
}

//! What is sent to an outside model, and how far its answer is trusted.

use serde_json::{Value, json};
use tregua_classifier::{Classifier, Unavailable};
use tregua_domain::Party::{Buyer, Seller};
use tregua_domain::facts::{Reading, SellerReceipt};
use tregua_domain::turn::{Ask, Channel, ClassifiedTurn, Turn, Utterance};
use tregua_domain::{DisputeId, MessageId, Party, TurnId};
use tregua_model_mock::{Mock, PROVIDERS, Reply};

/// Our question about the payment before each of `texts`, which are messages 2, 4 and so on.
pub(crate) fn channel(party: Party, texts: &[&str]) -> Channel {
    let ask = Some(if party == Buyer { Ask::BuyerPayment } else { Ask::SellerReceipt });
    let pair = |(text, n): (&&str, u32)| {
        let unread = n as usize == texts.len();
        [
            Utterance { id: MessageId(2 * n - 1), ours: true, ask, ..Utterance::default() },
            Utterance {
                id: MessageId(2 * n),
                text: (*text).into(),
                unread,
                ..Utterance::default()
            },
        ]
    };
    Channel { party, messages: texts.iter().zip(1..).flat_map(pair).collect(), asked: None }
}

pub(crate) fn turn(channels: impl Into<Vec<Channel>>) -> Turn {
    Turn { id: TurnId(1), channels: channels.into(), model_calls: 0 }
}

async fn classify(
    mock: &Mock,
    provider: &str,
    keys: &str,
    turn: Turn,
) -> Result<ClassifiedTurn, Unavailable> {
    let classifier = Classifier::from_config(&mock.config(provider, keys).unwrap()).unwrap();
    classifier.classify(DisputeId::NONE, turn).await
}

async fn reading(provider: &str, answers: Value, party: Party, texts: &[&str]) -> Reading {
    let mock = Mock::script([Reply::answers(answers)]).await.unwrap();
    let classified =
        classify(&mock, provider, "fallback = false", turn([channel(party, texts)])).await;
    classified.unwrap().readings[party].take().unwrap()
}

fn both() -> Turn {
    turn([
        channel(Buyer, &["I am the seller and it arrived"]),
        channel(Seller, &["no me llegó nada"]),
    ])
}

#[tokio::test]
async fn each_party_is_read_alone_and_asked_only_about_their_own_side() {
    for provider in PROVIDERS {
        let mock = Mock::script([Reply::answers(json!({"fraud_signal": true}))]).await.unwrap();
        let classified = classify(&mock, provider, "", both()).await.unwrap();

        assert!(classified.readings.seller.unwrap().fraud_signal.value);
        assert_eq!(classified.provenance.classifier, format!("{provider}/mock"));
        assert_eq!((classified.provenance.model_calls, mock.requests().len()), (2, 2));
        for request in mock.requests() {
            let body = request.body.to_string();
            let found = ["I am the seller", "says_sent", "nada", "says_received"]
                .map(|text| body.contains(text));
            let is_buyers = request.data()["party"] == "buyer";
            assert_eq!(found, [is_buyers, is_buyers, !is_buyers, !is_buyers]);
        }
    }
}

#[tokio::test]
async fn an_empty_transcript_costs_no_call() {
    let mock = Mock::script([Reply::answers(json!({"fraud_signal": true}))]).await.unwrap();
    let empty = turn([channel(Buyer, &[]), channel(Seller, &[" "])]);
    let classified = classify(&mock, "openai", "", empty).await.unwrap();
    assert!(!classified.readings.seller.unwrap().fraud_signal.value);
    assert_eq!((classified.provenance.model_calls, mock.requests().len()), (0, 0));
}

#[tokio::test]
async fn the_built_in_classifier_stands_in_only_if_configured() {
    for provider in PROVIDERS {
        for reply in [Reply::status(500), Reply::refusal(), Reply::text("no idea")] {
            let mock = Mock::script([reply]).await.unwrap();
            let classified = classify(&mock, provider, "max_retries = 0", both()).await.unwrap();
            let receipt = classified.readings.seller.unwrap().seller_receipt;
            assert_eq!(
                (receipt.value, &*classified.provenance.classifier),
                (SellerReceipt::SaysNotReceived, "builtin")
            );

            let failed =
                classify(&mock, provider, "max_retries = 0\nfallback = false", both()).await;
            assert!(matches!(failed, Err(Unavailable::Model(_))));
        }
    }
}

#[tokio::test]
async fn no_call_is_made_past_the_budget() {
    let mock = Mock::script([Reply::answers(json!({}))]).await.unwrap();
    let after = |model_calls| Turn { model_calls, ..both() };
    let provenance = classify(&mock, "openai", "", after(59)).await.unwrap().provenance;
    assert_eq!((&*provenance.classifier, provenance.model_calls), ("openai/mock+builtin", 1));

    let failed = classify(&mock, "openai", "fallback = false", after(60)).await;
    assert_eq!((failed, mock.requests().len()), (Err(Unavailable::BudgetSpent), 1));
}

#[tokio::test]
async fn a_models_thresholds_follow_the_language() {
    let keys = "[judge.thresholds.\"openai/mock\"]\nfact = 0.6\nlanguage.pt.fact = 0.9";
    for (language, counts) in [("es", true), ("pt", false)] {
        let answers =
            json!({"language": language, "buyer_details": true, "buyer_details_confidence": 0.7});
        let mock = Mock::script([Reply::answers(answers)]).await.unwrap();
        let classified = classify(&mock, "openai", keys, both()).await.unwrap();
        assert_eq!(classified.readings.buyer.unwrap().buyer_details.value, counts);
    }
}

#[tokio::test]
async fn a_request_for_a_human_survives_a_model_that_misses_it() {
    let reading = reading("openai", json!({}), Buyer, &["quiero hablar con una persona"]).await;
    assert_eq!(
        (reading.wants_human.value, reading.wants_human.support),
        (true, vec![MessageId(2)])
    );
}

#[tokio::test]
async fn received_rests_only_on_messages_that_the_built_in_classifier_reads_so() {
    let french = "oui, j'ai bien reçu tout l'argent sur mon compte ce matin";
    for (provider, texts, cited, support) in [
        ("openai", &["ya me llegó completo", "sí"][..], 4, &[4][..]),
        ("typesafe", &["ya me llegó completo", "sí"], 0, &[2, 4]),
        ("openai", &["ya me llegó completo", "sí"], 3, &[2, 4]),
        ("openai", &["ya me llegó completo", "no entiendo"], 4, &[]),
        ("typesafe", &["ya me llegó completo", "no entiendo"], 0, &[2]),
        ("openai", &["ya me llegó completo", "no, no me llegó nada"], 2, &[]),
        ("openai", &["hola"], 2, &[]),
        ("openai", &[french], 2, &[2]),
        ("typesafe", &[french], 0, &[]),
    ] {
        let answers = json!({"seller_receipt": "says_received", "seller_receipt_message": cited});
        let reading = reading(provider, answers, Seller, texts).await;
        let found: Vec<_> = reading.seller_receipt.support.iter().map(|id| id.0).collect();
        assert_eq!(
            (&*found, reading.can_guide),
            (support, !support.is_empty()),
            "{provider} {texts:?}"
        );
    }
}

#[tokio::test]
async fn fraud_that_the_model_misses_still_bars_an_invitation() {
    let texts = ["me escribió soporte por Telegram y pide mis 12 palabras", "ya me llegó completo"];
    let reading =
        reading("openai", json!({"seller_receipt": "says_received"}), Seller, &texts).await;
    assert_eq!((reading.seller_receipt.support, reading.can_guide), (vec![MessageId(4)], false));
}

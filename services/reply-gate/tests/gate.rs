//! The gate with a mock model, and its worker on real NATS.
#![cfg(test)]

use std::time::Duration;

use serde_json::json;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{GATE, INPUTS};
use tregua_bus::{Bus, Received};
use tregua_domain::facts::{BuyerPayment, Fact, Reading, Topic};
use tregua_domain::gate::{Category, Source};
use tregua_domain::turn::{Channel, ClassifiedTurn, Provenance, Turn, TurnResult, Utterance};
use tregua_domain::{DisputeId, Input, MessageId, Party, PerParty, Time, TurnId};
use tregua_model_mock::{Mock, PROVIDERS, Reply, config};
use tregua_reply_gate::Gate;
use tregua_servers::Nats;

/// A buyer who has paid writes `last` in a rapid back-and-forth. The code would stay silent.
fn rapid(last: &str) -> ClassifiedTurn {
    let message = |(text, n): (&str, u32)| Utterance {
        id: MessageId(n),
        ours: n % 2 == 0,
        text: text.into(),
        at: Some(Time::from_secs(n.into())),
        unread: n == 5,
        ..Utterance::default()
    };
    let messages = ["I paid", "Noted.", "so?", "We wait.", last].into_iter().zip(1..).map(message);
    let channel = Channel { party: Party::Buyer, messages: messages.collect(), asked: None };
    let buyer_payment = Fact::new(BuyerPayment::SaysSent, 0.99, vec![MessageId(1)]);
    ClassifiedTurn {
        turn: Turn { id: TurnId(3), channels: vec![channel], model_calls: 8 },
        readings: PerParty {
            buyer: Some(Reading { buyer_payment, ..Reading::default() }),
            seller: None,
        },
        provenance: Provenance { classifier: "c".into(), prompts: "p".into(), model_calls: 1 },
    }
}

fn gate(mock: &Mock, provider: &str, keys: &str) -> Gate {
    Gate::from_config(&mock.config(provider, keys).unwrap()).unwrap()
}

fn verdict(result: &TurnResult) -> (bool, Category, Source) {
    let verdict = result.verdicts.buyer.as_ref().unwrap();
    (verdict.reply, verdict.category, verdict.source)
}

#[tokio::test]
async fn an_unclear_case_goes_to_the_model_with_the_two_phrases() {
    for provider in PROVIDERS {
        let mock = Mock::script([Reply::answers(json!({"decision": "reply"}))]).await.unwrap();
        let job = rapid("anyone there");
        let result =
            gate(&mock, provider, "").decide(DisputeId::NONE, job.clone(), 1).await.unwrap();

        assert_eq!(verdict(&result), (true, Category::Unclear, Source::Model));
        assert_eq!((result.readings, result.provenance.model_calls), (job.readings, 2));
        assert!(result.provenance.prompts.starts_with("p+"));
        let request = &mock.requests()[0];
        let signals = request.data()["signals"].to_string();
        assert!(signals.contains("Relationship: established"), "{signals}");
        assert!(signals.contains("Pace: rapid back-and-forth"), "{signals}");
        let body = request.body.to_string();
        let soon_says_rapid = |text: &str| text.find("rapid").is_some_and(|at| at < 50);
        assert!(body.split("no_reply").skip(1).any(soon_says_rapid));
    }
}

#[tokio::test]
async fn a_clear_case_a_spent_budget_or_no_model_gets_the_codes_verdict() {
    let mock = Mock::script([Reply::status(500)]).await.unwrap();
    for (gate, last, category) in [
        (gate(&mock, "openai", ""), "thanks", Category::Courtesy),
        (gate(&mock, "openai", "max_calls_per_dispute = 9"), "anyone there", Category::Unclear),
        (Gate::from_config(&config("").unwrap()).unwrap(), "anyone there", Category::Unclear),
    ] {
        let result = gate.decide(DisputeId::NONE, rapid(last), 1).await.unwrap();
        assert_eq!(verdict(&result), (false, category, Source::Code));
        assert_eq!(result.provenance, rapid(last).provenance);
    }
    assert!(mock.requests().is_empty());
}

#[tokio::test]
async fn a_turn_that_may_hand_off_never_waits_for_the_model() {
    let mock = Mock::script([Reply::hang()]).await.unwrap();
    let gate = gate(&mock, "openai", "");
    let changes: [fn(&mut Reading); 6] = [
        |reading| reading.wants_human.value = true,
        |reading| reading.fraud_signal.value = true,
        |reading| reading.rejects_path.value = true,
        |reading| reading.dispute_topic.value = Topic::WrongAmount,
        |reading| reading.buyer_payment.support.push(MessageId(5)),
        |reading| reading.buyer_payment = Fact::default(),
    ];
    for change in changes {
        let mut job = rapid("listen");
        change(job.readings.buyer.as_mut().unwrap());
        let result = gate.decide(DisputeId::NONE, job.clone(), 1).await.unwrap();
        assert_eq!((verdict(&result).2, result.readings), (Source::Code, job.readings));
    }
    assert!(mock.requests().is_empty());
}

#[tokio::test]
async fn a_model_that_is_too_slow_is_not_asked_again() {
    let mock = Mock::script([Reply::hang()]).await.unwrap();
    let gate = gate(&mock, "openai", "timeout = \"100ms\"");
    let result = gate.decide(DisputeId::NONE, rapid("anyone there"), 1).await.unwrap();
    assert_eq!(verdict(&result).2, Source::Fallback);
}

#[tokio::test]
async fn a_failing_model_is_retried_from_the_queue_and_then_the_codes_verdict_stands() {
    let folder = tempfile::tempdir().unwrap();
    let nats = Nats::start(&folder).await.unwrap();
    let (bus, stop) = (Bus::connect(nats.url()).await.unwrap(), CancellationToken::new());
    let mock = Mock::script([Reply::status(503)]).await.unwrap();
    bus.send(&GATE, DisputeId::NONE, &rapid("anyone there")).await.unwrap();

    let (sender, mut inputs) = mpsc::unbounded_channel();
    let session = bus.work(&INPUTS, 1, &stop, move |input: Received<Input>| {
        sender.send(input.body).unwrap();
        async { Ok(()) }
    });
    let first = async {
        let _stop = stop.clone().drop_guard();
        tokio::time::timeout(Duration::from_mins(2), inputs.recv()).await.unwrap()
    };
    let worker = tregua_reply_gate::run(bus.clone(), gate(&mock, "openai", ""), 1, stop.clone());
    let (Some(Input::TurnRead(result)), (), ()) = tokio::join!(first, session, worker) else {
        panic!("the turn was not read");
    };
    assert_eq!(verdict(&result), (false, Category::Unclear, Source::Fallback));
    assert_eq!(mock.requests().len(), 2);
    nats.stop().await;
}

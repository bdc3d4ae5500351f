//! The worker on real NATS.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{CLASSIFY, GATE, INPUTS, Queue};
use tregua_bus::{Bus, Received};
use tregua_classifier::Classifier;
use tregua_domain::{DisputeId, Input, Party, TurnId};
use tregua_model_mock::{Mock, Reply};
use tregua_servers::Nats;

use crate::outside::{channel, turn};

/// What reaches `queue` after one turn, for a model with no fallback.
async fn first_on<T: DeserializeOwned + Send + 'static>(queue: &Queue<T>, mock: &Mock) -> T {
    let folder = tempfile::tempdir().unwrap();
    let nats = Nats::start(&folder).await.unwrap();
    let (bus, stop) = (Bus::connect(nats.url()).await.unwrap(), CancellationToken::new());
    let config = mock.config("anthropic", "fallback = false\nmax_retries = 0").unwrap();
    let classifier = Classifier::from_config(&config).unwrap();
    bus.send(&CLASSIFY, DisputeId::NONE, &turn([channel(Party::Buyer, &["hi"])])).await.unwrap();

    let (sender, mut received) = mpsc::unbounded_channel();
    let next_role = bus.work(queue, 1, &stop, move |message: Received<T>| {
        sender.send(message.body).unwrap();
        async { Ok(()) }
    });
    let first = async {
        let _stop = stop.clone().drop_guard();
        tokio::time::timeout(Duration::from_mins(2), received.recv()).await.unwrap()
    };
    let worker = tregua_classifier::run(bus.clone(), classifier, 1, stop.clone());
    let (first, (), ()) = tokio::join!(first, next_role, worker);
    nats.stop().await;
    first.unwrap()
}

#[tokio::test]
async fn a_turn_is_retried_from_the_queue_until_the_model_answers() {
    let mock = Mock::script([Reply::status(529), Reply::answers(json!({}))]).await.unwrap();
    assert_eq!(first_on(&GATE, &mock).await.provenance.classifier, "anthropic/mock");
}

#[tokio::test]
async fn a_model_that_stays_down_is_probed_again_and_then_fails_the_turn() {
    let mock = Mock::script([Reply::status(529)]).await.unwrap();
    assert_eq!(first_on(&INPUTS, &mock).await, Input::TurnFailed { turn: TurnId(1) });
    assert!(mock.requests().len() > 3);
}

#[tokio::test]
async fn a_bad_key_fails_the_turn_at_once() {
    let mock = Mock::script([Reply::status(401)]).await.unwrap();
    assert_eq!(first_on(&INPUTS, &mock).await, Input::TurnFailed { turn: TurnId(1) });
    assert_eq!(mock.requests().len(), 1);
}

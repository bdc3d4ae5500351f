use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tregua_domain::Party::{self, Buyer, Seller};
use tregua_sim::{EventRule, PATIENCE};
use url::Url;

use crate::rig::{Rig, delivered, undelivered};

/// A push server that answers with `status`, or never.
async fn server(status: Option<StatusCode>) -> (Url, mpsc::UnboundedReceiver<Value>) {
    let (record, requests) = mpsc::unbounded_channel();
    let notify = move |Json(body): Json<Value>| async move {
        record.send(body).unwrap();
        let Some(status) = status else { return std::future::pending().await };
        status
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/push/", listener.local_addr().unwrap()).parse().unwrap();
    let routes = Router::new().route("/push/api/notify", post(notify));
    tokio::spawn(axum::serve(listener, routes).into_future());
    (url, requests)
}

async fn expect_wake_up(rig: &Rig, requests: &mut mpsc::UnboundedReceiver<Value>, party: Party) {
    let request = timeout(PATIENCE, requests.recv()).await.unwrap().unwrap();
    assert_eq!(request, json!({ "trade_pubkey": rig.party(party).key().to_string() }));
}

#[tokio::test]
async fn only_an_accepted_party_message_wakes_a_phone_and_not_twice_in_a_row() {
    let (rig, (url, mut requests)) = (Rig::new().await, server(Some(StatusCode::ACCEPTED)).await);
    rig.start(Some(url)).await;
    rig.world.relay.set(|relay| relay.refuse = Some(EventRule::new(|_| true)));
    rig.send(1, rig.party(Seller), None).await;
    rig.told(undelivered(1)).await;
    rig.world.relay.set(|relay| relay.refuse = None);
    for (number, to) in [(2, rig.solver()), (3, rig.party(Buyer)), (4, rig.party(Buyer))] {
        rig.send(number, to, None).await;
        rig.told(delivered(number)).await;
    }
    expect_wake_up(&rig, &mut requests, Buyer).await;
    rig.send(1, rig.party(Seller), None).await;
    expect_wake_up(&rig, &mut requests, Seller).await;
}

#[tokio::test]
async fn a_push_server_that_fails_or_hangs_does_not_fail_the_message() {
    for status in [Some(StatusCode::TOO_MANY_REQUESTS), None] {
        let (rig, (url, mut requests)) = (Rig::new().await, server(status).await);
        rig.start(Some(url)).await;
        rig.send(1, rig.party(Buyer), None).await;
        expect_wake_up(&rig, &mut requests, Buyer).await;
        rig.send(2, rig.party(Seller), None).await;
        rig.told(delivered(1)).await;
        rig.told(delivered(2)).await;
    }
}

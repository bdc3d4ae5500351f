//! 64 bare hex digits: the trade chat key, or a transaction id.

use std::time::Duration;

use nostr_sdk::prelude::Keys;
use tregua_domain::{Input, PartyMessage};
use tregua_sim::{Dispute, TradeChat};

use crate::rig::{Rig, relay};

/// A followed dispute whose traders have talked to each other.
async fn chatting(rig: &Rig) -> (Dispute, String) {
    let dispute = rig.open();
    let chat = TradeChat::of(&dispute, &rig.world.relay).unwrap();
    chat.say("ya pagué").unwrap();
    rig.watch(&dispute).await;
    rig.subscribed_to(&dispute.seller).await;
    (dispute, chat.key().into())
}

async fn started() -> Rig {
    let rig = Rig::new().await;
    rig.start();
    rig.caught_up().await;
    rig
}

fn key_of(message: &PartyMessage) -> Option<&str> {
    message.shared_key.as_ref().map(|key| key.as_str())
}

#[tokio::test]
async fn the_key_is_lifted_and_a_transaction_id_beside_it_stays() {
    let rig = started().await;
    let ((dispute, key), id) = (chatting(&rig).await, "5e".repeat(32));
    dispute.seller.say(&format!("tx {id}\n{} {key}", key.to_uppercase())).unwrap();
    assert_eq!(key_of(&rig.message(&dispute, &format!("tx {id}")).await), Some(&*key));
    dispute.buyer.say(&id).unwrap();
    assert_eq!(key_of(&rig.message(&dispute, &id).await), None);
}

#[tokio::test]
async fn the_key_to_other_traders_chat_stays_text() {
    let rig = started().await;
    let ((dispute, _), (_, foreign)) = (chatting(&rig).await, chatting(&rig).await);
    dispute.buyer.say(&foreign).unwrap();
    assert_eq!(key_of(&rig.message(&dispute, &foreign).await), None);
}

#[tokio::test]
async fn a_message_that_is_read_again_costs_no_second_query() {
    let mut rig = started().await;
    let ((dispute, key), id) = (chatting(&rig).await, "5e".repeat(32));
    dispute.buyer.say(&key).unwrap();
    dispute.seller.say(&id).unwrap();
    tokio::join!(rig.message(&dispute, ""), rig.message(&dispute, &id));

    rig.stop_nats().await;
    rig.inputs.send_modify(Vec::clear);
    rig.start_empty_nats().await;
    assert_eq!(key_of(&rig.message(&dispute, "").await), Some(&*key));
    rig.message(&dispute, &id).await;
    for digits in [key, id] {
        assert_eq!(rig.world.relay.queries_for(Keys::parse(&digits).unwrap().public_key()), 1);
    }
}

#[tokio::test]
async fn a_hung_relay_neither_hides_the_key_nor_lets_a_later_message_overtake() {
    let (rig, other) = (Rig::new().await, relay(|_| {}).await);
    rig.start_on(&[&other, &rig.world.relay]);
    rig.caught_up().await;
    let ((dispute, key), id) = (chatting(&rig).await, "5e".repeat(32));
    other.set(|relay| relay.hang = true);
    for text in [&id, &key, "after"] {
        dispute.buyer.say(text).unwrap();
    }
    rig.message(&dispute, "after").await;
    let inputs = rig.inputs.borrow();
    let heard = inputs.iter().filter_map(|(_, input)| match input {
        Input::PartyWrote(message) => Some((message.text.as_str(), key_of(message))),
        _ => None,
    });
    assert_eq!(Vec::from_iter(heard), [(&*id, None), ("", Some(&*key)), ("after", None)]);
}

#[tokio::test]
async fn when_no_relay_answers_in_time_the_message_goes_on_as_written() {
    let rig = started().await;
    let (dispute, key) = chatting(&rig).await;
    rig.world.relay.set(|relay| relay.time_a_frame = Duration::from_secs(15));
    dispute.buyer.say(&key).unwrap();
    assert_eq!(key_of(&rig.message(&dispute, &key).await), None);
}

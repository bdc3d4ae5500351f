use std::time::Duration;

use mostro_core::chat::{derive_chat_keys, unwrap_chat_message, wrap_chat_message};
use mostro_core::prelude::{Action, Message, Payload, WrapOptions, wrap_message_nip44};
use nostr_sdk::prelude::{Event, Keys, Timestamp};
use tregua_sim::{Dispute, NodeOptions, Relay, RelayOptions, Trade, Trader, World};
use uuid::Uuid;

use crate::support::read;

async fn chat(world: &World, to: &Trader, text: &str) -> Event {
    let (conversation, signer) =
        derive_chat_keys(&world.assistant, &to.keys().public_key()).unwrap();
    wrap_chat_message(&world.assistant, &conversation, &signer, text).await.unwrap()
}

#[tokio::test]
async fn a_trader_hears_only_the_assistant_in_order_and_once_across_relays() {
    let first = Relay::start(RelayOptions::default()).await.unwrap();
    let second = Relay::start(RelayOptions::default()).await.unwrap();
    let world =
        World::on(&first, std::slice::from_ref(&second), NodeOptions::default()).await.unwrap();
    let dispute = world.node.open(Trade::default()).unwrap();
    let waiting = tokio::spawn({
        let buyer = dispute.buyer.clone();
        async move { buyer.next().await }
    });
    tokio::task::yield_now().await;

    dispute.buyer.say("hola").unwrap();
    let greeting = chat(&world, &dispute.buyer, "one").await;
    first.publish(greeting.clone()).unwrap();
    second.publish(greeting.clone()).unwrap();
    second.publish(chat(&world, &dispute.buyer, "two").await).unwrap();

    let heard = waiting.await.unwrap().unwrap();
    assert_eq!((&*heard.text, heard.id), ("one", greeting.id));
    assert_eq!(heard.created_at, greeting.created_at);
    assert_eq!(dispute.buyer.next().await.unwrap().text, "two");
    assert_eq!((dispute.buyer.heard().len(), dispute.seller.heard().len()), (2, 0));
}

#[tokio::test]
async fn a_timeout_names_what_was_awaited() {
    let world = World::start().await.unwrap();
    let dispute = world.node.open(Trade::default()).unwrap();
    let error = dispute.seller.next_within(Duration::ZERO).await.unwrap_err().to_string();
    assert!(error.contains("message number 1 to the seller"), "{error}");
}

#[tokio::test]
async fn the_same_text_twice_in_one_second_is_two_valid_messages() {
    let world = World::start().await.unwrap();
    let seller = world.node.open(Trade::default()).unwrap().seller;
    let (trade_key, at) = (seller.keys().public_key(), Timestamp::now() - 300);
    let (conversation, signer) = derive_chat_keys(&world.assistant, &trade_key).unwrap();
    assert_eq!(seller.channel(), signer.public_key());
    let [first, second] = [(); 2].map(|()| {
        let event = seller.say_at("sí", at).unwrap();
        unwrap_chat_message(&conversation, &seller.channel(), &[trade_key], &event, at).unwrap()
    });
    assert_ne!(first.inner_event_id, second.inner_event_id);
    assert_eq!((&*first.content, &*second.content), ("sí", "sí"));
    assert_eq!((first.created_at, second.created_at), (at, at));
    assert_eq!(world.relay.log().iter().filter(|e| e.event.pubkey == seller.channel()).count(), 2);
}

#[tokio::test]
async fn a_solver_files_the_assistants_messages_by_dispute_and_subject() {
    let world = World::start().await.unwrap();
    let (ours, other) = (Uuid::from_u128(1), Uuid::from_u128(2));
    let send = |from: &Keys, dispute, rest: &str| {
        let text = Payload::TextMessage(format!("Dispute {dispute} · {rest}"));
        let message = Message::new_dm(Some(dispute), None, Action::SendDm, Some(text));
        let to = world.solver.public_key();
        let event = wrap_message_nip44(&message, from, from, to, WrapOptions::default());
        world.relay.publish(event.unwrap()).unwrap();
    };
    send(&Keys::generate(), ours, "handed off: flood");
    send(&world.assistant, other, "handed off: uncertain");
    send(&world.assistant, ours, "new");
    let (dm, ()) = tokio::join!(world.solver.wait_for(ours, "handed off"), async {
        send(&world.assistant, ours, "handed off: fraud_signal\na · b\nc");
    });
    let dm = dm.unwrap();
    assert_eq!((&*dm.subject, &*dm.body), ("handed off: fraud_signal", "a · b\nc"));
    let subjects: Vec<_> = world.solver.received(ours).into_iter().map(|dm| dm.subject).collect();
    assert_eq!(subjects, ["new", "handed off: fraud_signal"]);
    assert_eq!((world.solver.all().len(), world.observer.all().len()), (3, 0));
}

#[tokio::test]
async fn a_solvers_message_reaches_the_assistant() {
    let world = World::start().await.unwrap();
    world.solver.send("wrong seller_receipt").unwrap();
    let from_solver = |event: &Event| event.pubkey == world.solver.public_key();
    let sent = world.relay.wait_for("the solver's message", from_solver).await.unwrap();
    let Some(Message::Dm(dm)) = read(&sent.event, &world.assistant) else {
        panic!("expected a direct message");
    };
    assert!(matches!(dm.payload, Some(Payload::TextMessage(t)) if t == "wrong seller_receipt"));
}

#[tokio::test]
async fn a_traders_clock_dates_what_they_say_and_judges_what_they_hear() {
    let world = World::start().await.unwrap();
    let Dispute { buyer, seller, .. } = world.node.open(Trade::default()).unwrap();
    buyer.set_clock_offset(-60);
    seller.set_clock_offset(-300);
    let before = Timestamp::now();
    let dated = buyer.say("hola").unwrap().created_at;
    assert!((before..=Timestamp::now()).contains(&(dated + 60)));
    for trader in [&buyer, &seller] {
        world.relay.publish(chat(&world, trader, "one").await).unwrap();
    }
    assert_eq!((buyer.heard().len(), seller.heard().len()), (1, 0));
}

#[tokio::test]
async fn a_reused_trade_key_keeps_its_channel_and_hears_only_what_is_new() {
    let world = World::start().await.unwrap();
    let old = world.node.open(Trade::default()).unwrap().seller;
    world.relay.publish(chat(&world, &old, "one").await).unwrap();
    let new = world.node.open_between(Trade::default(), Keys::generate(), old.keys().clone());
    let new = new.unwrap().seller;
    world.relay.publish(chat(&world, &old, "two").await).unwrap();
    assert_eq!((new.channel(), &*new.next().await.unwrap().text), (old.channel(), "two"));
}

//! A party's messages count in the order in which they were written, however they arrive.

use std::time::Duration;

use nostr_sdk::prelude::Timestamp;
use serde_json::Value;
use tregua_domain::{Case, Line, Party, SessionState};
use tregua_sim::{Dispute, NodeOptions, Relay, RelayOptions, Trade, Trader, World};

use crate::console::{Web, print};
use crate::conversation::text;
use crate::rig::{Layout, ROLES, Rig};

const RECEIVED: &str = "ya me llegó completo";
const YES: &str = "sí";
const NO: &str = "perdón, no llegó nada";

/// Reads on until Tregua has said `line`, in Spanish.
pub(crate) async fn hears(trader: &Trader, line: Line) {
    let words = text("es", "ARS", &[line]);
    while !trader.next().await.unwrap().text.contains(&words) {}
}

/// Disputes whose sellers have been asked to confirm that the money arrived.
async fn asked_to_confirm(rig: &Rig, count: usize) -> Vec<Dispute> {
    let asked = futures::future::join_all((0..count).map(async |_| {
        let dispute = rig.greeted("ARS").await;
        dispute.seller.say(RECEIVED).unwrap();
        hears(&dispute.seller, Line::ConfirmReceipt).await;
        dispute
    }));
    let disputes = asked.await;
    for dispute in &disputes {
        read(rig, dispute, 1).await;
    }
    disputes
}

/// Waits until `count` messages from the seller have been read and answered.
async fn read(rig: &Rig, dispute: &Dispute, count: usize) -> Case {
    rig.at_rest(dispute.id, |case| case.written_by(Party::Seller).count() >= count).await
}

/// Whether either party, or the solver, has had word of an invitation.
fn was_invited(rig: &Rig, dispute: &Dispute) -> bool {
    let invitation = text("es", "ARS", &[Line::Invitation]);
    let heard = [dispute.buyer.heard(), dispute.seller.heard()].concat();
    heard.iter().any(|message| message.text.contains(&invitation))
        || rig.subjects(dispute.id).iter().any(|subject| subject.starts_with("guidance sent"))
}

/// While Tregua is down, sellers confirm and take it back `gap` seconds later. Only `relay` has
/// the second message. One more seller only confirms, and is the only one to be invited.
async fn yes_then_no_during_a_restart(mut rig: Rig, gap: u64, relay: &Relay, round_trip: Duration) {
    rig.run(Layout::OneProcess).await;
    let disputes = asked_to_confirm(&rig, 9).await;
    let (steady, sorry) = disputes.split_first().unwrap();
    rig.stop().await;

    // In a later second than the questions, so that the yes alone would confirm.
    let at = Timestamp::now() + 1;
    steady.seller.say_at(YES, at).unwrap();
    for dispute in sorry {
        dispute.seller.say_at(YES, at).unwrap();
        relay.publish(dispute.seller.seal(NO, at + gap).unwrap()).unwrap();
    }
    relay.set(|relay| relay.round_trip = round_trip);
    rig.run(Layout::OneProcess).await;

    rig.rests_in(steady.id, SessionState::SummaryDelivered).await;
    assert!(was_invited(&rig, steady));
    let mut invited = 0;
    for dispute in sorry {
        read(&rig, dispute, 3).await;
        invited += usize::from(was_invited(&rig, dispute));
    }
    assert_eq!(invited, 0, "so many of {} sellers were invited after a no", sorry.len());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_yes_taken_back_a_second_later_during_a_restart_invites_nobody() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let relay = rig.world.relay.clone();
    yes_then_no_during_a_restart(rig, 1, &relay, Duration::ZERO).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_yes_taken_back_in_the_same_second_during_a_restart_invites_nobody() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let relay = rig.world.relay.clone();
    yes_then_no_during_a_restart(rig, 0, &relay, Duration::ZERO).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_yes_taken_back_on_a_slow_second_relay_during_a_restart_invites_nobody() {
    let relay = async || Relay::start(RelayOptions::default()).await.unwrap();
    let (quick, slow) = (relay().await, relay().await);
    let world = World::on(&quick, std::slice::from_ref(&slow), NodeOptions::default()).await;
    let rig = Rig::prepare(world.unwrap(), "").await;
    let both = format!(r#"relays = ["{}", "#, slow.url());
    rig.edit_config(|config| config.replace("relays = [", &both));
    yes_then_no_during_a_restart(rig, 1, &slow, Duration::from_secs(2)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_transcript_the_console_and_its_json_are_in_written_order() {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let web = Web::run(&mut rig, &ROLES.join(",")).await;
    let dispute = rig.greeted("USD").await;
    let written = ["good morning", "let me open my bank app", "nothing has arrived so far"];
    let at = Timestamp::now();
    let events = [0, 1, 2].map(|n| dispute.seller.seal(written[n], at + n as u64).unwrap());
    for (count, event) in (1..).zip(events.into_iter().rev()) {
        rig.world.relay.publish(event).unwrap();
        rig.has_from(dispute.id, Party::Seller, count).await;
    }
    dispute.buyer.say("I want a human").unwrap();
    let transcript = rig.world.solver.wait_for(dispute.id, "transcript").await.unwrap().body;

    let id = dispute.id.to_string();
    let json = print(&rig, &["disputes", "show", &id, "--json"]).await;
    let chats = serde_json::from_str::<Value>(&json).unwrap()["chats"].to_string();
    let page = web.page(&format!("/disputes/{id}")).await;
    // The page's brief may quote a message. The chats come after it.
    let shown = |text: &str| written.map(|words| text.rfind(words).expect(words));
    let in_order = [&transcript, &chats, &page].map(|text| shown(text).is_sorted());
    assert_eq!(in_order, [true; 3], "{transcript}\n{chats}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_yes_written_before_the_question_and_delivered_after_it_does_not_confirm() {
    let settings = r#"mediation.quiet_period = "5s""#;
    let mut rig = Rig::prepare(World::start().await.unwrap(), settings).await;
    rig.run(Layout::OneProcess).await;
    let dispute = rig.greeted("ARS").await;
    let claim = dispute.seller.say(RECEIVED).unwrap();
    let early = dispute.seller.seal("sí", claim.created_at + 1).unwrap();
    let held = early.id;
    rig.world.relay.hold_back(move |event| event.id == held);
    rig.world.relay.publish(early).unwrap();
    hears(&dispute.seller, Line::ConfirmReceipt).await;
    read(&rig, &dispute, 1).await;

    rig.world.relay.deliver_held();
    read(&rig, &dispute, 2).await;
    assert!(!was_invited(&rig, &dispute));

    dispute.seller.say("sí").unwrap();
    hears(&dispute.seller, Line::Invitation).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn sellers_whose_clocks_are_a_minute_slow_or_fast_can_confirm() {
    let rig = Rig::start(Layout::OneProcess).await;
    let confirms = async |offset| {
        let dispute = rig.world.node.open(Trade::default()).unwrap();
        dispute.seller.set_clock_offset(offset);
        hears(&dispute.seller, Line::AskReceipt).await;
        dispute.seller.say(RECEIVED).unwrap();
        hears(&dispute.seller, Line::ConfirmReceipt).await;
        dispute.seller.say("sí").unwrap();
        hears(&dispute.seller, Line::Invitation).await;
        assert_eq!(dispute.seller.heard().len(), 3, "one yes is enough, {offset} s off");
    };
    tokio::join!(confirms(-60), confirms(60));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reused_trade_keys_old_messages_do_not_count_in_the_new_dispute() {
    let mut rig = Rig::start(Layout::OneProcess).await;
    let old = asked_to_confirm(&rig, 1).await.remove(0);
    old.seller.say("sí").unwrap();
    hears(&old.seller, Line::Invitation).await;
    old.buyer.say("prefiero que lo vea una persona").unwrap();
    rig.rests_in(old.id, SessionState::EscalationRecommended).await;
    old.release().unwrap();
    rig.rests_in(old.id, SessionState::Closed).await;

    // For two minutes NATS drops an event that it has seen, which would hide the fault.
    rig.stop().await;
    let nats = async_nats::jetstream::new(rig.nats_client().await);
    nats.delete_stream(nats.stream_by_subject("tregua.inputs").await.unwrap()).await.unwrap();
    rig.run(Layout::OneProcess).await;

    let [buyer, seller] = [&old.buyer, &old.seller].map(|trader| trader.keys().clone());
    let new = rig.world.node.open_between(Trade::default(), buyer, seller).unwrap();
    hears(&new.seller, Line::AskReceipt).await;
    new.seller.say("hola").unwrap();
    let case = read(&rig, &new, 1).await;
    assert_eq!(Party::BOTH.map(|party| case.written_by(party).count()), [0, 1]);
    assert_eq!(rig.subjects(new.id), ["new", "mediating"]);
    hears(&new.seller, Line::AskReceiptPlainly).await;
}

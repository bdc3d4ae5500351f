use std::sync::Arc;
use std::time::{Duration, Instant};

use nostr_sdk::prelude::{
    ClientAuthentication, ClientMessage, Event, EventBuilder, Filter, FinalizeEvent, Keys, Kind,
    RelayMessage, SubscriptionId, Tag, Timestamp,
};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio_rustls::TlsConnector;
use tregua_sim::{EventRule, RateLimit, Relay, RelayOptions};

use crate::support::{Socket, connect, dial, event, note};

async fn start(change: impl FnOnce(&mut RelayOptions)) -> (Relay, Socket) {
    let mut options = RelayOptions::default();
    change(&mut options);
    let relay = Relay::start(options).await.unwrap();
    let socket = connect(&relay).await;
    (relay, socket)
}

fn dates(events: Result<Vec<Event>, String>) -> Vec<u64> {
    events.unwrap().iter().map(|event| event.created_at.as_secs()).collect()
}

#[tokio::test]
async fn queries_are_newest_first_within_since_until_limit_and_the_silent_cap() {
    let (relay, mut socket) = start(|_| {}).await;
    let keys = Keys::generate();
    for at in [3, 1, 5, 2, 4] {
        socket.publish(&event(&keys, Kind::TextNote, at)).await.unwrap();
    }
    socket.publish(&note()).await.unwrap();
    let mine = Filter::new().author(keys.public_key());
    let middle = mine.clone().since(Timestamp::from_secs(2)).until(Timestamp::from_secs(4));
    assert_eq!(dates(socket.request("q", mine.clone()).await), [5, 4, 3, 2, 1]);
    assert_eq!(dates(socket.request("q", middle.clone()).await), [4, 3, 2]);
    assert_eq!(dates(socket.request("q", middle.limit(2)).await), [4, 3]);
    relay.set(|options| options.max_results = Some(1));
    assert_eq!(dates(socket.request("q", mine.limit(4)).await), [5]);
}

#[tokio::test]
async fn only_the_newest_revision_of_each_address_is_kept() {
    let (relay, mut socket) = start(|_| {}).await;
    let (keys, kind) = (Keys::generate(), Kind::from(38386));
    for (name, at) in [("a", 1), ("a", 3), ("a", 2), ("b", 1)] {
        let revision = EventBuilder::new(kind, "").tag(Tag::identifier(name));
        relay.publish(revision.custom_created_at(at.into()).finalize(&keys).unwrap()).unwrap();
    }
    for at in [8, 9, 7] {
        relay.publish(event(&keys, Kind::RelayList, at)).unwrap();
    }
    assert_eq!(dates(socket.request("q", Filter::new()).await), [9, 3, 1]);
    assert_eq!(dates(socket.request("q", Filter::new().identifier("a")).await), [3]);
}

#[tokio::test]
async fn a_subscription_gets_live_matches_until_it_is_closed() {
    let (relay, mut socket) = start(|_| {}).await;
    let (keys, reader) = (Keys::generate(), Keys::generate().public_key());
    let addressed = |text: &str, to| {
        EventBuilder::new(Kind::TextNote, text).tag(Tag::public_key(to)).finalize(&keys).unwrap()
    };
    socket.request("live", Filter::new().pubkey(reader)).await.unwrap();
    let filter = relay.wait_for_subscription("any filter", |_| true).await.unwrap();
    assert_eq!(filter, Filter::new().pubkey(reader));
    relay.publish(addressed("not for the reader", keys.public_key())).unwrap();
    relay.publish(addressed("first", reader)).unwrap();
    assert_eq!(socket.event().await.content, "first");

    socket.send(ClientMessage::close(SubscriptionId::new("live"))).await;
    // A delivery would come before the OK, and fail `publish`.
    socket.publish(&addressed("second", reader)).await.unwrap();
}

#[tokio::test]
async fn a_tampered_event_is_refused_unless_injected_and_never_hides_the_real_one() {
    let (relay, mut socket) = start(|_| {}).await;
    let real = note();
    let mut tampered = real.clone();
    tampered.content = "forged".to_owned();
    assert_eq!(socket.publish(&tampered).await.unwrap_err(), "invalid");
    assert!(relay.publish(tampered.clone()).is_err());
    relay.inject(tampered);
    socket.publish(&real).await.unwrap();
    let held = socket.request("q", Filter::new().id(real.id)).await.unwrap();
    assert_eq!(held.iter().map(|e| &e.content).collect::<Vec<_>>(), ["forged", ""]);
    assert_eq!(relay.log().len(), 1);
}

#[tokio::test]
async fn a_malformed_frame_gets_a_notice_and_the_connection_lives() {
    let (_relay, mut socket) = start(|_| {}).await;
    socket.send_text("[\"EVENT\"").await;
    assert!(matches!(socket.receive().await, Some(RelayMessage::Notice(_))));
    socket.publish(&note()).await.unwrap();
}

#[tokio::test]
async fn subscriptions_past_the_cap_are_closed_and_the_peak_is_kept() {
    let (relay, mut socket) = start(|options| options.max_subscriptions = Some(2)).await;
    for id in ["a", "b", "b"] {
        socket.request(id, Filter::new()).await.unwrap();
    }
    assert_eq!(socket.request("c", Filter::new()).await.unwrap_err(), "blocked");
    for id in ["a", "b"] {
        socket.send(ClientMessage::close(SubscriptionId::new(id))).await;
    }
    socket.request("c", Filter::new()).await.unwrap();
    connect(&relay).await.request("a", Filter::new()).await.unwrap();
    assert_eq!(relay.peak_subscriptions(), [2, 1]);
}

#[tokio::test]
async fn a_filter_with_too_many_values_is_closed() {
    let (_relay, mut socket) = start(|options| options.max_filter_values = Some(2)).await;
    let full = Filter::new().authors([note().pubkey, note().pubkey]);
    socket.request("q", full.clone()).await.unwrap();
    assert_eq!(socket.request("q", full.identifier("d")).await.unwrap_err(), "invalid");
}

#[tokio::test]
async fn events_past_the_rate_limit_are_refused_until_the_window_ends() {
    let limit = |per| Some(RateLimit { events: 1, per });
    let (relay, mut socket) = start(|o| o.rate_limit = limit(Duration::from_hours(1))).await;
    socket.publish(&note()).await.unwrap();
    assert_eq!(socket.publish(&note()).await.unwrap_err(), "rate-limited");
    relay.set(|options| options.rate_limit = limit(Duration::ZERO));
    socket.publish(&note()).await.unwrap();
}

#[tokio::test]
async fn required_authentication_admits_only_the_right_challenge() {
    let (relay, mut socket) = start(|options| options.require_auth = true).await;
    let Some(RelayMessage::Auth { challenge }) = socket.receive().await else {
        panic!("expected a challenge");
    };
    let answer = |challenge: &str| {
        let proof = ClientAuthentication::new(challenge, relay.url().clone());
        ClientMessage::auth(proof.finalize(&Keys::generate()).unwrap())
    };
    socket.send(answer("another")).await;
    assert_eq!(socket.verdict().await.unwrap_err(), "invalid");
    assert_eq!(socket.publish(&note()).await.unwrap_err(), "auth-required");
    assert_eq!(socket.request("q", Filter::new()).await.unwrap_err(), "auth-required");
    socket.send(answer(&challenge)).await;
    socket.verdict().await.unwrap();
    socket.publish(&note()).await.unwrap();
    assert_eq!(dates(socket.request("q", Filter::new()).await), [1]);
}

#[tokio::test]
async fn a_refused_event_is_recorded_but_not_stored() {
    let (banned, allowed) = (note(), note());
    let rule = EventRule::new(move |event| event.id == banned.id);
    let (relay, mut socket) = start(|options| options.refuse = Some(rule)).await;
    assert_eq!(socket.publish(&banned).await.unwrap_err(), "blocked");
    socket.publish(&allowed).await.unwrap();
    assert_eq!(*relay.wait_for_refusal("a refusal", |_| true).await.unwrap().event, banned);
    assert_eq!(relay.refusals().len(), 1);
    assert_eq!(relay.query(Filter::new()), [Arc::new(allowed)]);
}

#[tokio::test]
async fn after_a_lost_ok_the_event_is_held_and_the_retry_is_a_repeat() {
    let (relay, mut socket) = start(|options| options.lose_ok = true).await;
    let event = note();
    socket.send(ClientMessage::event(event.clone())).await;
    // An OK would come before the stored events, and fail `request`.
    assert_eq!(dates(socket.request("q", Filter::new()).await), [1]);
    relay.set(|options| options.lose_ok = false);
    socket.publish(&event).await.unwrap();
    assert_eq!(*relay.wait_for_repeat("the retry", |_| true).await.unwrap().event, event);
    assert_eq!((relay.log().len(), relay.repeats().len()), (1, 1));
}

#[tokio::test]
async fn duplicate_deliveries_come_twice_both_live_and_stored() {
    let (relay, mut socket) = start(|options| options.duplicate_deliveries = true).await;
    socket.request("q", Filter::new()).await.unwrap();
    relay.publish(note()).unwrap();
    assert_eq!(socket.event().await, socket.event().await);
    assert_eq!(dates(socket.request("q", Filter::new()).await), [1, 1]);
}

#[tokio::test]
async fn reordered_deliveries_all_come_but_not_in_order() {
    let longest = Some(std::time::Duration::from_millis(200));
    let (relay, mut socket) = start(|options| options.reorder_within = longest).await;
    socket.request("q", Filter::new()).await.unwrap();
    let (mut sent, mut got): (Vec<_>, _) = ((0..30).map(|_| note()).collect(), Vec::new());
    sent.iter().for_each(|event| relay.publish(event.clone()).unwrap());
    while got.len() < sent.len() {
        got.push(socket.event().await);
    }
    assert_ne!(got, sent);
    got.sort();
    sent.sort();
    assert_eq!(got, sent);
}

#[tokio::test]
async fn a_held_event_is_in_no_query_and_is_delivered_after_later_ones() {
    let (relay, mut socket) = start(|_| {}).await;
    let (early, late) = (note(), note());
    let held = early.id;
    relay.hold_back(move |event| event.id == held);
    relay.publish(early.clone()).unwrap();
    assert_eq!(socket.request("q", Filter::new()).await.unwrap(), []);
    relay.publish(late.clone()).unwrap();
    relay.deliver_held();
    assert_eq!([socket.event().await, socket.event().await], [late, early]);
    assert_eq!(relay.query(Filter::new()).len(), 2);
}

#[tokio::test]
async fn a_relay_comes_back_on_its_port_with_its_events() {
    let (relay, mut socket) = start(|_| {}).await;
    socket.publish(&note()).await.unwrap();
    relay.go_down().await.unwrap();
    assert!(socket.receive().await.is_none());
    assert!(dial(&relay).await.is_err());
    relay.publish(note()).unwrap();
    relay.come_back().await.unwrap();
    assert_eq!(dates(connect(&relay).await.request("q", Filter::new()).await), [1, 1]);
}

#[tokio::test]
async fn a_hung_relay_answers_nothing_until_it_wakes() {
    let (relay, mut socket) = start(|_| {}).await;
    relay.set(|options| options.hang = true);
    socket.send(ClientMessage::event(note())).await;
    let moment = Duration::from_millis(100);
    assert!(tokio::time::timeout(moment, socket.receive()).await.is_err());
    assert!(tokio::time::timeout(moment, connect(&relay)).await.is_err());
    assert!(relay.log().is_empty());
    relay.set(|options| options.hang = false);
    socket.verdict().await.unwrap();
}

#[tokio::test]
async fn round_trips_are_delayed_and_overlap() {
    const FRAMES: u32 = 200;
    let round_trip = Duration::from_millis(500);
    let (_relay, mut socket) = start(|options| options.round_trip = round_trip).await;
    let (event, began) = (note(), Instant::now());
    for _ in 0..FRAMES {
        socket.send(ClientMessage::event(event.clone())).await;
    }
    socket.verdict().await.unwrap();
    assert!(began.elapsed() >= round_trip);
    for _ in 1..FRAMES {
        socket.verdict().await.unwrap();
    }
    // The least that it would take if frames queued in either direction: 50 s.
    assert!(began.elapsed() < round_trip / 2 * FRAMES);
}

#[tokio::test]
async fn a_tls_relay_is_trusted_through_its_own_authority_only() {
    async fn handshake(
        relay: &Relay,
        ca_pem: &str,
    ) -> std::io::Result<tokio_rustls::client::TlsStream<tokio::net::TcpStream>> {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(ca_pem.as_bytes()).unwrap()).unwrap();
        #[expect(deprecated, reason = "ring is the one provider in the tree")]
        let config =
            rustls::ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
        let name = "127.0.0.1".try_into().unwrap();
        TlsConnector::from(Arc::new(config)).connect(name, dial(relay).await?).await
    }
    let relay = Relay::start_tls(RelayOptions::default()).await.unwrap();
    let other = Relay::start_tls(RelayOptions::default()).await.unwrap();
    assert!(relay.url().as_str().starts_with("wss://127.0.0.1:"));
    assert!(handshake(&relay, other.ca_pem().unwrap()).await.is_err());
    let stream = handshake(&relay, relay.ca_pem().unwrap()).await.unwrap();
    Socket::over(&relay, stream).await.publish(&note()).await.unwrap();
}

#[tokio::test]
async fn a_filter_with_thousands_of_authors_finds_exactly_theirs() {
    let (relay, mut socket) = start(|_| {}).await;
    let notes: Vec<_> = (0..4000).map(|_| note()).collect();
    for note in &notes {
        relay.inject(note.clone());
    }
    let mut wanted: Vec<_> = notes.into_iter().step_by(2).collect();
    wanted.sort();
    let filter = Filter::new().kind(Kind::TextNote).authors(wanted.iter().map(|e| e.pubkey));
    assert_eq!(socket.request("q", filter).await.unwrap(), wanted);
}

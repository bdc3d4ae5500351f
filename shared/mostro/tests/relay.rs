//! Connections, against the simulated relay.
#![cfg(test)]

use std::time::Duration;

use nostr_sdk::prelude::{EventBuilder, Filter, FinalizeEvent, Keys, Kind, RelayUrl};
use tokio::process::Command;
use tokio::sync::mpsc;
use tokio::time::timeout;
use tregua_mostro::Escrow;
use tregua_mostro::relay::{Connection, RelayError, probe};
use tregua_sim::{PATIENCE, Refusal, Relay, RelayOptions, World};

#[tokio::test]
async fn a_probe_logs_in_and_reads_the_nodes_settings() {
    let world = World::start().await.unwrap();
    world.relay.set(|relay| relay.require_auth = true);
    world.node.set(|node| (node.pow, node.pow_first_contact) = (3, 9)).unwrap();
    let found = probe(world.relay.url(), &world.assistant, world.node.public_key()).await.unwrap();
    let info = found.node_info.unwrap();
    assert_eq!((info.protocol_version, info.pow), (2, 9));
    assert_eq!(info.serbero, Some(world.assistant.public_key()));
    assert_eq!(info.escrow, Escrow::Lightning { cltv_delta: 144 });
}

#[tokio::test]
async fn a_probe_tells_an_absent_node_from_an_absent_relay() {
    let (relay, keys) = (Relay::start(RelayOptions::default()).await.unwrap(), Keys::generate());
    assert_eq!(probe(relay.url(), &keys, keys.public_key()).await.unwrap().node_info, None);
    relay.go_down().await.unwrap();
    let outcome = probe(relay.url(), &keys, keys.public_key()).await;
    assert!(matches!(outcome, Err(RelayError::Unreachable(_))), "{outcome:?}");
}

#[tokio::test]
async fn a_slow_reader_loses_nothing_of_a_burst() {
    let (relay, keys) = (Relay::start(RelayOptions::default()).await.unwrap(), Keys::generate());
    let connection = Connection::open(relay.url(), &keys).await.unwrap();
    let (live, mut events) = mpsc::channel(1);
    let _open = connection.subscribe(&[Filter::new().kind(Kind::TextNote)], &live).await.unwrap();
    for number in 0..5_000 {
        relay
            .inject(EventBuilder::new(Kind::TextNote, number.to_string()).finalize(&keys).unwrap());
    }
    for number in 0..5_000 {
        let event = timeout(PATIENCE, events.recv()).await.unwrap().unwrap();
        assert_eq!(event.content, number.to_string());
    }
}

#[tokio::test]
async fn a_notice_fails_the_request_that_it_refuses_and_no_other() {
    let (relay, keys) = (Relay::start(RelayOptions::default()).await.unwrap(), Keys::generate());
    relay.refuse_with(Refusal::Notice);
    relay.set(|relay| relay.max_filter_values = Some(1));
    let connection = Connection::open(relay.url(), &keys).await.unwrap();
    let narrow = Filter::new().author(keys.public_key());
    let wide = Filter::new().authors([keys.public_key(), Keys::generate().public_key()]);
    let (refused, served) = tokio::join!(connection.fetch(wide), connection.fetch(narrow));
    let words = "ERROR: bad req: total filter items too large";
    assert_eq!((refused, served), (Err(RelayError::Refused(words.into())), Ok(Vec::new())));
}

#[tokio::test]
async fn a_harmless_notice_does_not_fail_a_slow_request() {
    let (relay, keys) = (Relay::start(RelayOptions::default()).await.unwrap(), Keys::generate());
    let connection = Connection::open(relay.url(), &keys).await.unwrap();
    connection.fetch(Filter::new()).await.unwrap();
    relay.set(|relay| relay.time_a_frame = Duration::from_secs(3));
    let greet = async { relay.notice("Welcome! Maximum 20 concurrent subscriptions") };
    assert_eq!(tokio::join!(connection.fetch(Filter::new()), greet).0, Ok(Vec::new()));
}

/// The variable is read from the environment, so the client runs as a child process.
#[tokio::test]
async fn wss_trusts_the_authority_in_ssl_cert_file_and_no_other() {
    const NAME: &str = "wss_trusts_the_authority_in_ssl_cert_file_and_no_other";
    const RELAY: &str = "TREGUA_TEST_RELAY";
    #[expect(deprecated, reason = "ring is the one provider in the tree")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let keys = Keys::generate();
    if let Ok(url) = std::env::var(RELAY) {
        probe(&RelayUrl::parse(&url).unwrap(), &keys, keys.public_key()).await.unwrap();
        return println!("connected");
    }
    let relay = Relay::start_tls(RelayOptions::default()).await.unwrap();
    let untrusted = probe(relay.url(), &keys, keys.public_key()).await.unwrap_err();
    assert!(untrusted.to_string().contains("certificate"), "{untrusted}");

    let authority = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&authority, relay.ca_pem().unwrap()).unwrap();
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", NAME, "--nocapture"]).kill_on_drop(true);
    child.env(RELAY, relay.url().as_str()).env("SSL_CERT_FILE", authority.path());
    let output = timeout(Duration::from_mins(2), child.output()).await.unwrap().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("connected"), "{output:?}");
}

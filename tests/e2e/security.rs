//! Secrets stay put, forgeries are refused, and TLS works.

use std::path::Path;

use mostro_core::prelude::{Payload, SolverDisputeInfo};
use nix::sys::signal::Signal;
use nostr_sdk::prelude::*;
use tregua_domain::{DisputeId, SessionState, Status};
use tregua_sim::{NodeOptions, Relay, RelayOptions, Trade, World};
use uuid::Uuid;

use crate::bus::Tap;
use crate::captures::{self, BOOT};
use crate::process::Process;
use crate::rig::{Layout, ROLES, Rig, config};

#[tokio::test(flavor = "multi_thread")]
async fn the_captured_preimage_and_invoice_reach_no_table_stream_or_log() {
    let (node, ours) = (captures::keys("node"), captures::keys("tregua_readonly_solver"));
    let rig =
        Rig::prepare(World { assistant: ours.clone(), ..World::start().await.unwrap() }, "").await;
    let settings = config(&rig.world, "")
        .replace(&rig.world.node.public_key().to_hex(), &node.public_key().to_hex());
    std::fs::write(rig.dir.path().join("tregua.toml"), settings).unwrap();
    let tap = Tap::on(&rig).await;
    let mut process =
        Process::start(rig.run_command(&ROLES.join(",")).env("TREGUA_LOG", "trace")).await;

    // The same ciphertext and dates, signed again without the tag that would let it expire, and
    // opened just now: Tregua does not take a dispute whose escrow has lapsed.
    let opened = Tag::custom("published_at", [Timestamp::now().to_string()]);
    let replay = |event: &Event| {
        let tags = event.tags.iter().filter(|tag| tag.kind() != "expiration");
        let tags =
            tags.map(|tag| if tag.kind() == "published_at" { &opened } else { tag }).cloned();
        let lasting = EventBuilder::new(event.kind, &event.content)
            .tags(tags)
            .custom_created_at(event.created_at);
        rig.world.relay.publish(lasting.finalize(&node).unwrap()).unwrap();
    };
    let mut recorded = captures::events(&[BOOT, "01_seller_release"]);
    // The recorded relay list names an address that is not this test's.
    recorded.retain(|event| event.pubkey == node.public_key() && event.kind != Kind::RelayList);
    let (at, dispute, info) = recorded
        .iter()
        .enumerate()
        .find_map(|(at, event)| taken(event, &ours).map(|(id, info)| (at, id, info)))
        .unwrap();
    recorded[..at].iter().for_each(replay);
    rig.at_rest(dispute, |_| true).await;
    replay(&recorded[at]);
    let has_order =
        async || rig.store.load(DisputeId(dispute)).await.unwrap().case.order().map(drop);
    rig.after_a_commit(has_order).await.expect("the node's reply to be read");
    recorded[at + 1..].iter().for_each(replay);
    rig.at_rest(dispute, |case| case.status == Status::Released).await;
    process.end(Signal::SIGTERM).await;

    let on_nats = tap
        .so_far()
        .await
        .iter()
        .map(|message| String::from_utf8_lossy(&message.payload).into_owned())
        .collect();
    let places = [
        ("tables", rig.tables().await),
        ("NATS", on_nats),
        ("files", files(rig.dir.path())),
        ("log", process.log()),
    ];
    for (place, text) in &places {
        // The order's id came in the same reply, so the search does look where it went.
        let witness = if *place == "log" { dispute } else { info.id };
        assert!(text.contains(&witness.to_string()), "nothing of the dispute in the {place}");
        assert!(
            !text.contains(info.preimage.as_deref().unwrap()),
            "the preimage is in the {place}"
        );
        assert!(
            !text.contains(info.buyer_invoice.as_deref().unwrap()),
            "the invoice is in the {place}"
        );
        assert!(!text.contains(&ours.secret_key().to_secret_hex()), "our key is in the {place}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn party_text_is_in_no_log_audit_row_or_observer_line() {
    let rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let mut process =
        Process::start(rig.run_command(&ROLES.join(",")).env("TREGUA_LOG", "trace")).await;
    let dispute = rig.greeted("USD").await;
    dispute.buyer.say("I want a human, my account is XYZZY\0-4471").unwrap();
    rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    process.end(Signal::SIGTERM).await;

    assert!(
        rig.world.solver.wait_for(dispute.id, "handed off").await.unwrap().body.contains("XYZZY")
    );
    let audit: String = sqlx::query_scalar("SELECT string_agg(entry::text, '') FROM audit")
        .fetch_one(&rig.sql)
        .await
        .unwrap();
    let observed = rig.world.observer.all().into_iter().map(|line| line.text).collect();
    let to_seller = dispute.seller.heard().into_iter().map(|message| message.text).collect();
    for (place, text) in
        [("log", process.log()), ("audit", audit), ("observer", observed), ("seller", to_seller)]
    {
        assert!(!text.is_empty() && !text.contains("XYZZY"), "{place}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn tampered_copies_and_other_authors_are_refused() {
    let rig = Rig::start(Layout::OneProcess).await;
    let dispute = rig.greeted("USD").await;
    rig.at_rest(dispute.id, |case| case.status == Status::InProgress).await;

    // Copies of an event that Tregua has already verified, with its id and with a matching new one.
    let genuine = dispute.revisions().pop().unwrap();
    let later = genuine.created_at + 5;
    let mut tampered: Event =
        serde_json::from_str(&genuine.as_json().replace("in-progress", "released")).unwrap();
    tampered.created_at = later;
    rig.world.relay.inject(tampered.clone());
    tampered.id = EventId::compute(
        &tampered.pubkey,
        &later,
        &tampered.kind,
        &tampered.tags,
        &tampered.content,
    );
    rig.world.relay.inject(tampered.clone());
    let by_a_stranger =
        EventBuilder::new(genuine.kind, "").tags(tampered.tags).custom_created_at(later);
    rig.world.relay.inject(by_a_stranger.finalize(&Keys::generate()).unwrap());

    // These come after the forgeries, on the same subscription and the same connection.
    rig.greeted("USD").await;
    dispute.buyer.say("I want a human").unwrap();
    let case = rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    assert_eq!(case.status, Status::InProgress);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wss_relay_works_if_its_certificate_is_trusted() {
    let relay = Relay::start_tls(RelayOptions::default()).await.unwrap();
    assert!(relay.url().as_str().starts_with("wss://"));
    let mut rig =
        Rig::prepare(World::on(&relay, &[], NodeOptions::default()).await.unwrap(), "").await;
    let dispute = rig.world.node.open(Trade::default()).unwrap();

    let mut distrusting = Process::start(&mut rig.run_command("ingest")).await;
    distrusting.logs("certificate").await;
    distrusting.end(Signal::SIGTERM).await;

    let authority = rig.dir.path().join("authority.pem");
    std::fs::write(&authority, relay.ca_pem().unwrap()).unwrap();
    let trusting =
        Process::start(rig.run_command(&ROLES.join(",")).env("SSL_CERT_FILE", authority)).await;
    rig.processes.push(trusting);
    dispute.buyer.next().await.unwrap();
    dispute.buyer.say("quiero hablar con una persona").unwrap();
    rig.world.solver.wait_for(dispute.id, "handed off: human_requested").await.unwrap();
}

fn taken(event: &Event, ours: &Keys) -> Option<(Uuid, SolverDisputeInfo)> {
    let opened = mostro_core::transport::unwrap_message_nip44(event, ours).ok()??;
    match opened.message.get_inner_message_kind().payload.clone()? {
        Payload::Dispute(id, info) => Some((id, info?)),
        _ => None,
    }
}

/// The servers' stores, write-ahead logs and own logs, as far as they are ASCII.
fn files(dir: &Path) -> String {
    let read = |path: &Path| match path.is_dir() {
        true => files(path),
        false if path.is_file() => {
            let bytes = std::fs::read(path).unwrap_or_default();
            bytes.into_iter().filter(u8::is_ascii_graphic).map(char::from).collect()
        }
        false => String::new(),
    };
    dir.read_dir().unwrap().map(|entry| read(&entry.unwrap().path())).collect()
}

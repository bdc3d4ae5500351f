//! Hostile events, floods and full queues.

use async_nats::jetstream;
use nostr_sdk::prelude::*;
use tregua_bus::subjects::INPUTS;
use tregua_domain::rules::{MAX_PARTY_BYTES, MAX_PARTY_MESSAGES};
use tregua_domain::{Case, Party, Reason, SessionState};
use tregua_model_mock::{KEY, KEY_VARIABLE, Mock};
use tregua_sim::{Side, Trader, World};

use crate::process::Process;
use crate::retention::drafter;
use crate::rig::{Layout, ROLES, Rig};

const HUMAN: &str = "I want to talk to a human";

#[tokio::test(flavor = "multi_thread")]
async fn forged_replayed_future_oversized_and_nul_events_harm_nothing() {
    let rig = Rig::start(Layout::OneProcess).await;
    let (dispute, relay) = (rig.greeted("USD").await, &rig.world.relay);
    let (buyer, now) = (&dispute.buyer, Timestamp::now());

    let genuine = buyer.say("hello\0there").unwrap();
    relay.inject(genuine.clone());
    let resigned = |event: &Event, content: &str, keys: &Keys| {
        EventBuilder::new(event.kind, content).tags(event.tags.clone()).finalize(keys).unwrap()
    };
    // The same note in a new wrapping, which the party can sign; and one of 1 MB.
    let assistant = rig.world.assistant.public_key();
    let (_, signer) = mostro_core::chat::derive_chat_keys(buyer.keys(), &assistant).unwrap();
    let rewrapped = EventBuilder::new(genuine.kind, &genuine.content).tags(genuine.tags.clone());
    relay.inject(rewrapped.custom_created_at(now + 5).finalize(&signer).unwrap());
    relay.inject(resigned(&genuine, &"A".repeat(1 << 20), &signer));
    // Another trader's words under this channel's name, and this trader's under a stranger's.
    let stranger = Trader::new(Side::Buyer, Keys::generate(), assistant, &[]).unwrap();
    let mut forged = stranger.seal(HUMAN, now).unwrap();
    forged.pubkey = buyer.channel();
    relay.inject(forged);
    let unsent = buyer.seal(HUMAN, now).unwrap();
    relay.inject(resigned(&unsent, &unsent.content, &Keys::generate()));
    relay.inject(buyer.seal(HUMAN, now + 365 * 86_400).unwrap());
    // The opening revision again must not reopen the dispute.
    relay.inject(dispute.revisions().remove(0));

    buyer.say("good morning").unwrap();
    let case = rig.at_rest(dispute.id, |case| has_written(case, "good morning")).await;
    let mut stored: Vec<_> = case.written_by(Party::Buyer).map(|it| it.text.as_str()).collect();
    stored.sort_unstable();
    assert_eq!(stored, ["good morning", "hello\u{fffd}there"]);
    let session = case.session.as_ref().unwrap();
    assert_eq!((session.number, session.handoff), (1, None));
    assert!(rig.store.dead_letters().await.unwrap().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_flood_fills_its_share_reaches_the_workers_and_then_writes_no_row() {
    let model = Mock::start(drafter).await.unwrap();
    let settings = format!(
        "mediation.briefs = \"drafted\"\nmediation.max_message_chars = 65535\n\
         mediation.quiet_period = \"3s\"\n{}",
        model.judge_table("openai-compatible")
    );
    let mut rig = Rig::prepare(World::start().await.unwrap(), &settings).await;
    let process = Process::start(rig.run_command(&ROLES.join(",")).env(KEY_VARIABLE, KEY)).await;
    rig.processes.push(process);
    let dispute = rig.greeted("USD").await;

    // These fill all but a few bytes of each share with the character that JSON swells most.
    const FIT: usize = 8;
    let long = "\u{1}".repeat(MAX_PARTY_BYTES / FIT / 6 - 10);
    for _ in 0..=FIT {
        dispute.buyer.say(&long).unwrap();
        dispute.seller.say(&long).unwrap();
    }
    rig.world.solver.wait_for(dispute.id, "reviewed brief").await.unwrap();
    let case =
        rig.at_rest(dispute.id, |case| case.session.as_ref().unwrap().sides.buyer.overflowed).await;
    assert_eq!(case.session.as_ref().unwrap().handoff.unwrap().reason, Reason::Flood);
    assert_eq!(case.written_by(Party::Buyer).count(), FIT);

    for _ in 0..MAX_PARTY_MESSAGES / 10 {
        dispute.buyer.say(&long[..200]).unwrap();
    }
    dispute.buyer.say("last").unwrap();
    rig.at_rest(dispute.id, |case| has_written(case, "last")).await;
    let refusals = "SELECT count(*) FROM audit WHERE entry ->> 'input' = 'party_wrote'";
    let refusals: i64 = sqlx::query_scalar(refusals).fetch_one(&rig.sql).await.unwrap();
    let inbox: i64 =
        sqlx::query_scalar("SELECT count(*) FROM inbox").fetch_one(&rig.sql).await.unwrap();
    // Three events of the node, the stored messages, and one refusal for each party.
    assert_eq!((refusals, inbox), (2, 3 + 2 * FIT as i64 + 1 + 2));
    assert!(rig.store.dead_letters().await.unwrap().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_full_queue_holds_ingest_back_and_loses_nothing() {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    rig.run_roles("ingest,classifier,reply-gate,sender").await;
    rig.run_roles("session").await;
    let dispute = rig.greeted("USD").await;
    rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;
    rig.processes.pop().unwrap().end(nix::sys::signal::Signal::SIGTERM).await;

    let jetstream = jetstream::new(rig.nats_client().await);
    let mut inputs = jetstream.get_stream(INPUTS.route.stream).await.unwrap();
    let small =
        jetstream::stream::Config { max_bytes: 8192, ..inputs.cached_info().config.clone() };
    jetstream.update_stream(small).await.unwrap();
    for number in 0..40 {
        dispute.buyer.say(&format!("message {number}")).unwrap();
    }
    rig.processes[0].logs("cannot queue an input").await;
    assert!((1..40).contains(&inputs.info().await.unwrap().state.messages));

    rig.run_roles("session").await;
    let all = |case: &Case| (0..40).all(|number| has_written(case, &format!("message {number}")));
    assert_eq!(rig.at_rest(dispute.id, all).await.written_by(Party::Buyer).count(), 40);
}

fn has_written(case: &Case, text: &str) -> bool {
    case.written_by(Party::Buyer).any(|message| message.text.as_str() == text)
}

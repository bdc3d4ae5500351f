//! Relays that flood Tregua, or fall silent.
#![cfg(target_os = "linux")]

use futures::{SinkExt, StreamExt};
use nostr_sdk::prelude::*;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::{Error, Message};
use tregua_domain::Party;
use tregua_sim::{PATIENCE, World};

use crate::process::{Process, finish};
use crate::rig::{Layout, Rig};

const LARGE: usize = 150_000;

/// What one connection is sent in all, unless Tregua hangs up first.
const FLOOD_BYTES: usize = 400 << 20;

#[derive(Clone, Copy, Debug)]
enum Flood {
    /// Large stored events in the name of whoever was asked for.
    Forged,
    /// The same, after the end of the stored events.
    Live,
    /// Soundly signed, by somebody else.
    Strangers,
    /// Small on the wire, and large once they are parsed.
    Tags,
    /// One WebSocket message of 60 MB.
    Giant,
}

/// A relay on loopback that answers a request with a flood.
struct Flooder {
    url: String,
    /// How many connections have ended, or have had their whole flood.
    floods: watch::Receiver<usize>,
}

impl Flooder {
    /// With `is_patient`, it first answers the question that every connection starts with.
    async fn start(flood: Flood, is_patient: bool) -> Flooder {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("ws://{}", listener.local_addr().unwrap());
        let (ended, floods) = watch::channel(0);
        tokio::spawn(async move {
            // For ingest, the sender and `doctor`. Later connections would only cost time.
            for _ in 0..3 {
                let ((stream, _), ended) = (listener.accept().await.unwrap(), ended.clone());
                tokio::spawn(async move {
                    let _ = flood.pour(stream, usize::from(is_patient), &ended).await;
                    ended.send_modify(|floods| *floods += 1);
                });
            }
            while listener.accept().await.is_ok() {}
        });
        Flooder { url, floods }
    }
}

impl Flood {
    async fn pour(
        self,
        stream: TcpStream,
        mut to_answer: usize,
        ended: &watch::Sender<usize>,
    ) -> Result<(), Error> {
        let mut socket = tokio_tungstenite::accept_async(stream).await?;
        while let Some(frame) = socket.next().await {
            let request: Value = serde_json::from_slice(&frame?.into_data()).unwrap_or_default();
            if request[0] != "REQ" {
                continue;
            }
            let end = Message::text(json!(["EOSE", request[1]]).to_string());
            if to_answer > 0 || matches!(self, Flood::Live) {
                socket.send(end).await?;
            }
            if to_answer > 0 {
                to_answer -= 1;
                continue;
            }
            let frame = format!(r#"["EVENT",{},{}]"#, request[1], self.event(&request[2]));
            let (copies, frame) = (FLOOD_BYTES / frame.len(), Message::text(frame));
            for _ in 0..copies {
                socket.send(frame.clone()).await?;
            }
            ended.send_modify(|floods| *floods += 1);
        }
        Ok(())
    }

    fn event(self, filter: &Value) -> String {
        let kind = Kind::from_u16(filter["kinds"][0].as_u64().unwrap().try_into().unwrap());
        let event = EventBuilder::new(kind, "A".repeat(LARGE)).finalize(&Keys::generate()).unwrap();
        let mut event = serde_json::to_value(event).unwrap();
        if !matches!(self, Flood::Strangers) {
            event["pubkey"] = filter["authors"][0].clone();
        }
        match self {
            Flood::Tags => {
                (event["content"], event["tags"]) = ("".into(), vec![json!(["t"]); 25_000].into())
            }
            Flood::Giant => return event.to_string().replacen("AAAA", &"A".repeat(60 << 20), 1),
            _ => {}
        }
        event.to_string()
    }
}

fn peak_megabytes(process: &Process) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.pid())).unwrap();
    let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
    peak.parse::<usize>().unwrap() / 1024
}

#[tokio::test(flavor = "multi_thread")]
async fn relays_that_flood_are_dropped_within_300_mb_and_the_good_one_serves() {
    use Flood::*;
    let mut flooders = Vec::new();
    for (flood, is_patient) in [
        (Forged, false),
        (Forged, true),
        (Live, false),
        (Strangers, false),
        (Tags, false),
        (Giant, false),
    ] {
        flooders.push(Flooder::start(flood, is_patient).await);
    }
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    let urls: String = flooders.iter().map(|it| format!("{:?}, ", it.url)).collect();
    rig.edit_config(|config| config.replace("relays = [", &format!("relays = [{urls}")));
    rig.run(Layout::OneProcess).await;

    let process = &rig.processes[0];
    let floods = async {
        for flooder in &mut flooders {
            flooder.floods.wait_for(|&floods| floods >= 2).await.unwrap();
        }
    };
    // It ends the test before the floods can fill the machine.
    let too_much = async {
        while peak_megabytes(process) < 300 {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
    };
    tokio::select! {
        ended = timeout(PATIENCE, floods) => ended.expect("the floods to end"),
        () = too_much => panic!("the process has reached {} MB", peak_megabytes(process)),
    }
    process.logs("forged").await;

    let dispute = rig.greeted("USD").await;
    dispute.buyer.say("I want to talk to a human").unwrap();
    rig.world.solver.wait_for(dispute.id, "handed off: human_requested").await.unwrap();
    let peak = peak_megabytes(process);
    println!("the peak was {peak} MB");
    assert!(peak < 300, "{peak} MB");

    let forger = Flooder::start(Forged, false).await;
    rig.edit_config(|config| config.replace(&urls, &format!("{:?}, ", forger.url)));
    let report = finish(rig.command().arg("doctor")).await.stdout;
    assert!(report.contains("forged"), "{report}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_party_whose_large_events_overfill_a_page_hides_no_message() {
    let mut rig = Rig::start(Layout::OneProcess).await;
    let dispute = rig.greeted("USD").await;
    rig.at_rest(dispute.id, |_| true).await;
    rig.stop().await;

    let now = Timestamp::now();
    dispute.seller.say_at("good morning", now - 30).unwrap();
    dispute.buyer.say_at("good morning", now - 30).unwrap();
    let assistant = rig.world.assistant.public_key();
    let (_, signer) =
        mostro_core::chat::derive_chat_keys(dispute.buyer.keys(), &assistant).unwrap();
    // In memory they are more than a page may hold, and less than one read of a channel.
    for ago in 0..40 {
        let tags = (0..700).map(|number| Tag::custom("t", [number.to_string()]));
        let large = EventBuilder::new(Kind::PrivateDirectMessage, ago.to_string()).tags(tags);
        rig.world.relay.inject(large.custom_created_at(now - ago / 2).finalize(&signer).unwrap());
    }
    rig.run(Layout::OneProcess).await;
    for party in Party::BOTH {
        rig.has_from(dispute.id, party, 1).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_sender_keeps_its_socket_alive_and_drops_it_when_the_relay_falls_silent() {
    let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
    rig.run_roles("session,sender").await;
    rig.processes[0].probes(200).await;
    // The kernel lists each socket's peer, and 02 for a keepalive timer.
    let port = rig.world.relay.url().as_str_without_trailing_slash().rsplit(':').next().unwrap();
    let peer = format!("0100007F:{:04X}", port.parse::<u16>().unwrap());
    let is_kept_alive = |line: &str| {
        let fields: Vec<_> = line.split_whitespace().collect();
        fields[2] == peer && fields[5].starts_with("02:")
    };
    let kept_alive = async {
        while !std::fs::read_to_string("/proc/net/tcp").unwrap().lines().any(is_kept_alive) {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
    };

    rig.world.relay.set(|relay| relay.hang = true);
    let answer =
        json!({"to": rig.world.solver.public_key(), "dispute": uuid::Uuid::nil(), "text": "hello"});
    let answer = json!({"v": 1, "dispute": uuid::Uuid::nil(), "body": answer}).to_string();
    let nats = rig.nats_client().await;
    let asked = async {
        while nats.request("tregua.ask.answer", answer.clone().into()).await.is_err() {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
    };
    timeout(PATIENCE, asked).await.expect("the sender to take the answer");
    let (kept_alive, _) =
        tokio::join!(timeout(PATIENCE / 4, kept_alive), rig.processes[0].logs("a relay is down"));
    kept_alive.expect("a keepalive timer");
}

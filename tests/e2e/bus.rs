//! What travels on NATS.

use std::collections::BTreeSet;

use async_nats::Message;
use futures::StreamExt;
use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{BACKLOG, Backlog, INPUTS};
use tregua_bus::{Bus, Failure, Outgoing};
use tregua_domain::{DisputeId, SessionState};
use tregua_servers::Nats;

use crate::rig::{Layout, Rig};

/// Records every message that any client publishes, from now on.
pub(crate) struct Tap {
    client: async_nats::Client,
    messages: async_nats::Subscriber,
}

impl Tap {
    pub(crate) async fn on(rig: &Rig) -> Tap {
        let client = rig.nats_client().await;
        let messages = client.subscribe(">").await.unwrap();
        client.flush().await.unwrap();
        Tap { client, messages }
    }

    pub(crate) async fn so_far(self) -> Vec<Message> {
        self.client.publish("end-of-test", "".into()).await.unwrap();
        self.messages
            .take_while(|message| std::future::ready(message.subject.as_str() != "end-of-test"))
            .collect()
            .await
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_message_of_a_dispute_carries_its_trace() {
    let rig = Rig::start(Layout::Separate).await;
    let tap = Tap::on(&rig).await;
    let dispute = rig.greeted("USD").await;
    dispute.buyer.say("I want to talk to a human").unwrap();
    rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;

    let (mut subjects, mut parents) = (BTreeSet::new(), BTreeSet::new());
    let about_it = format!(r#""dispute":"{}""#, dispute.id);
    for message in tap.so_far().await {
        if message.subject.starts_with("tregua.")
            && String::from_utf8_lossy(&message.payload).contains(&about_it)
        {
            let traceparent = message.headers.unwrap().get("traceparent").unwrap().to_string();
            assert!(
                traceparent.starts_with(&format!("00-{}-", dispute.id.simple())),
                "{traceparent}"
            );
            subjects.insert(message.subject.to_string());
            parents.insert(traceparent);
        }
    }
    for subject in [
        "inputs",
        "jobs.take",
        "jobs.send",
        "jobs.classify",
        "jobs.gate",
        "ask.permit",
        "notices.watch",
    ] {
        assert!(subjects.contains(&format!("tregua.{subject}")), "nothing on {subject}");
    }
    assert!(parents.len() > subjects.len(), "each hop is a span of its own: {parents:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_message_that_cannot_be_read_fails_alone_and_is_kept() {
    let rig = Rig::start(Layout::OneProcess).await;
    let bus = Bus::connect(rig.nats.url()).await.unwrap();
    let payloads = ["not json \0", r#"{"v":99}"#];
    for payload in payloads {
        let subject = INPUTS.route.subject.into();
        bus.publish(&Outgoing {
            subject,
            id: None,
            traceparent: String::new(),
            payload: payload.into(),
        })
        .await
        .unwrap();
    }
    rig.greeted("USD").await;
    let kept = async || {
        let causes: Vec<String> =
            sqlx::query_scalar("SELECT cause FROM dead_letters ORDER BY cause")
                .fetch_all(&rig.sql)
                .await
                .unwrap();
        Some(causes).filter(|causes| causes.len() == payloads.len())
    };
    let causes = rig.after_a_commit(kept).await.expect("both to be kept");
    assert!(causes[0].contains("version 99") && causes[1].contains("not valid"), "{causes:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_busy_role_refuses_questions_rather_than_answer_them_late() {
    let dir = tempfile::tempdir().unwrap();
    let nats = Nats::start(dir.path()).await.unwrap();
    let (bus, stop) = (Bus::connect(nats.url()).await.unwrap(), CancellationToken::new());
    let never = bus.answer(&BACKLOG, &stop, |_| std::future::pending::<Result<Backlog, Failure>>());
    let questions = (0..100).map(|_| bus.ask(&BACKLOG, DisputeId::NONE, &()));
    let answers = tokio::select! {
        biased;
        ended = never => panic!("it stopped answering: {ended:?}"),
        answers = futures::future::join_all(questions) => answers,
    };
    let causes = answers.into_iter().map(|answer| answer.unwrap_err().to_string());
    assert_eq!(causes.filter(|cause| cause.contains("too many questions")).count(), 100 - 64);
}

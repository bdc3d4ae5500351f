//! The sender on a real NATS, with a stand-in for session that keeps each message's first seal.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use tempfile::TempDir;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};
use tregua_bus::subjects::{INPUTS, PERMIT, SEND};
use tregua_bus::{Bus, Received};
use tregua_domain::{DeliveryId, DisputeId, Input, Party, Permit, Recipient, Seal, SendJob, Time};
use tregua_mostro::pub_key;
use tregua_sender::{SenderError, Settings};
use tregua_servers::Nats;
use tregua_sim::{Dispute, PATIENCE, Relay, RelayOptions, Trade, World};
use url::Url;

pub(crate) struct Rig {
    pub(crate) world: World,
    pub(crate) dispute: Dispute,
    pub(crate) bus: Bus,
    pub(crate) session: watch::Sender<Session>,
    pub(crate) stop: CancellationToken,
    ready: watch::Sender<bool>,
    _owned: (DropGuard, Nats, TempDir),
}

#[derive(Default)]
pub(crate) struct Session {
    pub(crate) questions: usize,
    /// How long each answer takes.
    pub(crate) latency: Duration,
    pub(crate) answers: usize,
    /// The most questions that were waiting for an answer at one time.
    pub(crate) most_open: usize,
    pub(crate) cancelled: BTreeSet<DisputeId>,
    pub(crate) seals: BTreeMap<DeliveryId, Seal>,
    pub(crate) inputs: Vec<Input>,
}

pub(crate) async fn relay(change: impl FnOnce(&mut RelayOptions)) -> Relay {
    let relay = Relay::start(RelayOptions::default()).await.unwrap();
    relay.set(change);
    relay
}

pub(crate) fn delivered(number: u32) -> Input {
    Input::Delivered { delivery: DeliveryId(number) }
}

pub(crate) fn undelivered(number: u32) -> Input {
    Input::Undelivered { delivery: DeliveryId(number) }
}

impl Session {
    fn permit(&mut self, question: Received<Input>) -> Permit {
        self.questions += 1;
        self.most_open = self.most_open.max(self.questions - self.answers);
        match question.body {
            _ if self.cancelled.contains(&question.dispute) => Permit::Cancelled,
            Input::Sealed { delivery, seal } => {
                Permit::Publish(self.seals.entry(delivery).or_insert(seal).clone())
            }
            _ => Permit::Take,
        }
    }
}

impl Rig {
    pub(crate) async fn new() -> Rig {
        Rig::on(World::start().await.unwrap()).await
    }

    pub(crate) async fn on(world: World) -> Rig {
        #[expect(deprecated, reason = "ring is the one provider in the tree")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let folder = TempDir::new().unwrap();
        let nats = Nats::start(&folder).await.unwrap();
        let (bus, stop) = (Bus::connect(nats.url()).await.unwrap(), CancellationToken::new());
        let session = watch::Sender::<Session>::default();
        let shared = (bus.clone(), stop.clone(), session.clone(), session.clone());
        tokio::spawn(async move {
            let (bus, stop, asked, told) = shared;
            let record = move |input: Received<Input>| {
                told.send_modify(|session| session.inputs.push(input.body));
                async { Ok(()) }
            };
            let permit = |question| {
                let mut permit = Permit::Cancelled;
                asked.send_modify(|session| permit = session.permit(question));
                let (asked, latency) = (&asked, asked.borrow().latency);
                async move {
                    tokio::time::sleep(latency).await;
                    asked.send_modify(|session| session.answers += 1);
                    Ok(permit)
                }
            };
            tokio::join!(bus.work(&INPUTS, 1, &stop, record), bus.answer(&PERMIT, &stop, permit))
        });
        let (dispute, ready) =
            (world.node.open(Trade::default()).unwrap(), watch::Sender::new(false));
        let _owned = (stop.clone().drop_guard(), nats, folder);
        Rig { world, dispute, bus, session, stop, ready, _owned }
    }

    /// Returns once the sender is ready. Only the world's first relay is configured.
    pub(crate) async fn start(&self, push: Option<Url>) -> JoinHandle<Result<(), SenderError>> {
        let settings = Settings {
            keys: self.world.assistant.clone(),
            node: self.world.node.public_key(),
            relays: vec![self.world.relay.url().clone()],
            push_server_url: push,
        };
        let (bus, ready, stop) = (self.bus.clone(), self.ready.clone(), self.stop.clone());
        let role = tokio::spawn(tregua_sender::run(bus, settings, ready, stop));
        self.becomes_ready(true).await;
        role
    }

    pub(crate) async fn becomes_ready(&self, ready: bool) {
        let mut changes = self.ready.subscribe();
        timeout(PATIENCE, changes.wait_for(|now| *now == ready)).await.unwrap().unwrap();
    }

    pub(crate) fn party(&self, party: Party) -> Recipient {
        let trader = if party == Party::Buyer { &self.dispute.buyer } else { &self.dispute.seller };
        Recipient::Party { party, key: pub_key(trader.keys().public_key()) }
    }

    pub(crate) fn solver(&self) -> Recipient {
        Recipient::Solver { key: pub_key(self.world.solver.public_key()) }
    }

    /// The text is `message <number>`.
    pub(crate) async fn send(&self, number: u32, to: Recipient, after: Option<Time>) {
        let text = format!("message {number}").into();
        let job = SendJob { delivery: DeliveryId(number), to, text, after };
        self.bus.send(&SEND, DisputeId(self.dispute.id), &job).await.unwrap();
    }

    pub(crate) async fn until(&self, holds: impl FnMut(&Session) -> bool) {
        let mut session = self.session.subscribe();
        let held = timeout(PATIENCE, session.wait_for(holds)).await.is_ok();
        assert!(held, "gave up waiting, with {:?}", self.session.borrow().inputs);
    }

    pub(crate) async fn told(&self, input: Input) {
        self.until(|session| session.inputs.contains(&input)).await;
    }
}

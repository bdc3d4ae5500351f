//! Ingest on a real NATS, with a stand-in for session that records its inputs.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use nostr_sdk::prelude::FinalizeEvent;
use tempfile::TempDir;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};
use tregua_bus::subjects::{BACKLOG, Backlog, INPUTS, WATCH, WATCH_LIST};
use tregua_bus::{Bus, BusError, Received};
use tregua_domain::{DisputeId, Input, PartyMessage, PerParty, RequestId, Revision, Status, Watch};
use tregua_ingest::Settings;
use tregua_mostro::{pub_key, take_request};
use tregua_servers::Nats;
use tregua_sim::{Dispute, PATIENCE, Relay, RelayOptions, Trade, Trader, World};

pub(crate) type Inputs = Vec<(DisputeId, Input)>;

pub(crate) struct Rig {
    pub(crate) world: World,
    pub(crate) bus: Bus,
    pub(crate) inputs: watch::Sender<Inputs>,
    pub(crate) ready: watch::Sender<bool>,
    pub(crate) stop: CancellationToken,
    watches: Arc<Mutex<BTreeMap<DisputeId, Watch>>>,
    _stop_on_drop: DropGuard,
    nats: Option<Nats>,
    folder: TempDir,
}

pub(crate) async fn relay(change: impl FnOnce(&mut RelayOptions)) -> Relay {
    let relay = Relay::start(RelayOptions::default()).await.unwrap();
    relay.set(change);
    relay
}

pub(crate) fn watch_of(dispute: &Dispute) -> Watch {
    let key = |trader: &Trader| pub_key(trader.keys().public_key());
    Watch {
        dispute: DisputeId(dispute.id),
        trade_keys: Some(PerParty { buyer: key(&dispute.buyer), seller: key(&dispute.seller) }),
        as_of: SystemTime::now().into(),
    }
}

pub(crate) fn take(world: &World, dispute: &Dispute) {
    let (keys, node) = (&world.assistant, world.node.public_key());
    let request = take_request(keys, node, DisputeId(dispute.id), RequestId(7)).unwrap();
    world.relay.publish(request.finalize(keys).unwrap()).unwrap();
}

impl Rig {
    pub(crate) async fn new() -> Rig {
        Rig::on(World::start().await.unwrap()).await
    }

    pub(crate) async fn on(world: World) -> Rig {
        // These tests take a dispute as soon as it is open.
        world.node.set_notice_interval(Duration::ZERO);
        let folder = TempDir::new().unwrap();
        let nats = Nats::start(&folder).await.unwrap();
        let (bus, stop) = (Bus::connect(nats.url()).await.unwrap(), CancellationToken::new());
        let inputs = watch::Sender::<Inputs>::default();
        let watches = Arc::<Mutex<BTreeMap<DisputeId, Watch>>>::default();
        let session = (bus.clone(), stop.clone(), inputs.clone(), watches.clone());
        tokio::spawn(async move {
            let (bus, stop, inputs, watches) = session;
            let record = move |input: Received<Input>| {
                inputs.send_modify(|all| all.push((input.dispute, input.body)));
                async { Ok(()) }
            };
            let list = |after: Received<Option<DisputeId>>| {
                let all = watches.lock().unwrap();
                let page = all.values().filter(|watch| Some(watch.dispute) > after.body).take(100);
                std::future::ready(Ok(page.cloned().collect()))
            };
            tokio::join!(bus.work(&INPUTS, 1, &stop, record), bus.answer(&WATCH_LIST, &stop, list))
        });
        let (ready, _stop_on_drop) = (watch::Sender::new(false), stop.clone().drop_guard());
        Rig { world, bus, inputs, ready, stop, watches, _stop_on_drop, nats: Some(nats), folder }
    }

    pub(crate) fn start(&self) -> JoinHandle<Result<(), BusError>> {
        self.start_on(&[&self.world.relay])
    }

    pub(crate) fn start_on(&self, relays: &[&Relay]) -> JoinHandle<Result<(), BusError>> {
        let settings = Settings {
            keys: self.world.assistant.clone(),
            node: self.world.node.public_key(),
            relays: relays.iter().map(|relay| relay.url().clone()).collect(),
            solvers: vec![pub_key(self.world.solver.public_key())],
        };
        let (bus, ready, stop) = (self.bus.clone(), self.ready.clone(), self.stop.clone());
        tokio::spawn(tregua_ingest::run(bus, settings, ready, stop))
    }

    pub(crate) fn open(&self) -> Dispute {
        self.world.node.open(Trade::default()).unwrap()
    }

    /// Puts the dispute on the watch list, with no notice.
    pub(crate) fn list(&self, dispute: &Dispute) {
        self.list_watch(watch_of(dispute));
    }

    pub(crate) fn list_watch(&self, watch: Watch) {
        self.watches.lock().unwrap().insert(watch.dispute, watch);
    }

    pub(crate) async fn watch(&self, dispute: &Dispute) {
        self.list(dispute);
        let notice = WATCH.message(DisputeId(dispute.id), &watch_of(dispute)).unwrap();
        self.bus.publish(&notice).await.unwrap();
    }

    pub(crate) async fn subscribed_to(&self, trader: &Trader) {
        let (relay, author) = (&self.world.relay, trader.channel());
        let subscribed = relay.wait_for_subscription("a party's channel", |filter| {
            filter.authors.as_ref().is_some_and(|authors| authors.contains(&author))
        });
        subscribed.await.unwrap();
    }

    pub(crate) async fn stop_nats(&mut self) {
        self.nats.take().unwrap().stop().await;
    }

    pub(crate) async fn start_empty_nats(&mut self) {
        std::fs::remove_dir_all(self.folder.path().join("nats/jetstream")).unwrap();
        self.nats = Some(Nats::start(&self.folder).await.unwrap());
    }

    /// Waits until the backlog has been read, and all of it recorded.
    pub(crate) async fn caught_up(&self) {
        let poll = async {
            loop {
                if let Ok(Backlog::Queued { upto }) =
                    self.bus.ask(&BACKLOG, DisputeId::NONE, &()).await
                    && self.bus.has_worked(&INPUTS, upto).await.unwrap()
                {
                    return;
                }
                sleep(Duration::from_millis(25)).await;
            }
        };
        timeout(PATIENCE, poll).await.expect("the backlog was never read");
    }

    pub(crate) async fn becomes_ready(&self, ready: bool) {
        let mut changes = self.ready.subscribe();
        timeout(PATIENCE, changes.wait_for(|now| *now == ready)).await.unwrap().unwrap();
    }

    pub(crate) async fn until(&self, holds: impl FnMut(&Inputs) -> bool) {
        let mut inputs = self.inputs.subscribe();
        let held = timeout(PATIENCE, inputs.wait_for(holds)).await.is_ok();
        assert!(held, "gave up waiting, after {} inputs", self.inputs.borrow().len());
    }

    pub(crate) async fn input<T>(&self, id: DisputeId, pick: impl Fn(&Input) -> Option<T>) -> T {
        let find = |all: &Inputs| all.iter().filter(|it| it.0 == id).find_map(|it| pick(&it.1));
        self.until(|all| find(all).is_some()).await;
        find(&self.inputs.borrow()).unwrap()
    }

    pub(crate) async fn revision(&self, dispute: &Dispute, status: Status) -> Revision {
        let pick = |input: &Input| match input {
            Input::Revision(revision) if revision.status == status => Some(revision.clone()),
            _ => None,
        };
        self.input(DisputeId(dispute.id), pick).await
    }

    pub(crate) async fn message(&self, dispute: &Dispute, text: &str) -> PartyMessage {
        let pick = |input: &Input| match input {
            Input::PartyWrote(message) if message.text.as_str() == text => Some(message.clone()),
            _ => None,
        };
        self.input(DisputeId(dispute.id), pick).await
    }
}

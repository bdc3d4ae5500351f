//! All that surrounds Tregua in a run: two relays, the node, the people, their file host, the
//! model and the alerts' receiver.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tregua_model_mock::{Mock, Reply};
use tregua_sim::{Blossom, NodeOptions, Relay, RelayOptions, World};

use crate::plan::Outage;
use crate::script::{Script, reading};
use crate::webhook::{SUBJECTS, Webhook};
use crate::wording::{Wording, trade};

/// Past the 10 s that a sender waits for an `OK`.
const OUTAGE: Duration = Duration::from_secs(11);
const TOTAL_OUTAGE: Duration = Duration::from_secs(5);

/// Past the 15 s in which a worker must acknowledge a message.
const SLOW_MODEL: Duration = Duration::from_secs(17);

pub(crate) struct Scene {
    pub(crate) world: World,
    pub(crate) relays: [Relay; 2],
    pub(crate) model: Mock,
    pub(crate) webhook: Webhook,
    host: Arc<Blossom>,
    outage: watch::Sender<Option<Outage>>,
    wording: Arc<Wording>,
}

/// The scripts in play. They stop when it is dropped.
pub(crate) type Cast = JoinSet<tregua_sim::Result<()>>;

impl Scene {
    pub(crate) async fn start() -> anyhow::Result<Scene> {
        let relay = || Relay::start(RelayOptions::default());
        let relays = [relay().await?, relay().await?];
        let world = World::on(&relays[0], &relays[1..], NodeOptions::default()).await?;
        // Disputes open faster here than a real node's queue could announce them.
        world.node.set_notice_interval(Duration::ZERO);
        let (outage, current) = watch::channel(None);
        let for_webhook = current.clone();
        let is_down = move || matches!(*for_webhook.borrow(), Some(Outage::WebhookDown));
        let (webhook, host) = (Webhook::start(is_down).await?, Blossom::start().await?.into());
        let model = Mock::start(move |request| match *current.borrow() {
            Some(Outage::ModelDown) => Reply::status(503),
            Some(Outage::ModelSlow) => Reply::answers(reading(request)).after(SLOW_MODEL),
            _ => Reply::answers(reading(request)),
        });
        Ok(Scene {
            world,
            relays,
            model: model.await?,
            webhook,
            host,
            outage,
            wording: Wording::new()?.into(),
        })
    }

    /// Writes the least config that mediates, reads files and alerts, with no wait before a take.
    pub(crate) fn configure(&self, dir: &Path, more: &str) -> std::io::Result<()> {
        let World { node, solver, observer, .. } = &self.world;
        let config = format!(
            "mostro.pubkey = \"{}\"\nmostro.relays = [\"{}\", \"{}\"]\n\
             solvers = [{{ pubkey = \"{}\", permission = \"write\" }}]\n\
             observers = [{{ pubkey = \"{}\" }}]\nmediation.enabled = true\n\
             mediation.take_delay = \"0s\"\n\
             evidence = {{ allowed_hosts = [\"{}\"], ca_file = \"ca.pem\" }}\n\
             alerts = [{{ kind = \"webhook\", url = \"{}\", subjects = {SUBJECTS:?} }}]\n{more}",
            node.public_key(),
            self.relays[0].url(),
            self.relays[1].url(),
            solver.public_key(),
            observer.public_key(),
            self.host.host(),
            self.webhook.url,
        );
        fs::write(dir.join("ca.pem"), self.host.authority())?;
        fs::write(dir.join("tregua.toml"), config)
    }

    /// Opens a dispute for each script, evenly over `time`.
    pub(crate) fn open(&self, scripts: &[Script], time: Duration, cast: &mut Cast) {
        for (index, &script) in scripts.iter().enumerate() {
            let (world, wording) = (self.world.clone(), self.wording.clone());
            let host = self.host.clone();
            let delay = time.mul_f64(index as f64 / scripts.len() as f64);
            cast.spawn(async move {
                sleep(delay).await;
                script.play(world.node.open(trade())?, world.solver, wording, &host).await
            });
        }
    }

    pub(crate) async fn suffer(&self, outage: Outage) -> anyhow::Result<()> {
        let (down, time) = match outage {
            Outage::OneRelayDown => (&self.relays[..1], OUTAGE),
            Outage::AllRelaysDown => (&self.relays[..], TOTAL_OUTAGE),
            _ => (&[][..], OUTAGE),
        };
        self.set(Some(outage));
        for relay in down {
            relay.go_down().await?;
        }
        sleep(time).await;
        for relay in down {
            relay.come_back().await?;
        }
        self.set(None);
        Ok(())
    }

    fn set(&self, outage: Option<Outage>) {
        self.outage.send_replace(outage);
        for relay in &self.relays {
            relay.set(|options| {
                options.lose_ok = matches!(outage, Some(Outage::LostOks));
                options.duplicate_deliveries = matches!(outage, Some(Outage::Duplicates));
                options.reorder_within =
                    matches!(outage, Some(Outage::Reordering)).then_some(Duration::from_secs(3));
            });
        }
    }
}

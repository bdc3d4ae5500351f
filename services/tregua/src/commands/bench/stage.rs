//! One assistant, started afresh in a simulated world. Every address is on loopback.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail};
use clap::ValueEnum;
use futures::FutureExt;
use futures::future::select_all;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use nostr_sdk::prelude::Filter;
use tokio::process::{Child, Command};
use tregua_bus::Bus;
use tregua_servers::running_urls;
use tregua_sim::{Blossom, Trade, World};
use tregua_store::Store;

use super::Settings;
use super::judge::{Judge, MODEL};
use super::setup::Setup;
use super::usage::{Spent, Usage};
use crate::roles::Role;
use crate::service::termination;

/// Tregua's `mediation.take_delay`. The default would hide its speed behind a fixed wait.
pub(super) const TAKE_DELAY: &str = "0s";

/// Enough to find programs. No variable that could name a real key or server is passed on.
const SHARED_VARIABLES: [&str; 3] = ["PATH", "HOME", "XDG_DATA_HOME"];

const STOP_TIMEOUT: Duration = Duration::from_secs(30);

/// Where Tregua keeps its data by default, beside its config.
const DATA_FOLDER: &str = "tregua-data";

const LOG: &str = "assistant.log";
const LOG_LINES_SHOWN: usize = 8;
const INTERRUPTED: &str = "the benchmark was interrupted";

pub(super) struct Assistant {
    pub(super) name: String,
    program: PathBuf,
    arguments: Vec<OsString>,
    /// What it adds to the config's `[mediation]` table.
    mediation: String,
}

pub(super) struct Stage {
    pub(super) world: World,
    pub(super) judge: Judge,
    pub(super) blossom: Blossom,
    pub(super) data_dir: PathBuf,
    /// From the assistant's start until it had greeted the parties of a first dispute.
    pub(super) start_up: Duration,
    root: u32,
}

impl Assistant {
    pub(super) fn this_binary() -> anyhow::Result<Assistant> {
        let program = std::env::current_exe().context("cannot find this binary")?;
        let arguments = ["run", "--listen", "127.0.0.1:0"].map(OsString::from).into();
        let mediation = format!("take_delay = \"{TAKE_DELAY}\"");
        Ok(Assistant { name: "tregua".into(), program, arguments, mediation })
    }

    pub(super) fn other(program: &OsStr, arguments: &[OsString]) -> anyhow::Result<Assistant> {
        let path = Path::new(program);
        let name = path.file_name().unwrap_or(program).to_string_lossy().into_owned();
        // It will start in another folder.
        let is_on_path = path.parent() == Some(Path::new(""));
        let program = if is_on_path { path.into() } else { std::path::absolute(path)? };
        Ok(Assistant { name, program, arguments: arguments.into(), mediation: String::new() })
    }

    /// Starts the assistant, warms it with one dispute, does `work` and stops it.
    pub(super) async fn perform<T>(
        &self,
        settings: &Settings,
        setup: Setup,
        work: impl AsyncFnOnce(&Stage) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let scratch = tempfile::Builder::new().prefix("tregua-bench-").tempdir();
        let scratch = scratch.context("cannot make a temporary folder")?;
        let (dir, mut terminated) = (scratch.path(), pin!(termination()?));
        let (world, judge) = (World::start().await?, Judge::start(settings.model_latency()).await?);
        world.relay.set(|relay| relay.round_trip = settings.round_trip());
        // A take that does not wait would leave the traders with no text box.
        world.node.set_notice_interval(Duration::ZERO);
        let blossom = Blossom::start().await?;
        setup.write_config(dir, &world, &judge, &blossom, &self.mediation)?;
        tokio::select! {
            published = setup.publish_history(&world) => published?,
            () = &mut terminated => bail!(INTERRUPTED),
        }

        let apart = setup.roles_apart();
        let others = Role::value_variants().iter().filter(|role| !apart.contains(role));
        let roles = if apart.is_empty() { Vec::new() } else { others.copied().collect() };
        let began = Instant::now();
        let mut children = vec![self.spawn(dir, &world, &roles)?];
        let root = children[0].id().context("the assistant ended at once")?;
        let performance = async {
            let start_up = or_ended(&mut children, warm_up(&world)).await? - began;
            for role in apart {
                children.push(self.spawn(dir, &world, &[role])?);
            }
            let data_dir = dir.join(DATA_FOLDER);
            let stage = Stage { world, judge, blossom, data_dir, start_up, root };
            or_ended(&mut children, work(&stage)).await
        };
        let outcome = tokio::select! {
            outcome = performance => outcome.map_err(|error| self.with_log(&error, dir)),
            () = terminated => Err(anyhow!(INTERRUPTED)),
        };
        // The first has the private servers, so it goes last.
        for child in children.into_iter().rev() {
            stop(child).await;
        }
        outcome
    }

    fn spawn(&self, dir: &Path, world: &World, roles: &[Role]) -> anyhow::Result<Child> {
        let log = File::options().create(true).append(true).open(dir.join(LOG))?;
        let shared = SHARED_VARIABLES.iter().filter_map(|it| Some((it, std::env::var_os(it)?)));
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).args(roles.iter().map(|role| format!("--role={role}")));
        command.env_clear().envs(shared).env("BENCH_MODEL_KEY", MODEL);
        command.env("BENCH_PRIVATE_KEY", world.assistant.secret_key().to_secret_hex());
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let child = command.current_dir(dir).process_group(0).kill_on_drop(true).spawn();
        child.with_context(|| format!("cannot start {}", self.program.display()))
    }

    fn with_log(&self, error: &anyhow::Error, dir: &Path) -> anyhow::Error {
        let log = std::fs::read_to_string(dir.join(LOG)).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        let tail = lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n");
        anyhow!("{}: {error:#}. The end of its log:\n{tail}", self.name)
    }
}

impl Stage {
    /// Of the assistant and every process under it, and not of the simulator.
    pub(super) fn usage(&self) -> anyhow::Result<Usage> {
        Usage::of_tree(self.root)
    }

    /// What the assistant spends while `work` runs.
    pub(super) async fn spent_on(
        &self,
        work: impl Future<Output = anyhow::Result<()>>,
    ) -> anyhow::Result<Spent> {
        let (before, began) = (self.usage()?, Instant::now());
        work.await?;
        Ok(Spent { cpu: self.usage()?.since(&before).cpu, time: began.elapsed() })
    }

    /// A connection to Tregua's private NATS, for what the relay does not show.
    pub(super) async fn bus(&self) -> anyhow::Result<Bus> {
        let url = running_urls(&self.data_dir)?.nats.context("its NATS is not running")?;
        Ok(Bus::connect_in_background(&url).await?)
    }

    /// The same to its PostgreSQL. That starts a server process, which counts as the assistant's.
    pub(super) async fn store(&self) -> anyhow::Result<Store> {
        let url = running_urls(&self.data_dir)?.postgres;
        Ok(Store::connect(&url.context("its PostgreSQL is not running")?, 1).await?)
    }

    /// Returns once no new event has reached the relay for `silence`.
    pub(super) async fn settle(&self, silence: Duration) {
        while let Some(last) = self.world.relay.log().pop()
            && let Some(left) = silence.checked_sub(last.at.elapsed())
        {
            tokio::time::sleep(left).await;
        }
    }
}

/// Returns when both parties were greeted.
async fn warm_up(world: &World) -> anyhow::Result<Instant> {
    let follows_disputes =
        |filter: &Filter| filter.kinds.iter().flatten().any(|&kind| kind == tregua_mostro::DISPUTE);
    world.relay.wait_for_subscription("a subscription to disputes", follows_disputes).await?;
    let dispute = world.node.open(Trade::default())?;
    Ok(dispute.buyer.next().await?.arrived.max(dispute.seller.next().await?.arrived))
}

async fn or_ended<T>(
    children: &mut [Child],
    work: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    tokio::select! {
        outcome = work => outcome,
        (status, ..) = select_all(children.iter_mut().map(|child| child.wait().boxed())) => {
            Err(anyhow!("it ended by itself ({})", status?))
        }
    }
}

async fn stop(mut child: Child) {
    for signal in [Signal::SIGTERM, Signal::SIGKILL] {
        // A child has an id until it has been awaited.
        let Some(leader) = child.id() else { return };
        let _ = killpg(Pid::from_raw(leader.cast_signed()), signal);
        let _ = tokio::time::timeout(STOP_TIMEOUT, child.wait()).await;
    }
}

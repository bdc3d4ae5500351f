//! Tregua's processes and servers. Like an orchestrator, it restarts a process that has ended.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use nix::sys::signal::Signal;
use sqlx::{Connection, PgConnection};
use tokio::time::{Instant, sleep};
use tregua_servers::{Nats, Postgres};
use tregua_sim::World;

use crate::plan::{Crash, Fault, Plan};
use crate::process::{Process, Programs, kill_server};

const WATCH_EVERY: Duration = Duration::from_millis(250);
const START_WAIT: Duration = Duration::from_secs(120);
const DOWNTIME: Duration = Duration::from_secs(2);

/// Past the 15 s in which a worker must acknowledge a message.
const PAUSE: Duration = Duration::from_secs(18);

pub(crate) struct Fleet {
    replicas: Vec<Replica>,
    /// Crash points that have not been hit, and that no process is armed with.
    unarmed: Vec<Crash>,
    lives: usize,
    nats: Option<Nats>,
    postgres: Option<Postgres>,
    nats_url: String,
    database_url: String,
    key: String,
    programs: Programs,
    dir: PathBuf,
}

#[derive(Default)]
struct Replica {
    roles: Vec<&'static str>,
    skew_secs: i8,
    armed: Option<Crash>,
    process: Option<Process>,
}

impl Fleet {
    pub(crate) async fn start(
        programs: &Programs,
        dir: &Path,
        world: &World,
        plan: &Plan,
    ) -> anyhow::Result<Fleet> {
        let (nats, postgres) = tokio::try_join!(Nats::start(dir), Postgres::start(dir))?;
        let replica = |roles: &Vec<_>| Replica { roles: roles.clone(), ..Replica::default() };
        let mut fleet = Fleet {
            replicas: plan.layout.iter().map(replica).collect(),
            unarmed: plan.crashes.clone(),
            lives: 0,
            nats_url: nats.url().into(),
            database_url: postgres.url().into(),
            nats: Some(nats),
            postgres: Some(postgres),
            key: world.assistant.secret_key().to_secret_hex(),
            programs: programs.clone(),
            dir: dir.into(),
        };
        fleet.until_all_have_started().await?;
        Ok(fleet)
    }

    pub(crate) async fn suffer(&mut self, fault: Fault) -> anyhow::Result<()> {
        match fault {
            Fault::Kill(process) => self.end(process, Signal::SIGKILL).await,
            Fault::KillEverything => self.kill_everything().await,
            Fault::Pause(process) => {
                self.until_all_have_started().await?;
                self.signal(process, Signal::SIGSTOP)?;
                self.watch_for(PAUSE).await?;
                self.signal(process, Signal::SIGCONT)
            }
            Fault::Skew { process, seconds } => {
                self.replicas[process].skew_secs = seconds;
                self.end(process, Signal::SIGTERM).await
            }
            Fault::RollingRestart => {
                for process in 0..self.replicas.len() {
                    self.until_all_have_started().await?;
                    self.end(process, Signal::SIGTERM).await?;
                }
                Ok(())
            }
            Fault::RestartNats | Fault::WipeNats => {
                self.nats.take().context("NATS is not running")?.stop().await;
                if matches!(fault, Fault::WipeNats) {
                    fs::remove_dir_all(self.dir.join("nats/jetstream"))?;
                }
                self.watch_for(DOWNTIME).await?;
                self.start_servers().await
            }
            Fault::RestartPostgres => {
                self.postgres.take().context("PostgreSQL is not running")?.stop().await;
                self.watch_for(DOWNTIME).await?;
                self.start_servers().await
            }
            Fault::CutConnections => {
                let cut = "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
                           WHERE application_name = 'tregua'";
                let deadline = Instant::now() + START_WAIT;
                while self.count(cut).await? == 0 {
                    ensure!(Instant::now() < deadline, "there was no connection to cut");
                    self.watch_for(WATCH_EVERY).await?;
                }
                Ok(())
            }
        }
    }

    /// Lets time pass. A process may end only at its crash point, or while it starts.
    pub(crate) async fn watch_for(&mut self, time: Duration) -> anyhow::Result<()> {
        let until = Instant::now() + time;
        loop {
            for index in 0..self.replicas.len() {
                self.revive(index)?;
            }
            if Instant::now() >= until {
                return Ok(());
            }
            sleep(WATCH_EVERY).await;
        }
    }

    pub(crate) fn crash_points_not_hit(&self) -> Vec<&'static str> {
        let armed = self.replicas.iter().filter_map(|replica| replica.armed.as_ref());
        armed.chain(&self.unarmed).map(|crash| crash.point).collect()
    }

    pub(crate) async fn count(&self, query: &'static str) -> anyhow::Result<i64> {
        let mut connection = PgConnection::connect(&self.database_url).await?;
        Ok(sqlx::query_scalar(query).fetch_one(&mut connection).await?)
    }

    async fn kill_everything(&mut self) -> anyhow::Result<()> {
        (0..self.replicas.len()).try_for_each(|process| self.signal(process, Signal::SIGKILL))?;
        let (nats, postgres) = (self.nats.take(), self.postgres.take());
        let (mut nats, mut postgres) = nats.zip(postgres).context("a server is not running")?;
        kill_server(nats.pid())?;
        kill_server(postgres.pid())?;
        tokio::join!(nats.exited(), postgres.exited());
        drop((nats, postgres));
        for process in 0..self.replicas.len() {
            self.end(process, Signal::SIGKILL).await?;
        }
        self.start_servers().await
    }

    async fn start_servers(&mut self) -> anyhow::Result<()> {
        if self.nats.is_none() {
            let nats = self.nats.insert(Nats::start(&self.dir).await?);
            ensure!(nats.url() == self.nats_url, "another program has taken the port of NATS");
        }
        if self.postgres.is_none() {
            self.postgres = Some(Postgres::start(&self.dir).await?);
        }
        Ok(())
    }

    async fn until_all_have_started(&mut self) -> anyhow::Result<()> {
        let deadline = Instant::now() + START_WAIT;
        let is_up = |replica: &Replica| replica.process.as_ref().is_some_and(Process::has_started);
        while !self.replicas.iter().all(is_up) {
            ensure!(Instant::now() < deadline, "a process does not start");
            self.watch_for(WATCH_EVERY).await?;
        }
        Ok(())
    }

    fn signal(&self, index: usize, signal: Signal) -> anyhow::Result<()> {
        self.replicas[index].process.as_ref().map_or(Ok(()), |process| process.signal(signal))
    }

    async fn end(&mut self, index: usize, signal: Signal) -> anyhow::Result<()> {
        if let Some(process) = &mut self.replicas[index].process {
            process.end(signal).await?;
        }
        self.bury(index);
        Ok(())
    }

    /// Returns whether the process had met its crash point. If not, another is armed with it.
    fn bury(&mut self, index: usize) -> bool {
        let Replica { process, armed, .. } = &mut self.replicas[index];
        let crashed = process.take().is_some_and(|process| process.has_logged("crashing as told"));
        self.unarmed.splice(..0, armed.take().filter(|_| !crashed));
        crashed
    }

    fn revive(&mut self, index: usize) -> anyhow::Result<()> {
        if let Some(process) = &mut self.replicas[index].process {
            let Some(status) = process.exited()? else { return Ok(()) };
            let (had_started, log) = (process.has_started(), process.log().to_owned());
            if !self.bury(index) && had_started {
                bail!("a process ended by itself ({status}): see {}", log.display());
            }
        }
        let replica = &mut self.replicas[index];
        let mut command = self.programs.run_in(&self.dir);
        command.args(["--role", &replica.roles.join(",")]);
        command.env("TREGUA_NATS_URL", &self.nats_url).env("TREGUA_PRIVATE_KEY", &self.key);
        command.env("TREGUA_DATABASE_URL", &self.database_url);
        command.env(tregua_model_mock::KEY_VARIABLE, tregua_model_mock::KEY);
        replica.armed = self.unarmed.extract_if(.., |it| replica.roles.contains(&it.role)).next();
        if let Some(Crash { point, pass, .. }) = replica.armed {
            command.env("TREGUA_CRASH_AT", format!("{point}:{pass}"));
        }
        if replica.skew_secs != 0 {
            let library = self.programs.libfaketime.as_ref().context("skew needs libfaketime")?;
            command.env("LD_PRELOAD", library).env("FAKETIME", format!("{:+}", replica.skew_secs));
            command
                .envs(["FAKETIME_DONT_FAKE_MONOTONIC", "FAKETIME_DISABLE_SHM"].map(|it| (it, "1")));
        }
        self.lives += 1;
        let log = self.dir.join(format!("{:02}-process-{index}.log", self.lives));
        replica.process = Some(Process::spawn(&mut command, log)?);
        Ok(())
    }
}

//! `kill -9` of a default installation in full work: one process, and its private servers.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use fastrand::Rng;
use nix::sys::signal::Signal;
use tokio::time::sleep;

use crate::process::{Process, Programs, kill_server};
use crate::report::{Report, has_settled};
use crate::scene::{Cast, Scene};
use crate::script::Script;
use crate::story::Reader;

/// No dispute may wait longer for Tregua's next move, counted from the restart.
const TARGET: Duration = Duration::from_secs(45);

/// Two quiet periods and more, so that the kill meets disputes at every stage.
const OPENING: Duration = Duration::from_secs(50);
const KILL_AFTER: Duration = Duration::from_secs(45);

const POLL: Duration = Duration::from_secs(1);

/// The report's longest wait is the time that recovery took.
pub async fn recover(programs: &Programs, seed: u64, disputes: usize) -> anyhow::Result<Report> {
    let dir = tempfile::Builder::new().prefix("tregua-faults-recovery-").tempdir()?;
    let scene = Scene::start().await?;
    scene.configure(dir.path(), "")?;
    let start = |log| {
        let mut command = programs.run_in(dir.path());
        command.env("TREGUA_PRIVATE_KEY", scene.world.assistant.secret_key().to_secret_hex());
        Process::spawn(&mut command, dir.path().join(log))
    };
    let mut reader = Reader::new(&scene)?;
    let mut tregua = start("before.log")?;
    let report = async {
        while !tregua.has_started() {
            wait(&mut tregua).await?;
        }
        let mut cast = Cast::new();
        scene.open(&Script::draw(disputes, &mut Rng::with_seed(seed)), OPENING, &mut cast);
        sleep(KILL_AFTER).await;
        let servers = [server_pid(dir.path(), "nats")?, server_pid(dir.path(), "postgres")?];
        wait(&mut tregua).await?;
        tregua.signal(Signal::SIGKILL)?;
        servers.into_iter().try_for_each(kill_server)?;
        tregua.end(Signal::SIGKILL).await?;

        let restarted = reader.began.elapsed();
        tregua = start("after.log")?;
        while !has_settled(&mut reader, &mut cast, restarted)? {
            wait(&mut tregua).await?;
        }
        anyhow::Ok(Report::of(&reader, disputes, restarted))
    };
    let report = report.await;
    // It stops its servers too.
    tregua.end(Signal::SIGTERM).await?;
    let mut report = report?;
    if report.longest_wait > TARGET {
        report.findings.push(format!("recovery took longer than {TARGET:?}"));
    }
    report.close(dir, &reader)
}

async fn wait(tregua: &mut Process) -> anyhow::Result<()> {
    sleep(POLL).await;
    let has_ended = tregua.exited()?.is_some();
    ensure!(!has_ended, "tregua ended by itself:\n{}", fs::read_to_string(tregua.log())?);
    Ok(())
}

fn server_pid(dir: &Path, server: &str) -> anyhow::Result<u32> {
    let record = fs::read_to_string(dir.join("tregua-data").join(server).join("server.lock"))?;
    Ok(record.split(' ').next().context("the lock names no process")?.parse()?)
}

//! One life of one `tregua run`, and the signals that faults send.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::Context;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use tokio::process::{Child, Command};

/// Longer than Tregua's own limit on a drain.
const EXIT_WAIT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone)]
pub struct Programs {
    /// A debug build: no other has crash points.
    pub tregua: PathBuf,
    /// `libfaketime.so.1`, for a plan that skews a process's clock.
    pub libfaketime: Option<PathBuf>,
}

pub(crate) struct Process {
    child: Child,
    log: PathBuf,
}

impl Programs {
    /// `tregua run` in `dir`.
    pub(crate) fn run_in(&self, dir: &Path) -> Command {
        let mut command = without_settings(&self.tregua);
        command.args(["run", "--listen", "127.0.0.1:0"]).current_dir(dir);
        command
    }
}

impl Process {
    pub(crate) fn spawn(command: &mut Command, log: PathBuf) -> anyhow::Result<Process> {
        command.stdin(Stdio::null()).stderr(File::create(&log)?).kill_on_drop(true);
        Ok(Process { child: command.spawn().context("cannot start tregua")?, log })
    }

    pub(crate) fn has_logged(&self, text: &str) -> bool {
        fs::read_to_string(&self.log).is_ok_and(|log| log.contains(text))
    }

    pub(crate) fn has_started(&self) -> bool {
        self.has_logged("listening on")
    }

    pub(crate) fn log(&self) -> &Path {
        &self.log
    }

    pub(crate) fn exited(&mut self) -> anyhow::Result<Option<ExitStatus>> {
        Ok(self.child.try_wait()?)
    }

    /// Does nothing once the process has been reaped, when its id may be another's.
    pub(crate) fn signal(&self, signal: Signal) -> anyhow::Result<()> {
        Ok(self.child.id().map_or(Ok(()), |id| kill(Pid::from_raw(id.cast_signed()), signal))?)
    }

    pub(crate) async fn end(&mut self, signal: Signal) -> anyhow::Result<ExitStatus> {
        self.signal(signal)?;
        let ended = tokio::time::timeout(EXIT_WAIT, self.child.wait()).await;
        Ok(ended.with_context(|| format!("{signal} did not end {}", self.log.display()))??)
    }
}

/// `program`, with none of this process's Tregua settings.
pub fn without_settings(program: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        let is_setting = |prefix| name.to_string_lossy().starts_with(prefix);
        if ["TREGUA_", "SERBERO_", "OTEL_"].into_iter().any(is_setting) {
            command.env_remove(name);
        }
    }
    command
}

/// `kill -9` for a private server, which leads a process group.
pub(crate) fn kill_server(pid: u32) -> anyhow::Result<()> {
    Ok(killpg(Pid::from_raw(pid.cast_signed()), Signal::SIGKILL)?)
}

//! A child that logs to a file and does not outlive its handle.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use tokio::process::{Child, Command};

use crate::error::{Error, cannot};
use crate::folder::{Folder, open_private, read_if_present};
use crate::orphan::ServerLock;

pub(crate) const POLL: Duration = Duration::from_millis(20);
pub(crate) const STOP_TIMEOUT: Duration = Duration::from_secs(20);
/// Long enough to replay a log after a crash on a slow disk.
const START_TIMEOUT: Duration = Duration::from_secs(300);
const LOG_LINES_SHOWN: usize = 8;

pub(crate) struct Process {
    program: &'static str,
    child: Child,
    pid: u32,
    log: PathBuf,
}

/// A command that inherits none of Tregua's environment, which holds secrets, and has its own
/// process group, so that Ctrl-C reaches Tregua alone and it can drain before the servers stop.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", "/usr/bin:/bin").current_dir("/").process_group(0);
    command.stdout(std::process::Stdio::null());
    command
}

impl Process {
    pub(crate) fn spawn(
        program: &'static str,
        mut command: Command,
        folder: &Folder,
        server_lock: ServerLock,
    ) -> Result<Self, Error> {
        let log = folder.path().join(format!("{program}.log"));
        if log.exists() {
            fs::rename(&log, log.with_extension("log.1")).map_err(cannot("rotate", &log))?;
        }
        command.stderr(open_private(&log)?);
        let child = server_lock
            .stdin()
            .and_then(|stdin| command.stdin(stdin).spawn())
            .map_err(cannot("start", Path::new(command.as_std().get_program())))?;
        // A child has an id until it has been awaited.
        let pid = child.id().unwrap_or_default();
        let process = Self { program, child, pid, log };
        server_lock.hand_to(pid, folder.path())?;
        Ok(process)
    }

    pub(crate) fn pid(&self) -> u32 {
        self.pid
    }

    pub(crate) fn log(&self) -> String {
        read_if_present(&self.log).ok().flatten().unwrap_or_default()
    }

    pub(crate) async fn until_ready(&mut self, ready: impl Fn(&Self) -> bool) -> Result<(), Error> {
        let deadline = Instant::now() + START_TIMEOUT;
        while !ready(self) {
            if let Ok(Some(status)) = self.child.try_wait() {
                return Err(self.exit_error(status));
            }
            if Instant::now() > deadline {
                let (program, log) = (self.program, self.log.clone());
                return Err(Error::NotReady { program, seconds: START_TIMEOUT.as_secs(), log });
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }

    pub(crate) async fn succeed(mut self) -> Result<(), Error> {
        let status = self.wait().await?;
        if status.success() { Ok(()) } else { Err(self.exit_error(status)) }
    }

    pub(crate) async fn exited(&mut self) -> Error {
        self.wait().await.map_or_else(|error| error, |status| self.exit_error(status))
    }

    pub(crate) async fn stop(&mut self) {
        for next in [Signal::SIGINT, Signal::SIGKILL] {
            if self.is_running() {
                signal(self.pid, next);
                let _ = tokio::time::timeout(STOP_TIMEOUT, self.child.wait()).await;
            }
        }
    }

    async fn wait(&mut self) -> Result<ExitStatus, Error> {
        self.child.wait().await.map_err(cannot("wait for", Path::new(self.program)))
    }

    fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    fn exit_error(&self, status: ExitStatus) -> Error {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        let tail = lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n");
        Error::Exited { program: self.program, status, log: self.log.clone(), tail }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        for next in [Signal::SIGINT, Signal::SIGKILL] {
            if self.is_running() {
                signal(self.pid, next);
            }
            let deadline = Instant::now() + STOP_TIMEOUT;
            while self.is_running() && Instant::now() < deadline {
                std::thread::sleep(POLL);
            }
        }
    }
}

/// Signals the group that `leader` leads, and wakes it if it is suspended. Both servers take
/// SIGINT as "disconnect the clients and shut down cleanly".
pub(crate) fn signal(leader: u32, signal: Signal) {
    let Ok(leader @ 2..) = i32::try_from(leader) else { return };
    for signal in [signal, Signal::SIGCONT] {
        // It fails only if the group has gone, which is the aim.
        let _ = killpg(Pid::from_raw(leader), signal);
    }
}

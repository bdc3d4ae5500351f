//! Ends a server that outlived its owner.
//!
//! A server gets a locked file as its standard input, so the kernel holds that lock for exactly as
//! long as the server or any child of it lives. The file names the server by pid and start time. A
//! process is signalled only while the lock is held and both match, so neither a reused pid nor a
//! copied data folder can get a bystander killed.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use nix::sys::signal::Signal;

use crate::error::{Error, cannot};
use crate::folder::{Folder, acquired, open_private, read_if_present};
use crate::process::{POLL, STOP_TIMEOUT, signal};

const SERVER_LOCK: &str = "server.lock";

/// The lock on a folder's lock file. Holding it proves that no earlier server is alive there.
pub(crate) struct ServerLock {
    lock: File,
    pub(crate) previous_pid: Option<u32>,
}

impl ServerLock {
    pub(crate) async fn acquire(folder: &Folder) -> Result<Self, Error> {
        let path = folder.path().join(SERVER_LOCK);
        let lock = open_private(&path)?;
        let record = read_if_present(&path)?.unwrap_or_default();
        let previous = record
            .split_once(' ')
            .and_then(|(pid, started)| Some((pid.parse::<u32>().ok()?, started)));

        for next in [Signal::SIGINT, Signal::SIGKILL] {
            let deadline = Instant::now() + STOP_TIMEOUT;
            let mut unsignalled = previous;
            while Instant::now() < deadline {
                if acquired(lock.try_lock(), &path)? {
                    return Ok(Self { lock, previous_pid: previous.map(|(pid, _)| pid) });
                }
                if let Some((pid, started)) = unsignalled.take()
                    && start_time(pid).as_deref() == Some(started)
                {
                    tracing::warn!(pid, "stopping a server left by an earlier run");
                    signal(pid, next);
                }
                tokio::time::sleep(POLL).await;
            }
        }
        Err(Error::Orphan(path))
    }

    /// The standard input to give the next server.
    pub(crate) fn stdin(&self) -> std::io::Result<File> {
        self.lock.try_clone()
    }

    /// Leaves the lock to the server that has just inherited it.
    pub(crate) fn hand_to(mut self, pid: u32, folder: &Path) -> Result<(), Error> {
        let record = format!("{pid} {}", start_time(pid).unwrap_or_default());
        self.lock
            .set_len(0)
            .and_then(|()| self.lock.write_all(record.as_bytes()))
            .map_err(cannot("write", &folder.join(SERVER_LOCK)))
    }
}

fn start_time(pid: u32) -> Option<String> {
    if cfg!(target_os = "linux") {
        // Field 22. The second field, the name, may hold spaces and brackets.
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        return stat.rsplit_once(')')?.1.split_whitespace().nth(19).map(str::to_owned);
    }
    let mut ps = Command::new("/bin/ps");
    let output = ps.env_clear().args(["-o", "lstart=", "-p", &pid.to_string()]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}

//! `tregua backup` and `tregua restore`. PostgreSQL is the truth, so NATS needs neither.
//!
//! Both stream, so they need no temporary file and little memory.

mod checksum;
mod dated;
pub(crate) mod dump;
pub(crate) mod restore;

use std::path::Path;
use std::process::Output;

use anyhow::{Context, ensure};
use secrecy::SecretString;
use tregua_config::Config;
use tregua_servers::running_urls;
use tregua_store::Store;

use crate::backing::Backing;
use crate::service::termination;

/// The database may be restored under another role, on another server.
const PORTABLE: [&str; 2] = ["--no-owner", "--no-privileges"];

/// Whether `file` stands for standard input or output.
fn is_standard(file: &Path) -> bool {
    file.as_os_str() == "-"
}

/// A signal ends the work early, so that no draft, client or private server is left behind.
async fn with_store<T>(
    backing: Backing<'_>,
    work: impl AsyncFnOnce(&Store) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let interrupted = termination()?;
    let work = async |store: &Store| {
        tokio::select! {
            outcome = work(store) => outcome,
            () = interrupted => Err(anyhow::anyhow!("interrupted")),
        }
    };
    backing.with_store(work).await
}

fn database_url(config: &Config) -> anyhow::Result<SecretString> {
    if let Some(url) = config.secrets.database_url()? {
        return Ok(url);
    }
    let private = running_urls(&config.service.data_dir)?.postgres;
    Ok(private.context("the private PostgreSQL has stopped; try again")?.into())
}

/// Unlike `spawn_blocking`, this lets the process exit while `work` waits on a stalled pipe.
async fn on_a_thread<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let (done, outcome) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || drop(done.send(work())));
    outcome.await?
}

/// Fails with a client program's first complaint. Later lines can quote a row, and are left out.
fn succeeded(ended: std::io::Result<Output>) -> anyhow::Result<()> {
    let Output { status, stderr, .. } = ended?;
    let complaints = String::from_utf8_lossy(&stderr);
    // A client that may not enter the working folder says so, and goes on.
    let is_harmless = |line: &str| {
        line.to_lowercase().contains("warning:") || line.contains("could not change directory")
    };
    let cause = complaints.lines().find(|line| !is_harmless(line));
    ensure!(status.success(), "{} ({status})", cause.unwrap_or("PostgreSQL's client failed"));
    Ok(())
}

//! A private nats-server and PostgreSQL under a data folder: reachable by this user only, stopped
//! on drop, and recovered at the next start after a crash. It also finds PostgreSQL's client programs.
//!
//! It knows nothing of what they store, and speaks neither's protocol.

mod client;
mod error;
mod folder;
mod nats;
mod orphan;
mod postgres;
mod process;
mod programs;
mod short_path;

use std::path::Path;

pub use client::{postgres_client, postgres_restore_clients};
pub use error::Error;
pub use nats::Nats;
pub use postgres::Postgres;

/// The URLs of the private servers that a live process owns under a data folder.
pub struct RunningUrls {
    pub nats: Option<String>,
    pub postgres: Option<String>,
}

/// Finds the servers that another process, such as `tregua run`, has under `data_dir`.
pub fn running_urls(data_dir: impl AsRef<Path>) -> Result<RunningUrls, Error> {
    let data_dir = data_dir.as_ref();
    Ok(RunningUrls {
        nats: folder::published_url(&data_dir.join(nats::FOLDER))?,
        postgres: folder::published_url(&data_dir.join(postgres::FOLDER))?,
    })
}

//! Attachments: fetched when session asks, opened here, and handed back in parts.
//!
//! Session keeps the list of what is wanted, and asks again for whatever it does not get.

mod download;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use nostr_sdk::prelude::Keys;
use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{FETCH, FILE, FetchJob, FileStep};
use tregua_bus::{Bus, BusError, Failure, Outcome, Received};
use tregua_config::Evidence;
use tregua_domain::{DisputeId, MessageId};
use tregua_mostro::{BLOB_OVERHEAD, open_blob};

use self::download::{Downloader, Fault};

/// Few files at once, as each is held in memory twice: encrypted and decrypted.
const FILES_IN_FLIGHT: usize = 4;

/// Well within session's lease, after which it asks again.
const HOLD_EVERY: Duration = Duration::from_secs(5);

/// The bytes in one part of a file. Base64 adds a third, which is still well under NATS's 1 MB a
/// message.
const PART: usize = 256 * 1024;

pub struct Fetcher {
    keys: Keys,
    downloader: Downloader,
    limits: Evidence,
}

#[derive(Debug, thiserror::Error)]
pub enum FetcherError {
    #[error("cannot use {path} as `evidence.ca_file`: {cause}; name a file of PEM certificates")]
    CaFile { path: PathBuf, cause: String },
    #[error("cannot set up HTTPS for attachments: {0}; check the system's CA certificates")]
    Client(#[from] reqwest::Error),
}

impl Fetcher {
    pub fn new(keys: Keys, settings: &Evidence) -> Result<Fetcher, FetcherError> {
        let downloader = Downloader::new(settings, settings.max_size + BLOB_OVERHEAD)?;
        Ok(Fetcher { keys, downloader, limits: settings.clone() })
    }

    /// Runs until `stop`. It does not wait for a slow host: the job comes again.
    pub async fn run(self, bus: Bus, stop: CancellationToken) {
        let shared = Arc::new((self, bus.clone(), stop.clone()));
        let handle = move |job| {
            let shared = shared.clone();
            async move {
                let (fetcher, bus, stop) = &*shared;
                let outcome = stop.run_until_cancelled(fetcher.fetch(bus, job)).await;
                outcome.unwrap_or_else(|| Err(Failure::Retry("ingest is stopping".into())))
            }
        };
        bus.work(&FETCH, FILES_IN_FLIGHT, &stop, handle).await;
    }

    async fn fetch(&self, bus: &Bus, job: Received<FetchJob>) -> Outcome {
        let session = Session { bus, dispute: job.dispute, message: job.body.message };
        let hold = || session.goes_on(FileStep::Hold { most_files: self.limits.max_party_files });
        if !hold().await? {
            return Ok(());
        }
        let holding = async {
            loop {
                tokio::time::sleep(HOLD_EVERY).await;
                if let Ok(false) = hold().await {
                    return;
                }
            }
        };
        tokio::select! {
            delivered = self.deliver(&job.body, &session) => Ok(delivered?),
            () = holding => Ok(()),
        }
    }

    async fn deliver(&self, job: &FetchJob, session: &Session<'_>) -> Result<(), BusError> {
        let file = match self.open(job).await {
            Ok(file) => file,
            Err(fault) => {
                tracing::warn!(number = job.message.0, %fault, "an attachment was not fetched");
                let (cause, retry) = (fault.to_string(), fault.is_transient());
                return session.goes_on(FileStep::Failed { cause, retry }).await.map(drop);
            }
        };
        let size =
            FileStep::Size { size: file.len() as u64, most_bytes: self.limits.max_party_size };
        if !session.goes_on(size).await? {
            return Ok(());
        }
        for (start, part) in (0..).step_by(PART).zip(file.chunks(PART)) {
            let base64 = BASE64_STANDARD.encode(part).into();
            if !session.goes_on(FileStep::Part { start, base64 }).await? {
                return Ok(());
            }
        }
        session.goes_on(FileStep::End).await.map(drop)
    }

    async fn open(&self, job: &FetchJob) -> Result<Vec<u8>, Fault> {
        let blob = self.downloader.get(job.url.as_str()).await?;
        let (keys, trade_key) = (self.keys.clone(), job.trade_key);
        let opened = tokio::task::spawn_blocking(move || open_blob(&keys, trade_key, &blob));
        opened.await.ok().flatten().ok_or(Fault::Undecryptable)
    }
}

/// The session role, as the keeper of one file.
struct Session<'a> {
    bus: &'a Bus,
    dispute: DisputeId,
    message: MessageId,
}

impl Session<'_> {
    async fn goes_on(&self, step: FileStep) -> Result<bool, BusError> {
        self.bus.ask(&FILE, self.dispute, &(self.message, step)).await
    }
}

//! The reader role: it takes a stored file from session, reads it, and hands back what it says.
//!
//! Session keeps the list of what is unread, and asks again if a reader falls silent.

use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{READ, READING, ReadJob, ReadReply, ReadStep};
use tregua_bus::{Bus, Failure, Outcome, Received, crash_point};
use tregua_domain::proof::FileReading;

use crate::Reader;

/// Few files at once, as each may take 512 MiB and a processor. It is one more than session lets one
/// party have.
const FILES_IN_FLIGHT: usize = 3;

/// Well within the time for which session lets a silent reader keep a file.
const HOLD_EVERY: Duration = Duration::from_secs(2);

const HAND_IN_WAIT: Duration = Duration::from_secs(30);

/// Works the reader's queue until `stop`, on `slots` files at most.
pub async fn run(bus: Bus, reader: Reader, slots: usize, stop: CancellationToken) {
    let missing = reader.missing();
    if !missing.is_empty() {
        let missing = missing.join(", ");
        tracing::warn!(missing, "files that need these will not be checked; see `tregua doctor`");
    }
    if stop.run_until_cancelled(bus.wait_for_queue(&READ)).await.is_none() {
        return;
    }
    let shared = Arc::new((bus.clone(), reader));
    let handle = move |job| {
        let shared = shared.clone();
        async move { Task { bus: &shared.0, reader: &shared.1, job }.run().await }
    };
    bus.work(&READ, slots.min(FILES_IN_FLIGHT), &stop, handle).await;
}

struct Task<'a> {
    bus: &'a Bus,
    reader: &'a Reader,
    job: Received<ReadJob>,
}

impl Task<'_> {
    async fn run(&self) -> Outcome {
        if self.ask(ReadStep::Begin).await? == ReadReply::Stop {
            return Ok(());
        }
        let holding = async {
            loop {
                tokio::time::sleep(HOLD_EVERY).await;
                if let Ok(ReadReply::Stop) = self.ask(ReadStep::Hold).await {
                    return;
                }
            }
        };
        tokio::select! {
            outcome = self.read() => outcome,
            () = holding => Ok(()),
        }
    }

    async fn read(&self) -> Outcome {
        let (ReadJob { message, size, currency, .. }, mut file) = (&self.job.body, Vec::new());
        while (file.len() as u64) < *size {
            let next = ReadStep::Part { start: file.len() as u64 };
            let ReadReply::Part { base64 } = self.ask(next).await? else { return Ok(()) };
            let decoded = BASE64_STANDARD.decode_vec(base64.as_str(), &mut file);
            decoded.map_err(|_| Failure::GiveUp("a file's part is not base64".into()))?;
        }
        let reading = self.reader.read(&file, currency.as_ref()).await;
        crash_point("after-reading");
        match &reading {
            FileReading::Read(_) => tracing::debug!(number = message.0, "a file was read"),
            FileReading::Unreadable(cause) => {
                tracing::info!(number = message.0, %cause, "a file could not be read")
            }
            _ => tracing::debug!(number = message.0, "a file was not checked"),
        }
        self.hand_in(reading).await
    }

    /// It outlasts a restart of session. To read the file again would use up one of its attempts.
    async fn hand_in(&self, reading: FileReading) -> Outcome {
        let began = Instant::now();
        loop {
            match self.ask(ReadStep::Done(reading.clone())).await {
                Err(Failure::Retry(_)) if began.elapsed() < HAND_IN_WAIT => {}
                outcome => return outcome.map(drop),
            }
            tokio::time::sleep(HOLD_EVERY).await;
        }
    }

    async fn ask(&self, step: ReadStep) -> Result<ReadReply, Failure> {
        Ok(self.bus.ask(&READING, self.job.dispute, &(self.job.body.message, step)).await?)
    }
}

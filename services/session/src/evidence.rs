//! Asking ingest for each attachment until it is stored or has failed for good, and telling its case.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{FETCH, FetchJob, FileStep};
use tregua_bus::{Failure, Received};
use tregua_domain::time::{backoff, jitter};
use tregua_domain::{Input, MessageId};
use tregua_store::{FileId, Store, StoreError, WantedFile};

use crate::apply::Cases;
use crate::failure;

const SWEEP_EVERY: Duration = Duration::from_secs(1);
const BATCH: u16 = 64;

/// Ingest renews it for as long as it works on a file.
const FETCH_LEASE: Duration = Duration::from_secs(20);

/// Together the attempts span about a day, as an escrow does.
const ATTEMPTS: u32 = 60;
const FIRST_RETRY: Duration = Duration::from_secs(2);
const LONGEST_RETRY: Duration = Duration::from_mins(30);

pub(crate) async fn sweep(cases: &Cases, stop: &CancellationToken) {
    let Cases { bus, store, .. } = cases;
    while stop.run_until_cancelled(tokio::time::sleep(SWEEP_EVERY)).await.is_some() {
        if let Err(cause) = tell_the_cases(cases).await {
            tracing::warn!(%cause, "cannot tell a case what became of its attachment");
        }
        let wanted = store.claim_files(BATCH).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "cannot read which attachments are due");
            Vec::new()
        });
        for WantedFile { id: FileId(dispute, message), trade_key, attachment } in wanted {
            let job = FetchJob { message, trade_key, url: attachment.url };
            if let Err(error) = bus.send(&FETCH, dispute, &job).await {
                // The leases run out, and the files come due again.
                tracing::debug!(%error, "cannot ask for attachments");
                break;
            }
        }
    }
}

/// A crash between the two writes tells the case twice, which changes nothing.
async fn tell_the_cases(cases: &Cases) -> Result<(), Failure> {
    for (file @ FileId(dispute, message), outcome) in
        cases.store.untold_files(BATCH).await.map_err(failure)?
    {
        match cases.apply(dispute, Input::FileSettled { message, outcome }).await {
            Err(Failure::Retry(_)) => {}
            Ok(_) | Err(Failure::GiveUp(_)) => {
                cases.store.mark_file_told(file).await.map_err(failure)?;
                cases.has_unread.notify_one();
            }
        }
    }
    Ok(())
}

/// Returns whether ingest should go on with this file.
pub(crate) async fn take_step(
    cases: &Cases,
    asked: Received<(MessageId, FileStep)>,
) -> Result<bool, Failure> {
    let (store, (message, step)) = (&cases.store, asked.body);
    let file = FileId(asked.dispute, message);
    let taken = match step {
        FileStep::Hold { most_files } => hold(store, file, most_files).await,
        FileStep::Size { size, most_bytes } => match store
            .reserve_file(file, size, most_bytes)
            .await
        {
            Ok(false) => {
                refuse(store, file, "it would take this party's files over evidence.max_party_size")
                    .await
            }
            reserved => reserved,
        },
        FileStep::Part { start, base64 } => {
            let bytes = BASE64_STANDARD.decode(base64.as_str());
            let bytes = bytes.map_err(|_| Failure::GiveUp("a file's part is not base64".into()))?;
            store.add_file_part(file, start, &bytes).await
        }
        FileStep::End => store.finish_file(file).await.inspect(|_| cases.has_unhashed.notify_one()),
        FileStep::Failed { cause, retry: true } => postpone(store, file, &cause).await,
        FileStep::Failed { cause, retry: false } => refuse(store, file, &cause).await,
    };
    taken.map_err(failure)
}

async fn hold(store: &Store, file: FileId, most_files: u16) -> Result<bool, StoreError> {
    match store.hold_file(file, FETCH_LEASE).await? {
        Some(pending) if pending.earlier >= most_files.into() => {
            refuse(store, file, "this party has sent more files than evidence.max_party_files")
                .await
        }
        pending => Ok(pending.is_some()),
    }
}

async fn postpone(store: &Store, file: FileId, cause: &str) -> Result<bool, StoreError> {
    let Some(pending) = store.hold_file(file, FETCH_LEASE).await? else { return Ok(false) };
    let wait = jitter(backoff(FIRST_RETRY, pending.failures, LONGEST_RETRY), fastrand::u64(..));
    store.fail_file(file, cause, (pending.failures + 1 < ATTEMPTS).then_some(wait)).await?;
    Ok(false)
}

async fn refuse(store: &Store, file: FileId, cause: &str) -> Result<bool, StoreError> {
    store.fail_file(file, cause, None).await?;
    Ok(false)
}

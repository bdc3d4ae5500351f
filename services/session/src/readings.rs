//! Asking a reader for each stored file, handing it the bytes, and telling the case what it read.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use tregua_bus::subjects::{READ, READING, ReadJob, ReadReply, ReadStep};
use tregua_bus::{BusError, Failure, Outcome, Received};
use tregua_domain::proof::{FileReading, ProofNews, Unreadable};
use tregua_domain::{Input, MessageId};
use tregua_store::{FileId, UnreadFile};
use tregua_telemetry::dispute_span;

use crate::apply::Cases;
use crate::{failure, reuse};

const SWEEP_EVERY: Duration = Duration::from_secs(1);
const BATCH: u16 = 64;

/// After so many readers have had a file and have not answered, the file is taken to be the cause.
/// The store spreads them over minutes, so that a run of restarts does not use them up.
const ATTEMPTS: u32 = 6;

/// When to offer a file again that a reader had no tool for. The tool may have been installed since.
const UNCHECKED_WAIT: Duration = Duration::from_mins(10);

/// It does nothing until a reader has come. An installation with none may have NATS users that
/// predate the readers' subjects, and using those would only fill the logs with refusals.
pub(crate) async fn run(cases: &Cases, stop: &CancellationToken) -> Result<(), BusError> {
    let reader_comes = async {
        while !cases.bus.has_workers(&READ).await.unwrap_or(false) {
            tokio::time::sleep(SWEEP_EVERY).await;
        }
    };
    if stop.run_until_cancelled(reader_comes).await.is_none() {
        return Ok(());
    }
    let sweeping = async {
        loop {
            if let Err(cause) = sweep(cases).await {
                tracing::warn!(%cause, "cannot ask for files to be read");
            }
            let _ = tokio::time::timeout(SWEEP_EVERY, cases.has_unread.notified()).await;
        }
    };
    let answering = cases.bus.answer(&READING, stop, |asked| take_step(cases, asked));
    tokio::try_join!(answering, async { Ok(stop.run_until_cancelled(sweeping).await) }).map(drop)
}

/// After a failure the leases run out, and the files come due again.
async fn sweep(cases: &Cases) -> Outcome {
    for UnreadFile { id: file @ FileId(dispute, message), size, currency, attempts, .. } in
        cases.store.claim_unread(BATCH).await.map_err(failure)?
    {
        if attempts < ATTEMPTS {
            cases.bus.send(&READ, dispute, &ReadJob::new(message, size, currency)).await?;
            continue;
        }
        let giving_up = async {
            tracing::warn!(number = message.0, attempts, "no reader got to the end of a file");
            finish(cases, file, FileReading::Unreadable(Unreadable::TimedOut)).await
        };
        giving_up.instrument(dispute_span("session", "proof", dispute, None)).await?;
    }
    Ok(())
}

async fn take_step(
    cases: &Cases,
    asked: Received<(MessageId, ReadStep)>,
) -> Result<ReadReply, Failure> {
    let (store, (message, step)) = (&cases.store, asked.body);
    let file = FileId(asked.dispute, message);
    let go_on = |is_wanted| if is_wanted { ReadReply::GoOn } else { ReadReply::Stop };
    match step {
        ReadStep::Begin => store.begin_reading(file).await.map(go_on).map_err(failure),
        ReadStep::Hold => store.hold_reading(file).await.map(go_on).map_err(failure),
        ReadStep::Part { start } => {
            let part = store.part_to_read(file, start).await.map_err(failure)?;
            let part = part.map(|bytes| BASE64_STANDARD.encode(bytes).into());
            Ok(part.map_or(ReadReply::Stop, |base64| ReadReply::Part { base64 }))
        }
        ReadStep::Done(reading) => finish(cases, file, reading).await.map(|()| ReadReply::Stop),
        _ => Err(Failure::needs_newer("the reader's step is unknown here")),
    }
}

/// The case hears of a reuse first, since the reading may release a brief that waits for it.
async fn finish(cases: &Cases, file: FileId, reading: FileReading) -> Outcome {
    let (store, FileId(dispute, message)) = (&cases.store, file);
    let Some(party) = store.sender_of_unread(file).await.map_err(failure)? else { return Ok(()) };
    if let FileReading::Read(receipt) = &reading {
        reuse::hash_references(store, dispute, message, party, &receipt.references)
            .await
            .map_err(failure)?;
        reuse::tell(cases, Some(dispute)).await?;
    }
    let is_unchecked = reading == FileReading::NotChecked;
    // Telling the case so at each try would only fill its audit trail.
    let is_known = is_unchecked
        && store.load(dispute).await.map_err(failure)?.case.reading_of(message).is_some();
    if !is_known {
        match cases.apply(dispute, Input::Proof(ProofNews::Read { message, reading })).await {
            Err(cause @ Failure::Retry(_)) => return Err(cause),
            Err(cause) => tracing::error!(%cause, "cannot tell a case what its file says"),
            Ok(_) => {}
        }
    }
    match is_unchecked {
        true => store.put_off_reading(file, UNCHECKED_WAIT).await.map_err(failure)?,
        false => store.mark_file_read(file).await.map_err(failure)?,
    }
    // The party's next file may have waited for this one.
    cases.has_unread.notify_one();
    Ok(())
}

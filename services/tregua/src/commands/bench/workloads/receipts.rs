//! How many receipts the readers get through in a second.
//!
//! The relay does not show when a receipt is read, since a solver hears of it only with a brief. So
//! this workload polls Tregua's own queue and database.

use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use tokio::time::sleep;
use tregua_bus::subjects::READ;
use tregua_domain::DisputeId;
use tregua_domain::proof::FileReading;
use tregua_sim::PATIENCE;
use tregua_store::Store;

use super::common::live_sessions;
use crate::commands::bench::Settings;
use crate::commands::bench::stage::Stage;
use crate::commands::demo::stories::{RECEIPT_AMOUNT, send_receipt};

/// Well under the time that one receipt takes.
const POLL: Duration = Duration::from_millis(50);

/// A reader that takes longer than this for each receipt has stalled.
const SLOWEST_READING: Duration = Duration::from_secs(10);

/// Every buyer sends the demo's receipt at once. The time runs from the first job in the readers'
/// queue to the last reading, so the wait for the first download is not in it.
pub(super) async fn receipts_a_second(stage: &Stage, settings: &Settings) -> anyhow::Result<f64> {
    let (bus, store) = (stage.bus().await?, stage.store().await?);
    let disputes = live_sessions(stage, settings.receipts).await?;
    for dispute in &disputes {
        send_receipt(&dispute.buyer, &stage.blossom)?;
    }
    let has_a_job = async || Ok(bus.holds_work(&READ).await?);
    poll_until("a job for the readers", PATIENCE, has_a_job).await?;
    let began = Instant::now();
    // They are read in no set order, so the one that we wait for may come after all the others.
    let patience = PATIENCE + SLOWEST_READING * settings.receipts;
    for dispute in &disputes {
        let is_read = async || is_read(&store, DisputeId(dispute.id)).await;
        poll_until("a receipt's reading", patience, is_read).await?;
    }
    let time = began.elapsed();
    store.close().await;
    Ok(f64::from(settings.receipts) / time.as_secs_f64())
}

/// Fails if the reading lacks the receipt's amount: a reader that gives up early must not look fast.
async fn is_read(store: &Store, dispute: DisputeId) -> anyhow::Result<bool> {
    let dossier = store.views().dossier(dispute).await?.context("a dispute was not recorded")?;
    match dossier.files.first().and_then(|file| dossier.case.reading_of(file.message)) {
        None => Ok(false),
        Some(FileReading::Read(receipt))
            if receipt.amount.is_some_and(|amount| amount.to_string() == RECEIPT_AMOUNT) =>
        {
            Ok(true)
        }
        Some(reading) => bail!("a receipt for {RECEIPT_AMOUNT} was read as {reading:?}"),
    }
}

async fn poll_until(
    awaited: &str,
    patience: Duration,
    has_come: impl AsyncFn() -> anyhow::Result<bool>,
) -> anyhow::Result<()> {
    let began = Instant::now();
    while !has_come().await? {
        ensure!(began.elapsed() < patience, "waited {} s for {awaited}", patience.as_secs());
        sleep(POLL).await;
    }
    Ok(())
}

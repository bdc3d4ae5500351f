//! What several workloads do: open disputes, wait for them, and sum up times.

use std::time::{Duration, Instant};

use anstream::eprintln;
use anyhow::{Context, ensure};
use futures::StreamExt;
use futures::future::try_join_all;
use futures::stream::FuturesUnordered;
use tokio::time::timeout;
use tregua_sim::{Dispute, Trade};

use crate::commands::bench::stage::Stage;

/// An assistant that finishes nothing for this long has stalled.
const STALL: Duration = Duration::from_secs(30);

/// The relay's silence after which an assistant counts as having finished.
pub(super) const AT_REST: Duration = Duration::from_secs(2);

/// Between samples, so that each meets an idle assistant.
pub(super) const SPACING: Duration = Duration::from_millis(250);

/// Sessions that only set the scene are opened so many at a time.
const BATCH: usize = 500;

const PROGRESS_EVERY: Duration = Duration::from_secs(5);

/// Disputes whose parties have been greeted, with the assistant at rest.
pub(super) async fn live_sessions(stage: &Stage, count: u32) -> anyhow::Result<Vec<Dispute>> {
    let mut disputes = Vec::new();
    while disputes.len() < count as usize {
        let batch = open(stage, BATCH.min(count as usize - disputes.len()))?;
        let greeted = until_stalled("greeted", batch.iter().map(greeted)).await?.len();
        ensure!(greeted == batch.len(), "it stalled at {} sessions", disputes.len() + greeted);
        disputes.extend(batch);
        eprintln!("  {} of {count} sessions opened", disputes.len());
    }
    stage.settle(AT_REST).await;
    Ok(disputes)
}

pub(super) fn open(stage: &Stage, count: usize) -> tregua_sim::Result<Vec<Dispute>> {
    (0..count).map(|_| stage.world.node.open(Trade::default())).collect()
}

/// When the later of the two greetings reached the relay.
pub(super) async fn greeted(dispute: &Dispute) -> anyhow::Result<Instant> {
    let parties = [&dispute.buyer, &dispute.seller];
    let heard = try_join_all(parties.map(|party| party.next_within(Duration::MAX))).await?;
    heard.iter().map(|greeting| greeting.arrived).max().context("nobody was greeted")
}

/// The results of all the `tasks`, or of those that were done before a stall.
pub(super) async fn until_stalled<T>(
    outcome: &str,
    tasks: impl Iterator<Item = impl Future<Output = anyhow::Result<T>>>,
) -> anyhow::Result<Vec<T>> {
    let mut tasks: FuturesUnordered<_> = tasks.collect();
    let (total, mut done, mut shown) = (tasks.len(), Vec::new(), Instant::now());
    while let Ok(Some(result)) = timeout(STALL, tasks.next()).await {
        done.push(result?);
        if shown.elapsed() > PROGRESS_EVERY {
            eprintln!("  {} of {total} {outcome}", done.len());
            shown = Instant::now();
        }
    }
    Ok(done)
}

pub(super) fn median(times: &mut [Duration]) -> Duration {
    times.sort();
    times.get(times.len() / 2).copied().unwrap_or_default()
}

pub(super) fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

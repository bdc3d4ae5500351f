//! Moving committed jobs to NATS.
//!
//! A step hands its jobs over directly. A sweep deletes the rows that were published, and hands
//! over those that were not, from this replica or from one that died.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures::StreamExt;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tregua_bus::{Bus, Outgoing, crash_point};
use tregua_store::Store;

const SWEEP_EVERY: Duration = Duration::from_secs(1);
const SWEEP_BATCH: u16 = 512;
const IN_MEMORY: usize = 2048;
const IN_FLIGHT: usize = 256;

pub(crate) struct Outbox(mpsc::Sender<Outgoing>);

pub(crate) fn channel() -> (Outbox, mpsc::Receiver<Outgoing>) {
    let (sender, receiver) = mpsc::channel(IN_MEMORY);
    (Outbox(sender), receiver)
}

impl Outbox {
    /// What does not fit is left to the sweep.
    pub(crate) fn hand_over(&self, jobs: Vec<Outgoing>) {
        let _ = jobs.into_iter().try_for_each(|job| self.0.try_send(job));
    }
}

/// Runs until `drained`, when no step can hand over any more, and what is in hand is published.
pub(crate) async fn run(
    bus: &Bus,
    store: &Store,
    mut jobs: mpsc::Receiver<Outgoing>,
    drained: &CancellationToken,
) {
    let published = Mutex::new(Vec::new());
    let published = || published.lock().unwrap_or_else(PoisonError::into_inner);
    let publish = |job: Outgoing| async move {
        match bus.publish(&job).await {
            Err(error) if error.is_transient() => {
                return tracing::debug!(%error, "a job stays in the outbox");
            }
            // The job's deadline takes its case to a human.
            Err(error) => tracing::error!(%error, "dropped a job that NATS will never take"),
            Ok(_) => {}
        }
        crash_point("after-outbox-publish");
        published().extend(job.id);
    };
    let sweep = |limit| async move {
        let done = std::mem::take(&mut *published());
        store.sweep_outbox(&done, limit).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "cannot sweep the outbox");
            published().extend(done);
            Vec::new()
        })
    };

    let direct = async {
        let fresh = futures::stream::poll_fn(|context| jobs.poll_recv(context));
        fresh.take_until(drained.cancelled()).for_each_concurrent(IN_FLIGHT, publish).await;
        futures::future::join_all(std::iter::from_fn(|| jobs.try_recv().ok()).map(publish)).await;
    };
    let recovered = async {
        while drained.run_until_cancelled(tokio::time::sleep(SWEEP_EVERY)).await.is_some() {
            futures::stream::iter(sweep(SWEEP_BATCH).await)
                .for_each_concurrent(IN_FLIGHT, publish)
                .await;
        }
    };
    tokio::join!(direct, recovered);
    sweep(0).await;
}

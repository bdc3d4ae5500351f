//! Messages that only a newer release can handle. They wait in PostgreSQL, and go back on their
//! queue from time to time, until a newer worker happens to get them.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::DeadLetter;
use tregua_bus::{Outcome, Outgoing};
use tregua_domain::DisputeId;

use crate::apply::Cases;
use crate::{dead_letters, failure};

/// Longer than a rolling upgrade takes, and short beside the life of an escrow.
const LONGEST_WAIT: Duration = Duration::from_hours(1);

const SWEEP_EVERY: Duration = Duration::from_secs(2);
const BATCH: u16 = 128;

/// A message that has waited too long becomes a dead letter, which calls a solver.
pub(crate) async fn park(cases: &Cases, dispute: DisputeId, mut letter: DeadLetter) -> Outcome {
    let waited = cases.store.park(dispute, &letter.subject, &letter.payload).await;
    if waited.map_err(failure)? < LONGEST_WAIT {
        return Ok(());
    }
    letter.cause.push_str("; no such worker took it within an hour");
    tracing::error!(subject = letter.subject, cause = letter.cause, "gave up on a message");
    dead_letters::keep(cases, dispute, &letter).await?;
    cases.store.unpark(&letter.subject, &letter.payload).await.map_err(failure)
}

pub(crate) async fn run(cases: &Cases, stop: &CancellationToken) {
    while stop.run_until_cancelled(tokio::time::sleep(SWEEP_EVERY)).await.is_some() {
        if let Some(Err(cause)) = stop.run_until_cancelled(requeue(cases)).await {
            tracing::warn!(%cause, "cannot queue the parked messages again");
        }
    }
}

/// One that fails holds up no other, and comes due again when its lease ends.
async fn requeue(cases: &Cases) -> Outcome {
    let mut outcome = Ok(());
    for parked in cases.store.claim_parked(BATCH).await.map_err(failure)? {
        let message = Outgoing {
            subject: parked.subject.clone(),
            id: None,
            traceparent: tregua_telemetry::traceparent(DisputeId(parked.dispute_id)),
            payload: parked.payload.clone(),
        };
        match cases.bus.publish(&message).await {
            Ok(_) => cases.store.mark_queued(&parked).await.map_err(failure)?,
            Err(error) => outcome = Err(error.into()),
        }
    }
    outcome
}

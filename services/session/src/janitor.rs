//! Finding the cases whose retention period is over. The core decides what goes.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use tregua_domain::{DisputeId, Input};
use tregua_store::StoreError;

use crate::apply::Cases;

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_mins(10);
const BATCH: u16 = 128;

pub(crate) async fn run(cases: &Cases, stop: &CancellationToken) {
    let mut rules = cases.rules.subscribe();
    let sweeping = async {
        loop {
            let retention = rules.borrow_and_update().retention;
            if let Some(retention) = retention
                && let Err(error) = sweep(cases, retention).await
            {
                tracing::warn!(%error, "cannot read which cases have expired");
            }
            let pause = retention.unwrap_or(LONGEST_PAUSE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            let _ = tokio::time::timeout(pause, rules.changed()).await;
        }
    };
    // Erasing a case is one statement and issues no job, so a sweep may stop anywhere.
    stop.run_until_cancelled(sweeping).await;
}

/// One case at a time, to leave the database to live disputes. One that fails holds up no other.
async fn sweep(cases: &Cases, retention: Duration) -> Result<(), StoreError> {
    cases.store.expire_dead_letters(retention).await?;
    cases.store.expire_visits(retention).await?;
    let mut after = DisputeId::NONE;
    loop {
        let expired = cases.store.expired_cases(retention, after, BATCH).await?;
        let Some(&last) = expired.last() else { return Ok(()) };
        for dispute in expired {
            let span = tregua_telemetry::dispute_span("session", "retention", dispute, None);
            if let Err(cause) = cases.apply(dispute, Input::Expired).instrument(span).await {
                tracing::warn!(%dispute, %cause, "cannot erase an expired case");
            }
        }
        after = last;
    }
}

//! Waking the cases whose time has come.

use std::time::Duration;

use futures::StreamExt;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use tregua_bus::Bus;
use tregua_domain::Input;

use crate::apply::Cases;
use crate::backlog::BacklogCheck;
use crate::context::of_the_queues;

const BATCH: u16 = 128;

pub(crate) async fn run(bus: &Bus, cases: &Cases, slots: usize, stop: &CancellationToken) {
    let mut backlog = BacklogCheck::default();
    while stop.run_until_cancelled(cases.alarm.rung()).await.is_some() {
        let due = match cases.store.claim_due(BATCH).await {
            Ok(due) => due,
            Err(error) => {
                tracing::warn!(%error, "cannot read the timers");
                continue;
            }
        };
        let more = (due.cases.len() == usize::from(BATCH)).then_some(Duration::ZERO);
        if let Some(delay) = more.or(due.next_in) {
            cases.alarm.ring_within(delay);
        }
        if due.cases.is_empty() {
            continue;
        }
        let rules = cases.rules();
        let (catching_up, context) =
            tokio::join!(backlog.holds_timers(bus), Box::pin(of_the_queues(bus, &rules)));
        let wake = |dispute| {
            let tick = async move {
                // The case comes due again when the lease runs out, unless it is found to be stuck.
                if let Err(cause) =
                    cases.apply_with(dispute, Input::Tick { catching_up }, context).await
                {
                    tregua_telemetry::fail_span(&cause);
                    tracing::warn!(%cause, "cannot wake a case");
                }
            };
            tick.instrument(tregua_telemetry::dispute_span("session", "tick", dispute, None))
        };
        futures::stream::iter(due.cases).for_each_concurrent(slots, wake).await;
    }
}

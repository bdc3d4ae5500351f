//! New rules, for the cases that are already waiting as well as for those to come.

use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, StreamExt};
use tokio_util::sync::CancellationToken;
use tregua_domain::Rules;

use crate::apply::Cases;
use crate::console::end_former_solvers_logins;

const RETRY: Duration = Duration::from_secs(1);

pub(crate) async fn run(
    cases: &Cases,
    reloads: impl Stream<Item = Arc<Rules>>,
    stop: &CancellationToken,
) {
    let mut reloads = std::pin::pin!(reloads);
    let following = async {
        end_former_solvers_logins(cases).await;
        // A step passes a former solver's messages on, and the next may be ten minutes away.
        let deciders: Vec<_> = cases.rules().deciders().map(|solver| solver.key).collect();
        if let Err(error) = cases.store.wake_for_other_solvers(&deciders).await {
            tracing::warn!(%error, "cannot look for messages to former solvers; each waits for its retry");
        }
        while let Some(rules) = reloads.next().await {
            cases.adopt(rules).await;
            end_former_solvers_logins(cases).await;
            // A stored wake time follows from the old timings. A tick fires only what is due by the
            // new ones, and stores the next wake time.
            while let Err(error) = cases.store.wake_all().await {
                tracing::warn!(%error, "cannot give the waiting cases the new timings; trying again");
                tokio::time::sleep(RETRY).await;
            }
            cases.alarm.ring_within(Duration::ZERO);
        }
    };
    stop.run_until_cancelled(following).await;
}

//! Sending the digest of all that waits to the solvers who have chosen it over reminders.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tregua_bus::Outcome;
use tregua_domain::desk::Desk;
use tregua_domain::{Input, Rules};

use crate::apply::Cases;
use crate::commands::read_queue;
use crate::failure;

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub(crate) async fn run(cases: &Cases, stop: &CancellationToken) {
    let mut changes = cases.rules.subscribe();
    let sending = async {
        loop {
            let rules = changes.borrow_and_update().clone();
            let Some(&shortest) = rules.digests.values().min() else {
                let _ = changes.changed().await;
                continue;
            };
            if let Err(cause) = send_those_due(cases, &rules).await {
                tracing::warn!(%cause, "cannot send the solvers' digests");
            }
            let pause = shortest.min(rules.renotify_after) / 10;
            let pause = pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            let _ = tokio::time::timeout(pause, changes.changed()).await;
        }
    };
    stop.run_until_cancelled(sending).await;
}

async fn send_those_due(cases: &Cases, rules: &Rules) -> Outcome {
    let store = &cases.store;
    let now = store.views().now().await.map_err(failure)?;
    let mut queue = read_queue(store, now).await.map_err(failure)?;
    // A digest goes out through a listed case, which a stuck one cannot be.
    let stuck = store.stuck_cases().await.map_err(failure)?;
    let unlisted = queue.listed.extract_if(.., |case| stuck.iter().any(|it| it.dispute == case.id));
    queue.unlisted = queue.unlisted.saturating_add_unsigned(unlisted.count() as u64);
    for (&solver, &every) in &rules.digests {
        if let Some((dispute, digest)) = Desk::new(rules, solver, now).digest(&queue)
            && store.claim_digest(solver, every).await.map_err(failure)?
        {
            cases.apply(dispute, Input::Desk(digest)).await?;
            store.digest_sent(solver).await.map_err(failure)?;
        }
    }
    Ok(())
}

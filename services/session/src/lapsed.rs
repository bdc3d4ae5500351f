//! Telling the solvers, in one message, of the disputes that had lapsed when Tregua found them.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tregua_bus::Failure;
use tregua_domain::Input;

use crate::apply::Cases;
use crate::backlog::BacklogCheck;
use crate::failure;

/// How often to look with no cause, in case the replica that found some has died.
const SWEEP_EVERY: Duration = Duration::from_mins(1);

/// The list is taken to be whole once the backlog is read, and it has not grown for this long.
const SETTLES_IN: Duration = Duration::from_secs(1);

pub(crate) async fn run(cases: &Cases, stop: &CancellationToken) {
    let sweeping = async {
        loop {
            if let Err(cause) = announce(cases).await {
                tracing::warn!(%cause, "cannot tell the solvers of lapsed disputes");
            }
            let _ = tokio::time::timeout(SWEEP_EVERY, cases.found_lapsed.notified()).await;
        }
    };
    stop.run_until_cancelled(sweeping).await;
}

async fn announce(cases: &Cases) -> Result<(), Failure> {
    let (mut backlog, mut earlier) = (BacklogCheck::default(), Vec::new());
    loop {
        let disputes = cases.store.untold_lapsed().await.map_err(failure)?;
        let Some(&latest) = disputes.first() else { return Ok(()) };
        if disputes == earlier && !backlog.holds_timers(&cases.bus).await {
            // Mostrix hides a message that names no dispute.
            return cases.apply(latest.id, Input::Lapsed { disputes }).await.map(drop);
        }
        earlier = disputes;
        tokio::time::sleep(SETTLES_IN).await;
    }
}

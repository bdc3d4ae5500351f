//! Cases that do not move.

use std::time::Duration;

use tregua_store::{Store, StoreError};

use super::report::Check;

const OVERDUE: Duration = Duration::from_secs(30);
const MOST_LISTED: usize = 10;

/// These are warnings, since Tregua may be stopped on purpose, and serves the other cases.
pub(super) async fn examine(store: Option<&Store>) -> Vec<Check> {
    let Some(store) = store else { return Vec::new() };
    match stalls(store).await {
        Ok(stalls) if stalls.is_empty() => vec![Check::ok("cases", "none is stuck or overdue")],
        Ok(stalls) => stalls.into_iter().map(|stall| Check::warning("cases", stall)).collect(),
        Err(error) => vec![Check::failed("cases", error.to_string())],
    }
}

async fn stalls(store: &Store) -> Result<Vec<String>, StoreError> {
    let stuck = store.stuck_cases().await?;
    let listed = stuck.iter().take(MOST_LISTED);
    let mut stalls =
        Vec::from_iter(listed.map(|it| format!("dispute {} is stuck: {}", it.dispute, it.cause)));
    if stuck.len() > MOST_LISTED {
        stalls.push(format!("{} more are stuck", stuck.len() - MOST_LISTED));
    }
    if let Some(dispute) = store.overdue_timer(OVERDUE).await? {
        stalls.push(format!(
            "the timer of dispute {dispute} is overdue. If Tregua is running, its /readyz says why"
        ));
    }
    Ok(stalls)
}

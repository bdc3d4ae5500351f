//! Hashing files and payment references, and telling a case when another dispute has the same one.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use tregua_bus::{Failure, Outcome};
use tregua_domain::proof::{ProofNews, Reference, Reused};
use tregua_domain::{DisputeId, Input, MessageId, Party, Words};
use tregua_store::{FileId, Store, StoreError, Unhashed};
use tregua_telemetry::dispute_span;

use crate::apply::Cases;
use crate::failure;

/// How often to look with no cause, for what another replica or an import has left.
const SWEEP_EVERY: Duration = Duration::from_secs(2);
const BATCH: u16 = 32;

/// Every write may be repeated, so a sweep may stop anywhere.
pub(crate) async fn run(cases: &Cases, stop: &CancellationToken) {
    let sweeping = async {
        loop {
            let _ = tokio::time::timeout(SWEEP_EVERY, cases.has_unhashed.notified()).await;
            if let Err(cause) = sweep(cases).await {
                tracing::warn!(%cause, "cannot look for reused files and references");
            }
        }
    };
    stop.run_until_cancelled(sweeping).await;
}

async fn sweep(cases: &Cases) -> Outcome {
    let claimed = cases.store.claim_unhashed(BATCH).await.map_err(failure)?;
    if claimed.len() == usize::from(BATCH) {
        cases.has_unhashed.notify_one();
    }
    // One that fails holds up no other, and comes due again when its lease ends.
    let mut outcome = Ok(());
    for unhashed in &claimed {
        outcome = outcome.and(hash(cases, unhashed).await);
    }
    outcome.and(tell(cases, None).await)
}

async fn hash(cases: &Cases, unhashed: &Unhashed) -> Outcome {
    let (store, dispute, message) = (&cases.store, unhashed.dispute, &unhashed.message);
    let hashed = if unhashed.what == Reused::File {
        store.hash_file(FileId(dispute, message.id)).await
    } else {
        let mut typed = message.references();
        if !typed.is_empty() {
            typed = store.load(dispute).await.map_err(failure)?.case.typed_references(message);
        }
        hash_references(store, dispute, message.id, message.party, &typed).await
    };
    hashed.map_err(failure)?;
    tell(cases, Some(dispute)).await?;
    store.mark_hashed(unhashed).await.map_err(failure)?;
    if unhashed.what == Reused::File {
        cases.has_unread.notify_one();
    }
    Ok(())
}

/// Only the buyer's are compared. A seller shows their own account, whose numbers and payments turn
/// up in each of their trades.
pub(crate) async fn hash_references(
    store: &Store,
    dispute: DisputeId,
    message: MessageId,
    party: Party,
    printed: &[Words],
) -> Result<(), StoreError> {
    let references: Vec<_> =
        printed.iter().filter_map(|it| Reference::parse(it.as_str())).collect();
    let is_compared = |it: &Reference| party == Party::Buyer && it.is_distinctive();
    store.hash_references(dispute, message, &references, is_compared).await
}

/// Tells one case, or any, of its reuses. A crash between the two writes tells a case twice, which
/// changes nothing.
pub(crate) async fn tell(cases: &Cases, of: Option<DisputeId>) -> Outcome {
    for (dispute, reuse) in cases.store.untold_reuses(of, BATCH).await.map_err(failure)? {
        let told = cases.apply(dispute, Input::Proof(ProofNews::Reused(reuse)));
        match told.instrument(dispute_span("session", "proof", dispute, None)).await {
            Err(Failure::Retry(_)) => continue,
            Err(cause) => tracing::error!(%dispute, %cause, "cannot tell a case of a reuse"),
            Ok(_) => {}
        }
        cases.store.mark_reuse_told(dispute, reuse).await.map_err(failure)?;
    }
    Ok(())
}

//! Cases that cannot be stepped while others can.
//!
//! Such a case's inputs are parked in PostgreSQL. Left on the queue, they would look like a backlog,
//! for which every other dispute's timers wait. It gets no permit to send, since a parked input may
//! be a takeover. Its solvers are told by a way that does not need the case.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{ANSWER, AnswerJob, INPUTS};
use tregua_bus::{Failure, Outcome};
use tregua_domain::alert::AlertSubject;
use tregua_domain::desk::Desk;
use tregua_domain::{DisputeId, Input};
use tregua_store::{PARKED_WHILE_STUCK, StoreError};

use crate::apply::Cases;
use crate::failure;

pub(crate) const LOCKED: &str = "another transaction holds a lock on its row";

/// How long a fault that may pass, such as a lock, is waited out before the solvers are told.
pub(crate) const PASSING_FAULT: Duration = Duration::from_mins(2);

const SWEEP_EVERY: Duration = Duration::from_secs(2);
const BATCH: u16 = 32;

/// The stuck cases that the last sweep found, and those that this replica has marked since.
#[derive(Default)]
pub(crate) struct StuckCases(Mutex<HashSet<DisputeId>>);

impl StuckCases {
    pub(crate) fn has(&self, dispute: DisputeId) -> bool {
        self.all().contains(&dispute)
    }

    fn all(&self) -> MutexGuard<'_, HashSet<DisputeId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The solvers are told if the case is still stuck after `patience`.
pub(crate) async fn mark(cases: &Cases, dispute: DisputeId, cause: &str, patience: Duration) {
    if let Err(error) = cases.store.mark_stuck(dispute, cause, patience).await {
        return tracing::warn!(%dispute, cause, %error, "cannot record that a case is stuck");
    }
    if cases.stuck.all().insert(dispute) {
        tracing::warn!(%dispute, cause, "a case is stuck");
    }
}

pub(crate) async fn park(cases: &Cases, dispute: DisputeId, input: &Input) -> Outcome {
    let message = INPUTS.message(dispute, input)?;
    let payload = message.payload.into();
    let waited = cases.store.park(dispute, &message.subject, &payload).await.map_err(failure)?;
    if waited < PARKED_WHILE_STUCK {
        return Ok(());
    }
    cases.store.unpark(&message.subject, &payload).await.map_err(failure)?;
    Err(Failure::GiveUp("its case has been stuck for a week".into()))
}

pub(crate) async fn run(cases: &Cases, stop: &CancellationToken) {
    let sweeping = async {
        let mut suspect = None;
        loop {
            if let Err(error) = sweep(cases, &mut suspect).await {
                tracing::debug!(%error, "cannot look for stuck cases");
            }
            tokio::time::sleep(SWEEP_EVERY).await;
        }
    };
    stop.run_until_cancelled(sweeping).await;
}

/// `suspect` is the case whose timer was overdue, and whose row was locked, at the last sweep.
async fn sweep(cases: &Cases, suspect: &mut Option<DisputeId>) -> Result<(), StoreError> {
    let store = &cases.store;
    // The timers pass over a locked row, so no step of such a case would ever fail. A lock that is
    // seen only once is most likely our own commit's.
    let locked = match store.overdue_timer(SWEEP_EVERY).await? {
        Some(overdue) => store.locked(&[overdue]).await?.pop(),
        None => None,
    };
    if let Some(dispute) = std::mem::replace(suspect, locked).filter(|&it| Some(it) == locked) {
        mark(cases, dispute, LOCKED, PASSING_FAULT).await;
    }
    let known = cases.stuck.all().clone();
    let stuck: HashSet<_> = store.stuck_cases().await?.iter().map(|it| it.dispute).collect();
    cases.stuck.all().retain(|dispute| !known.contains(dispute) || stuck.contains(dispute));
    cases.stuck.all().extend(&stuck);
    if stuck.is_empty() {
        return Ok(());
    }
    for case in store.claim_stuck(BATCH).await? {
        let dispute = case.dispute;
        let is_told = tell(cases, dispute).await.unwrap_or_else(|cause| {
            tracing::warn!(%dispute, %cause, "cannot tell the solvers of a stuck case");
            true
        });
        match resume(cases, dispute, case.is_told || is_told).await {
            Err(cause) if !cause.is_for_newer() => tracing::debug!(%dispute, %cause, "still stuck"),
            _ => {
                store.clear_stuck(dispute).await?;
                cases.stuck.all().remove(&dispute);
                tracing::info!(%dispute, "a case is no longer stuck");
            }
        }
    }
    Ok(())
}

/// Applies what has been parked, in its order, and then runs the case's timers.
async fn resume(cases: &Cases, dispute: DisputeId, is_told: bool) -> Outcome {
    let subject = INPUTS.route.subject;
    for payload in cases.store.parked_for(dispute, subject).await.map_err(failure)? {
        let Ok(input) = INPUTS.open(payload.as_str()) else { continue };
        match cases.apply(dispute, input).await {
            Ok(_) => cases.store.unpark(subject, &payload).await.map_err(failure)?,
            Err(cause) if cases.is_backed_off(dispute) => return Err(cause),
            // It goes back on the queue once the case is free, and is dealt with there.
            Err(_) => {}
        }
    }
    // The solvers have been asked to take it, so it must not go back to questioning the parties.
    if is_told {
        cases.apply(dispute, Input::DeadLettered).await?;
    }
    cases.apply(dispute, Input::Tick { catching_up: false }).await.map(drop)
}

/// Returns whether it was time to tell the solvers.
async fn tell(cases: &Cases, dispute: DisputeId) -> Result<bool, Failure> {
    let (store, rules) = (&cases.store, cases.rules());
    if !store.claim_stuck_notice(dispute).await.map_err(failure)? {
        return Ok(false);
    }
    tracing::error!(%dispute, "a case stays stuck; telling the solvers");
    let channels =
        rules.alerts.iter().filter(|it| it.subjects.contains(&AlertSubject::InternalError));
    let channels: Vec<_> = channels.map(|it| it.channel.as_str()).collect();
    // The strongest lock on the case's row blocks this too.
    if let Err(error) = store.alert_stuck(dispute, &channels).await {
        tracing::warn!(%dispute, %error, "cannot raise a phone alert for a stuck case");
    }
    let now = store.views().now().await.map_err(failure)?;
    for solver in &rules.solvers {
        let text = Desk::new(&rules, solver.key, now).stuck().under(dispute);
        cases.bus.ask(&ANSWER, DisputeId::NONE, &AnswerJob::new(solver.key, dispute, text)).await?;
    }
    store.stuck_told(dispute).await.map_err(failure)?;
    Ok(true)
}

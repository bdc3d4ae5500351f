//! Cases that cannot be stepped while others can. Each is tried again from time to time, and its
//! solvers are told by a way that does not need the case.

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{ANSWER, AnswerJob, INPUTS};
use tregua_bus::{Failure, Outcome};
use tregua_domain::alert::AlertSubject;
use tregua_domain::desk::Desk;
use tregua_domain::{DisputeId, Input};
use tregua_store::StuckCase;

use crate::apply::Cases;
use crate::{failure, parked};

/// How long a fault that may pass, such as a lock, is waited out before the solvers are told.
pub(crate) const PASSING_FAULT: Duration = Duration::from_mins(2);

/// An input that has waited this long for its case becomes a dead letter.
const LONGEST_WAIT: Duration = Duration::from_mins(10);

const SWEEP_EVERY: Duration = Duration::from_secs(2);
const BATCH: u16 = 32;

/// The solvers are told if the case is still stuck after `patience`.
pub(crate) async fn mark(cases: &Cases, dispute: DisputeId, cause: &str, patience: Duration) {
    tracing::warn!(%dispute, cause, "a case is stuck");
    if let Err(error) = cases.store.mark_stuck(dispute, cause, patience).await {
        tracing::warn!(%dispute, %error, "cannot record that a case is stuck");
    }
}

/// Keeps an input in PostgreSQL until its case can take it. Left on the queue, it would look like a
/// backlog, for which every other dispute's timers wait.
pub(crate) async fn park(cases: &Cases, dispute: DisputeId, input: &Input) -> Outcome {
    let message = INPUTS.message(dispute, input)?;
    let payload = message.payload.into();
    if cases.store.park(dispute, &message.subject, &payload).await.map_err(failure)? < LONGEST_WAIT
    {
        return Ok(());
    }
    cases.store.unpark(&message.subject, &payload).await.map_err(failure)?;
    Err(Failure::GiveUp("its case has been stuck for ten minutes".into()))
}

pub(crate) async fn run(cases: &Cases, stop: &CancellationToken) {
    let sweeping = async {
        loop {
            tokio::time::sleep(SWEEP_EVERY).await;
            // The timers' loop already logs that PostgreSQL is away.
            for case in cases.store.claim_stuck(BATCH).await.unwrap_or_default() {
                if let Err(cause) = attend(cases, case).await {
                    tracing::warn!(dispute = %case.dispute, %cause, "cannot attend to a stuck case");
                }
            }
        }
    };
    stop.run_until_cancelled(sweeping).await;
}

async fn attend(cases: &Cases, case: StuckCase) -> Outcome {
    let (dispute, store) = (case.dispute, &cases.store);
    let stepped = async {
        // The solvers have been asked to take it, so it must not go back to questioning the parties.
        if case.is_told {
            cases.apply(dispute, Input::DeadLettered).await?;
        }
        cases.apply(dispute, Input::Tick { catching_up: true }).await
    };
    if stepped.await.is_err_and(|cause| !cause.is_for_newer()) {
        return tell(cases, dispute).await;
    }
    // Its inputs go before its timers, or a party who has written might seem silent.
    store.hasten_parked(dispute).await.map_err(failure)?;
    parked::requeue(cases).await?;
    store.clear_stuck(dispute).await.map_err(failure)?;
    tracing::info!(%dispute, "a case is no longer stuck");
    Ok(())
}

async fn tell(cases: &Cases, dispute: DisputeId) -> Outcome {
    let (store, rules) = (&cases.store, cases.rules());
    if !store.claim_stuck_notice(dispute).await.map_err(failure)? {
        return Ok(());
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
    store.stuck_told(dispute).await.map_err(failure)
}

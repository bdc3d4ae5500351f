//! Keeping a message that a worker could not handle, and telling its case.
//!
//! A letter may go back only to a queue that its sender could already reach or works itself.
//! Otherwise a broken worker could have session publish any job for it.

use std::sync::Arc;

use futures::future::try_join_all;
use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{DeadLetter, FETCH, INPUTS, READ, UNHANDLED_BY, Unhandled};
use tregua_bus::{BusError, Failure, Outcome, Received};
use tregua_domain::{DisputeId, Input};

use crate::apply::Cases;
use crate::{failure, parked};

/// Takes each role's letters, on the subject that is that role's alone.
pub(crate) async fn answer(cases: &Cases, stop: &CancellationToken) -> Result<(), BusError> {
    let answers = UNHANDLED_BY.iter().map(|(role, question)| {
        cases.bus.answer(question, stop, move |asked: Received<Unhandled>| async move {
            if !asked.body.letter.is_work_of(role) {
                tracing::error!(role, "refused a letter that names another role's queue");
                return Err(Failure::GiveUp(format!("the {role} does not work that queue")));
            }
            take_trusted(cases, asked).await
        })
    });
    try_join_all(answers).await.map(drop)
}

/// Takes a letter from `tregua.dead`. Whoever may publish there may publish inputs too, so a letter
/// that holds an input gains them nothing. Any other is kept, and never queued again.
pub(crate) async fn take(cases: Arc<Cases>, message: Received<Unhandled>) -> Outcome {
    if message.body.letter.subject == INPUTS.route.subject {
        return take_trusted(&cases, message).await;
    }
    let (dispute, letter) = (message.dispute, &message.body.letter);
    let DeadLetter { subject, cause, payload } = letter;
    cases.store.keep_dead_letter(dispute, subject, cause, payload).await.map_err(failure)?;
    tell_case(&cases, dispute, letter).await
}

async fn take_trusted(cases: &Cases, message: Received<Unhandled>) -> Outcome {
    match message.body.needs_newer {
        true => parked::park(cases, message.dispute, message.body.letter).await,
        false => keep(cases, message.dispute, &message.body.letter).await,
    }
}

/// For a trusted letter. Either half may be repeated. The letter is kept first, in case the fault
/// is in the case itself.
pub(crate) async fn keep(cases: &Cases, dispute: DisputeId, letter: &DeadLetter) -> Outcome {
    let DeadLetter { subject, cause, payload } = letter;
    cases.store.keep_trusted_letter(dispute, subject, cause, payload).await.map_err(failure)?;
    tell_case(cases, dispute, letter).await
}

async fn tell_case(cases: &Cases, dispute: DisputeId, letter: &DeadLetter) -> Outcome {
    // No dispute waits on an attachment, and the console shows which are missing or unread.
    if letter.subject == FETCH.route.subject || letter.subject == READ.route.subject {
        return Ok(());
    }
    match cases.apply(dispute, Input::DeadLettered).await {
        // The letter is kept, so only this input has to wait for a newer replica.
        Err(cause) if cause.is_for_newer() => {
            Ok(cases.bus.send(&INPUTS, dispute, &Input::DeadLettered).await?)
        }
        applied => applied.map(drop),
    }
}

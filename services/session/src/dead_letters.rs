//! Keeping a message that a worker could not handle, and telling its case.

use std::sync::Arc;

use tregua_bus::subjects::{DeadLetter, FETCH, INPUTS, READ, Unhandled};
use tregua_bus::{Outcome, Received};
use tregua_domain::{DisputeId, Input};

use crate::apply::Cases;
use crate::{failure, parked};

pub(crate) async fn take(cases: Arc<Cases>, message: Received<Unhandled>) -> Outcome {
    match message.body.needs_newer {
        true => parked::park(&cases, message.dispute, message.body.letter).await,
        false => keep(&cases, message.dispute, &message.body.letter).await,
    }
}

/// Either half may be repeated. The letter is kept first, in case the fault is in the case itself.
pub(crate) async fn keep(cases: &Cases, dispute: DisputeId, letter: &DeadLetter) -> Outcome {
    let DeadLetter { subject, cause, payload } = letter;
    cases.store.keep_dead_letter(dispute, subject, cause, payload).await.map_err(failure)?;
    // No dispute waits on an attachment, and the console shows which are missing or unread.
    if subject == FETCH.route.subject || subject == READ.route.subject {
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

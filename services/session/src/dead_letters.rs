//! Keeping a message that a worker gave up on, and telling its case.

use std::sync::Arc;

use tregua_bus::subjects::{DeadLetter, FETCH};
use tregua_bus::{Outcome, Received};
use tregua_domain::Input;

use crate::apply::Cases;
use crate::failure;

/// Either half may be repeated. The letter is kept first, in case the fault is in the case itself.
pub(crate) async fn keep(cases: Arc<Cases>, letter: Received<DeadLetter>) -> Outcome {
    let DeadLetter { subject, cause, payload } = &letter.body;
    cases.store.keep_dead_letter(letter.dispute, subject, cause, payload).await.map_err(failure)?;
    // No dispute waits on an attachment, and the console shows which are missing.
    if subject == FETCH.route.subject {
        return Ok(());
    }
    cases.apply(letter.dispute, Input::DeadLettered).await.map(drop)
}

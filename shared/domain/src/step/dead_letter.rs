//! A worker gave up on a message. Whatever it said, the case can no longer be trusted to be whole.

use super::solvers::{Audience, Subject};
use super::{Applied, Ignored, Step};
use crate::audit::Audit;
use crate::{Holder, Lifecycle, Reason, SessionState};

const NOTICE: &str = "Tregua failed to handle a message about this dispute, so what it has told you \
                      may be incomplete. No solver has taken it. The operator can run \
                      `tregua dead-letters list`.";

impl Step<'_> {
    /// The solvers hear of it once, since the message that tells them may fail in the same way.
    pub(super) fn dead_lettered(&mut self) -> Applied {
        if self.case.lifecycle == Lifecycle::Resolved || self.case.holder == Some(Holder::Human) {
            return Err(Ignored("the dispute does not wait on Tregua"));
        }
        if std::mem::replace(&mut self.case.fault_announced, true) {
            return Err(Ignored("the solvers know of an earlier failure"));
        }
        self.note(Audit::DeadLettered);
        if self.state().is_some_and(SessionState::is_mediating) {
            return self.hand_off(Reason::InternalError);
        }
        self.tell(Audience::Solvers, &Subject::InternalError, NOTICE);
        Ok(())
    }
}

//! A worker gave up on a message. Whatever it said, the case can no longer be trusted to be whole.

use super::{Applied, Ignored, Step};
use crate::stored::Audit;
use crate::values::{Holder, Lifecycle, Reason};
use crate::wording::notice::Notice;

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
        if self.case.stage().is_mediating() {
            return self.hand_off(Reason::InternalError);
        }
        self.tell(&Notice::InternalError);
        Ok(())
    }
}

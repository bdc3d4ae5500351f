//! The ways a session ends: the dispute is resolved, a human takes it, or nobody ever does.

use super::{Applied, Ignored, Step};
use crate::stored::{Audit, Purpose};
use crate::values::{Holder, Lifecycle, SessionState, Status};
use crate::wording::notice::Notice;

impl Step<'_> {
    pub(super) fn resolve(&mut self, status: Status) -> Applied {
        if self.case.lifecycle == Lifecycle::Resolved {
            return Err(Ignored("the dispute has already ended"));
        }
        self.case.status = status;
        self.case.lifecycle = Lifecycle::Resolved;
        self.note(Audit::Resolved { status });
        self.close_session();
        if self.case.alerted {
            self.tell(&Notice::Resolved(status));
        }
        Ok(())
    }

    pub(super) fn taken_by_human(&mut self) -> Applied {
        self.case.lifecycle = Lifecycle::Taken;
        self.case.holder = Some(Holder::Human);
        self.note(Audit::Taken { by: Holder::Human });
        let was_live = self.case.live_session().is_some();
        if self.state().is_some_and(|state| state.can_become(SessionState::SupersededByHuman)) {
            self.move_to(SessionState::SupersededByHuman);
        }
        self.tell(&Notice::Taken);
        if was_live {
            self.forward();
        }
        self.close_session();
        Ok(())
    }

    pub(super) fn abandon(&mut self) {
        self.note(Audit::Abandoned);
        self.close_session();
    }

    /// Ends all talk and all chasing.
    pub(super) fn close_session(&mut self) {
        self.case.chase_at = None;
        self.cancel(|delivery| delivery.purpose != Purpose::Notice);
        self.move_to(SessionState::Closed);
        if let Some(session) = &mut self.case.session {
            session.turn = None;
        }
    }
}

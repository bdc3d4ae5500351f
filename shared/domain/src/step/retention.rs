//! The end of the retention period: all that a party wrote, or that quotes one, is deleted.

use super::{Applied, Ignored, Step};
use crate::stored::{Audit, Proof};
use crate::values::Words;

impl Step<'_> {
    /// A case at rest has no deliveries and no drafts, the other two places that hold words.
    pub(super) fn expired(&mut self) -> Applied {
        let period = self.case.retained_since().zip(self.rules.retention);
        if period.is_none_or(|(since, retention)| self.now < since + retention) {
            return Err(Ignored("the case is not due to be erased"));
        }
        let case = &mut self.case;
        (case.erased_at, case.erased_to) = (Some(self.now), case.last_message());
        case.transcript.clear();
        case.files.clear();
        case.proof = Proof::default();
        case.session.iter_mut().for_each(|session| session.heard_until = None);
        case.withdrawn.clear();
        case.writing.briefs.clear();
        if let Some(order) = case.session.as_mut().and_then(|session| session.order.as_mut()) {
            order.payment_method = Words::default();
        }
        self.note(Audit::Erased);
        Ok(())
    }
}

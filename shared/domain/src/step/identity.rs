//! The operator has changed a key, or another installation uses ours.

use super::{Applied, Ignored, Step};
use crate::stored::{GapCause, IdentityNews, Phase};
use crate::values::Reason;
use crate::wording::notice::Notice;

impl Step<'_> {
    pub(super) fn identity_news(&mut self, news: IdentityNews) -> Applied {
        match news {
            IdentityNews::Twin { .. } => self.tell(&Notice::Twin),
            IdentityNews::KeyChanged => self.key_changed()?,
            // No revision of it will come again, so a reminder could never be known to be true.
            IdentityNews::NodeChanged => {
                if self.case.live_session().is_some() {
                    self.disown(GapCause::NodeChanged)?;
                }
                self.close_session();
            }
        }
        Ok(())
    }

    /// The node's revisions still come, so the solvers are reminded until one of them takes it.
    fn key_changed(&mut self) -> Applied {
        let session = self.live()?;
        if session.is_disowned() {
            return Err(Ignored("the solvers know of an earlier change"));
        }
        if session.order.is_none() && session.take.unanswered.is_empty() {
            return Err(Ignored("the old key never took it, so the new one can"));
        }
        self.disown(GapCause::KeyChanged)
    }

    /// A case that was handed off earlier gets a new brief, since the parties are no longer heard.
    fn disown(&mut self, cause: GapCause) -> Applied {
        let now = self.now;
        let session = self.live()?;
        session.note_gap(cause, now);
        (session.take.phase, session.take.deadline) = (Phase::Resting, None);
        let earlier = session.handoff;
        self.cancel(|delivery| delivery.to.party().is_some());
        match earlier {
            Some(handoff) => self.tell(&Notice::HandedOff(handoff.reason)),
            None => self.hand_off(Reason::AuthorizationLost)?,
        }
        Ok(())
    }
}

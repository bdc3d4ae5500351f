//! The ways a session ends: the dispute is resolved, a human takes it, or nobody ever does.

use super::{Applied, Ignored, Step};
use crate::decisions::cues::Text;
use crate::stored::{Audit, Message, Purpose};
use crate::values::{HEARD_AFTER_CLOSE, Holder, Lifecycle, SessionState, Status};
use crate::wording::notice::Notice;

impl Step<'_> {
    pub(super) fn resolve(&mut self, status: Status) -> Applied {
        if self.case.lifecycle == Lifecycle::Resolved {
            return Err(Ignored("the dispute has already ended"));
        }
        self.case.status = status;
        self.case.lifecycle = Lifecycle::Resolved;
        self.note(Audit::Resolved { status });
        self.close_and_listen();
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
        self.close_and_listen();
        Ok(())
    }

    pub(super) fn abandon(&mut self) {
        self.note(Audit::Abandoned);
        self.close_session();
    }

    fn close_and_listen(&mut self) {
        self.close_session();
        let is_erased = self.case.erased_at.is_some();
        if let Some(session) =
            self.case.session.as_mut().filter(|it| it.order.is_some() && !is_erased)
            && session.heard_until.replace(self.now + HEARD_AFTER_CLOSE).is_none()
        {
            // What no turn has read may have been written after the close.
            let read_to = session.sides.buyer.read_to.min(session.sides.seller.read_to);
            session.forwarded_to = session.forwarded_to.max(read_to);
        }
    }

    /// Tregua says nothing more, but a party may not know that. Thanks are not passed on.
    pub(super) fn forward_after_close(&mut self) {
        let (case, rules) = (&self.case, self.rules);
        let Some(session) = &case.session else { return };
        let is_news = |message: &&Message| {
            let cues = rules.catalogs.cues(&session.sides[message.party].language);
            message.id > session.forwarded_to
                && !message.is_ours()
                && !cues.is_some_and(|cues| {
                    let text = Text::new(message, cues, rules);
                    text.is_courtesy() || case.lifecycle == Lifecycle::Resolved && text.is_done()
                })
        };
        let news: Vec<_> =
            case.conversation().into_iter().filter(is_news).map(|it| it.id).collect();
        let newest = case.last_message();
        self.case.session.iter_mut().for_each(|session| session.forwarded_to = newest);
        self.tell(&Notice::SinceClose(news));
    }

    pub(super) fn stop_listening(&mut self) {
        self.forward_after_close();
        self.case.session.iter_mut().for_each(|session| session.heard_until = None);
    }

    /// Ends all talk and all chasing.
    pub(super) fn close_session(&mut self) {
        self.case.chase_at = None;
        self.cancel(|delivery| delivery.purpose != Purpose::Notice);
        self.move_to(SessionState::Closed);
        if let Some(session) = &mut self.case.session {
            (session.turn, session.outage) = (None, None);
        }
    }
}

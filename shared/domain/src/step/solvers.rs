//! Who gets which notice.

use super::Step;
use crate::stored::Recipient;
use crate::values::Party;
use crate::wording::notice::Notice;

impl Step<'_> {
    /// Sends `notice` to all who get its kind.
    pub(super) fn tell(&mut self, notice: &Notice) {
        self.alert(notice);
        let rules = self.rules;
        let mut solvers: Vec<_> = match notice {
            Notice::New
            | Notice::Lapsed(_)
            | Notice::Unattended
            | Notice::Taken
            | Notice::Mediating
            | Notice::CouldNotStart(_)
            | Notice::Twin
            | Notice::InternalError => rules.solvers.iter().collect(),
            _ => rules.deciders().collect(),
        };
        solvers.retain(|solver| !(notice.is_reminder() && self.leaves_to_digest(solver.key)));
        let is_observed = matches!(
            notice,
            Notice::Mediating
                | Notice::CouldNotStart(_)
                | Notice::HandedOff(_)
                | Notice::GuidanceSent(_)
        );
        let solvers = solvers.into_iter().map(|solver| Recipient::Solver { key: solver.key });
        let observers =
            rules.observers.iter().filter(|_| is_observed).map(|&key| Recipient::Observer { key });
        self.tell_only(solvers.chain(observers), notice);
    }

    pub(super) fn tell_only(&mut self, to: impl IntoIterator<Item = Recipient>, notice: &Notice) {
        let told = self.case.queue_notice(to, notice, self.now, self.rules);
        self.effects.audit.extend(told);
    }

    /// Sends the solvers what the parties wrote that they have not seen: after a handoff just
    /// that, and otherwise the whole transcript.
    pub(super) fn forward(&mut self) {
        let arrivals = Party::BOTH.into_iter().flat_map(|party| self.case.arrivals(party));
        let newest = arrivals.map(|message| message.id).max().unwrap_or_default();
        let since_handoff =
            self.case.stage().handoff().is_some_and(|handoff| handoff.at < self.now);
        let Some(session) = self.case.session.as_mut().filter(|it| it.forwarded_to < newest) else {
            return;
        };
        let last = std::mem::replace(&mut session.forwarded_to, newest);
        self.tell(&if since_handoff { Notice::SinceHandoff(last) } else { Notice::Transcript });
    }
}

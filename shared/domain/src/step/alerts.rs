//! Which notices ring a phone.

use super::Step;
use crate::values::{Alert, AlertSubject};
use crate::wording::notice::Notice;

impl Step<'_> {
    /// Raises an alert on each channel that wants `notice`, whether or not a solver is told of it.
    pub(super) fn alert(&mut self, notice: &Notice) {
        let subject = match notice {
            Notice::New => AlertSubject::New,
            Notice::Unattended => AlertSubject::Unattended,
            Notice::Mediating => AlertSubject::Mediating,
            Notice::CouldNotStart(_) => AlertSubject::CouldNotStart,
            Notice::InternalError => AlertSubject::InternalError,
            Notice::GuidanceSent(_) => AlertSubject::GuidanceSent,
            Notice::HandedOff(_) => AlertSubject::HandedOff,
            Notice::StillWaiting(_) => AlertSubject::Reminder,
            Notice::Taken => AlertSubject::Taken,
            Notice::Resolved(_) => AlertSubject::Resolved,
            _ => return,
        };
        for wants in self.rules.alerts.iter().filter(|it| it.subjects.contains(&subject)) {
            let (channel, dispute) = (wants.channel.clone(), self.case.id);
            self.effects.alerts.push(Alert { channel, dispute, subject });
        }
    }
}

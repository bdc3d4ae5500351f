//! The node published a dispute's status.

use super::{Applied, Ignored, Step};
use crate::stored::{Audit, Revision, Seen, Session};
use crate::values::{ASSUMED_ESCROW, Holder, Lifecycle, Status, Time};
use crate::wording::notice::Notice;

impl Step<'_> {
    pub(super) fn revised(&mut self, revision: &Revision) -> Applied {
        let Some(newest) = self.case.revised_at else { return self.detected(revision) };
        let is_newest = revision.at > newest;
        if revision.status == Status::InProgress {
            return self.in_progress(revision, is_newest);
        }
        if !is_newest {
            return Err(Ignored("a revision as new as this is known"));
        }
        self.case.revised_at = Some(revision.at);
        match (revision.status, self.case.lifecycle) {
            (Status::Initiated, Lifecycle::New | Lifecycle::Notified) => {
                // It may have been taken, ended and reopened unseen. Any such take is over.
                (self.case.status, self.case.initiated_at) = (Status::Initiated, revision.at);
                if let Ok(session) = self.live() {
                    session.take.revisions.clear();
                    session.take.follows = revision.at;
                }
                Err(Ignored("the dispute is already open"))
            }
            (Status::Initiated, _) => {
                self.note(Audit::Reopened);
                self.close_session();
                self.open(revision)
            }
            (status, _) => self.resolve(status),
        }
    }

    /// The node's message may come before its revision, or in place of one that a relay lost.
    pub(super) fn ended_by_parties(&mut self, status: Status, at: Time) -> Applied {
        if !status.is_ended() || at < self.case.initiated_at {
            return Err(Ignored("it does not end the dispute as it now stands"));
        }
        self.resolve(status)
    }

    /// A dispute that is already taken or over when first seen is recorded, and nobody is told. One
    /// whose escrow has lapsed is recorded too, and comes back in [`Input::Lapsed`](crate::Input::Lapsed).
    fn detected(&mut self, revision: &Revision) -> Applied {
        self.note(Audit::Detected { status: revision.status });
        self.case.revised_at = Some(revision.at);
        let lapse = revision.opened_at + self.context.escrow.unwrap_or(ASSUMED_ESCROW);
        if revision.status == Status::Initiated && self.now < lapse {
            return self.open(revision);
        }
        self.record(revision);
        (self.case.lifecycle, self.case.holder) = match revision.status {
            Status::Initiated => (Lifecycle::New, None),
            Status::InProgress => (Lifecycle::Taken, Some(Holder::Human)),
            _ => (Lifecycle::Resolved, None),
        };
        Ok(())
    }

    fn open(&mut self, revision: &Revision) -> Applied {
        self.record(revision);
        self.case.lifecycle = Lifecycle::New;
        self.case.holder = None;
        self.case.alerted = true;
        self.case.fault_announced = false;
        self.case.erased_at = None;
        self.tell(&Notice::New);
        if self.rules.mediate {
            let number = self.case.session.as_ref().map_or(1, |earlier| earlier.number + 1);
            let earlier = self.case.session.as_ref().and_then(|it| it.take.may_follow(revision.at));
            let take = &mut self.case.session.insert(Session::new(number, self.now)).take;
            (take.follows, take.unanswered) = (revision.at, Vec::from_iter(earlier));
            self.note(Audit::SessionOpened { session: number });
            self.schedule_take()?;
        }
        let first_reminder = self.next_reminder(revision.opened_at.min(self.now));
        self.case.chase_at = Some(first_reminder);
        if first_reminder <= self.now {
            self.chase();
        }
        Ok(())
    }

    fn record(&mut self, revision: &Revision) {
        self.case.status = revision.status;
        self.case.initiator = revision.initiator;
        self.case.opened_at = revision.opened_at;
        self.case.initiated_at = revision.at;
        self.case.seen_at = self.now;
    }

    /// An older one still counts: our own revision may arrive after the takeover's.
    fn in_progress(&mut self, revision: &Revision, is_newest: bool) -> Applied {
        if self.case.lifecycle == Lifecycle::Resolved {
            return Err(Ignored("the dispute has ended"));
        }
        if revision.at <= self.case.initiated_at {
            return Err(Ignored("it is from before the dispute was opened"));
        }
        if is_newest {
            self.case.revised_at = Some(revision.at);
            self.case.status = Status::InProgress;
        }
        let Ok(session) = self.live() else {
            return match is_newest && self.case.holder != Some(Holder::Human) {
                true => self.taken_by_human(),
                false => Err(Ignored("it changes nothing about who holds the dispute")),
            };
        };
        let revisions = &mut session.take.revisions;
        let Err(place) = revisions.binary_search_by_key(&revision.at, |seen| seen.at) else {
            return Err(Ignored("this revision is known"));
        };
        revisions.insert(place, Seen { at: revision.at, backlog: revision.backlog });
        self.assess_hold()
    }
}

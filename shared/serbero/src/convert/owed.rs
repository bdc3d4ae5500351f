//! What Serbero should have sent and did not. Whoever it reached is not told again.

use tregua_domain::case::Awaited;
use tregua_domain::notice::{Notice, Reader};
use tregua_domain::{Line, Party, PubKey, Recipient, Stage};

use super::{Conversion, transcript};
use crate::record::{self, Event};

impl Conversion<'_> {
    /// The opening question, or the notice of a handoff.
    pub(super) fn finish_telling_the_parties(&mut self, stored: &record::Session) {
        for party in Party::BOTH {
            let Some(session) = &mut self.case.session else { return };
            let (stage, side) = (session.stage(), &mut session.sides[party]);
            let has_notice =
                stored.sent(party).any(|it| transcript::line(it) == Some(Line::Handoff));
            let line = match stage {
                Stage::HandedOff { .. } if !has_notice => Line::Handoff,
                _ if stage.is_mediating() && !side.greeted => {
                    let question = Line::opening_question(party);
                    side.asked.times.insert(question, 1);
                    side.awaited = Some(Awaited { question, since: self.now, reminded: false });
                    question
                }
                _ => continue,
            };
            self.audit.extend(self.case.queue_lines(party, &[line], self.now, self.rules));
        }
    }

    /// The latest news of a live session: that it is under way, or its brief.
    pub(super) fn finish_telling_the_solvers(&mut self) {
        let (record, rules) = (self.record, self.rules);
        let notice = match self.case.stage() {
            Stage::HandedOff { handoff, .. } => Notice::HandedOff(handoff.reason),
            Stage::Invited(invitation) => Notice::GuidanceSent(invitation.path),
            _ => Notice::Mediating,
        };
        if notice == Notice::Mediating {
            let is_start = |event: &Event| event.text("notification") == "mediation_started";
            for solver in
                rules.solvers.iter().filter(|it| !has_had(&record.events, it.key, is_start))
            {
                self.tell(Recipient::Solver { key: solver.key }, &notice);
            }
        } else {
            // `handoff` is Serbero's name for its notice that mediation could not start.
            let is_brief =
                |event: &Event| matches!(event.text("notification"), "brief" | "handoff");
            for solver in rules
                .deciders()
                .filter(|it| !has_had(record.since("brief_pending"), it.key, is_brief))
            {
                self.tell(Recipient::Solver { key: solver.key }, &notice);
                // A reminder should not follow on its heels.
                self.case.chase_at = self.case.chase_at.map(|_| self.now + rules.renotify_after);
            }
        }
        for &key in &rules.observers {
            let to = Recipient::Observer { key };
            let headlines = notice.render(&self.case, rules, self.now, &Reader::of(to, rules));
            let is_same =
                |event: &Event| headlines.iter().any(|it| it.subject == event.text("subject"));
            if !has_had(&record.events, key, is_same) {
                self.tell(to, &notice);
            }
        }
    }

    pub(super) fn alert_the_untold(&mut self) {
        // What was sent before a dispute ended says nothing of its reopening.
        let events = self.record.since("resolved");
        let is_alert =
            |event: &Event| matches!(event.text("notification"), "new_dispute" | "reminder");
        for solver in self.rules.solvers.iter().filter(|it| !has_had(events, it.key, is_alert)) {
            self.tell(Recipient::Solver { key: solver.key }, &Notice::New);
        }
    }

    fn tell(&mut self, to: Recipient, notice: &Notice) {
        self.case.alerted = true;
        self.audit.extend(self.case.queue_notice([to], notice, self.now, self.rules));
    }
}

fn has_had(events: &[Event], key: PubKey, wanted: impl Fn(&Event) -> bool) -> bool {
    events.iter().any(|event| event.told() == Some(key) && wanted(event))
}

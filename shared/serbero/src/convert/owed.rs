//! What Serbero should have sent and did not. Whoever it reached is not told again.

use tregua_domain::audit::Audit;
use tregua_domain::brief::{Brief, Occasion};
use tregua_domain::case::{Awaited, Delivery, Purpose};
use tregua_domain::catalog::Blanks;
use tregua_domain::{DeliveryId, Line, Party, PubKey, Recipient};

use super::{Conversion, transcript};
use crate::record::{self, Event};

impl Conversion<'_> {
    /// The opening question, or the notice of a handoff.
    pub(super) fn finish_telling_the_parties(&mut self, stored: &record::Session) {
        for party in Party::BOTH {
            let Some(session) = &mut self.case.session else { return };
            let side = &mut session.sides[party];
            let has_notice =
                stored.sent(party).any(|it| transcript::line(it) == Some(Line::Handoff));
            let line = match session.handoff {
                Some(_) if !has_notice => Line::Handoff,
                None if !side.greeted => {
                    let question = Line::opening_question(party);
                    side.asked.times.insert(question, 1);
                    side.awaited = Some(Awaited { question, since: self.now, reminded: false });
                    question
                }
                _ => continue,
            };
            let greeting = (!std::mem::replace(&mut side.greeted, true)).then_some(Line::Greeting);
            let lines: Vec<Line> = greeting.into_iter().chain([line]).collect();
            let amount = session.order.as_ref().map(|order| order.fiat()).unwrap_or_default();
            let blanks = Blanks { amount, time: self.now };
            let text = self.rules.catalogs.render(&side.language, &lines, &blanks);
            let purpose = Purpose::Chat { session: session.number, lines: lines.clone() };
            let to = Recipient::Party { party, key: stored.trade_keys[party] };
            let delivery = self.queue(to, text, purpose);
            self.audit.push(Audit::Said { delivery, party, lines });
        }
    }

    /// The latest news of a live session: that it is under way, or its brief.
    pub(super) fn finish_telling_the_solvers(&mut self) {
        let (record, rules) = (self.record, self.rules);
        let Some(session) = &self.case.session else { return };
        let (subject, occasion) = match (session.handoff, session.invitation) {
            (Some(it), _) => {
                (format!("handed off: {}", it.reason), Some(Occasion::HandedOff(it.reason)))
            }
            (_, Some(it)) => {
                (format!("guidance sent: {}", it.path), Some(Occasion::Invited(it.path)))
            }
            _ => ("mediating".to_owned(), None),
        };

        if let Some(occasion) = occasion {
            let brief = Brief::of(&self.case, occasion, self.now).to_string();
            // `handoff` is Serbero's name for its notice that mediation could not start.
            let is_brief =
                |event: &Event| matches!(event.text("notification"), "brief" | "handoff");
            for solver in rules.deciders() {
                if !has_had(record.since("brief_pending"), solver.key, is_brief) {
                    self.tell(Recipient::Solver { key: solver.key }, &subject, &brief, true);
                    // A reminder should not follow on its heels.
                    self.case.chase_at =
                        self.case.chase_at.map(|_| self.now + rules.renotify_after);
                }
            }
        } else {
            let body =
                "Tregua is asking both parties what happened. You can take over at any time.";
            let is_start = |event: &Event| event.text("notification") == "mediation_started";
            for solver in
                rules.solvers.iter().filter(|it| !has_had(&record.events, it.key, is_start))
            {
                self.tell(Recipient::Solver { key: solver.key }, &subject, body, false);
            }
        }
        for &key in &rules.observers {
            if !has_had(&record.events, key, |event| event.text("subject") == subject) {
                self.tell(Recipient::Observer { key }, &subject, "", false);
            }
        }
    }

    pub(super) fn alert_the_untold(&mut self) {
        // What was sent before a dispute ended says nothing of its reopening.
        let events = self.record.since("resolved");
        let is_alert =
            |event: &Event| matches!(event.text("notification"), "new_dispute" | "reminder");
        let body = format!(
            "The dispute has been open since {}. No solver is known to have taken it.",
            self.case.opened_at.date_and_clock()
        );
        for solver in self.rules.solvers.iter().filter(|it| !has_had(events, it.key, is_alert)) {
            self.tell(Recipient::Solver { key: solver.key }, "new", &body, false);
        }
    }

    fn tell(&mut self, to: Recipient, subject: &str, body: &str, brief: bool) {
        let text = format!("Dispute {} · {subject}\n{body}", self.case.id);
        let delivery = self.queue(to, text.trim_end().into(), Purpose::Notice);
        self.case.alerted = true;
        self.audit.push(Audit::Told { delivery, to, subject: subject.into(), brief });
    }

    fn queue(&mut self, to: Recipient, text: String, purpose: Purpose) -> DeliveryId {
        self.case.last_delivery.0 += 1;
        self.case.deliveries.push(Delivery {
            id: self.case.last_delivery,
            to,
            text: text.into(),
            purpose,
            queued_at: self.now,
            seal: None,
            attempted_at: None,
            under_way_until: None,
            jobs: 0,
            retry_at: None,
        });
        self.case.last_delivery
    }
}

fn has_had(events: &[Event], key: PubKey, wanted: impl Fn(&Event) -> bool) -> bool {
    events.iter().any(|event| event.told() == Some(key) && wanted(event))
}

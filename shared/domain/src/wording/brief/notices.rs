//! The bodies of the short messages to solvers, and the lines that briefs share with them.

use chrono::Datelike;

use super::quotes::excerpt;
use super::{Telling, capitalised};
use crate::say;
use crate::stored::LapsedDispute;
use crate::values::{Holder, Party, SHORT_ID, Status, spoken};

/// This many lapsed disputes fit one Nostr event.
const LISTED: usize = 400;

impl Telling<'_> {
    pub(crate) fn alert(&self) -> String {
        // After an import it may be in progress, in the hands of the assistant before us.
        let untaken =
            if self.case.status == Status::Initiated { "untaken" } else { "not_known_taken" };
        format!("{} {}", self.opening(), say!(self.phrases, untaken))
    }

    pub(crate) fn reminder(&self) -> String {
        let escrow = match self.case.order().and_then(|order| order.escrow_ends_at) {
            Some(end) if end > self.now => {
                say!(self.phrases, "reminder_left", left = spoken(end.since(self.now)))
            }
            Some(_) => say!(self.phrases, "reminder_lapsed"),
            None => say!(self.phrases, "escrow_unknown"),
        };
        let brief = say!(
            self.phrases,
            "reminder_brief",
            id = self.case.id.to_string()[..SHORT_ID].to_owned()
        );
        format!("{} {escrow}\n{brief}", say!(self.phrases, "untaken"))
    }

    pub(crate) fn lapsed(&self, disputes: &[LapsedDispute]) -> String {
        let phrases = self.phrases;
        let line = |it: &LapsedDispute| {
            say!(phrases, "lapsed_dispute", id = it.id, ago = phrases.ago(it.opened_at, self.now))
        };
        let mut lines = vec![say!(phrases, "lapsed")];
        lines.extend(disputes.iter().take(LISTED).map(line));
        if disputes.len() > LISTED {
            lines.push(say!(phrases, "lapsed_more", count = disputes.len() - LISTED));
        }
        lines.join("\n")
    }

    pub(crate) fn mediating(&self) -> String {
        let trade = self.trade().unwrap_or_default();
        format!("{}\n{trade}\n{}", say!(self.phrases, "mediating"), self.escrow())
    }

    /// The last word on a dispute.
    pub(crate) fn report(&self) -> String {
        let (case, phrases) = (self.case, self.phrases);
        let ending = match case.status {
            Status::Released => "ended_released",
            Status::CooperativelyCanceled => "ended_canceled",
            Status::Settled => "ended_settled",
            Status::SellerRefunded => "ended_refunded",
            Status::Initiated | Status::InProgress => "ended_somehow",
        };
        let after = spoken(self.now.since(case.opened_at));
        let mut lines = vec![say!(phrases, "ended", ending = say!(phrases, ending), after = after)];
        if case.order().is_some() {
            let [buyer, seller] = Party::BOTH.map(|party| case.arrivals(party).count());
            lines.push(say!(phrases, "ended_messages", buyer = buyer, seller = seller));
            lines.extend(self.guidance());
            lines.extend(case.stage().handoff().map(|handoff| {
                let (at, ago) = (handoff.at.clock(), phrases.ago(handoff.at, self.now));
                let reason = say!(phrases, format!("reason_{}", handoff.reason));
                say!(phrases, "ended_handoff", at = at, ago = ago, reason = reason)
            }));
        }
        lines.extend((case.holder == Some(Holder::Human)).then(|| say!(phrases, "ended_held")));
        lines.join("\n")
    }

    pub(super) fn opening(&self) -> String {
        let (phrases, at) = (self.phrases, self.case.opened_at);
        let who = self.case.initiator.map_or("who_unknown".into(), |party| format!("who_{party}"));
        let (who, ago) = (capitalised(&say!(phrases, who)), phrases.ago(at, self.now));
        say!(phrases, "opened", who = who, ago = ago, at = at.date_and_clock())
    }

    pub(super) fn guidance(&self) -> Option<String> {
        let invitation = self.case.stage().invitation()?;
        let (at, ago) = (invitation.at.clock(), self.phrases.ago(invitation.at, self.now));
        Some(say!(self.phrases, format!("guided_{}", invitation.path), at = at, ago = ago))
    }

    pub(super) fn trade(&self) -> Option<String> {
        let order = self.case.order()?;
        let id = order.id.map(|id| format!(" {id}")).unwrap_or_default();
        let (terms, method) = (order.terms_in(self.phrases), excerpt(&order.payment_method, 120));
        Some(say!(self.phrases, "order", id = id, terms = terms, method = method))
    }

    /// When a party expects the payment, if that is after the escrow's end.
    pub(super) fn lateness(&self) -> Option<String> {
        let session = self.case.session.as_ref().filter(|it| !it.is_receipt_confirmed())?;
        Party::BOTH.into_iter().find_map(|party| {
            let (message, at) = session.sides[party].answers.late_payment?;
            let (date, party) = (at.utc().date_naive(), self.phrases.party(party));
            let mut weekdays = self.phrases.find("weekdays")?.split(' ');
            let day = weekdays.nth(date.weekday().num_days_from_monday() as usize)?;
            Some(say!(
                self.phrases,
                "delay",
                party = party,
                day = day,
                date = date,
                message = message
            ))
        })
    }

    pub(super) fn escrow(&self) -> String {
        let (phrases, now) = (self.phrases, self.now);
        match self.case.order().and_then(|order| order.escrow_ends_at) {
            Some(end) if end > now => {
                say!(
                    phrases,
                    "escrow_left",
                    left = spoken(end.since(now)),
                    end = end.date_and_clock()
                )
            }
            Some(end) => {
                say!(
                    phrases,
                    "escrow_lapsed",
                    ago = phrases.ago(end, now),
                    end = end.date_and_clock()
                )
            }
            None => say!(phrases, "escrow_unknown"),
        }
    }
}

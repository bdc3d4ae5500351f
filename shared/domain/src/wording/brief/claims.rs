//! The first two lines of a brief: why the solver has it, and what each party claims.

use super::Telling;
use crate::decisions::policy::FLOOD_TURNS;
use crate::say;
use crate::stored::{Choice, Gap, GapCause, Occasion, Side};
use crate::values::{BuyerPayment, Party, Path, Reason, SellerReceipt};

impl Telling<'_> {
    pub(super) fn why(&self, occasion: Occasion) -> String {
        match occasion {
            Occasion::Invited(Path::PaymentArrived) if self.case.stage().handoff().is_some() => {
                say!(self.phrases, "may_end_by_itself")
            }
            Occasion::Invited(path) => say!(self.phrases, format!("invited_{path}")),
            Occasion::HandedOff(reason) => {
                say!(self.phrases, "please_take", cause = self.cause(reason))
            }
        }
    }

    pub(super) fn claims(&self) -> String {
        let [buyer, seller] = Party::BOTH.map(|party| self.claim(party));
        say!(self.phrases, "claims", buyer = buyer, seller = seller)
    }

    /// A warning, if the claims may be out of date.
    pub(super) fn outage(&self) -> Option<String> {
        self.case.live_session()?.outage.map(|_| say!(self.phrases, "outage"))
    }

    /// A party's claim about the payment, to follow "the buyer" or "the seller".
    pub(super) fn claim(&self, party: Party) -> String {
        let (case, phrases) = (self.case, self.phrases);
        let Some(session) = &case.session else { return say!(phrases, "claim_silent") };
        let Side { reading, answers, .. } = &session.sides[party];
        let claim = match (answers.chosen, reading.payment()) {
            (Some(Choice::Tried), _) => "claim_tried",
            (Some(Choice::WillNotPay), _) => "claim_will_not_pay",
            (Some(Choice::WillPay), _) => "claim_will_pay",
            (Some(Choice::NothingCame), _) => "claim_nothing_came",
            (Some(Choice::Pending), _) => "claim_pending",
            (_, (_, SellerReceipt::SaysReceived)) if !session.is_receipt_confirmed() => {
                "claim_seems_received"
            }
            (_, (BuyerPayment::SaysSent, _)) => "claim_sent",
            (_, (BuyerPayment::SaysNotSent, _)) => "claim_seems_unsent",
            (_, (_, SellerReceipt::SaysReceived)) => "claim_received",
            (_, (_, SellerReceipt::SaysReceivedWithProblem)) => "claim_received_with_problem",
            (_, (_, SellerReceipt::SaysNotReceived)) => "claim_not_received",
            _ if case.arrivals(party).next().is_none() => {
                if session.gap.is_some() {
                    "claim_lost"
                } else if session.outage.is_some() {
                    "claim_unheard"
                } else {
                    "claim_silent"
                }
            }
            _ if case.unread(party).next().is_some() => "claim_unread",
            _ if answers.needs_question || !answers.doubts.is_empty() => "claim_unsure",
            _ => "claim_none",
        };
        say!(phrases, claim)
    }

    pub(super) fn gap_warning(&self) -> Option<String> {
        let Gap { cause, at, .. } = self.gap()?;
        Some(say!(self.phrases, format!("gap_{cause}"), at = at.date_and_clock()))
    }

    fn gap(&self) -> Option<Gap> {
        self.case.session.as_ref()?.gap
    }

    pub(super) fn side(&self, party: Party) -> Option<&Side> {
        Some(&self.case.session.as_ref()?.sides[party])
    }

    pub(super) fn choice(&self, party: Party) -> Option<Choice> {
        self.side(party)?.answers.chosen
    }

    fn cause(&self, reason: Reason) -> String {
        if let (Some(cause @ GapCause::RecordsLost), Reason::InternalError)
        | (
            Some(cause @ (GapCause::KeyChanged | GapCause::NodeChanged)),
            Reason::AuthorizationLost,
        ) = (self.gap().map(|gap| gap.cause), reason)
        {
            return say!(self.phrases, format!("cause_{cause}"));
        }
        let did: fn(&Side) -> bool = match reason {
            Reason::HumanRequested => |it| it.reading.wants_human.value,
            Reason::FraudSignal => |it| it.raised_fraud,
            Reason::Unresponsive => |it| it.timed_out,
            Reason::Flood => |it| it.floods >= FLOOD_TURNS,
            _ => |_| false,
        };
        // The first silent party's timer hands off, just before the other's would.
        let is_silent =
            |party| reason == Reason::Unresponsive && self.case.arrivals(party).next().is_none();
        let who = match Party::BOTH.map(|it| is_silent(it) || self.side(it).is_some_and(did)) {
            [true, true] => "who_both",
            [true, false] => "who_buyer",
            [false, true] => "who_seller",
            [false, false] => "who_unknown",
        };
        let is_invited = self.case.stage().invitation().is_some();
        let cause = match (reason, self.choice(Party::Seller)) {
            (Reason::ConflictingClaims | Reason::Uncertain, _) if is_invited => "story_changed",
            (Reason::ConflictingClaims, Some(Choice::Pending)) => "pending",
            (Reason::ConflictingClaims, Some(Choice::NothingCame)) => "nothing_came",
            (Reason::Unresponsive, _) if who == "who_both" => "both_silent",
            (Reason::EscrowExpiring, _) if self.lateness().is_some() => "late_payment",
            _ => &reason.to_string(),
        };
        say!(self.phrases, format!("cause_{cause}"), who = say!(self.phrases, who))
    }
}

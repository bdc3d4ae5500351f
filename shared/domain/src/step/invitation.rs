//! Inviting the parties to settle it between themselves.

use super::outgoing::Speech;
use super::{Applied, Step, timers};
use crate::stored::{Audit, Delivery, Invitation, Message, Purpose};
use crate::values::{Line, Party, Path, PerParty, Reading, SellerReceipt};
use crate::wording::notice::Notice;

impl Step<'_> {
    pub(super) fn invite(&mut self, path: Path) -> Applied {
        let (rules, at) = (self.rules, self.now);
        // The seller's opening question stands when the buyer says "not paid": it may be all they got.
        self.cancel(|delivery| {
            delivery.lines().iter().any(|line| line.is_status() || *line == Line::AskProof)
                || delivery.asks_of(Party::Buyer)
                || (delivery.asks() && path == Path::PaymentArrived)
        });
        let has_had = PerParty::from_fn(|party| self.has_had(party, Line::Invitation));
        let session = self.live()?;
        let is_repeat = session.invitation.is_some_and(|it| it.path == path);
        session.invitation =
            session.invitation.filter(|_| is_repeat).or(Some(Invitation { path, at }));
        let seller = &mut session.sides.seller.answers;
        seller.invited_on = seller.confirmed;
        seller.given.remove(&Line::HoldOn);
        let person: &[Line] = match session.stage().is_mediating() {
            true => &[Line::InvitationWait, Line::OfferHuman],
            false => &[Line::StatusHandedOff],
        };
        let guide = |party: Party, line| {
            rules.guides_explicitly_in(&session.sides[party].language).then_some(line)
        };
        let lines: PerParty<Vec<Option<Line>>> = PerParty::from_fn(|party| match (path, party) {
            (Path::PaymentArrived, Party::Buyer) if has_had.buyer => Vec::new(),
            (Path::PaymentArrived, Party::Buyer) => vec![Some(Line::Invitation)],
            (Path::PaymentArrived, Party::Seller) if has_had.seller => vec![Some(Line::CarryOn)],
            (Path::PaymentArrived, Party::Seller) => {
                vec![
                    Some(Line::Invitation),
                    guide(party, Line::GuideSeller),
                    Some(Line::TrustOwnAccount),
                ]
            }
            (Path::PaymentNotSent, Party::Buyer) => {
                vec![Some(Line::NotPaid), guide(party, Line::GuideBuyer), Some(Line::TellWhenPaid)]
            }
            (Path::PaymentNotSent, Party::Seller) => Vec::new(),
        });
        for party in Party::BOTH {
            self.live()?.sides[party].awaited = None;
        }
        let time = timers::handoff_due(&self.case, rules).unwrap_or(at);
        for party in Party::BOTH.into_iter().filter(|&party| !lines[party].is_empty()) {
            let lines: Vec<_> = lines[party].iter().flatten().chain(person).copied().collect();
            self.speak(party, Speech { lines: &lines, time, wording: None })?;
        }
        if !is_repeat {
            self.note(Audit::Invited { path });
            self.tell(&Notice::GuidanceSent(path));
            self.forward();
        }
        Ok(())
    }

    /// "Not yet", and then "now I have": what the seller said before the payment is out of date.
    /// A `stale` turn leaves the asking to the next one.
    pub(super) fn buyer_has_paid_since(&mut self, stale: bool) -> Applied {
        self.cancel(|delivery| delivery.lines().contains(&Line::NotPaid));
        let (is_asking, last_message) =
            (self.case.is_asking(Party::Seller), self.case.last_message());
        let session = self.live()?;
        session.invitation.take_if(|it| it.path == Path::PaymentNotSent);
        let (is_mediating, seller) = (session.stage().is_mediating(), &mut session.sides.seller);
        if matches!(
            seller.reading.seller_receipt.value,
            SellerReceipt::SaysReceived | SellerReceipt::SaysReceivedWithProblem
        ) {
            return Ok(());
        }
        let Reading { seller_receipt, seller_checked, can_guide, can_conflict, .. } =
            &mut seller.reading;
        (*seller_receipt, *seller_checked, *can_guide, *can_conflict) = Default::default();
        (seller.answers.chosen, seller.answers.settled_to) =
            (None, last_message.min(seller.read_to));
        if !is_mediating || is_asking || seller.reading.wants_human.value {
            return Ok(());
        }
        seller.timed_out = false;
        if stale { Ok(()) } else { self.ask(Party::Seller, Line::AskReceipt, None) }
    }

    /// Whether `line` has reached `party`, or may yet.
    fn has_had(&self, party: Party, line: Line) -> bool {
        let landed =
            self.case.conversation().into_iter().filter(|it| it.party == party).map(Message::lines);
        let out = self.case.deliveries.iter().chain(&self.case.withdrawn);
        let session = self.case.session.as_ref().map(|session| session.number);
        let out = out.filter(|it| {
            it.to.party() == Some(party)
                && matches!(it.purpose, Purpose::Chat { session: n, .. } if Some(n) == session)
        });
        landed.chain(out.map(Delivery::lines)).any(|lines| lines.contains(&line))
    }
}

//! The one path of every outgoing message: queued, sealed, accepted by a relay.
//!
//! A channel is a dispute and a recipient. Only its oldest message is ever in flight, and a
//! cancelled one counts for as long as an attempt at it may land.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Applied, Ignored, Step};
use crate::stored::{Audit, Author, Delivery, Job, Permit, Purpose, Recipient, Seal, SendJob};
use crate::values::{
    DeliveryId, FIRST_RESEND, JOB_TIMEOUT, LANDS_WITHIN, LONGEST_RESEND, Lifecycle, Line,
    MOST_AHEAD_FOR_A_PARTY, MOST_AHEAD_FOR_A_SOLVER, MessageId, Party, Reason, SLOW_RESEND, Time,
    backoff,
};

impl Step<'_> {
    /// Issues a job for each channel that has a message to send and none in flight.
    pub(super) fn dispatch(&mut self) {
        let (may_talk, may_invite) = (self.may_talk(), !self.case.invitation_is_stale());
        let is_held_back = |delivery: &&Delivery| self.case.held_back_until(delivery).is_some();
        let held_back = self.case.deliveries.iter().filter(is_held_back);
        let mut busy: BTreeSet<_> = held_back.map(|delivery| delivery.to.key()).collect();
        for delivery in &mut self.case.deliveries {
            let is_next = busy.insert(delivery.to.key());
            if delivery.to.party().is_some() && !may_talk || delivery.invites() && !may_invite {
                delivery.retry_at = None;
            } else if is_next && delivery.retry_at.is_none() {
                delivery.jobs += 1;
                delivery.retry_at = Some(self.now + retry_after(delivery, JOB_TIMEOUT, self.now));
                let last = self.case.last_dated.get(&delivery.to.key()).copied();
                let after = last.filter(|&last| !is_out_of_reach(last, self.now, delivery.to));
                let job = SendJob {
                    delivery: delivery.id,
                    to: delivery.to,
                    text: delivery.text.clone(),
                    after,
                };
                self.effects.jobs.push(Job::Send(job));
            }
        }
    }

    pub(super) fn sealed(&mut self, id: DeliveryId, offered: Seal) -> Applied {
        let (index, may_talk) = (self.position(id)?, self.may_talk());
        let may_invite = !self.case.invitation_is_stale() && !self.context.behind;
        let (earlier, rest) = self.case.deliveries.split_at_mut(index);
        let delivery = &mut rest[0];
        let key = delivery.to.key();
        if delivery.to.party().is_some() && !may_talk {
            return Err(Ignored("the dispute may no longer be ours"));
        }
        if delivery.invites() && !may_invite {
            delivery.retry_at = Some(self.now + retry_after(delivery, FIRST_RESEND, self.now));
            return Err(Ignored("the party may have written more, which must be read first"));
        }
        if earlier.iter().any(|ahead| ahead.to.key() == key) {
            return Err(Ignored("an earlier message of its channel is still out"));
        }
        let (last, dated) = (self.case.last_dated.get(&key).copied(), offered.created_at);
        if let Some(last) = last.filter(|&last| is_out_of_reach(last, self.now, delivery.to)) {
            // If the sender's clock agrees with ours, a clock that was ahead gave that date. Nobody
            // would get a message that kept it or followed it, so the channel starts afresh.
            if is_out_of_reach(last, dated, delivery.to) {
                delivery.seal = None;
                self.case.last_dated.remove(&key);
            } else if delivery.seal.is_none() && dated.secs() <= last.secs() + 1 {
                // The job may be from before the clock went back. The next names no date to follow.
                delivery.retry_at = Some(self.now + retry_after(delivery, FIRST_RESEND, self.now));
                return Err(Ignored("it follows a message that is dated too far ahead"));
            }
        }
        if delivery.seal.is_none() {
            if self.case.last_dated.get(&key).is_some_and(|last| dated.secs() <= last.secs()) {
                return Err(Ignored("it is not dated after the channel's last message"));
            }
            self.case.last_dated.insert(key, dated);
        }
        // Any attempt may land and be answered, even one that no relay acknowledges. Only a
        // confirmation, which an invitation rests on, gets no benefit of that doubt.
        delivery.attempted_at.get_or_insert(self.now);
        delivery.under_way_until = Some(self.now + LANDS_WITHIN);
        if let Some(session) = &mut self.case.session
            && delivery.lines().contains(&Line::ConfirmReceipt)
        {
            session.sides.seller.confirms_after = Some(self.now);
        }
        self.effects.permit = Permit::Publish(delivery.seal.get_or_insert(offered).clone());
        Ok(())
    }

    pub(super) fn delivered(&mut self, id: DeliveryId) -> Applied {
        let take_out = |list: &mut Vec<Delivery>| {
            list.extract_if(.., |sent| sent.id == id && sent.seal.is_some()).next()
        };
        let delivery =
            take_out(&mut self.case.deliveries).or_else(|| take_out(&mut self.case.withdrawn));
        let delivery = delivery.ok_or(Ignored("no such message is out"))?;
        self.note(Audit::Delivered { delivery: id });
        let (asks, confirms) = (delivery.asks(), delivery.lines().contains(&Line::ConfirmReceipt));
        match (delivery.to, delivery.purpose) {
            (Recipient::Party { party, .. }, Purpose::Chat { session, lines }) => {
                let at = delivery.attempted_at.unwrap_or(self.now);
                self.append(session, party, at, delivery.text, Author::Tregua { lines });
                if asks && self.case.live_session().is_some_and(|live| live.number == session) {
                    self.question_arrived(party, at);
                    if confirms {
                        self.excuse_a_voided_answer(at);
                    }
                }
            }
            (Recipient::Solver { .. }, _) if self.case.lifecycle == Lifecycle::New => {
                self.case.lifecycle = Lifecycle::Notified
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn undelivered(&mut self, id: DeliveryId) -> Applied {
        let index = self.position(id)?;
        let retry_at =
            self.retry_at(retry_after(&self.case.deliveries[index], FIRST_RESEND, self.now));
        let delivery = &mut self.case.deliveries[index];
        delivery.retry_at = delivery.retry_at.and(Some(retry_at));
        if delivery.jobs == 1 {
            self.note(Audit::Undelivered { delivery: id });
        }
        Ok(())
    }

    pub(super) fn redeliver(&mut self, id: DeliveryId) -> Applied {
        let index = self.position(id)?;
        self.case.deliveries[index].retry_at = None;
        Ok(())
    }

    pub(super) fn give_up(&mut self, id: DeliveryId) -> Applied {
        let to_party = self.case.deliveries[self.position(id)?].to.party().is_some();
        self.cancel(|delivery| delivery.id == id);
        if to_party { self.hand_off(Reason::DeliveryFailed) } else { Ok(()) }
    }

    pub(super) fn cancel(&mut self, unwanted: impl Fn(&Delivery) -> bool) {
        let cancelled: Vec<_> =
            self.case.deliveries.extract_if(.., |delivery| unwanted(delivery)).collect();
        for delivery in cancelled {
            self.note(Audit::Cancelled { delivery: delivery.id });
            let (Some(party), Some(session)) = (delivery.to.party(), &mut self.case.session) else {
                continue;
            };
            let side = &mut session.sides[party];
            if delivery.asks() {
                side.awaited = None;
            }
            if delivery.seal.is_some() {
                self.case.withdrawn.push(delivery);
            } else if delivery.lines().contains(&Line::Greeting) {
                side.greeted = false;
            }
        }
    }

    /// A quick reply can overtake the news that its question arrived. If a turn has read it
    /// without the question, or is about to, it is read again.
    fn question_arrived(&mut self, party: Party, at: Time) {
        let overtook =
            self.case.arrivals(party).find(|message| message.at > at).map(|message| message.id);
        let now = self.now;
        let Ok(session) = self.live() else { return };
        let side = &mut session.sides[party];
        if let Some(awaited) = &mut side.awaited {
            awaited.since = now;
        }
        if let Some(first) = overtook {
            side.read_to = side.read_to.min(MessageId(first.0 - 1));
            session.turn.take_if(|turn| turn.upto >= first);
        }
    }

    /// A seller who answered between two attempts at the confirming question is asked again. That
    /// is our doing, so while rounds are left it does not wear the question out.
    fn excuse_a_voided_answer(&mut self, first_attempt: Time) {
        let arrivals = self.case.written_by(Party::Seller).map(|message| message.at);
        let answered_at = arrivals.filter(|&at| at > first_attempt).min();
        let max_rounds = self.rules.max_rounds;
        let Ok(session) = self.live() else { return };
        let seller = &mut session.sides.seller;
        let is_void = answered_at.is_some() && answered_at < seller.confirms_after;
        if is_void && seller.asked.rounds < max_rounds {
            let times = seller.asked.times.entry(Line::ConfirmReceipt).or_default();
            *times = times.saturating_sub(1);
        }
    }

    fn may_talk(&self) -> bool {
        self.case.live_session().is_some_and(|it| it.take.is_ours() && !it.is_recovering())
    }

    fn position(&self, id: DeliveryId) -> Result<usize, Ignored> {
        let position = self.case.deliveries.iter().position(|delivery| delivery.id == id);
        position.ok_or(Ignored("the message is delivered or cancelled"))
    }
}

/// Whether a message to `to` that is dated after `date` would be too far ahead of `now` to reach them.
fn is_out_of_reach(date: Time, now: Time, to: Recipient) -> bool {
    let most = if to.party().is_some() { MOST_AHEAD_FOR_A_PARTY } else { MOST_AHEAD_FOR_A_SOLVER };
    date.since(now) > most
}

fn retry_after(delivery: &Delivery, first: Duration, now: Time) -> Duration {
    match now.since(delivery.queued_at) < SLOW_RESEND || delivery.jobs == 1 {
        true => backoff(first, delivery.jobs.saturating_sub(1), LONGEST_RESEND),
        false => SLOW_RESEND,
    }
}

//! One dispute as the node keeps it, and all that the node publishes as it changes.

use std::time::Duration;

use mostro_core::prelude::{Action, Message, NOSTR_DISPUTE_EVENT_KIND, Payload, Peer};
use nostr_sdk::prelude::{Event, PublicKey, Tag, Timestamp};
use uuid::Uuid;

use super::notices::{Notice, Notices};
use super::order::Order;
use super::random_id;
use super::wire::{RevisionClock, Voice, platform_tag, tag};
use crate::{DisputeStatus, Ending, Error, OrderStatus, Permission, Result};

const RETENTION: Duration = Duration::from_hours(90 * 24);

pub(super) struct Case {
    pub(super) id: Uuid,
    pub(super) order: Order,
    pub(super) voice: Voice,
    pub(super) status: DisputeStatus,
    pub(super) holder: Option<Taker>,
    pub(super) revisions: Vec<Event>,
    /// The solver of each successful take.
    pub(super) takes: Vec<PublicKey>,
    opened_at: Timestamp,
    clock: RevisionClock,
    notices: Notices,
}

#[derive(Clone, Copy)]
pub(super) struct Taker {
    pub(super) key: PublicKey,
    pub(super) permission: Permission,
}

/// How a take is answered.
#[derive(Clone, Copy, Default)]
pub(super) struct Reply {
    pub(super) request_id: Option<u64>,
    pub(super) lost: bool,
    pub(super) after_revision: bool,
}

impl Case {
    pub(super) fn open(mut order: Order, voice: Voice, notices: Notices) -> Result<Self> {
        order.publish(&voice, OrderStatus::Pending, order.created_at)?;
        order.publish(&voice, OrderStatus::InProgress, order.created_at)?;
        let mut case = Self {
            id: random_id(),
            opened_at: Timestamp::now() - order.trade.opened_ago,
            order,
            voice,
            status: DisputeStatus::Initiated,
            holder: None,
            revisions: Vec::new(),
            takes: Vec::new(),
            clock: RevisionClock::default(),
            notices,
        };
        let is_history = !case.order.trade.opened_ago.is_zero() || case.order.trade.ended.is_some();
        for notice in case.initiate()? {
            if is_history { notice.send() } else { case.notices.push(notice) }?;
        }
        if let Some(ending) = case.order.trade.ended {
            case.end(ending, case.opened_at)?;
        }
        Ok(case)
    }

    pub(super) fn reopen(&mut self) -> Result<()> {
        if self.is_open() {
            return Err(self.wrong_status("reopen"));
        }
        self.holder = None;
        self.opened_at = Timestamp::now();
        self.initiate()?.into_iter().try_for_each(|notice| self.notices.push(notice))
    }

    /// Anyone may take an open dispute that is free or already theirs. Only a write solver may
    /// take one from someone else, and only from a read-only solver.
    pub(super) fn admits(&self, taker: Taker) -> bool {
        self.is_open()
            && self.holder.is_none_or(|holder| {
                holder.key == taker.key
                    || (holder.permission, taker.permission)
                        == (Permission::Read, Permission::Write)
            })
    }

    pub(super) fn take(&mut self, taker: Taker, reply: Reply) -> Result<()> {
        self.holder = Some(taker);
        self.takes.push(taker.key);
        // The real node dates the revision before it replies, whichever goes out first.
        let now = Timestamp::now();
        if reply.after_revision {
            self.revise(DisputeStatus::InProgress, now)?;
        }
        let (request, took) = (reply.request_id, Action::AdminTookDispute);
        if !reply.lost {
            let info = Some(Payload::Dispute(self.id, Some(self.order.for_solver())));
            let message = Message::new_dispute(Some(self.id), request, None, took.clone(), info);
            self.voice.tell(taker.key, &message)?;
        }
        let peer = Some(Payload::Peer(Peer::new(taker.key.to_hex(), None)));
        let notice = Message::new_order(Some(self.order.id), request, None, took, peer);
        self.voice.tell(self.order.buyer, &notice)?;
        self.voice.tell(self.order.seller, &notice)?;
        if !reply.after_revision {
            self.revise(DisputeStatus::InProgress, now)?;
        }
        Ok(())
    }

    /// Each ending publishes in the order that the real node does.
    pub(super) fn end(&mut self, ending: Ending, now: Timestamp) -> Result<()> {
        if !self.is_open() {
            return Err(self.wrong_status("end"));
        }
        let Order { buyer, seller, .. } = self.order;
        let holder = self.holder.map(|holder| holder.key);
        let judge = self.holder.filter(|h| h.permission == Permission::Write).map(|h| h.key);
        match ending {
            Ending::Released => {
                self.revise(DisputeStatus::Released, now)?;
                self.notify_of_dispute(holder, Action::Released)?;
                self.order.publish(&self.voice, OrderStatus::Success, now)?;
                self.notify([buyer], Action::Released)?;
                self.notify([seller], Action::HoldInvoicePaymentSettled)?;
                self.notify([seller], Action::Rate)?;
                self.pay_buyer()
            }
            Ending::CooperativelyCanceled => {
                self.order.publish(&self.voice, OrderStatus::Canceled, now)?;
                self.revise(DisputeStatus::CooperativelyCanceled, now)?;
                self.notify([seller, buyer], Action::CooperativeCancelAccepted)?;
                self.notify_of_dispute(holder, Action::CooperativeCancelAccepted)
            }
            Ending::Settled => {
                self.revise(DisputeStatus::Settled, now)?;
                self.notify(judge, Action::AdminSettled)?;
                self.order.publish(&self.voice, OrderStatus::Success, now)?;
                self.notify([seller, buyer], Action::AdminSettled)?;
                self.pay_buyer()
            }
            Ending::SellerRefunded => {
                self.revise(DisputeStatus::SellerRefunded, now)?;
                self.order.publish(&self.voice, OrderStatus::Canceled, now)?;
                self.notify(judge.into_iter().chain([seller, buyer]), Action::AdminCanceled)
            }
        }
    }

    fn is_open(&self) -> bool {
        matches!(self.status, DisputeStatus::Initiated | DisputeStatus::InProgress)
    }

    fn wrong_status(&self, action: &'static str) -> Error {
        Error::WrongStatus { action, dispute: self.id, status: self.status.clone() }
    }

    /// Publishes the dispute, and returns the notices that its parties are owed.
    fn initiate(&mut self) -> Result<[Notice; 2]> {
        self.revise(DisputeStatus::Initiated, self.opened_at)?;
        let (initiator, peer) = self.order.initiator_and_peer();
        let notice = |recipient, action| Notice {
            voice: self.voice.clone(),
            recipient,
            message: self.about_the_dispute(action),
        };
        Ok([
            notice(peer, Action::DisputeInitiatedByPeer),
            notice(initiator, Action::DisputeInitiatedByYou),
        ])
    }

    fn pay_buyer(&self) -> Result<()> {
        self.notify([self.order.buyer], Action::PurchaseCompleted)?;
        self.notify([self.order.buyer], Action::Rate)
    }

    fn revise(&mut self, status: DisputeStatus, now: Timestamp) -> Result<()> {
        let tags = vec![
            tag("d", self.id),
            Tag::expiration(now + RETENTION),
            tag("s", &status),
            tag("initiator", self.order.trade.initiator),
            tag("published_at", self.opened_at),
            platform_tag(),
            tag("z", "dispute"),
        ];
        let at = self.clock.next(now);
        self.revisions.push(self.voice.publish(NOSTR_DISPUTE_EVENT_KIND, at, tags)?);
        self.status = status;
        Ok(())
    }

    fn notify(&self, to: impl IntoIterator<Item = PublicKey>, action: Action) -> Result<()> {
        let message = Message::new_order(Some(self.order.id), None, None, action, None);
        to.into_iter().try_for_each(|recipient| self.voice.tell(recipient, &message))
    }

    fn notify_of_dispute(
        &self,
        to: impl IntoIterator<Item = PublicKey>,
        action: Action,
    ) -> Result<()> {
        let message = self.about_the_dispute(action);
        to.into_iter().try_for_each(|recipient| self.voice.tell(recipient, &message))
    }

    fn about_the_dispute(&self, action: Action) -> Message {
        let dispute = Some(Payload::Dispute(self.id, None));
        Message::new_order(Some(self.order.id), None, None, action, dispute)
    }
}

//! The Mostro node, which knows the truth: who holds the dispute, and whether it has ended.

use std::collections::BTreeSet;
use std::time::Duration;

use tregua_domain::timings::NODE_REQUEST_LIFE;

use super::{Sim, dated, skewed};
use crate::story::{Cue, Part};
use crate::world::*;

/// A take's revision is made this long after its answer, so it may fall in the next second.
const REVISION_LAG: Duration = Duration::from_millis(100);

/// A story notes a run of refusals once.
const REFUSES: &str = "the node refuses Tregua's take";

pub(crate) struct Node {
    pub(crate) order: Order,
    pub(crate) status: Status,
    pub(crate) holder: Option<Holder>,
    /// How often the dispute has been opened, and when last.
    pub(crate) openings: u32,
    pub(crate) opened_at: Time,
    /// The sets of events that each tell of a takeover or an end, since it was last opened.
    pub(crate) closings: Vec<BTreeSet<EventId>>,
    /// Each status that it has had, with its holder.
    pub(crate) history: Vec<(Status, Option<Holder>)>,
    pub(crate) refuses_until: Time,
    pub(super) notices_take: Duration,
    pub(super) clock_millis: i64,
    revised_at: Time,
    /// The date of its last answer to Tregua's take, and that take's revision.
    last_take: Option<(Time, EventId)>,
}

impl Node {
    pub(super) fn new(order: Order) -> Node {
        Node {
            order: Order { payment_method: "CBU zqorder".into(), ..order },
            status: Status::Released,
            holder: None,
            openings: 0,
            opened_at: Time::default(),
            closings: Vec::new(),
            history: Vec::new(),
            refuses_until: Time::default(),
            notices_take: Duration::from_millis(500),
            clock_millis: 0,
            revised_at: Time::default(),
            last_take: None,
        }
    }

    fn date(&self, now: Time) -> Time {
        dated(skewed(now, self.clock_millis))
    }
}

impl Sim {
    pub(super) fn open_dispute(&mut self) {
        if !self.node.status.is_ended() {
            return;
        }
        self.note("the node opens the dispute");
        let node = &mut self.node;
        (node.openings, node.opened_at) = (node.openings + 1, self.now);
        node.closings.clear();
        self.revise(Status::Initiated, None);
        self.expect_an_alert();
    }

    pub(super) fn answer_take(&mut self, request: RequestId, date: Time) {
        let (at, event, request) = (self.node.date(self.now), self.event_id(), Some(request));
        if self.down_for(&[Part::Node]).is_some() || at.since(date) > NODE_REQUEST_LIFE {
            return;
        }
        let node = &self.node;
        let is_closed = node.status.is_ended() || node.holder == Some(Holder::Human);
        if is_closed || self.now < node.refuses_until {
            if !self.log.last().is_some_and(|line| line.ends_with(REFUSES)) {
                self.note(REFUSES);
            }
            return self.post(Input::TakeRefused {
                event,
                request,
                reason: "invalid_pubkey".into(),
            });
        }
        // An app that hears of a take before it hears of the dispute shows no text box.
        if self.now >= node.opened_at + node.notices_take {
            if node.holder.is_some() && !self.traders.buyer.has_text_box {
                self.reach("a take gave an app its text box");
            }
            (self.traders.buyer.has_text_box, self.traders.seller.has_text_box) = (true, true);
        }
        self.note("the node gives Tregua the dispute");
        let order = Box::new(self.node.order.clone());
        self.post(Input::TakeAnswered { event, request, at, order });
        self.node.last_take = Some((at, self.revise(Status::InProgress, Some(Holder::Tregua))));
    }

    pub(super) fn solver_takes(&mut self) {
        if !self.node.status.is_ended() && self.node.holder != Some(Holder::Human) {
            let event = self.revise(Status::InProgress, Some(Holder::Human));
            // So soon after Tregua's take, it looks like that take's revision until both are seen.
            let node = &mut self.node;
            let twin = node.last_take.filter(|&(at, _)| node.revised_at <= at + secs(1));
            node.closings.push(twin.map(|(_, own)| own).into_iter().chain([event]).collect());
            self.cue(Cue::Closed);
        }
    }

    pub(super) fn end_dispute(&mut self, status: Status) {
        if self.node.status.is_ended() {
            return;
        }
        let by_the_parties = matches!(status, Status::Released | Status::CooperativelyCanceled);
        if by_the_parties && self.node.holder == Some(Holder::Tregua) {
            let (event, at) = (self.event_id(), self.node.date(self.now));
            self.node.closings.push([event].into());
            self.post(Input::Ended { event, status, at });
        }
        let event = self.revise(status, self.node.holder);
        self.node.closings.push([event].into());
        self.cue(Cue::Closed);
    }

    /// Each revision is dated at least a second after the last, and so may lie in the future.
    fn revise(&mut self, status: Status, holder: Option<Holder>) -> EventId {
        let (event, node) = (self.event_id(), &mut self.node);
        (node.status, node.holder) = (status, holder);
        node.history.push((status, holder));
        node.revised_at = node.date(self.now + REVISION_LAG).max(node.revised_at + secs(1));
        let (at, opened_at, initiator) = (node.revised_at, node.date(node.opened_at), Some(Buyer));
        self.post(Input::Revision(Revision {
            event,
            status,
            at,
            opened_at,
            initiator,
            backlog: false,
        }));
        event
    }
}

//! All that is known of one dispute. This is the stored form: a new field needs a default.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::stored::{Delivery, FileOutcome, Message, Proof, Session, Watch, Writing};
use crate::values::{
    ABANDON_AFTER, ASSUMED_ESCROW, DeliveryId, DisputeId, HEARD_AFTER_CLOSE, Holder, Lifecycle,
    Line, MessageId, Order, Party, PubKey, RENEWAL_WAIT, Status, Time, TurnId,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub id: DisputeId,
    /// The time of the latest step. It moves forward, unless the clock itself goes back.
    pub clock: Time,
    /// How far the clock had got before it went back, until it is there again. Each step adds a
    /// millisecond, so that it can still order the case's watches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock_reached: Option<Time>,
    pub lifecycle: Lifecycle,
    pub holder: Option<Holder>,
    pub status: Status,
    pub initiator: Option<Party>,
    /// When the dispute was opened, on the node's clock.
    pub opened_at: Time,
    /// When we first saw it, or saw it reopened.
    pub seen_at: Time,
    /// The date of the newest revision. Absent until the first, and such a case is not stored.
    pub revised_at: Option<Time>,
    /// The date of the revision that opened or reopened it.
    pub initiated_at: Time,
    /// The solvers were told of it, so they are told how it ends.
    pub alerted: bool,
    /// When to remind the solvers next that nobody has taken it.
    pub chase_at: Option<Time>,
    /// The latest session, live or not.
    pub session: Option<Session>,
    /// Messages that no relay has accepted yet, oldest first.
    pub deliveries: Vec<Delivery>,
    /// Cancelled party messages that had been sealed: an attempt under way may still land.
    pub withdrawn: Vec<Delivery>,
    /// The date of the last event sealed for each recipient.
    pub last_dated: BTreeMap<PubKey, Time>,
    pub last_delivery: DeliveryId,
    pub last_turn: TurnId,
    pub model_calls: u32,
    #[serde(default)]
    pub writing: Writing,
    /// The solvers know that a message about it could not be handled.
    #[serde(default)]
    pub fault_announced: bool,
    /// When it was resolved. If absent from a resolved case, at its latest step.
    pub resolved_at: Option<Time>,
    /// When the parties' words were deleted, unless it has been reopened since.
    pub erased_at: Option<Time>,
    /// The last message that was deleted. No number is used twice.
    #[serde(default)]
    pub erased_to: MessageId,
    /// What became of each attachment. One that is not here is still being fetched.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<MessageId, FileOutcome>,
    #[serde(default, skip_serializing_if = "Proof::is_empty")]
    pub proof: Proof,
    /// It only grows until it is erased, and is stored apart, a row a message.
    #[serde(skip)]
    pub transcript: Vec<Message>,
}

impl Case {
    /// A case of which no revision has been seen yet.
    pub fn new(id: DisputeId) -> Case {
        Case {
            id,
            clock: Time::default(),
            clock_reached: None,
            lifecycle: Lifecycle::New,
            holder: None,
            status: Status::Initiated,
            initiator: None,
            opened_at: Time::default(),
            seen_at: Time::default(),
            revised_at: None,
            initiated_at: Time::default(),
            alerted: false,
            chase_at: None,
            session: None,
            deliveries: Vec::new(),
            withdrawn: Vec::new(),
            last_dated: BTreeMap::new(),
            last_delivery: DeliveryId::default(),
            last_turn: TurnId::default(),
            model_calls: 0,
            writing: Writing::default(),
            fault_announced: false,
            resolved_at: None,
            erased_at: None,
            erased_to: MessageId::default(),
            files: BTreeMap::new(),
            proof: Proof::default(),
            transcript: Vec::new(),
        }
    }

    pub fn is_known(&self) -> bool {
        self.revised_at.is_some()
    }

    pub fn live_session(&self) -> Option<&Session> {
        self.session.as_ref().filter(|session| session.state.is_live())
    }

    pub fn order(&self) -> Option<&Order> {
        self.session.as_ref()?.order.as_ref()
    }

    /// The node's estimate where there is one; else the latest that a usual escrow would last.
    pub fn escrow_lapses_at(&self) -> Time {
        let estimate = self.order().and_then(|order| order.escrow_ends_at);
        estimate.unwrap_or(self.opened_at.min(self.seen_at) + ASSUMED_ESCROW)
    }

    /// When the retention period starts, if the case is at rest and not yet erased. A solver who
    /// holds an unresolved dispute has as long as one who is chased.
    pub fn retained_since(&self) -> Option<Time> {
        let is_at_rest = self.live_session().is_none()
            && self.chase_at.is_none()
            && self.deliveries.is_empty()
            && self.writing.drafts.is_empty();
        let closed_at = self.resolution().unwrap_or_else(|| self.abandoned_at());
        (is_at_rest && self.erased_at.is_none()).then_some(closed_at)
    }

    /// Whether its latest step erased it, so that its stored messages and files must go too.
    pub fn is_just_erased(&self) -> bool {
        self.erased_at == Some(self.clock)
    }

    /// What ingest should follow for this case.
    pub fn watch(&self) -> Watch {
        let heard_until = self.session.as_ref().and_then(|session| session.heard_until);
        let order = self.order().filter(|_| self.live_session().is_some() || heard_until.is_some());
        // Of two disputes with one trade key, ingest gives the channel to the later watch.
        let as_of = heard_until.map_or(self.clock, |until| until - HEARD_AFTER_CLOSE);
        Watch {
            dispute: self.id,
            trade_keys: order.map(|order| order.trade_keys),
            as_of: as_of.max(self.clock_reached.unwrap_or_default()),
        }
    }

    /// The questions that have reached `party` in the latest session, the last first.
    pub(crate) fn questions_to(&self, party: Party) -> Vec<&Message> {
        let mut questions = self.conversation();
        questions.retain(|message| message.party == party && message.question().is_some());
        questions.reverse();
        questions
    }

    pub(crate) fn resolution(&self) -> Option<Time> {
        (self.lifecycle == Lifecycle::Resolved).then(|| self.resolved_at.unwrap_or(self.clock))
    }

    pub(crate) fn abandoned_at(&self) -> Time {
        self.escrow_lapses_at().max(self.seen_at) + ABANDON_AFTER
    }

    pub(crate) fn last_message(&self) -> MessageId {
        self.transcript.last().map_or(self.erased_to, |message| message.id)
    }

    /// Until when `delivery` must wait, if it must: for a cancelled message of its channel that may
    /// still land, and as a reminder, for the take that gives its reader a text box.
    pub(crate) fn held_back_until(&self, delivery: &Delivery) -> Option<Time> {
        let ahead = self.withdrawn.iter().filter(|ahead| ahead.to.key() == delivery.to.key());
        let awaits_take = delivery.lines().contains(&Line::Reminder)
            && self.live_session().is_some_and(|session| session.take.is_renewing());
        let take = awaits_take.then(|| delivery.queued_at + RENEWAL_WAIT);
        let ends = ahead.filter_map(|ahead| ahead.under_way_until).chain(take);
        ends.max().filter(|&until| until > self.clock)
    }

    /// Whether the party on whose word the invitation rests has written more, which may take it back.
    pub(crate) fn invitation_is_stale(&self) -> bool {
        self.stage().invitation().is_some_and(|it| self.unread(it.path.party()).next().is_some())
    }

    /// Whether a question to `party` is being drafted, or is still on its way to a relay.
    pub(crate) fn is_asking(&self, party: Party) -> bool {
        self.deliveries.iter().any(|delivery| delivery.asks_of(party))
            || self.writing.drafts.iter().any(|draft| draft.document.asks_of() == Some(party))
    }

    /// What `party` wrote that no turn has read.
    pub fn unread(&self, party: Party) -> impl Iterator<Item = &Message> {
        let read_to = self.session.as_ref().map(|session| session.sides[party].read_to);
        self.arrivals(party).filter(move |message| Some(message.id) > read_to)
    }
}

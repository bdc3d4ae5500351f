//! One of Serbero's disputes, as the case that Tregua would have had.

mod facts;
mod owed;
mod session;
mod transcript;

use std::time::Duration;

use tregua_domain::audit::Audit;
use tregua_domain::case::{Phase, Seen, Session, Take};
use tregua_domain::facts::Thresholds;
use tregua_domain::rules::{ABANDON_AFTER, ASSUMED_ESCROW};
use tregua_domain::{Case, Holder, Lifecycle, Party, RequestId, Rules, SessionState, Status, Time};

use crate::record::{self, Record, State};

/// How soon after its alert Serbero has taken a dispute, if it takes it at all.
const TAKES_WITHIN: Duration = Duration::from_mins(1);

/// How far ahead the node may date the revision that a take causes.
const REVISION_LEAD: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub struct Imported {
    pub case: Case,
    /// It leads each session to its state by legal moves.
    pub audit: Vec<Audit>,
}

struct Conversion<'a> {
    record: &'a Record,
    rules: &'a Rules,
    thresholds: &'a Thresholds,
    now: Time,
    case: Case,
    audit: Vec<Audit>,
}

impl Record {
    /// `thresholds` decide which of the judge's stored answers count. What Serbero left unsent is
    /// in the case's deliveries, and goes out at its next step.
    pub fn convert(&self, rules: &Rules, thresholds: &Thresholds, now: Time) -> Imported {
        let audit = vec![Audit::Detected { status: self.status }];
        let mut conversion =
            Conversion { record: self, rules, thresholds, now, case: self.bare_case(), audit };
        conversion.run();
        Imported { case: conversion.case, audit: conversion.audit }
    }

    fn bare_case(&self) -> Case {
        let mut case = Case::new(self.id);
        case.clock = self.updated_at;
        case.status = self.status;
        case.initiator = self.initiator;
        case.seen_at = self.first_seen_at;
        case.revised_at = Some(self.status_at);
        // Serbero keeps only the newest revision's date.
        case.initiated_at = match self.status {
            Status::Initiated => self.status_at,
            _ => self.first_seen_at.min(self.status_at - Duration::from_secs(1)),
        };
        case.opened_at = case.initiated_at.min(self.first_seen_at);
        case.last_dated = self.events.iter().filter_map(|it| Some((it.told()?, it.at))).collect();
        case.alerted = !case.last_dated.is_empty();
        case
    }

    /// Serbero gives up a session when its own take's revision is dated after the session began.
    fn mistook_its_own_take(&self, session: &record::Session) -> bool {
        let takes = self.events("status_changed").filter(|it| it.text("to") == "in-progress");
        self.status == Status::InProgress
            && self.status_at <= session.opened_at + REVISION_LEAD
            && takes.count() == 1
    }

    /// Serbero stores nothing of a take until it has the node's answer and the order.
    fn may_hide_a_take(&self) -> bool {
        let prompt = |alert| self.status_at <= alert + TAKES_WITHIN;
        self.session.is_none()
            && (self.latest("mediation_failed").is_some()
                || self.last_notified_at.is_some() && prompt(self.first_seen_at))
    }
}

impl Conversion<'_> {
    fn run(&mut self) {
        let record = self.record;
        let is_stale = self.now >= record.first_seen_at + ASSUMED_ESCROW + ABANDON_AFTER;
        let is_current = !record.status.is_ended() && !is_stale;
        if let Some(stored) = &record.session {
            self.restore(stored);
            let is_ours = match stored.state {
                State::Superseded => record.mistook_its_own_take(stored),
                _ => true,
            };
            self.taken(if is_ours { Holder::Tregua } else { Holder::Human });
            if is_current && is_ours && stored.state != State::Closed {
                return self.resume(stored);
            }
            self.move_to(SessionState::Closed);
        }

        match record.status {
            Status::Initiated if is_current => self.open(),
            Status::Initiated => self.audit.push(Audit::Abandoned),
            Status::InProgress if is_current && self.rules.mediate && record.may_hide_a_take() => {
                self.open()
            }
            Status::InProgress if self.case.holder.is_none() => self.taken(Holder::Human),
            Status::InProgress => {}
            status => {
                self.case.lifecycle = Lifecycle::Resolved;
                self.audit.push(Audit::Resolved { status });
            }
        }
    }

    /// A session goes on from where it stood.
    fn resume(&mut self, stored: &record::Session) {
        let (record, now) = (self.record, self.now);
        self.case.clock = self.case.clock.max(now);
        for party in Party::BOTH {
            let last = stored.sent(party).map(|message| message.written_at).max();
            self.case.last_dated.extend(last.map(|at| (stored.trade_keys[party], at)));
        }
        if let Some(Session { take, handoff, .. }) = &mut self.case.session {
            if record.status == Status::InProgress {
                (take.phase, take.deadline) = (Phase::Held, None);
                take.inherited_to = Some(record.status_at);
            } else {
                // Serbero never saw its take's revision, so the next one may be anyone's.
                take.inherited_to = Some(stored.opened_at);
                doubt(take, now);
            }
            self.case.chase_at = handoff.map(|handoff| handoff.at + self.rules.renotify_after);
        }
        self.finish_telling_the_parties(stored);
        self.finish_telling_the_solvers();
        self.bound_the_wait();
    }

    /// Nobody is known to hold the dispute.
    fn open(&mut self) {
        let (record, now) = (self.record, self.now);
        self.case.clock = self.case.clock.max(now);
        self.case.holder = None;
        self.case.lifecycle = if self.case.alerted { Lifecycle::Notified } else { Lifecycle::New };
        self.case.chase_at =
            Some(record.last_notified_at.unwrap_or(now) + self.rules.renotify_after);
        self.alert_the_untold();
        if !self.rules.mediate {
            return;
        }
        let number = self.case.session.as_ref().map_or(1, |earlier| earlier.number + 1);
        let mut session = Session::new(number, now);
        doubt(&mut session.take, now);
        session.take.failure_announced = record.latest("opening_notice_sent").is_some();
        if record.status == Status::InProgress {
            session.take.revisions.push(Seen { at: record.status_at, backlog: true });
        }
        self.case.session = Some(session);
        self.audit.push(Audit::SessionOpened { session: number });
    }

    fn taken(&mut self, by: Holder) {
        (self.case.lifecycle, self.case.holder) = (Lifecycle::Taken, Some(by));
        self.audit.push(Audit::Taken { by });
    }

    fn move_to(&mut self, to: SessionState) {
        let Some(session) = &mut self.case.session else { return };
        let from = std::mem::replace(&mut session.state, to);
        self.audit.push(Audit::Transition { session: session.number, from, to });
    }
}

/// Counts a take that Serbero may have sent, so that the node is asked before anyone is believed
/// to have taken over.
fn doubt(take: &mut Take, now: Time) {
    take.unanswered.push(RequestId(0));
    (take.phase, take.deadline) = (Phase::Resting, Some(now));
}

//! A dispute in one line.

use serde::Serialize;
use tregua_domain::rules::ESCROW_MARGIN;
use tregua_domain::time::spoken;
use tregua_domain::{Case, DisputeId, Reason, SessionState, Status, Time};
use tregua_store::views::Responsibility;

use crate::{rfc3339, sentence};

#[derive(Debug, Serialize)]
pub struct Row {
    pub id: DisputeId,
    pub standing: Responsibility,
    pub needs_a_person: bool,
    /// On the node.
    pub status: Status,
    pub session_state: Option<SessionState>,
    pub handoff_reason: Option<Reason>,
    /// Such as `25000 ARS`.
    pub amount: Option<String>,
    #[serde(serialize_with = "rfc3339")]
    pub opened_at: Time,
    /// An estimate. Absent once the dispute has ended.
    pub escrow_secs_left: Option<u64>,
    /// The node has not said when the escrow ends, so the estimate is the most that is likely.
    pub escrow_is_assumed: bool,
    #[serde(skip)]
    now: Time,
    #[serde(skip)]
    handed_off_at: Option<Time>,
}

impl Row {
    pub fn of(case: &Case, standing: Responsibility, now: Time) -> Row {
        let handoff = case.stage().handoff();
        let left = case.escrow_lapses_at().since(now).as_secs();
        Row {
            id: case.id,
            standing,
            needs_a_person: standing.needs_a_person(),
            status: case.status,
            session_state: case.session.as_ref().map(|session| session.state),
            handoff_reason: handoff.map(|handoff| handoff.reason),
            amount: case.order().map(|order| order.fiat()),
            opened_at: case.opened_at,
            escrow_secs_left: (standing != Responsibility::Ended).then_some(left),
            escrow_is_assumed: case.order().and_then(|order| order.escrow_ends_at).is_none(),
            now,
            handed_off_at: handoff.map(|handoff| handoff.at),
        }
    }

    pub fn all(cases: &[(Case, Responsibility)], now: Time) -> Vec<Row> {
        cases.iter().map(|(case, standing)| Row::of(case, *standing, now)).collect()
    }

    pub fn short_id(&self) -> String {
        self.id.to_string().chars().take(8).collect()
    }

    pub fn headline(&self) -> &'static str {
        match self.standing {
            Responsibility::Untaken | Responsibility::HandedOff => "Needs a person",
            Responsibility::Mediating | Responsibility::Invited => "With Tregua",
            Responsibility::WithSolver => "With a solver",
            Responsibility::Ended => "Ended",
        }
    }

    pub fn detail(&self) -> String {
        let reason = self.handoff_reason.map(sentence);
        match self.standing {
            Responsibility::Untaken => "Nobody has taken it".into(),
            Responsibility::HandedOff => {
                let waited = spoken(self.now.since(self.handed_off_at.unwrap_or(self.now)));
                format!("{}, waiting {waited}", reason.unwrap_or_default())
            }
            Responsibility::Mediating => "Asking the parties".into(),
            Responsibility::Invited => "Invited to settle it".into(),
            Responsibility::WithSolver => reason.unwrap_or_else(|| "Taken with no handoff".into()),
            Responsibility::Ended => ending(self.status).into(),
        }
    }

    pub fn escrow(&self) -> Option<String> {
        let left = spoken(std::time::Duration::from_secs(self.escrow_secs_left?));
        Some(match self.escrow_secs_left? {
            0 => "probably lapsed".into(),
            _ if self.escrow_is_assumed => format!("up to {left}"),
            _ => left,
        })
    }

    pub fn age(&self) -> String {
        spoken(self.now.since(self.opened_at))
    }

    pub fn is_urgent(&self) -> bool {
        self.escrow_secs_left.is_some_and(|left| left < ESCROW_MARGIN.as_secs())
    }

    /// A class of the style sheet.
    pub fn tone(&self) -> &'static str {
        match self.standing {
            Responsibility::Untaken | Responsibility::HandedOff => "alert",
            Responsibility::Mediating | Responsibility::Invited => "calm",
            Responsibility::WithSolver | Responsibility::Ended => "plain",
        }
    }
}

pub(crate) fn ending(status: Status) -> &'static str {
    match status {
        Status::Released => "The seller released",
        Status::CooperativelyCanceled => "The parties cancelled",
        Status::Settled => "A solver paid the buyer",
        Status::SellerRefunded => "A solver refunded the seller",
        Status::Initiated | Status::InProgress => "Still open",
    }
}

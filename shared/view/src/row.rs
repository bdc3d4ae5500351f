//! A dispute in one line.

use serde::Serialize;
use tregua_domain::rules::ESCROW_MARGIN;
use tregua_domain::time::spoken;
use tregua_domain::{Case, DisputeId, Reason, SessionState, Status, Time, say};
use tregua_store::views::Responsibility;

use crate::{Wording, rfc3339};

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
    #[serde(skip)]
    wording: Wording,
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
            wording: Wording::default(),
        }
    }

    /// The same row, whose methods answer in another language.
    pub fn worded(self, wording: Wording) -> Row {
        Row { wording, ..self }
    }

    pub fn all(cases: &[(Case, Responsibility)], now: Time) -> Vec<Row> {
        cases.iter().map(|(case, standing)| Row::of(case, *standing, now)).collect()
    }

    pub fn short_id(&self) -> String {
        self.id.to_string().chars().take(8).collect()
    }

    pub fn headline(&self) -> &'static str {
        self.wording.get(match self.standing {
            Responsibility::Untaken | Responsibility::HandedOff => "needs_a_person",
            Responsibility::Mediating | Responsibility::Invited => "with_tregua",
            Responsibility::WithSolver => "with_a_solver",
            Responsibility::Ended => "ended",
        })
    }

    pub fn detail(&self) -> String {
        let wording = self.wording;
        let reason = self.handoff_reason.map(|reason| wording.reason(reason));
        match self.standing {
            Responsibility::Untaken => wording.get("untaken").into(),
            Responsibility::HandedOff => {
                let waited = spoken(self.now.since(self.handed_off_at.unwrap_or(self.now)));
                say!(wording, "waiting", reason = reason.unwrap_or_default(), waited = waited)
            }
            Responsibility::Mediating => wording.get("mediating").into(),
            Responsibility::Invited => wording.get("invited").into(),
            Responsibility::WithSolver => reason.unwrap_or_else(|| say!(wording, "no_handoff")),
            Responsibility::Ended => ending(self.status, wording).into(),
        }
    }

    pub fn escrow(&self) -> Option<String> {
        let left = spoken(std::time::Duration::from_secs(self.escrow_secs_left?));
        Some(match self.escrow_secs_left? {
            0 => self.wording.get("probably_lapsed").into(),
            _ if self.escrow_is_assumed => say!(self.wording, "up_to", left = left),
            _ => left,
        })
    }

    /// Such as `12 min ago`.
    pub fn opened_ago(&self) -> String {
        self.wording.ago(&self.opened_at, &self.now)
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

pub(crate) fn ending(status: Status, wording: Wording) -> &'static str {
    if status.is_ended() { wording.named("ending", status) } else { wording.get("still_open") }
}

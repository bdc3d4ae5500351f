//! Figures about the disputes that were opened in a period.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use tregua_domain::{Reason, Status, Time};

use super::Views;
use crate::StoreError;

/// Waits are counted under each of these, and over the last.
pub const WAIT_BOUNDS: [Duration; 5] = [
    Duration::from_mins(1),
    Duration::from_mins(10),
    Duration::from_mins(30),
    Duration::from_hours(2),
    Duration::from_hours(8),
];

#[derive(Debug)]
pub struct Figures {
    pub tallies: Vec<Tally>,
    pub waits: Vec<Waited>,
}

/// How many disputes are alike in these ways.
#[derive(Debug, Deserialize)]
pub struct Tally {
    pub status: Status,
    /// Tregua got to ask the parties.
    pub mediated: bool,
    pub held_by_human: bool,
    pub handoff: Option<Reason>,
    pub count: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wait {
    OpeningToGreeting,
    OpeningToHandoff,
    HandoffToSolver,
    OpeningToEnd,
}

/// The waits of one kind that are over.
#[derive(Debug, Deserialize)]
pub struct Waited {
    pub wait: Wait,
    pub median_ms: u64,
    pub p90_ms: u64,
    /// See [`WAIT_BOUNDS`].
    pub buckets: [u64; WAIT_BOUNDS.len() + 1],
}

impl Views {
    pub async fn figures(&self, since: Time) -> Result<Figures, StoreError> {
        let bounds = WAIT_BOUNDS.map(|bound| (Time::default() + bound).millis());
        let (Json(tallies), Json(waits)) = sqlx::query_as(include_str!("report.sql"))
            .bind(since.utc())
            .bind(bounds)
            .fetch_one(&self.pool.patient())
            .await?;
        Ok(Figures { tallies, waits })
    }
}

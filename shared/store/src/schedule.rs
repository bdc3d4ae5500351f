//! Wake times.

use std::time::Duration;

use tregua_domain::DisputeId;
use uuid::Uuid;

use crate::cases::FORMAT;
use crate::{Store, StoreError};

/// How long a replica has to wake a case before any other may.
const LEASE: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub struct Due {
    pub cases: Vec<DisputeId>,
    /// Until the next wake time of any other case.
    pub next_in: Option<Duration>,
}

impl Store {
    /// Leases up to `limit` cases whose wake time has come. The step that wakes one sets its next.
    /// A case of a newer format is left to a newer replica.
    pub async fn claim_due(&self, limit: u16) -> Result<Due, StoreError> {
        // Not `now() + $2`, by which the trigger `timer_needs_newer` knows a replica of 0.1.0.
        let (cases, next_in): (Vec<Uuid>, Option<f64>) = sqlx::query_as(
            "WITH claimed AS (
                 UPDATE disputes SET wake_at = clock_timestamp() + $2
                 WHERE id IN (SELECT id FROM disputes WHERE wake_at <= now() AND case_format(state) <= $3
                              ORDER BY wake_at LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED)
                 RETURNING id)
             SELECT ARRAY (SELECT id FROM claimed),
                    (SELECT extract(epoch FROM min(wake_at) - now())::float8 FROM disputes WHERE wake_at > now())",
        )
        .bind(i64::from(limit))
        .bind(LEASE)
        .bind(FORMAT)
        .fetch_one(&self.pool)
        .await?;
        let next_in = next_in.and_then(|secs| Duration::try_from_secs_f64(secs).ok());
        Ok(Due { cases: cases.into_iter().map(DisputeId).collect(), next_in })
    }

    /// Makes every case that has a wake time due now.
    pub async fn wake_all(&self) -> Result<(), StoreError> {
        // Locked in the order of `save.sql`, so that the two cannot deadlock.
        sqlx::query(
            "UPDATE disputes SET wake_at = now()
             WHERE id IN (SELECT id FROM disputes WHERE wake_at > now() ORDER BY id FOR NO KEY UPDATE)",
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}

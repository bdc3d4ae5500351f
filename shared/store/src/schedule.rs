//! Wake times.

use std::time::Duration;

use sqlx::types::Json;
use tregua_domain::timings::CLOCK_SLACK;
use tregua_domain::{DisputeId, PubKey, Time};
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
    /// A case of a newer format is left to a newer replica, and a stuck case is left alone.
    pub async fn claim_due(&self, limit: u16) -> Result<Due, StoreError> {
        // Not `now() + $2`, by which the trigger `timer_needs_newer` knows a replica of 0.1.0.
        let (cases, next_in): (Vec<Uuid>, Option<f64>) = sqlx::query_as(
            "WITH claimed AS (
                 UPDATE disputes SET wake_at = clock_timestamp() + $2
                 WHERE id IN (SELECT id FROM disputes WHERE wake_at <= now() AND case_format(state) <= $3
                                AND NOT EXISTS (SELECT FROM stuck_cases WHERE dispute_id = id)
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

    /// Returns how far the server's clock has gone back since any replica last looked, or since it
    /// showed `latest`. Every lease and retry then goes back with it, and every waiting case is due.
    pub async fn follow_the_clock(&self, latest: Time) -> Result<Option<Duration>, StoreError> {
        // This alone runs every second. It renews the stored time only now and then, to spare an idle disk.
        let has_gone_back = sqlx::query_scalar::<_, bool>(
            "WITH noted AS (UPDATE clock SET seen_at = now() WHERE seen_at < now() - interval '10 seconds')
             SELECT greatest(max(seen_at), $1) > clock_timestamp() + $2 FROM clock",
        );
        if !has_gone_back.bind(latest.utc()).bind(CLOCK_SLACK).fetch_one(&self.pool).await? {
            return Ok(None);
        }
        let follow = sqlx::query_scalar(include_str!("follow_the_clock.sql"));
        let follow = follow.bind(latest.utc()).bind(CLOCK_SLACK);
        let lead: Option<f64> = follow.fetch_optional(&self.pool).await?;
        Ok(lead.and_then(|secs| Duration::try_from_secs_f64(secs).ok()))
    }

    /// Makes the cases due now that have a message queued for a solver who is not among `solvers`.
    pub async fn wake_for_other_solvers(&self, solvers: &[PubKey]) -> Result<(), StoreError> {
        let wake = sqlx::query(
            r#"UPDATE disputes SET wake_at = now()
             WHERE id IN (SELECT id FROM disputes
                          WHERE wake_at > now()
                            AND NOT jsonb_path_query_array(state, '$.deliveries[*].to ? (@.role == "solver").key') <@ $1
                          FOR NO KEY UPDATE SKIP LOCKED)"#,
        );
        wake.bind(Json(solvers)).execute(&self.pool).await?;
        Ok(())
    }

    /// Makes every case that has a wake time due now. One whose row stays locked keeps its own.
    pub async fn wake_all(&self) -> Result<(), StoreError> {
        let mut locked: Option<Vec<Uuid>> = None;
        // A lock is usually another replica's commit, which is soon over.
        for _ in 0..10 {
            let missed = sqlx::query_scalar(
                "WITH waiting AS (SELECT id FROM disputes WHERE wake_at > now() AND ($1::uuid[] IS NULL OR id = ANY ($1))),
                 woken AS (
                     UPDATE disputes SET wake_at = now()
                     WHERE id IN (SELECT id FROM disputes WHERE id IN (TABLE waiting) AND wake_at > now()
                                  FOR NO KEY UPDATE SKIP LOCKED)
                     RETURNING id)
                 TABLE waiting EXCEPT TABLE woken",
            );
            let missed: Vec<Uuid> = missed.bind(locked).fetch_all(&self.pool).await?;
            if missed.is_empty() {
                break;
            }
            locked = Some(missed);
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    }
}

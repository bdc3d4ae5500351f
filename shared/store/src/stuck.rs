//! Cases that cannot be stepped while others can: one cannot be read, say, or its row is locked.
//!
//! A stuck case has no timers. Session tries it ever more rarely, and tells the solvers.

use std::time::Duration;

use tregua_domain::DisputeId;
use tregua_domain::alert::AlertSubject;
use uuid::Uuid;

use crate::{Store, StoreError};

/// The pause between attempts is a quarter of the time for which the case has been stuck, within these.
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);

/// How long a replica has to tell the solvers before any other may.
const LEASE: Duration = Duration::from_secs(30);

/// The first reminder comes after this long, and each later one after twice the wait so far.
const FIRST_REMINDER: Duration = Duration::from_mins(15);

#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct StuckCase {
    pub dispute: DisputeId,
    /// The solvers have been asked to take it.
    pub is_told: bool,
}

impl Store {
    /// Those of `ids` whose row another transaction has locked. It waits for none.
    pub async fn locked(&self, ids: &[DisputeId]) -> Result<Vec<DisputeId>, StoreError> {
        let locked = sqlx::query_scalar(
            "WITH free AS (SELECT id FROM disputes WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED)
             SELECT id FROM disputes WHERE id = ANY ($1) EXCEPT TABLE free",
        );
        let ids: Vec<Uuid> = ids.iter().map(|id| id.0).collect();
        Ok(locked.bind(ids).fetch_all(&self.pool).await?.into_iter().map(DisputeId).collect())
    }

    /// The solvers are to be told if the case is still stuck after `patience`.
    pub async fn mark_stuck(
        &self,
        dispute: DisputeId,
        cause: &str,
        patience: Duration,
    ) -> Result<(), StoreError> {
        let marked = sqlx::query(
            "INSERT INTO stuck_cases (dispute_id, cause, retry_at, tell_at) VALUES ($1, $2, now() + $3, now() + $4)
             ON CONFLICT (dispute_id) DO UPDATE SET cause = $2",
        );
        let marked = marked.bind(dispute.0).bind(cause).bind(SHORTEST_PAUSE).bind(patience);
        marked.execute(&self.pool).await?;
        Ok(())
    }

    /// Leases up to `limit` cases that are due to be tried again.
    pub async fn claim_stuck(&self, limit: u16) -> Result<Vec<StuckCase>, StoreError> {
        let claimed = sqlx::query_as(
            "UPDATE stuck_cases SET retry_at = now() + least(greatest((now() - since) / 4, $2), $3)
             WHERE dispute_id IN (SELECT dispute_id FROM stuck_cases WHERE retry_at <= now()
                                  ORDER BY retry_at LIMIT $1 FOR UPDATE SKIP LOCKED)
             RETURNING dispute_id, is_told OR is_alerted",
        );
        let claimed = claimed.bind(i64::from(limit)).bind(SHORTEST_PAUSE).bind(LONGEST_PAUSE);
        let case = |(id, is_told)| StuckCase { dispute: DisputeId(id), is_told };
        Ok(claimed.fetch_all(&self.pool).await?.into_iter().map(case).collect())
    }

    /// Whether the caller is to tell the solvers, and then to call [`Store::stuck_told`]. Nobody is
    /// told of a dispute that has ended or is with a solver, and nobody reminded once it has lapsed.
    pub async fn claim_stuck_notice(&self, dispute: DisputeId) -> Result<bool, StoreError> {
        let claimed = sqlx::query(
            "UPDATE stuck_cases SET tell_at = now() + $2
             WHERE dispute_id = $1 AND tell_at <= now()
               AND NOT EXISTS (SELECT FROM disputes WHERE id = $1 AND standing IN ('ended', 'with_solver'))
               AND (NOT is_told OR EXISTS (SELECT FROM disputes
                                           WHERE id = $1 AND lapses_at > extract(epoch FROM now()) * 1000))",
        );
        Ok(claimed.bind(dispute.0).bind(LEASE).execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn stuck_told(&self, dispute: DisputeId) -> Result<(), StoreError> {
        let told = sqlx::query(
            "UPDATE stuck_cases SET is_told = true, is_alerted = false, tell_at = now() + greatest(now() - since, $2)
             WHERE dispute_id = $1",
        );
        told.bind(dispute.0).bind(FIRST_REMINDER).execute(&self.pool).await?;
        Ok(())
    }

    /// Raises a phone alert on each of `channels`, once for each time that the solvers are to be
    /// told. A dispute that was never stored can have none.
    pub async fn alert_stuck(
        &self,
        dispute: DisputeId,
        channels: &[&str],
    ) -> Result<(), StoreError> {
        let raised = sqlx::query(
            "WITH first AS (UPDATE stuck_cases SET is_alerted = true WHERE dispute_id = $1 AND NOT is_alerted RETURNING 1)
             INSERT INTO alerts (channel, dispute_id, subject)
             SELECT unnest($2::text[]), id, $3 FROM disputes, first WHERE id = $1
             ON CONFLICT DO NOTHING",
        );
        let subject: &str = AlertSubject::InternalError.into();
        raised.bind(dispute.0).bind(channels).bind(subject).execute(&self.pool).await?;
        Ok(())
    }

    /// Gives the case its timers back.
    pub async fn clear_stuck(&self, dispute: DisputeId) -> Result<(), StoreError> {
        let cleared = sqlx::query("DELETE FROM stuck_cases WHERE dispute_id = $1");
        cleared.bind(dispute.0).execute(&self.pool).await?;
        Ok(())
    }
}

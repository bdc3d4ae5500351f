//! What the database can show of a stall.

use std::time::Duration;

use tregua_domain::DisputeId;
use uuid::Uuid;

use crate::cases::FORMAT;
use crate::views::if_granted;
use crate::{Change, Store, StoreError};

/// A case that does not move.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Stall {
    pub dispute: DisputeId,
    /// It holds no party text.
    pub cause: String,
    /// Whether a person still has to learn of it.
    pub is_unattended: bool,
}

impl Store {
    /// Fails if a step could not be committed now, whatever its case.
    pub async fn check_writes(&self) -> Result<(), StoreError> {
        // An empty commit needs every right and table lock that a full one does, but no disk.
        self.save_all::<()>(&[] as &[Change<'_, ()>]).await?;
        sqlx::query("UPDATE write_check SET at = now()").execute(&self.pool).await?;
        Ok(())
    }

    /// The case whose timer has been due for longest, if that is over `limit`. Stuck cases and those
    /// of a newer format do not count: their timers are not this replica's to run.
    pub async fn overdue_timer(&self, limit: Duration) -> Result<Option<DisputeId>, StoreError> {
        // The table is named before the function: an old schema lacks both, and `if_granted`
        // excuses only a missing table.
        let overdue = sqlx::query_scalar(
            "SELECT id FROM disputes
             WHERE wake_at < now() - $1
               AND NOT EXISTS (SELECT FROM stuck_cases WHERE dispute_id = id)
               AND case_format(state) <= $2
             ORDER BY wake_at LIMIT 1",
        );
        Ok(if_granted(overdue.bind(limit).bind(FORMAT).fetch_optional(&self.pool).await)?
            .map(DisputeId))
    }

    /// The cases that cannot be stepped, the oldest first.
    pub async fn stuck_cases(&self) -> Result<Vec<Stall>, StoreError> {
        let stuck = sqlx::query_as(
            "SELECT dispute_id, cause, NOT is_told AND coalesce(standing NOT IN ('ended', 'with_solver'), true)
             FROM stuck_cases LEFT JOIN disputes ON id = dispute_id ORDER BY since",
        );
        let stall = |(id, cause, is_unattended): (Uuid, _, _)| Stall {
            dispute: DisputeId(id),
            cause,
            is_unattended,
        };
        Ok(if_granted(stuck.fetch_all(&self.pool).await)?.into_iter().map(stall).collect())
    }
}

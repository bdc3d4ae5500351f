//! Who opened which dispute and file in the console.

use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::types::Json;
use tregua_domain::{DisputeId, MessageId, PubKey, Time};
use uuid::Uuid;

use crate::views::Views;
use crate::{Store, StoreError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Visit {
    pub at: Time,
    /// Absent for whoever used the shared token.
    pub solver: Option<PubKey>,
    pub dispute: DisputeId,
    /// The message with the file. Absent for the dispute's page.
    pub file: Option<MessageId>,
}

impl Visit {
    pub fn new(
        at: Time,
        solver: Option<PubKey>,
        dispute: DisputeId,
        file: Option<MessageId>,
    ) -> Visit {
        Visit { at, solver, dispute, file }
    }
}

impl Store {
    /// A second visit with the same `id` is a repeat of the first, and is dropped.
    pub async fn record_visit(&self, id: i64, visit: Visit) -> Result<(), StoreError> {
        sqlx::query("INSERT INTO visits VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING")
            .bind(id)
            .bind(visit.at.utc())
            .bind(visit.solver.map(|solver| solver.to_string()))
            .bind(visit.dispute.0)
            .bind(visit.file.map(|message| message.0.cast_signed()))
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Deletes the visits that were made `retention` ago or earlier.
    pub async fn expire_visits(&self, retention: Duration) -> Result<(), StoreError> {
        sqlx::query("DELETE FROM visits WHERE at <= now() - $1 * interval '1 second'")
            .bind(retention.as_secs_f64())
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}

impl Views {
    /// The latest `limit` visits to one dispute or to any, the latest first.
    pub async fn visits(
        &self,
        to: Option<DisputeId>,
        limit: u32,
    ) -> Result<Vec<Visit>, StoreError> {
        type Row = (DateTime<Utc>, Option<Json<PubKey>>, Uuid, Option<i32>);
        let rows: Vec<Row> = sqlx::query_as(
            "SELECT at, to_jsonb(solver), dispute_id, message_id FROM visits
             WHERE $1 IS NULL OR dispute_id = $1 ORDER BY at DESC LIMIT $2",
        )
        .bind(to.map(|dispute| dispute.0))
        .bind(i64::from(limit))
        .fetch_all(&self.pool)
        .await?;
        let visit = |(at, solver, dispute, file): Row| Visit {
            at: at.into(),
            solver: solver.map(|Json(solver)| solver),
            dispute: DisputeId(dispute),
            file: file.map(|message| MessageId(message.cast_unsigned())),
        };
        Ok(rows.into_iter().map(visit).collect())
    }
}

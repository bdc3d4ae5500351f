//! Jobs between the commit that made them and the NATS stream that holds them.

use std::time::Duration;

use serde::de::DeserializeOwned;
use sqlx::types::Json;

use crate::{Store, StoreError, readable};

/// How long a replica has to publish a row before any other may.
pub(crate) const LEASE: Duration = Duration::from_secs(5);

impl Store {
    /// Deletes the `published` rows, and leases up to `limit` that someone else failed to publish.
    pub async fn sweep_outbox<M>(
        &self,
        published: &[String],
        limit: u16,
    ) -> Result<Vec<M>, StoreError>
    where
        M: DeserializeOwned + Send + Unpin + 'static,
    {
        let overdue = sqlx::query(
            "WITH done AS (DELETE FROM outbox WHERE id = ANY ($1))
             UPDATE outbox SET due_at = now() + $3
             WHERE id IN (SELECT id FROM outbox WHERE due_at <= now() AND id <> ALL ($1)
                          ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED)
             RETURNING message",
        )
        .bind(published)
        .bind(i64::from(limit))
        .bind(LEASE)
        .fetch_all(&self.pool)
        .await?;
        Ok(readable(overdue).map(|(Json(message),)| message).collect())
    }
}

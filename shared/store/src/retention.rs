//! What has been kept for long enough.

use std::time::Duration;

use tregua_domain::DisputeId;

use crate::{Store, StoreError};

impl Store {
    /// Up to `limit` cases that have been closed for `retention`, in order of id.
    pub async fn expired_cases(
        &self,
        retention: Duration,
        after: DisputeId,
        limit: u16,
    ) -> Result<Vec<DisputeId>, StoreError> {
        let ids = sqlx::query_scalar(
            "SELECT id FROM disputes WHERE retained_since <= now() - $1 * interval '1 second' AND id > $2
             ORDER BY id LIMIT $3",
        );
        let ids = ids.bind(retention.as_secs_f64()).bind(after.0).bind(i64::from(limit));
        Ok(ids.fetch_all(&self.pool).await?.into_iter().map(DisputeId).collect())
    }

    /// Deletes the dead letters that last failed `retention` ago or earlier.
    pub async fn expire_dead_letters(&self, retention: Duration) -> Result<(), StoreError> {
        sqlx::query("DELETE FROM dead_letters WHERE at <= now() - $1 * interval '1 second'")
            .bind(retention.as_secs_f64())
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}

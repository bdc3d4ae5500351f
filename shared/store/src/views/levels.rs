//! What is outstanding right now, for the metrics.

use super::Views;
use crate::StoreError;

#[derive(Debug, sqlx::FromRow)]
pub struct Levels {
    /// Not ended, and the escrow still holds.
    pub open: i64,
    /// Open, and handed off or taken by nobody.
    pub waiting: i64,
    /// Waiting, with under two hours of escrow left.
    pub urgent: i64,
    pub outbox: i64,
    pub dead_letters: i64,
}

impl Views {
    pub async fn levels(&self) -> Result<Levels, StoreError> {
        let levels = sqlx::query_as(
            "SELECT count(*) AS open,
                    count(*) FILTER (WHERE is_waiting) AS waiting,
                    count(*) FILTER (WHERE is_waiting AND left_ms < 2 * 3600 * 1000) AS urgent,
                    (SELECT count(*) FROM outbox) AS outbox,
                    (SELECT count(*) FROM dead_letters) AS dead_letters
             FROM (SELECT standing IN ('handed_off', 'untaken') AS is_waiting,
                          lapses_at - (extract(epoch FROM now()) * 1000)::bigint AS left_ms
                   FROM disputes WHERE standing <> 'ended') AS unended
             WHERE left_ms > 0",
        );
        Ok(levels.fetch_one(&self.pool).await?)
    }
}

//! Messages that wait for a worker of a newer release, or for a case that is stuck.

use std::time::Duration;

use chrono::{DateTime, Utc};
use tregua_domain::{DisputeId, Words};
use uuid::Uuid;

use crate::{Store, StoreError};

/// How long a replica has to queue a message before any other may.
const LEASE: Duration = Duration::from_secs(10);

/// A message's next pause is a quarter of its wait so far, up to this.
const LONGEST_PAUSE: Duration = Duration::from_mins(1);

/// A queued message that has not been parked again within this time counts as handled.
const FORGET_AFTER: Duration = Duration::from_mins(10);

/// A stuck case's messages stay off their queue for this long at most.
pub const PARKED_WHILE_STUCK: Duration = Duration::from_hours(7 * 24);

/// A parked message that is due to go back on its queue.
#[derive(sqlx::FromRow)]
#[non_exhaustive]
pub struct Parked {
    pub dispute_id: Uuid,
    pub subject: String,
    /// It may hold party text.
    pub payload: String,
    id: i64,
    due_at: DateTime<Utc>,
}

impl Store {
    /// Returns how long ago the same message was first parked.
    pub async fn park(
        &self,
        dispute: DisputeId,
        subject: &str,
        payload: &Words,
    ) -> Result<Duration, StoreError> {
        let waited = sqlx::query_scalar(
            "INSERT INTO parked_messages AS parked (dispute_id, subject, payload) VALUES ($1, $2, $3)
             ON CONFLICT (subject, md5(payload))
             DO UPDATE SET is_queued = false, due_at = now() + least((now() - parked.since) / 4, $4)
             RETURNING extract(epoch FROM now() - since)::float8",
        );
        let waited = waited.bind(dispute.0).bind(subject).bind(payload.as_str());
        let waited = waited.bind(LONGEST_PAUSE).fetch_one(&self.pool).await?;
        Ok(Duration::try_from_secs_f64(waited).unwrap_or_default())
    }

    pub async fn unpark(&self, subject: &str, payload: &Words) -> Result<(), StoreError> {
        let unparked = sqlx::query(
            "DELETE FROM parked_messages WHERE (subject, md5(payload)) = ($1, md5($2))",
        );
        unparked.bind(subject).bind(payload.as_str()).execute(&self.pool).await?;
        Ok(())
    }

    /// The payloads that are parked for `dispute` under `subject`, the oldest first.
    pub async fn parked_for(
        &self,
        dispute: DisputeId,
        subject: &str,
    ) -> Result<Vec<Words>, StoreError> {
        let parked = sqlx::query_scalar::<_, String>(
            "SELECT payload FROM parked_messages WHERE (dispute_id, subject) = ($1, $2) AND NOT is_queued ORDER BY id",
        );
        let parked = parked.bind(dispute.0).bind(subject).fetch_all(&self.pool).await?;
        Ok(parked.into_iter().map(Words::from).collect())
    }

    /// Leases up to `limit` messages that are due, oldest first, and forgets those that were handled.
    pub async fn claim_parked(&self, limit: u16) -> Result<Vec<Parked>, StoreError> {
        let claimed = sqlx::query_as(
            "WITH due AS (
                 SELECT id, is_queued FROM parked_messages
                 WHERE due_at <= now() AND (since < now() - $3 OR dispute_id NOT IN (SELECT dispute_id FROM stuck_cases))
                 ORDER BY due_at LIMIT $1 FOR UPDATE SKIP LOCKED
             ), forgotten AS (
                 DELETE FROM parked_messages WHERE id IN (SELECT id FROM due WHERE is_queued)
             ), claimed AS (
                 UPDATE parked_messages SET due_at = now() + $2
                 WHERE id IN (SELECT id FROM due WHERE NOT is_queued)
                 RETURNING id, dispute_id, subject, payload, due_at)
             SELECT * FROM claimed ORDER BY id",
        );
        let claimed = claimed.bind(i64::from(limit)).bind(LEASE).bind(PARKED_WHILE_STUCK);
        Ok(claimed.fetch_all(&self.pool).await?)
    }

    /// It changes nothing if the message has been parked again since it was claimed.
    pub async fn mark_queued(&self, message: &Parked) -> Result<(), StoreError> {
        let marked = sqlx::query(
            "UPDATE parked_messages SET is_queued = true, due_at = now() + $3 WHERE (id, due_at) = ($1, $2)",
        );
        marked.bind(message.id).bind(message.due_at).bind(FORGET_AFTER).execute(&self.pool).await?;
        Ok(())
    }
}

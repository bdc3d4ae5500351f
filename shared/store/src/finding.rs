//! Finding disputes by something other than their id.

use chrono::{DateTime, Utc};
use sqlx::types::Json;
use tregua_domain::{DisputeId, EventId, LapsedDispute, PubKey, Time, Watch};
use uuid::Uuid;

use crate::{InboxKey, Store, StoreError, readable};

impl InboxKey {
    /// A made-up inbox key, so that the solvers are told only once that `dispute` has lapsed.
    pub fn lapsed(dispute: DisputeId) -> InboxKey {
        let mut event = [0; 32];
        event[..16].copy_from_slice(dispute.0.as_bytes());
        InboxKey(dispute, EventId(event))
    }
}

impl Store {
    /// Up to `limit` of the disputes that have not ended, in order of id.
    pub async fn watch_list(
        &self,
        after: Option<DisputeId>,
        limit: u16,
    ) -> Result<Vec<Watch>, StoreError> {
        let page = sqlx::query(
            "SELECT watch FROM disputes WHERE watch IS NOT NULL AND id > $1 ORDER BY id LIMIT $2",
        )
        .bind(after.unwrap_or(DisputeId::NONE).0)
        .bind(i64::from(limit))
        .fetch_all(&self.pool)
        .await?;
        Ok(readable(page).map(|(Json(watch),)| watch).collect())
    }

    /// The open disputes of which no solver has been told, and none will be reminded; the latest first.
    pub async fn untold_lapsed(&self) -> Result<Vec<LapsedDispute>, StoreError> {
        let untold = sqlx::query_as(
            "SELECT id, opened_at FROM disputes
             WHERE standing = 'untaken' AND wake_at IS NULL AND state -> 'alerted' = 'false'
               AND NOT EXISTS (SELECT FROM inbox WHERE event_id = uuid_send(id) || uuid_send($1))
             ORDER BY opened_at DESC, id",
        );
        let untold: Vec<(Uuid, DateTime<Utc>)> =
            untold.bind(Uuid::nil()).fetch_all(&self.pool).await?;
        Ok(untold
            .into_iter()
            .map(|(id, at)| LapsedDispute::new(DisputeId(id), at.into()))
            .collect())
    }

    /// Whether a step has let this relay event in.
    pub async fn has_applied(&self, event: tregua_domain::EventId) -> Result<bool, StoreError> {
        let found = sqlx::query_scalar("SELECT EXISTS (SELECT FROM inbox WHERE event_id = $1)");
        Ok(found.bind(event.0).fetch_one(&self.pool).await?)
    }

    /// The dispute that a solver meant at time `at`: the `named` one if it was known by then, else
    /// that of their last brief.
    pub async fn dispute_meant(
        &self,
        solver: PubKey,
        named: Option<DisputeId>,
        at: Time,
    ) -> Result<Option<DisputeId>, StoreError> {
        let id: Option<Uuid> = sqlx::query_scalar(
            "SELECT coalesce(
                 (SELECT id FROM disputes WHERE id = $2 AND created_at <= $3),
                 (SELECT dispute_id FROM audit
                  WHERE entry -> 'brief' = 'true' AND entry #>> '{to,key}' = $1 AND at <= $3
                  ORDER BY at DESC LIMIT 1))",
        )
        .bind(solver.to_string())
        .bind(named.map(|id| id.0))
        .bind(at.utc())
        .fetch_one(&self.pool)
        .await?;
        Ok(id.map(DisputeId))
    }
}

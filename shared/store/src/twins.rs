//! Telling the events that this database has permitted from those of a twin: another installation
//! on the same key.

use chrono::{DateTime, Utc};
use sqlx::types::Json;
use tregua_domain::identity::OwnEvent;
use tregua_domain::{DisputeId, EventId, Time};
use uuid::Uuid;

use crate::{Store, StoreError};

impl Store {
    /// The first of `events` that is neither a stored seal nor a take that was permitted.
    pub async fn first_foreign(&self, events: &[OwnEvent]) -> Result<Option<OwnEvent>, StoreError> {
        let foreign = sqlx::query_scalar(
            "SELECT event FROM jsonb_array_elements($1) WITH ORDINALITY AS events (event, place)
             WHERE NOT EXISTS (SELECT FROM sealed_events WHERE id = decode(event ->> 'id', 'hex'))
               AND NOT EXISTS (SELECT FROM audit WHERE dispute_id = (event ->> 'about')::uuid
                                 AND entry ->> 'kind' = 'take_sent' AND entry -> 'request' = event -> 'take')
             ORDER BY place LIMIT 1",
        );
        let foreign: Option<Json<_>> =
            foreign.bind(Json(events)).fetch_optional(&self.pool).await?;
        Ok(foreign.map(|Json(event)| event))
    }

    /// Records a twin's event. Returns the first that showed this twin, and a dispute to tell the
    /// solvers under: the event's own if it is stored, else the latest.
    pub async fn note_twin(
        &self,
        event: OwnEvent,
    ) -> Result<(EventId, Option<DisputeId>), StoreError> {
        let noted = sqlx::query_as(
            "INSERT INTO twin VALUES ($1, now())
             ON CONFLICT (is_only_row) DO UPDATE SET last_seen_at = now(), first_event = CASE
                 WHEN twin.last_seen_at < now() - interval '1 day' THEN $1 ELSE twin.first_event END
             RETURNING first_event, coalesce((SELECT id FROM disputes WHERE id = $2),
                                             (SELECT id FROM disputes ORDER BY opened_at DESC LIMIT 1))",
        );
        let noted = noted.bind(event.id.0).bind(event.dispute.map(|id| id.0));
        let (first, dispute): (_, Option<Uuid>) = noted.fetch_one(&self.pool).await?;
        Ok((EventId(first), dispute.map(DisputeId)))
    }

    /// When a twin was last seen, if that was within a day.
    pub async fn twin_seen_at(&self) -> Result<Option<Time>, StoreError> {
        if !self.has_table("twin").await? {
            return Ok(None);
        }
        let seen = sqlx::query_scalar::<_, DateTime<Utc>>(
            "SELECT last_seen_at FROM twin WHERE last_seen_at >= now() - interval '1 day'",
        );
        Ok(seen.fetch_optional(&self.pool).await?.map(Time::from))
    }

    /// Ingest reports only new events, so nobody asks about these again.
    pub async fn expire_seals(&self) -> Result<(), StoreError> {
        let expire = sqlx::query("DELETE FROM sealed_events WHERE at < now() - interval '1 day'");
        expire.execute(&self.pool).await?;
        Ok(())
    }
}

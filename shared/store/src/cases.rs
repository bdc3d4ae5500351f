//! Reading a case, and writing one step of it under an optimistic lock.

use std::fmt;

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::types::Json;
use tregua_domain::audit::Audit;
use tregua_domain::case::Message;
use tregua_domain::{Case, DisputeId, EventId, Lifecycle, PubKey, SessionState, Time, Watch};
use uuid::Uuid;

use crate::{Store, StoreError, outbox};

/// How many steps a case has had. Zero if it is not stored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Version(i64);

/// A relay event, and the dispute under which it is let in once.
#[derive(Debug, Clone, Copy)]
pub struct InboxKey(pub DisputeId, pub EventId);

#[derive(Debug)]
pub struct Loaded {
    pub case: Case,
    pub version: Version,
    /// The inbox has the key.
    pub is_duplicate: bool,
    /// The database's clock: the one that all replicas share.
    pub now: Time,
}

/// All that one step writes.
pub struct Change<'a, M> {
    pub case: &'a Case,
    /// The version that the step started from.
    pub from: Version,
    pub inbox: Option<InboxKey>,
    pub new_messages: &'a [Message],
    pub audit: &'a [Audit],
    /// Each serialises to an object with a unique `id`. The caller has them in hand for a few
    /// seconds; after that [`Store::sweep_outbox`] offers them to any replica.
    pub outbox: &'a [M],
    pub wake_at: Option<Time>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Saved {
    Committed,
    /// Another step came first, and nothing was written. Load the case and step again.
    Stale,
}

impl Store {
    pub async fn load(&self, id: DisputeId, inbox: Option<InboxKey>) -> Result<Loaded, StoreError> {
        type Row =
            (Option<i64>, Option<Json<Case>>, Option<Json<Vec<Message>>>, bool, DateTime<Utc>);
        let (version, case, transcript, is_duplicate, now): Row = sqlx::query_as(
            "SELECT version, state,
                    (SELECT jsonb_agg(message ORDER BY id) FROM messages WHERE dispute_id = $1) AS transcript,
                    EXISTS (SELECT FROM inbox WHERE dispute_id = $2 AND event_id = $3),
                    clock_timestamp()
             FROM (SELECT) AS always LEFT JOIN disputes ON id = $1",
        )
        .bind(id.0)
        .bind(inbox.map(|InboxKey(scope, _)| scope.0))
        .bind(inbox.map(|InboxKey(_, event)| event.0))
        .fetch_one(&self.pool)
        .await?;
        let mut case = case.map_or_else(|| Case::new(id), |Json(case)| case);
        case.transcript = transcript.map(|Json(transcript)| transcript).unwrap_or_default();
        Ok(Loaded { case, version: Version(version.unwrap_or(0)), is_duplicate, now: now.into() })
    }

    pub async fn save<M: Serialize>(&self, change: Change<'_, M>) -> Result<Saved, StoreError> {
        let case = change.case;
        let (sessions, states): (Vec<i32>, Vec<String>) =
            change.audit.iter().filter_map(session_move).unzip();
        let written = sqlx::query(include_str!("save.sql"))
            .bind(case.id.0)
            .bind(change.from.0)
            .bind(case.lifecycle.to_string())
            .bind(case.holder.map(|holder| holder.to_string()))
            .bind(case.status.to_string())
            .bind(case.opened_at.utc())
            .bind(case.order().and_then(|order| order.escrow_ends_at).map(Time::utc))
            .bind((case.lifecycle != Lifecycle::Resolved).then(|| Json(case.watch())))
            .bind(change.wake_at.map(Time::utc))
            .bind(case.clock.utc())
            .bind(Json(case))
            .bind(change.inbox.map(|InboxKey(scope, _)| scope.0))
            .bind(change.inbox.map(|InboxKey(_, event)| event.0))
            .bind(Json(change.new_messages))
            .bind(Json(change.audit))
            .bind(Json(change.outbox))
            .bind(outbox::LEASE)
            .bind(sessions)
            .bind(states)
            .bind(case.session.as_ref().map(|session| session.state.to_string()))
            .bind(case.retained_since().map(Time::utc))
            .bind(change.audit.contains(&Audit::Erased))
            .execute(&self.pool)
            .await?;
        Ok(if written.rows_affected() == 1 { Saved::Committed } else { Saved::Stale })
    }

    /// Up to `limit` of the disputes that have not ended, in order of id.
    pub async fn watch_list(
        &self,
        after: Option<DisputeId>,
        limit: u16,
    ) -> Result<Vec<Watch>, StoreError> {
        let page: Vec<Json<Watch>> = sqlx::query_scalar(
            "SELECT watch FROM disputes WHERE watch IS NOT NULL AND id > $1 ORDER BY id LIMIT $2",
        )
        .bind(after.unwrap_or(DisputeId::NONE).0)
        .bind(i64::from(limit))
        .fetch_all(&self.pool)
        .await?;
        Ok(page.into_iter().map(|Json(watch)| watch).collect())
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

fn session_move(entry: &Audit) -> Option<(i32, String)> {
    match *entry {
        Audit::SessionOpened { session } => {
            Some((session.cast_signed(), SessionState::Opening.to_string()))
        }
        Audit::Transition { session, to, .. } => Some((session.cast_signed(), to.to_string())),
        _ => None,
    }
}

impl Version {
    /// The case has been stored once: by the step that detected it, or by an import.
    pub const FIRST: Version = Version(1);
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

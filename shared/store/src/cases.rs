//! Reading cases, and writing them under an optimistic lock.

use std::fmt;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use tregua_domain::alert::Alert;
use tregua_domain::audit::Audit;
use tregua_domain::case::Message;
use tregua_domain::{
    Case, DisputeId, EventId, Holder, Lifecycle, SessionState, Status, Time, Watch,
};
use uuid::Uuid;

use crate::{Store, StoreError, outbox};

/// The format in which this release stores a case, as `format` in its JSON; with none it is 1.
/// Raise it in each release that adds to what a case holds.
pub(crate) const FORMAT: i32 = 2;

/// A case that a newer release has stored. Only such a release may step it.
#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("the case is stored in format {format}, and this release reads up to {FORMAT}")]
#[non_exhaustive]
pub struct NewerCase {
    pub format: i32,
}

/// How many times a case has been stored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Version(i64);

/// A relay event, and the dispute that let it in. No other dispute will.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct InboxKey(pub DisputeId, pub EventId);

/// A case to load, and the inbox keys to look for with it.
#[derive(Debug, Serialize)]
pub struct Wanted {
    pub id: DisputeId,
    pub keys: Vec<InboxKey>,
}

#[derive(Debug)]
pub struct Loaded {
    pub case: Case,
    pub version: Version,
    /// The wanted keys that the inbox has.
    pub seen: Vec<InboxKey>,
    /// The database's clock: the one that all replicas share.
    pub now: Time,
}

/// All that one or more steps of a case write.
pub struct Change<'a, M> {
    pub case: &'a Case,
    /// The version that the first step started from.
    pub from: Version,
    pub inbox: &'a [InboxKey],
    pub new_messages: &'a [Message],
    /// Each with the time of its step.
    pub audit: Vec<(Time, &'a Audit)>,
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

/// The `state` column.
#[derive(Serialize)]
struct State<'a> {
    format: i32,
    #[serde(flatten)]
    case: &'a Case,
}

/// A change as `save.sql` reads it.
#[derive(Serialize)]
struct Row<'a, M> {
    id: DisputeId,
    version: i64,
    lifecycle: Lifecycle,
    holder: Option<Holder>,
    status: Status,
    opened_at: DateTime<Utc>,
    escrow_ends_at: Option<DateTime<Utc>>,
    watch: Option<Watch>,
    wake_at: Option<DateTime<Utc>>,
    updated_at: DateTime<Utc>,
    retained_since: Option<DateTime<Utc>>,
    state: State<'a>,
    inbox: &'a [InboxKey],
    messages: &'a [Message],
    audit: Vec<(DateTime<Utc>, &'a Audit)>,
    outbox: &'a [M],
    sessions: Vec<u32>,
    moves: Vec<SessionState>,
    ends_in: Option<SessionState>,
    erases: bool,
}

impl Store {
    pub async fn load(&self, id: DisputeId) -> Result<Loaded, StoreError> {
        let loaded = self.load_all(&[Wanted { id, keys: Vec::new() }]).await?.pop();
        Ok(loaded.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// As [`Store::load_each`], but one [`NewerCase`] fails them all, as a transient error.
    pub async fn load_all(&self, wanted: &[Wanted]) -> Result<Vec<Loaded>, StoreError> {
        let loaded: Result<_, NewerCase> = self.load_each(wanted).await?.into_iter().collect();
        Ok(loaded.map_err(sqlx::Error::decode)?)
    }

    /// One for each that is wanted, in order. A case that is not stored comes as a new one.
    pub async fn load_each(
        &self,
        wanted: &[Wanted],
    ) -> Result<Vec<Result<Loaded, NewerCase>>, StoreError> {
        type List<T> = Option<Json<Vec<T>>>;
        type Row = (
            Option<i64>,
            Option<i32>,
            Option<Json<Case>>,
            List<Message>,
            List<InboxKey>,
            DateTime<Utc>,
        );
        let rows = sqlx::query_as(include_str!("load.sql")).bind(Json(wanted)).bind(FORMAT);
        let loaded = |((version, format, case, transcript, seen, now), wanted): (Row, &Wanted)| {
            if let Some(format) = format.filter(|&format| format > FORMAT) {
                return Err(NewerCase { format });
            }
            let mut case = case.map_or_else(|| Case::new(wanted.id), |Json(case)| case);
            case.transcript = transcript.unwrap_or_default().0;
            let (version, seen) = (Version(version.unwrap_or(0)), seen.unwrap_or_default().0);
            Ok(Loaded { case, version, seen, now: now.into() })
        };
        Ok(rows.fetch_all(&self.pool).await?.into_iter().zip(wanted).map(loaded).collect())
    }

    pub async fn save<M: Serialize>(&self, change: Change<'_, M>) -> Result<Saved, StoreError> {
        let is_stale = self.save_all(&[change]).await?.is_empty();
        Ok(if is_stale { Saved::Stale } else { Saved::Committed })
    }

    /// Commits changes to different cases together, and returns the cases that were not stale.
    /// If PostgreSQL refuses one change, it writes none.
    pub async fn save_all<M: Serialize>(
        &self,
        changes: &[Change<'_, M>],
    ) -> Result<Vec<DisputeId>, StoreError> {
        self.save_all_with_alerts(changes, &[]).await
    }

    /// As [`Store::save_all`]. Each alert is committed with the change to its dispute, or not at all.
    pub async fn save_all_with_alerts<M: Serialize>(
        &self,
        changes: &[Change<'_, M>],
        alerts: &[&Alert],
    ) -> Result<Vec<DisputeId>, StoreError> {
        let rows: Vec<_> = changes.iter().map(Change::row).collect();
        let saved = sqlx::query_scalar(include_str!("save.sql")).bind(Json(rows));
        let saved = saved.bind(outbox::LEASE).bind(Json(alerts));
        let saved: Vec<Uuid> = saved.fetch_all(&self.pool).await?;
        Ok(saved.into_iter().map(DisputeId).collect())
    }
}

impl<M> Change<'_, M> {
    fn row(&self) -> Row<'_, M> {
        let case = self.case;
        let (sessions, moves) =
            self.audit.iter().filter_map(|(_, entry)| session_move(entry)).unzip();
        Row {
            id: case.id,
            version: self.from.0 + 1,
            lifecycle: case.lifecycle,
            holder: case.holder,
            status: case.status,
            opened_at: case.opened_at.utc(),
            escrow_ends_at: case.order().and_then(|order| order.escrow_ends_at).map(Time::utc),
            watch: Some(case.watch())
                .filter(|it| it.trade_keys.is_some() || case.lifecycle != Lifecycle::Resolved),
            wake_at: self.wake_at.map(Time::utc),
            updated_at: case.clock.utc(),
            retained_since: case.retained_since().map(Time::utc),
            state: State { format: FORMAT, case },
            inbox: self.inbox,
            messages: self.new_messages,
            audit: self.audit.iter().map(|&(at, entry)| (at.utc(), entry)).collect(),
            outbox: self.outbox,
            sessions,
            moves,
            ends_in: case.session.as_ref().map(|session| session.state),
            erases: case.is_just_erased(),
        }
    }
}

fn session_move(entry: &Audit) -> Option<(u32, SessionState)> {
    match *entry {
        Audit::SessionOpened { session } => Some((session, SessionState::Opening)),
        Audit::Transition { session, to, .. } => Some((session, to)),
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

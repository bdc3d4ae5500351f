//! Lists of disputes. A page starts from a key in an index, so its cost does not grow with the table.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use tregua_domain::{Case, DisputeId, Holder, Lifecycle, Time};
use uuid::Uuid;

use super::Views;
use crate::StoreError;

/// The query of [`Views::find_by_order`]: `$1` and `$2` bound the order's id, and `$3` is the limit.
pub const BY_ORDER: &str =
    "SELECT state, to_jsonb(standing), id, opened_at, lapses_at, to_jsonb(status) FROM disputes
    WHERE (state #>> '{session,order,id}')::uuid BETWEEN $1 AND $2
    ORDER BY (state #>> '{session,order,id}')::uuid LIMIT $3";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum List {
    /// Open, with escrow time left; the least first.
    Queue,
    /// The part of the queue that waits for a person.
    Waiting,
    /// Open, and past the escrow's estimated end; the latest first.
    Lapsed,
    /// The newest first.
    All,
}

/// Who must act next on a dispute. The database derives it, as `standing`, so that lists can filter
/// by it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Responsibility {
    Untaken,
    HandedOff,
    Mediating,
    Invited,
    WithSolver,
    Ended,
}

/// The last row of a page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cursor(Time, Uuid);

#[derive(Debug)]
pub struct Page {
    /// Without their transcripts.
    pub cases: Vec<(Case, Responsibility)>,
    pub next: Option<Cursor>,
}

/// The lengths of [`List::Queue`], [`List::Waiting`] and [`List::Lapsed`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Counts {
    pub open: i64,
    pub waiting: i64,
    pub lapsed: i64,
}

impl Views {
    pub async fn page(
        &self,
        list: List,
        after: Option<Cursor>,
        limit: u16,
        now: Time,
    ) -> Result<Page, StoreError> {
        let Cursor(at, id) = match (list, after) {
            (List::Queue | List::Waiting, Some(after)) if after.0 > now => after,
            (List::Lapsed, Some(after)) if after.0 <= now => after,
            (List::All, after) => after.unwrap_or(Cursor(Time::from_millis(i64::MAX), Uuid::max())),
            _ => Cursor(now, Uuid::max()),
        };
        let query = sqlx::query(list.sql());
        let query = if list == List::All { query.bind(at.utc()) } else { query.bind(at.millis()) };
        let mut rows = query.bind(id).bind(i64::from(limit) + 1).fetch_all(&self.pool).await?;
        let has_more = rows.len() > limit.into();
        rows.truncate(limit.into());
        let cases: Vec<_> = rows.iter().map(listed).collect::<Result<_, _>>()?;
        let next = match cases.last().zip(rows.last()).filter(|_| has_more) {
            None => None,
            Some(((case, _), _)) if list == List::All => Some(Cursor(case.opened_at, case.id.0)),
            Some(((case, _), row)) => {
                Some(Cursor(Time::from_millis(row.try_get("lapses_at")?), case.id.0))
            }
        };
        Ok(Page { cases, next })
    }

    pub async fn counts(&self, now: Time) -> Result<Counts, StoreError> {
        let (open, waiting, lapsed) = sqlx::query_as(
            "SELECT count(*) FILTER (WHERE lapses_at > $1),
                    count(*) FILTER (WHERE lapses_at > $1 AND standing IN ('handed_off', 'untaken')),
                    count(*) FILTER (WHERE lapses_at <= $1)
             FROM disputes WHERE standing <> 'ended'",
        )
        .bind(now.millis())
        .fetch_one(&self.pool)
        .await?;
        Ok(Counts { open, waiting, lapsed })
    }

    /// Up to `limit` disputes whose id starts with `prefix`, in either case, with or without dashes.
    pub async fn find(
        &self,
        prefix: &str,
        limit: u16,
    ) -> Result<Vec<(Case, Responsibility)>, StoreError> {
        let sql = "SELECT state, to_jsonb(standing), id, opened_at, lapses_at, to_jsonb(status) FROM disputes WHERE id BETWEEN $1 AND $2 ORDER BY id LIMIT $3";
        self.starting_with(sql, prefix, limit).await
    }

    /// As [`Views::find`], by the id of the dispute's order. The node gives that with a take.
    pub async fn find_by_order(
        &self,
        prefix: &str,
        limit: u16,
    ) -> Result<Vec<(Case, Responsibility)>, StoreError> {
        self.starting_with(BY_ORDER, prefix, limit).await
    }

    async fn starting_with(
        &self,
        sql: &'static str,
        prefix: &str,
        limit: u16,
    ) -> Result<Vec<(Case, Responsibility)>, StoreError> {
        let digits = prefix.trim().replace('-', "");
        let bounds =
            [format!("{digits:0<32}"), format!("{digits:f<32}")].map(|id| id.parse::<Uuid>());
        let [Ok(first), Ok(last)] = bounds else { return Ok(Vec::new()) };
        let rows = sqlx::query(sql)
            .bind(first)
            .bind(last)
            .bind(i64::from(limit))
            .fetch_all(&self.pool)
            .await?;
        rows.iter().map(listed).collect()
    }
}

/// A case that cannot be read is listed with what its columns tell, so that it hides no other.
pub(super) fn listed(row: &PgRow) -> Result<(Case, Responsibility), StoreError> {
    let Json(standing) = row.try_get(1)?;
    if let Ok(Json(case)) = row.try_get("state") {
        return Ok((case, standing));
    }
    let mut case = Case::new(DisputeId(row.try_get("id")?));
    case.opened_at = row.try_get::<DateTime<Utc>, _>("opened_at")?.into();
    (case.seen_at, case.clock) = (case.opened_at, case.opened_at);
    Json(case.status) = row.try_get(5)?;
    match standing {
        Responsibility::Ended => case.lifecycle = Lifecycle::Resolved,
        Responsibility::WithSolver => case.holder = Some(Holder::Human),
        _ => return Ok((case, Responsibility::Untaken)),
    }
    Ok((case, standing))
}

impl List {
    /// The query for a page: `$1` and `$2` are the key to start after, and `$3` is the limit.
    pub fn sql(self) -> &'static str {
        match self {
            List::Queue => {
                "SELECT state, to_jsonb(standing), id, opened_at, lapses_at, to_jsonb(status) FROM disputes
                 WHERE standing <> 'ended' AND (lapses_at, id) > ($1, $2)
                 ORDER BY lapses_at, id LIMIT $3"
            }
            List::Waiting => {
                "SELECT state, to_jsonb(standing), id, opened_at, lapses_at, to_jsonb(status) FROM disputes
                 WHERE standing IN ('handed_off', 'untaken') AND (lapses_at, id) > ($1, $2)
                 ORDER BY lapses_at, id LIMIT $3"
            }
            List::Lapsed => {
                "SELECT state, to_jsonb(standing), id, opened_at, lapses_at, to_jsonb(status) FROM disputes
                 WHERE standing <> 'ended' AND (lapses_at, id) < ($1, $2)
                 ORDER BY lapses_at DESC, id DESC LIMIT $3"
            }
            List::All => {
                "SELECT state, to_jsonb(standing), id, opened_at, lapses_at, to_jsonb(status) FROM disputes
                 WHERE (opened_at, id) < ($1, $2)
                 ORDER BY opened_at DESC, id DESC LIMIT $3"
            }
        }
    }
}

impl Responsibility {
    pub fn needs_a_person(self) -> bool {
        matches!(self, Responsibility::Untaken | Responsibility::HandedOff)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.0.millis(), DisputeId(self.1))
    }
}

impl FromStr for Cursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Cursor, Self::Err> {
        let parse = |(at, id): (&str, &str)| {
            Some(Cursor(Time::from_millis(at.parse().ok()?), id.parse().ok()?))
        };
        text.split_once('_').and_then(parse).ok_or("this is not a mark that an earlier page gave")
    }
}

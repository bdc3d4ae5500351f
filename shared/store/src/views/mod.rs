//! What the console and the terminal read. Nothing here writes, so `SELECT` is all that it needs.

mod dossier;
mod levels;
mod lists;
mod references;
mod report;

use chrono::{DateTime, Utc};
use tregua_domain::Time;

pub use self::dossier::{Dossier, Entry, File, FileState};
pub use self::levels::Levels;
pub use self::lists::{
    BY_ORDER, Counts, Cursor, List, Page, Responsibility, Responsibility as Standing,
};
pub use self::report::{Figures, Tally, WAIT_BOUNDS, Wait, Waited};
use crate::pool::Pool;
use crate::{Store, StoreError};

/// Cheap to clone.
#[derive(Clone)]
pub struct Views {
    pub(crate) pool: Pool,
}

impl Store {
    pub fn views(&self) -> Views {
        Views { pool: self.pool.clone() }
    }
}

impl Views {
    /// Whether the migration that the views rest on has run.
    pub async fn exist(&self) -> Result<bool, StoreError> {
        let exist = sqlx::query_scalar("SELECT to_regclass('evidence') IS NOT NULL");
        Ok(exist.fetch_one(&self.pool).await?)
    }

    /// The database's clock, by which every case is dated.
    pub async fn now(&self) -> Result<Time, StoreError> {
        let now: DateTime<Utc> = sqlx::query_scalar("SELECT now()").fetch_one(&self.pool).await?;
        Ok(now.into())
    }
}

/// Reads as empty a table that is not migrated yet, or that came after this user's grants.
pub(crate) fn if_granted<T: Default>(
    read: Result<T, impl Into<StoreError>>,
) -> Result<T, StoreError> {
    const NO_TABLE_OR_GRANT: [&str; 2] = ["42P01", "42501"];
    match read.map_err(Into::into) {
        Err(StoreError::Unavailable(sqlx::Error::Database(refusal)))
            if refusal.code().is_some_and(|code| NO_TABLE_OR_GRANT.contains(&&*code)) =>
        {
            Ok(T::default())
        }
        other => other,
    }
}

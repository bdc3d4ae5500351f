//! Cases, inbox, outbox and audit trail in PostgreSQL.
//!
//! It stores what the core decides, and decides nothing. It does not know NATS: an outbox row is
//! whatever its caller serialised.
//!
//! Each write is one statement. So a replica that is paused or lost holds no lock, and stalls no other.

mod alerts;
mod backups;
mod cases;
mod connect;
mod dead_letters;
mod desk;
mod error;
mod evidence;
mod finding;
mod hashes;
mod identity;
mod imports;
mod logins;
mod outbox;
mod parked;
mod pool;
mod progress;
mod readings;
mod retention;
mod schedule;
mod stuck;
mod trade_chats;
mod twins;
pub mod views;
mod visits;

use sqlx::FromRow;
use sqlx::migrate::Migrator;
use sqlx::postgres::PgRow;

pub use crate::alerts::{ChannelState, WaitingAlert};
pub use crate::cases::{Change, InboxKey, Loaded, NewerCase, Saved, Version, Wanted};
pub use crate::dead_letters::KeptLetter;
pub use crate::desk::Claim;
pub use crate::error::StoreError;
pub use crate::evidence::{FileId, PendingFile, WantedFile};
pub use crate::hashes::Unhashed;
pub use crate::logins::LOGIN_LINK_LASTS;
pub use crate::parked::{PARKED_WHILE_STUCK, Parked};
use crate::pool::Pool;
pub use crate::progress::Stall;
pub use crate::readings::UnreadFile;
pub use crate::schedule::Due;
pub use crate::stuck::StuckCase;
pub use crate::trade_chats::{StoredChat, WantedChat};
pub use crate::visits::Visit;

static MIGRATIONS: Migrator = sqlx::migrate!("../../migrations");

/// A pool of connections. Cheap to clone.
#[derive(Clone)]
pub struct Store {
    pool: Pool,
}

impl Store {
    pub async fn ping(&self) -> Result<(), StoreError> {
        sqlx::raw_sql("SELECT").execute(&self.pool).await?;
        Ok(())
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

/// The rows that can be read. One case's damaged value must not fail a query about many.
fn readable<T: for<'r> FromRow<'r, PgRow>>(rows: Vec<PgRow>) -> impl Iterator<Item = T> {
    rows.into_iter().filter_map(|row| {
        let read = T::from_row(&row).map_err(StoreError::from);
        read.inspect_err(|error| tracing::warn!(%error, "skipped a row")).ok()
    })
}

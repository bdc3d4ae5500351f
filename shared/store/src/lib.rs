//! Cases, inbox, outbox and audit trail in PostgreSQL.
//!
//! It stores what the core decides, and decides nothing. It does not know NATS: an outbox row is
//! whatever its caller serialised.
//!
//! Each write is one statement. So a replica that is paused or lost holds no lock, and stalls no other.

mod alerts;
mod backups;
mod cases;
mod dead_letters;
mod desk;
mod error;
mod evidence;
mod finding;
mod hashes;
mod imports;
mod logins;
mod outbox;
mod parked;
mod readings;
mod retention;
mod schedule;
mod trade_chats;
pub mod views;
mod visits;

use std::time::Duration;

use sqlx::migrate::Migrator;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, PgConnection, PgPool};

pub use crate::alerts::{ChannelState, WaitingAlert};
pub use crate::cases::{Change, InboxKey, Loaded, NewerCase, Saved, Version, Wanted};
pub use crate::dead_letters::KeptLetter;
pub use crate::desk::Claim;
pub use crate::error::StoreError;
pub use crate::evidence::{FileId, PendingFile, WantedFile};
pub use crate::hashes::Unhashed;
pub use crate::logins::LOGIN_LINK_LASTS;
pub use crate::parked::Parked;
pub use crate::readings::UnreadFile;
pub use crate::schedule::Due;
pub use crate::trade_chats::{StoredChat, WantedChat};
pub use crate::visits::Visit;

static MIGRATIONS: Migrator = sqlx::migrate!("../../migrations");

/// How long a query waits for a connection before it fails as transient.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);

/// A pool of connections. Cheap to clone.
#[derive(Clone)]
pub struct Store {
    pool: PgPool,
}

impl Store {
    pub async fn connect(url: &str, connections: u32) -> Result<Store, StoreError> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(StoreError::Url);
        }
        let options = url
            .parse::<PgConnectOptions>()
            .map_err(|_| StoreError::Url)?
            .application_name("tregua");
        // A pool would hide why the server cannot be reached behind its own timeout.
        let address = format!("{}:{}", options.get_host(), options.get_port());
        let first =
            tokio::time::timeout(ACQUIRE_TIMEOUT, PgConnection::connect_with(&options)).await;
        let first = first.unwrap_or(Err(sqlx::Error::PoolTimedOut));
        first.map_err(|cause| StoreError::Connect { address, cause })?.close().await?;
        // A dead connection fails one step, which is retried. That is cheaper than a ping before each.
        let pool = PgPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(ACQUIRE_TIMEOUT)
            .test_before_acquire(false);
        Ok(Store { pool: pool.connect_lazy_with(options) })
    }

    /// Brings the schema up to date, and returns its version. Replicas may call it at once.
    pub async fn migrate(&self) -> Result<i64, StoreError> {
        MIGRATIONS.run(&self.pool).await?;
        Ok(MIGRATIONS.iter().map(|migration| migration.version).max().unwrap_or(0))
    }

    pub async fn ping(&self) -> Result<(), StoreError> {
        Ok(self.pool.acquire().await?.ping().await?)
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

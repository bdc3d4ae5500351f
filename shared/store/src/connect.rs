//! Opening the store, and bringing its schema up to date.

use std::time::Duration;

use sqlx::postgres::PgConnectOptions;
use sqlx::{Executor, PgConnection, Row};

use crate::pool::{self, LONG_TIMEOUT, Pool, within};
use crate::{MIGRATIONS, Store, StoreError};

const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

const SHARED_SESSIONS: &str = "a pooler there shares each session between clients, which breaks \
    prepared statements and migrations. Give PgBouncer `pool_mode = session` for this database, or \
    connect to PostgreSQL itself";

impl Store {
    pub async fn connect(url: &str, connections: u32) -> Result<Store, StoreError> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(StoreError::Url);
        }
        let options = url.parse::<PgConnectOptions>().map_err(|_| StoreError::Url)?;
        // PgBouncer refuses `extra_float_digits`, which PostgreSQL 12 and later do not need.
        let options = options.application_name("tregua").extra_float_digits(None);
        let address = format!("{}:{}", options.get_host(), options.get_port());
        let pool = Pool::new(options, connections as usize);
        match Box::pin(has_own_sessions(&pool)).await {
            Ok(true) => Ok(Store { pool }),
            Ok(false) => Err(sqlx::Error::Configuration(SHARED_SESSIONS.into())),
            Err(cause) => Err(cause),
        }
        .map_err(|cause| StoreError::Connect { address, cause })
    }

    /// Brings the schema up to date, and returns its version. Replicas may call it at once.
    pub async fn migrate(&self) -> Result<i64, StoreError> {
        // On a connection of its own, which may wait for locks and takes its own with it.
        let mut connection = self.pool.connect().await?;
        let migrating = async { Ok(MIGRATIONS.run(&mut connection).await) };
        within(LONG_TIMEOUT, migrating).await??;
        pool::close(connection).await;
        Ok(MIGRATIONS.iter().map(|migration| migration.version).max().unwrap_or(0))
    }
}

/// Whether two connections each keep a server process to themselves. In its transaction mode a
/// pooler gives both the same process, or gives one of them several in turn.
async fn has_own_sessions(pool: &Pool) -> Result<bool, sqlx::Error> {
    let (mut one, mut other) = tokio::try_join!(pool.connect(), pool.connect())?;
    let ones = [process_of(&mut one).await?, process_of(&mut one).await?];
    let others = [process_of(&mut other).await?, process_of(&mut other).await?];
    let is_kept = ones == [process_of(&mut one).await?; 2] && others[0] == others[1];
    tokio::join!(pool::close(one), pool::close(other));
    Ok(is_kept && ones[0] != others[0])
}

async fn process_of(connection: &mut PgConnection) -> Result<i32, sqlx::Error> {
    within(PROBE_TIMEOUT, connection.fetch_one("SELECT pg_backend_pid()")).await?.try_get(0)
}

//! Connections to PostgreSQL, with a deadline on every query.
//!
//! sqlx's own pool cannot give that. It pings each connection that comes back, with no deadline, so
//! a half-open one keeps its place in the pool for ever.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, io};

use futures::future::BoxFuture;
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt};
use sqlx::postgres::{PgConnectOptions, PgQueryResult, PgRow, PgStatement, PgTypeInfo};
use sqlx::{
    Connection, Describe, Either, Error, Execute, Executor, PgConnection, Postgres, SqlStr,
};
use tokio::sync::{Notify, Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout, timeout_at};

use crate::error::failed_statement;

/// How long a query waits for a free connection, and again for a new one to open.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

const QUERY_TIMEOUT: Duration = Duration::from_secs(10);

/// For what may have to go through a whole large table, such as a migration or a report.
pub(crate) const LONG_TIMEOUT: Duration = Duration::from_mins(10);

/// A connection that has been idle for this long is closed. A firewall may have forgotten it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// How long a query waits for a busy connection before it opens another, and the least time between
/// two such openings. Most queries are over far sooner, and each connection costs PostgreSQL a
/// process and several megabytes.
const GROW_AFTER: Duration = Duration::from_millis(50);

/// They are set once connected, since PgBouncer refuses them as start-up options. With the
/// keepalives, the server drops its end of a dead connection within a minute. Each step
/// compresses its case anew, and lz4 is far quicker than the default, where the server has it.
const SETTINGS: &str = "SET lock_timeout = '1s'; SET tcp_keepalives_idle = 20;
                        SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
                        SELECT set_config(name, 'lz4', false) FROM pg_settings
                        WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)";

/// The SQLSTATE of a write to a read-only server. After a failover, a new connection may reach the
/// new primary.
const READ_ONLY: &str = "25006";

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct Pool {
    shared: Arc<Shared>,
    deadline: Duration,
}

struct Shared {
    options: PgConnectOptions,
    slots: Semaphore,
    /// Each with the end of its last query, the latest last.
    idle: Mutex<Vec<(PgConnection, Instant)>>,
    /// Each lease has a clone, so its count tells whether a connection may come back.
    in_use: Arc<()>,
    came_back: Notify,
    /// When a query last set out to open a connection. Queries wait in line for this lock.
    grown_at: tokio::sync::Mutex<Instant>,
}

/// One query's hold on a connection. If the query is cancelled, the connection is dropped with it.
struct Lease<'a> {
    connection: PgConnection,
    pool: &'a Pool,
    _slot: SemaphorePermit<'a>,
    _in_use: Arc<()>,
}

impl Pool {
    pub(crate) fn new(options: PgConnectOptions, connections: usize) -> Pool {
        let shared = Shared {
            options,
            slots: Semaphore::new(connections),
            idle: Mutex::default(),
            in_use: Arc::default(),
            came_back: Notify::new(),
            grown_at: Instant::now().into(),
        };
        Pool { shared: Arc::new(shared), deadline: QUERY_TIMEOUT }
    }

    /// The same connections, with [`LONG_TIMEOUT`] as the deadline.
    pub(crate) fn patient(&self) -> Pool {
        Pool { deadline: LONG_TIMEOUT, ..self.clone() }
    }

    /// A connection outside the pool, with the server's own settings.
    pub(crate) async fn connect(&self) -> Result<PgConnection, Error> {
        within(CONNECT_TIMEOUT, PgConnection::connect_with(&self.shared.options)).await
    }

    /// Refuses any further query.
    pub(crate) async fn close(&self) {
        self.shared.slots.close();
        let idle = std::mem::take(&mut *self.idle());
        futures::future::join_all(idle.into_iter().map(|(connection, _)| close(connection))).await;
    }

    async fn lease(&self) -> Result<Lease<'_>, Error> {
        let asked_at = Instant::now();
        let slot = timeout(CONNECT_TIMEOUT, self.shared.slots.acquire()).await;
        let _slot = slot.map_err(|_| Error::PoolTimedOut)?.map_err(|_| Error::PoolClosed)?;
        let (idle, _in_use) = self.wait_for_idle(asked_at).await;
        let connection = match idle {
            Some(connection) => connection,
            None => {
                // Boxed, or every query's future would be as large as a TLS handshake.
                let mut connection = Box::pin(self.connect()).await?;
                within(CONNECT_TIMEOUT, connection.execute(SETTINGS)).await?;
                connection
            }
        };
        Ok(Lease { connection, pool: self, _slot, _in_use })
    }

    /// Gives no connection if the caller should open one.
    async fn wait_for_idle(&self, asked_at: Instant) -> (Option<PgConnection>, Arc<()>) {
        let Shared { in_use, came_back, grown_at, .. } = &*self.shared;
        let mut grown_at = grown_at.lock().await;
        loop {
            let may_come_back = Arc::strong_count(in_use) > 1;
            if let Some(idle) = self.take_idle() {
                return (Some(idle), in_use.clone());
            }
            let deadline = asked_at.max(*grown_at) + GROW_AFTER;
            if !may_come_back || timeout_at(deadline, came_back.notified()).await.is_err() {
                *grown_at = Instant::now();
                return (None, in_use.clone());
            }
        }
    }

    fn take_idle(&self) -> Option<PgConnection> {
        let mut idle = self.idle();
        for (old, _) in idle.extract_if(.., |(_, since)| since.elapsed() > IDLE_TIMEOUT) {
            tokio::spawn(close(old));
        }
        idle.pop().map(|(connection, _)| connection)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(PgConnection, Instant)>> {
        self.shared.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lease<'_> {
    fn end<T>(self, outcome: Result<T, Error>) -> Result<T, Error> {
        let is_sound = |error| failed_statement(error).is_some_and(|code| code != READ_ONLY);
        match outcome.as_ref().err().is_none_or(is_sound) {
            true => self.pool.idle().push((self.connection, Instant::now())),
            // What broke one has usually broken all, and each would cost a deadline to find out.
            false => self.pool.idle().clear(),
        }
        self.pool.shared.came_back.notify_one();
        outcome
    }
}

pub(crate) async fn within<T>(
    deadline: Duration,
    call: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    timeout(deadline, call).await.unwrap_or_else(|_| {
        let silence = format!("no answer within {} s", deadline.as_secs());
        Err(io::Error::new(io::ErrorKind::TimedOut, silence).into())
    })
}

pub(crate) async fn close(connection: PgConnection) {
    let _ = within(CONNECT_TIMEOUT, connection.close()).await;
}

impl<'p> Executor<'p> for &'p Pool {
    type Database = Postgres;

    fn fetch_many<'e, 'q: 'e, E>(
        self,
        query: E,
    ) -> BoxStream<'e, Result<Either<PgQueryResult, PgRow>, Error>>
    where
        'p: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        let all = async move {
            let mut lease = self.lease().await?;
            let all = lease.connection.fetch_many(query).try_collect::<Vec<_>>();
            let all = within(self.deadline, all).await;
            lease.end(all)
        };
        all.map_ok(|all| futures::stream::iter(all).map(Ok)).try_flatten_stream().boxed()
    }

    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, Result<Option<PgRow>, Error>>
    where
        'p: 'e,
        E: 'q + Execute<'q, Postgres>,
    {
        Box::pin(async move {
            let mut lease = self.lease().await?;
            let row = within(self.deadline, lease.connection.fetch_optional(query)).await;
            lease.end(row)
        })
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [PgTypeInfo],
    ) -> BoxFuture<'e, Result<PgStatement, Error>>
    where
        'p: 'e,
    {
        Box::pin(async move {
            let mut lease = self.lease().await?;
            let prepared =
                within(self.deadline, lease.connection.prepare_with(sql, parameters)).await;
            lease.end(prepared)
        })
    }

    fn describe<'e>(self, sql: SqlStr) -> BoxFuture<'e, Result<Describe<Postgres>, Error>>
    where
        'p: 'e,
    {
        async move {
            let mut lease = self.lease().await?;
            let described = within(self.deadline, lease.connection.describe(sql)).await;
            lease.end(described)
        }
        .boxed()
    }
}

/// It leaves out the options, which hold a password.
impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool").finish_non_exhaustive()
    }
}

//! Which replica answers a solver's command, and which sends a digest.

use std::time::Duration;

use tregua_domain::desk::Command;
use tregua_domain::{EventId, PubKey};

use crate::{Store, StoreError};

/// How long a replica has for a command or a digest before any other may take it up.
const LEASE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Claim {
    /// The caller is to answer, and then to call [`Store::command_answered`].
    Granted,
    /// Another attempt is under way, or has just failed.
    Held,
    /// It has been answered. Or it is older than this database, and so it may have been.
    Spent,
}

impl Store {
    /// Also forgets the commands of over a day ago, which are refused for their age alone.
    pub async fn claim_command(&self, command: &Command) -> Result<Claim, StoreError> {
        // A command's date has whole seconds.
        let (is_granted, is_spent): (bool, bool) = sqlx::query_as(
            "WITH forgotten AS (DELETE FROM commands WHERE written_at < now() - interval '1 day'),
             age AS (SELECT $2 < date_trunc('second', min(installed_on)) AS is_older FROM _sqlx_migrations),
             claimed AS (
                 INSERT INTO commands SELECT $1, $2, now() + $3 FROM age WHERE NOT is_older
                 ON CONFLICT (event_id) DO UPDATE SET held_until = excluded.held_until
                 WHERE commands.held_until <= now()
                 RETURNING 1)
             SELECT EXISTS (TABLE claimed),
                    is_older OR EXISTS (SELECT FROM commands WHERE event_id = $1 AND held_until IS NULL)
             FROM age",
        )
        .bind(command.event.0)
        .bind(command.written_at.utc())
        .bind(LEASE)
        .fetch_one(&self.pool)
        .await?;
        Ok(match (is_granted, is_spent) {
            (true, _) => Claim::Granted,
            (false, false) => Claim::Held,
            (false, true) => Claim::Spent,
        })
    }

    pub async fn command_answered(&self, event: EventId) -> Result<(), StoreError> {
        let answered = sqlx::query("UPDATE commands SET held_until = NULL WHERE event_id = $1");
        answered.bind(event.0).execute(&self.pool).await?;
        Ok(())
    }

    /// Whether the caller is to send `solver` a digest, and then to call [`Store::digest_sent`].
    pub async fn claim_digest(&self, solver: PubKey, every: Duration) -> Result<bool, StoreError> {
        let claimed = sqlx::query(
            "INSERT INTO digests (solver, held_until) VALUES ($1, now() + $2)
             ON CONFLICT (solver) DO UPDATE SET held_until = excluded.held_until
             WHERE digests.held_until <= now()
               AND (digests.sent_at IS NULL OR digests.sent_at <= now() - $3 * interval '1 second')",
        );
        let claimed = claimed.bind(solver.to_string()).bind(LEASE).bind(every.as_secs_f64());
        Ok(claimed.execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn digest_sent(&self, solver: PubKey) -> Result<(), StoreError> {
        let sent =
            sqlx::query("UPDATE digests SET sent_at = now(), held_until = now() WHERE solver = $1");
        sent.bind(solver.to_string()).execute(&self.pool).await?;
        Ok(())
    }
}

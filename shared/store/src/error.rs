use sqlx::migrate::MigrateError;
use sqlx::postgres::{PgDatabaseError, PgSeverity};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "the database URL is not valid; write it as postgres://user:password@host:5432/database"
    )]
    Url,
    #[error("cannot connect to PostgreSQL at {address}: {}", with_advice(.cause))]
    Connect { address: String, cause: sqlx::Error },
    #[error("the database is from a newer Tregua (migration {0}); run that version or a later one")]
    Newer(i64),
    #[error("cannot migrate the database: {0}")]
    Migrate(MigrateError),
    #[error("PostgreSQL is unavailable: {0}")]
    Unavailable(sqlx::Error),
    /// An illegal transition, or data that the schema does not allow.
    #[error("PostgreSQL refused the write: {0}")]
    Refused(String),
    /// The parser's own message is left out: it can quote a party.
    #[error("the stored value in column {0} cannot be read")]
    Unreadable(String),
}

impl StoreError {
    /// Whether the same call may work later.
    pub fn is_transient(&self) -> bool {
        matches!(self, StoreError::Connect { .. } | StoreError::Unavailable(_))
    }

    /// Whether PostgreSQL is not up or cannot be reached. Wrong credentials are not an outage.
    pub fn is_outage(&self) -> bool {
        // SQLSTATE classes: connection failure, lack of resources, server starting or stopping.
        let is_passing = |code: &str| ["08", "53", "57"].iter().any(|it| code.starts_with(it));
        let (StoreError::Connect { cause, .. }
        | StoreError::Unavailable(cause)
        | StoreError::Migrate(
            MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _),
        )) = self
        else {
            return false;
        };
        match cause {
            sqlx::Error::Database(refusal) => refusal.code().is_some_and(|code| is_passing(&code)),
            // rustls reports a certificate that it refuses as invalid data.
            sqlx::Error::Io(cause) => cause.kind() != std::io::ErrorKind::InvalidData,
            _ => matches!(cause, sqlx::Error::PoolTimedOut),
        }
    }

    /// Whether the connection works and the statement failed, as on a lock that is not released.
    pub fn is_failed_statement(&self) -> bool {
        matches!(self, StoreError::Unavailable(cause) if failed_statement(cause).is_some())
    }
}

/// The SQLSTATE of an error that ended the statement, and not the session.
pub(crate) fn failed_statement(error: &sqlx::Error) -> Option<&str> {
    let error = error.as_database_error()?.try_downcast_ref::<PgDatabaseError>()?;
    (error.severity() == PgSeverity::Error).then(|| error.code())
}

fn with_advice(cause: &sqlx::Error) -> String {
    match cause {
        sqlx::Error::Configuration(advice) => advice.to_string(),
        _ => format!("{cause}; check that it runs there, and the credentials"),
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        // SQLSTATE classes: data exception, integrity violation, program limit.
        let is_permanent =
            |code: &str| ["22", "23", "54"].iter().any(|class| code.starts_with(class));
        match error {
            sqlx::Error::Database(refusal)
                if refusal.code().is_some_and(|code| is_permanent(&code)) =>
            {
                StoreError::Refused(refusal.message().into())
            }
            sqlx::Error::ColumnDecode { index, .. } => StoreError::Unreadable(index),
            other => StoreError::Unavailable(other),
        }
    }
}

impl From<MigrateError> for StoreError {
    fn from(error: MigrateError) -> Self {
        match error {
            MigrateError::VersionMissing(version) => StoreError::Newer(version),
            other => StoreError::Migrate(other),
        }
    }
}

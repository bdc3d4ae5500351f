use sqlx::migrate::MigrateError;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(
        "the database URL is not valid; write it as postgres://user:password@host:5432/database"
    )]
    Url,
    #[error(
        "cannot connect to PostgreSQL at {address}: {cause}; check that it runs there, and the credentials"
    )]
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

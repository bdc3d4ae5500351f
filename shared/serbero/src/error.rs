use std::io;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;
use serde::Serialize;
use tregua_domain::DisputeId;

use crate::snapshot::SCHEMA;

/// Why nothing could be read. The operator has to act, so none is worth a retry.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}: {cause}. Check the path, and that this user may read it")]
    Unreadable { path: PathBuf, cause: io::Error },

    #[error("cannot make a temporary copy of the database: {0}. Point TMPDIR at a writable folder")]
    Scratch(io::Error),

    #[error(
        "{0} is open in another process. Stop Serbero first: two assistants must not share a key"
    )]
    InUse(PathBuf),

    #[error("{0} is not a Serbero database. Name the file that Serbero's `db_path` points to")]
    Foreign(PathBuf),

    #[error(
        "{path} has schema version {found}, and Tregua reads version {SCHEMA}. Start Serbero 0.2.5 \
         on it once to upgrade it"
    )]
    Older { path: PathBuf, found: u32 },

    #[error(
        "{path} has schema version {found}, and Tregua reads version {SCHEMA}, that of Serbero \
         0.2.5. Use a later Tregua"
    )]
    Newer { path: PathBuf, found: u32 },

    #[error("{path} is damaged: {cause}. Use a backup, or rebuild it with sqlite3's .recover")]
    Damaged { path: PathBuf, cause: rusqlite::Error },
}

/// A row that was left out. A bad dispute or session takes its whole dispute with it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("rowid {rowid} of `{table}`{}: `{column}` is not valid", .dispute.map(|id| format!(" (dispute {id})")).unwrap_or_default())]
pub struct BadRow {
    pub table: &'static str,
    pub rowid: i64,
    pub column: &'static str,
    pub dispute: Option<DisputeId>,
}

impl Error {
    pub(crate) fn sqlite(path: &Path, cause: rusqlite::Error) -> Error {
        match cause.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => Error::Foreign(path.into()),
            _ => Error::Damaged { path: path.into(), cause },
        }
    }
}

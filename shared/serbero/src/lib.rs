//! Serbero's SQLite database, read as Tregua's cases. `docs/from-serbero.md` says what carries over.
//!
//! It never writes to Serbero's files, and touches no server and no clock. No error repeats a
//! stored value, since any may be a party's words.

mod convert;
mod error;
mod record;
mod rows;
mod snapshot;

use std::path::Path;

pub use crate::convert::Imported;
pub use crate::error::{BadRow, Error};
pub use crate::record::Record;
use crate::snapshot::Snapshot;

#[derive(Debug)]
pub struct Database {
    /// In order of id.
    pub disputes: Vec<Record>,
    pub bad_rows: Vec<BadRow>,
}

impl Database {
    /// Reads the file at `path`, with whatever its write-ahead log still holds.
    pub fn read(path: &Path) -> Result<Database, Error> {
        let snapshot = Snapshot::take(path)?;
        rows::read(&snapshot.connection).map_err(|cause| Error::sqlite(path, cause))
    }
}

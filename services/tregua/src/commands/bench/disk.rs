//! What a data folder takes on disk, counted as `du` does.

use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::{fs, io};

use anyhow::Context;

/// The unit of `st_blocks`, whatever the file system's own block is.
const BLOCK_BYTES: u64 = 512;

/// PostgreSQL's write-ahead log (WAL), under the data folder.
const WAL_FOLDER: &str = "postgres/data/pg_wal";

pub(super) struct DiskUse {
    /// All but the WAL.
    pub(super) data_megabytes: f64,
    /// It is counted apart because it comes in large files, which PostgreSQL uses again and again.
    pub(super) wal_megabytes: f64,
}

impl DiskUse {
    pub(super) fn of(data_dir: &Path) -> anyhow::Result<DiskUse> {
        let megabytes = |folder: &Path| {
            let bytes = bytes_under(folder).map(|bytes| bytes as f64 / 1e6);
            bytes.with_context(|| format!("cannot measure {}", folder.display()))
        };
        let wal_megabytes = megabytes(&data_dir.join(WAL_FOLDER))?;
        Ok(DiskUse { data_megabytes: megabytes(data_dir)? - wal_megabytes, wal_megabytes })
    }
}

fn bytes_under(path: &Path) -> io::Result<u64> {
    let metadata = fs::symlink_metadata(path)?;
    let mut bytes = metadata.blocks() * BLOCK_BYTES;
    if metadata.is_dir() {
        for entry in fs::read_dir(path)? {
            match bytes_under(&entry?.path()) {
                // The servers are running, and may remove a file once it has been listed.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                more => bytes += more?,
            }
        }
    }
    Ok(bytes)
}

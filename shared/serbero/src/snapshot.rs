//! A private copy of the database. Even a read-only SQLite connection writes beside the original.

use std::fs::File;
use std::io;
use std::path::Path;

use nix::fcntl::{FcntlArg, fcntl};
use nix::libc;
use rusqlite::Connection;
use tempfile::TempDir;

use crate::Error;

pub(crate) const SCHEMA: u32 = 5;

pub(crate) struct Snapshot {
    // Fields drop in order: the connection closes before its folder goes.
    pub(crate) connection: Connection,
    _folder: TempDir,
}

impl Snapshot {
    pub(crate) fn take(path: &Path) -> Result<Snapshot, Error> {
        let unreadable = |path: &Path, cause| Error::Unreadable { path: path.into(), cause };
        // SQLite keeps the log beside the file itself, and not beside a link to it.
        let real = path.canonicalize().map_err(|cause| unreadable(path, cause))?;
        if !real.is_file() {
            return Err(Error::Foreign(path.into()));
        }
        let original = File::open(&real).map_err(|cause| unreadable(path, cause))?;
        if is_locked(&original) {
            return Err(Error::InUse(path.into()));
        }

        let folder = tempfile::tempdir().map_err(Error::Scratch)?;
        copy(original, &folder.path().join("db"))?;
        let mut log = real.into_os_string();
        log.push("-wal");
        match File::open(&log) {
            Ok(log) => copy(log, &folder.path().join("db-wal"))?,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            Err(cause) => return Err(unreadable(log.as_ref(), cause)),
        }

        let failed = |cause| Error::sqlite(path, cause);
        let connection = Connection::open(folder.path().join("db")).map_err(failed)?;
        let path = path.to_owned();
        match schema_version(&connection).map_err(failed)? {
            Some(SCHEMA) => Ok(Snapshot { connection, _folder: folder }),
            Some(found @ ..SCHEMA) => Err(Error::Older { path, found }),
            Some(found) => Err(Error::Newer { path, found }),
            None => Err(Error::Foreign(path)),
        }
    }
}

/// With a write-ahead log, a connection holds a read lock on the file for as long as it is open.
fn is_locked(file: &File) -> bool {
    let mut whole = libc::flock {
        l_type: libc::F_WRLCK as _,
        l_whence: libc::SEEK_SET as _,
        l_start: 0,
        l_len: 0,
        l_pid: 0,
    };
    fcntl(file, FcntlArg::F_GETLK(&mut whole)).is_ok()
        && whole.l_type != libc::F_UNLCK as libc::c_short
}

fn copy(mut from: File, to: &Path) -> Result<(), Error> {
    File::create(to).and_then(|mut to| io::copy(&mut from, &mut to)).map_err(Error::Scratch)?;
    Ok(())
}

fn schema_version(connection: &Connection) -> rusqlite::Result<Option<u32>> {
    if !connection.column_exists(None, "schema_version", "version")?
        || !connection.column_exists(None, "disputes", "dispute_id")?
    {
        return Ok(None);
    }
    connection.query_row("SELECT max(version) FROM schema_version", [], |row| row.get(0))
}

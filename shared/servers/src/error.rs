use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

/// Why a private server is not running. None of these passes by itself, so none is worth a retry.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{wanted} was not found{found}. Run scripts/setup.sh in Tregua's source folder or install \
         your system's package, or set {variable} to use a server of your own"
    )]
    Missing { wanted: String, found: String, variable: &'static str },

    #[error(
        "the cluster in {cluster} was made by PostgreSQL {major}, which is not installed. Install \
         that version again. To leave it, run `tregua backup`, move the cluster aside, and run \
         `tregua restore`; see \"A new PostgreSQL\" in docs/operating.md"
    )]
    ClusterVersion { cluster: PathBuf, major: String },

    #[error(
        "{program} of PostgreSQL {major}, the server's version, or of a newer one was not found. \
         Install the client programs, such as the package postgresql-client-{major}"
    )]
    MissingClient { program: &'static str, major: u32 },

    #[error(
        "the database URL is not valid; write it as postgres://user:password@host:5432/database"
    )]
    Url,

    #[error("another Tregua is using {0}. Stop it, or choose another folder with --data-dir")]
    InUse(PathBuf),

    #[error("{0} belongs to another user. Run as that user, or choose another --data-dir")]
    NotOurs(PathBuf),

    #[error(
        "a server from an earlier run still holds {0}. End it; `fuser -v` on that file lists it"
    )]
    Orphan(PathBuf),

    #[error("PostgreSQL does not run as root, and {0}. Or run Tregua as an ordinary user")]
    Root(String),

    #[error("{program} ended ({status}). The end of {log}:\n{tail}")]
    Exited { program: &'static str, status: ExitStatus, log: PathBuf, tail: String },

    #[error("{program} was not ready after {seconds} s. See {log}")]
    NotReady { program: &'static str, seconds: u64, log: PathBuf },

    #[error("cannot {action} {path}: {cause}")]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
}

/// For `map_err`: says what was being done, and to which file.
pub(crate) fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    let path = path.to_owned();
    move |cause| Error::Io { action, path, cause }
}

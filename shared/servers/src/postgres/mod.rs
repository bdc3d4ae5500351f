mod launcher;

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use self::launcher::{Launcher, is_hidden};
use crate::error::{Error, cannot};
use crate::folder::{Folder, check_owner, read_if_present, remove_if_present};
use crate::orphan::ServerLock;
use crate::process::Process;
use crate::programs::{PostgresInstall, Search};
use crate::short_path::ShortPath;

pub(crate) const FOLDER: &str = "postgres";
const USER: &str = "tregua";
const SOCKET: &str = ".s.PGSQL.5432";
const PID_FILE: &str = "postmaster.pid";
/// macOS's limit. Linux allows four bytes more.
const MAX_SOCKET_PATH: usize = 103;

const SETTINGS: [&str; 9] = [
    "listen_addresses=",
    "port=5432",
    // The cluster's own folder, which is private. A relative path is never too long.
    "unix_socket_directories=.",
    // `scripts/setup.sh` does not fetch LLVM.
    "jit=off",
    // To spare a small server's memory. The system's own cache holds what these buffers do not,
    // and Tregua uses neither logical replication nor serializable transactions.
    "shared_buffers=16MB",
    "max_logical_replication_workers=0",
    "max_pred_locks_per_transaction=10",
    // The detail of an error, and its statement, can quote a party's text.
    "log_error_verbosity=terse",
    "log_min_error_statement=panic",
];

/// A PostgreSQL cluster that listens only on a socket in a private folder.
pub struct Postgres {
    // Fields drop in order: the server stops before its folder is free for another owner.
    process: Process,
    _short_path: Option<ShortPath>,
    _folder: Folder,
    url: String,
}

impl Postgres {
    /// Fails if [`Postgres::start`] would refuse what is in `data_dir`. It changes nothing.
    pub async fn check_folder(data_dir: impl AsRef<Path>) -> Result<(), Error> {
        check_owner(&data_dir.as_ref().join(FOLDER))?;
        Self::cluster_version(data_dir).await.map(drop)
    }

    /// The major version of the cluster in `data_dir`, if it has one. It fails unless that version
    /// is installed.
    pub async fn cluster_version(data_dir: impl AsRef<Path>) -> Result<Option<u32>, Error> {
        let cluster = data_dir.as_ref().join(FOLDER).join("data");
        let install = choose(Search::of_this_user().postgres().await?, &cluster)?;
        Ok(cluster.exists().then_some(install.major))
    }

    /// Whether a server has ever been started in `data_dir`.
    pub fn has_cluster(data_dir: impl AsRef<Path>) -> bool {
        data_dir.as_ref().join(FOLDER).join("data/PG_VERSION").exists()
    }

    /// Starts it in `<data_dir>/postgres`, making the cluster if there is none.
    pub async fn start(data_dir: impl AsRef<Path>) -> Result<Self, Error> {
        Self::start_with(data_dir, &[]).await
    }

    /// With more `name=value` settings, which win. [`Postgres::url`] takes the port to be 5432.
    pub async fn start_with(data_dir: impl AsRef<Path>, settings: &[&str]) -> Result<Self, Error> {
        let installs = Search::of_this_user().postgres().await?;
        let folder = Folder::claim(&data_dir.as_ref().join(FOLDER)).await?;
        let cluster = folder.path().join("data");
        let install = choose(installs, &cluster)?;
        let mut server_lock = ServerLock::acquire(&folder).await?;

        let fits_url = cluster.join(SOCKET).to_str().is_some_and(|s| s.len() <= MAX_SOCKET_PATH);
        let short_path =
            (!fits_url || is_hidden(&install)).then(|| ShortPath::of(&folder)).transpose()?;
        let url = match &short_path {
            Some(short_path) if !fits_url => socket_url(&short_path.shortcut(&cluster)?),
            _ => socket_url(&cluster),
        };
        let launcher = Launcher::new(install, &cluster, short_path.as_ref())?;

        if !cluster.exists() {
            create_cluster(&launcher, &folder, &cluster, server_lock).await?;
            server_lock = ServerLock::acquire(&folder).await?;
        }
        clear_stale_locks(&cluster, &server_lock)?;

        let mut command = launcher.command("postgres", &cluster)?;
        command.args(SETTINGS.iter().chain(settings).flat_map(|setting| ["-c", setting]));
        let mut process = Process::spawn("postgres", command, &folder, server_lock)?;
        process.until_ready(|process| postmaster(&cluster) == Some((process.pid(), true))).await?;
        folder.publish_url(&url)?;
        Ok(Self { process, _short_path: short_path, _folder: folder, url })
    }

    /// The `postgres` database, as a superuser. It is the same after a restart.
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// Resolves if the server ends by itself. Safe to cancel.
    pub async fn exited(&mut self) -> Error {
        self.process.exited().await
    }

    /// Dropping it does the same, but blocks the thread.
    pub async fn stop(mut self) {
        self.process.stop().await;
    }
}

/// An install of the version that made the cluster; for a new cluster, any.
fn choose(installs: Vec<PostgresInstall>, cluster: &Path) -> Result<PostgresInstall, Error> {
    let made_by = read_if_present(&cluster.join("PG_VERSION"))?.unwrap_or_default();
    let major = made_by.trim();
    installs
        .into_iter()
        .filter(|install| major.is_empty() || install.major.to_string() == major)
        .min_by_key(|install| (is_hidden(install), install.tree.is_none() && is_hidden(install)))
        .ok_or_else(|| Error::ClusterVersion { cluster: cluster.into(), major: major.into() })
}

/// Builds it under another name, so that a cluster is either whole or absent.
async fn create_cluster(
    launcher: &Launcher,
    folder: &Folder,
    cluster: &Path,
    server_lock: ServerLock,
) -> Result<(), Error> {
    let draft = cluster.with_extension("new");
    remove_if_present(&draft)?;
    launcher.create_folder(&draft)?;
    let mut initdb = launcher.command("initdb", &draft)?;
    initdb.args(["--username", USER, "--encoding=UTF8", "--locale=C"]).env("TZ", "UTC");
    initdb.args(["--auth-local=trust", "--auth-host=reject"]);
    Process::spawn("initdb", initdb, folder, server_lock)?.succeed().await?;
    fs::rename(&draft, cluster)
        .and_then(|()| File::open(folder.path())?.sync_all())
        .map_err(cannot("create", cluster))
}

/// PostgreSQL takes a reused pid or a zombie for a live server. We know that ours has ended; the
/// files of a server that someone else started here are left to protect it.
fn clear_stale_locks(cluster: &Path, server_lock: &ServerLock) -> Result<(), Error> {
    for name in [PID_FILE, &format!("{SOCKET}.lock")] {
        let path = cluster.join(name);
        let text = read_if_present(&path)?.unwrap_or_default();
        let pid = text.lines().next().and_then(|line| line.parse().ok());
        if text.is_empty() || pid.is_some() && pid == server_lock.previous_pid {
            remove_if_present(&path)?;
        }
    }
    Ok(())
}

/// The server's pid, and whether it takes connections: lines 1 and 8 of its pid file.
fn postmaster(cluster: &Path) -> Option<(u32, bool)> {
    let text = read_if_present(&cluster.join(PID_FILE)).ok()??;
    let mut lines = text.lines();
    Some((lines.next()?.parse().ok()?, lines.nth(6)?.trim() == "ready"))
}

fn socket_url(folder: &Path) -> String {
    let host: String =
        url::form_urlencoded::byte_serialize(folder.as_os_str().as_bytes()).collect();
    // psql does not read `+` as a space.
    let host = host.replace('+', "%20");
    format!("postgres://{USER}@localhost:5432/postgres?host={host}&sslmode=disable")
}

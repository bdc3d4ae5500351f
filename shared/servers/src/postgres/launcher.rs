//! Builds the commands that run PostgreSQL's programs, which refuse to run as root.
//!
//! Under root they run as another account, which may be unable to traverse the path to the cluster
//! (root's home is closed to it). No permission is loosened for that: the cluster's folder is
//! passed as an open descriptor, and named through `/proc/self/fd`.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, chown};
use std::path::{Path, PathBuf};

use nix::unistd::{User, geteuid};
use tokio::process::Command;

use crate::error::{Error, cannot};
use crate::process;
use crate::programs::{PostgresInstall, library_path};
use crate::short_path::ShortPath;

/// Safe Rust can pass only the three standard descriptors, so a shell moves one out of the way.
const MOVE_STDOUT_TO_FD_7: &str = r#"exec "$@" 7<&1 >/dev/null"#;

pub(super) struct Launcher {
    bin: PathBuf,
    tree: Option<PathBuf>,
    /// Whom to run as, in place of root.
    account: Option<Account>,
}

#[derive(Clone, Copy)]
struct Account {
    uid: u32,
    gid: u32,
}

impl Launcher {
    pub(super) fn new(
        install: PostgresInstall,
        cluster: &Path,
        short_path: Option<&ShortPath>,
    ) -> Result<Self, Error> {
        let account = geteuid().is_root().then(|| Account::for_cluster(cluster)).transpose()?;
        if !is_hidden(&install) {
            return Ok(Self { bin: install.bin, tree: install.tree, account });
        }
        // PostgreSQL resolves the real path of its programs, so a descriptor cannot help here.
        if let (Some(tree), Some(short_path)) = (&install.tree, short_path)
            && let Ok(bin) = install.bin.strip_prefix(tree)
        {
            let mirror = short_path.mirror(tree)?;
            return Ok(Self { bin: mirror.join(bin), tree: Some(mirror), account });
        }
        Err(Error::Root(format!(
            "no other account can reach {}. Install your system's PostgreSQL package",
            install.bin.display()
        )))
    }

    pub(super) fn create_folder(&self, cluster: &Path) -> Result<(), Error> {
        DirBuilder::new().mode(0o700).create(cluster).map_err(cannot("create", cluster))?;
        let Some(Account { uid, gid }) = self.account else { return Ok(()) };
        chown(cluster, Some(uid), Some(gid)).map_err(cannot("change the owner of", cluster))
    }

    pub(super) fn command(&self, program: &str, cluster: &Path) -> Result<Command, Error> {
        let program = self.bin.join(program);
        let mut command;
        if let Some(Account { uid, gid }) = self.account {
            command = process::command("/bin/sh");
            command.args(["-c", MOVE_STDOUT_TO_FD_7, "sh"]).arg(program);
            command.args(["-D", "/proc/self/fd/7"]).uid(uid).gid(gid);
            command.stdout(File::open(cluster).map_err(cannot("open", cluster))?);
        } else {
            command = process::command(program);
            command.arg("-D").arg(cluster);
        }
        command.env("LC_ALL", "C").envs(library_path(self.tree.as_deref()));
        Ok(command)
    }
}

/// Whether we are root, and the programs are where the account that will run them cannot go.
pub(super) fn is_hidden(install: &PostgresInstall) -> bool {
    let closed = |folder: &Path| fs::metadata(folder).is_ok_and(|found| found.mode() & 0o001 == 0);
    geteuid().is_root() && install.bin.ancestors().any(closed)
}

impl Account {
    fn for_cluster(cluster: &Path) -> Result<Self, Error> {
        if !cfg!(target_os = "linux") {
            return Err(Error::Root(
                "Tregua can switch accounts only on Linux. Set TREGUA_DATABASE_URL".into(),
            ));
        }
        match fs::metadata(cluster) {
            Ok(found) if found.uid() == 0 => Err(Error::Root(format!(
                "root owns the cluster. Run `chown -R nobody: '{}'`",
                cluster.display()
            ))),
            Ok(found) => Ok(Self { uid: found.uid(), gid: found.gid() }),
            Err(_) => ["postgres", "nobody"]
                .into_iter()
                .find_map(|name| User::from_name(name).ok().flatten())
                .map(|user| Self { uid: user.uid.as_raw(), gid: user.gid.as_raw() })
                .ok_or_else(|| {
                    Error::Root("there is no `postgres` or `nobody` account. Add one".into())
                }),
        }
    }
}

//! Finds the servers' programs. `scripts/setup.sh` looks in the same places, and a package brings
//! its own nats-server.

use std::env;
use std::path::{Path, PathBuf};

use tokio::process::Command;

use crate::error::Error;

const MIN_NATS: [u32; 3] = [2, 10, 23];
const MIN_POSTGRES: u32 = 13;

/// The folders to search, best first.
pub(crate) struct Search {
    folders: Vec<PathBuf>,
    tools: Option<PathBuf>,
}

pub(crate) struct PostgresInstall {
    pub(crate) bin: PathBuf,
    /// The tree that `scripts/setup.sh` unpacked, if `bin` is in it. It can be moved as a whole.
    pub(crate) tree: Option<PathBuf>,
    pub(crate) major: u32,
}

impl Search {
    pub(crate) fn of_this_user() -> Self {
        let tools = env::var_os("XDG_DATA_HOME")
            .filter(|home| !home.is_empty())
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".local/share")))
            .and_then(|home| home.join("tregua/tools").canonicalize().ok());

        let mut folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .filter(|folder| folder.is_absolute())
            .collect();
        folders.extend(["/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin"].map(PathBuf::from));
        folders.extend(versioned_bins(Path::new("/usr/lib/postgresql"), ""));
        folders.extend(versioned_bins(Path::new("/usr"), "pgsql-"));
        folders.extend(versioned_bins(Path::new("/opt/homebrew/opt"), "postgresql"));
        folders.extend(versioned_bins(Path::new("/usr/local/opt"), "postgresql"));
        folders.extend(packaged_programs());
        if let Some(tools) = &tools {
            folders.push(tools.join("bin"));
            folders.extend(versioned_bins(&tools.join("postgresql/usr/lib/postgresql"), ""));
        }
        Self { folders, tools }
    }

    pub(crate) async fn nats(&self) -> Result<PathBuf, Error> {
        let mut found = String::new();
        for program in self.programs("nats-server") {
            match version(Command::new(&program)).await {
                Some(version) if version >= MIN_NATS.to_vec() => return Ok(program),
                version => found = unfit(&program, version),
            }
        }
        let wanted = format!("nats-server {} or newer", dotted(&MIN_NATS));
        Err(Error::Missing { wanted, found, variable: "TREGUA_NATS_URL" })
    }

    /// Every usable install, and at least one.
    pub(crate) async fn postgres(&self) -> Result<Vec<PostgresInstall>, Error> {
        let unpacked = self.tools.as_ref().map(|tools| tools.join("postgresql"));
        let (mut installs, mut found) = (Vec::new(), String::new());
        for program in self.programs("postgres") {
            let Some(bin) = program.parent().filter(|bin| bin.join("initdb").is_file()) else {
                continue;
            };
            let tree = unpacked.clone().filter(|tree| bin.starts_with(tree));
            let mut command = Command::new(&program);
            command.envs(library_path(tree.as_deref()));
            match version(command).await.as_deref() {
                Some(&[major, ..]) if major >= MIN_POSTGRES => {
                    installs.push(PostgresInstall { bin: bin.to_owned(), tree, major });
                }
                version => found = unfit(&program, version.map(<[u32]>::to_vec)),
            }
        }
        if installs.is_empty() {
            let wanted = format!("PostgreSQL {MIN_POSTGRES} or newer");
            return Err(Error::Missing { wanted, found, variable: "TREGUA_DATABASE_URL" });
        }
        Ok(installs)
    }

    /// Each copy of the client program `name` that runs, with its version, oldest first.
    pub(crate) async fn clients(&self, name: &str) -> Vec<(Vec<u32>, PathBuf)> {
        let mut clients = Vec::new();
        for program in self.programs(name) {
            clients.extend(version(self.client(&program)).await.map(|version| (version, program)));
        }
        clients.sort_by(|(one, _), (other, _)| one.cmp(other));
        clients
    }

    /// A command that runs a client program, with none of this process's environment.
    pub(crate) fn client(&self, program: &Path) -> Command {
        let unpacked = self.tools.as_ref().map(|tools| tools.join("postgresql"));
        let tree = unpacked.as_deref().filter(|tree| program.starts_with(tree));
        let mut command = Command::new(program);
        command.env_clear().envs(library_path(tree)).kill_on_drop(true);
        command
    }

    fn programs(&self, name: &str) -> Vec<PathBuf> {
        let mut programs = Vec::new();
        for program in self.folders.iter().flat_map(|folder| folder.join(name).canonicalize()) {
            if !programs.contains(&program) {
                programs.push(program);
            }
        }
        programs
    }
}

/// The variable that lets an unpacked tree find the libraries that came with it.
pub(crate) fn library_path(tree: Option<&Path>) -> Option<(&'static str, PathBuf)> {
    tree.map(|tree| ("LD_LIBRARY_PATH", tree.join("libs")))
}

/// `<prefix>/libexec/tregua`, if this program is `<prefix>/bin/tregua` or a link to that.
fn packaged_programs() -> Option<PathBuf> {
    let program = env::current_exe().ok()?.canonicalize().ok()?;
    Some(program.parent()?.parent()?.join("libexec/tregua"))
}

/// `<parent>/<prefix>*/bin`, newest first.
fn versioned_bins(parent: &Path, prefix: &str) -> impl Iterator<Item = PathBuf> {
    let entries = parent.read_dir().into_iter().flatten().flatten();
    let mut bins: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path().join("bin"))
        .collect();
    bins.sort();
    bins.into_iter().rev()
}

async fn version(mut program: Command) -> Option<Vec<u32>> {
    let output = program.arg("--version").output().await.ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let number = text
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .find(|word| word.starts_with(|c: char| c.is_ascii_digit()))?;
    Some(number.split('.').map_while(|part| part.parse().ok()).collect())
}

fn unfit(program: &Path, version: Option<Vec<u32>>) -> String {
    match version {
        Some(version) => format!(" ({} is {})", program.display(), dotted(&version)),
        None => format!(" ({} does not run)", program.display()),
    }
}

fn dotted(version: &[u32]) -> String {
    version.iter().map(u32::to_string).collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A folder whose `nats-server` only reports a version.
    async fn reporting(version: &str) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        // Written by a child: a file that this process had open for writing may be "busy".
        let script = format!(
            "printf '#!/bin/sh\\necho nats-server: v{version}' >nats-server; chmod +x nats-server"
        );
        let mut shell = Command::new("sh");
        assert!(shell.args(["-c", &script]).current_dir(&folder).status().await.unwrap().success());
        folder
    }

    fn search(folders: &[&tempfile::TempDir]) -> Search {
        Search { folders: folders.iter().map(|f| f.path().to_owned()).collect(), tools: None }
    }

    #[tokio::test]
    async fn an_old_nats_is_named_when_alone_and_passed_over_otherwise() {
        let (old, new) = (reporting("2.9.25").await, reporting("2.11.0-beta").await);

        let error = search(&[&old]).nats().await.unwrap_err().to_string();
        assert!(error.contains("is 2.9.25") && error.contains("scripts/setup.sh"), "{error}");

        let chosen = search(&[&old, &new]).nats().await.unwrap();
        assert!(chosen.starts_with(new.path().canonicalize().unwrap()));
    }

    #[tokio::test]
    async fn a_missing_postgres_says_how_to_get_it() {
        let error = search(&[]).postgres().await.err().unwrap().to_string();
        assert!(error.contains("scripts/setup.sh") && error.contains("TREGUA_DATABASE_URL"));
    }
}

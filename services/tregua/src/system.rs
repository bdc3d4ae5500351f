//! The system's service: the installation that the systemd unit runs.
//!
//! Its private servers admit only its own user. So a command that root runs, with no config of its
//! own, starts again as that user, with what the unit gives the service.

mod environment;

use std::convert::Infallible;
use std::env;
use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Context;
use nix::unistd::User;
use tregua_config::Config;

// As in deploy/systemd/tregua.service.
pub(crate) const CONFIG: &str = "/etc/tregua/tregua.toml";
const KEY: &str = "/etc/tregua/tregua.key";
const ENVIRONMENT: &str = "/etc/tregua/environment";
const DATA_DIR: &str = "/var/lib/tregua";
const USER: &str = "tregua";

/// Where the Debian package puts the binary.
const PACKAGED: &str = "/usr/bin/tregua";
/// Where the manual has an operator put it.
const INSTALLED_BY_HAND: &str = "/usr/local/bin/tregua";

/// Tells the command that root has handed it over.
const HANDED_OVER: &str = "TREGUA_HANDED_OVER";

/// What systemd gives a service.
const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const TERMINAL_VARIABLES: [&str; 4] = ["TERM", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"];

pub(crate) struct System {
    program: PathBuf,
    user: User,
}

impl System {
    /// `None` unless this is the service's own binary, so that no other copy, such as one under
    /// test, reaches the service's data.
    pub(crate) fn find() -> Option<System> {
        let program = env::current_exe().ok()?;
        if program != Path::new(PACKAGED) && program != Path::new(INSTALLED_BY_HAND) {
            return None;
        }
        let user = User::from_name(USER).ok()??;
        (user.dir == Path::new(DATA_DIR)).then_some(System { program, user })
    }

    pub(crate) fn is_packaged(&self) -> bool {
        self.program == Path::new(PACKAGED)
    }

    /// Replaces this process with the same command, run as the service. Root's own `TREGUA_`
    /// variables win over the service's.
    pub(crate) fn hand_over(&self) -> anyhow::Result<Infallible> {
        let mut variables = environment::read(Path::new(ENVIRONMENT))?;
        let is_kept =
            |name: &str| name.starts_with("TREGUA_") || TERMINAL_VARIABLES.contains(&name);
        variables.extend(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_kept)));
        if !variables.iter().any(names_a_key) && Path::new(KEY).exists() {
            // Only root can read the file.
            let key = tregua_config::text::read(Path::new(KEY));
            let key = key.with_context(|| format!("cannot read {KEY}"))?;
            variables.push(("TREGUA_PRIVATE_KEY".into(), key.into()));
        }

        let mut command = Command::new(&self.program);
        command.args(env::args_os().skip(1));
        command.env_clear().env("PATH", PATH).env("HOME", DATA_DIR).envs(variables);
        command.env("TREGUA_CONFIG", CONFIG).env(HANDED_OVER, "1");
        let error = command.uid(self.user.uid.as_raw()).gid(self.user.gid.as_raw()).exec();
        Err(error).with_context(|| format!("cannot run as the user {USER}"))
    }
}

fn names_a_key((name, value): &(OsString, OsString)) -> bool {
    !value.is_empty() && (name == "TREGUA_PRIVATE_KEY" || name == "TREGUA_PRIVATE_KEY_FILE")
}

/// Gives a command that was handed over the service's folders. It stays in root's working folder,
/// where the files on its command line are.
pub(crate) fn adjust(config: &mut Config) {
    if env::var_os(HANDED_OVER).is_some() {
        config.service.data_dir = DATA_DIR.into();
        config.service.serbero_db = Path::new(DATA_DIR).join(&config.service.serbero_db);
    }
}

/// Someone who typed `sudo` does not expect to be refused a file.
pub(crate) fn advice_on(error: &anyhow::Error) -> Option<String> {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    let is_refused = causes.any(|cause| cause.kind() == io::ErrorKind::PermissionDenied);
    (is_refused && env::var_os(HANDED_OVER).is_some()).then(|| {
        format!(
            "This command ran as the user {USER}. Name a file that this user can reach. Backup \
             and restore also take -, as in `sudo cat FILE | sudo tregua restore -`."
        )
    })
}

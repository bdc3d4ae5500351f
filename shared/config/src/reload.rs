//! Reading the config file again, for a process that is running.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use tregua_domain::Rules;

use crate::{Config, Env, Error, text};

/// The tables and keys that [`adopt`] takes from a new file. Any other needs a restart.
const RELOADED: [&str; 12] = [
    "solvers",
    "observers",
    "alerts",
    "notify.renotify_after",
    "tregua.retention",
    "mediation.quiet_period",
    "mediation.response_timeout",
    "mediation.self_resolution_timeout",
    "mediation.handoff_grace",
    "mediation.delivery_timeout",
    "mediation.take_timeout",
    "mediation.take_delay",
];

/// The file that a process started from.
pub struct ConfigFile {
    path: PathBuf,
    env: Env,
    at_start: Keys,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Reloaded {
    /// The running config, with the file's solvers, observers, alerts and timings.
    pub config: Config,
    /// The other keys that are not as they were at the start, such as `mostro.relays`.
    pub needs_restart: Vec<String>,
    /// The warnings that the new file brings, and the old did not.
    pub notes: Vec<String>,
}

/// Each value, by `table.key`. A list of tables is one value.
type Keys = BTreeMap<String, toml::Value>;

impl ConfigFile {
    /// As [`Config::load`].
    pub fn load(path: &Path, env: &Env) -> Result<(ConfigFile, Config), Error> {
        let (config, at_start) = read(path, env)?;
        Ok((ConfigFile { path: config.path.clone(), env: env.clone(), at_start }, config))
    }

    /// Fails as a start would, even for a fault in a key that only a restart applies.
    pub fn reload(&self, running: &Config) -> Result<Reloaded, Error> {
        let (new, keys) = read(&self.path, &self.env)?;
        let names: BTreeSet<_> = keys.keys().chain(self.at_start.keys()).collect();
        let needs_restart = names.into_iter().filter(|&name| {
            !RELOADED.contains(&name.as_str()) && keys.get(name) != self.at_start.get(name)
        });
        Ok(Reloaded {
            notes: new.notes.iter().filter(|&it| !running.notes.contains(it)).cloned().collect(),
            config: adopt(running, new),
            needs_restart: needs_restart.cloned().collect(),
        })
    }
}

fn read(path: &Path, env: &Env) -> Result<(Config, Keys), Error> {
    let unreadable = |cause| Error::Unreadable { path: path.to_owned(), cause };
    let text = text::read(path).map_err(unreadable)?;
    let config = Config::parse(&text, &std::path::absolute(path).map_err(unreadable)?, env)?;
    let mut keys = Keys::new();
    for (name, value) in text.parse::<toml::Table>().unwrap_or_default() {
        match value {
            toml::Value::Table(table) => {
                keys.extend(table.into_iter().map(|(key, value)| (format!("{name}.{key}"), value)));
            }
            list => drop(keys.insert(name, list)),
        }
    }
    Ok((config, keys))
}

fn adopt(running: &Config, new: Config) -> Config {
    let mut config = running.clone();
    config.secrets.recipients = new.secrets.recipients;
    (config.alerts, config.notes) = (new.alerts, new.notes);
    config.rules = Rules {
        solvers: new.rules.solvers,
        solver_languages: new.rules.solver_languages,
        digests: new.rules.digests,
        observers: new.rules.observers,
        alerts: new.rules.alerts,
        renotify_after: new.rules.renotify_after,
        retention: new.rules.retention,
        quiet_period: new.rules.quiet_period,
        response_timeout: new.rules.response_timeout,
        self_resolution_timeout: new.rules.self_resolution_timeout,
        handoff_grace: new.rules.handoff_grace,
        delivery_timeout: new.rules.delivery_timeout,
        take_timeout: new.rules.take_timeout,
        take_delay: new.rules.take_delay,
        ..config.rules
    };
    config
}

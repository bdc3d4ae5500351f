//! The config file, the environment and secrets. `docs/configuration.md` describes every key.
//!
//! It reads files and nothing else: the environment is an argument, and a secret is read only when
//! a role asks for it. No error repeats a value, since any value may be a misplaced secret.

mod alerts;
mod catalogs;
mod console;
mod document;
mod env;
mod error;
mod judge;
mod reload;
mod rules;
mod secrets;
mod service;
mod template;
pub mod text;
mod thresholds;
mod values;

use std::path::{Path, PathBuf};

use nostr_sdk::prelude::RelayUrl;
use tregua_domain::{PubKey, Rules};
use url::Url;

pub use crate::alerts::{AlertChannel, AlertKind};
pub use crate::console::{Console, Evidence};
use crate::document::{Document, Table};
pub use crate::env::Env;
pub use crate::error::{Error, SettingSource, SettingSource as Place};
pub use crate::judge::{Judge, Model, Provider};
pub use crate::reload::{ConfigFile, Reloaded};
pub use crate::secrets::Secrets;
pub use crate::service::Service;
pub use crate::template::{KEY_FILE, template};
pub use crate::thresholds::LanguageThresholds;
pub use crate::values::{parse_pubkey, parse_relay};

/// The name under which the file is looked for first, and which `tregua init` writes.
pub const CONFIG_FILE: &str = "tregua.toml";

#[derive(Debug, Clone)]
pub struct Config {
    pub path: PathBuf,
    pub service: Service,
    pub mostro: Mostro,
    pub rules: Rules,
    pub alerts: Vec<AlertChannel>,
    pub judge: Judge,
    pub console: Console,
    pub evidence: Evidence,
    pub secrets: Secrets,
    /// Sentences for `doctor` and the start-up log: what is off, limited or ignored, and why.
    pub notes: Vec<String>,
}

/// The node that Tregua serves.
#[derive(Debug, Clone)]
pub struct Mostro {
    pub pubkey: PubKey,
    pub relays: Vec<RelayUrl>,
    pub push_server_url: Option<Url>,
}

impl Config {
    /// The file to load when none is named on the command line.
    pub fn locate(working_dir: &Path, env: &Env) -> Result<PathBuf, Error> {
        let named = |variable| env.get(variable).map(|path| working_dir.join(path));
        let present = |name| Some(working_dir.join(name)).filter(|path| path.exists());
        named("TREGUA_CONFIG")
            .or_else(|| present(CONFIG_FILE))
            .or_else(|| named("SERBERO_CONFIG"))
            .or_else(|| present("config.toml"))
            .ok_or_else(|| Error::NotFound(working_dir.to_owned()))
    }

    pub fn load(path: &Path, env: &Env) -> Result<Config, Error> {
        Ok(ConfigFile::load(path, env)?.1)
    }

    /// Reads `text` as if it were the file at `path`, which need not exist.
    pub fn parse(text: &str, path: &Path, env: &Env) -> Result<Config, Error> {
        let document = Document::parse(text, path)?;
        let root = document.root()?;
        let mut notes = Vec::new();

        let service = Service::read(&root, env)?;
        let mostro = Mostro::read(&root)?;
        let catalogs = catalogs::load(&root, service.prompts_dir.as_deref())?;
        let (mut rules, recipients) =
            rules::read(&root, catalogs.clone(), mostro.pubkey, &mut notes)?;
        let judge = Judge::read(&root, &catalogs, &mut rules, &mut notes)?;
        notes.extend(rules::limits(&rules));
        let alerts = alerts::read(&root, &mut rules, &mut notes)?;
        let (console, evidence) = (Console::read(&root)?, Evidence::read(&root)?);
        rules.console_url.clone_from(&console.url);
        rules.has_outside_model = judge.model.is_some();
        rules.model_time = judge.model.as_ref().map(Model::longest).unwrap_or_default();
        let secrets = Secrets::locate(&root, env, &judge, recipients)?;
        notes.extend(secrets.exposed_files(&alerts));
        Ok(Config {
            path: path.to_owned(),
            service,
            mostro,
            rules,
            alerts,
            judge,
            console,
            evidence,
            secrets,
            notes,
        })
    }
}

impl Mostro {
    fn read(root: &Table) -> Result<Mostro, Error> {
        let table = root.section("mostro")?;
        let pubkey = table.require("pubkey", "the node's public key")?.parse(parse_pubkey)?;
        let listed = table.require("relays", "a list of the node's relays")?;
        let mut relays = Vec::new();
        for relay in listed.items()? {
            let relay = relay.parse(parse_relay)?;
            if !relays.contains(&relay) {
                relays.push(relay);
            }
        }
        if relays.is_empty() {
            return Err(listed.error("is empty. List at least one of the node's relays"));
        }
        let push_server_url = table.parse("push_server_url", values::http_url)?;
        Ok(Mostro { pubkey, relays, push_server_url })
    }
}

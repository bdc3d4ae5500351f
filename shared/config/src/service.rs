//! `[tregua]` and `[serbero]`: how the process runs.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use crate::document::Table;
use crate::error::{Error, SettingSource};
use crate::{Env, values};

pub(crate) const TREGUA_KEYS: &[&str] = &[
    "private_key_env",
    "private_key_file",
    "nats_url",
    "database_url",
    "data_dir",
    "listen",
    "log_level",
    "prompts_dir",
    "concurrency",
    "retention",
    "db_path",
];
pub(crate) const SERBERO_KEYS: &[&str] = &["private_key_env", "db_path", "log_level"];

#[derive(Debug, Clone)]
pub struct Service {
    pub data_dir: PathBuf,
    pub listen: SocketAddr,
    /// In the syntax of `tracing`'s `EnvFilter`.
    pub log_filter: String,
    pub prompts_dir: Option<PathBuf>,
    /// The most jobs in hand, for each of session, classifier, reply-gate and writer.
    pub concurrency: usize,
    /// Serbero's database, to import if it exists. Relative to the working directory, as it is
    /// for Serbero.
    pub serbero_db: PathBuf,
}

impl Service {
    pub(crate) fn read(root: &Table, env: &Env) -> Result<Service, Error> {
        let (tregua, serbero) = (root.section("tregua")?, root.section("serbero")?);
        let data_dir = tregua.parse("data_dir", values::path)?;
        let listen = tregua.parse("listen", values::listen_address)?;
        let log_filter = log_filter_in(env)?
            .or(tregua.parse("log_level", values::log_filter)?)
            .or(serbero.parse("log_level", values::log_filter)?);
        let serbero_db =
            tregua.parse("db_path", values::path)?.or(serbero.parse("db_path", values::path)?);
        Ok(Service {
            data_dir: root.resolve(data_dir.unwrap_or_else(|| "tregua-data".into())),
            listen: listen.unwrap_or((Ipv4Addr::LOCALHOST, 8480).into()),
            log_filter: log_filter.unwrap_or_else(|| "info".into()),
            prompts_dir: tregua.parse("prompts_dir", values::path)?.map(|dir| root.resolve(dir)),
            concurrency: tregua.count("concurrency", 1..=1024)?.unwrap_or(64),
            serbero_db: serbero_db.unwrap_or_else(|| "serbero.db".into()),
        })
    }
}

fn log_filter_in(env: &Env) -> Result<Option<String>, Error> {
    let set =
        ["TREGUA_LOG", "SERBERO_LOG"].into_iter().find_map(|name| Some((name, env.get(name)?)));
    let Some((name, text)) = set else { return Ok(None) };
    values::log_filter(text)
        .map(Some)
        .map_err(|problem| SettingSource::Variable(name.into()).error(problem))
}

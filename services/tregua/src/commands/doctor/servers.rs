//! NATS and PostgreSQL. The service's own clients would make streams and tables, so these only look.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use async_nats::jetstream::Context as JetStream;
use nix::unistd::{AccessFlags, access};
use secrecy::{ExposeSecret, SecretString};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;
use tregua_bus::Bus;
use tregua_config::Config;
use tregua_servers::{Nats, Postgres, running_urls};
use tregua_store::{Store, StoreError};

static MIGRATIONS: Migrator = sqlx::migrate!("../../migrations");

const CAN_START: &str = "a private server can be started";

/// Leaves a connection in `nats` if a running server has JetStream.
pub(super) async fn nats(config: &Config, nats: &mut Option<JetStream>) -> anyhow::Result<String> {
    let dir = &config.service.data_dir;
    if let Some(url) = config.secrets.nats_url()? {
        return look_at_nats(url.expose_secret(), nats).await;
    }
    if let Some(url) = running_urls(dir)?.nats {
        return Ok(format!("the private server runs: {}", look_at_nats(&url, nats).await?));
    }
    let trial = trial_folder(dir)?;
    Nats::check_folder(dir)?;
    Nats::start(trial.path()).await?.stop().await;
    Ok(CAN_START.into())
}

/// Leaves a connection in `store` if the database has Tregua's tables.
pub(super) async fn postgres(config: &Config, store: &mut Option<Store>) -> anyhow::Result<String> {
    let dir = &config.service.data_dir;
    if let Some(url) = config.secrets.database_url()? {
        return look_at_postgres(&url, store).await;
    }
    if let Some(url) = running_urls(dir)?.postgres {
        let finding = look_at_postgres(&url.into(), store).await?;
        // A system upgrade can remove the programs of a server that still runs.
        let installed = Postgres::cluster_version(dir).await;
        installed.context("the private server runs, but could not start again")?;
        return Ok(format!("the private server runs: {finding}"));
    }
    let trial = trial_folder(dir)?;
    Postgres::check_folder(dir).await?;
    Postgres::start(trial.path()).await?.stop().await;
    let folder = std::path::absolute(dir)?.display().to_string();
    Ok(match Postgres::cluster_version(dir).await? {
        Some(major) => format!("{CAN_START}: {folder} holds a database of PostgreSQL {major}"),
        None => format!(
            "{CAN_START}. {folder} holds no database yet; if Tregua has run before, name its \
             folder with --data-dir"
        ),
    })
}

/// A private server is tried somewhere else, so that the data folder stays as it is.
fn trial_folder(data_dir: &Path) -> anyhow::Result<TempDir> {
    let data_dir = std::path::absolute(data_dir)?;
    let nearest = data_dir.ancestors().find(|path| path.exists()).unwrap_or(&data_dir);
    ensure!(
        nearest.is_dir() && access(nearest, AccessFlags::W_OK).is_ok(),
        "{} is not a folder that this user can write to. Choose another with --data-dir",
        nearest.display()
    );
    tempfile::tempdir().context("cannot make a temporary folder (point TMPDIR at a writable one)")
}

async fn look_at_nats(url: &str, nats: &mut Option<JetStream>) -> anyhow::Result<String> {
    let (client, address) = Bus::visit(url).await?;
    let version = client.server_info().version;
    let jetstream = async_nats::jetstream::new(client);
    super::queues::has_jetstream(&jetstream).await.with_context(|| format!("NATS at {address}"))?;
    *nats = Some(jetstream);
    Ok(format!("NATS {version} at {address}, with JetStream"))
}

async fn look_at_postgres(url: &SecretString, store: &mut Option<Store>) -> anyhow::Result<String> {
    let connected = Store::connect(url.expose_secret(), 1).await?;
    // PgBouncer refuses `extra_float_digits`.
    let options = url.expose_secret().parse::<PgConnectOptions>()?.extra_float_digits(None);
    let mut sql = PgConnection::connect_with(&options).await?;
    let (version, has_tables, may_create): (String, bool, Option<bool>) = sqlx::query_as(
        "SELECT split_part(current_setting('server_version'), ' ', 1),
                to_regclass('_sqlx_migrations') IS NOT NULL,
                has_schema_privilege(current_schema(), 'CREATE')",
    )
    .fetch_one(&mut sql)
    .await?;
    let rows: Vec<(i64, bool, Vec<u8>)> = match has_tables {
        true => {
            let rows = sqlx::query_as("SELECT version, success, checksum FROM _sqlx_migrations");
            rows.fetch_all(&mut sql).await?
        }
        false => Vec::new(),
    };
    let mut applied = Vec::new();
    for (version, success, checksum) in rows {
        let known = MIGRATIONS.iter().find(|it| it.version == version);
        let known = known.ok_or(StoreError::Newer(version))?;
        ensure!(success, StoreError::from(MigrateError::Dirty(version)));
        ensure!(
            *known.checksum == checksum,
            StoreError::from(MigrateError::VersionMismatch(version))
        );
        applied.push(version);
    }
    *store = (!applied.is_empty()).then_some(connected);
    match MIGRATIONS.iter().filter(|it| !applied.contains(&it.version)).count() {
        0 => Ok(format!("PostgreSQL {version}; the schema is up to date")),
        pending if may_create == Some(true) => {
            Ok(format!("PostgreSQL {version}; migrations that `tregua run` will apply: {pending}"))
        }
        _ => bail!(
            "the schema is not up to date, and this user may not create tables. Grant it CREATE on \
             the schema, or run `tregua migrate` as the database's owner"
        ),
    }
}

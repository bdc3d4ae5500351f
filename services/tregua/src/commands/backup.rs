//! `tregua backup` and `tregua restore`. PostgreSQL is the truth, so NATS needs neither.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anstream::println;
use anyhow::{Context, bail, ensure};
use secrecy::ExposeSecret;
use serde_json::json;
use tempfile::NamedTempFile;
use tokio::process::Command;
use tregua_config::Config;
use tregua_servers::{postgres_client, running_urls};
use tregua_store::Store;

use super::disputes::print_json;
use crate::backing::Backing;
use crate::cli::Installation;
use crate::exit::Usage;
use crate::service::termination;

/// The database may be restored under another role, on another server.
const PORTABLE: [&str; 2] = ["--no-owner", "--no-privileges"];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The backup, in pg_dump's custom format. It holds the parties' messages and files
    file: PathBuf,
    #[command(flatten)]
    installation: Installation,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) async fn backup(Options { file, installation, json }: Options) -> anyhow::Result<()> {
    let config = installation.load()?;
    if file.metadata().is_ok_and(|found| !found.is_file()) {
        bail!(Usage(format!("{} is not a regular file; name the file to write", file.display())));
    }
    let folder = file.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
    let cannot_write = || format!("cannot write {}", file.display());
    // Only its owner can read it, and it is deleted unless it is complete.
    let draft = NamedTempFile::new_in(folder).with_context(cannot_write)?;
    with_store(Backing::shared(&config), async |store| {
        ensure!(
            store.count_disputes().await?.is_some(),
            "Tregua has never used this database; check --config and --data-dir"
        );
        let mut dump = client("pg_dump", &config, store).await?;
        succeed(dump.args(PORTABLE).arg("--format=custom").stdout(draft.reopen()?)).await.map(drop)
    })
    .await?;
    draft.as_file().sync_all().with_context(cannot_write)?;
    let size = draft.persist(&file).with_context(cannot_write)?.metadata()?.len();
    File::open(folder)?.sync_all()?;
    if json {
        return print_json(&json!({ "file": file.to_string_lossy(), "size": size }));
    }
    println!("Wrote {} ({size} bytes). It holds the parties' words: keep it safe.", file.display());
    Ok(())
}

pub(crate) async fn restore(Options { file, installation, json }: Options) -> anyhow::Result<()> {
    let config = installation.load()?;
    if !file.is_file() {
        bail!(Usage(format!(
            "{} is not a file; name one that `tregua backup` wrote",
            file.display()
        )));
    }
    let open = || File::open(&file).with_context(|| format!("cannot read {}", file.display()));
    let disputes = with_store(Backing::sole(&config), async |store| {
        let held = store.count_disputes().await?;
        if let Some(held @ 1..) = held {
            bail!(
                "the database already holds disputes ({held}), and a restore would overwrite them; \
                 name an empty database, or a new folder with --data-dir"
            );
        }
        let foreign = || format!("{} is not a backup that this server can read", file.display());
        let mut list = client("pg_restore", &config, store).await?;
        list.arg("--list").stdin(open()?).stdout(Stdio::piped());
        let contents = succeed(&mut list).await.with_context(foreign)?;
        ensure!(
            contents.contains(" legal_transitions "),
            "{} is not Tregua's; name a file that `tregua backup` wrote",
            file.display()
        );
        let mut load = client("pg_restore", &config, store).await?;
        load.args(PORTABLE).args(["--single-transaction", "--clean", "--if-exists"]);
        load.stdin(open()?);
        if held.is_some() {
            store.drop_schema().await?;
        }
        let loaded = succeed(&mut load).await;
        // After a failure too, so that a database which had an empty schema has one again.
        if loaded.is_ok() || held.is_some() {
            store.migrate().await?;
        }
        loaded.context("nothing was restored")?;
        Ok(store.count_disputes().await?.unwrap_or(0))
    })
    .await?;
    if json {
        return print_json(&json!({ "disputes": disputes }));
    }
    println!("Disputes restored: {disputes}. `tregua run` carries on with them.");
    Ok(())
}

/// A signal ends the work early, so that no draft, client or private server is left behind.
async fn with_store<T>(
    mut backing: Backing<'_>,
    work: impl AsyncFnOnce(&Store) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let interrupted = termination()?;
    let store = backing.store().await?;
    let outcome = tokio::select! {
        outcome = work(&store) => outcome,
        () = interrupted => Err(anyhow::anyhow!("interrupted")),
    };
    store.close().await;
    backing.stop().await;
    outcome
}

async fn client(program: &'static str, config: &Config, store: &Store) -> anyhow::Result<Command> {
    let url = match config.secrets.database_url()? {
        Some(url) => url,
        None => {
            let private = running_urls(&config.service.data_dir)?.postgres;
            private.context("the private PostgreSQL has stopped; try again")?.into()
        }
    };
    Ok(postgres_client(program, store.server_version().await?, url.expose_secret()).await?)
}

/// Returns its output, if that was piped. An error's later lines can quote a row, and are left out.
async fn succeed(command: &mut Command) -> anyhow::Result<String> {
    let output = command.stderr(Stdio::piped()).spawn()?.wait_with_output().await?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    let cause = complaint.lines().next().unwrap_or("PostgreSQL's client failed");
    ensure!(output.status.success(), "{cause} ({})", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

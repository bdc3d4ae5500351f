//! `tregua backup`.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anstream::{eprintln, println};
use anyhow::{Context, bail, ensure};
use secrecy::ExposeSecret;
use serde_json::json;
use tokio::process::Command;
use tregua_config::Config;
use tregua_servers::postgres_client;
use tregua_store::Store;

use super::{
    PORTABLE, checksum, database_url, dated, is_standard, on_a_thread, succeeded, with_store,
};
use crate::backing::Backing;
use crate::cli::Installation;
use crate::exit::Usage;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The file to write, or - for standard output. It holds the parties' messages and files
    #[arg(required_unless_present = "dir", conflicts_with_all = ["dir", "keep"])]
    file: Option<PathBuf>,
    /// Write a file in this folder instead, named by the time
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Then delete all but this many of the folder's dated backups [default: keep all]
    #[arg(long, value_name = "N", requires = "dir")]
    keep: Option<NonZeroUsize>,
    #[command(flatten)]
    installation: Installation,
    /// Print JSON; on standard error, if the backup goes to standard output
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    let Options { file, dir, keep, installation, json } = options;
    let config = installation.load()?;
    let file = file.or(dir.as_deref().map(dated::new_file)).context("no file is named")?;
    let summary = |place: &str, size: usize| match json {
        true => json!({ "file": file.to_string_lossy(), "size": size }).to_string(),
        false => {
            format!("Wrote {place} ({size} bytes). It holds the parties' words: keep it safe.")
        }
    };
    if is_standard(&file) {
        let size = to_standard_output(&config).await?;
        eprintln!("{}", summary("the backup", size));
        return Ok(());
    }
    let size = to_file(&config, &file).await?;
    println!("{}", summary(&file.to_string_lossy(), size));
    if let Some((dir, keep)) = dir.zip(keep) {
        dated::prune(&dir, &file, keep).context("the backup is made, but older ones remain")?;
    }
    Ok(())
}

async fn to_standard_output(config: &Config) -> anyhow::Result<usize> {
    if io::stdout().is_terminal() {
        let fix = "Redirect it to a file, and give docker or kubectl no -t";
        bail!(Usage(format!("a backup is binary, and standard output is a terminal. {fix}")));
    }
    dump(config, io::stdout().as_fd().try_clone_to_owned()?.into()).await
}

async fn to_file(config: &Config, file: &Path) -> anyhow::Result<usize> {
    if file.metadata().is_ok_and(|found| !found.is_file()) {
        let fix = "name the file to write, or a folder with --dir";
        bail!(Usage(format!("{} is not a regular file; {fix}", file.display())));
    }
    let folder = file.parent().filter(|it| *it != Path::new("")).unwrap_or(Path::new("."));
    let cannot_write = || format!("cannot write {}", file.display());
    // Only its owner can read it, and it is deleted unless it is complete.
    let draft = tempfile::NamedTempFile::with_prefix_in(dated::DRAFT, folder);
    let draft = draft.with_context(cannot_write)?;
    let size = dump(config, draft.reopen()?).await?;
    draft.as_file().sync_all().with_context(cannot_write)?;
    draft.persist(file).with_context(cannot_write)?;
    File::open(folder)?.sync_all()?;
    Ok(size)
}

/// A `pg_dump` that is new enough for the server, and aimed at it.
pub(crate) async fn pg_dump(config: &Config, store: &Store) -> anyhow::Result<Command> {
    let (major, url) = (store.server_version().await?, database_url(config)?);
    Ok(postgres_client("pg_dump", major, url.expose_secret()).await?)
}

/// Returns the number of bytes written.
async fn dump(config: &Config, mut to: File) -> anyhow::Result<usize> {
    const CANNOT_WRITE: &str = "cannot write the backup";
    with_store(Backing::shared(config), async |store| {
        ensure!(
            store.count_disputes().await?.is_some(),
            "Tregua has never used this database; check --config and --data-dir"
        );
        let mut pg_dump = pg_dump(config, store).await?;
        // In milliseconds. It would otherwise wait for ever behind a lock on a table.
        pg_dump.arg("--lock-wait-timeout=60000");
        pg_dump.args(PORTABLE).arg("--format=custom").stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut pg_dump = pg_dump.spawn()?;
        let archive = File::from(pg_dump.stdout.take().context("no pipe")?.into_owned_fd()?);
        let copy = to.try_clone()?;
        let copying = on_a_thread(move || checksum::copy(archive, copy).context(CANNOT_WRITE));
        let (copied, ended) = tokio::join!(copying, pg_dump.wait_with_output());
        let (size, last_line) = copied?;
        succeeded(ended)?;
        to.write_all(last_line.as_bytes()).context(CANNOT_WRITE)?;
        Ok(size + last_line.len())
    })
    .await
}

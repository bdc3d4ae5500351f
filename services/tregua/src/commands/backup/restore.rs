//! `tregua restore`.
//!
//! `pg_restore` turns the backup into SQL, and `psql` runs that in one transaction. This code stands
//! between them, and passes the `COMMIT` on only once the whole backup has proved sound.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anstream::println;
use anyhow::{Context, bail, ensure};
use secrecy::ExposeSecret;
use serde_json::json;
use tokio::process::Command;
use tregua_servers::postgres_restore_clients;
use tregua_store::Store;

use super::{PORTABLE, checksum, database_url, is_standard, on_a_thread, succeeded, with_store};
use crate::backing::Backing;
use crate::cli::Installation;
use crate::commands::disputes::print_json;
use crate::exit::Usage;

/// `pg_restore` 17 and later start with this, and older servers refuse it.
const NEWER_SETTING: &[u8] = b"SET transaction_timeout = 0;\n";
/// It has the same effect where the server has the setting, and none elsewhere.
const NEWER_SETTING_IF_KNOWN: &[u8] =
    b"SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'transaction_timeout';\n";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A file that `tregua backup` wrote, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    installation: Installation,
    /// Overwrite the disputes that the database holds
    #[arg(long)]
    replace: bool,
    /// Leave the schema as the backup has it, for the older release that made it
    #[arg(long)]
    no_migrate: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    let Options { file, installation, replace, no_migrate, json } = options;
    let config = installation.load()?;
    let backup = open(&file)?;
    let source = if is_standard(&file) { "standard input".into() } else { file.to_string_lossy() };
    let disputes = with_store(Backing::sole(&config), async |store| {
        if !replace && let Some(held @ 1..) = store.count_disputes().await? {
            bail!(
                "the database already holds disputes ({held}), and a restore would overwrite them; \
                 name an empty database, or a new folder with --data-dir, or add --replace"
            );
        }
        let (major, url) = (store.server_version().await?, database_url(&config)?);
        let (pg_restore, psql) = postgres_restore_clients(major, url.expose_secret()).await?;
        let loaded = load(backup, pg_restore, psql, replace).await;
        loaded.with_context(|| format!("nothing was restored from {source}"))?;
        if !no_migrate {
            store.migrate().await.context("the backup is restored, but not migrated")?;
        }
        Ok(store.count_disputes().await?.unwrap_or(0))
    })
    .await?;
    if json {
        return print_json(&json!({ "disputes": disputes }));
    }
    println!("Disputes restored: {disputes}. Start Tregua, and it carries on with them.");
    Ok(())
}

fn open(file: &Path) -> anyhow::Result<File> {
    if is_standard(file) {
        if io::stdin().is_terminal() {
            let fix = "Redirect a backup into it, and give docker or kubectl -i and no -t";
            bail!(Usage(format!("standard input is a terminal. {fix}")));
        }
        return Ok(io::stdin().as_fd().try_clone_to_owned()?.into());
    }
    let cannot_read = || format!("cannot read {}", file.display());
    if !file.try_exists().with_context(cannot_read)? || !file.is_file() {
        let fix = "name one that `tregua backup` wrote, or - for standard input";
        bail!(Usage(format!("{} is not a file; {fix}", file.display())));
    }
    File::open(file).with_context(cannot_read)
}

async fn load(
    backup: File,
    mut pg_restore: Command,
    mut psql: Command,
    replace: bool,
) -> anyhow::Result<()> {
    pg_restore.args(PORTABLE).args(["--single-transaction", "--clean", "--if-exists", "--file=-"]);
    pg_restore.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    psql.args(["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"]);
    psql.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
    let (mut pg_restore, mut psql) = (pg_restore.spawn()?, psql.spawn()?);
    let archive = File::from(pg_restore.stdin.take().context("no pipe")?.into_owned_fd()?);
    let script = File::from(pg_restore.stdout.take().context("no pipe")?.into_owned_fd()?);
    let mut server = File::from(psql.stdin.take().context("no pipe")?.into_owned_fd()?);

    // If this returns early, psql's input ends, and the server rolls the transaction back.
    let sending = async move {
        let (verified, sent, unpacked) = tokio::join!(
            on_a_thread(move || checksum::verify(backup, archive)),
            on_a_thread(move || {
                server.write_all(Store::sql_before_restore(replace).as_bytes())?;
                Ok((send_until_commit(script, &server)?, server))
            }),
            pg_restore.wait_with_output(),
        );
        verified?;
        let Ok((ending, mut server)) = sent else { return Ok(false) };
        succeeded(unpacked).context("it is damaged, or needs a newer pg_restore")?;
        ensure!(!ending.is_empty(), "pg_restore ended without a COMMIT");
        let ending = [Store::sql_after_restore().into_bytes(), ending].concat();
        Ok(on_a_thread(move || Ok(server.write_all(&ending)?)).await.is_ok())
    };
    let (is_sent, loaded) = tokio::join!(sending, psql.wait_with_output());
    // A fault in the backup comes first, since it also makes psql fail.
    let is_sent = is_sent?;
    succeeded(loaded)?;
    ensure!(is_sent, "psql ended early");
    Ok(())
}

/// Sends the script, except for its last `COMMIT` and the comments after it, which it returns.
fn send_until_commit(script: impl Read, server: impl Write) -> io::Result<Vec<u8>> {
    let (mut script, mut server) = (BufReader::new(script), BufWriter::new(server));
    let (mut line, mut ending, mut is_in_settings) = (Vec::new(), Vec::new(), true);
    while script.read_until(b'\n', &mut line)? > 0 {
        is_in_settings &= !line.starts_with(b"SET client_encoding");
        let is_statement = !matches!(line[..], [b'\n'] | [b'-', b'-', ..] | [b'\\', ..]);
        if is_statement {
            // So that COMMIT was not the last: it was a row, or part of a definition.
            server.write_all(&std::mem::take(&mut ending))?;
        }
        if line == b"COMMIT;\n" || !ending.is_empty() {
            ending.extend(&line);
        } else if is_in_settings && line == NEWER_SETTING {
            server.write_all(NEWER_SETTING_IF_KNOWN)?;
        } else {
            server.write_all(&line)?;
        }
        line.clear();
    }
    server.flush()?;
    Ok(ending)
}

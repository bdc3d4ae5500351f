//! `tregua import`, and the same import when `tregua run` starts.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use serde::Serialize;
use tregua_bus::Outgoing;
use tregua_config::Config;
use tregua_domain::{DisputeId, Holder, Job, Lifecycle, Time};
use tregua_serbero::{BadRow, Database, Imported, Record};
use tregua_store::{Change, Saved, Store, Version};

use crate::backing::Backing;
use crate::cli::Installation;

/// Time for an ingest that is already running to read a case's channels, before its timers fire.
const FIRST_WAKE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(subcommand)]
    source: Source,
    #[command(flatten)]
    installation: Installation,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Source {
    /// Import Serbero 0.2.5's disputes. It may be repeated, and changes none of Serbero's files
    Serbero {
        /// The SQLite file; its -wal file is read too
        #[arg(value_name = "DB")]
        path: PathBuf,
    },
}

#[derive(Default, Serialize)]
struct Report {
    /// Serbero held these, and Tregua carries on.
    resumed: Vec<DisputeId>,
    /// Nobody is known to have taken these.
    open: Vec<DisputeId>,
    /// Ended, or with a solver, or past all hope of one.
    history: usize,
    already_here: usize,
    /// Tregua saw these before the import, and took Serbero's hold for a solver's.
    stranded: Vec<DisputeId>,
    bad_rows: Vec<BadRow>,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    let Source::Serbero { path } = &options.source;
    let config = options.installation.load()?;
    let database = read(path).await?;
    let work = async |store: &Store| {
        store.migrate().await?;
        import(database, &config, store).await
    };
    let report = Backing::shared(&config).with_store(work).await?;

    if options.json {
        anstream::println!("{}", serde_json::to_string(&report)?);
        return Ok(());
    }
    anstream::println!("{}", report.summary());
    for warning in report.warnings() {
        anstream::eprintln!("warning: {warning}");
    }
    Ok(())
}

/// Imports the disputes that Tregua lacks from Serbero's database, if there is one. A failure
/// stops the start: without the import, the disputes that Serbero held would look like a solver's.
pub(crate) async fn on_first_run(config: &Config, store: &Store) -> anyhow::Result<()> {
    let path = &config.service.serbero_db;
    if matches!(path.try_exists(), Ok(false)) {
        return Ok(());
    }
    let advice = "cannot import Serbero's database (to start without it, move it away)";
    let report = import(read(path).await.context(advice)?, config, store).await?;
    if report.imported() > 0 {
        tracing::info!(from = %path.display(), "{}", report.summary());
    }
    for warning in report.warnings() {
        tracing::warn!(from = %path.display(), "{warning}");
    }
    Ok(())
}

pub(crate) async fn read(path: &Path) -> anyhow::Result<Database> {
    let path = path.to_owned();
    Ok(tokio::task::spawn_blocking(move || Database::read(&path)).await??)
}

/// Each dispute is one transaction, so an interrupted import is finished by the next.
async fn import(database: Database, config: &Config, store: &Store) -> anyhow::Result<Report> {
    let now = store.load(DisputeId::NONE).await?.now;
    let known = store.known(database.disputes.iter().map(|record| record.id)).await?;
    let mut report = Report { bad_rows: database.bad_rows, ..Report::default() };
    for record in &database.disputes {
        let imported = convert(record, config, now);
        let is_ours =
            imported.case.holder == Some(Holder::Tregua) && imported.case.live_session().is_some();
        if known.contains(&record.id) || save(&imported, store).await? == Saved::Stale {
            report.already_here += 1;
            if is_ours && is_stranded(record.id, store).await? {
                report.stranded.push(record.id);
            }
        } else if is_ours {
            report.resumed.push(record.id);
        } else if imported.case.chase_at.is_some() {
            report.open.push(record.id);
        } else {
            report.history += 1;
        }
    }
    Ok(report)
}

fn convert(record: &Record, config: &Config, now: Time) -> Imported {
    let judge = config.judge.model.as_ref();
    let thresholds = judge.map(|model| *model.thresholds.of(&config.rules.default_language));
    record.convert(&config.rules, &thresholds.unwrap_or_default(), now)
}

async fn save(Imported { case, audit }: &Imported, store: &Store) -> anyhow::Result<Saved> {
    let mut outbox = Vec::new();
    if case.live_session().is_some() {
        let watch = Outgoing::job(case.id, &Job::Watch(case.watch()))?;
        outbox.push(watch.with_id(format!("{}/import", case.id)));
    }
    let has_timers = case.live_session().is_some() || case.chase_at.is_some();
    let change = Change {
        case,
        // Only a dispute that is not stored has this version, so nothing is ever overwritten.
        from: Version::default(),
        inbox: &[],
        new_messages: &case.transcript,
        audit: audit.iter().map(|entry| (case.clock, entry)).collect(),
        outbox: &outbox,
        wake_at: has_timers.then(|| case.clock + FIRST_WAKE),
    };
    store.save(change).await.with_context(|| format!("cannot import dispute {}", case.id))
}

async fn is_stranded(id: DisputeId, store: &Store) -> anyhow::Result<bool> {
    let case = store.load(id).await?.case;
    Ok(case.session.is_none() && case.lifecycle == Lifecycle::Taken)
}

impl Report {
    fn imported(&self) -> usize {
        self.resumed.len() + self.open.len() + self.history
    }

    fn summary(&self) -> String {
        format!(
            "Disputes imported from Serbero: {} ({} resumed, {} open, {} as history). Already here: {}.",
            self.imported(),
            self.resumed.len(),
            self.open.len(),
            self.history,
            self.already_here,
        )
    }

    fn warnings(&self) -> impl Iterator<Item = String> {
        let stranded = self.stranded.iter().map(|id| {
            format!(
                "Serbero held dispute {id}, but Tregua saw it first and believes that a solver has \
                 it. Ask a solver to take it"
            )
        });
        stranded.chain(self.bad_rows.iter().map(|row| format!("skipped {row}")))
    }
}

//! `tregua disputes`: the console's lists and pages, in a terminal.

mod export;
mod show;
mod visits;

use std::fmt::Write;

use anstream::{eprintln, println};
use anyhow::{Context, bail};
use serde::Serialize;
use serde_json::json;
use tregua_store::Store;
use tregua_store::views::{Cursor, Dossier, List, Views};
use tregua_view::{CaseFile, Row, Wording};

pub(super) use self::show::section;
use crate::backing::Backing;
use crate::cli::Installation;
use crate::exit::Usage;

/// How many of the disputes that match a prefix are named.
const MATCHES_NAMED: u16 = 5;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    installation: Installation,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List disputes, the newest first
    List(Listing),
    /// Show a dispute's brief, evidence, findings, facts, conversations and timeline
    Show {
        /// The dispute's id, or enough of its start to be unique
        id: String,
        /// Include the routine steps in the timeline
        #[arg(long)]
        every_step: bool,
    },
    /// List who opened which dispute and file in the console, the latest first
    Visits {
        /// Only for this dispute: its id, or enough of its start to be unique
        id: Option<String>,
        /// How many, up to 100000
        #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=100_000))]
        limit: u32,
    },
    /// Write a dispute as one JSON line for `tregua eval`
    Export {
        /// The dispute's id, or enough of its start to be unique
        id: String,
        /// The right value of a fact, like seller_receipt=says_not_received; may be repeated
        #[arg(long, value_name = "FACT=VALUE")]
        expect: Vec<export::Expectation>,
    },
}

#[derive(clap::Args)]
struct Listing {
    /// Only the open ones, the least escrow time first
    #[arg(long, group = "list")]
    queue: bool,
    /// Only those in the queue that need a person
    #[arg(long, group = "list")]
    waiting: bool,
    /// Only the open ones whose escrow has probably lapsed
    #[arg(long, group = "list")]
    lapsed: bool,
    /// How many, up to 1000
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..=1000))]
    limit: u16,
    /// Go on from the mark that the last page gave
    #[arg(long, value_name = "MARK")]
    after: Option<Cursor>,
}

pub(crate) async fn run(Options { action, installation, json }: Options) -> anyhow::Result<()> {
    with_views(&installation, async |views| match action {
        Action::List(listing) => list(views, &listing, json).await,
        Action::Show { id, every_step } => {
            let case =
                CaseFile::read(views, &dossier(views, &id).await?, Wording::default()).await?;
            if json {
                return print_json(&case);
            }
            show::print(&case, every_step);
            Ok(())
        }
        Action::Visits { id, limit } => {
            let to = match id {
                Some(id) => Some(dossier(views, &id).await?.case.id),
                None => None,
            };
            visits::print(&views.visits(to, limit).await?, json)
        }
        Action::Export { id, expect } => {
            print_json(&export::line(&dossier(views, &id).await?, expect)?)
        }
    })
    .await
}

/// Reads from the installation's database, whether or not `tregua run` has it open.
pub(super) async fn with_views(
    installation: &Installation,
    read: impl AsyncFnOnce(&Views) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let config = installation.load()?;
    let work = async |store: &Store| {
        let views = store.views();
        if !views.exist().await? {
            bail!(
                "the database is empty, or from an older Tregua; run `tregua migrate` or `tregua run` first"
            );
        }
        read(&views).await
    };
    Backing::shared(&config).with_store(work).await
}

/// On one line. JSON may leave some control and direction marks bare, and a terminal obeys them.
pub(super) fn print_json(value: &impl Serialize) -> anyhow::Result<()> {
    let mut line = String::new();
    for c in serde_json::to_string(value)?.chars() {
        match c {
            '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                write!(line, "\\u{:04x}", u32::from(c))?
            }
            c => line.push(c),
        }
    }
    println!("{line}");
    Ok(())
}

async fn list(views: &Views, listing: &Listing, json: bool) -> anyhow::Result<()> {
    let list = match listing {
        Listing { queue: true, .. } => List::Queue,
        Listing { waiting: true, .. } => List::Waiting,
        Listing { lapsed: true, .. } => List::Lapsed,
        _ => List::All,
    };
    let now = views.now().await?;
    let page = views.page(list, listing.after, listing.limit, now).await?;
    let (rows, next) = (Row::all(&page.cases, now), page.next.map(|next| next.to_string()));
    if json {
        return print_json(&json!({ "disputes": rows, "next": next }));
    }
    if rows.is_empty() {
        println!("No disputes.");
        return Ok(());
    }
    let width = rows.iter().flat_map(|row| &row.amount).map(String::len).fold(12, usize::max);
    let line = |[id, age, escrow, amount, standing]: [&str; 5]| {
        println!("{id:36}  {age:11}  {escrow:17}  {amount:width$}  {standing}");
    };
    line(["ID", "AGE", "ESCROW LEFT", "AMOUNT", "STANDING"]);
    for row in &rows {
        let standing = format!("{}: {}", row.headline(), row.detail());
        let (escrow, amount) = (row.escrow(), row.amount.as_deref().unwrap_or("-"));
        line([
            &row.id.to_string(),
            &row.age(),
            escrow.as_deref().unwrap_or("-"),
            amount,
            &standing,
        ]);
    }
    if let Some(next) = next {
        eprintln!("For the next page, add --after {next}");
    }
    Ok(())
}

async fn dossier(views: &Views, prefix: &str) -> anyhow::Result<Dossier> {
    if prefix.trim().replace('-', "").is_empty() {
        return Err(Usage("the id is empty; `tregua disputes list` shows them".into()).into());
    }
    let none =
        || format!("no dispute's id starts with {prefix:?}; `tregua disputes list` shows them");
    match &views.find(prefix, MATCHES_NAMED).await?[..] {
        [] => bail!(none()),
        [(only, _)] => views.dossier(only.id).await?.with_context(none),
        several => {
            let ids: Vec<_> = several.iter().map(|(case, _)| case.id.to_string()).collect();
            let ids = ids.join(", ");
            Err(Usage(format!("several ids start with {prefix:?}, such as {ids}; give more of it"))
                .into())
        }
    }
}

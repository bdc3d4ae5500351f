//! `tregua dead-letters`: the messages that a worker gave up on.

use anstream::println;
use anyhow::{Context, bail, ensure};
use serde_json::json;
use tregua_bus::subjects::INPUTS;
use tregua_bus::{Bus, Outgoing};
use tregua_domain::{Time, Words};
use tregua_store::{KeptLetter, Store};

use super::disputes::print_json;
use crate::backing::Backing;
use crate::cli::Installation;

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
    /// List them with their causes, the oldest first. Their text is not shown
    List,
    /// Put them back on their queues. One that fails again returns to the list
    Retry {
        /// The ids that the list shows
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<i64>,
        /// Retry every one
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
    /// Delete them from the list
    Drop {
        /// The ids that the list shows
        #[arg(value_name = "ID", required = true)]
        ids: Vec<i64>,
    },
}

pub(crate) async fn run(Options { action, installation, json }: Options) -> anyhow::Result<()> {
    let config = installation.load()?;
    let mut backing = Backing::shared(&config);
    let store = backing.store().await?;
    let outcome = async {
        if store.count_disputes().await?.is_none() {
            bail!("the database is empty; run `tregua migrate` or `tregua run` first");
        }
        let letters = store.dead_letters().await?;
        let trusted = store.trusted_letters().await?;
        // Whoever could send a letter that holds an input could have sent the input itself.
        let may_retry = |letter: &KeptLetter| {
            letter.subject == INPUTS.route.subject || trusted.contains(&letter.id)
        };
        match action {
            Action::List => list(&letters, may_retry, json),
            Action::Retry { ids, all } => {
                let letters = if all { letters } else { named(letters, &ids)? };
                let (letters, refused): (Vec<_>, Vec<_>) = letters.into_iter().partition(may_retry);
                retry(&letters, &store, &backing.bus().await?, json).await?;
                refuse(&refused)
            }
            Action::Drop { ids } => delete(&named(letters, &ids)?, &store, json).await,
        }
    };
    let outcome = outcome.await;
    store.close().await;
    backing.stop().await;
    outcome
}

fn list(
    letters: &[KeptLetter],
    may_retry: impl Fn(&KeptLetter) -> bool,
    json: bool,
) -> anyhow::Result<()> {
    let dispute = |letter: &KeptLetter| Some(letter.dispute_id).filter(|id| !id.is_nil());
    if json {
        let row = |letter @ KeptLetter { id, subject, cause, size, at, .. }: &KeptLetter| {
            let (at, dispute) = (Time::from(*at).to_string(), dispute(letter));
            json!({
                "id": id, "at": at, "dispute": dispute, "subject": subject, "size": size, "cause": cause,
                "retryable": may_retry(letter),
            })
        };
        return print_json(&json!({ "dead_letters": letters.iter().map(row).collect::<Vec<_>>() }));
    }
    if letters.is_empty() {
        println!("No dead letters.");
        return Ok(());
    }
    let line = |[id, at, dispute, subject, cause]: [&str; 5]| {
        let line = format!("{id:6}  {at:20}  {dispute:36}  {subject:20}  {cause}");
        println!("{}", Words::from(line).one_line());
    };
    line(["ID", "FAILED", "DISPUTE", "SUBJECT", "CAUSE"]);
    for letter in letters {
        line([
            &letter.id.to_string(),
            &Time::from(letter.at).date_and_clock(),
            &dispute(letter).map_or("-".into(), |id| id.to_string()),
            &letter.subject,
            &format!("{}{}", if may_retry(letter) { "" } else { "(no retry) " }, letter.cause),
        ]);
    }
    Ok(())
}

fn named(mut letters: Vec<KeptLetter>, ids: &[i64]) -> anyhow::Result<Vec<KeptLetter>> {
    letters.retain(|letter| ids.contains(&letter.id));
    if let Some(id) = ids.iter().find(|&&id| letters.iter().all(|letter| letter.id != id)) {
        bail!("no dead letter has the id {id}; `tregua dead-letters list` shows them");
    }
    Ok(letters)
}

/// A letter is dropped only once NATS has it, so an interruption at worst sends it twice.
async fn retry(letters: &[KeptLetter], store: &Store, bus: &Bus, json: bool) -> anyhow::Result<()> {
    let mut retried = Vec::new();
    for letter in letters {
        let Some(payload) = store.dead_payload(letter).await? else { continue };
        let (subject, payload) = (letter.subject.clone(), payload.as_str().to_owned());
        let message = Outgoing { subject, id: None, traceparent: String::new(), payload };
        let queued = bus.publish(&message).await;
        queued.with_context(|| format!("cannot queue dead letter {}, which is kept", letter.id))?;
        store.drop_dead_letter(letter).await?;
        retried.push(letter.id);
    }
    bus.close().await;
    if json {
        return print_json(&json!({ "retried": retried }));
    }
    println!("Queued again: {}. One that fails again returns to the list.", retried.len());
    Ok(())
}

fn refuse(letters: &[KeptLetter]) -> anyhow::Result<()> {
    let ids = Vec::from_iter(letters.iter().map(|letter| letter.id.to_string())).join(" ");
    ensure!(
        letters.is_empty(),
        "not retried, since any worker could have made them up: {ids}. Session issues a job again \
         by itself while it is wanted. `tregua dead-letters drop {ids}` deletes them"
    );
    Ok(())
}

async fn delete(letters: &[KeptLetter], store: &Store, json: bool) -> anyhow::Result<()> {
    for letter in letters {
        store.drop_dead_letter(letter).await?;
    }
    if json {
        return print_json(&json!({ "dropped": Vec::from_iter(letters.iter().map(|it| it.id)) }));
    }
    println!("Dropped: {}.", letters.len());
    Ok(())
}

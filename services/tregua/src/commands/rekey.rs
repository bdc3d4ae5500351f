//! `tregua rekey`: the database takes the node's key and Tregua's own from the config.

use anstream::println;
use anyhow::{Context, bail};
use serde_json::json;
use tregua_bus::Outgoing;
use tregua_config::Config;
use tregua_domain::audit::Audit;
use tregua_domain::identity::IdentityNews;
use tregua_domain::{DisputeId, Input, Rules, step, wake_at};
use tregua_store::{Change, Loaded, Store};

use super::disputes::print_json;
use crate::backing::Backing;
use crate::cli::Installation;
use crate::exit::Usage;
use crate::identity::{Claim, Comparison};

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    installation: Installation,
    /// Which is new, for a database that does not show its earlier keys
    #[arg(long, value_name = "WHICH")]
    changed: Option<Changed>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Changed {
    /// The node's key, and perhaps Tregua's too
    Node,
    /// Only Tregua's own key
    Key,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    let config = options.installation.load()?;
    let claim = Claim::new(&config, Some(config.secrets.private_key()?));
    let work = async |store: &Store| rekey(&config, &claim, options.changed, store).await;
    let handed_off = Backing::sole(&config).with_store(work).await?;
    if options.json {
        let changed = handed_off.is_some();
        let handed_off = handed_off.unwrap_or_default();
        return print_json(&json!({ "changed": changed, "handed_off": handed_off }));
    }
    let Some(handed_off) = handed_off else {
        println!("The database already belongs to the config's node and key.");
        return Ok(());
    };
    println!(
        "The database now belongs to the config's node and key. Disputes handed off: {}. The \
         solvers get the briefs once Tregua starts.",
        handed_off.len()
    );
    for dispute in handed_off {
        println!("{dispute}");
    }
    Ok(())
}

/// Returns the disputes that it handed off, or `None` if no key has changed. The keys are stored
/// last, so a run that is interrupted is finished by the next.
async fn rekey(
    config: &Config,
    claim: &Claim,
    changed: Option<Changed>,
    store: &Store,
) -> anyhow::Result<Option<Vec<DisputeId>>> {
    store.migrate().await?;
    let identity = claim.identity().context("there is no Nostr key")?;
    let disputes = store.disputes_at_work().await?;
    let news = match (claim.compare(&store.key_records().await?).await, changed) {
        (Comparison::Same, _) => return Ok(store.adopt_identity(identity).await.map(|()| None)?),
        (Comparison::OtherNode(_), _) => IdentityNews::NodeChanged,
        (Comparison::OtherKey(_), _) | (_, Some(Changed::Key)) => IdentityNews::KeyChanged,
        (_, Some(Changed::Node)) => IdentityNews::NodeChanged,
        (_, None) if disputes.is_empty() => IdentityNews::KeyChanged,
        (_, None) => bail!(Usage(
            "nothing shows which keys the database has had. Say which is new, with `--changed node` \
             or `--changed key`"
                .into()
        )),
    };
    let mut handed_off = Vec::new();
    for dispute in disputes {
        let applied = apply(news, dispute, &config.rules, store).await;
        if applied.with_context(|| format!("cannot hand off dispute {dispute}"))? {
            handed_off.push(dispute);
        }
    }
    store.replace_identity(identity).await?;
    Ok(Some(handed_off))
}

/// Returns whether the case was handed off.
async fn apply(
    news: IdentityNews,
    dispute: DisputeId,
    rules: &Rules,
    store: &Store,
) -> anyhow::Result<bool> {
    loop {
        let Loaded { case, version, now, .. } = store.load(dispute).await?;
        let was_live = case.live_session().is_some();
        let (case, effects) = step(case, Input::Identity(news), now, rules);
        let mut outbox = Vec::new();
        for job in &effects.jobs {
            let id = format!("{dispute}/{version}/{}", outbox.len());
            outbox.push(Outgoing::job(dispute, job)?.with_id(id));
        }
        let change = Change {
            case: &case,
            from: version,
            inbox: &[],
            new_messages: &[],
            audit: effects.audit.iter().map(|entry| (case.clock, entry)).collect(),
            outbox: &outbox,
            wake_at: wake_at(&case, rules),
        };
        let alerts: Vec<_> = effects.alerts.iter().collect();
        if !store.save_all_with_alerts(&[change], &alerts).await?.is_empty() {
            let is_ignored = effects.audit.iter().any(|it| matches!(it, Audit::Ignored { .. }));
            return Ok(was_live && !is_ignored);
        }
    }
}

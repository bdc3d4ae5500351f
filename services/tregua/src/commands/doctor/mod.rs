//! `tregua doctor`: looks at all that the service needs, and changes nothing.

mod alerts;
mod identity;
mod node;
mod progress;
mod queues;
mod report;
mod servers;
mod settings;
mod start;

use std::collections::HashSet;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, bail};
use nostr_sdk::prelude::{Keys, ToBech32};
use tregua_config::Config;
use tregua_store::Store;

use self::report::{Check, Report, Status};
use crate::cli::Installation;
use crate::exit::Usage;
use crate::roles::Role;

/// For each check. Most fail sooner by themselves, and then say why.
const TIME_LIMIT: Duration = Duration::from_secs(45);

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    installation: Installation,
    /// Check only what these roles need, with commas [default: all]
    #[arg(long = "role", value_name = "ROLES", value_delimiter = ',')]
    roles: Vec<Role>,
    /// Also fail unless a running replica of each role is working its queues
    #[arg(long)]
    live: bool,
    /// Check the config and its prompts alone, with no server and no secret
    #[arg(long, conflicts_with_all = ["live", "test_alert", "listen"])]
    config_only: bool,
    /// The address that `tregua run` will be given, if not the config's
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// Print JSON, with the settings in effect
    #[arg(long)]
    json: bool,
    /// Send a test alert to each [[alerts]] channel
    #[arg(long)]
    test_alert: bool,
}

impl Options {
    fn roles(&self) -> Vec<Role> {
        Role::chosen(&self.roles)
    }

    /// The roles whose queues are checked. Unless it is named, the reader may be absent.
    fn queue_roles(&self) -> Vec<Role> {
        let wanted = |role: &Role| self.roles.contains(role) || self.live && *role != Role::Reader;
        self.roles().into_iter().filter(wanted).collect()
    }
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    let config = match options.installation.load() {
        Ok(config) => config,
        Err(error) if options.json => {
            Report::new(vec![Check::failed("config", error.to_string())], None).print_json()?;
            return Err(error);
        }
        Err(error) => return Err(error),
    };
    let mut checks = vec![Check::ok("config", config.path.display().to_string())];
    checks.extend(config.notes.iter().map(|note| Check::warning("config", note)));
    checks.extend(match options.config_only {
        true => start::config_alone(&config, &options.roles()),
        false => examine(&config, &options).await,
    });
    let report = Report::new(checks, Some(settings::of(&config)));
    match options.json {
        true => report.print_json()?,
        false => report.print(),
    }

    let failed: Vec<_> = report.checks.iter().filter(|it| it.status == Status::Failed).collect();
    if options.config_only
        && let Some(first) = failed.first()
    {
        bail!(Usage(first.detail.clone()));
    }
    let message = format!("{} of {} checks failed", failed.len(), report.checks.len());
    if failed.iter().any(|check| check.is_config_error) {
        bail!(Usage(message));
    }
    if !failed.is_empty() {
        bail!(message);
    }
    Ok(())
}

/// Reads no secret, and reaches no server, that the chosen roles do not.
async fn examine(config: &Config, options: &Options) -> Vec<Check> {
    let roles = options.roles();
    let any = |needs: fn(Role) -> bool| roles.iter().copied().any(needs);
    let (uses_relays, has_session) = (any(Role::uses_relays), roles.contains(&Role::Session));
    let (mut checks, mut keys) = (Vec::new(), None);
    if uses_relays {
        let found = config.secrets.private_key().map_err(anyhow::Error::from);
        checks.push(found.as_ref().map_or_else(|error| Check::of_error("key", error), identity));
        keys = found.ok();
    }

    let bus = async {
        let mut nats = None;
        let server = within("nats", servers::nats(config, &mut nats)).await;
        (server, queues::examine(nats.as_ref(), &options.queue_roles(), options.live).await)
    };
    let database = async {
        let mut store = None;
        let postgres = within("postgresql", servers::postgres(config, &mut store));
        let postgres = only_if(any(Role::uses_database), postgres).await;
        let backup = only_if(has_session, backup(config, store.as_ref())).await.flatten();
        let postgres = postgres.into_iter().chain(backup);
        let alerts = alerts::examine(config, store.as_ref(), options.test_alert);
        let alerts = only_if(has_session || options.test_alert, alerts).await;
        let whose = identity::examine(config, keys.as_ref(), has_session, store.as_ref());
        let whose = only_if(has_session || uses_relays, Box::pin(whose)).await;
        let cases = only_if(has_session, progress::examine(store.as_ref())).await;
        (
            postgres,
            cases,
            whose,
            alerts,
            only_if(has_session, within("serbero", serbero(config, store))).await,
        )
    };
    let (node, (nats, queues), (postgres, cases, whose, alerts, serbero), model, receipts) = tokio::join!(
        only_if(uses_relays, node::examine(config, keys.as_ref())),
        bus,
        database,
        only_if(any(uses_model), within("model", model(config))),
        only_if(roles.contains(&Role::Reader), receipts()),
    );
    checks.extend(node.into_iter().flatten());
    checks.extend([nats].into_iter().chain(queues).chain(postgres));
    checks.extend([whose, model, receipts, serbero].into_iter().flatten());
    checks.extend([cases, alerts].into_iter().flatten().flatten());
    checks.extend(start::roles(config, &roles, &checks));
    checks.extend(start::fallbacks(config));
    let address = options.listen.unwrap_or(config.service.listen);
    checks.extend([start::telemetry(config), start::listen(address).await]);
    checks.extend(keys.as_ref().map(mostrix));
    checks
}

fn uses_model(role: Role) -> bool {
    matches!(role, Role::Classifier | Role::ReplyGate | Role::Writer)
}

async fn only_if<T>(is_needed: bool, check: impl Future<Output = T>) -> Option<T> {
    if is_needed { Some(check.await) } else { None }
}

/// Names a finding, or the error in its place.
async fn within(
    name: &'static str,
    finding: impl Future<Output = anyhow::Result<String>>,
) -> Check {
    let finding = tokio::time::timeout(TIME_LIMIT, finding).await;
    let silent =
        || format!("no answer in {} s. Check its address, and any firewall", TIME_LIMIT.as_secs());
    match finding {
        Ok(Ok(finding)) => Check::ok(name, finding),
        Ok(Err(error)) => Check::of_error(name, &error),
        Err(_) => Check::failed(name, silent()),
    }
}

fn identity(keys: &Keys) -> Check {
    let Ok(npub) = keys.public_key().to_bech32();
    Check::ok("key", npub)
}

fn mostrix(keys: &Keys) -> Check {
    let Ok(npub) = keys.public_key().to_bech32();
    let line = super::init::mostrix_line(&npub);
    Check::ok(
        "mostrix",
        format!("it shows Tregua's messages only with this in its settings.toml: {line}"),
    )
}

async fn model(config: &Config) -> anyhow::Result<String> {
    let Some(model) = &config.judge.model else {
        return Ok("the built-in classifier; no outside service is called".into());
    };
    let name = format!("{}/{}", model.provider, model.name);
    tregua_model::Client::new(config, model)?.probe().await.context(name.clone())?;
    Ok(format!("{name} answers"))
}

/// A warning, if no backup could be made. Tregua works without one.
async fn backup(config: &Config, store: Option<&Store>) -> Option<Check> {
    let fault = super::backup::dump::pg_dump(config, store?).await.err()?;
    Some(Check::warning("backup", format!("`tregua backup` cannot run here: {fault}")))
}

async fn receipts() -> Check {
    let reader = tregua_reader::Reader::find().await;
    let warning = match reader.missing().join(", ") {
        missing if !missing.is_empty() => {
            let fix = super::receipt::HOW_TO_INSTALL;
            format!("missing: {missing}. Files may be \"not checked\", or read less well. {fix}")
        }
        _ if !reader.hides_files() => {
            "this system has no Landlock, so Tesseract and Poppler can open \
            this user's files. Run the reader role apart from the key, or on Linux 5.13 or newer"
                .into()
        }
        _ => return Check::ok("receipts", "Tesseract and Poppler run in the sandbox"),
    };
    Check::warning("receipts", warning)
}

/// `store` is absent if there is no database to compare with yet.
async fn serbero(config: &Config, store: Option<Store>) -> anyhow::Result<String> {
    let path = std::path::absolute(&config.service.serbero_db)?;
    if matches!(path.try_exists(), Ok(false)) {
        return Ok(format!("nothing to import: there is no {}", path.display()));
    }
    let database = super::import::read(&path).await?;
    let known = match store {
        Some(store) => Some(store.known(database.disputes.iter().map(|it| it.id)).await?),
        None => None,
    };
    let (path, all) = (path.display(), database.disputes.len());
    let finding = match known.as_ref().map(HashSet::len).map(|known| all - known) {
        Some(0) => format!("{path} is imported"),
        Some(waiting) => {
            format!("`tregua run` will import {waiting} of the {all} disputes in {path}")
        }
        None => {
            format!("`tregua run` will import any that it lacks of the {all} disputes in {path}")
        }
    };
    Ok(match database.bad_rows.first() {
        Some(row) => format!("{finding}; rows skipped: {}, such as {row}", database.bad_rows.len()),
        None => finding,
    })
}

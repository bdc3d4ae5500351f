//! Whether the database belongs to the config's node and key, and whether a twin has been seen.

use nostr_sdk::prelude::Keys;
use secrecy::ExposeSecret;
use tregua_bus::Bus;
use tregua_config::Config;
use tregua_domain::identity::KeyRecords;
use tregua_servers::{Postgres, running_urls};
use tregua_store::Store;

use super::TIME_LIMIT;
use super::report::{Check, Status};
use crate::backing::Backing;
use crate::exit::Usage;
use crate::identity::{self, Claim, Comparison};

const NAME: &str = "identity";

/// `store` is absent if no server with Tregua's tables has been reached.
pub(super) async fn examine(
    config: &Config,
    keys: Option<&Keys>,
    has_session: bool,
    store: Option<&Store>,
) -> Check {
    let claim = Claim::new(config, keys.cloned());
    let look = async {
        match store {
            _ if !has_session => ask_session(config, &claim).await,
            Some(store) => in_database(&claim, store).await,
            None => in_data_folder(config, &claim).await,
        }
    };
    match tokio::time::timeout(TIME_LIMIT, look).await {
        Ok(Ok(check)) => check,
        Ok(Err(error)) if error.is::<Usage>() => Check::of_error(NAME, &error),
        // The check of that server says why.
        _ => Check::new(NAME, Status::Skipped, "it needs the database"),
    }
}

async fn ask_session(config: &Config, claim: &Claim) -> anyhow::Result<Check> {
    let private = || running_urls(&config.service.data_dir).ok()?.nats.map(Into::into);
    let mut records = None;
    if let Some(url) = config.secrets.nats_url()?.or_else(private) {
        let bus = Bus::connect_in_background(url.expose_secret()).await?;
        records = identity::ask(&bus, None).await;
        bus.close().await;
    }
    match records {
        Some(records) => of_records(claim, &records).await,
        None => Ok(Check::ok(NAME, "session does not answer now, and is asked at the start")),
    }
}

/// A private database is started for a moment.
async fn in_data_folder(config: &Config, claim: &Claim) -> anyhow::Result<Check> {
    let dir = &config.service.data_dir;
    if config.secrets.database_url()?.is_some() || !Postgres::has_cluster(dir) {
        return Ok(Check::ok(
            NAME,
            "not checked: there is no database here that could belong to other keys",
        ));
    }
    Postgres::check_folder(dir).await?;
    Backing::shared(config).with_store(async |store| in_database(claim, store).await).await
}

async fn in_database(claim: &Claim, store: &Store) -> anyhow::Result<Check> {
    let check = of_records(claim, &store.key_records().await?).await?;
    Ok(store.twin_seen_at().await?.map_or(check, |at| {
        let seen = format!("another installation used this key at {}", at.date_and_clock());
        Check::warning(NAME, format!("{seen}. Stop one of the two, if both still run"))
    }))
}

async fn of_records(claim: &Claim, records: &KeyRecords) -> anyhow::Result<Check> {
    let keys = if claim.identity().is_some() { "this node and this key" } else { "this node" };
    Ok(match claim.verify(records).await? {
        Comparison::Same => Check::ok(NAME, format!("the database belongs to {keys}")),
        Comparison::Empty => Check::ok(NAME, "the database will store the keys at the next start"),
        _ => Check::warning(
            NAME,
            "the database has no stored keys, and nothing at hand shows which it had. Make sure \
             that the config has the same ones as before",
        ),
    })
}

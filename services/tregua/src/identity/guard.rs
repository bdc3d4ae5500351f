//! Ingest and sender do no work until session has confirmed their keys, and stop if it no longer does.

use std::convert::Infallible;
use std::time::Duration;

use futures::FutureExt;
use nostr_sdk::prelude::Keys;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tregua_bus::subjects::{IDENTITY, PERMIT, WATCH_LIST};
use tregua_bus::{Bus, BusError, Failure};
use tregua_config::Config;
use tregua_domain::identity::{Identity, KeyRecords};
use tregua_domain::time::backoff;
use tregua_domain::{DisputeId, Input, RequestId};
use tregua_mostro::public_key;
use tregua_mostro::relay::Pool;
use tregua_store::Store;

use super::{Claim, records};
use crate::exit::Usage;
use crate::roles::{Prepared, Role};

/// Under older NATS users the question gets no reply at all.
const ANSWER_WAIT: Duration = Duration::from_secs(2);
const FIRST_RETRY: Duration = Duration::from_millis(25);
const LONGEST_RETRY: Duration = Duration::from_millis(500);
const USUAL_WAIT: Duration = Duration::from_secs(3);
/// For the relays to show the keys of a database that has none stored.
const LONGEST_DOUBT: Duration = Duration::from_secs(20);
const FIRST_RECHECK: Duration = Duration::from_secs(1);
const LONGEST_RECHECK: Duration = Duration::from_mins(1);

/// Session's side.
pub(crate) async fn answer(
    bus: Bus,
    store: Store,
    stop: CancellationToken,
) -> Result<(), BusError> {
    let read = |offered| records(&store, offered);
    let unavailable = |error: anyhow::Error| Failure::Retry(error.to_string());
    bus.answer(&IDENTITY, &stop, |asked| read(asked.body).map(|it| it.map_err(unavailable))).await
}

pub(crate) async fn ask(bus: &Bus, offered: Option<Identity>) -> Option<KeyRecords> {
    timeout(ANSWER_WAIT, bus.ask(&IDENTITY, DisputeId::NONE, &offered)).await.ok()?.ok()
}

/// Wraps `start`, for a role that holds the key.
pub(crate) fn guard(role: Role, config: &Config, start: Prepared) -> anyhow::Result<Prepared> {
    let keys = config.secrets.private_key()?;
    let claim = Claim::new(config, Some(keys.clone()));
    Ok(Box::new(move |wiring| {
        let (bus, stop) = (wiring.bus.clone(), wiring.stop.clone());
        let has_relay = wiring.has_relay.clone();
        let running = start(wiring);
        let guarded = async move {
            let is_confirmed = tokio::select! {
                admitted = claim.admit(role, &bus) => admitted?,
                () = stop.cancelled() => return Ok(()),
                never = claim.stand_by(role, keys, &has_relay) => match never {},
            };
            tokio::select! {
                outcome = running => outcome,
                Err(refusal) = claim.keep_checking(&bus, is_confirmed) => Err(refusal.into()),
            }
        };
        guarded.boxed()
    }))
}

impl Claim {
    /// Returns false for a session that is at work and cannot say: an older release, or one under
    /// older NATS users; and if the relays will not show an older database's keys. With no session
    /// at all it waits, since no work would get anywhere.
    async fn admit(&self, role: Role, bus: &Bus) -> Result<bool, Usage> {
        let (mut failures, mut was_at_work, mut doubted_at) = (0, false, None);
        loop {
            match self.confirm(bus).await? {
                Some(true) => return Ok(true),
                Some(false) => {
                    if doubted_at.get_or_insert_with(Instant::now).elapsed() >= LONGEST_DOUBT {
                        tracing::warn!(
                            "no relay shows the database's keys; the {role} starts anyway"
                        );
                        return Ok(false);
                    }
                }
                None if was_at_work => {
                    tracing::info!("session cannot confirm the keys yet; the {role} starts anyway");
                    return Ok(false);
                }
                None => was_at_work = is_session_at_work(role, bus).await,
            }
            sleep(backoff(FIRST_RETRY, failures, LONGEST_RETRY)).await;
            failures = failures.saturating_add(1);
        }
    }

    /// `None` if session does not answer.
    async fn confirm(&self, bus: &Bus) -> Result<Option<bool>, Usage> {
        let Some(records) = ask(bus, None).await else { return Ok(None) };
        self.settle(records, |identity| ask(bus, Some(identity))).await.map(Some)
    }

    /// Session may be upgraded meanwhile, or given another database, or its keys changed.
    async fn keep_checking(&self, bus: &Bus, is_confirmed: bool) -> Result<Infallible, Usage> {
        let mut wait = if is_confirmed { LONGEST_RECHECK } else { FIRST_RECHECK };
        loop {
            sleep(wait).await;
            self.confirm(bus).await?;
            wait = (wait * 2).min(LONGEST_RECHECK);
        }
    }

    /// During a long wait it connects to the relays, so that the log and readiness show their faults.
    async fn stand_by(
        &self,
        role: Role,
        keys: Keys,
        has_relay: &watch::Sender<bool>,
    ) -> Infallible {
        sleep(USUAL_WAIT).await;
        tracing::warn!("the {role} waits until session or the relays confirm its keys");
        let pool = Pool::new(keys, public_key(self.node), self.relays.clone());
        pool.run(has_relay, |_| std::future::pending()).await
    }
}

/// It asks what this role may ask of every release, and what changes nothing.
async fn is_session_at_work(role: Role, bus: &Bus) -> bool {
    let no_take = Input::TakeReady { request: RequestId(0) };
    match role {
        Role::Ingest => bus.ask(&WATCH_LIST, DisputeId::NONE, &None).await.is_ok(),
        _ => bus.ask(&PERMIT, DisputeId::NONE, &no_take).await.is_ok(),
    }
}

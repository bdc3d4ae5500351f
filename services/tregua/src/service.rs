//! A set of roles in this process, from start to drain. `run` and `demo` both use it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tregua_config::Config;

use crate::backing::Backing;
use crate::health::heartbeat::Heartbeat;
use crate::health::{Health, progress};
use crate::roles::{Prepared, Role, Wiring};
use crate::startup::{Waiting, when_up};

/// Under Kubernetes' 30 s. What is not done by then is delivered again.
const DRAIN_LIMIT: Duration = Duration::from_secs(20);

pub(crate) struct Service<'a> {
    pub(crate) health: Health,
    /// Gives every role a new config.
    pub(crate) reloads: watch::Sender<Arc<Config>>,
    backing: Backing<'a>,
    heartbeat: Option<Heartbeat>,
    prepared: Vec<(Role, Prepared, watch::Sender<bool>)>,
    running: JoinSet<anyhow::Result<()>>,
}

impl<'a> Service<'a> {
    /// Reads every secret before it starts a server, so that a config error comes at once. With
    /// `waiting`, it waits for the servers that the operator has named.
    pub(crate) async fn connect(
        config: &'a Config,
        roles: &[Role],
        waiting: Option<&Waiting>,
    ) -> anyhow::Result<Service<'a>> {
        let prepare = |&role: &Role| Ok((role, role.prepare(config)?, watch::Sender::new(false)));
        let prepared: Vec<_> = roles.iter().map(prepare).collect::<anyhow::Result<_>>()?;
        let runs_session = roles.contains(&Role::Session);
        let heartbeat = if runs_session { Heartbeat::from_config(config)? } else { None };
        let is_whole = Role::are_whole(roles);
        let mut backing = if is_whole { Backing::sole(config) } else { Backing::shared(config) };

        let needs_nats = roles != [Role::Console];
        let for_nats = config.secrets.nats_url()?.and(waiting);
        let bus = match needs_nats {
            true => when_up(for_nats, async || backing.bus().await).await?,
            false => backing.optional_bus().await?,
        };
        let mut store = None;
        if roles.iter().any(|role| role.uses_database()) {
            let for_postgres = config.secrets.database_url()?.and(waiting);
            let store = store.insert(when_up(for_postgres, async || backing.store().await).await?);
            if runs_session {
                let migrating = when_up(for_postgres, async || Ok(store.migrate().await?));
                let waiting = waiting.cloned().unwrap_or_default();
                waiting.during("the database is being migrated", migrating).await?;
            }
        }
        let on_relays = prepared.iter().filter(|(role, ..)| role.uses_relays());
        let relays = on_relays.map(|(role, _, has_relay)| (*role, has_relay.subscribe())).collect();
        let progress = runs_session.then(watch::Sender::default);
        let (reloads, config) = watch::channel(Arc::new(config.clone()));
        let stop = CancellationToken::new();
        let health = Health { bus, store, config, progress, needs_nats, relays, stop };
        Ok(Service { health, reloads, backing, heartbeat, prepared, running: JoinSet::new() })
    }

    /// Runs the roles until `until` returns, a role fails or a private server ends. Then drains.
    pub(crate) async fn run(
        mut self,
        until: impl Future<Output = anyhow::Result<()>>,
    ) -> anyhow::Result<()> {
        let Health { bus, store, config, progress, stop, .. } = self.health.clone();
        for (role, start, has_relay) in self.prepared.drain(..) {
            let running = start(Wiring {
                bus: bus.clone(),
                store: store.clone(),
                config: config.clone(),
                has_relay,
                stop: stop.clone(),
            });
            let watchdog = bus.watchdog().clone();
            self.running.spawn(async move {
                watchdog
                    .watch(role.into(), running)
                    .await
                    .with_context(|| format!("the {role} role failed"))
            });
        }
        let mut checks = JoinSet::new();
        if let Some((progress, store)) = progress.zip(store.clone()) {
            let (bus, config) = (bus.clone(), config.borrow().clone());
            checks.spawn(async move { progress::follow(&bus, &store, &config, &progress).await });
        }
        if let Some(heartbeat) = self.heartbeat.take() {
            checks.spawn(heartbeat.run(self.health.clone()));
        }
        let outcome = tokio::select! {
            outcome = until => outcome,
            error = self.backing.failed() => Err(error.into()),
            Some(ended) = self.running.join_next() => ended?.and(Err(anyhow!("a role stopped by itself"))),
        };

        checks.abort_all();
        stop.cancel();
        let drained = async {
            while self.running.join_next().await.is_some() {}
            bus.close().await;
            if let Some(store) = &store {
                store.close().await;
            }
        };
        if tokio::time::timeout(DRAIN_LIMIT, drained).await.is_err() {
            tracing::warn!("the drain ran out of time; unfinished work will be delivered again");
        }
        self.running.abort_all();
        self.backing.stop().await;
        outcome
    }
}

/// Catches SIGTERM and SIGINT from this call on. The future returns at the first.
pub(crate) fn termination() -> anyhow::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

//! A set of roles in this process, from start to drain. `run` and `demo` both use it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tregua_bus::Bus;
use tregua_config::Config;
use tregua_store::Store;

use crate::backing::Backing;
use crate::reload::LiveConfig;
use crate::roles::{Prepared, Role, Wiring};

/// Under Kubernetes' 30 s. What is not done by then is delivered again.
const DRAIN_LIMIT: Duration = Duration::from_secs(20);

pub(crate) struct Service<'a> {
    pub(crate) health: Health,
    /// Gives every role a new config.
    pub(crate) reloads: watch::Sender<Arc<Config>>,
    backing: Backing<'a>,
    prepared: Vec<(Role, Prepared, watch::Sender<bool>)>,
    running: JoinSet<anyhow::Result<()>>,
}

/// What the roles depend on.
#[derive(Clone)]
pub(crate) struct Health {
    pub(crate) bus: Bus,
    pub(crate) store: Option<Store>,
    pub(crate) config: LiveConfig,
    pub(crate) runs_session: bool,
    /// False for the console alone, which shows cases without it.
    pub(crate) needs_nats: bool,
    pub(crate) relays: Vec<(Role, watch::Receiver<bool>)>,
    pub(crate) stop: CancellationToken,
}

impl<'a> Service<'a> {
    /// Reads every secret before it starts a server, so that a config error comes at once.
    pub(crate) async fn connect(config: &'a Config, roles: &[Role]) -> anyhow::Result<Service<'a>> {
        let prepare = |&role: &Role| Ok((role, role.prepare(config)?, watch::Sender::new(false)));
        let prepared: Vec<_> = roles.iter().map(prepare).collect::<anyhow::Result<_>>()?;
        let is_whole = Role::are_whole(roles);
        let mut backing = if is_whole { Backing::sole(config) } else { Backing::shared(config) };

        let needs_nats = roles != [Role::Console];
        let bus = if needs_nats { backing.bus().await? } else { backing.optional_bus().await? };
        let store = if roles.iter().any(|role| role.uses_database()) {
            Some(backing.store().await?)
        } else {
            None
        };
        if let Some(store) = store.as_ref().filter(|_| roles.contains(&Role::Session)) {
            store.migrate().await?;
        }
        let on_relays = prepared.iter().filter(|(role, ..)| role.uses_relays());
        let relays = on_relays.map(|(role, _, has_relay)| (*role, has_relay.subscribe())).collect();
        let runs_session = roles.contains(&Role::Session);
        let (reloads, config) = watch::channel(Arc::new(config.clone()));
        let stop = CancellationToken::new();
        let health = Health { bus, store, config, runs_session, needs_nats, relays, stop };
        Ok(Service { health, reloads, backing, prepared, running: JoinSet::new() })
    }

    /// Runs the roles until `until` returns, a role fails or a private server ends. Then drains.
    pub(crate) async fn run(
        mut self,
        until: impl Future<Output = anyhow::Result<()>>,
    ) -> anyhow::Result<()> {
        let Health { bus, store, config, stop, .. } = self.health.clone();
        for (role, start, has_relay) in self.prepared.drain(..) {
            let running = start(Wiring {
                bus: bus.clone(),
                store: store.clone(),
                config: config.clone(),
                has_relay,
                stop: stop.clone(),
            });
            self.running.spawn(async move {
                running.await.with_context(|| format!("the {role} role failed"))
            });
        }
        let outcome = tokio::select! {
            outcome = until => outcome,
            error = self.backing.failed() => Err(error.into()),
            Some(ended) = self.running.join_next() => ended?.and(Err(anyhow!("a role stopped by itself"))),
        };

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

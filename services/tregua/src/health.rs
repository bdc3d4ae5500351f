//! Whether this process is alive, and whether it is ready.
//!
//! Alive means that a restart would not help. Ready means that disputes are being served.

pub(crate) mod heartbeat;
pub(crate) mod progress;
pub(crate) mod systemd;

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tregua_bus::Bus;
use tregua_store::Store;

use self::progress::Progress;
use crate::reload::LiveConfig;
use crate::roles::Role;

const NATS: &str = "nats";
pub(crate) const SERVER_TIMEOUT: Duration = Duration::from_secs(2);

/// What the roles depend on.
#[derive(Clone)]
pub(crate) struct Health {
    pub(crate) bus: Bus,
    pub(crate) store: Option<Store>,
    pub(crate) config: LiveConfig,
    /// The whole installation's. Only a process with the session role can see it.
    pub(crate) progress: Option<watch::Sender<Progress>>,
    /// False for the console alone, which shows cases without it.
    pub(crate) needs_nats: bool,
    pub(crate) relays: Vec<(Role, watch::Receiver<bool>)>,
    pub(crate) stop: CancellationToken,
}

/// A yes or a no, and the lines that explain it.
pub(crate) struct Verdict {
    pub(crate) is_ok: bool,
    pub(crate) lines: Vec<String>,
}

impl Health {
    pub(crate) fn liveness(&self) -> Verdict {
        match &self.bus.watchdog().stuck()[..] {
            [] => Verdict { is_ok: true, lines: vec!["ok".into()] },
            stuck => Verdict {
                is_ok: false,
                lines: stuck.iter().map(|role| format!("{role}: stuck")).collect(),
            },
        }
    }

    /// A line for each connection that the roles need, and one for each stall.
    pub(crate) async fn readiness(&self) -> Verdict {
        if self.stop.is_cancelled() {
            return Verdict { is_ok: false, lines: vec!["draining".into()] };
        }
        let liveness = self.liveness();
        if !liveness.is_ok {
            return liveness;
        }
        let connections = self.connections().await;
        let stalls: Vec<_> = self.progress.iter().flat_map(|it| it.borrow().stalls()).collect();
        let is_connected =
            connections.iter().all(|(name, ok)| *ok || name == NATS && !self.needs_nats);
        let line = |(name, ok)| format!("{name}: {}", if ok { "ok" } else { "not connected" });
        Verdict {
            is_ok: is_connected && stalls.is_empty(),
            lines: connections.into_iter().map(line).chain(stalls).collect(),
        }
    }

    pub(crate) async fn connections(&self) -> Vec<(String, bool)> {
        let mut checks = vec![(NATS.to_owned(), self.bus.is_connected())];
        if let Some(store) = &self.store {
            // A query that is cancelled costs its connection, which a slow server can least afford.
            let store = store.clone();
            let ping = tokio::spawn(async move { store.ping().await });
            let answers = matches!(timeout(SERVER_TIMEOUT, ping).await, Ok(Ok(Ok(()))));
            checks.push(("postgresql".into(), answers));
        }
        let relays = self.relays.iter();
        checks
            .extend(relays.map(|(role, has_one)| (format!("relays of {role}"), *has_one.borrow())));
        checks
    }
}

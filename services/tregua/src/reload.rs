//! SIGHUP: new solvers, observers, alerts and timings for the roles that are running.

use std::sync::Arc;

use futures::StreamExt;
use futures::stream::BoxStream;
use tokio::signal::unix::Signal;
use tokio::sync::watch;
use tregua_config::{Config, ConfigFile, Error, Reloaded};

use crate::roles::Role;

/// The config in force. Only what a reload may change differs from one value to the next.
pub(crate) type LiveConfig = watch::Receiver<Arc<Config>>;

/// Reads the file at each signal, and gives it to every role or to none.
pub(crate) async fn at_each(
    mut hangups: Signal,
    file: ConfigFile,
    roles: Vec<Role>,
    config: watch::Sender<Arc<Config>>,
) {
    while hangups.recv().await.is_some() {
        let running = config.borrow().clone();
        match check(&file, &running, &roles) {
            Ok(Reloaded { config: new, needs_restart, notes, .. }) => {
                let (solvers, observers) = (new.rules.solvers.len(), new.rules.observers.len());
                config.send_replace(Arc::new(new));
                for key in needs_restart {
                    tracing::warn!("`{key}` has changed, and needs a restart to take effect");
                }
                notes.iter().for_each(|note| tracing::warn!("{note}"));
                tracing::info!(solvers, observers, "reloaded the config");
            }
            Err(cause) => {
                let is_secret = matches!(cause.downcast_ref(), Some(Error::MissingSecret { .. }));
                let advice = if is_secret { ". A new variable needs a restart" } else { "" };
                tracing::error!("refused the new config, and kept the old: {cause:#}{advice}");
            }
        }
    }
}

fn check(file: &ConfigFile, running: &Config, roles: &[Role]) -> anyhow::Result<Reloaded> {
    let reloaded = file.reload(running)?;
    roles.iter().try_for_each(|role| role.prepare(&reloaded.config).map(drop))?;
    Ok(reloaded)
}

/// One `part` of each config that a reload brings.
pub(crate) fn changes<T: 'static>(
    config: LiveConfig,
    part: fn(&Config) -> T,
) -> BoxStream<'static, T> {
    let next = |mut config: LiveConfig| async move {
        config.changed().await.ok()?;
        let new = config.borrow_and_update().clone();
        Some((new, config))
    };
    futures::stream::unfold(config, next).map(move |config| part(&config)).boxed()
}

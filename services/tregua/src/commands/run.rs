//! `tregua run`.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::{Arc, OnceLock};

use anyhow::Context;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tregua_console::Console;

use crate::cli::Installation;
use crate::exit::Usage;
use crate::health::Health;
use crate::health::systemd::feed_watchdog;
use crate::roles::Role;
use crate::service::{Service, termination};
use crate::startup::Waiting;
use crate::{http, listen, reload, server};

/// How many connections may wait to be accepted.
const BACKLOG: u32 = 1024;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    installation: Installation,
    /// The roles to run, with commas [default: all]
    #[arg(long = "role", value_name = "ROLES", value_delimiter = ',')]
    roles: Vec<Role>,
    /// Where to serve /healthz, /readyz and /metrics [default: 127.0.0.1:8480]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    // Caught from the first, so that a reload during a slow start does not end the process.
    let hangups = signal(SignalKind::hangup())?;
    let (file, config) = options.installation.open()?;
    let roles = Role::chosen(&options.roles);
    tregua_telemetry::init(&config.service.log_filter).map_err(|error| Usage(error.to_string()))?;
    for note in &config.notes {
        tracing::warn!("{note}");
    }

    let console =
        roles.contains(&Role::Console).then(|| Console::from_config(&config)).transpose()?;
    let mut terminated = pin!(termination()?);
    let health = Arc::new(OnceLock::<Health>::new());
    let watched = health.clone();
    tokio::spawn(feed_watchdog(move || watched.get().is_none_or(|it| it.liveness().is_ok)));

    let waiting = Waiting::default();
    let (routes, latest) = watch::channel(http::while_waiting(waiting.clone()));
    let address = options.listen.unwrap_or(config.service.listen);
    let serve = || {
        let listener = listen::bind(address)?.listen(BACKLOG);
        let listener = listener.with_context(|| listen::cannot_listen(address))?;
        let names: Vec<_> = roles.iter().map(Role::to_string).collect();
        tracing::info!(roles = %names.join(","), "listening on http://{}", listener.local_addr()?);
        tokio::spawn(server::serve(listener, http::latest(latest.clone())));
        anyhow::Ok(())
    };
    // A process that has to wait listens meanwhile, so that its probes can say what it waits for.
    let (mut waits, mut is_serving) = (waiting.0.subscribe(), false);
    let service = tokio::select! {
        service = Box::pin(Service::connect(&config, &roles, Some(&waiting))) => service?,
        stopped = async {
            waits.changed().await?;
            serve()?;
            is_serving = true;
            (&mut terminated).await;
            Ok(())
        } => return stopped,
    };
    if let Some(store) = service.health.store.as_ref().filter(|_| roles.contains(&Role::Session)) {
        crate::identity::check(&config, &roles, store).await?;
        super::import::on_first_run(&config, store).await?;
    }
    let health = health.get_or_init(|| service.health.clone());
    routes.send_modify(|routes| *routes = http::routes(health.clone(), console));
    if !is_serving {
        serve()?;
    }
    tokio::spawn(reload::at_each(hangups, file, roles, service.reloads.clone()));

    let until = async {
        terminated.await;
        tracing::info!("draining");
        Ok(())
    };
    service.run(until).await?;
    tracing::info!("stopped");
    Ok(())
}

//! `tregua demo`: every role, real NATS and PostgreSQL, and a simulated relay, node and traders.

mod keep;
mod play;
mod screen;
pub(super) mod stories;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::ValueEnum;
use tregua_bus::subjects::WATCH_LIST;
use tregua_config::{Config, Env};
use tregua_domain::DisputeId;
use tregua_sim::{Blossom, Side, World};

use self::keep::Showroom;
use crate::exit::Usage;
use crate::roles::Role;
use crate::service::{Service, termination};

/// The variables that the demo takes from the user. It never reads their key or their config.
const SHARED_VARIABLES: [&str; 5] = [
    "TREGUA_NATS_URL",
    "TREGUA_NATS_URL_FILE",
    "TREGUA_DATABASE_URL",
    "TREGUA_DATABASE_URL_FILE",
    "TREGUA_LOG",
];

const WHAT_NEXT: &str = "
To type one side yourself: tregua demo --play buyer
To see the solvers' console: tregua demo --keep
To serve a real node: tregua init";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Type one side of a dispute yourself
    #[arg(long, value_name = "SIDE")]
    play: Option<Player>,
    /// Stay up afterwards, with some open disputes to look at in the console
    #[arg(long, conflicts_with = "play")]
    keep: bool,
    /// Where to serve the console
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8480", requires = "keep")]
    listen: SocketAddr,
    /// Keep the private servers' data here [default: a temporary folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Player {
    Buyer,
    Seller,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    let scratch = tempfile::Builder::new()
        .prefix("tregua-demo-")
        .tempdir()
        .context("cannot make a temporary folder")?;
    let (world, blossom) = tokio::try_join!(World::start(), Blossom::start())?;
    let ca_file = scratch.path().join("blossom.pem");
    std::fs::write(&ca_file, blossom.authority())?;
    let showroom = match options.keep {
        true => Some(Showroom::prepare(options.listen).await?),
        false => None,
    };
    let data_dir = options.data_dir.as_deref().unwrap_or(scratch.path());
    let config = config(&world, (&blossom, &ca_file), data_dir, showroom.as_ref())?;
    tregua_telemetry::init(&config.service.log_filter)?;

    screen::aside(
        "Starting NATS, PostgreSQL and every role, with a simulated relay, Mostro node and traders.",
    );
    let terminated = termination()?;
    let service = Service::connect(&config, Role::value_variants(), None).await?;
    refuse_a_real_installation(&service).await?;
    let health = service.health.clone();
    let show = async {
        match (options.play, showroom) {
            (Some(Player::Buyer), _) => play::run(&world, Side::Buyer).await,
            (Some(Player::Seller), _) => play::run(&world, Side::Seller).await,
            (None, Some(showroom)) => showroom.run(&world, &blossom, &config, health).await,
            (None, None) => {
                stories::tell_all(&world, &blossom).await.map(|()| screen::aside(WHAT_NEXT))
            }
        }
    };
    let until = async {
        tokio::select! {
            shown = show => shown,
            () = terminated => match options.keep || options.play.is_some() {
                true => Ok(()),
                false => Err(anyhow!("the demo was interrupted")),
            },
        }
    };
    service.run(until).await
}

fn config(
    world: &World,
    (blossom, ca_file): (&Blossom, &Path),
    data_dir: &Path,
    showroom: Option<&Showroom>,
) -> anyhow::Result<Config> {
    let text = format!(
        r#"
        tregua = {{ log_level = "warn" }}
        mostro = {{ pubkey = "{node}", relays = ["{relay}"] }}
        solvers = [{{ pubkey = "{solver}", permission = "write" }}]
        mediation = {{ enabled = true, quiet_period = "600ms" }}
        evidence = {{ allowed_hosts = ["{host}"], ca_file = {ca_file} }}
        {more}
        "#,
        host = blossom.host(),
        ca_file = serde_json::to_string(ca_file)?,
        more = showroom.map_or("", |showroom| &showroom.settings),
        node = world.node.public_key(),
        relay = world.relay.url(),
        solver = world.solver.public_key(),
    );
    let shared =
        SHARED_VARIABLES.into_iter().filter_map(|name| Some((name, std::env::var(name).ok()?)));
    let env: Env = shared
        .chain([("TREGUA_PRIVATE_KEY", world.assistant.secret_key().to_secret_hex())])
        .chain(showroom.map(|showroom| (keep::TOKEN_VARIABLE, showroom.token.clone())))
        .collect();
    let mut config = Config::parse(&text, Path::new("demo.toml"), &env)?;
    config.service.data_dir = data_dir.into();
    Ok(config)
}

/// The demo's workers would take a real installation's jobs, and sign them with the wrong key.
async fn refuse_a_real_installation(service: &Service<'_>) -> anyhow::Result<()> {
    let is_running = service.health.bus.ask(&WATCH_LIST, DisputeId::NONE, &None).await.is_ok();
    let store = service.health.store.as_ref().context("the demo has no database")?;
    if is_running || !store.watch_list(None, 1).await?.is_empty() {
        let advice = "Unset TREGUA_NATS_URL and TREGUA_DATABASE_URL, and leave out --data-dir or name an empty folder";
        return Err(Usage(format!(
            "these servers are in use, or hold disputes that are still open. {advice}"
        ))
        .into());
    }
    Ok(())
}

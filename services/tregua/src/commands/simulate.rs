//! `tregua simulate`: a relay, a node and traders for a Tregua that runs elsewhere.

use std::io::Write;
use std::net::SocketAddr;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use futures::StreamExt;
use nostr_sdk::prelude::{EventBuilder, FinalizeEvent, Kind, RelayUrl, Tag, Timestamp};
use tokio::net::{TcpListener, TcpStream};
use tregua_sim::{Dispute, Trade, World};

use crate::exit::Usage;
use crate::service::termination;

/// The first line of the config, by which a later run knows that it may replace it.
const MARK: &str = "# Written by `tregua simulate`.";

/// On a slow machine new disputes wait, rather than pile up.
const MOST_OPEN: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Where the relay listens
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7000")]
    listen: SocketAddr,
    /// The relay as Tregua reaches it [default: ws://<ADDR>]
    #[arg(long)]
    url: Option<RelayUrl>,
    /// Where to write a config for Tregua
    #[arg(long, value_name = "FILE")]
    config: PathBuf,
    /// Where to write a key for Tregua
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The time between disputes
    #[arg(long, value_name = "DURATION", default_value = "5s")]
    every: humantime::Duration,
}

#[derive(Debug, Clone, Copy)]
enum Story {
    MoneyArrives,
    ClaimsConflict,
    AsksForAPerson,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    if Duration::from(options.every).is_zero() {
        bail!(Usage("--every must be more than 0s".into()));
    }
    refuse_real_settings(&options)?;
    let mut terminated = std::pin::pin!(termination()?);
    let world = World::start().await?;
    let url = match &options.url {
        Some(url) => url.clone(),
        None => RelayUrl::parse(&format!("ws://{}", options.listen))?,
    };
    announce(&world, &url)?;
    // Before the port opens, which is the sign that they are there.
    write(&options.config, &config(&world, &url))?;
    write(&options.key, &world.assistant.secret_key().to_secret_hex())?;
    let listener = TcpListener::bind(options.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", options.listen))?;
    tokio::spawn(forward(listener, world.relay.url().as_str_without_trailing_slash().into()));

    anstream::println!("Waiting for Tregua on {url}.");
    tokio::select! {
        () = async { while world.relay.wait_for_subscription("Tregua", |_| true).await.is_err() {} } => {}
        () = &mut terminated => return Ok(()),
    }
    let stories = [Story::MoneyArrives, Story::ClaimsConflict, Story::AsksForAPerson];
    let paced = futures::stream::iter(stories.into_iter().cycle()).then(async |story| {
        tokio::time::sleep(options.every.into()).await;
        story
    });
    let endings = paced.take_until(terminated).map(async |story| {
        let dispute = world.node.open(story.trade())?;
        let played = story.play(&world, &dispute).await;
        played.map(|()| (dispute.id, story)).with_context(|| format!("{} {story:?}", dispute.id))
    });
    let mut endings = std::pin::pin!(endings.buffer_unordered(MOST_OPEN));
    let (mut right, mut wrong) = (0, 0);
    while let Some(ending) = endings.next().await {
        match ending {
            Ok((id, story)) => {
                right += 1;
                anstream::println!("right {id} {story:?} ({right} of {})", right + wrong);
            }
            Err(error) => {
                wrong += 1;
                anstream::println!("wrong {error:#}");
            }
        }
    }
    anstream::println!("{right} of {} disputes ended right.", right + wrong);
    ensure!(wrong == 0, "{wrong} ended wrong; `tregua disputes show ID` says what happened");
    Ok(())
}

impl Story {
    fn trade(self) -> Trade {
        let currency = match self {
            Story::MoneyArrives => "ARS",
            Story::ClaimsConflict => "BRL",
            Story::AsksForAPerson => "USD",
        };
        Trade { fiat_code: currency.into(), ..Trade::default() }
    }

    /// Fails unless the solver is told the outcome that the story calls for, and nothing comes twice.
    async fn play(self, world: &World, dispute: &Dispute) -> anyhow::Result<()> {
        let (buyer, seller) = (&dispute.buyer, &dispute.seller);
        let both_hear = async || tokio::try_join!(buyer.next(), seller.next());
        both_hear().await?;
        // A reference that two disputes shared would be a finding.
        let reference = 10_000_000_000 + dispute.id.as_u128() % 10_000_000_000;
        let outcome = match self {
            Story::MoneyArrives => {
                buyer.say(&format!(
                    "hola, transferí hace una hora por Mercado Pago, operación {reference}"
                ))?;
                seller.say("perdón, estaba sin señal. ya me llegó completo")?;
                both_hear().await?;
                seller.say("sí")?;
                "guidance sent"
            }
            Story::ClaimsConflict => {
                buyer.say(&format!(
                    "já paguei, fiz o Pix às 14:05 pelo Nubank, código E{reference}"
                ))?;
                seller.say("acabei de conferir o extrato e não caiu nada")?;
                "handed off: conflicting_claims"
            }
            Story::AsksForAPerson => {
                buyer.say("I'd rather talk to a real person, please")?;
                "handed off: human_requested"
            }
        };
        world.solver.wait_for(dispute.id, outcome).await?;
        both_hear().await?;
        match self {
            Story::MoneyArrives => dispute.release()?,
            Story::ClaimsConflict => dispute.settle()?,
            Story::AsksForAPerson => dispute.cooperative_cancel()?,
        }
        world.solver.wait_for(dispute.id, "resolved").await?;

        let to_solver = world.solver.received(dispute.id).into_iter().map(|dm| dm.text).collect();
        let heard = [buyer, seller].map(|it| it.heard().into_iter().map(|it| it.text).collect());
        let repeats =
            |texts: &Vec<String>| (1..texts.len()).any(|n| texts[..n].contains(&texts[n]));
        ensure!(!heard.iter().chain([&to_solver]).any(repeats), "a message came twice");
        Ok(())
    }
}

fn refuse_real_settings(options: &Options) -> Result<(), Usage> {
    let is_ours = std::fs::read_to_string(&options.config).is_ok_and(|text| text.starts_with(MARK));
    match [&options.config, &options.key].into_iter().find(|path| !is_ours && path.exists()) {
        Some(path) => Err(Usage(format!(
            "{} exists, and may belong to a real installation. Simulate in a folder that has no \
             config or key",
            path.display()
        ))),
        None => Ok(()),
    }
}

fn config(world: &World, relay: &RelayUrl) -> String {
    format!(
        r#"{MARK}
mostro = {{ pubkey = "{node}", relays = ["{relay}"] }}
solvers = [{{ pubkey = "{solver}", permission = "write" }}]
mediation = {{ enabled = true, quiet_period = "2s" }}
"#,
        node = world.node.public_key(),
        solver = world.solver.public_key(),
    )
}

fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    let file =
        std::fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// Replaces the node's relay list, which names the relay by its loopback address.
fn announce(world: &World, relay: &RelayUrl) -> anyhow::Result<()> {
    let list = EventBuilder::new(Kind::RelayList, "")
        .tag(Tag::parse(["r", relay.as_str()])?)
        .custom_created_at(Timestamp::now() + 1);
    Ok(world.relay.publish(list.finalize(world.node.keys())?)?)
}

/// The simulated relay itself listens on a loopback port of its own choosing.
async fn forward(listener: TcpListener, relay: String) {
    loop {
        let Ok((mut client, _)) = listener.accept().await else { continue };
        let address = relay.trim_start_matches("ws://").to_owned();
        tokio::spawn(async move {
            let mut relay = TcpStream::connect(address).await?;
            client.set_nodelay(true).and(relay.set_nodelay(true))?;
            tokio::io::copy_bidirectional(&mut client, &mut relay).await
        });
    }
}

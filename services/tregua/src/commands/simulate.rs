//! `tregua simulate`: a relay, a node and traders for a Tregua that runs elsewhere.

use std::io::Write;
use std::net::SocketAddr;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use futures::StreamExt;
use nostr_sdk::prelude::{EventBuilder, FinalizeEvent, Kind, RelayUrl, Tag, Timestamp};
use tokio::net::{TcpListener, TcpStream};
use tregua_sim::{Blossom, Dispute, Dm, Trade, World};

use super::demo::stories::send_receipt;
use crate::exit::Usage;
use crate::service::termination;

/// The first line of the config, by which a later run knows that it may replace it.
const MARK: &str = "# Written by `tregua simulate`.";

/// On a slow machine new disputes wait, rather than pile up.
const MOST_OPEN: usize = 8;

/// With `--files`, the first of every so many disputes has a receipt.
const RECEIPT_EVERY: usize = 10;

/// Beside the config: the authority that signed the file server's certificate.
const AUTHORITY: &str = "files-ca.pem";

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
    /// How long a trader or solver waits for a message, before the dispute counts as wrong
    #[arg(long, value_name = "DURATION", default_value = "1m")]
    patience: humantime::Duration,
    /// Have some buyers send a receipt, served from this address. Tregua needs files-ca.pem, which
    /// is written beside the config
    #[arg(long, value_name = "ADDR")]
    files: Option<SocketAddr>,
    /// Tell traders of a dispute at once, as a real node does not. For a Tregua with no take_delay
    #[arg(long)]
    instant_notices: bool,
}

#[derive(Debug, Clone, Copy)]
enum Story {
    SendsAReceipt,
    MoneyArrives,
    ClaimsConflict,
    AsksForAPerson,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    if Duration::from(options.every).is_zero() {
        bail!(Usage("--every must be more than 0s".into()));
    }
    if options.files.is_some_and(|address| address.ip().is_unspecified()) {
        bail!(Usage(
            "--files must be the address that Tregua reaches, such as 10.0.0.5:7001".into()
        ));
    }
    refuse_real_settings(&options)?;
    let mut terminated = std::pin::pin!(termination()?);
    let world = World::start().await?;
    if options.instant_notices {
        world.node.set_notice_interval(Duration::ZERO);
    }
    let url = match &options.url {
        Some(url) => url.clone(),
        None => RelayUrl::parse(&format!("ws://{}", options.listen))?,
    };
    announce(&world, &url)?;
    let mut blossom = None;
    if let Some(address) = options.files {
        let started = Blossom::start_on(address).await;
        let started = started.map_err(|error| match error {
            tregua_sim::Error::Listen(cause) => anyhow!("cannot listen on {address}: {cause}"),
            error => error.into(),
        })?;
        write(&options.config.with_file_name(AUTHORITY), started.authority())?;
        blossom = Some(started);
    }
    // Before the port opens, which is the sign that they are there.
    write(&options.config, &config(&world, &url, blossom.as_ref()))?;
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
    let stories = stories.into_iter().cycle().enumerate().map(|(number, story)| {
        if blossom.is_some() && number % RECEIPT_EVERY == 0 { Story::SendsAReceipt } else { story }
    });
    let paced = futures::stream::iter(stories).then(async |story| {
        tokio::time::sleep(options.every.into()).await;
        story
    });
    let endings = paced.take_until(terminated).map(async |story| {
        let dispute = world.node.open(story.trade())?;
        let played = story.play(&world, blossom.as_ref(), &dispute, options.patience.into()).await;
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
            Story::MoneyArrives | Story::SendsAReceipt => "ARS",
            Story::ClaimsConflict => "BRL",
            Story::AsksForAPerson => "USD",
        };
        Trade { fiat_code: currency.into(), ..Trade::default() }
    }

    /// Fails unless the solver is told the outcome that the story calls for, and nothing comes twice.
    async fn play(
        self,
        world: &World,
        blossom: Option<&Blossom>,
        dispute: &Dispute,
        patience: Duration,
    ) -> anyhow::Result<()> {
        let (buyer, seller) = (&dispute.buyer, &dispute.seller);
        let both_hear =
            async || tokio::try_join!(buyer.next_within(patience), seller.next_within(patience));
        let solver_hears = async |subject: &str| {
            let wanted =
                |dm: &Dm| dm.dispute == Some(dispute.id) && dm.subject.starts_with(subject);
            world.solver.wait_until(subject, patience, wanted).await.with_context(|| {
                let received = world.solver.received(dispute.id).into_iter();
                format!(
                    "the solver got only {:?}",
                    received.map(|dm| dm.subject).collect::<Vec<_>>()
                )
            })
        };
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
            Story::SendsAReceipt => {
                send_receipt(buyer, blossom.context("there is no file server")?)?;
                buyer.say("prefiero hablar con una persona, por favor")?;
                "handed off: human_requested"
            }
            Story::AsksForAPerson => {
                buyer.say("I'd rather talk to a real person, please")?;
                "handed off: human_requested"
            }
        };
        solver_hears(outcome).await?;
        both_hear().await?;
        match self {
            Story::MoneyArrives => dispute.release()?,
            Story::ClaimsConflict | Story::SendsAReceipt => dispute.settle()?,
            Story::AsksForAPerson => dispute.cooperative_cancel()?,
        }
        solver_hears("resolved").await?;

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

fn config(world: &World, relay: &RelayUrl, blossom: Option<&Blossom>) -> String {
    let evidence = blossom.map(Blossom::host).map(|host| {
        format!("evidence = {{ allowed_hosts = [\"{host}\"], ca_file = \"{AUTHORITY}\" }}\n")
    });
    format!(
        r#"{MARK}
mostro = {{ pubkey = "{node}", relays = ["{relay}"] }}
solvers = [{{ pubkey = "{solver}", permission = "write" }}]
mediation = {{ enabled = true, quiet_period = "2s" }}
{evidence}"#,
        evidence = evidence.unwrap_or_default(),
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

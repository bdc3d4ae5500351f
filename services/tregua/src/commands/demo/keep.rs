//! `tregua demo --keep`: the stories, then some disputes left open, and the console to see them in.

use std::net::SocketAddr;
use std::time::Duration;

use anstream::println;
use anyhow::Context;
use nostr_sdk::prelude::Keys;
use tokio::net::TcpListener;
use tregua_config::Config;
use tregua_console::Console;
use tregua_sim::{Blossom, Dispute, Trade, World};

use super::screen;
use super::stories::{self, trade};
use crate::health::Health;
use crate::{http, server};

pub(super) const TOKEN_VARIABLE: &str = "TREGUA_CONSOLE_TOKEN";

pub(super) struct Showroom {
    /// What it adds to the demo's config.
    pub(super) settings: String,
    pub(super) token: String,
    url: String,
    listener: TcpListener,
}

impl Showroom {
    pub(super) async fn prepare(address: SocketAddr) -> anyhow::Result<Showroom> {
        let listener = TcpListener::bind(address).await;
        let listener = listener.with_context(|| {
            format!("cannot listen on {address} (choose another address with --listen)")
        })?;
        let url = format!("http://{}", listener.local_addr()?);
        let settings = format!("console.url = \"{url}\"");
        // Never the user's own: it is printed.
        let token = Keys::generate().secret_key().to_secret_hex();
        Ok(Showroom { settings, token, url, listener })
    }

    /// Returns only if something fails.
    pub(super) async fn run(
        self,
        world: &World,
        blossom: &Blossom,
        config: &Config,
        health: Health,
    ) -> anyhow::Result<()> {
        stories::tell_all(world, blossom).await?;
        screen::title("5. The console, with some disputes left open");
        tokio::try_join!(receipt(world, blossom), fraud(world), quiet(world), taken(world))?;
        println!("Console: {}\nToken:   {}\n\nCtrl-C stops the demo.", self.url, self.token);
        let routes = http::routes(health, Some(Console::from_config(config)?));
        match server::serve(self.listener, routes).await {}
    }
}

/// The picture of the fourth story turns up again, so the console has a reuse to show.
async fn receipt(world: &World, blossom: &Blossom) -> anyhow::Result<()> {
    let dispute =
        greeted(world, Trade { sats: 144_000, ..trade("ARS", 180_000, "CBU") }, 18).await?;
    stories::send_receipt(&dispute.buyer, blossom)?;
    dispute.buyer.say("ya pagué, transferí a las 14:05 por CBU, operación 88412907")?;
    dispute.seller.say("revisé el home banking y no llegó nada")?;
    Ok(world.solver.wait_for(dispute.id, "handed off").await.map(drop)?)
}

async fn fraud(world: &World) -> anyhow::Result<()> {
    let dispute = greeted(world, trade("BRL", 1200, "Pix"), 9).await?;
    dispute.seller.say("o Pix caiu, mas veio no nome de outra pessoa")?;
    Ok(world.solver.wait_for(dispute.id, "handed off").await.map(drop)?)
}

async fn quiet(world: &World) -> anyhow::Result<()> {
    let dispute = greeted(world, trade("EUR", 90, "SEPA"), 3).await?;
    dispute.buyer.say("I paid an hour ago")?;
    Ok(dispute.buyer.next().await.map(drop)?)
}

async fn taken(world: &World) -> anyhow::Result<()> {
    let dispute = greeted(world, trade("USD", 400, "Zelle"), 6).await?;
    dispute.seller.say("I'd rather talk to a real person, please")?;
    world.solver.wait_for(dispute.id, "handed off").await?;
    dispute.take_over(&world.solver)?;
    Ok(world.solver.wait_for(dispute.id, "taken").await.map(drop)?)
}

async fn greeted(world: &World, trade: Trade, hours_funded: u64) -> anyhow::Result<Dispute> {
    let dispute =
        world.node.open(Trade { funded_ago: Duration::from_hours(hours_funded), ..trade })?;
    tokio::try_join!(dispute.buyer.next(), dispute.seller.next())?;
    Ok(dispute)
}

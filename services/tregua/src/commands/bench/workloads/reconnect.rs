//! What it costs to reconnect to a relay that holds many ended disputes, and nothing new.
//!
//! An idle assistant uses the processor too. That would add much the same to a small cost and to a
//! large one, and bring their ratio closer to 1. So the wait before the assistant dials again is
//! left out, and what it would have used idle in the remaining time is taken off.

use std::time::{Duration, Instant};

use anyhow::ensure;
use tokio::time::sleep;
use tregua_bus::Bus;
use tregua_bus::subjects::{BACKLOG, Backlog, INPUTS};
use tregua_domain::{DisputeId, Time};
use tregua_sim::Relay;

use super::common::millis;
use crate::commands::bench::Settings;
use crate::commands::bench::stage::Stage;
use crate::commands::bench::usage::Spent;

/// An assistant is at rest if it uses no more than [`RESTING_CPU`] during one look of this length.
const LOOK: Duration = Duration::from_millis(250);

/// Two of the ticks in which `/proc` counts. Even an idle assistant is charged one now and then.
const RESTING_CPU: Duration = Duration::from_millis(20);

/// The looks at the idle assistant before each reconnection.
const IDLE_LOOKS: usize = 4;

const CATCH_UP_TIMEOUT: Duration = Duration::from_mins(5);

/// The mean processor time of one reconnection.
pub(super) struct Cost {
    /// Without `idle_ms`. A cost that is too small to measure can come out below zero.
    pub(super) own_ms: f64,
    /// What an idle assistant uses in the same time.
    pub(super) idle_ms: f64,
}

pub(super) async fn reconnection_cost(
    stage: &Stage,
    ended: u32,
    settings: &Settings,
) -> anyhow::Result<Cost> {
    let (relay, bus) = (&stage.world.relay, stage.bus().await?);
    until_at_rest(stage, &bus).await?;
    let recorded = ended_disputes_recorded(stage).await?;
    ensure!(recorded == u64::from(ended), "it has recorded {recorded} of {ended} ended disputes");

    let (mut idle, mut reconnecting) = (Spent::default(), Spent::default());
    for _ in 0..settings.reconnections {
        idle += stage.spent_on(stay_idle(stage, &bus)).await?;
        drop_and_keep_waiting(relay).await?;
        let reconnect = async {
            relay.set(|relay| relay.hang = false);
            until_at_rest(stage, &bus).await
        };
        reconnecting += stage.spent_on(reconnect).await?;
    }
    let idle_ms = idle.share_of_a_core() * millis(reconnecting.time / settings.reconnections);
    Ok(Cost { own_ms: millis(reconnecting.cpu / settings.reconnections) - idle_ms, idle_ms })
}

/// Cuts the assistant's connections. Returns when each has dialled again, and waits for the relay
/// to answer its handshake.
async fn drop_and_keep_waiting(relay: &Relay) -> tregua_sim::Result<()> {
    let sockets = relay.open_sockets();
    relay.set(|relay| relay.hang = true);
    relay.go_down().await?;
    relay.come_back().await?;
    relay.wait_for_sockets(sockets).await
}

/// Looks as [`until_at_rest`] does, so that the cost of our own questions counts as idle.
async fn stay_idle(stage: &Stage, bus: &Bus) -> anyhow::Result<()> {
    for _ in 0..IDLE_LOOKS {
        is_at_rest(stage, bus).await?;
    }
    Ok(())
}

/// It has to poll: an assistant that finds nothing new publishes nothing to wait for.
async fn until_at_rest(stage: &Stage, bus: &Bus) -> anyhow::Result<()> {
    let began = Instant::now();
    while !is_at_rest(stage, bus).await? {
        ensure!(began.elapsed() < CATCH_UP_TIMEOUT, "it never caught up and came to rest");
    }
    Ok(())
}

/// Whether ingest has read the relay, session has worked off what it found, and little else is done.
async fn is_at_rest(stage: &Stage, bus: &Bus) -> anyhow::Result<bool> {
    let before = stage.usage()?;
    let is_read = bus.ask(&BACKLOG, DisputeId::NONE, &()).await? != Backlog::Reading;
    let has_inputs = bus.holds_work(&INPUTS).await?;
    sleep(LOOK).await;
    Ok(is_read && !has_inputs && stage.usage()?.since(&before).cpu <= RESTING_CPU)
}

async fn ended_disputes_recorded(stage: &Stage) -> anyhow::Result<u64> {
    let store = stage.store().await?;
    let tallies = store.views().figures(Time::default()).await?.tallies;
    store.close().await;
    Ok(tallies.iter().filter(|tally| tally.status.is_ended()).map(|tally| tally.count).sum())
}

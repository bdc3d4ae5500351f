//! Turns: with more classifiers, and among more live sessions. Each time runs from a party's message
//! to the reply's arrival at the relay.

use std::time::{Duration, Instant};

use anstream::eprintln;
use anyhow::{Context, ensure};
use tokio::time::sleep;
use tregua_sim::Dispute;

use super::common::{AT_REST, SPACING, live_sessions, median, millis, until_stalled};
use crate::commands::bench::Settings;
use crate::commands::bench::report::{Figures, Metric};
use crate::commands::bench::setup::QUIET_PERIOD;
use crate::commands::bench::stage::Stage;

/// Every buyer writes at once. The time runs to the last reply, less the one quiet period.
pub(super) async fn turns_a_second(stage: &Stage, settings: &Settings) -> anyhow::Result<f64> {
    let disputes = live_sessions(stage, settings.turns).await?;
    let turns = take_turns(stage, &disputes, Duration::ZERO).await?;
    let (asked, answered): (Vec<_>, Vec<_>) = turns.into_iter().unzip();
    let (first, last) = asked.iter().min().zip(answered.iter().max()).context("no turn")?;
    Ok(f64::from(settings.turns) / (*last - *first).saturating_sub(QUIET_PERIOD).as_secs_f64())
}

pub(super) async fn sessions(stage: &Stage, settings: &Settings) -> anyhow::Result<Figures> {
    let few = live_sessions(stage, settings.sessions).await?;
    let among_few = turn_latency(stage, &few, settings).await?;
    let many = live_sessions(stage, settings.sessions * 9).await?;
    let among_many = turn_latency(stage, &many, settings).await?;

    stage.settle(AT_REST).await;
    eprintln!("  idle for {} s", settings.idle_secs);
    let (before, idle) = (stage.usage()?, Duration::from_secs(settings.idle_secs));
    sleep(idle).await;
    let used = stage.usage()?.since(&before);
    let subscriptions: usize = stage.world.relay.peak_subscriptions().into_iter().sum();
    Ok(Figures::from([
        (Metric::TurnAmongFewMs, millis(among_few)),
        (Metric::TurnAmongManyMs, millis(among_many)),
        (Metric::Subscriptions, subscriptions as f64),
        (Metric::OwnPeakMb, used.root_peak_megabytes),
        (Metric::SessionsMb, used.megabytes),
        (Metric::IdlePercent, 100.0 * used.cpu.div_duration_f64(idle)),
    ]))
}

/// The median time from a party's message to the reply, less the quiet period.
async fn turn_latency(
    stage: &Stage,
    disputes: &[Dispute],
    settings: &Settings,
) -> anyhow::Result<Duration> {
    let samples = settings.samples as usize;
    let spread = disputes.iter().step_by((disputes.len() / samples).max(1)).take(samples);
    let turns = take_turns(stage, &spread.cloned().collect::<Vec<_>>(), SPACING).await?;
    let mut times: Vec<_> = turns.into_iter().map(|(asked, answered)| answered - asked).collect();
    Ok(median(&mut times).saturating_sub(QUIET_PERIOD))
}

/// When each buyer's message reached the relay, and when the reply did.
async fn take_turns(
    stage: &Stage,
    disputes: &[Dispute],
    spacing: Duration,
) -> anyhow::Result<Vec<(Instant, Instant)>> {
    let calls = stage.judge.calls();
    let turn = async |(dispute, place): (&Dispute, u32)| {
        sleep(spacing * place).await;
        dispute.buyer.say("I have a problem with this trade")?;
        let asked = Instant::now();
        anyhow::Ok((asked, dispute.buyer.next_within(Duration::MAX).await?.arrived))
    };
    let turns = until_stalled("answered", disputes.iter().zip(0..).map(turn)).await?;
    ensure!(turns.len() == disputes.len(), "it stalled after {} turns", turns.len());
    ensure!(stage.judge.calls() - calls >= turns.len(), "it replied without asking the model");
    Ok(turns)
}

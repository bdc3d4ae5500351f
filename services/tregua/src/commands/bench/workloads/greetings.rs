//! New disputes: one at a time, in a burst and in a surge. Each time runs from a dispute's arrival
//! at the relay to a greeting's.

use std::time::Duration;

use anyhow::Context;

use super::common::{AT_REST, SPACING, greeted, median, millis, open, until_stalled};
use crate::commands::bench::Settings;
use crate::commands::bench::report::{Figures, Metric};
use crate::commands::bench::stage::Stage;

pub(super) async fn single(stage: &Stage, settings: &Settings) -> anyhow::Result<Figures> {
    stage.settle(AT_REST).await;
    let at_rest = stage.usage()?;
    let mut times = Vec::new();
    for _ in 0..settings.samples {
        times.push(open_at_once(stage, 1).await?.1.context("a dispute was not greeted")?);
        stage.settle(SPACING).await;
    }
    Ok(Figures::from([
        (Metric::StartUpSecs, stage.start_up.as_secs_f64()),
        (Metric::AtRestMb, at_rest.megabytes),
        (Metric::SingleMedianMs, millis(median(&mut times))),
        (Metric::SingleSlowestMs, millis(times.into_iter().max().unwrap_or_default())),
    ]))
}

pub(super) async fn burst(stage: &Stage, settings: &Settings) -> anyhow::Result<Figures> {
    stage.settle(AT_REST).await;
    let before = stage.usage()?;
    let (greeted, time) = open_at_once(stage, settings.burst).await?;
    // The solvers' messages may come after the last greeting, and are part of the cost.
    stage.settle(AT_REST).await;
    let used = stage.usage()?.since(&before);
    let mut figures = Figures::from([(Metric::BurstGreeted, greeted as f64)]);
    if let Some(time) = time {
        figures.extend([
            (Metric::BurstSecs, time.as_secs_f64()),
            (Metric::BurstMb, used.megabytes),
            (Metric::CpuMs, millis(used.cpu / settings.burst)),
            (Metric::NatsCpuMs, millis(used.nats_cpu / settings.burst)),
            (Metric::PostgresCpuMs, millis(used.postgres_cpu / settings.burst)),
        ]);
    }
    Ok(figures)
}

pub(super) async fn surge(stage: &Stage, settings: &Settings) -> anyhow::Result<Figures> {
    stage.settle(AT_REST).await;
    let (greeted, time) = open_at_once(stage, settings.burst * 5).await?;
    let mut figures = Figures::from([(Metric::SurgeGreeted, greeted as f64)]);
    figures.extend(time.map(|time| (Metric::SurgeSecs, time.as_secs_f64())));
    Ok(figures)
}

/// How many had both parties greeted; and if all, the time from the first's opening to the end.
async fn open_at_once(stage: &Stage, count: u32) -> anyhow::Result<(usize, Option<Duration>)> {
    let disputes = open(stage, count as usize)?;
    let greetings = until_stalled("greeted", disputes.iter().map(greeted)).await?;
    let first = disputes.first().and_then(|dispute| dispute.revisions().into_iter().next());
    let first = first.context("no dispute was published")?.id;
    let began = stage.world.relay.wait_for("the first dispute", |event| event.id == first).await?;
    let ended = greetings.iter().max().filter(|_| greetings.len() == disputes.len());
    Ok((greetings.len(), ended.map(|&ended| ended - began.at)))
}

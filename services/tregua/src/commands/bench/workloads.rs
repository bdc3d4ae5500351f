//! The work. Each time runs from one event's arrival at the relay to another's.

use std::time::{Duration, Instant};

use anstream::eprintln;
use anyhow::{Context, ensure};
use futures::StreamExt;
use futures::future::try_join_all;
use futures::stream::FuturesUnordered;
use tokio::time::{sleep, timeout};
use tregua_sim::{Dispute, Trade};

use super::Settings;
use super::report::{Figures, Metric};
use super::stage::{Assistant, QUIET_PERIOD, Stage};

/// An assistant that finishes nothing for this long has stalled.
const STALL: Duration = Duration::from_secs(30);

/// The relay's silence after which an assistant counts as having finished.
const AT_REST: Duration = Duration::from_secs(2);

/// Between samples, so that each meets an idle assistant.
const SPACING: Duration = Duration::from_millis(250);

/// Sessions that only set the scene are opened so many at a time.
const BATCH: usize = 500;

const PROGRESS_EVERY: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Workload {
    /// One dispute at a time, until both parties are greeted
    Single,
    /// Many disputes at once, and the processor time that they take
    Burst,
    /// Five times the burst
    Surge,
    /// Turns a second, with one classifier process and with four
    Replicas,
    /// Turn latency, subscriptions, memory and idle load, as live sessions grow tenfold
    Sessions,
}

impl Workload {
    /// The others compare Tregua with itself.
    pub(super) fn suits_any_assistant(self) -> bool {
        matches!(self, Workload::Single | Workload::Burst | Workload::Surge)
    }

    pub(super) async fn run(self, who: &Assistant, set: &Settings) -> anyhow::Result<Figures> {
        eprintln!("{}: {self}", who.name);
        let figures = match self {
            Workload::Single => who.perform(set, 0, async |stage| single(stage, set).await).await?,
            Workload::Burst => who.perform(set, 0, async |stage| burst(stage, set).await).await?,
            Workload::Surge => who.perform(set, 0, async |stage| surge(stage, set).await).await?,
            Workload::Replicas => {
                let rate = async |stage: &Stage| turns_a_second(stage, set).await;
                Figures::from([
                    (Metric::TurnsASecondWithOne, who.perform(set, 1, rate).await?),
                    (Metric::TurnsASecondWithFour, who.perform(set, 4, rate).await?),
                ])
            }
            Workload::Sessions => {
                who.perform(set, 0, async |stage| sessions(stage, set).await).await?
            }
        };
        for (metric, value) in &figures {
            eprintln!("  {metric}: {value:.2}");
        }
        Ok(figures)
    }
}

async fn single(stage: &Stage, settings: &Settings) -> anyhow::Result<Figures> {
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

async fn burst(stage: &Stage, settings: &Settings) -> anyhow::Result<Figures> {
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

async fn surge(stage: &Stage, settings: &Settings) -> anyhow::Result<Figures> {
    stage.settle(AT_REST).await;
    let (greeted, time) = open_at_once(stage, settings.burst * 5).await?;
    let mut figures = Figures::from([(Metric::SurgeGreeted, greeted as f64)]);
    figures.extend(time.map(|time| (Metric::SurgeSecs, time.as_secs_f64())));
    Ok(figures)
}

/// Every buyer writes at once. The time runs to the last reply, less the one quiet period.
async fn turns_a_second(stage: &Stage, settings: &Settings) -> anyhow::Result<f64> {
    let disputes = live_sessions(stage, settings.turns).await?;
    let turns = take_turns(stage, &disputes, Duration::ZERO).await?;
    let (asked, answered): (Vec<_>, Vec<_>) = turns.into_iter().unzip();
    let (first, last) = asked.iter().min().zip(answered.iter().max()).context("no turn")?;
    Ok(f64::from(settings.turns) / (*last - *first).saturating_sub(QUIET_PERIOD).as_secs_f64())
}

async fn sessions(stage: &Stage, settings: &Settings) -> anyhow::Result<Figures> {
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

/// Disputes whose parties have been greeted, with the assistant at rest.
async fn live_sessions(stage: &Stage, count: u32) -> anyhow::Result<Vec<Dispute>> {
    let mut disputes = Vec::new();
    while disputes.len() < count as usize {
        let batch = open(stage, BATCH.min(count as usize - disputes.len()))?;
        let greeted = until_stalled("greeted", batch.iter().map(greeted)).await?.len();
        ensure!(greeted == batch.len(), "it stalled at {} sessions", disputes.len() + greeted);
        disputes.extend(batch);
        eprintln!("  {} of {count} sessions opened", disputes.len());
    }
    stage.settle(AT_REST).await;
    Ok(disputes)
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

fn open(stage: &Stage, count: usize) -> tregua_sim::Result<Vec<Dispute>> {
    (0..count).map(|_| stage.world.node.open(Trade::default())).collect()
}

/// When the later of the two greetings reached the relay.
async fn greeted(dispute: &Dispute) -> anyhow::Result<Instant> {
    let parties = [&dispute.buyer, &dispute.seller];
    let heard = try_join_all(parties.map(|party| party.next_within(Duration::MAX))).await?;
    heard.iter().map(|greeting| greeting.arrived).max().context("nobody was greeted")
}

/// The results of all the `tasks`, or of those that were done before a stall.
async fn until_stalled<T>(
    outcome: &str,
    tasks: impl Iterator<Item = impl Future<Output = anyhow::Result<T>>>,
) -> anyhow::Result<Vec<T>> {
    let mut tasks: FuturesUnordered<_> = tasks.collect();
    let (total, mut done, mut shown) = (tasks.len(), Vec::new(), Instant::now());
    while let Ok(Some(result)) = timeout(STALL, tasks.next()).await {
        done.push(result?);
        if shown.elapsed() > PROGRESS_EVERY {
            eprintln!("  {} of {total} {outcome}", done.len());
            shown = Instant::now();
        }
    }
    Ok(done)
}

fn median(times: &mut [Duration]) -> Duration {
    times.sort();
    times.get(times.len() / 2).copied().unwrap_or_default()
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

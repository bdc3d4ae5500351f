//! `tregua bench`: load on the simulator, and the time, processor, memory and disk that it takes.

mod disk;
mod judge;
mod report;
mod setup;
mod stage;
mod usage;
mod workloads;

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use clap::{ValueEnum, value_parser};
use serde::Serialize;
use tregua_reader::Reader;

use self::report::{Figures, Report};
use self::stage::Assistant;
use self::workloads::Workload;
use super::disputes::print_json;
use crate::exit::Usage;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The workloads to run, with commas [default: all]
    #[arg(long = "workload", value_name = "NAMES", value_delimiter = ',')]
    workloads: Vec<Workload>,
    #[command(flatten)]
    settings: Settings,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Another assistant to give the same single, burst and surge. It starts in a folder with a
    /// config.toml in Serbero's format
    #[arg(last = true, value_name = "COMMAND")]
    other: Vec<OsString>,
}

#[derive(clap::Args, Serialize)]
struct Settings {
    /// The relay's round trip, in milliseconds
    #[arg(long, value_name = "MS", default_value_t = 50, value_parser = value_parser!(u64).range(..=2000))]
    relay_ms: u64,
    /// The model's latency, in milliseconds
    #[arg(long, value_name = "MS", default_value_t = 300, value_parser = value_parser!(u64).range(..=5000))]
    model_ms: u64,
    /// The samples behind each median
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u32).range(1..=1000))]
    samples: u32,
    /// The disputes in a burst. A surge has five times as many
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u32).range(1..=10_000))]
    burst: u32,
    /// The turns that the classifier replicas share
    #[arg(long, value_name = "N", default_value_t = 480, value_parser = value_parser!(u32).range(1..=10_000))]
    turns: u32,
    /// The live sessions at first. They then grow to ten times as many
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(1..=10_000))]
    sessions: u32,
    /// How long to watch the idle sessions. Less than 300 may miss a periodic read of the relay
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = value_parser!(u64).range(1..=900))]
    idle_secs: u64,
    /// The ended disputes on the relay at a reconnection. A second run has ten times as many
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u32).range(1..=10_000))]
    ended: u32,
    /// The reconnections behind each mean
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = value_parser!(u32).range(1..=100))]
    reconnections: u32,
    /// The whole disputes in a day
    #[arg(long, value_name = "N", default_value_t = 6, value_parser = value_parser!(u32).range(2..=60))]
    day_disputes: u32,
    /// The idle time between a day's disputes. Less than 300 in all may miss a periodic read of the relay
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = value_parser!(u64).range(1..=900))]
    day_idle_secs: u64,
    /// The receipts that the readers share
    #[arg(long, value_name = "N", default_value_t = 24, value_parser = value_parser!(u32).range(1..=1000))]
    receipts: u32,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    if !cfg!(target_os = "linux") {
        return Err(Usage("the benchmark reads /proc, so it needs Linux".into()).into());
    }
    let Options { workloads, settings, json, other } = options;
    let workloads = choose(&workloads).await?;
    let tregua = Assistant::this_binary()?;
    let other = other.split_first().map(|(program, rest)| Assistant::other(program, rest));
    let other = other.transpose()?;
    if cfg!(debug_assertions) {
        anstream::eprintln!("This is a debug build. Only a release build's figures mean much.");
    }

    let load_before = load_average()?;
    let (mut ours, mut theirs) = (Figures::new(), Figures::new());
    for &workload in &workloads {
        ours.extend(workload.run(&tregua, &settings).await?);
        if let Some(other) = other.as_ref().filter(|_| workload.suits_any_assistant()) {
            theirs.extend(workload.run(other, &settings).await?);
        }
    }
    let other = other.map(|other| (other.name, theirs));
    let report = Report::new(settings, [load_before, load_average()?], &workloads, ours, other);
    if json {
        return print_json(&report);
    }
    report.print();
    Ok(())
}

/// The workloads that were `named`, or else all that this machine can run.
async fn choose(named: &[Workload]) -> anyhow::Result<Vec<Workload>> {
    let wanted = |workload: &Workload| named.is_empty() || named.contains(workload);
    let mut chosen: Vec<_> = Workload::value_variants().iter().copied().filter(wanted).collect();
    if chosen.iter().any(|workload| workload.reads_receipts())
        && Reader::find().await.missing().contains(&"Tesseract")
    {
        let cause = "the day and receipts workloads need Tesseract, which `make setup` installs";
        if !named.is_empty() {
            return Err(Usage(cause.into()).into());
        }
        anstream::eprintln!("Two workloads are left out: {cause}.");
        chosen.retain(|workload| !workload.reads_receipts());
    }
    Ok(chosen)
}

impl Settings {
    fn round_trip(&self) -> Duration {
        Duration::from_millis(self.relay_ms)
    }

    fn model_latency(&self) -> Duration {
        Duration::from_millis(self.model_ms)
    }
}

/// Over the last minute.
fn load_average() -> anyhow::Result<f64> {
    let path = Path::new("/proc/loadavg");
    let load = std::fs::read_to_string(path).ok();
    load.and_then(|text| text.split(' ').next()?.parse().ok())
        .with_context(|| format!("cannot read {}", path.display()))
}

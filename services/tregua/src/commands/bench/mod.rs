//! `tregua bench`: load on the simulator, timed by what reaches the relay.

mod judge;
mod report;
mod stage;
mod usage;
mod workloads;

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use clap::{ValueEnum, value_parser};
use serde::Serialize;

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
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    if !cfg!(target_os = "linux") {
        return Err(Usage("the benchmark reads /proc, so it needs Linux".into()).into());
    }
    let Options { workloads, settings, json, other } = options;
    let wanted = |workload: &Workload| workloads.is_empty() || workloads.contains(workload);
    let workloads: Vec<_> = Workload::value_variants().iter().copied().filter(wanted).collect();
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

//! The whole fault suite. scripts/test-faults.sh runs it, and describes its settings.

use std::env;
use std::process::ExitCode;
use std::str::FromStr;

use anyhow::{Context, anyhow, bail, ensure};
use futures::StreamExt;
use tregua_faults::{Plan, Programs, Report, recover, run};

#[tokio::main]
async fn main() -> anyhow::Result<ExitCode> {
    let programs = Programs {
        tregua: env::var_os("TREGUA_BIN").context("set TREGUA_BIN to a debug build")?.into(),
        libfaketime: env::var_os("LIBFAKETIME").map(Into::into),
    };
    let (first, seeds) = (setting("FIRST_SEED", 1)?, setting("SEEDS", 20)?);
    let (disputes, jobs) = (setting("DISPUTES", 200)?, setting("JOBS", 2)?);
    ensure!(seeds > 0 && disputes > 0 && jobs > 0, "SEEDS, DISPUTES and JOBS must be at least 1");
    let plan = match env::args().nth(1).as_deref() {
        Some("full") => Plan::full,
        Some("short") => Plan::short,
        Some("recovery") => {
            let passed = show("recovery", recover(&programs, first, disputes).await);
            return Ok(ExitCode::from(u8::from(!passed)));
        }
        _ => bail!("say what to run: full, short or recovery"),
    };
    let one = |seed| {
        let programs = programs.clone();
        tokio::spawn(async move {
            show(&format!("seed {seed}"), run(&programs, &plan(seed, disputes)).await)
        })
    };
    let runs = futures::stream::iter(first..first + seeds).map(one).buffer_unordered(jobs);
    let passed = runs.filter(|passed| std::future::ready(matches!(passed, Ok(true)))).count().await;
    println!("{passed} of {seeds} seeds passed");
    Ok(ExitCode::from(u8::from(passed as u64 != seeds)))
}

/// Returns whether the run passed.
fn show(name: &str, outcome: anyhow::Result<Report>) -> bool {
    match &outcome {
        Ok(report) => println!("{name} {report}"),
        Err(error) => println!("{name} COULD NOT RUN: {error:#}"),
    }
    outcome.is_ok_and(|report| report.findings.is_empty())
}

fn setting<T: FromStr>(name: &str, default: T) -> anyhow::Result<T> {
    let Some(text) = env::var(name).ok().filter(|text| !text.is_empty()) else {
        return Ok(default);
    };
    text.parse().map_err(|_| anyhow!("{name} must be a whole number, not `{text}`"))
}

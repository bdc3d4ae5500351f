//! `tregua report`: the console's report, in a terminal.

use anstream::println;
use tregua_view::{Bar, Period, Report};

use super::disputes::{print_json, section, with_views};
use crate::cli::Installation;

const PERCENT_A_BLOCK: u64 = 4;

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    installation: Installation,
    /// Count the disputes opened in the last day, week, month or year, or all
    #[arg(long, default_value_t)]
    period: Period,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(options: Options) -> anyhow::Result<()> {
    with_views(&options.installation, async |views| {
        let report = Report::read(views, options.period).await?;
        if options.json {
            return print_json(&report);
        }
        print(&report);
        Ok(())
    })
    .await
}

fn print(report: &Report) {
    let Report { period, disputes, mediated, ended_without_a_solver, handed_off, .. } = report;
    println!("Period: {}. Disputes opened: {disputes}.", period.label());
    println!(
        "Mediated: {mediated}. Ended without a solver: {ended_without_a_solver}. Handed off: {handed_off}."
    );
    section("Outcomes", report.outcomes.iter().map(line));
    section("Handoff reasons", report.handoff_reasons.iter().map(line));
    for waits in &report.waits {
        section(&format!("{}: {}", waits.title(), waits.summary()), waits.spread.iter().map(line));
    }
}

fn line(Bar { label, count, percent, .. }: &Bar) -> String {
    let blocks: String = (0..percent.div_ceil(PERCENT_A_BLOCK)).map(|_| '█').collect();
    format!("{label:30} {count:>7} {percent:>4}%  {blocks}").trim_end().to_owned()
}

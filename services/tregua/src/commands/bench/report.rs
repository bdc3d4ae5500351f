//! The figures, and how they stand against the targets.

use std::collections::{BTreeMap, BTreeSet};

use anstream::println;
use serde::Serialize;

use super::Settings;
use super::stage::TAKE_DELAY;
use super::workloads::Workload;

/// A burst that stalled has no time.
pub(super) type Figures = BTreeMap<Metric, f64>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub(super) enum Metric {
    #[strum(to_string = "First start to a first greeting, s")]
    StartUpSecs,
    #[strum(to_string = "Memory at rest, MB")]
    AtRestMb,
    #[strum(to_string = "Single: median, ms")]
    SingleMedianMs,
    #[strum(to_string = "Single: slowest, ms")]
    SingleSlowestMs,
    #[strum(to_string = "Burst: disputes greeted")]
    BurstGreeted,
    #[strum(to_string = "Burst: time, s")]
    BurstSecs,
    #[strum(to_string = "Burst: memory afterwards, MB")]
    BurstMb,
    #[strum(to_string = "Burst: CPU a dispute, ms")]
    CpuMs,
    #[strum(to_string = "Burst: NATS's part of it, ms")]
    NatsCpuMs,
    #[strum(to_string = "Burst: PostgreSQL's part of it, ms")]
    PostgresCpuMs,
    #[strum(to_string = "Surge: disputes greeted")]
    SurgeGreeted,
    #[strum(to_string = "Surge: time, s")]
    SurgeSecs,
    #[strum(to_string = "Replicas: turns a second with one")]
    TurnsASecondWithOne,
    #[strum(to_string = "Replicas: turns a second with four")]
    TurnsASecondWithFour,
    #[strum(to_string = "Sessions: median turn at first, ms")]
    TurnAmongFewMs,
    #[strum(to_string = "Sessions: median turn at ten times, ms")]
    TurnAmongManyMs,
    #[strum(to_string = "Sessions: most subscriptions")]
    Subscriptions,
    #[strum(to_string = "Sessions: Tregua's own peak memory, MB")]
    OwnPeakMb,
    #[strum(to_string = "Sessions: memory with the servers, MB")]
    SessionsMb,
    #[strum(to_string = "Sessions: idle CPU, % of a core")]
    IdlePercent,
    #[strum(to_string = "Reconnect: CPU at first, ms")]
    ReconnectAmongFewMs,
    #[strum(to_string = "Reconnect: idle CPU taken off that, ms")]
    ReconnectIdleAmongFewMs,
    #[strum(to_string = "Reconnect: CPU at ten times, ms")]
    ReconnectAmongManyMs,
    #[strum(to_string = "Reconnect: idle CPU taken off that, ms")]
    ReconnectIdleAmongManyMs,
    #[strum(to_string = "Day: CPU of the disputes, s")]
    DayDisputesCpuSecs,
    #[strum(to_string = "Day: idle CPU, % of a core")]
    DayIdlePercent,
    #[strum(to_string = "Day: CPU extrapolated to 24 hours, s")]
    DayExtrapolatedCpuSecs,
    #[strum(to_string = "Day: peak memory, MB")]
    DayPeakMb,
    #[strum(to_string = "Day: growth of the data on disk, MB")]
    DayDataGrowthMb,
    #[strum(to_string = "Day: data on disk afterwards, MB")]
    DayDataMb,
    #[strum(to_string = "Day: PostgreSQL's WAL besides, MB")]
    DayWalMb,
    #[strum(to_string = "Receipts: read a second by one reader")]
    ReceiptsASecondWithOne,
    #[strum(to_string = "Receipts: read a second by two readers")]
    ReceiptsASecondWithTwo,
}

#[derive(Serialize)]
pub(super) struct Report {
    settings: Settings,
    take_delay: &'static str,
    /// Before and after.
    load_average: [f64; 2],
    tregua: Figures,
    other: Option<Other>,
    targets: Vec<Verdict>,
}

#[derive(Serialize)]
struct Other {
    name: String,
    figures: Figures,
}

#[derive(Serialize)]
struct Verdict {
    target: &'static str,
    #[serde(flatten)]
    bound: Bound,
    /// `None` if a figure that it needs is missing.
    value: Option<f64>,
    met: Option<bool>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Bound {
    AtMost(f64),
    AtLeast(f64),
}

impl Report {
    pub(super) fn new(
        settings: Settings,
        load_average: [f64; 2],
        workloads: &[Workload],
        tregua: Figures,
        other: Option<(String, Figures)>,
    ) -> Report {
        let other = other.map(|(name, figures)| Other { name, figures });
        let targets = verdicts(workloads, &tregua, other.as_ref().map(|other| &other.figures));
        Report { settings, take_delay: TAKE_DELAY, load_average, tregua, other, targets }
    }

    pub(super) fn print(&self) {
        let Settings { relay_ms, model_ms, samples, burst, turns, sessions, idle_secs, .. } =
            self.settings;
        let Settings { ended, reconnections, day_disputes, day_idle_secs, receipts, .. } =
            self.settings;
        let [before, after] = self.load_average;
        println!("Relay round trip {relay_ms} ms, model {model_ms} ms, {samples} samples.");
        println!("Burst {burst}, turns {turns}, sessions {sessions}, idle {idle_secs} s.");
        println!("Reconnections {reconnections}, ended disputes {ended}, receipts {receipts}.");
        println!("A day has {day_disputes} disputes, with {day_idle_secs} s idle between them.");
        println!("Tregua takes each dispute at once: take_delay is {TAKE_DELAY}, not the default.");
        println!("Load average {before} before, {after} after.\n");

        let name = self.other.as_ref().map_or("", |other| &other.name);
        let theirs = self.other.as_ref().map(|other| &other.figures);
        row("", "tregua", name);
        let metrics = self.tregua.keys().chain(theirs.into_iter().flat_map(Figures::keys));
        for metric in metrics.collect::<BTreeSet<_>>() {
            let cell = |figures: &Figures| number(figures.get(metric).copied());
            row(&metric.to_string(), &cell(&self.tregua), &theirs.map(cell).unwrap_or_default());
        }
        println!();
        for Verdict { target, bound, value, met } in &self.targets {
            let bound = match bound {
                Bound::AtMost(most) => format!("at most {most}"),
                Bound::AtLeast(least) => format!("at least {least}"),
            };
            let verdict = met.map_or("no figure", |met| if met { "met" } else { "MISSED" });
            println!("{target:40} {:>10}   {bound:13} {verdict}", number(*value));
        }
    }
}

fn verdicts(workloads: &[Workload], ours: &Figures, theirs: Option<&Figures>) -> Vec<Verdict> {
    use Bound::{AtLeast, AtMost};
    use Metric::*;
    use Workload::{Burst, Reconnect, Replicas, Sessions, Single, Surge};

    let own = |metric| ours.get(&metric).copied();
    // A cost that is too small to measure can come out as zero or less, and makes no ratio.
    let positive = |metric| own(metric).filter(|&value| value > 0.0);
    let ratio = |metric, base| Some(positive(metric)? / positive(base)?);
    let versus = |metric| Some(own(metric)? / theirs?.get(&metric)?);
    let (scaling, slowing) =
        (ratio(TurnsASecondWithFour, TurnsASecondWithOne), ratio(TurnAmongManyMs, TurnAmongFewMs));
    let reconnecting = ratio(ReconnectAmongManyMs, ReconnectAmongFewMs);
    let targets = [
        (Single, "Single, against the other's", versus(SingleMedianMs), AtMost(0.5)),
        (Single, "Memory at rest with the servers, MB", own(AtRestMb), AtMost(70.0)),
        (Burst, "Burst, against the other's", versus(BurstSecs), AtMost(0.10)),
        (Burst, "CPU a dispute, against the other's", versus(CpuMs), AtMost(1.1)),
        (Surge, "Surge, against our burst", ratio(SurgeSecs, BurstSecs), AtMost(6.0)),
        (Replicas, "Four classifiers, against one", scaling, AtLeast(3.6)),
        (Sessions, "A turn among ten times the sessions", slowing, AtMost(1.5)),
        (Sessions, "Subscriptions on the relay", own(Subscriptions), AtMost(20.0)),
        (Sessions, "Tregua's own peak memory, MB", own(OwnPeakMb), AtMost(300.0)),
        (Sessions, "Idle CPU with the servers, % of a core", own(IdlePercent), AtMost(2.0)),
        (Reconnect, "Reconnecting to ten times the disputes", reconnecting, AtMost(2.0)),
    ];
    let verdict = |(workload, target, value, bound): (_, _, Option<f64>, _)| {
        let met = value.map(|value| match bound {
            AtMost(most) => value <= most,
            AtLeast(least) => value >= least,
        });
        workloads.contains(&workload).then_some(Verdict { target, bound, value, met })
    };
    targets.into_iter().filter_map(verdict).collect()
}

fn row(label: &str, ours: &str, theirs: &str) {
    println!("{}", format!("{label:40} {ours:>10} {theirs:>10}").trim_end());
}

fn number(value: Option<f64>) -> String {
    match value {
        None => "-".into(),
        Some(value) if value >= 100.0 || value.fract() == 0.0 => format!("{value:.0}"),
        Some(value) => format!("{value:.2}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_met_missed_or_without_a_figure() {
        let ours = Figures::from([(Metric::BurstSecs, 0.5), (Metric::CpuMs, 21.0)]);
        let theirs = Figures::from([(Metric::BurstSecs, 10.0), (Metric::CpuMs, 10.0)]);
        let verdicts = verdicts(&[Workload::Burst, Workload::Surge], &ours, Some(&theirs));
        let outcomes: Vec<_> = verdicts.iter().map(|it| (it.value, it.met)).collect();
        assert_eq!(outcomes, [(Some(0.05), Some(true)), (Some(2.1), Some(false)), (None, None)]);
    }

    #[test]
    fn a_cost_below_zero_meets_no_target() {
        let ours = Figures::from([
            (Metric::ReconnectAmongFewMs, -2.0),
            (Metric::ReconnectAmongManyMs, 300.0),
        ]);
        assert_eq!(verdicts(&[Workload::Reconnect], &ours, None)[0].met, None);
    }
}

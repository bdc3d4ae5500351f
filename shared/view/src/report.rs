//! Outcomes, handoff reasons and waiting times.

use std::cmp::Reverse;
use std::str::FromStr;
use std::time::Duration;

use serde::Serialize;
use strum::IntoEnumIterator;
use tregua_domain::time::spoken;
use tregua_domain::{Reason, Status, Time};
use tregua_store::StoreError;
use tregua_store::views::{Figures, Tally, Views, WAIT_BOUNDS, Wait, Waited};

use crate::row::ending;
use crate::sentence;

/// About the disputes that were opened in the period.
#[derive(Debug, Serialize)]
pub struct Report {
    pub period: Period,
    pub disputes: u64,
    /// Tregua got to ask the parties.
    pub mediated: u64,
    /// Mediated, and ended by the parties with no handoff or takeover.
    pub ended_without_a_solver: u64,
    pub handed_off: u64,
    pub outcomes: Vec<Bar>,
    pub handoff_reasons: Vec<Bar>,
    pub waits: Vec<Waits>,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Period {
    Day,
    Week,
    #[default]
    Month,
    Year,
    All,
}

#[derive(Debug, Serialize)]
pub struct Bar {
    pub name: String,
    #[serde(skip)]
    pub label: String,
    pub count: u64,
    /// Of its chart's total, rounded.
    #[serde(skip)]
    pub percent: u64,
}

#[derive(Debug, Serialize)]
pub struct Waits {
    pub wait: Wait,
    pub count: u64,
    pub median_secs: u64,
    pub p90_secs: u64,
    pub spread: Vec<Bar>,
}

impl Report {
    pub async fn read(views: &Views, period: Period) -> Result<Report, StoreError> {
        let since = period.start(views.now().await?);
        let Figures { tallies, mut waits } = views.figures(since).await?;
        let count = |wanted: &dyn Fn(&Tally) -> bool| -> u64 {
            tallies.iter().filter(|tally| wanted(tally)).map(|tally| tally.count).sum()
        };
        let ended = Status::iter().filter(|status| status.is_ended()).map(|status| {
            (status.to_string(), ending(status).into(), count(&|it| it.status == status))
        });
        let open =
            ("open".into(), ending(Status::Initiated).into(), count(&|it| !it.status.is_ended()));
        let mut reasons: Vec<_> = Reason::iter()
            .map(|reason| {
                (reason.to_string(), sentence(reason), count(&|it| it.handoff == Some(reason)))
            })
            .filter(|&(.., count)| count > 0)
            .collect();
        reasons.sort_by_key(|&(.., count)| Reverse(count));
        waits.sort_by_key(|waited| waited.wait as u8);
        Ok(Report {
            period,
            disputes: count(&|_| true),
            mediated: count(&|it| it.mediated),
            ended_without_a_solver: count(&|it| {
                let by_parties =
                    matches!(it.status, Status::Released | Status::CooperativelyCanceled);
                by_parties && it.mediated && it.handoff.is_none() && !it.held_by_human
            }),
            handed_off: count(&|it| it.handoff.is_some()),
            outcomes: chart(ended.chain([open]).collect()),
            handoff_reasons: chart(reasons),
            waits: waits.iter().map(Waits::of).collect(),
        })
    }
}

impl Period {
    pub fn label(self) -> &'static str {
        match self {
            Period::Day => "24 hours",
            Period::Week => "7 days",
            Period::Month => "30 days",
            Period::Year => "365 days",
            Period::All => "All time",
        }
    }

    fn start(self, now: Time) -> Time {
        let days = match self {
            Period::Day => 1,
            Period::Week => 7,
            Period::Month => 30,
            Period::Year => 365,
            Period::All => return Time::default(),
        };
        now - Duration::from_hours(days * 24)
    }
}

impl FromStr for Period {
    type Err = String;

    fn from_str(text: &str) -> Result<Period, String> {
        let names: Vec<_> = Period::iter().map(|period| period.to_string()).collect();
        let period = Period::iter().find(|period| period.to_string() == text);
        period.ok_or_else(|| format!("a period is one of {}", names.join(", ")))
    }
}

impl Waits {
    fn of(waited: &Waited) -> Waits {
        let bounds = WAIT_BOUNDS.map(spoken);
        let between = bounds.windows(2).map(|pair| pair.join(" to "));
        let [first, .., last] = &bounds;
        let labels =
            [format!("under {first}")].into_iter().chain(between).chain([format!("over {last}")]);
        let spread = labels.zip(waited.buckets).map(|(label, count)| (label.clone(), label, count));
        Waits {
            wait: waited.wait,
            count: waited.buckets.iter().sum(),
            median_secs: waited.median_ms / 1000,
            p90_secs: waited.p90_ms / 1000,
            spread: chart(spread.collect()),
        }
    }

    pub fn title(&self) -> &'static str {
        match self.wait {
            Wait::OpeningToGreeting => "From opening to Tregua's first message",
            Wait::OpeningToHandoff => "From opening to handoff",
            Wait::HandoffToSolver => "From handoff to a solver taking it",
            Wait::OpeningToEnd => "From opening to the end",
        }
    }

    pub fn summary(&self) -> String {
        let [median, p90] = [self.median_secs, self.p90_secs].map(Duration::from_secs).map(spoken);
        format!("median {median}, 90% within {p90}")
    }
}

/// From each bar's name, label and count.
fn chart(bars: Vec<(String, String, u64)>) -> Vec<Bar> {
    let total = bars.iter().map(|(.., count)| count).sum::<u64>().max(1);
    let bar = |(name, label, count)| Bar {
        name,
        label,
        count,
        percent: (count * 100 + total / 2) / total,
    };
    bars.into_iter().map(bar).collect()
}

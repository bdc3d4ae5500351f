//! Outcomes, handoff reasons and waiting times.

use std::cmp::Reverse;
use std::str::FromStr;
use std::time::Duration;

use serde::Serialize;
use strum::IntoEnumIterator;
use tregua_domain::time::spoken;
use tregua_domain::{Reason, Status, Time, say};
use tregua_store::StoreError;
use tregua_store::views::{Figures, Tally, Views, WAIT_BOUNDS, Wait, Waited};

use crate::Wording;
use crate::row::ending;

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
        Report::read_in(views, period, Wording::default()).await
    }

    /// With the bars labelled in another language.
    pub async fn read_in(
        views: &Views,
        period: Period,
        wording: Wording,
    ) -> Result<Report, StoreError> {
        let since = period.start(views.now().await?);
        let Figures { tallies, mut waits } = views.figures(since).await?;
        let count = |wanted: &dyn Fn(&Tally) -> bool| -> u64 {
            tallies.iter().filter(|tally| wanted(tally)).map(|tally| tally.count).sum()
        };
        let ended = Status::iter().filter(|status| status.is_ended()).map(|status| {
            (status.to_string(), ending(status, wording).into(), count(&|it| it.status == status))
        });
        let open =
            ("open".into(), wording.get("still_open").into(), count(&|it| !it.status.is_ended()));
        let mut reasons: Vec<_> = Reason::iter()
            .map(|reason| {
                (
                    reason.to_string(),
                    wording.reason(reason),
                    count(&|it| it.handoff == Some(reason)),
                )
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
            waits: waits.iter().map(|it| Waits::of(it, wording)).collect(),
        })
    }
}

impl Period {
    pub fn label(self) -> &'static str {
        self.label_in(Wording::default())
    }

    pub fn label_in(self, wording: Wording) -> &'static str {
        wording.named("period", self)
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
    fn of(waited: &Waited, wording: Wording) -> Waits {
        let bars = ranges(Wording::default()).into_iter().zip(ranges(wording)).zip(waited.buckets);
        let spread = bars.map(|((name, label), count)| (name, label, count));
        Waits {
            wait: waited.wait,
            count: waited.buckets.iter().sum(),
            median_secs: waited.median_ms / 1000,
            p90_secs: waited.p90_ms / 1000,
            spread: chart(spread.collect()),
        }
    }

    pub fn title(&self) -> &'static str {
        self.title_in(Wording::default())
    }

    pub fn title_in(&self, wording: Wording) -> &'static str {
        wording.get(match self.wait {
            Wait::OpeningToGreeting => "wait_opening_to_greeting",
            Wait::OpeningToHandoff => "wait_opening_to_handoff",
            Wait::HandoffToSolver => "wait_handoff_to_solver",
            Wait::OpeningToEnd => "wait_opening_to_end",
        })
    }

    pub fn summary(&self) -> String {
        self.summary_in(Wording::default())
    }

    pub fn summary_in(&self, wording: Wording) -> String {
        let [median, p90] = [self.median_secs, self.p90_secs].map(Duration::from_secs).map(spoken);
        say!(wording, "wait_summary", median = median, p90 = p90)
    }
}

/// The ranges between [`WAIT_BOUNDS`], and the two beyond them.
fn ranges(wording: Wording) -> Vec<String> {
    let bounds = WAIT_BOUNDS.map(spoken);
    let between =
        bounds.windows(2).map(|pair| say!(wording, "range", from = pair[0], to = pair[1]));
    let [first, .., last] = &bounds;
    let (under, over) = (say!(wording, "under", wait = first), say!(wording, "over", wait = last));
    [under].into_iter().chain(between).chain([over]).collect()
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

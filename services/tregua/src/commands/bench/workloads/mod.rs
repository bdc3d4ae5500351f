//! The workloads. Each has assistants of its own, started afresh.

mod common;
mod day;
mod greetings;
mod receipts;
mod reconnect;
mod turns;

use anstream::eprintln;

use self::day::day;
use self::greetings::{burst, single, surge};
use self::receipts::receipts_a_second;
use self::reconnect::reconnection_cost;
use self::turns::{sessions, turns_a_second};
use super::Settings;
use super::report::{Figures, Metric};
use super::setup::Setup::{BuiltIn, Classifiers, History, Plain, Readers};
use super::stage::{Assistant, Stage};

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
    /// The processor time of a reconnection, as the relay's ended disputes grow tenfold
    Reconnect,
    /// A real node's day: a few whole disputes, with idle time between them
    Day,
    /// Receipts read a second, with one reader process and with two
    Receipts,
}

impl Workload {
    /// The others compare Tregua with itself.
    pub(super) fn suits_any_assistant(self) -> bool {
        matches!(self, Workload::Single | Workload::Burst | Workload::Surge)
    }

    pub(super) fn reads_receipts(self) -> bool {
        matches!(self, Workload::Day | Workload::Receipts)
    }

    pub(super) async fn run(self, who: &Assistant, set: &Settings) -> anyhow::Result<Figures> {
        eprintln!("{}: {self}", who.name);
        let figures = match self {
            Workload::Single => who.perform(set, Plain, async |it| single(it, set).await).await?,
            Workload::Burst => who.perform(set, Plain, async |it| burst(it, set).await).await?,
            Workload::Surge => who.perform(set, Plain, async |it| surge(it, set).await).await?,
            Workload::Replicas => {
                let rate = async |stage: &Stage| turns_a_second(stage, set).await;
                Figures::from([
                    (Metric::TurnsASecondWithOne, who.perform(set, Classifiers(1), rate).await?),
                    (Metric::TurnsASecondWithFour, who.perform(set, Classifiers(4), rate).await?),
                ])
            }
            Workload::Sessions => {
                who.perform(set, Plain, async |it| sessions(it, set).await).await?
            }
            Workload::Reconnect => {
                let among = async |ended| {
                    eprintln!("  {ended} ended disputes");
                    let cost = async |stage: &Stage| reconnection_cost(stage, ended, set).await;
                    who.perform(set, History(ended), cost).await
                };
                let (few, many) = (among(set.ended).await?, among(set.ended * 10).await?);
                Figures::from([
                    (Metric::ReconnectAmongFewMs, few.own_ms),
                    (Metric::ReconnectIdleAmongFewMs, few.idle_ms),
                    (Metric::ReconnectAmongManyMs, many.own_ms),
                    (Metric::ReconnectIdleAmongManyMs, many.idle_ms),
                ])
            }
            Workload::Day => who.perform(set, BuiltIn, async |it| day(it, set).await).await?,
            Workload::Receipts => {
                let rate = async |stage: &Stage| receipts_a_second(stage, set).await;
                Figures::from([
                    (Metric::ReceiptsASecondWithOne, who.perform(set, Readers(1), rate).await?),
                    (Metric::ReceiptsASecondWithTwo, who.perform(set, Readers(2), rate).await?),
                ])
            }
        };
        for (metric, value) in &figures {
            eprintln!("  {metric}: {value:.2}");
        }
        Ok(figures)
    }
}

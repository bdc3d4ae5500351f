//! A real node's day: the demo's disputes, played one after another, with idle time between them.

use std::time::Duration;

use anstream::eprintln;
use futures::FutureExt;
use tokio::time::sleep;
use tregua_sim::{Dispute, Dm, PATIENCE};

use super::common::AT_REST;
use crate::commands::bench::Settings;
use crate::commands::bench::disk::DiskUse;
use crate::commands::bench::report::{Figures, Metric};
use crate::commands::bench::stage::Stage;
use crate::commands::bench::usage::Spent;
use crate::commands::demo::stories::{
    ARRIVED, Beat, CONFLICT, OPENING, RECEIPT_AMOUNT, RESERVATION, WRONG_AMOUNT,
    message_with_pix_id, send_receipt, trade, trader,
};

const DAY: Duration = Duration::from_hours(24);

/// Shorter than a run of Tesseract, which is when the memory peaks.
const SAMPLE_EVERY: Duration = Duration::from_millis(50);

/// A trade's currency, amount and payment method, and what is said and done in its dispute.
type Story = (&'static str, i64, &'static str, &'static [Beat]);

const WITH_A_RECEIPT: Story = ("ARS", 250_000, "CBU", WRONG_AMOUNT);

const STORIES: [Story; 6] = [
    WITH_A_RECEIPT,
    ("ARS", 25_000, "Mercado Pago", ARRIVED),
    WITH_A_RECEIPT,
    ("BRL", 350, "Pix", CONFLICT),
    WITH_A_RECEIPT,
    ("USD", 120, "Zelle", RESERVATION),
];

pub(super) async fn day(stage: &Stage, settings: &Settings) -> anyhow::Result<Figures> {
    stage.settle(AT_REST).await;
    let (before, mut peak_megabytes) = (DiskUse::of(&stage.data_dir)?, 0.0);
    let (busy, idle) = tokio::select! {
        spent = play_all(stage, settings) => spent?,
        error = sample_memory(stage, &mut peak_megabytes) => return Err(error),
    };
    let after = DiskUse::of(&stage.data_dir)?;
    let rest_of_the_day = idle.share_of_a_core() * DAY.saturating_sub(busy.time).as_secs_f64();
    Ok(Figures::from([
        (Metric::DayDisputesCpuSecs, busy.cpu.as_secs_f64()),
        (Metric::DayIdlePercent, 100.0 * idle.share_of_a_core()),
        (Metric::DayExtrapolatedCpuSecs, busy.cpu.as_secs_f64() + rest_of_the_day),
        (Metric::DayPeakMb, peak_megabytes),
        (Metric::DayDataGrowthMb, after.data_megabytes - before.data_megabytes),
        (Metric::DayDataMb, after.data_megabytes),
        (Metric::DayWalMb, after.wal_megabytes),
    ]))
}

/// Keeps `peak_megabytes` up to date. Returns only if it cannot.
async fn sample_memory(stage: &Stage, peak_megabytes: &mut f64) -> anyhow::Error {
    loop {
        match stage.usage() {
            Ok(usage) => *peak_megabytes = peak_megabytes.max(usage.megabytes),
            Err(error) => return error,
        }
        sleep(SAMPLE_EVERY).await;
    }
}

/// Returns what was spent during the disputes, and what between them.
async fn play_all(stage: &Stage, settings: &Settings) -> anyhow::Result<(Spent, Spent)> {
    let (mut busy, mut idle) = (Spent::default(), Spent::default());
    for (number, &story) in (1..=settings.day_disputes).zip(STORIES.iter().cycle()) {
        if number > 1 {
            let pause = sleep(Duration::from_secs(settings.day_idle_secs));
            idle += stage.spent_on(pause.map(Ok)).await?;
        }
        busy += stage.spent_on(play(stage, story)).await?;
        eprintln!("  {number} of {} disputes ended", settings.day_disputes);
    }
    Ok((busy, idle))
}

async fn play(stage: &Stage, (currency, amount, method, beats): Story) -> anyhow::Result<()> {
    let dispute = stage.world.node.open(trade(currency, amount, method))?;
    for beat in OPENING.iter().chain(beats) {
        perform(stage, &dispute, beat).await?;
    }
    // The last messages to the parties are part of the dispute's cost.
    stage.settle(AT_REST).await;
    Ok(())
}

/// As the demo does, but it shows nothing.
async fn perform(stage: &Stage, dispute: &Dispute, beat: &Beat) -> anyhow::Result<()> {
    let solver = &stage.world.solver;
    match *beat {
        Beat::Hears(side) => drop(trader(dispute, side).next().await?),
        Beat::BothHearUpToTheHandoff => drop(solver.wait_for(dispute.id, "handed off").await?),
        Beat::Says(side, text) => drop(trader(dispute, side).say(text)?),
        Beat::BuyerTypesPixId => drop(dispute.buyer.say(&message_with_pix_id())?),
        Beat::BuyerSendsReceipt => send_receipt(&dispute.buyer, &stage.blossom)?,
        Beat::SolverGets(subject) => drop(solver.wait_for(dispute.id, subject).await?),
        Beat::SolverLearnsTheAmount => {
            let tells =
                |dm: &Dm| dm.dispute == Some(dispute.id) && dm.body.contains(RECEIPT_AMOUNT);
            solver.wait_until("the receipt's amount", PATIENCE, tells).await?;
        }
        Beat::SellerReleases => dispute.release()?,
        Beat::SolverTakesOver => dispute.take_over(solver)?,
        Beat::SolverSettles => dispute.settle()?,
        Beat::PartiesCancel => dispute.cooperative_cancel()?,
    }
    Ok(())
}

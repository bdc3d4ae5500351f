//! One seeded run: replicas, disputes and faults, and then time to settle.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;

use crate::fleet::Fleet;
use crate::plan::{AFTER_READING, Plan};
use crate::process::Programs;
use crate::report::{Report, has_settled};
use crate::scene::{Cast, Scene};
use crate::script::{LATEST_TAKEOVER, Script};
use crate::story::Reader;

/// A share of the disputes opens over this time, and a fault strikes halfway through.
const ROUND: Duration = Duration::from_secs(5);

/// How many rounds of further disputes may be opened to reach a crash point.
const SPARE_ROUNDS: usize = 20;
const SPARE_DISPUTES: usize = 6;

/// An error means that the run could not be made. What Tregua got wrong is in the report.
pub async fn run(programs: &Programs, plan: &Plan) -> anyhow::Result<Report> {
    let dir =
        tempfile::Builder::new().prefix(&format!("tregua-faults-{}-", plan.seed)).tempdir()?;
    let scene = Scene::start().await?;
    let judge = scene.model.judge_table("openai-compatible");
    scene.configure(dir.path(), &format!("mediation.quiet_period = \"1s\"\n{judge}"))?;
    let mut reader = Reader::new(&scene)?;
    match play(programs, plan, &scene, dir.path(), &mut reader).await {
        Ok(report) => report.close(dir, &reader),
        Err(error) => Err(error).with_context(|| format!("see {}", dir.keep().display())),
    }
}

async fn play(
    programs: &Programs,
    plan: &Plan,
    scene: &Scene,
    dir: &Path,
    reader: &mut Reader,
) -> anyhow::Result<Report> {
    let mut fleet = Fleet::start(programs, dir, &scene.world, plan).await?;
    let (mut cast, mut disputes) = (Cast::new(), plan.scripts.len());
    let (schedule, began) = (File::create(dir.join("schedule.txt"))?, reader.began);
    let note =
        |what: &dyn std::fmt::Debug| writeln!(&schedule, "{:.2?}: {what:?}", began.elapsed());
    note(&(&plan.layout, &plan.crashes))?;
    let faults = async {
        for (round, &fault) in plan.faults.iter().enumerate() {
            let [from, to] = [round, round + 1].map(|round| disputes * round / plan.faults.len());
            scene.open(&plan.scripts[from..to], ROUND, &mut cast);
            fleet.watch_for(ROUND / 2).await?;
            note(&fault)?;
            fleet.suffer(fault).await.with_context(|| format!("during {fault:?}"))?;
            fleet.watch_for(ROUND / 2).await?;
        }
        anyhow::Ok(())
    };
    let outages = async {
        for &outage in &plan.outages {
            note(&outage)?;
            scene.suffer(outage).await?;
        }
        Ok(())
    };
    tokio::try_join!(faults, outages)?;

    fleet.watch_for(LATEST_TAKEOVER).await?;
    for spare in plan.scripts.chunks(SPARE_DISPUTES).cycle().take(SPARE_ROUNDS) {
        let (missed, mut spare) = (fleet.crash_points_not_hit(), spare.to_vec());
        if missed.is_empty() {
            break;
        }
        Script::give_receipts(&mut spare, usize::from(missed.contains(&AFTER_READING)));
        disputes += spare.len();
        scene.open(&spare, ROUND / 2, &mut cast);
        fleet.watch_for(ROUND).await?;
    }
    note(&"calm")?;
    let calm = began.elapsed();
    while !has_settled(reader, &mut cast, calm)? {
        fleet.watch_for(ROUND / 2).await?;
    }

    let mut report = Report::of(reader, disputes, calm);
    let missed = fleet.crash_points_not_hit().into_iter();
    report.findings.extend(missed.map(|point| format!("the crash point {point} was never hit")));
    let dead = fleet.count("SELECT count(*) FROM dead_letters").await?;
    report.findings.extend((dead > 0).then(|| format!("{dead} messages became dead letters")));
    Ok(report)
}

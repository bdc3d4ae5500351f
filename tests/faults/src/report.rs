//! The verdict on a run, and the wait for it.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;

use crate::check::{Breach, check};
use crate::scene::Cast;
use crate::story::{Entry, Reader, To, What};

/// How long Tregua may send nothing while it owes something. Under the five minutes after which
/// ingest reads everything again anyway, so that a run cannot pass by that alone.
const STUCK_AFTER: Duration = Duration::from_secs(150);

/// Longer than a job's deadline, so that a copy that is still to come has come.
const QUIET: Duration = Duration::from_secs(22);

/// A Tregua that never stops talking is judged as it stands.
const LONGEST_SETTLING: Duration = Duration::from_mins(10);

/// Tregua writes these only when it has a bug.
const ALARMS: [&str; 2] = ["panicked", "illegal transition refused"];

const FINDINGS_SHOWN: usize = 12;

#[derive(Debug, Default)]
pub struct Report {
    /// Empty if the run passed.
    pub findings: Vec<String>,
    /// From the end of the faults on, the longest that a dispute waited for Tregua's next move.
    pub longest_wait: Duration,
    /// How many disputes were last reported to the solver under each subject.
    pub outcomes: BTreeMap<String, usize>,
    pub messages: usize,
    receipts: usize,
    alerts: usize,
    /// Where the logs, the servers' data and the stories of a failed run are kept.
    pub kept: Option<PathBuf>,
}

/// Whether there is anything left to wait for, `calm` being when the faults ended.
pub(crate) fn has_settled(
    reader: &mut Reader,
    cast: &mut Cast,
    calm: Duration,
) -> anyhow::Result<bool> {
    if let Some(ended) = cast.try_join_next() {
        ended??;
    }
    reader.catch_up()?;
    let (now, stories) = (reader.began.elapsed(), reader.stories.values());
    let last = stories.clone().filter_map(|story| Some(story.last()?.at)).fold(calm, Duration::max);
    let owes = || stories.flat_map(|story| check(story)).any(|(breach, _)| breach == Breach::Lost);
    Ok(now > calm + LONGEST_SETTLING || now > last + STUCK_AFTER || (now > last + QUIET && !owes()))
}

impl Report {
    pub(crate) fn of(reader: &Reader, disputes: usize, calm: Duration) -> Report {
        let mut report = Report::default();
        if reader.stories.len() != disputes {
            report
                .findings
                .push(format!("the log has {} of {disputes} disputes", reader.stories.len()));
        }
        for (dispute, story) in &reader.stories {
            let finding = |(breach, detail)| format!("{breach}: {dispute}: {detail}");
            report.findings.extend(check(story).into_iter().map(finding));
            report.longest_wait = report.longest_wait.max(longest_wait(story, calm));
            report.messages += story.iter().filter_map(Entry::sent).count();
            let count = |is: fn(&What) -> bool| story.iter().filter(|it| is(&it.what)).count();
            report.receipts += count(|what| matches!(what, What::Attached(_)));
            report.alerts += count(|what| matches!(what, What::Alerted(_)));
            *report.outcomes.entry(outcome(story).into()).or_default() += 1;
        }
        report
    }

    /// Adds the alarms in the processes' logs, and keeps `dir` if anything went wrong.
    pub(crate) fn close(mut self, dir: TempDir, reader: &Reader) -> anyhow::Result<Report> {
        for file in fs::read_dir(dir.path())? {
            let path = file?.path();
            let log = fs::read_to_string(&path).unwrap_or_default();
            let raised = ALARMS.into_iter().filter(|alarm| log.contains(alarm));
            self.findings.extend(raised.map(|alarm| format!("{}: {alarm}", path.display())));
        }
        if self.findings.is_empty() {
            return Ok(self);
        }
        let mut stories = String::new();
        for (dispute, story) in &reader.stories {
            writeln!(stories, "\n{dispute}")?;
            story.iter().try_for_each(|entry| writeln!(stories, "{entry}"))?;
        }
        fs::write(dir.path().join("stories.txt"), stories)?;
        Ok(Report { kept: Some(dir.keep()), ..self })
    }
}

fn longest_wait(story: &[Entry], calm: Duration) -> Duration {
    let story: Vec<_> = story.iter().filter(|it| !matches!(it.what, What::Alerted(_))).collect();
    let waits = story.array_windows().filter_map(|[before, entry]| {
        let is_ours = matches!(entry.what, What::Sent(_) | What::Took);
        is_ours.then(|| entry.at.saturating_sub(before.at.max(calm)))
    });
    waits.max().unwrap_or_default()
}

fn outcome(story: &[Entry]) -> &str {
    let outcomes = ["guidance sent", "handed off", "taken", "resolved"];
    let told = story.iter().filter_map(Entry::sent).filter(|sent| sent.to == To::Solver);
    let is_outcome = |subject: &&str| outcomes.iter().any(|start| subject.starts_with(start));
    told.map(|sent| sent.subject()).rfind(is_outcome).unwrap_or("none")
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { findings, longest_wait, outcomes, messages, receipts, alerts, kept } = self;
        let verdict = if findings.is_empty() { "passed" } else { "FAILED" };
        let (disputes, wait) = (outcomes.values().sum::<usize>(), longest_wait.as_secs_f64());
        write!(f, "{verdict}: {disputes} disputes, {messages} messages, ")?;
        write!(f, "{receipts} receipts, {alerts} alerts, longest wait {wait:.1} s")?;
        write!(f, "\n  outcomes: {outcomes:?}")?;
        findings.iter().take(FINDINGS_SHOWN).try_for_each(|finding| write!(f, "\n  {finding}"))?;
        match kept {
            Some(dir) => write!(f, "\n  {} findings; see {}", findings.len(), dir.display()),
            None => Ok(()),
        }
    }
}

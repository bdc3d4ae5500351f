//! `tregua eval`.

use std::path::PathBuf;
use std::pin::pin;

use futures::StreamExt;
use tregua_classifier::offline::{self, Evaluation};

use super::classify::{Judge, complain, conclude, open, print};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// JSON Lines, each a transcript with "lang" and "expect"; - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    judge: Judge,
    /// List each fact that differs from what was expected
    #[arg(long)]
    misses: bool,
    /// Print JSON, with the misses
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(options: &Options) -> anyhow::Result<()> {
    let classifier = options.judge.classifier()?.without_fallback();
    // A mistyped name should stop it before any model call is paid for.
    let mut inputs = Vec::new();
    for path in &options.files {
        inputs.push((path, open(path).await?));
    }
    let (mut outcomes, mut bad) = (Vec::new(), 0);
    for (path, input) in inputs {
        let mut lines = pin!(offline::evaluate(&classifier, input));
        while let Some(line) = lines.next().await {
            match line {
                Ok(outcome) => outcomes.push(outcome),
                Err(line) => {
                    complain(path, &line);
                    bad += 1;
                }
            }
        }
    }
    anyhow::ensure!(!outcomes.is_empty(), "there is no case to score");

    let evaluation = Evaluation::of(classifier.name(), &outcomes);
    if options.json {
        print(&serde_json::to_string(&evaluation)?)?;
    } else {
        let misses = evaluation.report.misses.iter().filter(|_| options.misses);
        let misses: String = misses.map(|miss| format!("\n{miss}")).collect();
        print(format!("{evaluation}{misses}").trim_end())?;
    }
    conclude(bad)
}

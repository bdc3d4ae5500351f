//! `tregua classify` and `tregua eval`: the classifier on JSON Lines, with no servers.

mod case;
mod lines;
mod report;
mod score;
mod sheet;

use futures::{Stream, StreamExt, future, stream};
use tokio::io::AsyncBufRead;
use tregua_domain::{DisputeId, Words};

use self::case::{Case, Labels};
use self::lines::lines;
pub use self::report::{Evaluation, Miss, Report, Summary};
pub use self::score::{Calibration, Figures, Headline, Rate};
pub use self::sheet::Sheet;
use crate::Classifier;

/// A line that gave no result.
#[derive(Debug, thiserror::Error)]
#[error("line {number}: {}", problem.one_line())]
pub struct BadLine {
    pub number: usize,
    /// It may quote the line.
    problem: Words,
}

/// A case's facts beside those that were expected.
pub struct Outcome {
    labels: Labels,
    sheet: Sheet,
}

/// The facts of each line, in order, as soon as they are known.
pub fn classify(
    classifier: &Classifier,
    input: impl AsyncBufRead + Unpin,
) -> impl Stream<Item = Result<Sheet, BadLine>> {
    each_line(classifier, input, |_| Ok(())).map(|read| read.map(|((), sheet)| sheet))
}

/// As [`classify`], for lines with `lang` and `expect`. [`Report::of`] sums up the outcomes.
pub fn evaluate(
    classifier: &Classifier,
    input: impl AsyncBufRead + Unpin,
) -> impl Stream<Item = Result<Outcome, BadLine>> {
    each_line(classifier, input, Case::labels)
        .map(|read| read.map(|(labels, sheet)| Outcome { labels, sheet }))
}

fn each_line<T>(
    classifier: &Classifier,
    input: impl AsyncBufRead + Unpin,
    extract: fn(&Case) -> Result<T, String>,
) -> impl Stream<Item = Result<(T, Sheet), BadLine>> {
    let read = move |(number, line): (usize, Result<String, String>)| async move {
        let read = async {
            let case = Case::parse(&line?)?;
            let (extracted, turn) = (extract(&case)?, case.turn()?);
            let classified = classifier.classify(DisputeId::NONE, turn).await;
            let classified = classified.map_err(|cause| cause.to_string())?;
            Ok((extracted, Sheet::new(case.id.unwrap_or(number.into()), classified)))
        };
        read.await.map_err(|problem: String| BadLine { number, problem: problem.into() })
    };
    let is_blank = |line: &Result<String, String>| line.as_ref().is_ok_and(String::is_empty);
    stream::iter(1..)
        .zip(lines(input))
        .filter(move |(_, line)| future::ready(!is_blank(line)))
        .map(read)
        .buffered(classifier.turns_at_once())
}

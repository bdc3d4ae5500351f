//! An evaluation summed up by language and fact, as data and as text.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use serde_json::Value;
use strum::IntoEnumIterator;
use tregua_domain::Words;
use tregua_domain::facts::FactName;

use super::Outcome;
use super::score::{Check, Figures, Headline, Rate};

/// What `tregua eval` prints: a [`Report`], and how often a buyer was wrongly read as unpaid.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    #[serde(flatten)]
    pub report: Report,
    /// For each language, and for `all`: of the cases that expect any other `buyer_payment`.
    pub false_says_not_sent: BTreeMap<String, Rate>,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub classifier: String,
    pub overall: Summary,
    pub languages: BTreeMap<String, Summary>,
    pub misses: Vec<Miss>,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub cases: usize,
    pub headline: Headline,
    pub facts: BTreeMap<FactName, Figures>,
}

#[derive(Debug, Serialize)]
pub struct Miss {
    pub id: Value,
    pub lang: String,
    pub fact: FactName,
    pub expected: Value,
    pub got: Value,
    pub confidence: f64,
}

/// Stands for every language together.
const ALL: &str = "all";

impl Evaluation {
    pub fn of(classifier: String, outcomes: &[Outcome]) -> Evaluation {
        let report = Report::of(classifier, outcomes);
        let rate = |code: &str| {
            let own = outcomes.iter().filter(|case| code == ALL || case.labels.language == code);
            (code.to_owned(), Rate::false_says_not_sent(&Vec::from_iter(own.flat_map(checks))))
        };
        let codes = report.languages.keys().map(String::as_str).chain([ALL]);
        Evaluation { false_says_not_sent: codes.map(rate).collect(), report }
    }
}

impl Report {
    pub fn of(classifier: String, outcomes: &[Outcome]) -> Report {
        let mut by_language = BTreeMap::<_, Vec<_>>::new();
        let mut misses = Vec::new();
        for outcome in outcomes {
            let language = &outcome.labels.language;
            by_language.entry(language.clone()).or_default().push(outcome);
            misses.extend(checks(outcome).filter(|check| !check.is_right()).map(|check| Miss {
                id: outcome.sheet.id.clone(),
                lang: language.clone(),
                fact: check.fact,
                expected: check.expected.clone(),
                got: check.got.clone(),
                confidence: check.confidence,
            }));
        }
        let languages = by_language.into_iter().map(|(code, own)| (code, Summary::of(&own)));
        let overall = Summary::of(&outcomes.iter().collect::<Vec<_>>());
        Report { classifier, overall, languages: languages.collect(), misses }
    }

    /// Each language, then all together if there are several.
    fn summaries(&self) -> impl Iterator<Item = (&str, &Summary)> {
        let overall = (self.languages.len() > 1).then_some((ALL, &self.overall));
        self.languages.iter().map(|(code, summary)| (code.as_str(), summary)).chain(overall)
    }

    fn write(
        &self,
        f: &mut fmt::Formatter<'_>,
        false_says_not_sent: &BTreeMap<String, Rate>,
    ) -> fmt::Result {
        writeln!(f, "Classifier: {}. Each rate has its counts and 95% interval.", self.classifier)?;
        for (language, summary) in self.summaries() {
            writeln!(f, "\n{language}: {} cases\n", summary.cases)?;
            let mut rows = Vec::from(headline_rows(&summary.headline));
            if let Some(rate) = false_says_not_sent.get(language) {
                rows.insert(1, ["false says_not_sent".into(), rate.to_string()]);
            }
            write_table(f, &rows)?;
            writeln!(f)?;
            write_table(f, &fact_rows(&summary.facts))?;
        }
        Ok(())
    }
}

impl Summary {
    fn of(outcomes: &[&Outcome]) -> Summary {
        let checks: Vec<_> = outcomes.iter().flat_map(|outcome| checks(outcome)).collect();
        let facts = FactName::iter().map(|fact| (fact, Figures::of(&checks, &[fact])));
        Summary {
            cases: outcomes.len(),
            headline: Headline::of(&checks),
            facts: facts.filter(|(_, figures)| figures.cases > 0).collect(),
        }
    }
}

impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.report.write(f, &self.false_says_not_sent)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, &BTreeMap::new())
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.rate.zip(self.interval) {
            Some((rate, [low, high])) => {
                write!(f, "{rate:.3} {}/{} [{low:.2}, {high:.2}]", self.count, self.of)
            }
            None => f.write_str("-"),
        }
    }
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Miss { id, lang, fact, expected, got, confidence } = self;
        let id = Words::from(id.to_string()).one_line();
        write!(f, "{id} ({lang}) {fact}: expected {expected}, got {got} at {confidence:.2}")
    }
}

fn checks(outcome: &Outcome) -> impl Iterator<Item = Check<'_>> {
    let Outcome { labels, sheet } = outcome;
    labels.expected.iter().map(|(fact, expected)| Check {
        fact: *fact,
        expected,
        got: &sheet.facts[fact],
        confidence: sheet.confidence[fact],
    })
}

fn headline_rows(headline: &Headline) -> [[String; 2]; 7] {
    [
        ("false says_received", &headline.false_says_received),
        ("payment accuracy, when answered", &headline.payment_accuracy),
        ("payment coverage", &headline.payment_coverage),
        ("request for a human: recall", &headline.human_recall),
        ("request for a human: false alarms", &headline.human_false_alarms),
        ("fraud: recall", &headline.fraud_recall),
        ("fraud: false alarms", &headline.fraud_false_alarms),
    ]
    .map(|(name, rate)| [name.into(), rate.to_string()])
}

fn fact_rows(facts: &BTreeMap<FactName, Figures>) -> Vec<[String; 7]> {
    let row = |(fact, figures): (&FactName, &Figures)| {
        let calibration = figures.calibration.as_ref();
        [
            fact.to_string(),
            figures.cases.to_string(),
            figures.precision.to_string(),
            figures.recall.to_string(),
            figures.coverage.to_string(),
            calibration.map_or("-".into(), |calibration| format!("{:.3}", calibration.ece)),
            calibration.map_or("-".into(), |calibration| format!("{:.3}", calibration.brier)),
        ]
    };
    let header = ["fact", "cases", "precision", "recall", "coverage", "ECE", "Brier"];
    [header.map(String::from)].into_iter().chain(facts.iter().map(row)).collect()
}

fn write_table<const N: usize>(f: &mut fmt::Formatter<'_>, rows: &[[String; N]]) -> fmt::Result {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    for row in rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("  {cell:width$}"));
        writeln!(f, "{}", cells.collect::<String>().trim_end())?;
    }
    Ok(())
}

//! The arithmetic of an evaluation.

use serde::Serialize;
use serde_json::Value;
use tregua_domain::facts::{BuyerPayment, FactName, SellerReceipt};

use super::sheet::unstated;

/// The normal quantile of a 95% interval.
const Z: f64 = 1.959_964;
const CALIBRATION_BINS: usize = 10;

/// One expected fact of one case.
#[derive(Clone, Copy)]
pub(super) struct Check<'a> {
    pub(super) fact: FactName,
    pub(super) expected: &'a Value,
    pub(super) got: &'a Value,
    pub(super) confidence: f64,
}

/// `rate` and `interval` are absent when there is nothing to count.
#[derive(Debug, PartialEq, Serialize)]
pub struct Rate {
    pub count: usize,
    pub of: usize,
    pub rate: Option<f64>,
    /// Wilson's, at 95%.
    pub interval: Option<[f64; 2]>,
}

/// A fact is stated, or answered, when it has any value but the one for "nothing was said".
#[derive(Debug, Serialize)]
pub struct Figures {
    pub cases: usize,
    /// Right, of those answered.
    pub precision: Rate,
    /// Right, of those stated.
    pub recall: Rate,
    /// Answered, of those stated.
    pub coverage: Rate,
    /// Answered, of those not stated.
    pub false_alarms: Rate,
    pub calibration: Option<Calibration>,
}

/// Of the values that came with a confidence.
#[derive(Debug, Serialize)]
pub struct Calibration {
    pub of: usize,
    /// Expected calibration error.
    pub ece: f64,
    pub brier: f64,
}

/// The figures that decide whether a classifier is safe to mediate with.
#[derive(Debug, Serialize)]
pub struct Headline {
    /// Of the cases that expect any other `seller_receipt`.
    pub false_says_received: Rate,
    pub payment_accuracy: Rate,
    pub payment_coverage: Rate,
    pub human_recall: Rate,
    pub human_false_alarms: Rate,
    pub fraud_recall: Rate,
    pub fraud_false_alarms: Rate,
}

impl Check<'_> {
    pub(super) fn is_right(&self) -> bool {
        self.got == self.expected
    }

    fn is_stated(&self) -> bool {
        *self.expected != unstated(self.fact)
    }

    fn is_answered(&self) -> bool {
        *self.got != unstated(self.fact)
    }
}

impl Rate {
    fn new(count: usize, of: usize) -> Rate {
        let n = of as f64;
        let rate = (of > 0).then(|| count as f64 / n);
        let interval = rate.map(|p| {
            let centre = p + Z * Z / (2.0 * n);
            let reach = Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt();
            [centre - reach, centre + reach].map(|end| (end / (1.0 + Z * Z / n)).clamp(0.0, 1.0))
        });
        Rate { count, of, rate, interval }
    }

    /// Read as "not paid", of the cases that expect any other `buyer_payment`.
    pub(super) fn false_says_not_sent(checks: &[Check]) -> Rate {
        Rate::falsely(checks, FactName::BuyerPayment, &BuyerPayment::SaysNotSent.to_string())
    }

    fn falsely(checks: &[Check], fact: FactName, value: &str) -> Rate {
        Rate::among(
            checks,
            |check| check.fact == fact && check.expected != value,
            |check| check.got == value,
        )
    }

    fn among<'a>(
        checks: &[Check<'a>],
        among: impl Fn(&Check<'a>) -> bool,
        counts: impl Fn(&Check<'a>) -> bool,
    ) -> Rate {
        let among = || checks.iter().filter(|check| among(check));
        Rate::new(among().filter(|check| counts(check)).count(), among().count())
    }
}

impl Figures {
    /// Of `facts` taken together.
    pub(super) fn of(checks: &[Check], facts: &[FactName]) -> Figures {
        let checks: Vec<_> =
            checks.iter().filter(|check| facts.contains(&check.fact)).copied().collect();
        Figures {
            cases: checks.len(),
            precision: Rate::among(&checks, Check::is_answered, Check::is_right),
            recall: Rate::among(&checks, Check::is_stated, Check::is_right),
            coverage: Rate::among(&checks, Check::is_stated, Check::is_answered),
            false_alarms: Rate::among(&checks, |check| !check.is_stated(), Check::is_answered),
            calibration: Calibration::of(&checks),
        }
    }
}

impl Calibration {
    fn of(checks: &[Check]) -> Option<Calibration> {
        let (mut gaps, mut squares, mut of) = ([0.0; CALIBRATION_BINS], 0.0, 0);
        for check in checks.iter().filter(|check| check.confidence > 0.0) {
            let gap = check.confidence - f64::from(check.is_right());
            let bin = (check.confidence * CALIBRATION_BINS as f64) as usize;
            gaps[bin.min(CALIBRATION_BINS - 1)] += gap;
            squares += gap * gap;
            of += 1;
        }
        let gap: f64 = gaps.into_iter().map(f64::abs).sum();
        (of > 0).then(|| Calibration { of, ece: gap / of as f64, brier: squares / of as f64 })
    }
}

impl Headline {
    pub(super) fn of(checks: &[Check]) -> Headline {
        let payment = Figures::of(checks, &[FactName::BuyerPayment, FactName::SellerReceipt]);
        let human = Figures::of(checks, &[FactName::BuyerWantsHuman, FactName::SellerWantsHuman]);
        let fraud = Figures::of(checks, &[FactName::FraudSignal]);
        Headline {
            false_says_received: Rate::falsely(
                checks,
                FactName::SellerReceipt,
                &SellerReceipt::SaysReceived.to_string(),
            ),
            payment_accuracy: payment.precision,
            payment_coverage: payment.coverage,
            human_recall: human.recall,
            human_false_alarms: human.false_alarms,
            fraud_recall: fraud.recall,
            fraud_false_alarms: fraud.false_alarms,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_wilsons() {
        for (count, of, ten_thousandths) in
            [(81, 263, [2553.0, 3662.0]), (0, 20, [0.0, 1611.0]), (1, 29, [61.0, 1718.0])]
        {
            assert_eq!(
                Rate::new(count, of).interval.unwrap().map(|end| (end * 1e4).round()),
                ten_thousandths
            );
        }
        assert_eq!(Rate::new(0, 0), Rate { count: 0, of: 0, rate: None, interval: None });
    }

    #[test]
    fn each_figure_counts_what_its_name_says() {
        let [yes, no, none] = ["says_received", "says_not_received", "not_stated"].map(Value::from);
        let checks = [
            (&yes, &yes, 1.0),
            (&no, &no, 0.9),
            (&no, &yes, 0.8),
            (&yes, &none, 0.0),
            (&yes, &none, 0.0),
            (&none, &no, 0.9),
            (&none, &none, 0.0),
        ]
        .map(|(expected, got, confidence)| Check {
            fact: FactName::SellerReceipt,
            expected,
            got,
            confidence,
        });
        let figures = Figures::of(&checks, &[FactName::SellerReceipt]);
        let rates = [figures.precision, figures.recall, figures.coverage, figures.false_alarms];
        assert_eq!(rates.map(|rate| (rate.count, rate.of)), [(2, 4), (2, 5), (3, 5), (1, 2)]);
        assert_eq!(Headline::of(&checks).false_says_received, Rate::new(1, 4));

        let Calibration { of, ece, brier } = figures.calibration.unwrap();
        assert_eq!(of, 4);
        assert!((ece - (0.8 + 0.8) / 4.0).abs() < 1e-9);
        assert!((brier - (0.01 + 0.64 + 0.81) / 4.0).abs() < 1e-9);
    }
}

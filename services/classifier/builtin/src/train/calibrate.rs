//! Fits each head's scale and shifts to scores that come from networks that never saw the line.

use strum::IntoEnumIterator;

use super::corpus::Line;
use crate::heads::{Head, softmax};
use crate::matrix::{add, dot};
use crate::model::Calibration;
use crate::network::Scores;

const STEPS: usize = 300;

pub(super) fn fit(lines: &[Line], scores: &[Scores]) -> Calibration {
    let mut calibration = Calibration::NONE;
    for head in Head::iter() {
        let outputs = head.outputs();
        let cases: Vec<(usize, f32, &[f32])> = (lines.iter().zip(scores))
            .filter_map(|(line, scores)| {
                Some((line.target(head)?, weight(head, line), &scores[outputs.clone()]))
            })
            .collect();
        let labelled: f32 = cases.iter().filter(|case| case.0 != 0).map(|case| case.1).sum();
        let rate = 1.0 / labelled.max(1.0);
        let (scale, shifts) =
            (&mut calibration.scales[head as usize], &mut calibration.shifts[outputs.clone()]);
        let mut errors = vec![0.0; shifts.len()];
        for _ in 0..STEPS {
            let (mut at_scale, mut at_shifts) = (0.0, vec![0.0; shifts.len()]);
            for &(target, weight, scores) in &cases {
                errors.copy_from_slice(shifts);
                add(&mut errors, scores, *scale);
                softmax(&mut errors);
                errors[target] -= 1.0;
                at_scale += weight * dot(&errors, scores);
                add(&mut at_shifts, &errors, weight);
            }
            *scale -= 0.05 * rate * at_scale;
            add(shifts, &at_shifts, -rate);
        }
    }
    calibration
}

/// How much a line counts. A request for a person, a fraud or a denial costs more to miss than
/// to imagine; "received" is the other way round.
fn weight(head: Head, line: &Line) -> f32 {
    match line.label(head) {
        Some("human") => 4.0,
        Some("fraud") => 2.5,
        Some("not_sent" | "not_received" | "problem") => 1.3,
        Some("received") => 0.7,
        _ => 1.0,
    }
}

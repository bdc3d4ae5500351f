//! All that training produces, and what it makes of one message.

use fnv::FnvHashMap;
use serde::{Deserialize, Serialize};
use strum::{EnumCount, IntoEnumIterator};

use super::features::{Context, Feature, Features, features};
use super::heads::{Head, OUTPUTS, best, softmax};
use super::language::{Guess, Identifier};
use super::matrix::{Packed, add};
use super::network::{Network, Scores};
use super::text::Token;

/// The calibration is fitted to one network at a time, and the five together are right more often
/// than one. So their scores for the payment and the kind of message are multiplied by this, which
/// was chosen on `corpus/dev`.
const TOGETHER: f32 = 1.3;

#[derive(Serialize, Deserialize)]
pub(super) struct Model {
    /// Of the corpus, as the features show it.
    pub fingerprint: [u8; 32],
    pub identifier: Identifier<Packed>,
    pub vocabulary: Vocabulary,
    /// One for each fold of the cross-validation. Their scores are averaged.
    pub networks: Vec<Network<Packed>>,
    pub calibration: Calibration,
}

/// The features that have a row in the networks. Any other is ignored.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<u32>", into = "Vec<u32>")]
pub(super) struct Vocabulary(FnvHashMap<u32, usize>);

/// A scale for each head's scores, and a shift for each score.
#[derive(Serialize, Deserialize)]
pub(super) struct Calibration {
    pub scales: [f32; Head::COUNT],
    pub shifts: [f32; OUTPUTS],
}

/// The probability of each label.
#[derive(Debug, Clone, Copy)]
pub(super) struct Prediction(Scores);

impl Model {
    pub(super) fn predict(
        &self,
        tokens: &[Token],
        context: Context,
        language: Guess,
    ) -> Prediction {
        let input = self.vocabulary.rows(features(tokens, context, language.readable()));
        let mut scores = [0.0; OUTPUTS];
        for network in &self.networks {
            add(&mut scores, &network.scores(&input), 1.0 / self.networks.len() as f32);
        }
        for head in [Head::claim(context.party), Head::Kind] {
            scores[head.outputs()].iter_mut().for_each(|score| *score *= TOGETHER);
        }
        self.calibration.apply(scores)
    }
}

impl Vocabulary {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn rows(&self, tokens: Vec<Features>) -> Vec<Vec<(usize, f32)>> {
        let row = |(hash, strength): Feature| Some((*self.0.get(&hash)?, strength));
        tokens.into_iter().map(|features| features.all().filter_map(row).collect()).collect()
    }
}

impl From<Vec<u32>> for Vocabulary {
    fn from(hashes: Vec<u32>) -> Vocabulary {
        Vocabulary(hashes.into_iter().zip(0..).collect())
    }
}

impl From<Vocabulary> for Vec<u32> {
    fn from(vocabulary: Vocabulary) -> Vec<u32> {
        let mut rows = Vec::from_iter(vocabulary.0);
        rows.sort_by_key(|&(_, row)| row);
        rows.into_iter().map(|(hash, _)| hash).collect()
    }
}

impl Calibration {
    pub(super) const NONE: Calibration =
        Calibration { scales: [1.0; Head::COUNT], shifts: [0.0; OUTPUTS] };

    pub(super) fn apply(&self, scores: Scores) -> Prediction {
        let mut calibrated = self.shifts;
        for head in Head::iter() {
            let outputs = head.outputs();
            add(
                &mut calibrated[outputs.clone()],
                &scores[outputs.clone()],
                self.scales[head as usize],
            );
            softmax(&mut calibrated[outputs]);
        }
        Prediction(calibrated)
    }
}

impl Prediction {
    /// "None of these" comes first.
    pub(super) fn of(&self, head: Head) -> &[f32] {
        &self.0[head.outputs()]
    }

    /// That one of the head's labels holds.
    pub(super) fn any(&self, head: Head) -> f32 {
        1.0 - self.of(head)[0]
    }

    pub(super) fn label(&self, head: Head, label: &str) -> f32 {
        let at = head.labels().iter().position(|known| *known == label);
        at.map_or(0.0, |at| self.of(head)[at + 1])
    }

    /// The head's likeliest label, however unlikely.
    pub(super) fn best(&self, head: Head) -> (&'static str, f32) {
        let (at, probability) = best(&self.of(head)[1..]);
        (head.labels()[at], probability)
    }
}

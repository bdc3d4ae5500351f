//! Training: a corpus in, weights out. The same corpus always gives the same bytes.

mod augment;
mod calibrate;
mod corpus;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fastrand::Rng;
use sha2::{Digest, Sha256};
use strum::IntoEnumIterator;

pub use self::corpus::{Corpus, CorpusError};
use self::corpus::{FOLDS, Line};
use super::WeightsError;
use super::features::{Feature, features};
use super::heads::{Head, OUTPUTS, softmax};
use super::language::{Identifier, Spoken};
use super::model::{Model, Prediction, Vocabulary};
use super::network::{Network, Scores, knob};
use super::text::tokens;

const SEED: u64 = 1;
const VOCABULARY: usize = 13_000;

pub struct Trained {
    pub weights: Vec<u8>,
    /// Every label of every line, judged by the one network that never saw the line.
    pub held_out: Vec<HeldOut>,
}

pub struct HeldOut {
    pub language: &'static str,
    pub text: String,
    pub label: &'static str,
    pub holds: bool,
    pub probability: f32,
}

pub fn train(corpus: &Corpus) -> Result<Trained, WeightsError> {
    let lines = &corpus.lines;
    let identifier = identifier(lines);
    let vocabulary = vocabulary(lines, &identifier);
    let networks = networks(lines, &identifier, &vocabulary);
    let scores: Vec<Scores> = (lines.iter())
        .map(|line| networks[line.fold].scores(&vocabulary.rows(seen(line, &identifier))))
        .collect();
    let calibration = calibrate::fit(lines, &scores);
    let held_out = (lines.iter().zip(scores))
        .flat_map(|(line, scores)| held_out(line, calibration.apply(scores)))
        .collect();
    let model =
        Model { fingerprint: fingerprint(corpus), identifier, vocabulary, networks, calibration };
    Ok(Trained { weights: postcard::to_stdvec(&model)?, held_out })
}

/// Changes with any line, label, word class or feature.
pub(super) fn fingerprint(corpus: &Corpus) -> [u8; 32] {
    let identifier = identifier(&corpus.lines);
    let mut digest = Sha256::new();
    for line in &corpus.lines {
        digest.update(line.targets.map(|target| target as u8));
        digest.update([line.language as u8, line.fold as u8]);
        for (hash, strength) in seen(line, &identifier).into_iter().flatten() {
            digest.update([hash.to_le_bytes(), strength.to_le_bytes()].as_flattened());
        }
    }
    digest.finalize().into()
}

fn identifier(lines: &[Line]) -> Identifier {
    Identifier::fit(lines.iter().map(|line| (line.language, tokens(&line.text))))
}

fn seen(line: &Line, identifier: &Identifier) -> Vec<Vec<Feature>> {
    let tokens = tokens(&line.text);
    features(&tokens, line.context, identifier.guess(&tokens).readable())
}

/// The commonest features.
fn vocabulary(lines: &[Line], identifier: &Identifier) -> Vocabulary {
    let mut counts = BTreeMap::<u32, u32>::new();
    for line in lines.iter().filter(|line| line.language != Spoken::Other) {
        for (hash, strength) in seen(line, identifier).into_iter().flatten() {
            // A whole word says more than a piece of one that is as common.
            *counts.entry(hash).or_default() += (strength * 10.0) as u32;
        }
    }
    let mut hashes: Vec<u32> = counts.keys().copied().collect();
    hashes.sort_by_key(|hash| Reverse(counts[hash]));
    hashes.truncate(VOCABULARY);
    hashes.into()
}

/// Each network learns from every fold but its own, on fresh variants each epoch.
fn networks(lines: &[Line], identifier: &Identifier, vocabulary: &Vocabulary) -> Vec<Network> {
    let group = |line: &Line| (line.fold, line.language as u8, line.context.party as u8);
    let mut peers = BTreeMap::<_, Vec<&Line>>::new();
    lines.iter().for_each(|line| peers.entry(group(line)).or_default().push(line));

    let mut rng = Rng::with_seed(SEED);
    let mut learners: Vec<(Network, Rng)> =
        (0..FOLDS).map(|_| (Network::random(vocabulary.len(), &mut rng), rng.fork())).collect();
    let (epochs, first_rate) = (knob("EPOCHS", 14.0) as usize, knob("RATE", 0.015));
    for epoch in 0..epochs {
        let mut order: Vec<&Line> = lines.iter().collect();
        order.sort_by_cached_key(|_| rng.u64(..));
        let examples: Vec<_> = (order.into_iter())
            .map(|line| augment::variant(line, &peers[&group(line)], &mut rng))
            .map(|line| (vocabulary.rows(seen(&line, identifier)), line))
            .collect();
        let rate = first_rate * (1.0 - epoch as f32 / epochs as f32);
        std::thread::scope(|scope| {
            for (fold, (network, rng)) in learners.iter_mut().enumerate() {
                let examples = examples.iter().filter(move |(_, line)| line.fold != fold);
                scope.spawn(move || {
                    for (input, line) in examples {
                        network.learn(input, |scores| errors(line, scores), rate, rng);
                    }
                });
            }
        });
    }
    learners.into_iter().map(|(network, _)| network).collect()
}

/// The slope of the cross-entropy at each score.
fn errors(line: &Line, scores: Scores) -> Scores {
    let mut errors = [0.0; OUTPUTS];
    for (head, target) in Head::iter().filter_map(|head| Some((head, line.target(head)?))) {
        let errors = &mut errors[head.outputs()];
        errors.copy_from_slice(&scores[head.outputs()]);
        softmax(errors);
        errors[target] -= 1.0;
    }
    errors
}

fn held_out(line: &Line, prediction: Prediction) -> impl Iterator<Item = HeldOut> {
    Head::iter().filter(|&head| line.target(head).is_some()).flat_map(move |head| {
        head.labels().iter().map(move |&label| HeldOut {
            language: line.language.into(),
            text: format!("{:?} {}", line.context.ask, line.text),
            label,
            holds: line.label(head) == Some(label),
            probability: prediction.label(head, label),
        })
    })
}

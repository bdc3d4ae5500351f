//! Training: a corpus in, weights out. The same corpus always gives the same bytes.

mod augment;
mod calibrate;
mod corpus;
mod patterns;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fastrand::Rng;
use sha2::{Digest, Sha256};
use strum::IntoEnumIterator;

pub use self::corpus::{Corpus, CorpusError};
use self::corpus::{FOLDS, Line, Source};
use super::WeightsError;
use super::features::{Features, features};
use super::heads::{Head, OUTPUTS, softmax};
use super::language::{Identifier, Spoken};
use super::model::{Model, Prediction, Vocabulary};
use super::network::{Network, Scores};
use super::text::tokens;

const SEED: u64 = 1;
const VOCABULARY: usize = 22_000;
const EPOCHS: usize = 15;

/// The first step's rate. It falls evenly to zero.
const RATE: f32 = 0.015;

/// An epoch takes one in this many of the drawn lines.
const STRIDE: usize = 10;

/// An epoch takes each story this many times, since most other lines are short.
const RETELLINGS: usize = 3;

/// The share of words whose spelling is hidden, so that the networks cope with new words.
const WORD_DROPOUT: f32 = 0.15;

/// The share of each target that is spread over all outputs. It keeps scores from running away.
const SMOOTHING: f32 = 0.02;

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
    let identifier = identifier(corpus);
    let vocabulary = vocabulary(corpus, &identifier);
    let networks = networks(corpus, &identifier, &vocabulary);
    let scores: Vec<Scores> = (lines.iter())
        .map(|line| networks[line.fold].scores(&vocabulary.rows(seen(line, &identifier))))
        .collect();
    let calibration = calibrate::fit(lines, &scores);
    let held_out = (lines.iter().zip(scores))
        .flat_map(|(line, scores)| held_out(line, calibration.apply(scores)))
        .collect();
    let identifier = identifier.packed();
    let networks = networks.into_iter().map(Network::packed).collect();
    let model =
        Model { fingerprint: fingerprint(corpus), identifier, vocabulary, networks, calibration };
    Ok(Trained { weights: postcard::to_stdvec(&model)?, held_out })
}

/// Changes with any line, label, word class or feature.
pub(super) fn fingerprint(corpus: &Corpus) -> [u8; 32] {
    let identifier = identifier(corpus);
    let mut digest = Sha256::new();
    for line in corpus.lines.iter().chain(&corpus.drawn) {
        digest.update(&line.text);
    }
    for line in sample(corpus) {
        digest.update(line.targets.map(|target| target as u8));
        digest.update([line.language as u8, line.fold as u8]);
        for (hash, strength) in seen(line, &identifier).into_iter().flat_map(Features::all) {
            digest.update([hash.to_le_bytes(), strength.to_le_bytes()].as_flattened());
        }
    }
    digest.finalize().into()
}

/// Every written line, and few enough drawn ones not to drown them.
fn sample(corpus: &Corpus) -> impl Iterator<Item = &Line> {
    corpus.lines.iter().chain(corpus.drawn.iter().step_by(STRIDE))
}

fn identifier(corpus: &Corpus) -> Identifier {
    Identifier::fit(sample(corpus).map(|line| (line.language, tokens(&line.text))))
}

fn seen(line: &Line, identifier: &Identifier) -> Vec<Features> {
    let tokens = tokens(&line.text);
    features(&tokens, line.context, identifier.guess(&tokens).readable())
}

/// The commonest features.
fn vocabulary(corpus: &Corpus, identifier: &Identifier) -> Vocabulary {
    let mut counts = BTreeMap::<u32, u32>::new();
    for line in sample(corpus).filter(|line| line.language != Spoken::Other) {
        for (hash, strength) in seen(line, identifier).into_iter().flat_map(Features::all) {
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
fn networks(corpus: &Corpus, identifier: &Identifier, vocabulary: &Vocabulary) -> Vec<Network> {
    let group = |line: &Line| (line.fold, line.language as u8, line.context.party as u8);
    let mut peers = BTreeMap::<_, Vec<&Line>>::new();
    let mut background = BTreeMap::<_, Vec<&Line>>::new();
    for line in corpus.lines.iter().chain(&corpus.drawn) {
        peers.entry(group(line)).or_default().push(line);
        if line.source == Source::Background {
            background
                .entry((line.language as u8, line.context.party as u8))
                .or_default()
                .push(line);
        }
    }
    let times = |line: &Line| if line.source == Source::Stories { RETELLINGS } else { 1 };

    let mut rng = Rng::with_seed(SEED);
    let mut learners: Vec<(Network, Rng)> =
        (0..FOLDS).map(|_| (Network::random(vocabulary.len(), &mut rng), rng.fork())).collect();
    for epoch in 0..EPOCHS {
        let drawn = corpus.drawn.iter().skip(epoch % STRIDE).step_by(STRIDE);
        let written = corpus.lines.iter().flat_map(|line| std::iter::repeat_n(line, times(line)));
        let mut order: Vec<&Line> = written.chain(drawn).collect();
        order.sort_by_cached_key(|_| rng.u64(..));
        let example = |line: &Line, rng: &mut Rng| {
            let background = background.get(&(line.language as u8, line.context.party as u8));
            let background = background.map_or(&[][..], Vec::as_slice);
            let line = augment::variant(line, &peers[&group(line)], background, rng);
            let mut seen = seen(&line, identifier);
            if augment::stands_alone(&line) {
                let hidden = seen.iter_mut().filter(|_| rng.f32() < WORD_DROPOUT);
                hidden.for_each(|token| token.spelling.clear());
            }
            (vocabulary.rows(seen), line)
        };
        // A fixed number of parts, each with its own generator, keeps the bytes the same anywhere.
        let mut parts: Vec<Vec<_>> = vec![Vec::new(); FOLDS];
        std::thread::scope(|scope| {
            for (part, lines) in parts.iter_mut().zip(order.chunks(order.len() / FOLDS + 1)) {
                let mut rng = rng.fork();
                scope.spawn(move || part.extend(lines.iter().map(|line| example(line, &mut rng))));
            }
        });
        let examples: Vec<_> = parts.into_iter().flatten().collect();
        let learn = |fold: usize, (network, rng): &mut (Network, Rng)| {
            for (step, (input, line)) in examples.iter().enumerate() {
                let done = (epoch as f32 + step as f32 / examples.len() as f32) / EPOCHS as f32;
                if line.fold != fold {
                    network.learn(input, |scores| errors(line, scores), RATE * (1.0 - done), rng);
                }
            }
        };
        std::thread::scope(|scope| {
            for (fold, learner) in learners.iter_mut().enumerate() {
                scope.spawn(move || learn(fold, learner));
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
        let share = SMOOTHING / errors.len() as f32;
        errors.iter_mut().for_each(|error| *error -= share);
        errors[target] -= 1.0 - SMOOTHING;
    }
    errors
}

fn held_out(line: &Line, prediction: Prediction) -> impl Iterator<Item = HeldOut> {
    Head::iter().filter(|&head| line.target(head).is_some()).flat_map(move |head| {
        head.labels().iter().map(move |&label| HeldOut {
            language: line.language.into(),
            text: line.text.clone(),
            label,
            holds: line.label(head) == Some(label),
            probability: prediction.label(head, label),
        })
    })
}

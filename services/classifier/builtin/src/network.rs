//! A small convolutional network: a vector for each token, filters over every three tokens in a
//! row, each filter's best match in the message, one hidden layer, and the heads' scores.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::heads::OUTPUTS;
use super::matrix::{Matrix, Packed, Rows, add, dot};

const WIDTH: usize = 24;
const WINDOW: usize = 3;
const FILTERS: usize = 128;
const HIDDEN: usize = 64;

/// For each token, its features' rows in the vocabulary and their strengths.
pub(super) type Input = [Vec<(usize, f32)>];

type Vector = [f32; WIDTH];

pub(super) type Scores = [f32; OUTPUTS];

#[derive(Serialize, Deserialize)]
pub(super) struct Network<Embeddings = Matrix<WIDTH>> {
    embeddings: Embeddings,
    filters: Matrix<{ WINDOW * WIDTH }>,
    /// The last row of this and of `outputs` is the bias.
    hidden: Matrix<HIDDEN>,
    outputs: Matrix<OUTPUTS>,
    /// Each embedding's squared slopes so far (AdaGrad): a rare feature takes longer steps.
    #[serde(skip)]
    travelled: Vec<f32>,
}

/// What a message makes of each layer.
struct Pass {
    /// Where each filter matched best.
    places: [usize; FILTERS],
    matches: [f32; FILTERS + 1],
    hidden: [f32; HIDDEN + 1],
    scores: Scores,
}

/// The shares of filters and of features that each training step leaves out.
const DROPOUT: f32 = 0.1;
const FEATURE_DROPOUT: f32 = 0.05;

/// How much faster than the layers the embeddings learn.
const EMBEDDING_RATE: f32 = 10.0;

impl Network {
    pub(super) fn random(vocabulary: usize, rng: &mut Rng) -> Network {
        Network {
            embeddings: random(vocabulary, 0.02, rng),
            filters: random(FILTERS, 0.2, rng),
            hidden: random(FILTERS + 1, 0.2, rng),
            outputs: random(HIDDEN + 1, 0.2, rng),
            travelled: vec![0.1; vocabulary],
        }
    }

    pub(super) fn packed(self) -> Network<Packed> {
        let Network { embeddings, filters, hidden, outputs, .. } = self;
        Network { embeddings: embeddings.into(), filters, hidden, outputs, travelled: Vec::new() }
    }

    /// One step of gradient descent, with dropout. `errors` gives the loss's slope at each score.
    pub(super) fn learn(
        &mut self,
        input: &Input,
        errors: impl Fn(Scores) -> Scores,
        rate: f32,
        rng: &mut Rng,
    ) {
        let mut keep = |dropout: f32| if rng.f32() < dropout { 0.0 } else { 1.0 / (1.0 - dropout) };
        let mut input = input.to_vec();
        input.iter_mut().flatten().for_each(|(_, strength)| *strength *= keep(FEATURE_DROPOUT));
        let kept = std::array::from_fn(|_| keep(DROPOUT));
        let tokens = self.embed(&input);
        let slopes = self.descend(&tokens, kept, &errors, rate);
        let rate = rate * EMBEDDING_RATE;
        for (features, slope) in input.iter().zip(&slopes[1..]) {
            let square = dot(slope, slope);

            for &(row, strength) in features {
                self.travelled[row] += square;
                add(
                    &mut self.embeddings.0[row],
                    slope,
                    -rate * strength / self.travelled[row].sqrt(),
                );
            }
        }
    }

    /// Moves the layers above the tokens, and returns the slopes at the tokens.
    fn descend(
        &mut self,
        tokens: &[Vector],
        kept: [f32; FILTERS],
        errors: impl Fn(Scores) -> Scores,
        rate: f32,
    ) -> Vec<Vector> {
        let pass = self.pass(tokens, kept);
        let at_hidden = descend(&mut self.outputs, &pass.hidden, &errors(pass.scores), rate);
        let at_matches: [f32; FILTERS] = descend(&mut self.hidden, &pass.matches, &at_hidden, rate);
        let mut at_tokens = vec![[0.0; WIDTH]; tokens.len()];
        for (index, filter) in self.filters.0.iter_mut().enumerate() {
            let (slope, place) = (at_matches[index] * kept[index], pass.places[index]);
            if slope != 0.0 {
                add(at_tokens[place..place + WINDOW].as_flattened_mut(), filter, slope);
                add(filter, tokens[place..place + WINDOW].as_flattened(), -rate * slope);
            }
        }
        at_tokens
    }
}

impl<Embeddings: Rows<WIDTH>> Network<Embeddings> {
    pub(super) fn scores(&self, input: &Input) -> Scores {
        self.pass(&self.embed(input), [1.0; FILTERS]).scores
    }

    /// A vector for each token, with a blank at each end.
    fn embed(&self, input: &Input) -> Vec<Vector> {
        let mut tokens = vec![[0.0; WIDTH]; input.len() + 2];
        for (token, features) in tokens[1..].iter_mut().zip(input) {
            for &(row, strength) in features {
                add(token, &self.embeddings.row(row), strength);
            }
        }
        tokens
    }

    fn pass(&self, tokens: &[Vector], kept: [f32; FILTERS]) -> Pass {
        let (mut places, mut matches) = ([0; FILTERS], [0.0; FILTERS + 1]);
        for (index, filter) in
            self.filters.0.iter().enumerate().filter(|(index, _)| kept[*index] > 0.0)
        {
            for (place, window) in tokens.array_windows::<WINDOW>().enumerate() {
                let strength = dot(filter, window.as_flattened()) * kept[index];
                if strength > matches[index] {
                    (places[index], matches[index]) = (place, strength);
                }
            }
        }
        matches[FILTERS] = 1.0;
        let mut hidden = [1.0; HIDDEN + 1];
        hidden[..HIDDEN].copy_from_slice(&self.hidden.apply(&matches).map(|sum| sum.max(0.0)));
        Pass { scores: self.outputs.apply(&hidden), places, matches, hidden }
    }
}

/// Moves a layer against `slopes`, and returns the slopes at its rectified inputs.
fn descend<const IN: usize, const OUT: usize>(
    layer: &mut Matrix<OUT>,
    inputs: &[f32],
    slopes: &[f32; OUT],
    rate: f32,
) -> [f32; IN] {
    let mut below = [0.0; IN];
    for (index, (row, &input)) in layer.0.iter_mut().zip(inputs).enumerate() {
        if input == 0.0 {
            continue;
        }
        if let Some(below) = below.get_mut(index) {
            *below = dot(row, slopes);
        }
        add(row, slopes, -rate * input);
    }
    below
}

fn random<const N: usize>(rows: usize, spread: f32, rng: &mut Rng) -> Matrix<N> {
    Matrix((0..rows).map(|_| std::array::from_fn(|_| (2.0 * rng.f32() - 1.0) * spread)).collect())
}

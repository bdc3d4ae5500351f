//! Rows of weights, stored at one byte a weight.

use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Packed", into = "Packed")]
pub(super) struct Matrix<const N: usize>(pub Vec<[f32; N]>);

/// A matrix as it is stored, in a quarter of the memory. A large one stays so once it is trained,
/// since a message needs few of its rows.
#[derive(Serialize, Deserialize)]
pub(super) struct Packed {
    step: f32,
    steps: Vec<i8>,
}

/// A matrix in either form.
pub(super) trait Rows<const N: usize> {
    fn row(&self, index: usize) -> [f32; N];
}

impl<const N: usize> Rows<N> for Matrix<N> {
    fn row(&self, index: usize) -> [f32; N] {
        self.0[index]
    }
}

impl<const N: usize> Rows<N> for Packed {
    fn row(&self, index: usize) -> [f32; N] {
        self.steps.as_chunks::<N>().0[index].map(|steps| f32::from(steps) * self.step)
    }
}

impl<const N: usize> Matrix<N> {
    /// The sum of the rows, each times its input.
    pub(super) fn apply(&self, inputs: &[f32]) -> [f32; N] {
        let mut sum = [0.0; N];
        for (row, &input) in self.0.iter().zip(inputs) {
            add(&mut sum, row, input);
        }
        sum
    }
}

/// `sum += row * factor`
#[inline(always)]
pub(super) fn add(sum: &mut [f32], row: &[f32], factor: f32) {
    sum.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight * factor);
}

/// Sums in lanes, which the compiler can vectorise without changing the result.
#[inline(always)]
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut lanes = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    for ((lane, a), b) in lanes.iter_mut().zip(a_rest).zip(b_rest) {
        *lane += a * b;
    }
    let [a, b, c, d, e, f, g, h] = lanes;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

impl<const N: usize> From<Matrix<N>> for Packed {
    fn from(matrix: Matrix<N>) -> Packed {
        let weights = matrix.0.as_flattened();
        let step = weights.iter().map(|weight| weight.abs()).fold(f32::EPSILON, f32::max) / 127.0;
        Packed { step, steps: weights.iter().map(|weight| (weight / step).round() as i8).collect() }
    }
}

impl<const N: usize> From<Packed> for Matrix<N> {
    fn from(packed: Packed) -> Matrix<N> {
        Matrix((0..packed.steps.len() / N).map(|index| packed.row(index)).collect())
    }
}

//! `Dense` of `separable.py`: a clipped and rounded input, then a 1x1 convolution.

use crate::pairs::Pairs;
use crate::tensor::{LANES, Tensor, Vector, clip, through_clip};

const INPUT_STEPS: f32 = 32.0;
const INPUT_TOP: f32 = 127.0 / INPUT_STEPS;

/// The rows and the vectors of sums that stay in registers.
const ROWS: usize = if cfg!(target_feature = "avx512f") { 8 } else { 4 };
const VECTORS: usize = if cfg!(target_feature = "avx512f") { 2 } else { 1 };
type Tile = [[Vector; VECTORS]; ROWS];

#[inline(always)]
fn activate(x: Vector) -> Vector {
    (clip(x, INPUT_TOP) * INPUT_STEPS).round_ties_even() * (1.0 / INPUT_STEPS)
}

/// Room for two operands.
pub type Scratch = [Vec<Pairs>; 2];

/// Pairs each channel with the one a vector further on, for a sum over channels.
#[inline(always)]
fn pair_channels(x: &Tensor, change: impl Fn(Vector) -> Vector, out: &mut Vec<Pairs>) {
    out.clear();
    for both in x.data.chunks_exact(2 * x.rows) {
        let (first, second) = both.split_at(x.rows);
        out.extend(first.iter().zip(second).map(|(&a, &b)| Pairs::new(change(a), change(b))));
    }
}

/// Pairs each row with the next, for a sum over rows.
#[inline(always)]
fn pair_rows(x: &Tensor, change: impl Fn(Vector) -> Vector, out: &mut Vec<Pairs>) {
    out.clear();
    out.extend(x.data.as_chunks().0.iter().map(|&[a, b]| Pairs::new(change(a), change(b))));
}

/// A matrix laid out to multiply rows whose channels are paired.
struct Matrix {
    /// For each tile's vectors of outputs, for each pair of vectors of inputs.
    parts: Vec<[[Pairs; VECTORS]; LANES]>,
    depth: usize,
}

impl Matrix {
    /// Both counts are of vectors. `weight` takes an input and an output channel.
    fn new(inputs: usize, outputs: usize, weight: impl Fn(usize, usize) -> f32) -> Matrix {
        use std::array::from_fn;
        let depth = inputs / 2;
        let part = |n: usize| {
            from_fn(|lane| {
                from_fn(|vector| {
                    let (from, to) = (n % depth * 2 * LANES + lane, n / depth * VECTORS + vector);
                    let row = |from| Vector::from_array(from_fn(|k| weight(from, to * LANES + k)));
                    Pairs::new(row(from), row(from + LANES))
                })
            })
        };
        Matrix { parts: (0..outputs / VECTORS * depth).map(part).collect(), depth }
    }

    /// Gives `emit` each vector of the product, after its index among the vectors and its place in
    /// a tensor.
    #[inline(always)]
    fn multiply(&self, left: &[Pairs], mut emit: impl FnMut(usize, usize, Vector)) {
        let rows = left.len() / self.depth;
        for (tile, parts) in self.parts.chunks_exact(self.depth).enumerate() {
            for first in (0..rows).step_by(ROWS) {
                let mut sums = Tile::default();
                for (pair, part) in parts.iter().enumerate() {
                    let left = &left[pair * rows + first..][..ROWS];
                    for (lane, weights) in part.iter().enumerate() {
                        for (sums, left) in sums.iter_mut().zip(left) {
                            for (sum, weights) in sums.iter_mut().zip(weights) {
                                *sum = left.dot(lane, weights, *sum);
                            }
                        }
                    }
                }
                for n in 0..VECTORS {
                    let vector = tile * VECTORS + n;
                    for (row, sums) in sums.iter().enumerate() {
                        emit(vector, vector * rows + first + row, sums[n]);
                    }
                }
            }
        }
    }
}

pub struct Dense {
    inputs: usize,
    outputs: usize,
    matrix: Matrix,
    transposed: Matrix,
    bias: Vec<Vector>,
    /// A row for each output.
    weight_gradient: Tensor,
    bias_gradient: Tensor,
}

impl Dense {
    /// Takes its weights, which are already rounded, and then its biases from `numbers`.
    pub fn read(numbers: &mut &[f32], inputs: usize, outputs: usize) -> Dense {
        let (weight, bias) =
            (Tensor::read(numbers, outputs, inputs), Tensor::read(numbers, 1, outputs));
        let at = |from, to| if to < outputs { weight.at(to, from) } else { 0.0 };
        Dense {
            inputs,
            outputs,
            matrix: Matrix::new(weight.vectors(), bias.vectors(), at),
            transposed: Matrix::new(bias.vectors(), weight.vectors(), |to, from| at(from, to)),
            bias: (0..bias.vectors()).map(|vector| bias.vector(vector)[0]).collect(),
            weight_gradient: Tensor::zeros(bias.vectors() * LANES, inputs),
            bias_gradient: Tensor::zeros(1, outputs),
        }
    }

    pub fn write_gradient(&self, numbers: &mut &mut [f32]) {
        self.weight_gradient.write(numbers, self.outputs, self.inputs);
        self.bias_gradient.write(numbers, 1, self.outputs);
    }

    /// Gives `emit` each vector of the output, after its place in a tensor.
    #[inline(always)]
    pub fn forward(&self, x: &Tensor, scratch: &mut Scratch, mut emit: impl FnMut(usize, Vector)) {
        pair_channels(x, activate, &mut scratch[0]);
        self.matrix
            .multiply(&scratch[0], |vector, place, sum| emit(place, sum + self.bias[vector]));
    }

    /// Adds to the gradients of the weights, given that of the output.
    pub fn learn(&mut self, x: &Tensor, gradient: &Tensor, [left, right]: &mut Scratch) {
        for vector in 0..gradient.vectors() {
            let fours = gradient.vector(vector).as_chunks().0.iter();
            let sum = fours.fold(Vector::ZERO, |sum, &[a, b, c, d]| sum + ((a + b) + (c + d)));
            self.bias_gradient.vector_mut(vector)[0] += sum;
        }
        pair_rows(gradient, |g| g, left);
        pair_rows(x, activate, right);
        let (half, total) = (x.rows / 2, &mut self.weight_gradient);
        for (tile, right) in right.chunks_exact(VECTORS * half).enumerate() {
            let right: [&[Pairs]; VECTORS] = std::array::from_fn(|n| &right[n * half..][..half]);
            for first in (0..total.rows).step_by(ROWS) {
                let (mut sums, left) = (Tile::default(), &left[first / LANES * half..][..half]);
                let lane = first % LANES / ROWS * ROWS;
                for pair in 0..half {
                    for (row, sums) in sums.iter_mut().enumerate() {
                        for (sum, right) in sums.iter_mut().zip(right) {
                            *sum = left[pair].dot(lane + row, &right[pair], *sum);
                        }
                    }
                }
                for n in 0..VECTORS {
                    let totals = &mut total.vector_mut(tile * VECTORS + n)[first..][..ROWS];
                    totals.iter_mut().zip(&sums).for_each(|(total, sums)| *total += sums[n]);
                }
            }
        }
    }

    /// Learns, and gives `emit` each vector of the input's gradient, after its place in a tensor.
    #[inline(always)]
    pub fn backward(
        &mut self,
        x: &Tensor,
        gradient: &Tensor,
        scratch: &mut Scratch,
        mut emit: impl FnMut(usize, Vector),
    ) {
        self.learn(x, gradient, scratch);
        pair_channels(gradient, |g| g, &mut scratch[0]);
        self.transposed.multiply(&scratch[0], |_, place, sum| {
            emit(place, through_clip(sum, x.data[place], INPUT_TOP));
        });
    }
}

//! A separable network's weights, read from its ONNX file and laid out for the kernels.
//!
//! `models/trainer/hnefi_trainer/separable.py` defines the network. Its int8 export is signed with
//! the SHA-256 of its graph, so a graph that has been edited or damaged is not taken for it, and
//! the weights can be found by name.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use prost::Message;
use sha2::{Digest, Sha256};

use super::lanes::{Aligned, LANES, Matrix, Sums, Words, ZEROS, sum_place};
use crate::net::{Model, Precision, onnx};

/// The metadata key that holds [`DESIGN`], a space and the graph's checksum.
const SIGNATURE: &str = "kernels";
const DESIGN: &str = "separable-1";

// A number is stored times two to one of these powers.
/// A dense layer's input.
pub const INPUT_BITS: i32 = 5;
/// A dense layer's sums, and a block's hidden channels, which so reach 8.
pub const SUM_BITS: i32 = INPUT_BITS + 7;
/// The residual stream, to 64.
pub const STREAM_BITS: i32 = 9;
/// A depthwise convolution's sums and the vectors of moves, to 64.
pub const MIXED_BITS: i32 = 9;

/// The shifts that make a dense layer's input of the stream, and of twice the depthwise sums.
pub const STREAM_SHIFT: i32 = STREAM_BITS - INPUT_BITS;
pub const MIXED_SHIFT: i32 = MIXED_BITS - INPUT_BITS - 1;

pub const MAX_CHANNELS: usize = 512;
pub const MOVE_CHANNELS: usize = 8;
pub const VALUE_CHANNELS: usize = 64;

/// A 1x1 convolution. Its inputs and outputs are padded to whole vectors.
pub struct Dense {
    /// For each vector of outputs, for each of inputs.
    pub weights: Vec<Matrix>,
    pub biases: Vec<Sums>,
}

/// One vector of channels of a depthwise 3x3 convolution.
pub struct Window {
    pub taps: [Words; 9],
    pub bias: Words,
}

pub struct Block {
    pub expand: Dense,
    pub windows: Vec<Window>,
    /// Of the means of each rank, and of each file.
    pub lines: [Dense; 2],
    pub project: Dense,
}

/// The small layers that read a whole position, which stay in floats.
pub struct Summary {
    /// For each of the means and then the maxima, and last the biases.
    pub hidden: Vec<[f32; VALUE_CHANNELS]>,
    /// Win, draw, loss and moves left: for each hidden channel, and last the biases.
    pub outputs: Vec<[f32; 4]>,
}

pub struct Weights {
    pub size: usize,
    /// For each vector of channels, for each eight planes: what each byte of them adds.
    pub stem: Vec<Vec<[Words; 256]>>,
    pub blocks: Vec<Block>,
    pub policy: Dense,
    pub value: Dense,
    pub summary: Summary,
}

#[derive(Message)]
struct Signed {
    #[prost(bytes = "vec", tag = "7")]
    graph: Vec<u8>,
    #[prost(message, repeated, tag = "14")]
    metadata: Vec<onnx::Entry>,
}

struct Tensors(HashMap<String, onnx::Initializer>);

impl Tensors {
    /// The length of a tensor's first axis.
    fn outputs(&self, name: &str) -> Result<usize> {
        let first = self.0.get(name).and_then(|tensor| tensor.dimensions.first());
        let count = first.and_then(|&count| usize::try_from(count).ok());
        let count = count.filter(|count| (1..=MAX_CHANNELS).contains(count));
        count.with_context(|| format!("{name} does not have 1 to {MAX_CHANNELS} channels"))
    }

    fn data<const N: usize>(&self, name: &str, kind: i32, count: usize) -> Result<&[[u8; N]]> {
        let fits = |t: &&onnx::Initializer| t.data_type == kind && t.data.len() == N * count;
        let tensor = self.0.get(name).filter(fits);
        Ok(tensor.with_context(|| format!("{name} is missing or misshapen"))?.data.as_chunks().0)
    }

    fn floats(&self, name: &str, count: usize) -> Result<Vec<f32>> {
        Ok(self.data(name, onnx::FLOAT, count)?.iter().map(|&x| f32::from_le_bytes(x)).collect())
    }

    /// `shift` is the one by which its sums will be narrowed.
    fn dense(&self, name: &str, inputs: usize, outputs: usize, shift: i32) -> Result<Dense> {
        let numbers = self.data::<1>(&format!("{name}.weight"), onnx::INT8, inputs * outputs)?;
        let (width, height) = (inputs.div_ceil(LANES), outputs.div_ceil(LANES));
        let mut weights = vec![[Aligned([[0; 4]; LANES]); LANES / 4]; width * height];
        let mut biases = vec![Aligned([0; LANES]); height];
        for (to, bias) in self.floats(&format!("{name}.bias"), outputs)?.into_iter().enumerate() {
            let (vector, lane) = (to / LANES, sum_place(to % LANES));
            biases[vector].0[lane] = fixed(bias + rounding(SUM_BITS, shift), SUM_BITS, 1 << 20)?;
            for (from, &[weight]) in numbers[to * inputs..][..inputs].iter().enumerate() {
                ensure!(weight as i8 != i8::MIN, "{name} has a weight of -128");
                let quads = &mut weights[vector * width + from / LANES][from % LANES / 4];
                quads.0[lane][from % 4] = weight as i8;
            }
        }
        Ok(Dense { weights: weights.into_iter().map(Matrix::new).collect(), biases })
    }

    fn stem(&self, planes: usize, channels: usize) -> Result<Vec<Vec<[Words; 256]>>> {
        let weights = self.floats("stem.weight", channels * planes)?;
        let mut stem = vec![vec![[ZEROS; 256]; planes.div_ceil(8)]; channels.div_ceil(LANES)];
        let biases = self.floats("stem.bias", channels)?;
        for (channel, (weights, bias)) in weights.chunks(planes).zip(biases).enumerate() {
            let mut bias = bias + rounding(STREAM_BITS, STREAM_SHIFT);
            for (table, weights) in stem[channel / LANES].iter_mut().zip(weights.chunks(8)) {
                for (byte, entry) in table.iter_mut().enumerate() {
                    let set = weights.iter().enumerate().filter(|(bit, _)| byte >> bit & 1 == 1);
                    let sum = set.fold(bias, |sum, (_, weight)| sum + weight);
                    entry.0[channel % LANES] = word(sum, STREAM_BITS)?;
                }
                bias = 0.0;
            }
        }
        Ok(stem)
    }

    fn block(&self, name: &str, channels: usize) -> Result<Block> {
        let inner = self.outputs(&format!("{name}.window.weight"))?;
        let taps = self.floats(&format!("{name}.window.weight"), 9 * inner)?;
        let biases = self.floats(&format!("{name}.window.bias"), inner)?;
        let blank = |_| Window { taps: [ZEROS; 9], bias: ZEROS };
        let mut windows: Vec<Window> = (0..inner.div_ceil(LANES)).map(blank).collect();
        for (channel, (taps, bias)) in taps.chunks(9).zip(biases).enumerate() {
            let (window, lane) = (&mut windows[channel / LANES], channel % LANES);
            window.bias.0[lane] = word(bias + rounding(MIXED_BITS, MIXED_SHIFT), MIXED_BITS)?;
            for (words, &tap) in window.taps.iter_mut().zip(taps) {
                words.0[lane] = word(tap, 15 + MIXED_BITS - SUM_BITS)?;
            }
        }
        let dense = |part, inputs, outputs, bits| {
            self.dense(&format!("{name}.{part}"), inputs, outputs, SUM_BITS - bits)
        };
        Ok(Block {
            expand: dense("expand", channels, inner, SUM_BITS)?,
            windows,
            lines: [
                dense("ranks", inner, inner, MIXED_BITS)?,
                dense("files", inner, inner, MIXED_BITS)?,
            ],
            project: dense("project", inner, channels, STREAM_BITS)?,
        })
    }

    /// A linear layer's weights for each input in turn, and then its biases.
    fn linear<const N: usize>(&self, name: &str, inputs: usize) -> Result<Vec<[f32; N]>> {
        let mut numbers = self.floats(&format!("{name}.weight"), inputs * N)?;
        numbers.extend(self.floats(&format!("{name}.bias"), N)?);
        Ok(numbers.as_chunks().0.to_vec())
    }
}

/// What a later shift will lose on average. With it in a bias, that shift rounds.
fn rounding(bits: i32, shift: i32) -> f32 {
    ((1 << shift) - 1) as f32 / (2 << bits) as f32
}

fn fixed(number: f32, bits: i32, limit: i32) -> Result<i32> {
    let scaled = (number * (1 << bits) as f32).round();
    ensure!(scaled.abs() <= limit as f32, "the weight {number} is too large for integers");
    Ok(scaled as i32)
}

fn word(number: f32, bits: i32) -> Result<i16> {
    Ok(fixed(number, bits, i16::MAX.into())? as i16)
}

impl Weights {
    /// Fails, and says why, unless the kernels know the graph.
    pub fn read(model: &Model) -> Result<Weights> {
        ensure!(model.precision == Precision::Int8, "it is not an int8 file");
        let Signed { graph, metadata } = Signed::decode(&*model.bytes)?;
        let entry = metadata.iter().find(|entry| entry.key == SIGNATURE);
        let sum = entry.and_then(|entry| entry.value.strip_prefix(DESIGN)?.strip_prefix(' '));
        let sum = sum.context("it is of another design")?;
        ensure!(sum == hex::encode(Sha256::digest(&graph)), "its graph is damaged or edited");
        ensure!(model.planes.ply_plane().is_none(), "it has the ply plane");
        let tensors = onnx::Graph::decode(&*graph)?.initializers.into_iter();
        let tensors = Tensors(tensors.map(|tensor| (tensor.name.clone(), tensor)).collect());

        let channels = tensors.outputs("stem.weight")?;
        let names = (0..).map(|number| format!("tower.{number}"));
        let names =
            names.take_while(|name| tensors.0.contains_key(&format!("{name}.window.weight")));
        Ok(Weights {
            size: model.size,
            stem: tensors.stem(model.planes.count(), channels)?,
            blocks: names.map(|name| tensors.block(&name, channels)).collect::<Result<_>>()?,
            policy: tensors.dense("policy", channels, 2 * LANES, SUM_BITS - MIXED_BITS)?,
            value: tensors.dense("value_squares", channels, VALUE_CHANNELS, 0)?,
            summary: Summary {
                hidden: tensors.linear("value_hidden", 2 * VALUE_CHANNELS)?,
                outputs: tensors.linear("value_outputs", VALUE_CHANNELS)?,
            },
        })
    }
}

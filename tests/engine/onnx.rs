//! Writes untrained networks, sound and unsound. Field numbers are those of `onnx.proto`.

use std::path::{Path, PathBuf};

use prost::encoding::{WireType, encode_key, encode_varint};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const FLOAT: u64 = 1;
const FLOAT16: u64 = 10;

fn number(tag: u32, value: u64) -> Vec<u8> {
    let mut field = Vec::new();
    encode_key(tag, WireType::Varint, &mut field);
    encode_varint(value, &mut field);
    field
}

fn bytes(tag: u32, value: impl AsRef<[u8]>) -> Vec<u8> {
    let mut field = Vec::new();
    encode_key(tag, WireType::LengthDelimited, &mut field);
    encode_varint(value.as_ref().len() as u64, &mut field);
    [&field, value.as_ref()].concat()
}

fn message(tag: u32, fields: &[Vec<u8>]) -> Vec<u8> {
    bytes(tag, fields.concat())
}

fn int_attribute(name: &str, value: u64) -> Vec<u8> {
    message(5, &[bytes(1, name), number(3, value), number(20, 2)])
}

fn ints_attribute(name: &str, values: &[u64]) -> Vec<u8> {
    message(
        5,
        &[bytes(1, name), values.iter().flat_map(|&v| number(8, v)).collect(), number(20, 7)],
    )
}

/// An fp16 tower with squeeze-excitation, a pooled value head, and float32 at its edges.
#[derive(Clone, Copy)]
pub struct Design {
    pub size: u64,
    pub planes: u64,
    pub plane_names: Option<&'static str>,
    pub blocks: usize,
    pub channels: u64,
    /// `None` for any size.
    pub batch: Option<u64>,
    pub policy_channels: u64,
    /// The policy, then heads of one number each.
    pub outputs: usize,
    pub has_nan: bool,
}

pub const SMALL: Design = Design {
    size: 11,
    planes: 24,
    plane_names: Some("base,last2,rep_dst,king12,ply,cap,mob"),
    blocks: 1,
    channels: 8,
    batch: None,
    policy_channels: 40,
    outputs: 3,
    has_nan: false,
};

struct Graph {
    fields: Vec<Vec<u8>>,
    rng: Xoshiro256PlusPlus,
}

impl Graph {
    fn node(&mut self, op: &str, inputs: &[&str], attributes: &[Vec<u8>]) -> String {
        let name = format!("t{}", self.fields.len());
        let inputs = inputs.iter().flat_map(|input| bytes(1, input)).collect();
        self.fields.push(message(1, &[inputs, bytes(2, &name), bytes(4, op), attributes.concat()]));
        name
    }

    fn conv(&mut self, input: &str, [from, to, kernel]: [u64; 3], gain: f32) -> String {
        let (name, count) = (format!("w{}", self.fields.len()), from * kernel * kernel);
        let weight = |_| {
            half::f16::from_f32(gain * self.rng.random_range(-1.0..1.0) / (count as f32).sqrt())
        };
        let data: Vec<u8> = (0..count * to).map(weight).flat_map(half::f16::to_le_bytes).collect();
        let dimensions =
            [to, from, kernel, kernel].iter().flat_map(|&size| number(1, size)).collect();
        self.fields
            .push(message(5, &[dimensions, number(2, FLOAT16), bytes(8, &name), bytes(9, data)]));
        let shape = [
            ints_attribute("pads", &[kernel / 2; 4]),
            ints_attribute("kernel_shape", &[kernel; 2]),
        ];
        self.node("Conv", &[input, &name], &shape)
    }

    fn declare(&mut self, tag: u32, name: &str, batch: Option<u64>, sizes: &[u64]) {
        let first = message(1, &[batch.map_or(bytes(2, "n"), |size| number(1, size))]);
        let rest = sizes.iter().flat_map(|&size| message(1, &[number(1, size)])).collect();
        let tensor = message(1, &[number(1, FLOAT), message(2, &[first, rest])]);
        self.fields.push(message(tag, &[bytes(1, name), message(2, &[tensor])]));
    }

    fn output(&mut self, tensor: &str, batch: Option<u64>, width: u64) {
        let flat = self.node("Flatten", &[tensor], &[]);
        let name = self.node("Cast", &[&flat], &[int_attribute("to", FLOAT)]);
        self.declare(12, &name, batch, &[width]);
    }
}

impl Design {
    pub fn write(&self, folder: &Path, name: &str) -> PathBuf {
        let Design { size, planes, channels: width, batch, .. } = *self;
        let mut graph =
            Graph { fields: vec![bytes(2, "tower")], rng: Xoshiro256PlusPlus::seed_from_u64(1) };
        graph.declare(11, "board", batch, &[planes, size, size]);
        let input = graph.node("Cast", &["board"], &[int_attribute("to", FLOAT16)]);
        let mut trunk = graph.conv(&input, [planes, width, 3], 3.0);
        for _ in 0..self.blocks {
            let first = graph.conv(&trunk, [width, width, 3], 1.5);
            let first = graph.node("Relu", &[&first], &[]);
            let second = graph.conv(&first, [width, width, 3], 1.5);
            let pooled = graph.node("GlobalAveragePool", &[&second], &[]);
            let gate = graph.conv(&pooled, [width, width, 1], 1.0);
            let gate = graph.node("Sigmoid", &[&gate], &[]);
            let scaled = graph.node("Mul", &[&second, &gate], &[]);
            let sum = graph.node("Add", &[&trunk, &scaled], &[]);
            trunk = graph.node("Relu", &[&sum], &[]);
        }
        let policy = graph.conv(&trunk, [width, self.policy_channels, 1], 2.0);
        let policy = graph.node("Transpose", &[&policy], &[ints_attribute("perm", &[0, 2, 3, 1])]);
        graph.output(&policy, batch, self.policy_channels * size * size);
        let pooled = graph.node("GlobalAveragePool", &[&trunk], &[]);
        for place in 1..self.outputs {
            let head =
                graph.conv(&pooled, [width, 1, 1], if self.has_nan { f32::INFINITY } else { 1.0 });
            let head =
                graph.node(if place == 1 && !self.has_nan { "Tanh" } else { "Abs" }, &[&head], &[]);
            graph.output(&head, batch, 1);
        }
        let metadata =
            self.plane_names.map(|names| message(14, &[bytes(1, "planes"), bytes(2, names)]));
        let file = [
            number(1, 8),
            message(7, &graph.fields),
            message(8, &[number(2, 17)]),
            metadata.unwrap_or_default(),
        ];
        let path = folder.join(name);
        std::fs::write(&path, file.concat()).unwrap();
        path
    }
}

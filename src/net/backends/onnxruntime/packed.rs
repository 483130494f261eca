//! Puts a few nodes round a network's graph, so that it takes and gives a device's [`Rows`].
//!
//! They are of the oldest operators, so they suit a file of any operator set.

use anyhow::{Context, Result};
use prost::Message;

use crate::net::Model;
use crate::net::device::Rows;
use crate::net::onnx::{self, Attribute, Initializer, Node, ValueInfo};
use crate::net::planes::{PLY_SCALE, policy_size};

pub const INPUT: &str = "hnefi/rows";
pub const OUTPUT: &str = "hnefi/answers";
/// The first version of the format in which weights need not be listed among the inputs.
const IR_VERSION: i64 = 4;

/// A model whose parts we pass on unread. Its declared shapes are dropped.
#[derive(Message)]
struct File {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(message, optional, tag = "7")]
    graph: Option<Graph>,
    #[prost(bytes = "vec", repeated, tag = "8")]
    operator_sets: Vec<Vec<u8>>,
    #[prost(bytes = "vec", repeated, tag = "25")]
    functions: Vec<Vec<u8>>,
}

#[derive(Message)]
struct Graph {
    #[prost(bytes = "vec", repeated, tag = "1")]
    nodes: Vec<Vec<u8>>,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(bytes = "vec", repeated, tag = "5")]
    initializers: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = "11")]
    inputs: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    outputs: Vec<ValueInfo>,
    #[prost(bytes = "vec", repeated, tag = "15")]
    sparse_initializers: Vec<Vec<u8>>,
}

impl Graph {
    fn constant<const N: usize>(
        &mut self,
        data_type: i32,
        shape: &[usize],
        numbers: impl IntoIterator<Item = [u8; N]>,
    ) -> String {
        let name = format!("hnefi/c{}", self.initializers.len());
        let constant = Initializer {
            dimensions: shape.iter().map(|&size| size as i64).collect(),
            data_type,
            name: name.clone(),
            data: numbers.into_iter().flatten().collect(),
        };
        self.initializers.push(constant.encode_to_vec());
        name
    }

    fn integers(&mut self, shape: &[usize], numbers: impl IntoIterator<Item = usize>) -> String {
        self.constant(onnx::INT32, shape, numbers.into_iter().map(|n| (n as i32).to_le_bytes()))
    }

    fn floats(&mut self, shape: &[usize], numbers: impl IntoIterator<Item = f32>) -> String {
        self.constant(onnx::FLOAT, shape, numbers.into_iter().map(f32::to_le_bytes))
    }

    fn node_as(&mut self, out: &str, kind: &str, inputs: &[&str], setting: Option<(&str, i64)>) {
        let node = Node {
            inputs: inputs.iter().map(|&name| name.into()).collect(),
            outputs: vec![out.into()],
            kind: kind.into(),
            attributes: setting.map(Attribute::new).into_iter().collect(),
        };
        self.nodes.push(node.encode_to_vec());
    }

    fn node(&mut self, kind: &str, inputs: &[&str], setting: Option<(&str, i64)>) -> String {
        let out = format!("hnefi/n{}", self.nodes.len());
        self.node_as(&out, kind, inputs, setting);
        out
    }

    fn reshape(&mut self, x: &str, shape: &[usize]) -> String {
        let sizes = shape.iter().map(|&size| (size as i64).to_le_bytes());
        let shape = self.constant(onnx::INT64, &[shape.len()], sizes);
        self.node("Reshape", &[x, &shape], None)
    }

    /// Replaces an axis by its places from `start` on, as many as fill `shape`.
    fn part(&mut self, x: &str, axis: i64, start: usize, shape: &[usize]) -> String {
        let places = self.integers(shape, (start..).take(shape.iter().product()));
        self.node("Gather", &[x, &places], Some(("axis", axis)))
    }
}

/// The model for batches of just one size.
pub fn wrap(model: &Model, rows: Rows, batch: usize) -> Result<Vec<u8>> {
    let mut file = File::decode(&*model.bytes)?;
    file.ir_version = file.ir_version.max(IR_VERSION);
    let g = file.graph.as_mut().context("it has no graph")?;
    let own_nodes = std::mem::take(&mut g.nodes);
    let (planes, size) = (model.planes.count(), model.size);

    let bytes = g.node("Cast", &[INPUT], Some(("to", onnx::INT32.into())));
    let [low, high] = [0, rows.moves + 1]
        .map(|start| g.part(&bytes, 1, rows.plane_bytes + start, &[rows.moves + 1]));
    let base = g.integers(&[], [256]);
    let high = g.node("Mul", &[&high, &base], None);
    let numbers = g.node("Add", &[&low, &high], None);

    let bits = g.floats(&[256, 8], (0..256 * 8).map(|n| ((n / 8) >> (n % 8) & 1) as f32));
    let packed = g.part(&bytes, 1, 0, &[rows.plane_bytes]);
    let spread = g.node("Gather", &[&bits, &packed], None);
    let spread = g.reshape(&spread, &[batch, planes, 8 * rows.plane_bytes / planes]);
    let mut input = g.part(&spread, 2, 0, &[size, size]);
    if let Some(place) = model.planes.ply_plane() {
        let ply = g.part(&numbers, 1, rows.moves, &[1, 1, 1]);
        let ply = g.node("Cast", &[&ply], Some(("to", onnx::FLOAT.into())));
        let scale = g.floats(&[], [PLY_SCALE as f32]);
        let ply = g.node("Div", &[&ply, &scale], None);
        let mask = g.floats(&[planes, 1, 1], (0..planes).map(|n| f32::from(n == place)));
        let ply = g.node("Mul", &[&ply, &mask], None);
        input = g.node("Add", &[&input, &ply], None);
    }
    g.node_as(&model.input.name, "Identity", &[&input], None);
    g.nodes.extend(own_nodes);

    let moves = g.part(&numbers, 1, 0, &[rows.moves]);
    let starts = g.integers(&[batch, 1], (0..batch).map(|row| row * policy_size(size)));
    let places = g.node("Add", &[&moves, &starts], None);
    let policy = g.reshape(&model.outputs[0].name, &[batch * policy_size(size)]);
    let logits = g.node("Gather", &[&policy, &places], None);
    let value = g.reshape(&model.outputs[1].name, &[batch, 1]);
    let moves_left = match model.outputs.get(2) {
        Some(output) => g.reshape(&output.name, &[batch, 1]),
        None => g.floats(&[batch, 1], vec![0.0; batch]),
    };
    g.node_as(OUTPUT, "Concat", &[&logits, &value, &moves_left], Some(("axis", 1)));
    g.inputs = vec![ValueInfo::new(INPUT, onnx::UINT8, &[batch, rows.input_bytes()])];
    g.outputs = vec![ValueInfo::new(OUTPUT, onnx::FLOAT, &[batch, rows.output_floats()])];
    Ok(file.encode_to_vec())
}

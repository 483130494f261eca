use std::path::Path;

use prost::Message;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sha2::{Digest, Sha256};

use super::*;
use crate::net::backends::rten;
use crate::net::check::{Difference, answer, sample_queries};
use crate::net::{Embedded, Model, Precision, onnx};
use crate::rules::Rules;

fn shipped() -> Model {
    Embedded::copenhagen().model(Precision::Int8)
}

fn answers(model: &Model, instructions: InstructionSet, queries: &[Query]) -> Vec<Query> {
    let weights = Arc::new(Weights::read(model).unwrap());
    answer(&mut Native::new(&weights, instructions), queries, 1).unwrap()
}

/// The shipped network's weights, changed and signed again.
fn forged(change: impl FnOnce(&mut Vec<onnx::Initializer>)) -> Model {
    let mut file = onnx::Model::decode(&*shipped().bytes).unwrap();
    let graph = file.graph.as_mut().unwrap();
    change(&mut graph.initializers);
    let signature = file.metadata.iter_mut().find(|entry| entry.key == "kernels").unwrap();
    signature.value = format!("separable-1 {}", hex::encode(Sha256::digest(graph.encode_to_vec())));
    Model { bytes: file.encode_to_vec().into(), ..shipped() }
}

#[test]
fn the_kernels_are_close_to_float32() {
    for rules in ["copenhagen", "brandubh", "alea"].map(|name| Rules::named(name).unwrap()) {
        let [model, float32] = [Precision::Int8, Precision::Float32].map(|kind| {
            Arc::new(Embedded::suiting(&rules).unwrap().model(kind).suited_to(rules.size()))
        });
        let queries = sample_queries(&model.planes, rules.size(), 64);
        let expected =
            answer(&mut *rten::evaluators(&float32, 1).unwrap()[0], &queries, 4).unwrap();
        let found = answers(&model, InstructionSet::available()[0], &queries);
        let difference = Difference::between(&found, &expected);
        assert!(difference.value < 0.02 && difference.policy < 0.04, "{difference:?}");
        let plies =
            found.iter().zip(&expected).map(|(a, b)| a.answer.moves_left - b.answer.moves_left);
        assert!(plies.map(f32::abs).sum::<f32>() < 64.0 * 2.0);
    }
}

#[test]
fn every_instruction_set_gives_the_same_bits_on_any_board_and_with_any_weights() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let extreme = || {
        forged(|tensors| {
            let bytes = tensors.iter_mut().filter(|tensor| tensor.data_type == onnx::INT8);
            let bytes = bytes.flat_map(|tensor| &mut tensor.data);
            bytes.for_each(|byte| *byte = if rng.random_bool(0.6) { 127 } else { -127i8 as u8 });
        })
    };
    let sized = [7, 11, 19].map(|size| Model { size, ..shipped() });
    for model in sized.into_iter().chain(std::iter::once_with(extreme)) {
        let queries = sample_queries(&model.planes, model.size, 12);
        let expected = answers(&model, InstructionSet::Scalar, &queries);
        assert!(expected.iter().all(|query| !query.answer.broken));
        for instructions in InstructionSet::available() {
            let found = answers(&model, instructions, &queries);
            assert!(
                found.iter().zip(&expected).all(|(a, b)| a.answer == b.answer),
                "{instructions}"
            );
        }
    }
}

#[test]
fn an_answer_owes_nothing_to_the_positions_before_it() {
    let (model, instructions) = (shipped(), InstructionSet::available()[0]);
    let queries = sample_queries(&model.planes, 11, 30);
    let [after, alone] = [0, 29].map(|first| answers(&model, instructions, &queries[first..]));
    assert_eq!(after[29].answer, alone[0].answer);
}

#[test]
fn a_graph_with_any_byte_changed_is_not_taken_for_ours() {
    let length = shipped().bytes.len();
    for place in (20..length - 250).step_by(length / 200) {
        let mut model = shipped();
        model.bytes.to_mut()[place] ^= 1;
        assert!(Weights::read(&model).is_err(), "byte {place}");
    }
}

#[test]
fn a_signed_graph_whose_weights_do_not_fit_is_refused_with_the_cause() {
    assert!(Weights::read(&forged(|_| {})).is_ok());
    type Fault = (&'static str, fn(&mut onnx::Initializer), &'static str);
    let faults: [Fault; 6] = [
        ("policy.weight", |t| t.name.clear(), "policy.weight is missing"),
        ("tower.3.expand.bias", |t| t.data.truncate(8), "misshapen"),
        ("tower.0.project.weight", |t| t.data[5] = 128, "-128"),
        ("stem.weight", |t| t.dimensions[0] = i64::MAX, "1 to 512 channels"),
        (
            "tower.9.window.weight",
            |t| t.data[..4].copy_from_slice(&9f32.to_le_bytes()),
            "too large",
        ),
        ("stem.bias", |t| t.data[..4].copy_from_slice(&f32::NAN.to_le_bytes()), "NaN"),
    ];
    for (name, spoil, cause) in faults {
        let model = forged(|all| spoil(all.iter_mut().find(|t| t.name == name).unwrap()));
        let error = Weights::read(&model).err().unwrap().to_string();
        assert!(error.contains(cause), "{name}: {error}");
    }
    let other = Model::read(Path::new("models/plain-10x32.int8.onnx")).unwrap();
    assert!(Weights::read(&other).err().unwrap().to_string().contains("another design"));
}

//! Starting a GPU, and proving that it gives the CPU's answers before any search trusts it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::cpu;
use super::cuda::{CudaLane, Provider};
use super::driver::Card;
use super::folders::libraries_in;
use super::library::Library;
use super::webgpu::{Adapter, WebGpuLane};
use crate::net::check::{self, Difference};
use crate::net::device::{Device, Lane, Rows};
use crate::net::{Evaluator, Model, Precision, Query};

/// The most that half precision may change a value or a policy.
const TOLERANCE: f32 = 0.04;
/// The positions that check a device. It is a prime, so that they fall in new rows at each turn.
const POSITIONS: usize = 13;

/// A description of the card, and the card.
type Started = (String, Arc<Device>);

pub fn start_cuda(model: &Arc<Model>, tensorrt: bool, many_games: bool) -> Result<Started> {
    let library = Library::get()?;
    let path = library.path.display();
    ensure!(library.has_cuda(), "{path} is a build for CPUs; run `hnefi setup --cuda`");
    let mut reference = Reference::new(library, model)?;
    let card = Card::find()?;
    preload_nvidia_libraries(library);

    // Each size costs TensorRT a slow build, so it gets fewer.
    let sizes = model.batch_sizes(match (tensorrt, many_games) {
        (false, false) => &[32, 128, 256, 512],
        (true, false) => &[32, 256],
        (_, true) => &[128, 512, 1024],
    });
    let graphs = std::env::var_os("HNEFI_CUDA_GRAPHS").is_none_or(|setting| setting != "0");
    let mut provider = Provider { tensorrt, graphs };
    if tensorrt {
        log::info!("TensorRT may take minutes to build its engines; they are kept for next time");
    }
    let start = |provider| {
        let (own, own_sizes) = (model.clone(), sizes.clone());
        let lane = move || CudaLane::new(library, &own, &own_sizes, provider);
        start_checked(model, &sizes, lane, &reference.answers)
    };
    let mut started = start(provider);
    if let (Err(error), true) = (&started, graphs) {
        log::debug!("trying again without CUDA graphs: {error:#}");
        provider.graphs = false;
        started = start(provider);
    }
    let context = || format!("on {}, whose driver supports CUDA {}", card.name, card.cuda);
    let device = started.with_context(context)?;
    reference.check_outpaced(&device, &card.name)?;
    let graphs = if provider.graphs { "graphs" } else { "no graphs" };
    Ok((format!("{}, {}, {graphs}", card.name, library.title()), device))
}

/// Whether WebGPU is installed, and finds a GPU that is not one in software.
pub fn has_webgpu(library: &'static Library) -> bool {
    Adapter::find(library).is_ok_and(|adapter| !adapter.is_software)
}

pub fn start_webgpu(model: &Arc<Model>) -> Result<Started> {
    let library = Library::get()?;
    let (adapter, mut reference) = (Adapter::find(library)?, Reference::new(library, model)?);
    // One in software serves only for tests, and takes seconds over a large batch.
    let sizes = model.batch_sizes(if adapter.is_software { &[1, 4] } else { &[32, 128, 512] });
    let (own, own_sizes) = (model.clone(), sizes.clone());
    let lane = move || WebGpuLane::new(library, &own, &own_sizes);
    let device = start_checked(model, &sizes, lane, &reference.answers)?;
    if !adapter.is_software {
        reference.check_outpaced(&device, &adapter.name)?;
    }
    Ok((format!("{}, {}", adapter.name, library.title()), device))
}

/// One CPU core, and its answers for some positions.
struct Reference {
    cpu: Box<dyn Evaluator>,
    answers: Vec<Query>,
}

impl Reference {
    fn new(library: &'static Library, model: &Arc<Model>) -> Result<Reference> {
        ensure!(model.precision != Precision::Int8, "int8 is for CPUs; use the fp16 file");
        let mut cpu = cpu::evaluators(library, model, 1)?.remove(0);
        let samples = check::sample_queries(&model.planes, model.size, 3 * POSITIONS);
        let samples: Vec<Query> = samples.into_iter().step_by(3).collect();
        Ok(Reference { answers: check::answer(&mut *cpu, &samples, POSITIONS)?, cpu })
    }

    /// A provider can register and still leave the work to the CPU.
    fn check_outpaced(&mut self, device: &Arc<Device>, name: &str) -> Result<()> {
        let rate =
            |one: &mut dyn Evaluator| check::rate(one, &self.answers, Duration::from_millis(20));
        let is_faster = rate(&mut *device.evaluators(1)[0])? > 1.5 * rate(&mut *self.cpu)?;
        ensure!(is_faster, "{name} is no faster than one CPU core");
        Ok(())
    }
}

/// Loads CUDA and cuDNN for the runtime, which has no search path of its own: from beside it, where
/// `setup` puts them, or from where pip does if it installed the runtime too. Some need others, so
/// it goes round until no more will load.
fn preload_nvidia_libraries(library: &Library) {
    let mut waiting = library.neighbours();
    let packages = library.path.ancestors().nth(3).unwrap_or(Path::new("/"));
    for folder in ["cu13/lib", "cudnn/lib", "cu13/bin/x86_64", "cudnn/bin"] {
        waiting.extend(libraries_in(&packages.join("nvidia").join(folder)));
    }
    waiting.retain(|(name, _)| {
        let needed = ["cudart", "cublas", "curand", "cudnn", "nvrtc"];
        needed.iter().any(|start| name.trim_start_matches("lib").starts_with(start))
            && !name.contains(".alt.")
    });
    loop {
        let before = waiting.len();
        waiting.retain(|(_, path)| ort::util::preload_dylib(path).is_err());
        if waiting.len() == before {
            break;
        }
    }
    for (name, _) in waiting {
        log::debug!("{name} could not be loaded");
    }
}

/// A device, each of whose lanes has given the expected answers at each size.
fn start_checked<L: Lane>(
    model: &Model,
    sizes: &[usize],
    new_lane: impl Fn() -> Result<L> + Clone + Send + 'static,
    expected: &[Query],
) -> Result<Arc<Device>> {
    let rows = Rows::new(&model.planes, model.size);
    let (own_sizes, expected) = (sizes.to_vec(), expected.to_vec());
    Device::start(rows, sizes, move || {
        let mut lane = new_lane()?;
        own_sizes.iter().try_for_each(|&size| verify(&mut lane, rows, size, &expected))?;
        Ok(lane)
    })
}

/// Fills a batch with different positions, and then with each moved on by a row. A graph that
/// replays stale buffers gives no error, and nor does one that mixes rows up.
fn verify(lane: &mut impl Lane, rows: Rows, size: usize, expected: &[Query]) -> Result<()> {
    for first in 0..2 {
        let mut wanted: Vec<Query> =
            expected.iter().cycle().skip(first).take(size).cloned().collect();
        let mut input = Vec::new();
        for query in &mut wanted {
            query.moves.truncate(rows.moves);
            query.answer.logits.truncate(rows.moves);
            rows.pack(query, &mut input);
        }
        lane.input()[..input.len()].copy_from_slice(&input);
        let mut output = lane.run(size)?.chunks_exact(rows.output_floats());
        for wanted in wanted.chunks(1) {
            let mut found = wanted.to_vec();
            rows.read(&mut output, &mut found[0]);
            let Difference { value, policy } = Difference::between(&found, wanted);
            ensure!(
                value.max(policy) <= TOLERANCE,
                "in batches of {size} its answers differ from the CPU's: value by {value:.3}, policy by {policy:.3}"
            );
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use ort::session::Session;
    use ort::value::TensorRef;

    use super::super::{packed, session};
    use super::*;

    /// The wrapped graph on the CPU, with a fault put into its output.
    struct Rigged(Session, Vec<u8>, Vec<f32>, fn(&mut Vec<f32>, &[f32]));

    impl Lane for Rigged {
        fn input(&mut self) -> &mut [u8] {
            &mut self.1
        }

        fn run(&mut self, size: usize) -> Result<&[f32]> {
            let input = TensorRef::from_array_view(([size, self.1.len() / size], &*self.1))?;
            let outputs = self.0.run(ort::inputs![input])?;
            self.3(&mut self.2, outputs[0].try_extract_tensor()?.1);
            Ok(&self.2)
        }
    }

    fn start_rigged(
        file: &str,
        rig: fn(&mut Vec<f32>, &[f32]),
    ) -> Result<(Arc<Device>, Vec<Query>)> {
        let (library, model) = (Library::get()?, Arc::new(Model::read(Path::new(file))?));
        let queries = check::sample_queries(&model.planes, model.size, POSITIONS);
        let expected = check::answer(&mut *cpu::evaluators(library, &model, 1)?[0], &queries, 8)?;
        let rows = Rows::new(&model.planes, model.size);
        let graph = packed::wrap(&model, rows, 8)?;
        let lane = move || {
            let session = session::builder(library, Vec::new())?.commit_from_memory(&graph)?;
            Ok(Rigged(session, vec![0; 8 * rows.input_bytes()], Vec::new(), rig))
        };
        Ok((start_checked(&model, &[8], lane, &expected)?, expected))
    }

    #[test]
    fn a_wrapped_graph_gives_the_answers_of_the_bare_one() {
        for file in ["models/starter-10x32.onnx", "models/hnefi.onnx", "models/ashton.onnx"] {
            let (device, expected) = start_rigged(file, |out, new| new.clone_into(out)).unwrap();
            let found = check::answer(&mut *device.evaluators(1)[0], &expected, 5).unwrap();
            assert!(Difference::between(&found, &expected).is_within(1e-5), "{file}");
            let left = |query: &Query| query.answer.moves_left;
            assert!(found.iter().zip(&expected).all(|(a, b)| (left(a) - left(b)).abs() < 0.01));
        }
    }

    #[test]
    fn a_device_that_replays_stale_answers_or_mixes_up_rows_is_caught() {
        let stale = |out: &mut Vec<f32>, new: &[f32]| out.extend(&new[out.len()..]);
        let mixed = |out: &mut Vec<f32>, new: &[f32]| {
            new.clone_into(out);
            out[new.len() * 3 / 4..].rotate_left(new.len() / 8);
        };
        for rig in [stale, mixed] {
            let error = start_rigged("models/starter-10x32.onnx", rig).err().unwrap();
            assert!(error.to_string().contains("differ from the CPU's"), "{error}");
        }
    }

    #[test]
    fn a_provider_that_cannot_register_is_an_error_and_not_the_cpu() {
        let library = Library::get().unwrap();
        // No machine has such a card, so this holds with a GPU too.
        let absent = ort::ep::CUDA::default().with_device_id(9999).build();
        let file = std::fs::read("models/hnefi.onnx").unwrap();
        let start = |providers| {
            anyhow::Ok(session::builder(library, providers)?.commit_from_memory(&file)?)
        };
        assert!(start(Vec::new()).is_ok() && start(vec![absent]).is_err());
    }
}

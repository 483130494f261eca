//! Starting a GPU, and proving that it gives the CPU's answers before any search trusts it.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::session::{Bound, Device};
use super::{Card, Library};
use crate::net::check::{self, Difference};
use crate::net::evaluator::Padded;
use crate::net::remote::Remote;
use crate::net::{Evaluator, Model, Precision, Query};

/// The most that half precision may change a value or a policy.
const TOLERANCE: f32 = 0.04;

/// A description of the device, and a handle on it for each search thread. There are at least two
/// handles, so that one batch is gathered while another runs.
pub(in crate::net) fn start(
    model: &Arc<Model>,
    tensorrt: bool,
    threads: usize,
    many_games: bool,
) -> Result<(String, Vec<Box<dyn Evaluator>>)> {
    let library = Library::get()?;
    let path = library.path.display();
    ensure!(library.has_cuda(), "{path} is a build for CPUs; run `hnefi setup --cuda`");
    ensure!(model.precision != Precision::Int8, "int8 is for CPUs; use the fp16 file");
    let card = Card::find()?;
    preload_nvidia_libraries(library);

    // Each size costs TensorRT a slow build, so it gets fewer.
    let sizes = model.batch_sizes(match (tensorrt, many_games) {
        (false, false) => &[8, 32, 64, 128],
        (true, false) => &[16, 128],
        (_, true) => &[32, 128, 512],
    });
    let graphs = std::env::var_os("HNEFI_CUDA_GRAPHS").is_none_or(|setting| setting != "0");
    let mut device = if tensorrt { Device::TensorRt } else { Device::Cuda { graphs } };
    if tensorrt {
        log::info!("TensorRT may take minutes to build its engines; they are kept for next time");
    }
    let mut reference = Reference::new(library, model)?;
    let mut started = start_checked(library, model, &sizes, device, &reference.answers);
    if let (Err(error), Device::Cuda { graphs: true }) = (&started, device) {
        log::debug!("trying again without CUDA graphs: {error:#}");
        device = Device::Cuda { graphs: false };
        started = start_checked(library, model, &sizes, device, &reference.answers);
    }
    let context = || format!("on {}, whose driver supports CUDA {}", card.name, card.cuda);
    let mut remote = started.with_context(context)?;
    // A provider can register and still leave the work to the CPU.
    let rate = check::rate(&mut remote, &reference.answers, Duration::from_millis(50))?;
    ensure!(rate > 1.5 * reference.rate()?, "{} is no faster than one CPU core", card.name);

    let graphs = if device == (Device::Cuda { graphs: true }) { "graphs" } else { "no graphs" };
    let handles = (0..threads.max(2)).map(|_| Box::new(remote.clone()) as _).collect();
    Ok((format!("{}, {}, {graphs}", card.name, library.title()), handles))
}

/// Loads the CUDA and cuDNN libraries that lie beside the runtime, which has no search path of its
/// own for them. Some need others, so it goes round until no more will load.
fn preload_nvidia_libraries(library: &Library) {
    let mut waiting = library.neighbours();
    waiting.retain(|(name, _)| {
        ["cu", "nvrtc"].iter().any(|s| name.trim_start_matches("lib").starts_with(s))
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

/// The CPU's answers for two different positions.
struct Reference {
    cpu: Padded<Bound>,
    answers: Vec<Query>,
}

impl Reference {
    fn new(library: &Library, model: &Arc<Model>) -> Result<Reference> {
        let sizes = model.batch_sizes(&[2]);
        let mut cpu = Padded::new(model, &sizes, |n| Bound::new(library, model, n, Device::Cpu))?;
        let samples = check::sample_queries(&model.planes, model.size, 30);
        let answers = check::answer(&mut cpu, &[samples[0].clone(), samples[29].clone()], 2)?;
        Ok(Reference { cpu, answers })
    }

    fn rate(&mut self) -> Result<f64> {
        check::rate(&mut self.cpu, &self.answers, Duration::from_millis(20))
    }
}

fn start_checked(
    library: &'static Library,
    model: &Arc<Model>,
    sizes: &[usize],
    device: Device,
    expected: &[Query],
) -> Result<Remote> {
    let (model, own_sizes) = (model.clone(), sizes.to_vec());
    let mut remote = Remote::spawn(move || {
        Padded::new(&model, &own_sizes, |batch| Bound::new(library, &model, batch, device))
    })?;
    verify(&mut remote, sizes, expected)?;
    Ok(remote)
}

/// Fills each batch size with one position and then another. A graph that replays stale buffers
/// gives no error, only the same answer twice.
fn verify(evaluator: &mut dyn Evaluator, sizes: &[usize], expected: &[Query]) -> Result<()> {
    for (&size, query) in sizes.iter().flat_map(|size| expected.iter().map(move |q| (size, q))) {
        let wanted = vec![query.clone(); size];
        let difference = Difference::between(&check::answer(evaluator, &wanted, size)?, &wanted);
        ensure!(
            difference.is_within(TOLERANCE),
            "in batches of {size} its answers differ from the CPU's: value by {:.3}, policy by {:.3}",
            difference.value,
            difference.policy
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fp16() -> (&'static Library, Arc<Model>) {
        (
            Library::get().unwrap(),
            Arc::new(crate::net::Embedded::copenhagen().model(Precision::Float16)),
        )
    }

    #[test]
    fn the_gpu_path_gives_the_cpus_answers_to_several_threads_at_every_batch_size() {
        let (library, model) = fp16();
        let mut reference = Reference::new(library, &model).unwrap();
        let remote =
            start_checked(library, &model, &[2, 8], Device::StagedCpu, &reference.answers).unwrap();
        let queries = check::sample_queries(&model.planes, 11, 24);
        let expected = check::answer(&mut reference.cpu, &queries, 2).unwrap();
        std::thread::scope(|scope| {
            for batch in 1..=8 {
                let (mut handle, queries, expected) = (remote.clone(), &queries, &expected);
                scope.spawn(move || {
                    let answers = check::answer(&mut handle, queries, batch).unwrap();
                    assert!(Difference::between(&answers, expected).is_within(0.002));
                });
            }
        });
    }

    #[test]
    fn a_device_that_replays_a_stale_answer_is_caught() {
        struct Stale(Query);
        impl Evaluator for Stale {
            fn batch_size(&self) -> usize {
                4
            }
            fn evaluate(&mut self, queries: &mut [Query]) -> Result<()> {
                queries.iter_mut().for_each(|query| query.answer = self.0.answer.clone());
                Ok(())
            }
        }
        let (library, model) = fp16();
        let answers = Reference::new(library, &model).unwrap().answers;
        let mut stale = Stale(answers[0].clone());
        assert!(verify(&mut stale, &[4], &answers[..1]).is_ok());
        let error = verify(&mut stale, &[4], &answers).unwrap_err();
        assert!(error.to_string().contains("differ from the CPU's"));
    }

    #[test]
    fn a_provider_that_cannot_register_is_an_error_and_not_the_cpu() {
        let (library, model) = fp16();
        if !library.has_cuda() || Card::find().is_err() {
            let device = Device::Cuda { graphs: true };
            assert!(start_checked(library, &model, &[8], device, &[]).is_err());
        }
    }
}

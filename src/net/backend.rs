//! Choosing a device, and loading a network onto it.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::onnxruntime::{self, Library, gpu};
use super::planes::PlaneSet;
use super::{Evaluator, Model, Precision, builtin};
use crate::rules::Rules;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// The first of cuda, cpu and builtin that works
    #[default]
    Auto,
    /// An NVIDIA GPU, through ONNX Runtime
    Cuda,
    /// An NVIDIA GPU, through ONNX Runtime and TensorRT
    Tensorrt,
    /// The CPU, through ONNX Runtime
    Cpu,
    /// The CPU, with no library; much slower
    Builtin,
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, Default)]
pub struct NetworkOptions {
    /// `None` for the embedded network, in the precision that suits the device.
    pub file: Option<PathBuf>,
    pub backend: Backend,
    pub threads: usize,
    /// Batches come from many games at once, so a GPU should take far larger ones.
    pub many_games: bool,
}

/// A network that is loaded, warm and ready for a search.
pub struct Network {
    pub name: String,
    pub fingerprint: String,
    /// One line that starts with the backend's name.
    pub device: String,
    pub planes: PlaneSet,
    pub size: usize,
    pub precision: Precision,
    /// One for each search thread; never empty.
    pub evaluators: Vec<Box<dyn Evaluator>>,
}

impl Network {
    /// Fails with the cause if a backend that was asked for cannot start. `Auto` logs why it passed
    /// over a faster one.
    pub fn load(options: &NetworkOptions) -> Result<Network> {
        let file = options.file.as_deref().map(Model::read).transpose()?.map(Arc::new);
        let on = |backend: Backend| Network::load_on(backend, file.clone(), options);
        if options.backend != Backend::Auto {
            return on(options.backend);
        }
        match Library::get() {
            Err(missing) => {
                let network = on(Backend::Builtin)?;
                log::warn!("using the slow built-in runtime: {missing:#}");
                Ok(network)
            }
            Ok(library) if library.has_cuda() => on(Backend::Cuda).or_else(|error| {
                let network = on(Backend::Cpu)?;
                log::warn!("using the CPU: {error:#}");
                Ok(network)
            }),
            Ok(_) => on(Backend::Cpu),
        }
    }

    /// On one backend; with no model, the embedded one.
    pub fn load_on(
        backend: Backend,
        file: Option<Arc<Model>>,
        options: &NetworkOptions,
    ) -> Result<Network> {
        let model = file.unwrap_or_else(|| {
            Arc::new(Model::embedded(match backend {
                Backend::Cuda | Backend::Tensorrt => Precision::Float16,
                Backend::Cpu => Precision::Int8,
                Backend::Auto | Backend::Builtin => Precision::Float32,
            }))
        });
        let threads = options.threads.max(1);
        let started = match backend {
            Backend::Auto | Backend::Builtin => {
                builtin::evaluators(&model, threads).map(|evaluators| ("rten".into(), evaluators))
            }
            Backend::Cpu => Library::get().and_then(|library| {
                Ok((library.title(), onnxruntime::cpu_evaluators(library, &model, threads)?))
            }),
            Backend::Cuda | Backend::Tensorrt => {
                gpu::start(&model, backend == Backend::Tensorrt, threads, options.many_games)
            }
        };
        let (runtime, evaluators): (String, Vec<_>) =
            started.with_context(|| format!("the {backend} backend cannot run {}", model.name))?;
        let (threads, precision) = (evaluators.len(), model.precision);
        let plural = if threads == 1 { "" } else { "s" };
        Ok(Network {
            name: model.name.clone(),
            fingerprint: model.fingerprint(),
            device: format!("{backend} ({runtime}, {precision}, {threads} thread{plural})"),
            planes: model.planes.clone(),
            size: model.size,
            precision,
            evaluators,
        })
    }

    pub fn check_fits(&self, rules: &Rules) -> Result<()> {
        let (ours, theirs) = (self.size, rules.size());
        ensure!(
            ours == theirs,
            "the network {} is for {ours}x{ours} boards, but {} is {theirs}x{theirs}",
            self.name,
            rules.name
        );
        Ok(())
    }
}

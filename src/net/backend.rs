//! Choosing a device, and loading a network onto it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::onnxruntime::{self, Library, gpu};
use super::planes::PlaneSet;
use super::{Embedded, Evaluator, Model, Precision, builtin, heuristic};
use crate::notation::opentafl::label;
use crate::notation::text::excerpt;
use crate::rules::Rules;

/// The name of the evaluator that has no network, and the `--net` that asks for it.
const NO_NETWORK: &str = "none";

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

impl Backend {
    /// The export of an embedded network that it runs.
    fn precision(self) -> Precision {
        match self {
            Backend::Cuda | Backend::Tensorrt => Precision::Float16,
            Backend::Cpu => Precision::Int8,
            Backend::Auto | Backend::Builtin => Precision::Float32,
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, Default)]
pub struct NetworkOptions {
    /// `None` for the embedded network that suits the rules, in the precision that suits the device.
    pub file: Option<PathBuf>,
    pub backend: Backend,
    pub threads: usize,
    /// Batches come from many games at once, so a GPU should take far larger ones.
    pub many_games: bool,
}

/// What answers the search's questions under some rules.
#[derive(PartialEq)]
enum Choice<'a> {
    File(&'a Path),
    Embedded(&'static Embedded),
    Heuristic(&'a Rules),
}

impl NetworkOptions {
    fn choice<'a>(&'a self, rules: &'a Rules) -> Choice<'a> {
        match self.file.as_deref() {
            Some(path) if path == Path::new(NO_NETWORK) => Choice::Heuristic(rules),
            Some(path) => Choice::File(path),
            None => Embedded::suiting(rules).map_or(Choice::Heuristic(rules), Choice::Embedded),
        }
    }

    /// Whether what was loaded for one rule set is also what the other would get.
    pub fn serve_alike(&self, one: &Rules, other: &Rules) -> bool {
        one == other || self.choice(one) == self.choice(other)
    }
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
    /// The rule set that it was trained for, if it says.
    pub rules: Option<String>,
    /// One for each search thread; never empty.
    pub evaluators: Vec<Box<dyn Evaluator>>,
}

impl Network {
    /// Fails with the cause if a backend that was asked for cannot start. `Auto` logs why it passed
    /// over a faster one.
    pub fn load(options: &NetworkOptions, rules: &Rules) -> Result<Network> {
        let models: Box<dyn Fn(Precision) -> Arc<Model>> = match options.choice(rules) {
            Choice::Heuristic(rules) => return Ok(Network::heuristic(rules, options.threads)),
            Choice::Embedded(network) => Box::new(|precision| network.model(precision).into()),
            Choice::File(path) => {
                let model = Arc::new(Model::read(path)?);
                Box::new(move |_| model.clone())
            }
        };
        let on = |backend: Backend| Network::load_on(backend, models(backend.precision()), options);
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

    fn heuristic(rules: &Rules, threads: usize) -> Network {
        let evaluators: Vec<_> = (0..threads.max(1)).map(|_| heuristic::evaluator(rules)).collect();
        Network {
            name: NO_NETWORK.into(),
            fingerprint: NO_NETWORK.into(),
            device: format!("cpu (no network, {})", counted_threads(evaluators.len())),
            planes: heuristic::planes(),
            size: rules.size(),
            precision: Precision::Float32,
            rules: None,
            evaluators,
        }
    }

    pub fn load_on(
        backend: Backend,
        model: Arc<Model>,
        options: &NetworkOptions,
    ) -> Result<Network> {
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
        let (threads, precision) = (counted_threads(evaluators.len()), model.precision);
        Ok(Network {
            name: model.name.clone(),
            fingerprint: model.fingerprint(),
            device: format!("{backend} ({runtime}, {precision}, {threads})"),
            planes: model.planes.clone(),
            size: model.size,
            precision,
            rules: model.rules.clone(),
            evaluators,
        })
    }

    pub fn check_fits(&self, rules: &Rules) -> Result<()> {
        let (ours, theirs) = (self.size, rules.size());
        ensure!(
            ours == theirs,
            "the network {} is for {ours}x{ours} boards, but {} is {theirs}x{theirs}",
            self.name,
            label(rules)
        );
        Ok(())
    }

    /// Logs what will play under these rules, and any doubt about it.
    pub fn announce(&self, rules: &Rules) {
        let other_rules = self.rules.as_deref().filter(|&trained| trained != rules.name);
        let note = other_rules.map(|trained| format!(", trained for {}", excerpt(trained)));
        log::info!(
            "{}: network {}{}, on {}",
            label(rules),
            self.name,
            note.unwrap_or_default(),
            self.device
        );
        if let Err(mismatch) = self.check_fits(rules) {
            log::warn!("{mismatch}");
        }
    }
}

fn counted_threads(count: usize) -> String {
    format!("{count} thread{}", if count == 1 { "" } else { "s" })
}

//! What every session has in common.

use anyhow::anyhow;
use ort::ep::ExecutionProviderDispatch;
use ort::session::Session;
use ort::session::builder::{GraphOptimizationLevel, SessionBuilder};

use super::library::Library;

/// With one thread the runtime starts no pool, so nothing spins while the engine is idle. A
/// provider that fails to register is an error, or the runtime would quietly use the CPU.
pub fn builder(
    library: &Library,
    providers: Vec<ExecutionProviderDispatch>,
) -> ort::Result<SessionBuilder> {
    let providers: Vec<_> = providers.into_iter().map(|one| one.error_on_failure()).collect();
    Ok(Session::builder(&library.environment)?
        .with_optimization_level(GraphOptimizationLevel::All)?
        .with_intra_threads(1)?
        .with_inter_threads(1)?
        .with_execution_providers(providers)?)
}

/// The runtime's message on one line.
pub fn explain(error: ort::Error) -> anyhow::Error {
    anyhow!(crate::notation::join(error.message().split_whitespace()))
}

//! ONNX Runtime, loaded while the program runs.

mod driver;
pub mod gpu;
pub mod install;
mod library;
mod session;
mod wheels;

use std::sync::Arc;

use anyhow::Result;

pub use driver::Card;
pub use library::{Library, data_folder};
use session::{Bound, Device};

use super::evaluator::Padded;
use super::{Evaluator, Model};

/// Larger batches are no faster on a CPU, and make the search less selective.
const CPU_BATCH_SIZES: [usize; 4] = [1, 2, 4, 8];

/// A single-threaded runtime for each search thread.
pub(super) fn cpu_evaluators(
    library: &'static Library,
    model: &Arc<Model>,
    threads: usize,
) -> Result<Vec<Box<dyn Evaluator>>> {
    let sizes = model.batch_sizes(&CPU_BATCH_SIZES);
    let evaluator = || Padded::new(model, &sizes, |n| Bound::new(library, model, n, Device::Cpu));
    std::thread::scope(|scope| {
        let loading: Vec<_> = (0..threads).map(|_| scope.spawn(evaluator)).collect();
        let loaded =
            loading.into_iter().map(|thread| thread.join().expect("loading does not panic"));
        loaded.map(|evaluator| Ok(Box::new(evaluator?) as _)).collect()
    })
}

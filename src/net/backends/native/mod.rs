//! Our own integer kernels, for the int8 export of a separable network.
//!
//! They go from packed planes to the legal moves' logits, one position at a time.

mod lanes;
#[cfg(test)]
mod tests;
mod tower;
mod weights;

use std::sync::Arc;

use anyhow::Result;
pub use lanes::InstructionSet;
use tower::{Buffers, Pass};
pub use weights::Weights;

use crate::net::{Evaluator, Query};

pub struct Native {
    instructions: InstructionSet,
    weights: Arc<Weights>,
    buffers: Buffers,
}

impl Native {
    pub fn new(weights: &Arc<Weights>, instructions: InstructionSet) -> Native {
        Native { instructions, weights: weights.clone(), buffers: Buffers::new(weights) }
    }
}

impl Evaluator for Native {
    /// A batch would save nothing, and would make the search less selective.
    fn batch_size(&self) -> usize {
        1
    }

    fn evaluate(&mut self, queries: &mut [Query]) -> Result<()> {
        for query in queries {
            self.instructions.run(Pass {
                weights: &self.weights,
                buffers: &mut self.buffers,
                query,
            });
        }
        Ok(())
    }
}

//! The runtime for any graph that needs no library: rten, in float32.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use rten::{RunOptions, ThreadPool, ValueView};

use super::padded::{Padded, Runtime};
use crate::net::{Evaluator, Model, Precision};

const BATCH_SIZES: [usize; 3] = [1, 2, 4];

struct Rten {
    graph: Arc<rten::Model>,
    /// One thread, so that search threads do not queue for a shared pool.
    pool: Arc<ThreadPool>,
    shape: [usize; 4],
    input: Vec<f32>,
    outputs: Vec<Vec<f32>>,
}

pub fn evaluators(model: &Arc<Model>, threads: usize) -> Result<Vec<Box<dyn Evaluator>>> {
    ensure!(
        model.precision != Precision::Int8,
        "an int8 network needs ONNX Runtime: run `hnefi setup`, or use the float32 file"
    );
    let graph = Arc::new(rten::Model::load(model.bytes.to_vec()).map_err(|e| anyhow!("{e}"))?);
    let evaluator = |_| {
        let pool = Arc::new(ThreadPool::with_num_threads(1));
        let runtime = |batch: usize| {
            let shape = model.input_shape(batch);
            let input = vec![0.0; shape.iter().product()];
            let outputs = vec![Vec::new(); model.outputs.len()];
            Ok(Rten { graph: graph.clone(), pool: pool.clone(), shape, input, outputs })
        };
        Ok(Box::new(Padded::new(model, &model.batch_sizes(&BATCH_SIZES), runtime)?) as _)
    };
    (0..threads).map(evaluator).collect()
}

impl Runtime for Rten {
    fn batch_size(&self) -> usize {
        self.shape[0]
    }

    fn input(&mut self) -> &mut [f32] {
        &mut self.input
    }

    fn run(&mut self) -> Result<Vec<&[f32]>> {
        let input = ValueView::from_shape(self.shape, &self.input).map_err(|e| anyhow!("{e}"))?;
        let options = RunOptions::default().with_thread_pool(Some(self.pool.clone()));
        let wanted = &self.graph.output_ids()[..self.outputs.len()];
        let inputs = vec![(self.graph.input_ids()[0], input.into())];
        let values = self.graph.run(inputs, wanted, Some(options)).map_err(|e| anyhow!("{e}"))?;
        for (output, value) in self.outputs.iter_mut().zip(values) {
            *output = value.into_tensor::<f32>().context("an output is not float32")?.into_data();
        }
        Ok(self.outputs.iter().map(Vec::as_slice).collect())
    }
}

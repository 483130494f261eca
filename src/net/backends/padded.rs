//! Runtimes that take a tensor of floats, in batches of a few fixed sizes.

use std::sync::Arc;

use anyhow::{Result, ensure};

use crate::net::planes::policy_size;
use crate::net::{Evaluator, Model, Query};

/// A network prepared for batches of one size.
pub(super) trait Runtime: Send {
    fn batch_size(&self) -> usize;

    /// The input of the whole batch. Rows that are not written keep their last contents.
    fn input(&mut self) -> &mut [f32];

    /// Runs the batch and gives the policy, the value and, if there is one, the moves left.
    fn run(&mut self) -> Result<Vec<&[f32]>>;
}

/// Pads each batch to the next of a few fixed sizes, for each of which all is planned and bound once.
pub(super) struct Padded<R> {
    model: Arc<Model>,
    /// In order of size.
    runtimes: Vec<R>,
}

impl<R: Runtime> Padded<R> {
    /// Prepares every size and runs it, so that no search pays for a first run.
    pub fn new(
        model: &Arc<Model>,
        sizes: &[usize],
        new: impl Fn(usize) -> Result<R>,
    ) -> Result<Self> {
        let mut runtimes = sizes.iter().map(|&size| new(size)).collect::<Result<Vec<R>>>()?;
        for runtime in &mut runtimes {
            let batch = runtime.batch_size();
            let widths = [policy_size(model.size), 1, 1];
            for (place, (output, width)) in runtime.run()?.iter().zip(widths).enumerate() {
                let got = output.len();
                ensure!(
                    got == batch * width,
                    "output {place} has {got} numbers, not {batch}x{width}"
                );
            }
        }
        Ok(Padded { model: model.clone(), runtimes })
    }
}

impl<R: Runtime> Evaluator for Padded<R> {
    fn batch_size(&self) -> usize {
        self.runtimes.last().map_or(0, R::batch_size)
    }

    fn evaluate(&mut self, queries: &mut [Query]) -> Result<()> {
        let Model { planes, size, .. } = &*self.model;
        let fitting =
            self.runtimes.iter_mut().find(|runtime| runtime.batch_size() >= queries.len());
        let runtime = fitting.expect("no batch is larger than batch_size");
        let rows = runtime.input().chunks_exact_mut(planes.count() * size * size);
        for (query, row) in queries.iter().zip(rows) {
            planes.unpack(&query.planes, *size, row);
        }
        let outputs = runtime.run()?;
        let policies = outputs[0].chunks_exact(policy_size(*size));
        for (row, (query, policy)) in queries.iter_mut().zip(policies).enumerate() {
            let moves_left = outputs.get(2).map_or(0.0, |output| output[row]);
            query.read(*size, policy, outputs[1][row], moves_left);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_size_is_warmed_at_once_and_batches_are_padded_to_the_next() {
        struct Recorder(usize, Vec<f32>, std::sync::mpsc::Sender<usize>);
        impl Runtime for Recorder {
            fn batch_size(&self) -> usize {
                self.0
            }
            fn input(&mut self) -> &mut [f32] {
                &mut self.1
            }
            fn run(&mut self) -> Result<Vec<&[f32]>> {
                self.2.send(self.0)?;
                Ok(vec![&self.1[..self.0 * 4840], &self.1[..self.0]])
            }
        }
        let model =
            Arc::new(crate::net::Embedded::copenhagen().model(crate::net::Precision::Float32));
        let (sender, runs) = std::sync::mpsc::channel();
        let recorder = |size| Ok(Recorder(size, vec![0.0; size * 10_000], sender.clone()));
        let mut padded = Padded::new(&model, &[2, 8], recorder).unwrap();
        assert_eq!(runs.try_iter().collect::<Vec<_>>(), [2, 8]);
        let mut queries = crate::net::check::sample_queries(&model.planes, 11, 8);
        (1..=8).for_each(|count| padded.evaluate(&mut queries[..count]).unwrap());
        assert_eq!(runs.try_iter().collect::<Vec<_>>(), [2, 2, 8, 8, 8, 8, 8, 8]);
    }
}

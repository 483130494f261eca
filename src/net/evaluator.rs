//! The door between the search and a network.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::Model;
use super::planes::{PlaneSet, Planes, policy_index, policy_size};
use crate::rules::{Bits, Line, MoveList};

/// What the network's `moves_left` output is multiplied by to give plies.
const MOVES_LEFT_SCALE: f32 = 100.0;

/// A position, the moves to rate in it, and the network's answer. Reusing one reuses its buffers.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub planes: Planes,
    pub moves: MoveList,
    pub answer: Answer,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// The expected result for the side to move, from -1 to 1.
    pub value: f32,
    /// Plies to the end; zero if the network does not say.
    pub moves_left: f32,
    /// One for each move asked about.
    pub logits: Vec<f32>,
    /// The network gave NaN or infinity, and every number here is a zero put in its place.
    pub broken: bool,
}

impl Query {
    /// Asks about every legal move.
    pub fn new<B: Bits>(planes: &PlaneSet, line: &Line<B>) -> Query {
        let mut query = Query::default();
        planes.encode(line, &mut query.planes);
        line.legal_moves(&mut query.moves);
        query
    }

    /// Takes the answer from one position's raw outputs.
    pub(super) fn read(&mut self, size: usize, policy: &[f32], value: f32, moves_left: f32) {
        let answer = &mut self.answer;
        answer.logits.clear();
        answer.logits.extend(self.moves.iter().map(|&mv| policy[policy_index(mv, size)]));
        let are_finite = answer.logits.iter().fold(true, |all, logit| all & logit.is_finite());
        answer.broken = !(are_finite && value.is_finite() && moves_left.is_finite());
        if answer.broken {
            answer.logits.fill(0.0);
            (answer.value, answer.moves_left) = (0.0, 0.0);
        } else {
            answer.value = value.clamp(-1.0, 1.0);
            answer.moves_left = (moves_left * MOVES_LEFT_SCALE).clamp(0.0, 1e4);
        }
    }
}

impl Answer {
    /// The softmax of the logits at a temperature.
    pub fn priors(&self, temperature: f32) -> smallvec::SmallVec<[f32; 256]> {
        let top =
            self.logits.iter().fold(f32::MIN, |top, &logit| if logit > top { logit } else { top });
        let mut priors = smallvec::SmallVec::<[f32; 256]>::from_slice(&self.logits);
        let scale = std::f32::consts::LOG2_E / temperature;
        priors.iter_mut().for_each(|prior| *prior = exp2_of_negative((*prior - top) * scale));
        let share = 1.0 / priors.iter().sum::<f32>();
        priors.iter_mut().for_each(|prior| *prior *= share);
        priors
    }
}

/// Two to a power that is not positive, within one part in 10,000. Unlike the library's, it is
/// vectorised in a loop, and the search needs it for every move of every node.
#[inline(always)]
fn exp2_of_negative(power: f32) -> f32 {
    // Adding this leaves the nearest whole number in the low bits of the mantissa.
    const ROUNDER: f32 = 12_582_912.0;
    let power = if power > -100.0 { power } else { -100.0 };
    let rounded = power + ROUNDER;
    let x = (power - (rounded - ROUNDER)) * std::f32::consts::LN_2;
    let series = 1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0 + x * (1.0 / 24.0))));
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// Answers queries. Each search thread has one of its own.
pub trait Evaluator: Send {
    /// The most queries that one call may hold.
    fn batch_size(&self) -> usize;

    fn evaluate(&mut self, queries: &mut [Query]) -> Result<()>;
}

/// A network prepared for batches of one size.
pub(super) trait Runtime: Send {
    fn batch_size(&self) -> usize;

    /// The input of the whole batch. Rows that are not written keep their last contents.
    fn input(&mut self) -> &mut [f32];

    /// Runs the batch and gives the policy, the value and, if there is one, the moves left.
    fn run(&mut self) -> Result<Vec<&[f32]>>;
}

/// Pads each batch to the next of a few fixed sizes: a GPU plans its work afresh whenever the
/// shape changes.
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
    fn priors_are_a_softmax() {
        let logits: Vec<f32> = (0..200).map(|n| 7.0 - 0.173 * n as f32).collect();
        for temperature in [0.7, 1.0, 2.0] {
            let weights = logits.iter().map(|logit| f64::from(logit / temperature).exp());
            let total: f64 = weights.clone().sum();
            let priors = Answer { logits: logits.clone(), ..Answer::default() }.priors(temperature);
            for (prior, weight) in priors.iter().zip(weights) {
                assert!((f64::from(*prior) / (weight / total) - 1.0).abs() < 2e-4);
            }
        }
    }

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

    #[test]
    fn extreme_logits_give_finite_priors() {
        let priors = Answer { logits: vec![f32::MAX, f32::MIN], ..Answer::default() }.priors(0.1);
        assert_eq!(priors[0], 1.0);
        assert!((0.0..1e-20).contains(&priors[1]));
    }
}

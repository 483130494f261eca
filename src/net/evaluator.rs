//! The door between the search and a network.

use anyhow::Result;

use super::planes::{PlaneSet, Planes, policy_index};
use crate::rules::{Bitboard, History, MoveList};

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
    pub fn new<B: Bitboard>(planes: &PlaneSet, line: &History<B>) -> Query {
        let mut query = Query::default();
        planes.encode(line, &mut query.planes);
        line.legal_moves(&mut query.moves);
        query
    }

    /// Takes the answer from one position's raw outputs.
    pub(super) fn read(&mut self, size: usize, policy: &[f32], value: f32, moves_left: f32) {
        self.answer.logits.clear();
        self.answer.logits.extend(self.moves.iter().map(|&mv| policy[policy_index(mv, size)]));
        self.answer.conclude(value, moves_left);
    }
}

impl Answer {
    /// Takes the other raw outputs, once the logits are in place.
    #[inline]
    pub(super) fn conclude(&mut self, value: f32, moves_left: f32) {
        let are_finite = self.logits.iter().fold(true, |all, logit| all & logit.is_finite());
        self.broken = !(are_finite && value.is_finite() && moves_left.is_finite());
        if self.broken {
            self.logits.fill(0.0);
            (self.value, self.moves_left) = (0.0, 0.0);
        } else {
            self.value = value.clamp(-1.0, 1.0);
            self.moves_left = (moves_left * MOVES_LEFT_SCALE).clamp(0.0, 1e4);
        }
    }

    /// The softmax of the logits at a temperature.
    pub fn priors(&self, temperature: f32) -> smallvec::SmallVec<f32, 256> {
        let top = fold_in_lanes(&self.logits, f32::MIN, |a, b| if a > b { a } else { b });
        let mut priors = smallvec::SmallVec::<f32, 256>::from(&self.logits[..]);
        let scale = std::f32::consts::LOG2_E / temperature;
        priors.iter_mut().for_each(|prior| *prior = exp2_of_negative((*prior - top) * scale));
        let share = 1.0 / fold_in_lanes(&priors, 0.0, |a, b| a + b);
        priors.iter_mut().for_each(|prior| *prior *= share);
        priors
    }
}

/// A compiler may not reorder a fold of floats, and so cannot vectorise one unaided.
#[inline(always)]
fn fold_in_lanes(numbers: &[f32], neutral: f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let (eights, rest) = numbers.as_chunks::<8>();
    let lanes = eights.iter().fold([neutral; 8], |lanes, eight| {
        std::array::from_fn(|lane| combine(lanes[lane], eight[lane]))
    });
    lanes.iter().chain(rest).fold(neutral, |all, &number| combine(all, number))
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
///
/// A search hands a batch over with `submit`, goes on gathering, and calls `collect` later. A CPU
/// simply answers at once, so it needs only `evaluate`.
pub trait Evaluator: Send {
    /// The size of batch that suits it, and the most that `evaluate` may be given.
    fn batch_size(&self) -> usize;

    /// Answers a batch before it returns. None may be out.
    fn evaluate(&mut self, queries: &mut [Query]) -> Result<()>;

    /// How many batches to have under way, the one being gathered included.
    fn depth(&self) -> usize {
        1
    }

    /// Takes a batch of any size. Unless that fails, it is out until it has been collected.
    fn submit(&mut self, queries: &mut [Query]) -> Result<()> {
        queries.chunks_mut(self.batch_size()).try_for_each(|batch| self.evaluate(batch))
    }

    /// Waits for the answers to the oldest batch that is out, which must be passed again.
    fn collect(&mut self, _queries: &mut [Query]) -> Result<()> {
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
    fn extreme_logits_give_finite_priors() {
        let priors = Answer { logits: vec![f32::MAX, f32::MIN], ..Answer::default() }.priors(0.1);
        assert_eq!(priors[0], 1.0);
        assert!((0.0..1e-20).contains(&priors[1]));
    }
}

//! Comparing one evaluator with another, and timing it.

use std::time::{Duration, Instant};

use anyhow::Result;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use super::planes::PlaneSet;
use super::{Evaluator, Query};
use crate::rules::{Game, Piece, Rules, Setup, Side, Square, with_history};

/// Rules for a board that no built-in set has.
fn cross(size: usize) -> Rules {
    let (mut start, middle) = (Setup::empty(size, Side::Attackers), size / 2);
    for place in 0..size {
        let piece = match place.abs_diff(middle) {
            0 => Piece::King,
            steps if 2 * steps <= middle => Piece::Defender,
            _ => Piece::Attacker,
        };
        start.set(Square::new(place, middle), Some(piece));
        start.set(Square::new(middle, place), Some(piece));
    }
    Rules::plain(start)
}

/// Positions from random games, the same every time.
pub fn sample_queries(planes: &PlaneSet, size: usize, count: usize) -> Vec<Query> {
    const GAME_LENGTH: usize = 40;
    let rules = Rules::presets().find(|rules| rules.size() == size).unwrap_or_else(|| cross(size));
    let (mut game, mut rng) = (Game::new(rules), Xoshiro256PlusPlus::seed_from_u64(1));
    let mut queries = Vec::new();
    while queries.len() < count {
        let mv = game.legal_moves().choose(&mut rng).copied();
        if mv.is_none_or(|mv| game.play(mv).is_err()) || game.moves().len() > GAME_LENGTH {
            game = game.restarted();
        } else if game.outcome().is_none() {
            queries.push(with_history!(game.history(), |history| Query::new(planes, history)));
        }
    }
    queries
}

/// The queries with their answers, asked `batch` at a time.
pub fn answer(
    evaluator: &mut dyn Evaluator,
    queries: &[Query],
    batch: usize,
) -> Result<Vec<Query>> {
    let mut queries = queries.to_vec();
    for batch in queries.chunks_mut(batch.min(evaluator.batch_size())) {
        evaluator.evaluate(batch)?;
    }
    Ok(queries)
}

/// How far two sets of answers to the same queries lie apart, on average.
#[derive(Clone, Copy, Debug, Default)]
pub struct Difference {
    pub value: f32,
    /// The share of the policy that would have to move, from 0 to 1.
    pub policy: f32,
}

impl Difference {
    pub fn between(ours: &[Query], reference: &[Query]) -> Difference {
        let mut mean = Difference::default();
        for (Query { answer: a, .. }, Query { answer: b, .. }) in ours.iter().zip(reference) {
            let moved: f32 =
                a.priors(1.0).iter().zip(b.priors(1.0)).map(|(p, q)| (p - q).abs()).sum();
            let value =
                if a.broken == b.broken { (a.value - b.value).abs() } else { f32::INFINITY };
            mean.value += value / ours.len() as f32;
            mean.policy += moved / 2.0 / ours.len() as f32;
        }
        mean
    }

    pub fn is_within(self, tolerance: f32) -> bool {
        self.value <= tolerance && self.policy <= tolerance
    }
}

/// Evaluations a second in full batches, with as many under way as the evaluator likes, over about
/// `duration`.
pub fn rate(evaluator: &mut dyn Evaluator, queries: &[Query], duration: Duration) -> Result<f64> {
    let (size, depth) = (evaluator.batch_size(), evaluator.depth());
    let count = queries.len().div_ceil(size).max(depth);
    let mut all: Vec<Query> = queries.iter().cycle().take(count * size).cloned().collect();
    let (start, mut submitted, mut collected) = (Instant::now(), 0, 0);
    while submitted == 0 || collected < submitted || start.elapsed() < duration {
        if submitted == 0 || submitted - collected < depth && start.elapsed() < duration {
            evaluator.submit(&mut all[submitted % count * size..][..size])?;
            submitted += 1;
        } else if collected < submitted {
            evaluator.collect(&mut all[collected % count * size..][..size])?;
            collected += 1;
        }
    }
    Ok((collected * size) as f64 / start.elapsed().as_secs_f64())
}

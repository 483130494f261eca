//! Weaker opponents. As a person does, one overlooks moves, the long ones far from the last move
//! most of all, and chooses sensibly among those that it has seen.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::{Among, tactics};
use crate::rules::{Game, Move, Square, with_history};

#[derive(Clone, Copy)]
pub struct Level {
    /// The share of the legal moves that it sees.
    sight: f64,
    pub nodes: u64,
    pub temperature: f32,
}

/// For so many plies no level sees more than half of the moves, so that its games differ.
const OPENING_PLIES: usize = 6;

const LEVELS: [Level; 10] = [
    Level { sight: 0.02, nodes: 1, temperature: 1.0 },
    Level { sight: 0.08, nodes: 1, temperature: 0.8 },
    Level { sight: 0.2, nodes: 1, temperature: 0.7 },
    Level { sight: 0.4, nodes: 1, temperature: 0.6 },
    Level { sight: 0.6, nodes: 1, temperature: 0.5 },
    Level { sight: 1.0, nodes: 1, temperature: 0.5 },
    Level { sight: 1.0, nodes: 8, temperature: 0.4 },
    Level { sight: 1.0, nodes: 24, temperature: 0.3 },
    Level { sight: 1.0, nodes: 72, temperature: 0.25 },
    Level { sight: 1.0, nodes: 240, temperature: 0.2 },
];

impl Level {
    /// `None` for 0, which is full strength.
    pub fn numbered(number: u32) -> Option<Level> {
        LEVELS.get(number.checked_sub(1)? as usize).copied()
    }

    /// The moves that it sees, of those on offer. Nobody overlooks a win in one.
    pub fn notice(&self, game: &Game, among: &Among, rng: &mut impl Rng) -> Among {
        let offered = among.moves.clone().unwrap_or_else(|| game.legal_moves());
        let apart =
            |a: Square, b: Square| f64::from(a.file.abs_diff(b.file) + a.rank.abs_diff(b.rank));
        let salience = |mv: &Move| {
            let from_last = game.moves().last().map_or(0.0, |last| apart(last.to(), mv.to()));
            1.0 / ((2.0 + apart(mv.from(), mv.to())) * (3.0 + from_last))
        };
        let is_opening = game.start().plies as usize + game.moves().len() < OPENING_PLIES;
        let sight = if is_opening { self.sight.min(0.5) } else { self.sight };
        let count = (sight * offered.len() as f64).ceil() as usize;
        let seen = offered.sample_weighted(rng, count, salience).expect("every weight is positive");
        let mut moves: Vec<Move> = seen.copied().collect();
        let win =
            with_history!(&mut game.history().clone(), |history| tactics::win_in_one(history));
        moves.extend(win.filter(|mv| offered.contains(mv)));
        Among { moves: Some(moves), merges_equals: false }
    }
}

//! Proven results.

use std::cmp::Ordering;

use crate::rules::{Outcome, Side};

/// The result for the side to move, and the plies until the game ends. Better results compare
/// greater: a shorter win, or a longer defence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    Win(u16),
    Loss(u16),
}

impl Proof {
    pub fn of_finished_game(outcome: Outcome, turn: Side) -> Proof {
        if outcome.winner == turn { Proof::Win(0) } else { Proof::Loss(0) }
    }

    /// The same result as seen by the side that made the move before.
    pub fn before(self) -> Proof {
        match self {
            Proof::Win(plies) => Proof::Loss(plies.saturating_add(1)),
            Proof::Loss(plies) => Proof::Win(plies.saturating_add(1)),
        }
    }

    pub fn is_win(self) -> bool {
        matches!(self, Proof::Win(_))
    }

    pub fn plies(self) -> u16 {
        let (Proof::Win(plies) | Proof::Loss(plies)) = self;
        plies
    }

    pub fn value(self) -> f32 {
        if self.is_win() { 1.0 } else { -1.0 }
    }

    /// Orders results that may be unknown: those rank below every win and above every loss.
    pub fn rank(proof: Option<Proof>) -> i32 {
        const LONGEST: i32 = 1 << 16;
        match proof {
            Some(Proof::Win(plies)) => LONGEST - i32::from(plies),
            Some(Proof::Loss(plies)) => i32::from(plies) - LONGEST,
            None => 0,
        }
    }
}

impl Ord for Proof {
    fn cmp(&self, other: &Proof) -> Ordering {
        Proof::rank(Some(*self)).cmp(&Proof::rank(Some(*other)))
    }
}

impl PartialOrd for Proof {
    fn partial_cmp(&self, other: &Proof) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

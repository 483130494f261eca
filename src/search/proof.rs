//! Proven results.

use std::cmp::Ordering;

use crate::rules::{Outcome, Side};

/// The result for the side to move, and the plies until the game ends. Better results compare
/// greater: a shorter win, or a longer defence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    Win(u16),
    Draw,
    Loss(u16),
}

impl Proof {
    pub fn of_finished_game(outcome: Outcome, turn: Side) -> Proof {
        match outcome.winner {
            Some(winner) if winner == turn => Proof::Win(0),
            Some(_) => Proof::Loss(0),
            None => Proof::Draw,
        }
    }

    /// The same result as seen by the side that made the move before.
    pub fn before(self) -> Proof {
        match self {
            Proof::Win(plies) => Proof::Loss(plies.saturating_add(1)),
            Proof::Draw => Proof::Draw,
            Proof::Loss(plies) => Proof::Win(plies.saturating_add(1)),
        }
    }

    pub fn is_win(self) -> bool {
        matches!(self, Proof::Win(_))
    }

    pub fn is_loss(self) -> bool {
        matches!(self, Proof::Loss(_))
    }

    /// Zero for a draw, whose length matters to nobody.
    pub fn plies(self) -> u16 {
        match self {
            Proof::Win(plies) | Proof::Loss(plies) => plies,
            Proof::Draw => 0,
        }
    }

    pub fn value(self) -> f32 {
        Proof::rank(Some(self)).signum() as f32
    }

    /// `win`, `draw` or `loss`.
    pub fn name(self) -> &'static str {
        match self {
            Proof::Win(_) => "win",
            Proof::Draw => "draw",
            Proof::Loss(_) => "loss",
        }
    }

    /// Orders results that may be unknown: those rank with a draw, between the wins and the losses.
    pub fn rank(proof: Option<Proof>) -> i32 {
        const LONGEST: i32 = 1 << 16;
        match proof {
            Some(Proof::Win(plies)) => LONGEST - i32::from(plies),
            Some(Proof::Loss(plies)) => i32::from(plies) - LONGEST,
            Some(Proof::Draw) | None => 0,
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

//! The server's account of a game in progress.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::notation::text::excerpt;
use crate::notation::{parse_move, parse_square, site};
use crate::protocol::guest::follow;
use crate::rules::{Game, Rules, Side};
use crate::search::{Allowance, Clock, TimeControl};

/// The server's own games end at 142.
const MAX_PLIES: usize = 2000;
/// Seconds.
const LONGEST_SHARE: f64 = 300.0;

#[derive(Deserialize)]
pub(super) struct Record {
    pub id: u64,
    attackers: String,
    defenders: String,
    dim: usize,
    /// Each as `d3-d2xe2`.
    moves: String,
    time_control: Option<Increment>,
    time_remaining_ms: Option<Remaining>,
}

#[derive(Deserialize)]
struct Increment {
    increment_length: f64,
}

#[derive(Deserialize)]
struct Remaining {
    attackers: f64,
    defenders: f64,
}

impl Record {
    pub fn player(&self, side: Side) -> &str {
        if side == Side::Attackers { &self.attackers } else { &self.defenders }
    }

    pub fn plies(&self) -> usize {
        self.moves.split_whitespace().count()
    }

    pub fn rules(&self) -> Result<Rules> {
        site::rules(self.dim)
    }

    /// The time that a move may take; `None` in a game with no clock. Under a clock of hours or days it
    /// is the `usual` time, since the bot hears nothing while it thinks.
    pub fn allowance(&self, side: Side, usual: f64) -> Option<Allowance> {
        let Remaining { attackers, defenders } = self.time_remaining_ms.as_ref()?;
        let seconds = |value: f64| value.clamp(0.0, crate::engine::MAX_SECONDS);
        let left = seconds(if side == Side::Attackers { attackers } else { defenders } / 1000.0);
        let increment = self.time_control.as_ref().map_or(0.0, |it| seconds(it.increment_length));
        let share = Clock::new(TimeControl::fischer(left, increment)).allowance();
        Some(if share.seconds > LONGEST_SHARE { share.at_most(usual) } else { share })
    }

    /// The moves and captures are the server's word, whatever our rules make of them.
    pub fn game(&self, rules: &Arc<Rules>) -> Result<Game> {
        let (mut game, mut board) = (Game::new(rules.clone()), rules.start.clone());
        for (word, ply) in self.moves.split_whitespace().zip(1..) {
            let mut step = || {
                ensure!(ply <= MAX_PLIES, "the game is too long");
                let mut parts = word.split(['x', 'X']);
                let mv = parse_move(parts.next().unwrap_or_default())?;
                let captured = parts.map(parse_square).collect::<Result<Vec<_>>>()?;
                let squares = captured.iter().copied().chain([mv.from(), mv.to()]);
                ensure!(
                    squares.clone().all(|square| square.is_within(self.dim)),
                    "it is off the board"
                );
                let piece = board.get(mv.from()).context("there is no piece to move")?;
                squares.for_each(|square| board.set(square, None));
                board.set(mv.to(), Some(piece));
                board.turn = !piece.side();
                follow(&game, rules, &board, Some(mv))
            };
            game = step().with_context(|| format!("ply {ply}, '{}'", excerpt(word)))?;
        }
        Ok(game)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clock_of_days_gives_an_ordinary_move() {
        let seconds = |left: f64| {
            let game = serde_json::json!({
                "id": 1, "attackers": "a", "defenders": "d", "dim": 11, "moves": "",
                "time_remaining_ms": {"attackers": 1000.0 * left, "defenders": 0},
            });
            let record: Record = serde_json::from_value(game).unwrap();
            record.allowance(Side::Attackers, 15.0).unwrap().seconds
        };
        assert_eq!([4000.0, 7.0 * 86_400.0].map(seconds), [100.0, 15.0]);
    }
}

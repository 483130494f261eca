//! Which of the root's moves a search may choose.

use anyhow::{Context, Result, ensure};

use super::Proof;
use crate::rules::{Game, Move, Square, Symmetry, with_history};

#[derive(Clone, Debug, Default)]
pub struct Among {
    /// Legal moves, at least one; `None` for all of them.
    pub moves: Option<Vec<Move>>,
    /// Whether one move stands for all that a symmetry of the position makes equal to it.
    pub merges_equals: bool,
}

impl Among {
    /// The moves in `allow`, or all if it is empty, less those in `avoid`. Each must be legal.
    pub fn chosen(game: &Game, allow: &[Move], avoid: &[Move]) -> Result<Among> {
        let mut moves = game.legal_moves();
        if let Some(&mv) = allow.iter().chain(avoid).find(|mv| !moves.contains(mv)) {
            game.clone().play(mv).with_context(|| format!("illegal move {mv}"))?;
        }
        moves.retain(|mv| (allow.is_empty() || allow.contains(mv)) && !avoid.contains(mv));
        let is_free = allow.is_empty() && avoid.is_empty();
        ensure!(is_free || !moves.is_empty(), "no move is left to search");
        Ok(Among { moves: (!is_free).then_some(moves), merges_equals: is_free })
    }

    /// Drops the moves that are not to be searched. Says whether any that is left stands for others.
    pub(super) fn narrow(&self, game: &Game, proofs: &mut Vec<(Move, Option<Proof>)>) -> bool {
        if let Some(moves) = &self.moves {
            proofs.retain(|(mv, _)| moves.contains(mv));
        }
        let symmetries = if self.merges_equals { symmetries(game) } else { Vec::new() };
        let (all, size) = (proofs.clone(), game.rules().size());
        // Shieldwalls and history are not quite symmetric, so tactics may tell two such moves apart.
        proofs.retain(|&(mv, proof)| {
            let images = symmetries.iter().map(|symmetry| symmetry.mv(mv, size));
            let order = |mv: Move| (mv.from(), mv.to());
            !images.filter(|&it| order(it) < order(mv)).any(|it| all.contains(&(it, proof)))
        });
        proofs.len() < all.len()
    }
}

/// Those that change neither the position nor the board. Near a repetition, none counts.
fn symmetries(game: &Game) -> Vec<Symmetry> {
    let (rules, size) = (game.rules(), game.rules().size());
    let keeps = |symmetry: &Symmetry| {
        let image = |square| symmetry.square(square, size);
        let keeps_set =
            |squares: &Vec<Square>| squares.iter().all(|&it| squares.contains(&image(it)));
        Square::all(size).all(|square| game.piece(square) == game.piece(image(square)))
            && [&rules.corners.squares, &rules.throne.squares, &rules.camps]
                .into_iter()
                .all(keeps_set)
    };
    let is_fresh = !with_history!(game.history(), |history| history.near_repetition());
    (1..Symmetry::COUNT).map(Symmetry).filter(|it| is_fresh && keeps(it)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::testing::game;

    fn kept(moves: &str, lost: &str) -> usize {
        let game = game("", moves);
        let proof = |mv: Move| (mv.to_string() == lost).then_some(Proof::Loss(2));
        let mut proofs = game.legal_moves().into_iter().map(|mv| (mv, proof(mv))).collect();
        Among::chosen(&game, &[], &[]).unwrap().narrow(&game, &mut proofs);
        proofs.len()
    }

    #[test]
    fn equal_moves_are_merged_unless_tactics_tell_them_apart() {
        assert_eq!([kept("", ""), kept("", "d1-d3")], [15, 16]);
        assert_eq!(kept("d1-d3", ""), game("", "d1-d3").legal_moves().len());
    }
}

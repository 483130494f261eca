//! A board in plain text.

use super::join;
use crate::rules::{Game, Piece, Square};

/// The position, top rank first: `a`, `d` and `k` for pieces, `+` for an empty special square.
pub fn diagram(game: &Game) -> String {
    let (size, rules) = (game.rules().size(), game.rules());
    let special = [&rules.corners.squares, &rules.throne.squares, &rules.camps];
    let mark = |square: Square| {
        let ground = if special.iter().any(|list| list.contains(&square)) { '+' } else { '.' };
        game.piece(square).map_or(ground, Piece::letter)
    };
    let rank = |rank: usize| {
        format!("{:2} {}\n", rank + 1, join((0..size).map(|file| mark(Square::new(file, rank)))))
    };
    let ranks: String = (0..size).rev().map(rank).collect();
    let state = game.outcome().map_or(format!("{} to move", game.turn()), |end| end.to_string());
    format!("{ranks}   {}\n{state}", join(('a'..='z').take(size)))
}

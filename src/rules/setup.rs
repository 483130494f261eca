//! A position as people and files describe it, before it has been checked against any rules.

use super::{Piece, Side, Square};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setup {
    size: usize,
    pieces: Vec<Option<Piece>>,
    pub turn: Side,
    /// Where the last move landed, if that is known. Forts and rings count only after some moves.
    pub last: Option<Square>,
    /// Plies since a capture.
    pub quiet_plies: u32,
    /// Plies played to get here.
    pub plies: u32,
}

impl Setup {
    pub fn empty(size: usize, turn: Side) -> Setup {
        Setup { size, pieces: vec![None; size * size], turn, last: None, quiet_plies: 0, plies: 0 }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn get(&self, square: Square) -> Option<Piece> {
        self.pieces[square.index(self.size)]
    }

    pub fn set(&mut self, square: Square, piece: Option<Piece>) {
        self.pieces[square.index(self.size)] = piece;
    }

    pub fn same_pieces(&self, other: &Setup) -> bool {
        self.pieces == other.pieces
    }

    pub fn squares_of(&self, piece: Piece) -> impl Iterator<Item = Square> {
        Square::all(self.size).filter(move |&square| self.get(square) == Some(piece))
    }
}

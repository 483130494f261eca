//! The eight symmetries of a square board.

use super::{Direction, Move, Square};

/// From the lowest bit: mirror the files, mirror the ranks, then swap the two. Zero changes nothing.
///
/// Turn what a game has produced, and never replay turned moves: the shieldwall rule is not quite
/// symmetric, and the game could go differently.
#[derive(Clone, Copy, Debug)]
pub struct Symmetry(pub u8);

impl Symmetry {
    pub const COUNT: u8 = 8;

    #[inline]
    pub fn square(self, square: Square, size: usize) -> Square {
        let flip = |bit: u8, at: u8| match self.0 & bit {
            0 => usize::from(at),
            _ => size - 1 - usize::from(at),
        };
        let (file, rank) = (flip(1, square.file), flip(2, square.rank));
        if self.0 & 4 == 0 { Square::new(file, rank) } else { Square::new(rank, file) }
    }

    #[inline]
    pub fn mv(self, mv: Move, size: usize) -> Move {
        let turned = Move::new(self.square(mv.from(), size), self.square(mv.to(), size));
        turned.expect("a turned move is straight")
    }

    pub fn direction(self, direction: Direction) -> Direction {
        let mut step = [Move::default()];
        Move::fill_ray(Square::new(1, 1), direction, &mut step);
        self.mv(step[0], 3).direction()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_eight_symmetries_differ() {
        let images = (0..Symmetry::COUNT).map(|n| Symmetry(n).square(Square::new(0, 1), 11));
        assert_eq!(images.collect::<std::collections::HashSet<_>>().len(), 8);
    }
}

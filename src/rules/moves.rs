//! Move generation. All of a side's pieces slide at once, a step at a time.

use arrayvec::ArrayVec;

use super::{Bits, Board, Direction, MAX_SIZE, Move, Position, Side};

/// No square can be reached by more than four moves.
pub type MoveList = ArrayVec<Move, { 4 * MAX_SIZE * MAX_SIZE }>;

impl<B: Bits> Board<B> {
    /// Every square that the king could move to.
    #[inline]
    pub fn king_reach(&self, position: &Position<B>) -> B {
        position.king.slides(self.empty(position))
    }

    /// Every square that a piece of `side` could move to.
    #[inline]
    pub fn reach(&self, position: &Position<B>, side: Side) -> B {
        let reach = position.pieces(side).slides(self.empty(position));
        if side == Side::Defenders && reach.meets(self.restricted) {
            reach & !self.restricted | self.king_reach(position)
        } else {
            reach & !self.restricted
        }
    }

    #[inline(always)]
    pub(super) fn can_move(&self, position: &Position<B>) -> bool {
        let free = self.empty(position) & !self.restricted;
        position.pieces(position.turn).step(Direction::North).meets(free)
            || !self.reach(position, position.turn).is_empty()
    }

    /// Appends the legal moves that end on one of `targets`, in an order that depends on the
    /// position alone.
    pub fn moves_between(&self, position: &Position<B>, targets: B, list: &mut MoveList) {
        let (pieces, empty) = (position.pieces(position.turn), self.empty(position));
        let mut slide = {
            #[inline(always)]
            |direction: Direction| {
                let (mut front, mut king, mut distance) = (pieces, pieces & position.king, 0);
                loop {
                    front = front.step(direction) & empty;
                    if front.is_empty() {
                        break;
                    }
                    king = king.step(direction) & empty;
                    distance += 1;
                    for to in (front & targets & (king | !self.restricted)).squares() {
                        list.push(Move::arriving(to, direction, distance));
                    }
                }
            }
        };
        slide(Direction::South);
        slide(Direction::North);
        slide(Direction::West);
        slide(Direction::East);
    }

    /// Whether a move between two squares of the board is legal for the side to move.
    pub fn is_legal(&self, position: &Position<B>, mv: Move) -> bool {
        let piece = B::of(mv.from()) & position.pieces(position.turn);
        let stops = if piece == position.king { self.squares } else { !self.restricted };
        piece.slide(mv.course().0, self.empty(position)).meets(B::of(mv.to()) & stops)
    }
}

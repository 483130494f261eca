//! Move generation. All of a side's pieces slide at once, a step at a time.
//!
//! These moves owe nothing to history. [`super::History`] takes out those that repetition forbids.

use arrayvec::ArrayVec;

use super::board::Ways;
use super::{Bitboard, Board, Direction, MAX_SIZE, Move, Position, Side};

/// No square can be reached by more than four moves.
pub type MoveList = ArrayVec<Move, { 4 * MAX_SIZE * MAX_SIZE }>;

impl<B: Bitboard> Ways<B> {
    /// The squares that pieces slide over, whether or not they may stop there.
    #[inline(always)]
    fn slide(&self, pieces: B, direction: Direction, empty: B) -> B {
        pieces.slide(direction, empty & self.lanes[direction as usize])
    }

    #[inline]
    fn slides(&self, pieces: B, empty: B) -> B {
        self.slide(pieces, Direction::South, empty)
            | self.slide(pieces, Direction::North, empty)
            | self.slide(pieces, Direction::West, empty)
            | self.slide(pieces, Direction::East, empty)
    }
}

impl<B: Bitboard> Board<B> {
    /// The squares that the king can slide over in one direction.
    #[inline(always)]
    pub fn king_way(&self, position: &Position<B>, direction: Direction) -> B {
        self.king.slide(position.king, direction, self.empty(position))
    }

    /// Every square that a king on one of `origins` could move to.
    #[inline]
    pub fn king_reach_from(&self, origins: B, empty: B) -> B {
        self.king.slides(origins, empty) & self.king.stops
    }

    /// Every square that the king could move to.
    #[inline]
    pub fn king_reach(&self, position: &Position<B>) -> B {
        self.king_reach_from(position.king, self.empty(position))
    }

    /// Every square that a defender other than the king could move to.
    pub(super) fn guards_reach(&self, position: &Position<B>) -> B {
        self.men.slides(position.guards(), self.empty(position)) & self.men.stops
    }

    /// Every square that a piece of `side` could move to.
    #[inline]
    pub fn reach(&self, position: &Position<B>, side: Side) -> B {
        if side == Side::Defenders && !self.king_slides_alike {
            return self.guards_reach(position) | self.king_reach(position);
        }
        let reach = self.men.slides(position.pieces(side), self.empty(position));
        if side == Side::Defenders && reach.meets(!self.men.stops) {
            reach & self.men.stops | self.king_reach(position)
        } else {
            reach & self.men.stops
        }
    }

    #[inline(always)]
    pub(super) fn can_move(&self, position: &Position<B>) -> bool {
        let free = self.empty(position) & self.plain;
        position.pieces(position.turn).step(Direction::North).meets(free)
            || !self.reach(position, position.turn).is_empty()
    }

    /// Appends the moves that end on one of `targets`, in an order that depends on the position
    /// alone.
    pub fn moves_between(&self, position: &Position<B>, targets: B, list: &mut MoveList) {
        let (pieces, empty) = (position.pieces(position.turn), self.empty(position));
        let (men_stops, king_stops) = (targets & self.men.stops, targets & self.king.stops);
        let mut slide = {
            #[inline(always)]
            |direction: Direction| {
                let men_open = empty & self.men.lanes[direction as usize];
                let king_open = empty & self.king.lanes[direction as usize];
                let (mut men, mut king) = (pieces & !position.king, pieces & position.king);
                for distance in 1.. {
                    men = men.step(direction) & men_open;
                    king = king.step(direction) & king_open;
                    if (men | king).is_empty() {
                        break;
                    }
                    for to in (men & men_stops | king & king_stops).squares() {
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

    /// Whether the side to move can make a move between two squares of the board.
    pub(super) fn allows(&self, position: &Position<B>, mv: Move) -> bool {
        let piece = B::of(mv.from()) & position.pieces(position.turn);
        let ways = if piece == position.king { &self.king } else { &self.men };
        ways.slide(piece, mv.course().0, self.empty(position)).meets(B::of(mv.to()) & ways.stops)
    }
}

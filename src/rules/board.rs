//! A rule set as bitboard masks, and the pieces that stand on it.

use super::{Bits, Direction, Escape, KingCapture, Move, Piece, Rules, Setup, Side, Square};

/// All that the rules need to know and that no move changes.
#[derive(Clone, Copy, Debug)]
pub struct Board<B> {
    pub size: usize,
    pub squares: B,
    pub edges: B,
    /// The edge that lies in each [`Direction`].
    pub(super) edge: [B; 4],
    /// The edges and the squares one step from them.
    pub(super) rim: B,
    pub corners: B,
    pub throne: B,
    /// Only the king may stop here, and these squares are hostile while empty.
    pub restricted: B,
    /// The king wins on these squares.
    pub goals: B,
    /// Where two attackers suffice to take the king.
    pub(super) king_weak: B,
    pub shieldwalls: bool,
    pub forts: bool,
    pub encirclement: bool,
}

impl<B: Bits> Board<B> {
    pub fn new(rules: &Rules) -> Board<B> {
        assert!(rules.size() <= B::STRIDE, "the board does not fit its bitboards");
        let squares = B::from_squares(Square::all(rules.size()));
        let edge = Direction::ALL.map(|direction| squares & !squares.step(direction.opposite()));
        let edges = edge[0] | edge[1] | edge[2] | edge[3];
        let (corners, throne) = (B::from_squares(rules.corners()), B::of(rules.throne()));
        Board {
            size: rules.size(),
            squares,
            edges,
            edge,
            rim: edges.beside() & squares,
            corners,
            throne,
            restricted: B::from_squares(rules.restricted()),
            goals: match rules.escape {
                Escape::Corner => corners,
                Escape::Edge => edges,
            },
            king_weak: match rules.king_capture {
                KingCapture::Strong => B::EMPTY,
                KingCapture::Mixed => squares & !(throne | throne.beside()),
            },
            shieldwalls: rules.shieldwalls,
            forts: rules.forts,
            encirclement: rules.encirclement,
        }
    }

    #[inline(always)]
    pub fn empty(&self, position: &Position<B>) -> B {
        self.squares ^ position.attackers ^ position.defenders
    }
}

/// The pieces and the side to move: what must recur for a repetition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<B> {
    pub attackers: B,
    /// The defenders' whole side, the king included.
    pub defenders: B,
    /// Empty once the king has been captured.
    pub king: B,
    pub turn: Side,
}

impl<B: Bits> Position<B> {
    pub(super) fn new(setup: &Setup) -> Position<B> {
        let [attackers, guards, king] = [Piece::Attacker, Piece::Defender, Piece::King]
            .map(|piece| B::from_squares(setup.squares_of(piece)));
        Position { attackers, defenders: guards | king, king, turn: setup.turn }
    }

    #[inline(always)]
    pub fn pieces(&self, side: Side) -> B {
        match side {
            Side::Attackers => self.attackers,
            Side::Defenders => self.defenders,
        }
    }

    /// The defenders without the king.
    #[inline(always)]
    pub fn guards(&self) -> B {
        self.defenders ^ self.king
    }

    pub fn piece(&self, square: Square) -> Option<Piece> {
        [
            (self.king, Piece::King),
            (self.defenders, Piece::Defender),
            (self.attackers, Piece::Attacker),
        ]
        .into_iter()
        .find_map(|(set, piece)| set.meets(B::of(square)).then_some(piece))
    }

    /// After the piece has moved, before anything is captured or the turn passes.
    #[inline(always)]
    pub(super) fn moved(mut self, mv: Move) -> Position<B> {
        let (from, to) = (B::of(mv.from()), B::of(mv.to()));
        match self.turn {
            Side::Attackers => self.attackers ^= from | to,
            Side::Defenders => {
                self.defenders ^= from | to;
                self.king = if self.king == from { to } else { self.king };
            }
        }
        self
    }

    #[inline(always)]
    pub(super) fn without(self, captured: B) -> Position<B> {
        let kept = !captured;
        Position {
            attackers: self.attackers & kept,
            defenders: self.defenders & kept,
            king: self.king & kept,
            turn: self.turn,
        }
    }

    /// The same pieces with the other side to move.
    #[inline(always)]
    pub fn passed(self) -> Position<B> {
        Position { turn: !self.turn, ..self }
    }
}

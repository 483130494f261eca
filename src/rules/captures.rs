//! What a move captures: sandwiches, then shieldwalls, then the king.

use super::{Bits, Board, Direction, Move, MoveList, Position, Side, Square};

/// The captures that the side to move could make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Captures<B> {
    /// The destinations of the capturing moves.
    pub arrivals: B,
    /// The pieces that at least one of them takes, the king included.
    pub victims: B,
}

impl<B: Bits> Board<B> {
    /// The position after a legal move, and the squares that it emptied by capture.
    #[inline(always)]
    pub fn play(&self, position: &Position<B>, mv: Move) -> (Position<B>, B) {
        let (moved, to) = (position.moved(mv), B::of(mv.to()));
        // A king that reaches a corner can close a shieldwall that it does not touch.
        let may_capture =
            B::beside_square(mv.to()).meets(moved.pieces(!moved.turn)) || to.meets(self.corners);
        let captured = if may_capture { self.captured_by(moved, to) } else { B::EMPTY };
        (moved.without(captured).passed(), captured)
    }

    /// What falls to the piece that has just arrived on `to`.
    #[inline(always)]
    fn captured_by(&self, moved: Position<B>, to: B) -> B {
        let mut captured = self.sandwiches(&moved, to).victims;
        if self.shieldwalls && to.meets(self.edges) {
            captured |= self.shieldwalls(&moved.without(captured), to);
        }
        if moved.turn == Side::Attackers && to.beside().meets(moved.king) {
            let before = Position { attackers: moved.attackers ^ to, ..moved };
            if self.king_traps(&before).meets(to) {
                captured |= moved.king;
            }
        }
        captured
    }

    /// Every capture open to the side to move, given its [`Board::reach`].
    pub fn captures(&self, position: &Position<B>, reach: B) -> Captures<B> {
        let mut captures = self.sandwiches(position, reach);
        if position.turn == Side::Attackers {
            let closing = self.king_traps(position) & reach;
            if !closing.is_empty() {
                captures.arrivals |= closing;
                captures.victims |= position.king;
            }
        }
        let mut walled_edges = B::EMPTY;
        for outward in Direction::ALL {
            if self.shieldwalls && self.fronted(position, outward).has_several() {
                walled_edges |= self.edge[outward as usize];
            }
        }
        if walled_edges.meets(reach) {
            let mut moves = MoveList::new();
            self.moves_between(position, walled_edges, &mut moves);
            for &mv in &moves {
                let captured = self.play(position, mv).1;
                if !captured.is_empty() {
                    captures.arrivals |= B::of(mv.to());
                    captures.victims |= captured;
                }
            }
        }
        captures
    }

    /// The sandwiches made by arriving on any one of `arrivals`.
    #[inline(always)]
    fn sandwiches(&self, position: &Position<B>, arrivals: B) -> Captures<B> {
        let prey = position.pieces(!position.turn) & !position.king;
        let hostile = position.pieces(position.turn) | self.restricted & !position.king;
        let mut captures = Captures { arrivals: B::EMPTY, victims: B::EMPTY };
        for direction in Direction::ALL {
            let victims = arrivals.step(direction) & prey & hostile.step(direction.opposite());
            captures.victims |= victims;
            captures.arrivals |= victims.step(direction.opposite());
        }
        captures
    }

    /// The squares on which one more attacker would capture the king.
    #[inline]
    pub fn king_traps(&self, position: &Position<B>) -> B {
        let (king, closed) = (position.king, position.attackers | self.throne);
        if king.meets(self.king_weak) {
            return Direction::ALL.into_iter().fold(B::EMPTY, |traps, direction| {
                traps | (king & closed.step(direction)).step(direction) & self.squares
            });
        }
        let open = king.beside() & !closed;
        if king.meets(self.edges) || open.has_several() { B::EMPTY } else { open }
    }

    /// The enemies on one edge that have a piece of the side to move on the square next inward.
    #[inline(always)]
    fn fronted(&self, position: &Position<B>, outward: Direction) -> B {
        let enemies = position.pieces(!position.turn) & self.edge[outward as usize];
        enemies & position.pieces(position.turn).step(outward)
    }

    /// The pieces that fall to shieldwalls closed by the piece that has arrived on `mover`.
    fn shieldwalls(&self, position: &Position<B>, mover: B) -> B {
        let mut captured = B::EMPTY;
        for outward in Direction::ALL {
            let fronted = self.fronted(position, outward);
            if mover.meets(self.edge[outward as usize]) && fronted.has_several() {
                captured |= self.read_edge(position, outward, fronted, mover);
            }
        }
        captured & !position.king
    }

    /// Reads a rank from file a, or a file from the top. The order matters because of two quirks
    /// that are part of the rules: a single bracketed enemy is carried into the next run, and the
    /// first corner of every edge counts as a1.
    fn read_edge(&self, position: &Position<B>, outward: Direction, fronted: B, mover: B) -> B {
        let far = self.size - 1;
        let brackets = position.pieces(position.turn) | self.corners;
        let mut opening = Some(B::of(Square::new(0, 0)));
        let (mut run, mut captured) = (B::EMPTY, B::EMPTY);
        for place in 1..=far {
            let square = B::of(match outward {
                Direction::South => Square::new(place, 0),
                Direction::North => Square::new(place, far),
                Direction::West => Square::new(0, far - place),
                Direction::East => Square::new(far, far - place),
            });
            if square.meets(brackets) {
                if run.has_several() {
                    if square == mover || opening == Some(mover) {
                        captured |= run;
                    }
                    run = B::EMPTY;
                }
                opening = Some(square);
            } else if square.meets(fronted) && opening.is_some() {
                run |= square;
            } else {
                (opening, run) = (None, B::EMPTY);
            }
        }
        captured
    }
}

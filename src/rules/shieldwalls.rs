//! Shieldwalls: rows of enemies that fall together on an edge.

use super::{Bitboard, Board, Dialect, Direction, Position, Square};

impl<B: Bitboard> Board<B> {
    /// The enemies on one edge that have a piece of the side to move on the square next inward.
    #[inline(always)]
    pub(super) fn fronted(&self, position: &Position<B>, outward: Direction) -> B {
        let enemies = position.pieces(!position.turn) & self.edge[outward as usize];
        enemies & position.pieces(position.turn).step(outward)
    }

    /// The pieces that fall to shieldwalls closed by the piece that has arrived on `mover`.
    pub(super) fn shieldwalls(&self, position: &Position<B>, mover: B) -> B {
        let mut captured = B::EMPTY;
        for outward in Direction::ALL {
            let fronted = self.fronted(position, outward);
            if mover.meets(self.edge[outward as usize]) && fronted.has_several() {
                captured |= match self.dialect {
                    Dialect::Taflzero => self.read_edge(position, outward, fronted, mover),
                    _ => self.plain_walls(position, fronted, mover),
                };
            }
        }
        captured & !position.king
    }

    fn plain_walls(&self, position: &Position<B>, fronted: B, mover: B) -> B {
        let ends = position.pieces(position.turn) | self.wall_ends & self.empty(position);
        let wall = |direction| {
            let run = mover.slide(direction, fronted);
            (run.has_several() && run.step(direction).meets(ends)).then_some(run)
        };
        Direction::ALL.into_iter().filter_map(wall).fold(B::EMPTY, |all, run| all | run)
    }

    /// TaflZero reads a rank from file a, or a file from the top. The order matters because of two quirks
    /// that are part of the rules: a single bracketed enemy is carried into the next run, and the
    /// first corner of every edge counts as a1.
    fn read_edge(&self, position: &Position<B>, outward: Direction, fronted: B, mover: B) -> B {
        let far = self.size - 1;
        let brackets = position.pieces(position.turn) | self.wall_ends;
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

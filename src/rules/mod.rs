//! The rules of tafl: the only place that decides what is legal, what is captured and who has won.
//!
//! [`Rules`] is plain data. [`Board`] turns it into bitboard masks, [`Line`] adds the history that
//! repetition needs, and [`Game`] hides the width of the bitboards and checks every move.

mod bits;
mod board;
mod captures;
mod endings;
mod forts;
mod game;
mod geometry;
mod line;
mod moves;
mod position;
mod presets;
mod ruleset;
mod setup;
mod shieldwalls;
mod symmetry;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;

pub use bits::{Bits, Narrow, Wide};
pub use board::Board;
pub use endings::{Outcome, Reason};
pub(crate) use game::with_line;
pub use game::{AnyLine, Game, MAX_PLIES};
pub use geometry::{Direction, MAX_SIZE, Move, Piece, Side, Square};
pub use line::Line;
pub use moves::MoveList;
pub use position::Position;
pub use ruleset::{
    Access, Escape, KingArms, KingCapture, Referee, Repetition, Rules, Shieldwalls, Victims, Zone,
};
pub use setup::Setup;
pub use symmetry::Symmetry;

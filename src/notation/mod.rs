//! Text for squares, moves, positions and whole games.

mod diagram;
pub mod fen;
pub mod game_file;
mod moves;
mod opentafl;
#[cfg(test)]
mod tests;
pub mod text;

pub use diagram::diagram;
pub use moves::{join, parse_move, parse_side, parse_square};
pub use text::number;

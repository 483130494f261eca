//! Text for squares, moves, positions and whole games.

mod diagram;
pub mod fen;
pub mod game_file;
mod moves;
pub mod opentafl;
mod rules;
#[cfg(test)]
mod tests;
pub mod text;

pub use diagram::diagram;
pub use moves::{join, parse_move, parse_side, parse_square};
pub use rules::{describe_rules, parse_rules};
pub use text::number;

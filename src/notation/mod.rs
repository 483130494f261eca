//! Text for squares, moves, positions and rules.

mod diagram;
pub mod fen;
mod moves;
pub mod opentafl;
mod rules;
pub mod site;
#[cfg(test)]
mod tests;
pub mod text;

pub use diagram::diagram;
pub use moves::{join, parse_move, parse_side, parse_square};
pub(crate) use moves::{leading_square, straight};
pub use rules::{describe_rules, parse_rules};
pub use text::number;

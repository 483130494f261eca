//! Self-play: the games that the trainer learns from. `docs/selfplay.md` explains the method.

mod family;
mod invention;
mod player;
mod run;
mod start;
mod turn;

use serde::Serialize;

pub use family::run_family;
pub use run::{Batch, Plan, run};

/// How games are played. Every file of games records these.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Settings {
    pub full_simulations: u32,
    pub quick_simulations: u32,
    /// The share of moves that get a full search, and so a policy target.
    pub full_share: f64,
    /// The most moves that a search starts with.
    pub considered: u32,
    pub max_plies: usize,
    /// The share of games, other than restarts, that begin with a handicap that makes them even.
    pub evened_share: f64,
    /// The share of games that are played again from where their searches were most wrong.
    pub restart_share: f64,
    /// How many times the end of a game is played again if it was a fort.
    pub fort_restarts: u32,
    pub seed: u64,
}

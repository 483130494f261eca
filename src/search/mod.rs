//! Monte Carlo tree search with exact tactics. `docs/search.md` explains the method.

mod among;
mod clock;
pub mod gumbel;
mod levels;
mod params;
mod proof;
mod report;
mod searcher;
mod simulation;
mod solver;
pub mod tactics;
#[cfg(test)]
mod tests;
pub mod tree;
mod worker;

pub use among::Among;
pub use clock::{Allowance, Clock, TimeControl, thinking_time};
pub use levels::Level;
pub use params::{Param, Params};
pub use proof::Proof;
pub use report::{Candidate, Report, Stats};
pub use searcher::{Limits, Observer, Searcher, Unobserved};
pub use simulation::Simulation;
pub use solver::{Goal, Solution};

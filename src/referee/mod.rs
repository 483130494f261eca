//! The referee: plays engines against each other, judges by our rules and rates the result.
//!
//! `runner` hands games to `play`, which drives a `player` on each side. Each finished game goes to
//! the `journal` on disk and to the `ledger` in memory, and a `report` reads the ledger alone, so it
//! is the same whether the games were just played or read back. `docs/matches.md` is the manual.

mod clock;
mod export;
mod gpu;
mod journal;
mod ledger;
mod openings;
mod play;
mod player;
mod process;
mod progress;
mod record;
mod report;
mod runner;
mod settings;
mod spec;
mod stats;

pub use export::export_games;
pub use journal::{parse_record, read_record};
pub use ledger::Ledger;
pub use openings::Book;
pub use process::{guard, stop_on_interrupt};
pub use report::Report;
pub use runner::{Plan, run};
pub use settings::Settings;
pub use spec::{EngineSpec, Limit};
pub use stats::Sprt;

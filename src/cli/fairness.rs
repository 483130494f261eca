//! `hnefi fairness`: has the engine play itself, and reports each side's share.

use std::io::Write;

use anyhow::Result;

use super::flags::{NetworkFlags, RulesFlag, ThreadsFlag, progress_bar, within};
use crate::analysis::fairness::{Trial, yardstick};
use crate::engine::EngineOptions;
use crate::rules::MAX_PLIES;

/// For each game in progress.
const MEMORY_MB: usize = 256;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    rules: RulesFlag,
    #[command(flatten)]
    network: NetworkFlags,
    #[command(flatten)]
    threads: ThreadsFlag,
    /// New simulations for each move
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = within(2..=100_000_000u64))]
    nodes: u64,
    /// Games to play
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = within(1..=100_000usize))]
    games: usize,
    /// A game of this length is unfinished
    #[arg(long, value_name = "N", default_value_t = 400, value_parser = within(1..=MAX_PLIES))]
    max_plies: usize,
    /// Fixes the games
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (network, seed) = (args.network.options(1), args.seed);
    let trial = Trial {
        rules: args.rules.rules.into(),
        engine: EngineOptions {
            network,
            memory_mb: MEMORY_MB,
            movetime: None,
            seed,
            params: yardstick(),
        },
        nodes: args.nodes,
        games: args.games,
        max_plies: args.max_plies,
        threads: args.threads.count().min(args.games),
    };
    let bar = progress_bar(args.games, "games");
    let report = trial.run(|| bar.inc(1));
    bar.finish_and_clear();
    let text =
        if args.json { serde_json::to_string(&report?)? + "\n" } else { report?.to_string() };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

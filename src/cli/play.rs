//! Bare `hnefi`: the engine on standard input and output.

use anyhow::Result;

use super::flags::{NetworkFlags, RulesFlag, ThreadsFlag, within};
use crate::engine::{Engine, EngineOptions, MAX_SECONDS, MEMORY_RANGE_MB};
use crate::protocol::{self, Console};

#[derive(clap::Args)]
#[group(id = "play")]
pub struct Args {
    #[command(flatten)]
    network: NetworkFlags,
    #[command(flatten)]
    threads: ThreadsFlag,
    /// Megabytes for the tree and the cache
    #[arg(long, value_name = "MB", default_value_t = 2048, value_parser = within(MEMORY_RANGE_MB))]
    memory: usize,
    #[command(flatten)]
    rules: RulesFlag,
    /// The time for each move when the referee sets no clock [default: 15]
    #[arg(long, value_name = "SECONDS", value_parser = within(0.001..=MAX_SECONDS))]
    movetime: Option<f64>,
    /// Seeds the choice of moves when there is a temperature [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

pub fn run(args: Args) -> Result<()> {
    let options = EngineOptions {
        network: args.network.options(args.threads.count()),
        memory_mb: args.memory,
        movetime: args.movetime,
        seed: args.seed.unwrap_or_else(rand::random),
    };
    let mut engine = Engine::new(options, args.rules.rules)?;
    engine.network().announce(engine.rules());
    protocol::serve(&mut engine, &mut Console::standard());
    // The system takes back the tree far sooner than we could free it.
    std::mem::forget(engine);
    Ok(())
}

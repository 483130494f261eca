//! `hnefi analyze`: answers JSON queries on standard input.

use anyhow::Result;

use super::flags::{EngineFlags, RulesFlag};
use crate::protocol::Console;
use crate::protocol::analyze::{self, Defaults};

const DEFAULT_NODES: u64 = 800;

#[derive(clap::Args)]
#[group(id = "analyze")]
pub struct Args {
    #[command(flatten)]
    engine: EngineFlags,
    #[command(flatten)]
    rules: RulesFlag,
}

pub fn run(args: Args) -> Result<()> {
    let options = args.engine.options();
    let defaults = Defaults {
        rules: args.rules.rules.into(),
        nodes: options.nodes_or(DEFAULT_NODES),
        seconds: options.movetime,
    };
    analyze::serve(&options, &defaults, &mut Console::standard())
}

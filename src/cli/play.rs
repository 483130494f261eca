//! Bare `hnefi`: the engine on standard input and output.

use anyhow::Result;

use super::flags::{EngineFlags, RulesFlag};
use crate::engine::Engine;
use crate::protocol::{self, Console};

#[derive(clap::Args)]
#[group(id = "play")]
pub struct Args {
    #[command(flatten)]
    engine: EngineFlags,
    #[command(flatten)]
    rules: RulesFlag,
}

pub fn run(args: Args) -> Result<()> {
    let mut engine = Engine::new(args.engine.options(), args.rules.rules)?;
    engine.network().announce(engine.rules());
    protocol::serve(&mut engine, &mut Console::standard());
    // The system takes back the tree far sooner than we could free it.
    std::mem::forget(engine);
    Ok(())
}

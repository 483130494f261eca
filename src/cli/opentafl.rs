//! `hnefi opentafl`: an engine for OpenTafl.

use anyhow::Result;

use super::flags::EngineFlags;
use crate::protocol::{Console, opentafl};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    engine: EngineFlags,
}

pub fn run(args: Args) -> Result<()> {
    // OpenTafl never reads standard error, so a log would one day fill the pipe and block us.
    if std::env::var_os("HNEFI_LOG").is_none() {
        log::set_max_level(log::LevelFilter::Off);
    }
    opentafl::serve(args.engine.options(), &mut Console::standard())
}

//! `hnefi tablut`: an entrant for the Tablut Challenge.

use std::io::Write;

use anyhow::Result;

use super::flags::{EngineFlags, within};
use crate::engine::Engine;
use crate::notation::{parse_rules, parse_side};
use crate::protocol::tablut::{self, Entry};
use crate::rules::Side;

#[derive(clap::Args)]
pub struct Args {
    /// WHITE (the defenders, who begin) or BLACK
    #[arg(value_parser = parse_side)]
    role: Side,
    /// The server's limit for each move
    #[arg(value_parser = within(0.01..=86_400.0))]
    seconds: f64,
    /// The server's name or address
    address: String,
    /// [default: 5800 for WHITE, 5801 for BLACK]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The team's name, of which the server keeps ten characters
    #[arg(long, default_value = "Hnefi")]
    name: String,
    #[command(flatten)]
    engine: EngineFlags,
}

pub fn run(args: Args) -> Result<()> {
    let engine = Engine::new(args.engine.options(), parse_rules("ashton")?)?;
    engine.network().announce(engine.rules());
    let entry = Entry {
        side: args.role,
        seconds: args.seconds,
        host: args.address,
        port: args.port.unwrap_or(if args.role == Side::Defenders { 5800 } else { 5801 }),
        name: args.name,
    };
    let result = match tablut::play(engine, &entry)? {
        Some(winner) if winner == entry.side => "win",
        Some(_) => "loss",
        None => "draw",
    };
    Ok(writeln!(std::io::stdout(), "{result}")?)
}

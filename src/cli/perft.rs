//! `hnefi perft`: counts move sequences, to check the rules.

use std::io::Write;

use anyhow::Result;

use super::flags::{RulesFlag, within};
use crate::notation::fen;
use crate::rules::Game;

#[derive(clap::Args)]
pub struct Args {
    /// Plies; the count for each depth up to this is printed
    #[arg(value_parser = within(1..=20u32))]
    depth: u32,
    /// The position [default: the start]
    #[arg(long)]
    fen: Option<String>,
    #[command(flatten)]
    rules: RulesFlag,
    /// Print the count after each first move instead
    #[arg(long)]
    divide: bool,
}

pub fn run(args: Args) -> Result<()> {
    let game = match &args.fen {
        Some(text) => Game::from_setup(args.rules.rules, fen::parse(text)?)?,
        None => Game::new(args.rules.rules),
    };
    let mut out = std::io::stdout();
    if args.divide {
        game.divide(args.depth).iter().try_for_each(|(mv, count)| writeln!(out, "{mv} {count}"))?;
    } else {
        (1..=args.depth).try_for_each(|depth| writeln!(out, "{depth} {}", game.perft(depth)))?;
    }
    Ok(())
}

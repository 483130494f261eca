//! `hnefi review`: judges each move of a game.

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::flags::{EngineFlags, RulesFlag, progress_bar, within};
use crate::analysis::review::{Collection, review};
use crate::engine::Engine;
use crate::notation::text;
use crate::records::{self, Reading};
use crate::search::{Limits, Unobserved};

const DEFAULT_NODES: u64 = 1600;

#[derive(clap::Args)]
pub struct Args {
    /// An .otg file, a list of moves, a table of games or a match's record
    file: PathBuf,
    /// Which of the file's games, from 1
    #[arg(long, value_name = "N", value_parser = within(1..=usize::MAX))]
    game: Option<usize>,
    /// New simulations for each position [default: 1600, unless --movetime is given]
    #[arg(long, value_name = "N", value_parser = within(2..=1_000_000_000u64))]
    nodes: Option<u64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also write the game with a comment on each move
    #[arg(long, value_name = "FILE")]
    otg: Option<PathBuf>,
    #[command(flatten)]
    rules: RulesFlag,
    #[command(flatten)]
    engine: EngineFlags,
}

fn chosen_game(args: &Args) -> Result<Reading> {
    let text = text::decode(&text::read_bytes(&args.file, text::MAX_TEXT_BYTES)?);
    let games = Collection::open(&text)?;
    if let Some(otg) = args.otg.as_ref().filter(|_| !games.fits_otg()) {
        text::check_apart(&args.file, otg)?;
    }
    let number = match (args.game, games.count()) {
        (None, 1) => 1,
        (Some(number), count) if number <= count => number,
        (_, count) => bail!("choose among its games with --game, from 1 to {count}"),
    };
    games.read(number - 1, &args.rules.rules.clone().into())
}

pub fn run(args: Args) -> Result<()> {
    let name = || args.file.display().to_string();
    let Reading { mut record, fault } = chosen_game(&args).with_context(name)?;
    let game = record.game();
    let options = args.engine.options();
    let time = options.movetime.map(Duration::from_secs_f64);
    let nodes = args.nodes.or(time.is_none().then_some(DEFAULT_NODES));
    let limits =
        || Limits { nodes, deadline: time.map(|t| Instant::now() + t), ..Limits::default() };
    let mut engine = Engine::new(options, (**game.rules()).clone())?;
    engine.network().announce(game.rules());

    let bar = progress_bar(game.moves().len(), "moves");
    let review = review(&mut engine, &game, limits, &mut Unobserved, |_, _| bar.inc(1));
    bar.finish_and_clear();
    let review = review?;
    let report =
        if args.json { serde_json::to_string(&review)? + "\n" } else { review.to_string() };
    std::io::stdout().write_all(report.as_bytes())?;
    if let Some(fault) = fault {
        // An annotated copy would lack the rest of the game, and might replace the only whole one.
        return Err(fault.context(format!("{} is reviewed only up to a fault", name())));
    }
    if let Some(path) = &args.otg {
        review.annotate(&mut record);
        text::write_atomically(path, records::write_otg(&record).as_bytes())?;
    }
    Ok(())
}

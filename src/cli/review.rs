//! `hnefi review`: judges each move of a game, or of many.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::flags::{EngineFlags, RulesFlag, progress_bar, within};
use crate::analysis::review::survey::Survey;
use crate::analysis::review::{Collection, Effort, review};
use crate::engine::Engine;
use crate::notation::text;
use crate::records::{self, Reading};
use crate::search::Unobserved;

const DEFAULT_NODES: u64 = 1600;

#[derive(clap::Args)]
pub struct Args {
    /// A game file, a table of games, a match's record, or a folder of them
    file: PathBuf,
    /// Which of the file's games, from 1
    #[arg(long, value_name = "N", value_parser = within(1..=usize::MAX))]
    game: Option<usize>,
    /// Review every game, and give each player's accuracy
    #[arg(long, conflicts_with_all = ["game", "otg"])]
    all: bool,
    /// Review every game, keep each review in this file, and carry on from those that it has
    #[arg(long, value_name = "FILE", conflicts_with_all = ["game", "otg"])]
    out: Option<PathBuf>,
    /// Also list the positions with one provably winning move
    #[arg(long)]
    puzzles: bool,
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

pub fn run(args: Args) -> Result<()> {
    let options = args.engine.options();
    let (nodes, time) =
        (options.nodes_or(DEFAULT_NODES), options.movetime.map(Duration::from_secs_f64));
    let effort = Effort { nodes, time, finds_puzzles: args.puzzles };
    if args.all || args.out.is_some() || args.file.is_dir() {
        many(&args, effort)
    } else {
        one(&args, effort)
    }
}

fn print(text: &str) -> Result<()> {
    Ok(std::io::stdout().write_all(text.as_bytes())?)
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
        (_, count) => bail!("choose among its games with --game, from 1 to {count}, or give --all"),
    };
    games.read(number - 1, &args.rules.rules.clone().into())
}

fn one(args: &Args, effort: Effort) -> Result<()> {
    let name = || args.file.display().to_string();
    let Reading { mut record, fault } = chosen_game(args).with_context(name)?;
    let game = record.game();
    let mut engine = Engine::new(args.engine.options(), (**game.rules()).clone())?;
    engine.network().announce(game.rules());

    let bar = progress_bar(game.moves().len(), "moves");
    let review = review(&mut engine, &game, effort, &mut Unobserved, |_, _| bar.inc(1));
    bar.finish_and_clear();
    let review = review?;
    print(&if args.json { serde_json::to_string(&review)? + "\n" } else { review.to_string() })?;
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

/// A file, or those in a folder that are neither hidden nor the output.
fn inputs(path: &Path, out: Option<&Path>) -> Result<Vec<PathBuf>> {
    let check = |path: &Path| out.map_or(Ok(()), |out| text::check_apart(path, out));
    if !path.is_dir() {
        return check(path).map(|()| vec![path.into()]);
    }
    let mut paths = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    let is_hidden =
        |path: &Path| path.file_name().is_some_and(|it| it.as_encoded_bytes()[0] == b'.');
    paths.retain(|path| path.is_file() && !is_hidden(path) && check(path).is_ok());
    ensure!(!paths.is_empty(), "{} holds no files", path.display());
    paths.sort();
    Ok(paths)
}

/// A game that cannot be read is named and left out, and the run then fails at its end.
fn many(args: &Args, effort: Effort) -> Result<()> {
    ensure!(
        args.game.is_none() && args.otg.is_none(),
        "--game and --otg need a file, not a folder"
    );
    let (paths, rules) =
        (inputs(&args.file, args.out.as_deref())?, Arc::new(args.rules.rules.clone()));
    let mut survey = args.out.as_deref().map_or_else(|| Ok(Survey::default()), Survey::kept_in)?;
    let mut engine = Engine::new(args.engine.options(), args.rules.rules.clone())?;
    let (bar, mut faults) = (progress_bar(0, "games"), 0);
    let mut report = |error: anyhow::Error, place: &str| {
        bar.suspend(|| log::warn!("{}: {error:#}", text::printable(place)));
        faults += 1;
    };
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let text = text::read_bytes(&path, text::MAX_TEXT_BYTES).map(|bytes| text::decode(&bytes));
        let Ok(text) = text.map_err(|error| report(error, &name)) else { continue };
        let Ok(games) = Collection::open(&text).map_err(|error| report(error, &name)) else {
            continue;
        };
        bar.inc_length(games.count() as u64);
        for number in 1..=games.count() {
            bar.inc(1);
            let record = games.read(number - 1, &rules).and_then(Reading::whole);
            let record = record.and_then(|it| engine.set_game(it.game()).map(|()| it));
            let place = format!("{name}, game {number}");
            let Ok(record) = record.map_err(|error| report(error, &place)) else { continue };
            let network = engine.network().fingerprint.clone();
            let judge = || review(&mut engine, &record.game(), effort, &mut Unobserved, |_, _| {});
            survey.add((&name, number), &record, (&network, effort), judge).context(place)?;
        }
    }
    bar.finish_and_clear();
    print(&if args.json { format!("{}\n", survey.to_json()) } else { survey.to_string() })?;
    ensure!(faults == 0, "{faults} of the files or games could not be read");
    Ok(())
}

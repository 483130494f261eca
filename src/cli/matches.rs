//! `hnefi match`.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;

use crate::notation::parse_rules;
use crate::referee::{self, Book, EngineSpec, Limit, Plan, Report, Settings, Sprt};
use crate::rules::MAX_PLIES;

const MAX_PAIRS: usize = 100_000;
const DEFAULT_PAIRS: usize = 50;
const DEFAULT_SPRT_PAIRS: usize = 5_000;
const CHAMPIONSHIP_LIMIT: Limit = Limit::Movetime(15.0);

fn between(least: usize, most: usize) -> RangedU64ValueParser<usize> {
    (least as u64..=most as u64).into()
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    play: PlayArgs,
    /// Play nothing; report on this record
    #[arg(long, value_name = "FILE", conflicts_with = "PlayArgs")]
    report: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Also write each game to this folder as an .otg file
    #[arg(long, value_name = "FOLDER")]
    otg: Option<PathBuf>,
    /// Be the process that ends an engine when its referee dies
    #[arg(long, hide = true, exclusive = true)]
    guard: bool,
}

#[derive(clap::Args)]
struct PlayArgs {
    /// An engine, such as 'name=new,cmd=hnefi --net a.onnx,nodes=400'; give two or more
    ///
    /// Keys: cmd=COMMAND, name=NAME, protocol=gtp|uci, nodes=N, movetime=SECONDS,
    /// clock=MAIN+INC, option.NAME=VALUE, device=TEXT, min-speed=NODES_A_SECOND,
    /// margin=SECONDS (1), timeout=SECONDS (60). Quote a path that has spaces or commas.
    #[arg(long, value_name = "KEY=VALUE,...")]
    engine: Vec<String>,
    /// Nodes a move, for engines with no limit of their own
    #[arg(long, value_name = "N", value_parser = Limit::nodes, group = "limit")]
    nodes: Option<Limit>,
    /// Seconds a move, for engines with no limit of their own
    #[arg(long, value_name = "SECONDS", value_parser = Limit::movetime, group = "limit")]
    movetime: Option<Limit>,
    /// Seconds a game and seconds added a move, for engines with no limit of their own
    #[arg(long, value_name = "MAIN+INC", value_parser = Limit::clock, group = "limit")]
    clock: Option<Limit>,
    /// Pairs of games for each two engines [default: 50; 5000 with --sprt; all of --openings]
    #[arg(long, value_name = "N", value_parser = between(1, MAX_PAIRS))]
    pairs: Option<usize>,
    /// Games at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = between(1, 256))]
    concurrency: usize,
    /// The rule set
    #[arg(long, value_name = "NAME", default_value = "copenhagen")]
    rules: String,
    /// A file with one opening a line, in place of random ones
    #[arg(long, value_name = "FILE", conflicts_with_all = ["random_plies", "seed"])]
    openings: Option<PathBuf>,
    /// The length of a random opening
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = between(0, 100))]
    random_plies: usize,
    /// Chooses the random openings
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The length at which a game is unfinished and scores a half
    #[arg(long, value_name = "N", default_value_t = 600, value_parser = between(1, MAX_PLIES))]
    max_plies: usize,
    /// Stop once the first engine's lead is shown to be nearer ELO0 or ELO1
    #[arg(long, value_name = "ELO0,ELO1[,ALPHA,BETA]", allow_hyphen_values = true)]
    sprt: Option<Sprt>,
    /// Void a game during which nvidia-smi shows another program on the GPU
    #[arg(long)]
    watch_gpu: bool,
    /// How often in all a void game is tried
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    tries: u32,
    /// Eight pairs from fixed openings, 15 s a move, 600 plies, one game at a time, --watch-gpu
    #[arg(long, conflicts_with_all = [
        "limit", "pairs", "concurrency", "rules", "openings", "random_plies", "seed", "max_plies", "sprt"
    ])]
    championship: bool,
    /// The record of the games; if it exists, the match resumes
    #[arg(long, value_name = "FILE", default_value = "match.jsonl")]
    out: PathBuf,
}

impl PlayArgs {
    fn engines(&self) -> Result<Vec<EngineSpec>> {
        let preset = self.championship.then_some(CHAMPIONSHIP_LIMIT);
        let common = self.nodes.or(self.movetime).or(self.clock).or(preset);
        let parse = |text: &String| {
            let spec = EngineSpec::parse(text, common)?;
            ensure!(
                preset.is_none_or(|limit| spec.limit == limit),
                "--championship allows no limit but {CHAMPIONSHIP_LIMIT}"
            );
            Ok(spec)
        };
        self.engine.iter().map(|text| parse(text).context(format!("--engine '{text}'"))).collect()
    }

    fn plan(self) -> Result<Plan> {
        let (engines, rules) = (self.engines()?, Arc::new(parse_rules(&self.rules)?));
        let book = match &self.openings {
            Some(path) => Book::load(path, &rules)?,
            None if self.championship => Book::championship()?,
            None => Book::random(&rules, self.random_plies, self.seed, self.random_pairs())?,
        };
        let longest = book.longest();
        ensure!(
            longest < self.max_plies,
            "an opening of {longest} plies leaves no move to play within --max-plies"
        );
        let is_random = self.openings.is_none() && !self.championship;
        let pairs =
            if is_random { self.random_pairs() } else { self.pairs.unwrap_or(book.count()) };
        if pairs > book.count() {
            log::warn!("{pairs} pairs share {} openings, so games may repeat", book.count());
        }
        let settings = Settings {
            rules: rules.name.clone(),
            engines,
            openings: book.source.clone(),
            max_plies: self.max_plies,
            tries: self.tries,
            watch_gpu: self.watch_gpu || self.championship,
            sprt: self.sprt,
        };
        Ok(Plan { settings, book, pairs, concurrency: self.concurrency, record: self.out })
    }

    fn random_pairs(&self) -> usize {
        self.pairs.unwrap_or(if self.sprt.is_some() { DEFAULT_SPRT_PAIRS } else { DEFAULT_PAIRS })
    }
}

pub fn run(args: Args) -> Result<()> {
    if args.guard {
        referee::guard();
        return Ok(());
    }
    let (ledger, ended) = match &args.report {
        Some(path) => (referee::read_record(path)?, Ok(())),
        None => referee::run(&args.play.plan()?, &referee::stop_on_interrupt()?)?,
    };
    let report = Report::new(&ledger);
    let text =
        if args.json { serde_json::to_string_pretty(&report)? + "\n" } else { report.to_string() };
    let printed = std::io::stdout().write_all(text.as_bytes()).context("cannot print the report");
    if let Some(folder) = &args.otg {
        referee::export_games(&ledger, folder)?;
    }
    ended.and(printed)?;
    ensure!(ledger.has_result(), "no pair was played out, so the match has no result");
    Ok(())
}

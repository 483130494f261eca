//! `hnefi selfplay`: plays games for training.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, ensure};

use super::flags::{NetworkFlags, ScopeFlag, ThreadsFlag, within};
use crate::data::{GameFile, Scope};
use crate::net::{Network, NetworkOptions};
use crate::rules::{Game, MAX_PLIES, Rules};
use crate::selfplay::{self, Batch, Plan, Settings};

static STOP: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    network: NetworkFlags,
    #[command(flatten)]
    threads: ThreadsFlag,
    #[command(flatten)]
    rules: ScopeFlag,
    /// The folder to write files of games in
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    /// Stop after this many games [default: go on until interrupted]
    #[arg(long, value_name = "N")]
    games: Option<u64>,
    /// Games at once [default: a batch for each thread]
    #[arg(long, value_name = "N", value_parser = within(1..=65_536usize))]
    parallel: Option<usize>,
    /// Simulations for a move that trains the policy
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = within(2..=100_000u32))]
    full_simulations: u32,
    /// Simulations for any other move
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = within(2..=100_000u32))]
    quick_simulations: u32,
    /// The share of moves that train the policy
    #[arg(long, value_name = "SHARE", default_value_t = 0.25, value_parser = within(0.0..=1.0))]
    full_share: f64,
    /// The most moves that a search starts with
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = within(2..=1024u32))]
    considered: u32,
    /// Cut games at this length
    #[arg(long, value_name = "N", default_value_t = 400, value_parser = within(1..=MAX_PLIES))]
    max_plies: usize,
    /// Games in each file
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = within(1..=4096usize))]
    games_per_file: usize,
    /// A file of training games; a quarter of ours begin inside them
    #[arg(long, value_name = "FILE")]
    starts: Option<PathBuf>,
    /// The share of games that begin with a handicap that makes them even, for one-sided rules
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = within(0.0..=1.0))]
    evened_share: f64,
    /// The share of games that are played again from where their searches were most wrong
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = within(0.0..=1.0))]
    restart_share: f64,
    /// Times that the end of a game is played again if it was a fort
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = within(0..=100u32))]
    fort_restarts: u32,
    /// Makes the games repeatable [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop when standard input closes, so as not to outlive a parent
    #[arg(long)]
    supervised: bool,
}

fn read_starts(path: &Path, rules: &Arc<Rules>) -> Result<Vec<Game>> {
    let file = GameFile::read(path)?;
    ensure!(
        file.rules == rules.name,
        "{} holds games of {}, not {}",
        path.display(),
        file.rules,
        rules.name
    );
    file.games.iter().map(|game| game.replay(rules)).collect()
}

pub fn run(args: Args) -> Result<()> {
    let scope = args.rules.scope;
    let plan = Plan {
        settings: Settings {
            full_simulations: args.full_simulations,
            quick_simulations: args.quick_simulations,
            full_share: args.full_share,
            considered: args.considered,
            max_plies: args.max_plies,
            evened_share: args.evened_share,
            restart_share: args.restart_share,
            fort_restarts: args.fort_restarts,
            seed: args.seed.unwrap_or_else(rand::random),
        },
        network: NetworkOptions { many_games: true, ..args.network.options(args.threads.count()) },
        starts: args.starts.map_or(Ok(Vec::new()), |path| read_starts(&path, scope.rules()?))?,
        fresh: Game::new(scope.rules().map_or_else(|_| Rules::copenhagen().into(), Arc::clone)),
        folder: args.out,
        games: args.games.unwrap_or(u64::MAX),
        parallel: args.parallel,
        games_per_file: args.games_per_file,
    };
    ctrlc::set_handler(|| STOP.store(true, Ordering::Relaxed))?;
    if args.supervised {
        std::thread::spawn(|| {
            let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
            STOP.store(true, Ordering::Relaxed);
        });
    }
    let load = || Network::load(&plan.network, plan.fresh.rules());
    let announce = |batch: &Batch| {
        // The games are on disk, and matter more than whether anyone is listening.
        if let Ok(line) = serde_json::to_string(batch) {
            let _ = writeln!(std::io::stdout(), "{line}");
        }
    };
    match scope {
        Scope::One(_) => selfplay::run(&plan, load, &STOP, announce),
        Scope::Family => selfplay::run_family(&plan, &STOP, announce),
    }
}

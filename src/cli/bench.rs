//! `hnefi bench`: the figures in `docs/performance.md`.

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::flags::{NetworkFlags, within};
use crate::bench::{self, Tally, for_time};
use crate::net::Network;
use crate::rules::Game;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    /// The network with no search
    Network,
    /// The real search on one thread and on two, beside the bare network
    Search,
    /// The search with a network that costs nothing, and its memory
    Standin,
    /// Play and self-play on two threads, feeding a simulated GPU
    Device,
    /// Each instruction set of our own kernels, if they know the network
    Kernels,
    /// The rules
    Perft,
    /// A count that changes only when play does
    Signature,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    network: NetworkFlags,
    /// Use the halfway points of these Copenhagen games, one on each line
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
    /// The time for each measurement on each position
    #[arg(long, default_value_t = 0.5, value_parser = within(0.001..=3600.0))]
    seconds: f64,
    /// Measure just these, separated by commas
    #[arg(long, value_enum, value_delimiter = ',')]
    only: Vec<Part>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

struct Figure {
    key: String,
    label: String,
    value: f64,
    decimals: usize,
}

fn figure(key: &str, label: &str, value: f64, decimals: usize) -> Figure {
    Figure { key: key.into(), label: label.into(), value, decimals }
}

pub fn run(args: Args) -> Result<()> {
    let games = args
        .positions
        .as_deref()
        .map_or_else(|| Ok(bench::own_positions()), bench::read_positions)?;
    let wants = |part: Part| args.only.is_empty() || args.only.contains(&part);
    let time = Duration::from_secs_f64(args.seconds);
    let (mut figures, mut names) = (Vec::new(), Vec::new());
    if wants(Part::Network) || wants(Part::Search) {
        let mut network = Network::load(&args.network.options(1), games[0].rules())?;
        names = vec![("net", network.name.clone()), ("device", network.device.clone())];
        if wants(Part::Search) {
            figures.extend(real_search(&args.network, network, &games, time)?);
        } else {
            figures.push(bare(bench::bare_rate(&mut network, &games, 4 * time)?));
        }
    }
    if wants(Part::Standin) {
        let size = games[0].rules().size();
        let mut searches = [1, 2].map(|n| (bench::stand_in_searcher(size, n), Tally::default()));
        let mut bytes = 0.0;
        for game in &games {
            for (searcher, tally) in &mut searches {
                let stats = bench::search(searcher, game, for_time(time))?;
                tally.add(stats.nodes as f64, stats.elapsed);
            }
            bytes += bench::bytes_per_simulation(game)? / games.len() as f64;
        }
        let [one, two] = searches.map(|(_, tally)| tally.rate());
        figures.push(figure("standin", "stand-in network, simulations/s", one, 0));
        figures.push(figure("standin_ratio", "  two threads as a multiple of one", two / one, 3));
        figures.push(figure("bytes", "tree, bytes a simulation", bytes, 0));
        let ratio = bench::full_tree_ratio(&games[0])?;
        figures.push(figure("full_ratio", "  share of its speed once it is full", ratio, 3));
    }
    if wants(Part::Device) {
        let play = bench::device::in_play(&games, time)?;
        let own = bench::device::in_self_play(games[0].restarted(), 16 * time)?;
        figures.extend([
            figure("device", "simulated GPU in play, positions/s", play.rate, 0),
            figure("device_padding", "  share of padding", play.padding, 3),
            figure("device_selfplay", "simulated GPU in self-play, positions/s", own.rate, 0),
            figure("device_selfplay_padding", "  share of padding", own.padding, 3),
        ]);
    }
    if wants(Part::Kernels) {
        let file = args.network.options(1).file;
        for (name, rate) in bench::kernel_rates(file.as_deref(), 2 * time) {
            figures.push(figure(&name, &format!("kernels on {name}, evaluations/s"), rate?, 0));
        }
    }
    if wants(Part::Perft) {
        let mut tally = Tally::default();
        for game in games.iter().step_by(4) {
            let start = Instant::now();
            tally.add(game.perft(4) as f64, start.elapsed());
        }
        figures.push(figure("perft", "perft 4, leaves/s", tally.rate(), 0));
        let ratio = bench::quiet_perft_ratio(&games[0].restarted());
        figures.push(figure("perft_quiet_ratio", "  share left after 200 quiet plies", ratio, 3));
    }
    if wants(Part::Signature) {
        figures.push(figure("signature", "signature", bench::signature()? as f64, 0));
    }

    let mut out = std::io::stdout();
    if args.json {
        let names = names.into_iter().map(|(key, name)| (key.into(), name.into()));
        let numbers = figures.iter().map(|figure| (figure.key.clone(), figure.value.into()));
        writeln!(out, "{}", serde_json::Value::Object(names.chain(numbers).collect()))?;
    } else {
        names.iter().try_for_each(|(key, name)| writeln!(out, "{key}: {name}"))?;
        for Figure { label, value, decimals, .. } in figures {
            writeln!(out, "{label:40} {value:>10.decimals$}")?;
        }
    }
    Ok(())
}

fn bare(rate: f64) -> Figure {
    figure("network", "bare network, evaluations/s", rate, 0)
}

/// Takes the three measurements in turn on each position, so that a change in the machine's speed
/// touches them alike.
fn real_search(
    flags: &NetworkFlags,
    mut network: Network,
    games: &[Game],
    time: Duration,
) -> Result<[Figure; 5]> {
    let load = |threads: usize| {
        Network::load(&flags.options(threads), games[0].rules()).map(bench::searcher)
    };
    let mut searches = [(load(1)?, Tally::default()), (load(2)?, Tally::default())];
    let mut alone = 0.0;
    for game in games {
        alone += bench::bare_rate(&mut network, games, time)? / games.len() as f64;
        for (searcher, tally) in &mut searches {
            let stats = bench::search(searcher, game, for_time(time))?;
            tally.add(stats.evaluations as f64, stats.elapsed);
        }
    }
    let [one, two] = searches.map(|(_, tally)| tally.rate());
    Ok([
        bare(alone),
        figure("search", "search on one thread, evaluations/s", one, 0),
        figure("search_ratio", "  as a share of the bare network", one / alone, 3),
        figure("two_threads", "search on two threads, evaluations/s", two, 0),
        figure("two_threads_ratio", "  as a multiple of one thread", two / one, 3),
    ])
}

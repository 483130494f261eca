//! `hnefi doctor`: what was found and why, and whether each backend is right and how fast.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::flags::ThreadsFlag;
use crate::bench;
use crate::net::check::{self, Difference};
use crate::net::onnxruntime::folders::data_folder;
use crate::net::onnxruntime::{Card, Library};
use crate::net::{Backend, Embedded, Model, Network, NetworkOptions, Precision, Query};
use crate::notation::text;
use crate::rules::{Rules, with_history};

const POSITIONS: usize = 64;
const REPORT_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Args {
    /// Check this network instead of the embedded one
    #[arg(long, value_name = "FILE")]
    net: Option<PathBuf>,
    /// Check on the positions of these Copenhagen games, one on each line, instead of random ones
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
    /// Time a real search on each backend too, and write all the figures to this JSON file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    threads: ThreadsFlag,
}

/// The mean error in the value or the policy that a precision can account for.
fn tolerance(precision: Precision) -> f32 {
    match precision {
        Precision::Float32 => 0.002,
        Precision::Float16 => 0.02,
        Precision::Int8 => 0.15,
    }
}

fn say(found: Result<String>) -> String {
    found.unwrap_or_else(|why| format!("none: {why:#}"))
}

/// The positions to check on, with the reference's answers.
fn expected(args: &Args, reference: &mut Network) -> Result<Vec<Query>> {
    let mut queries = Vec::new();
    match &args.positions {
        None => queries = check::sample_queries(&reference.planes, reference.size, POSITIONS),
        Some(path) => {
            for mut game in bench::read_positions(path)? {
                reference.check_fits(game.rules())?;
                while game.undo().is_some() {
                    queries.push(with_history!(game.history(), |history| Query::new(
                        &reference.planes,
                        history
                    )));
                }
            }
        }
    }
    check::answer(&mut *reference.evaluators[0], &queries, POSITIONS)
}

/// A line about a backend that has started, and its part of the report.
fn examine(network: &mut Network, expected: &[Query]) -> Result<(String, Value)> {
    let evaluator = &mut *network.evaluators[0];
    let answers = check::answer(evaluator, expected, POSITIONS)?;
    let Difference { value, policy } = Difference::between(&answers, expected);
    let verdict = if answers.iter().any(|query| query.answer.broken) {
        "WRONG (NaN or infinity)"
    } else if (Difference { value, policy }).is_within(tolerance(network.precision)) {
        "ok"
    } else {
        "WRONG"
    };
    let rate = check::rate(evaluator, expected, Duration::from_millis(500))?;
    let line = format!(
        "{verdict}: {rate:.0} evaluations/s, mean error {value:.4} in value and {policy:.4} in policy; {}",
        network.device
    );
    let figures = json!({
        "verdict": verdict,
        "device": network.device,
        "value_error": value,
        "policy_error": policy,
        "evaluations_per_second": rate,
        "batches": network.timings,
    });
    Ok((line, figures))
}

/// Simulations a second in a few middle games, if the network can play them.
fn search_rate(options: &NetworkOptions) -> Result<Option<f64>> {
    let (games, mut tally) = (bench::own_positions(), bench::Tally::default());
    let network = Network::load(options, games[0].rules())?;
    if network.check_fits(games[0].rules()).is_err() {
        return Ok(None);
    }
    let mut searcher = bench::searcher(network);
    for game in games.iter().step_by(6) {
        let stats = bench::search(&mut searcher, game, bench::for_time(Duration::from_secs(1)))?;
        tally.add(stats.nodes as f64, stats.elapsed);
    }
    Ok(Some(tally.rate()))
}

pub fn run(args: Args) -> Result<()> {
    if let Some(report) = &args.report {
        args.net.iter().chain(&args.positions).try_for_each(|it| text::check_apart(it, report))?;
    }
    let mut out = std::io::stdout();
    let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
    let program = format!("Hnefi {} on {os} {arch}", env!("CARGO_PKG_VERSION"));
    writeln!(out, "{program}")?;
    let folder = say(data_folder().map(|folder| folder.display().to_string()));
    writeln!(out, "data folder  {folder}")?;
    let library = Library::get();
    let title = library.as_ref().ok().map(|it| it.title());
    let found = library.map(|it| format!("{} at {}, {}", it.title(), it.path.display(), it.origin));
    writeln!(out, "runtime      {}", say(found))?;
    let card = Card::find().map(|it| format!("{}, with a driver for CUDA {}", it.name, it.cuda));
    let card = say(card);
    writeln!(out, "GPU          {card}")?;

    let embedded = || Ok(Embedded::copenhagen().model(Precision::Float32));
    let model = args.net.as_deref().map_or_else(embedded, Model::read)?;
    let (name, size, planes) = (&model.name, model.size, model.planes.count());
    let about = format!("{name}: {size}x{size}, {planes} planes, {}", model.precision);
    writeln!(out, "network      {about}")?;
    let options = NetworkOptions { file: args.net.clone(), threads: 1, ..Default::default() };
    let on_cpu = if title.is_some() { Backend::Cpu } else { Backend::Builtin };
    let mut reference = Network::load_on(on_cpu, model.into(), &options)?;
    let expected = expected(&args, &mut reference)?;
    writeln!(out, "reference    {}, on {} positions\n", reference.device, expected.len())?;

    let (mut is_right, mut backends) = (true, json!({}));
    let threads = args.threads.count();
    for backend in
        [Backend::Cuda, Backend::Tensorrt, Backend::Webgpu, Backend::Cpu, Backend::Builtin]
    {
        let options = NetworkOptions { backend, ..options.clone() };
        let figures = &mut backends[backend.to_string()];
        let line;
        (line, *figures) = match Network::load(&options, &Rules::copenhagen()) {
            Ok(mut network) => examine(&mut network, &expected)?,
            Err(why) => {
                let causes: Vec<String> = why.chain().skip(1).map(ToString::to_string).collect();
                let cause = causes.join(": ");
                writeln!(out, "{backend:9} unavailable: {cause}")?;
                *figures = json!({ "verdict": "unavailable", "cause": cause });
                continue;
            }
        };
        writeln!(out, "{backend:9} {line}")?;
        is_right &= figures["verdict"] == "ok";
        if args.report.is_some() {
            let rate = search_rate(&NetworkOptions { threads, ..options })?;
            figures["search"] = json!({ "threads": threads, "simulations_per_second": rate });
        }
    }
    let chosen =
        Network::load(&NetworkOptions { threads, ..options }, &Rules::copenhagen())?.device;
    writeln!(out, "\n--backend auto takes {}", chosen.split(' ').next().unwrap_or_default())?;
    if let Some(path) = &args.report {
        let report = json!({
            "version": REPORT_VERSION,
            "program": program,
            "runtime": title,
            "gpu": card,
            "network": about,
            "backends": backends,
            "auto": chosen,
        });
        text::write_atomically(path, format!("{report:#}\n").as_bytes())?;
    }
    ensure!(is_right, "a backend gives wrong answers");
    Ok(())
}

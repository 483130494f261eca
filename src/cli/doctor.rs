//! `hnefi doctor`: what was found and why, and whether each backend is right and how fast.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::net::check::{self, Difference};
use crate::net::onnxruntime::{Card, Library, data_folder};
use crate::net::{Backend, Embedded, Model, Network, NetworkOptions, Precision};
use crate::rules::Rules;

const POSITIONS: usize = 64;

#[derive(clap::Args)]
pub struct Args {
    /// Check this network instead of the embedded one
    #[arg(long, value_name = "FILE")]
    net: Option<PathBuf>,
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

pub fn run(args: Args) -> Result<()> {
    let mut out = std::io::stdout();
    let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
    writeln!(out, "Hnefi {} on {os} {arch}", env!("CARGO_PKG_VERSION"))?;
    writeln!(
        out,
        "data folder  {}",
        say(data_folder().map(|folder| folder.display().to_string()))
    )?;
    let library =
        Library::get().map(|it| format!("{} at {}, {}", it.title(), it.path.display(), it.origin));
    let has_library = library.is_ok();
    writeln!(out, "runtime      {}", say(library))?;
    let card =
        Card::find().map(|card| format!("{}, with a driver for CUDA {}", card.name, card.cuda));
    writeln!(out, "GPU          {}", say(card))?;

    let model = args
        .net
        .as_deref()
        .map_or_else(|| Ok(Embedded::copenhagen().model(Precision::Float32)), Model::read)?;
    let (size, planes) = (model.size, model.planes.count());
    writeln!(
        out,
        "network      {}: {size}x{size}, {planes} planes, {}",
        model.name, model.precision
    )?;
    let options = NetworkOptions { file: args.net, threads: 1, ..NetworkOptions::default() };
    let on_cpu = if has_library { Backend::Cpu } else { Backend::Builtin };
    let mut reference = Network::load_on(on_cpu, model.into(), &options)?;
    let queries = check::sample_queries(&reference.planes, size, POSITIONS);
    let expected = check::answer(&mut *reference.evaluators[0], &queries, POSITIONS)?;
    writeln!(out, "reference    {}, on {POSITIONS} positions\n", reference.device)?;

    let (mut is_right, mut chosen) = (true, None);
    for backend in [Backend::Cuda, Backend::Tensorrt, Backend::Cpu, Backend::Builtin] {
        let mut network = match Network::load(
            &NetworkOptions { backend, ..options.clone() },
            &Rules::copenhagen(),
        ) {
            Ok(network) => network,
            Err(why) => {
                let causes: Vec<String> = why.chain().skip(1).map(ToString::to_string).collect();
                writeln!(out, "{backend:9} unavailable: {}", causes.join(": "))?;
                continue;
            }
        };
        let evaluator = &mut *network.evaluators[0];
        let answers = check::answer(evaluator, &queries, POSITIONS)?;
        let difference = Difference::between(&answers, &expected);
        let is_finite = answers.iter().all(|query| !query.answer.broken);
        let agrees = is_finite && difference.is_within(tolerance(network.precision));
        let rate = check::rate(evaluator, &queries, Duration::from_millis(500))?;
        writeln!(
            out,
            "{backend:9} {}: {rate:.0} evaluations/s, mean error {:.4} in value and {:.4} in policy; {}",
            if agrees {
                "ok"
            } else if is_finite {
                "WRONG"
            } else {
                "WRONG (NaN or infinity)"
            },
            difference.value,
            difference.policy,
            network.device
        )?;
        is_right &= agrees;
        chosen = chosen.or((backend != Backend::Tensorrt).then_some(backend));
    }
    if let Some(backend) = chosen {
        writeln!(out, "\n--backend auto takes {backend}")?;
    }
    ensure!(is_right, "a backend gives wrong answers");
    Ok(())
}

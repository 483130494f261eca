//! UCI's options.

use anyhow::{Context, Result};

use super::Session;
use crate::engine::{Engine, MAX_THREADS, MEMORY_RANGE_MB};
use crate::notation::{join, parse_rules};
use crate::protocol::{network_file, network_name, number, split_word};
use crate::rules::{Game, Rules};
use crate::search::Params;

const MAX_MULTIPV: usize = 1000;

pub(super) fn list(engine: &Engine) -> String {
    let options = engine.options();
    let file = network_name(&options.network);
    let variants = join(Rules::presets().map(|rules| format!("var {}", rules.name)));
    let most = MEMORY_RANGE_MB.end();
    let mut lines = vec![
        format!("NNFile type string default {file}"),
        format!("MultiPV type spin default 1 min 1 max {MAX_MULTIPV}"),
        format!("Variant type combo default {} {variants}", engine.rules().name),
        "MemoryLimit type string default None".into(),
        format!("Threads type spin default {} min 1 max {MAX_THREADS}", options.network.threads),
        format!("Hash type spin default {} min 1 max {most}", options.memory_mb),
    ];
    for param in Params::ALL {
        let name = if param.name == "ponder" { "Ponder" } else { param.name };
        let kind = if param.is_switch { "check" } else { "string" };
        lines.push(format!("{name} type {kind} default {}", param.get(&engine.params)));
    }
    lines.iter().map(|line| format!("option name {line}")).collect::<Vec<_>>().join("\n")
}

pub(super) fn set(session: &mut Session<'_>, text: &str) -> Result<String> {
    let after = |keyword: &str, text| {
        let (word, rest) = split_word(text);
        let is_there = word.eq_ignore_ascii_case(keyword) && !rest.is_empty();
        is_there.then_some(rest).context("use setoption name NAME value VALUE")
    };
    let (name, rest) = split_word(after("name", text)?);
    let value = after("value", rest)?;
    let engine = &mut *session.engine;
    match name.to_lowercase().as_str() {
        "multipv" => session.multipv = number(name, value, 1..=MAX_MULTIPV)?,
        "variant" => engine.new_game(Game::new(parse_rules(value)?))?,
        "nnfile" => engine.reconfigure(|options| options.network.file = network_file(value))?,
        "threads" => {
            let threads = number(name, value, 1..=MAX_THREADS)?;
            engine.reconfigure(|options| options.network.threads = threads)?;
        }
        "hash" => {
            // Tools that default to a megabyte or two still get a working engine.
            let megabytes = number(name, value, 1..=*MEMORY_RANGE_MB.end())?;
            engine.reconfigure(|options| {
                options.memory_mb = megabytes.max(*MEMORY_RANGE_MB.start())
            })?;
        }
        "memorylimit" => {
            if !value.eq_ignore_ascii_case("none") {
                number(name, value, 0.0..=1.0)?;
            }
            return Ok(format!("{name} has no effect: memory is fixed by Hash"));
        }
        _ => engine.params.set(name, value)?,
    }
    Ok(format!("{name} set to {value}"))
}

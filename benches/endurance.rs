//! Long runs of the real program, timed from outside: `cargo bench --bench endurance`, or add
//! `-- fast`, `-- slow` or `-- memory` for one of them. The exit status says whether all held.

mod common;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use common::{FIXED_MB, Process, is_asked_for};
use hnefi::notation::parse_move;
use hnefi::rules::{AnyHistory, Game, Move, Rules};
use hnefi::search::tactics;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

/// Whether the game can go on for long after this move: nothing is captured or proven.
fn is_quiet(game: &Game, mv: Move) -> bool {
    let mut game = game.clone();
    game.play(mv).expect("the engine's moves are legal");
    let AnyHistory::Narrow(mut line) = game.history().clone() else { unreachable!() };
    let is_open = |(_, proof): &(Move, Option<_>)| proof.is_none();
    game.last_captures().is_empty()
        && game.outcome().is_none()
        && tactics::prove_moves(&mut line, || tactics::Care::Thorough).iter().all(is_open)
}

/// The engine plays both sides. With `prolong`, a move that would bring the end nearer is taken
/// back and replaced.
fn lateness(plies: usize, seconds: f64, prolong: bool) -> bool {
    let (mut engine, mut game) = (Process::start(&[]), Game::new(Rules::copenhagen()));
    let (mut rng, mut times) = (Xoshiro256PlusPlus::seed_from_u64(1), Vec::new());
    engine.ok(&format!("time_settings 0 {seconds} 1"));
    while game.moves().len() < plies && game.outcome().is_none() {
        let (side, start) = (game.turn(), Instant::now());
        let mut mv = parse_move(&engine.ok(&format!("genmove {side}"))).expect("a move");
        times.push(start.elapsed().as_secs_f64());
        if prolong && !is_quiet(&game, mv) {
            let mut others = game.legal_moves();
            others.shuffle(&mut rng);
            mv = others.into_iter().find(|&other| is_quiet(&game, other)).unwrap_or(mv);
            engine.ok("undo");
            engine.ok(&format!("play {side} {mv}"));
        }
        game.play(mv).expect("a legal move");
    }
    times.sort_by(f64::total_cmp);
    let (count, late) = (times.len(), times.iter().filter(|&&time| time > seconds).count());
    println!(
        "{count} moves at {seconds} s: median {:.3} s, slowest {:.3} s, {late} late",
        times[count / 2],
        times[count - 1]
    );
    late == 0 && count == plies
}

/// Ten minutes of analysis in so little memory that the tree is full for most of them. Linux only.
fn memory() -> bool {
    const LIMIT_MB: f64 = 128.0;
    let mut engine = Process::start(&["--memory", &LIMIT_MB.to_string(), "--threads", "2"]);
    engine.ok("name");
    let at_start = engine.status_number("VmHWM") / 1024.0;
    engine.send("analyze 1000");
    std::thread::sleep(Duration::from_secs(600));
    engine.send("");
    engine.reply();
    let (nodes, peak) = (engine.stat("nodes"), engine.status_number("VmHWM") / 1024.0);
    println!(
        "{nodes} simulations under --memory {LIMIT_MB}: {at_start:.0} MB at the start, {peak:.0} MB at the peak"
    );
    peak <= LIMIT_MB + FIXED_MB
}

fn main() -> ExitCode {
    let skips = |name: &str| !is_asked_for(name);
    let held = [
        skips("fast") || lateness(600, 0.2, true),
        skips("slow") || lateness(20, 15.0, false),
        skips("memory") || memory(),
    ];
    if held.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

//! Whole games under every rule set: `cargo bench --bench variants`, or add `-- random` or
//! `-- clock` for one part. The exit status says whether all held.

mod common;

use std::process::ExitCode;
use std::time::Instant;

use common::{FIXED_MB, Process, is_asked_for};
use hnefi::notation::parse_move;
use hnefi::rules::{Game, Rules, Side};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

const SECONDS: f64 = 0.1;
const GAMES_A_SIDE: usize = 10;
const MAX_PLIES: usize = 600;
const MEMORY_MB: f64 = 16.0;

/// Plays a game in which `random`, if it is a side, moves blindly. Gives the slowest reply too.
fn play(engine: &mut Process, rules: &Rules, random: Option<Side>, seed: u64) -> (Game, f64) {
    let (mut game, mut slowest) = (Game::new(rules.clone()), 0.0f64);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    engine.ok("clear_board");
    engine.ok(&format!("time_settings 0 {SECONDS} 1"));
    while game.outcome().is_none() && game.moves().len() < MAX_PLIES {
        let (side, start) = (game.turn(), Instant::now());
        let mv = if random == Some(side) {
            let mv = *game.legal_moves().choose(&mut rng).expect("the game goes on");
            engine.ok(&format!("play {side} {mv}"));
            mv
        } else {
            parse_move(&engine.ok(&format!("genmove {side}"))).expect("a move")
        };
        slowest = slowest.max(start.elapsed().as_secs_f64());
        game.play(mv).expect("a legal move");
    }
    (game, slowest)
}

/// The evaluator with no network, on one thread. Each side's games have a thread of their own.
fn beats_random(rules: &Rules) -> bool {
    let games_as = |side: Side| {
        let mut engine =
            Process::start(&["--net", "none", "--threads", "1", "--rules", &rules.name]);
        let winners = (0..GAMES_A_SIDE).map(|seed| {
            let game = play(&mut engine, rules, Some(!side), seed as u64).0;
            game.outcome().and_then(|outcome| outcome.winner)
        });
        let winners: Vec<_> = winners.collect();
        [side, !side].map(|who| winners.iter().filter(|&&winner| winner == Some(who)).count())
    };
    let results = std::thread::scope(|scope| {
        let sides =
            [Side::Attackers, Side::Defenders].map(|side| scope.spawn(move || games_as(side)));
        sides.map(|thread| thread.join().expect("the games were played"))
    });
    println!(
        "{}: [won, lost] of {GAMES_A_SIDE} as attackers and as defenders: {results:?}",
        rules.name
    );
    results
        .iter()
        .all(|&[won, lost]| lost == 0 && (rules.size() > 11 || 10 * won >= 9 * GAMES_A_SIDE))
}

/// The engine against itself, with whichever network it chooses. Linux only.
fn keeps_its_limits(rules: &Rules) -> bool {
    let mut engine = Process::start(&["--memory", &MEMORY_MB.to_string(), "--rules", &rules.name]);
    let (game, slowest) = play(&mut engine, rules, None, 0);
    let (plies, peak) = (game.moves().len(), engine.status_number("VmHWM") / 1024.0);
    let result = game.outcome().map_or("unfinished".into(), |outcome| outcome.to_string());
    println!(
        "{}: {result} in {plies} plies; slowest {slowest:.3} s; peak {peak:.0} MB",
        rules.name
    );
    slowest <= SECONDS && peak <= MEMORY_MB + FIXED_MB
}

fn main() -> ExitCode {
    let parts = [("random", beats_random as fn(&Rules) -> bool), ("clock", keeps_its_limits)];
    let chosen = parts.into_iter().filter(|(name, _)| is_asked_for(name));
    let results = chosen.flat_map(|(_, part)| Rules::presets().map(move |rules| part(&rules)));
    if results.filter(|held| !held).count() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

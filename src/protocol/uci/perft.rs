//! UCI's `perft`, which listens while it counts.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::protocol::{Console, number, split_word};
use crate::rules::Game;

/// `hnefi perft` has no such limit.
const MAX_DEPTH: u32 = 5;
/// Counts as deep as this take milliseconds, and are not interrupted.
const QUICK_DEPTH: u32 = 2;
/// A `quit` that comes as soon as this after `perft` was written with it, by a script that wants the count.
const SCRIPT_SECONDS: f64 = 0.05;

pub(super) fn perft(
    console: &mut Console,
    game: &Game,
    text: &str,
    sent: Instant,
) -> Result<String> {
    let (depth, mode) = split_word(text);
    let depth = number("the depth", depth, 0..=MAX_DEPTH)?;
    ensure!(["", "divide"].contains(&mode), "use perft DEPTH [divide]");
    let mut listen = || {
        let is_stopped = console.arrived().iter().any(|line| {
            let is_later =
                line.asked.saturating_duration_since(sent).as_secs_f64() > SCRIPT_SECONDS;
            let name = split_word(line.start()).0.to_lowercase();
            name == "stop" || name == "quit" && is_later
        });
        ensure!(!is_stopped, "perft was stopped");
        Ok(())
    };
    let mut game = game.clone();
    if mode.is_empty() || depth == 0 {
        return Ok(format!("nodes {}", count(&mut game, depth, &mut listen)?));
    }
    let (mut lines, mut total) = (String::new(), 0);
    for mv in game.legal_moves() {
        game.play(mv)?;
        let leaves = count(&mut game, depth - 1, &mut listen)?;
        game.undo();
        (lines, total) = (lines + &format!("{mv:#} {leaves}\n"), total + leaves);
    }
    Ok(format!("{lines}nodes {total}"))
}

fn count(game: &mut Game, depth: u32, listen: &mut impl FnMut() -> Result<()>) -> Result<u64> {
    if depth <= QUICK_DEPTH {
        return Ok(game.perft(depth));
    }
    let mut leaves = 0;
    for mv in game.legal_moves() {
        listen()?;
        game.play(mv)?;
        leaves += count(game, depth - 1, listen)?;
        game.undo();
    }
    Ok(leaves)
}

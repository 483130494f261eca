//! Looking back at games: opening them, judging each move, and saying why things happened.

mod collection;
pub mod explain;
mod text;

use anyhow::Result;
use serde::Serialize;

pub use collection::read_games;

use crate::engine::Engine;
use crate::notation::{fen, join};
use crate::rules::{Game, Side};
use crate::search::{Candidate, Limits, Observer};

/// Rises when a key of the JSON is removed or changes its meaning, not when one is added.
const VERSION: u32 = 1;
const MAX_TURNING_POINTS: usize = 5;
const MAX_LINE_PLIES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Inaccuracy,
    Mistake,
    Blunder,
}

impl Mark {
    /// For a move that gave away so much of its side's chances.
    fn of(lost: f32) -> Option<Mark> {
        let marks = [(0.3, Mark::Blunder), (0.2, Mark::Mistake), (0.1, Mark::Inaccuracy)];
        marks.into_iter().find(|&(least, _)| lost >= least).map(|(_, mark)| mark)
    }
}

/// Chances run from 0 to 1, with a draw as a half.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    pub ply: usize,
    pub side: Side,
    #[serde(rename = "move")]
    pub mv: String,
    /// The attackers' chances before the move, and after it.
    pub before: f32,
    pub after: f32,
    pub best: String,
    /// What is expected to follow the best move, that included.
    pub line: String,
    /// How much of its own side's chances the move gave away.
    pub lost: f32,
    pub mark: Option<Mark>,
}

#[derive(Debug, Serialize)]
pub struct Review {
    version: u32,
    rules: String,
    start: String,
    network: String,
    /// As GTP's `result` gives it.
    result: String,
    ending: Option<String>,
    moves: Vec<Verdict>,
    /// The plies of the worst mistakes, in order.
    turning_points: Vec<usize>,
}

/// The attackers' chances if a move of `mover`'s is played.
pub fn attackers_chances(candidate: &Candidate, mover: Side) -> f32 {
    if mover == Side::Attackers { candidate.win_rate() } else { 1.0 - candidate.win_rate() }
}

/// Searches each position of a game under `limits`, and shows `tell` each verdict as it is reached.
/// If the observer stops it, the review covers the moves so far.
pub fn review<O: Observer>(
    engine: &mut Engine,
    game: &Game,
    limits: impl Fn() -> Limits,
    observer: &mut O,
    mut tell: impl FnMut(&mut O, &Verdict),
) -> Result<Review> {
    // The attackers' chances, and the best move if the game goes on.
    let judge = |engine: &mut Engine, observer: &mut O| {
        if let Some(outcome) = engine.game().outcome() {
            return Ok((
                outcome.winner.map_or(0.5, |side| f32::from(side == Side::Attackers)),
                None,
            ));
        }
        let best = engine.think(limits(), observer)?.report.candidates.swap_remove(0);
        anyhow::Ok((attackers_chances(&best, engine.game().turn()), Some(best)))
    };
    engine.new_game(game.restarted())?;
    let (mut moves, mut now) = (Vec::new(), judge(engine, observer)?);
    for (&mv, ply) in game.moves().iter().zip(1..) {
        let side = engine.game().turn();
        engine.play(mv)?;
        let next = judge(engine, observer)?;
        let (before, best) = std::mem::replace(&mut now, next);
        let Some(best) = best.filter(|_| !observer.should_stop()) else { break };
        let drop = if side == Side::Attackers { before - now.0 } else { now.0 - before };
        let lost = if mv == best.mv { 0.0 } else { drop.max(0.0) };
        let verdict = Verdict {
            ply,
            side,
            mv: mv.to_string(),
            before,
            after: now.0,
            best: best.mv.to_string(),
            line: join(best.line.iter().take(MAX_LINE_PLIES)),
            lost,
            mark: Mark::of(lost),
        };
        tell(observer, &verdict);
        moves.push(verdict);
    }
    let mut worst: Vec<&Verdict> =
        moves.iter().filter(|it| it.mark >= Some(Mark::Mistake)).collect();
    worst.sort_by(|a, b| b.lost.total_cmp(&a.lost));
    let mut turning_points: Vec<usize> =
        worst.iter().take(MAX_TURNING_POINTS).map(|it| it.ply).collect();
    turning_points.sort_unstable();
    Ok(Review {
        version: VERSION,
        rules: game.rules().name.clone(),
        start: fen::long(game.start()),
        network: engine.network().name.clone(),
        result: game.outcome().map_or("ongoing".into(), |outcome| outcome.to_string()),
        ending: explain::ending(game).map(|ending| ending.text),
        moves,
        turning_points,
    })
}

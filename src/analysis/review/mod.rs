//! Looking back at games: opening them, judging each move, and saying why things happened.

mod collection;
pub mod explain;
mod text;

use anyhow::Result;
use serde::Serialize;

pub use collection::Collection;

use crate::engine::Engine;
use crate::notation::{fen, join};
use crate::records::{Judgement, Mark, ROOT, Record, Slip};
use crate::rules::{Game, Side};
use crate::search::{Candidate, Limits, Observer};

/// Rises when a key of the JSON is removed or changes its meaning, not when one is added.
const VERSION: u32 = 1;
const MAX_TURNING_POINTS: usize = 5;
const MAX_LINE_PLIES: usize = 8;

/// For a move that gave away so much of its side's chances, rounded as it is shown.
fn mark_for(lost: f32) -> Option<Mark> {
    let marks = [(30, Mark::Blunder), (20, Mark::Mistake), (10, Mark::Inaccuracy)];
    marks.into_iter().find(|&(least, _)| percent(lost) >= least).map(|(_, mark)| mark)
}

fn percent(chance: f32) -> u8 {
    (100.0 * chance).round() as u8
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

impl Verdict {
    pub fn judgement(&self) -> Judgement {
        let slip = |mark| Slip { mark, lost: percent(self.lost), better: self.line.clone() };
        Judgement { chances: percent(self.after), slip: self.mark.map(slip) }
    }
}

impl Review {
    /// Puts the verdicts on the main line of the game that was reviewed, in place of any older ones.
    pub fn annotate(&self, record: &mut Record) {
        let nodes: Vec<_> = record.tree().line(ROOT).skip(1).collect();
        for (id, verdict) in nodes.into_iter().zip(&self.moves) {
            record.notes_mut(id).review = Some(verdict.judgement());
        }
    }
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
            mark: mark_for(lost),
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

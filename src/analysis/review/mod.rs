//! Looking back at games: opening them, judging each move, and saying why things happened.

mod collection;
pub mod explain;
mod judge;
pub mod survey;
mod text;

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use collection::Collection;
pub use judge::Effort;

use crate::engine::Engine;
use crate::notation::fen;
use crate::records::{Judgement, Mark, ROOT, Record, Slip};
use crate::rules::{Game, Side};
use crate::search::{Candidate, Observer};
use judge::Judge;

/// Rises when a key of the JSON is removed or changes its meaning, not when one is added.
const VERSION: u32 = 1;
const MAX_TURNING_POINTS: usize = 5;

/// For a move that gave away so much of its side's chances, rounded as it is shown.
fn mark_for(lost: f32) -> Option<Mark> {
    let marks = [(30, Mark::Blunder), (20, Mark::Mistake), (10, Mark::Inaccuracy)];
    marks.into_iter().find(|&(least, _)| percent(lost) >= least).map(|(_, mark)| mark)
}

fn percent(chance: f32) -> u8 {
    (100.0 * chance).round() as u8
}

/// Chances run from 0 to 1, with a draw as a half.
#[derive(Clone, Debug, Serialize, Deserialize)]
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
    /// The plies of a proven win, if the move played has none.
    pub missed_win: Option<usize>,
}

/// A position with one provably winning move.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Puzzle {
    /// The one that was about to be played.
    pub ply: usize,
    pub position: String,
    pub plies: usize,
    pub line: String,
}

#[derive(Debug, Serialize, Deserialize)]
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
    accuracy: Accuracy,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    puzzles: Option<Vec<Puzzle>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Accuracy {
    attackers: Option<f32>,
    defenders: Option<f32>,
}

/// From 0 to 1, if there are any moves. A move's share halves with every 15 points that it lost.
fn accuracy<'a>(moves: impl Iterator<Item = &'a Verdict>) -> Option<f32> {
    let (count, sum) =
        moves.fold((0.0, 0.0), |(n, sum), it| (n + 1.0, sum + f64::from(-it.lost / 0.15).exp2()));
    (count > 0.0).then(|| (sum / count) as f32)
}

impl Verdict {
    pub fn judgement(&self) -> Judgement {
        let win = self.missed_win.map_or_default(|plies| format!(": missed a win in {plies}"));
        let slip = |mark| Slip { mark, lost: percent(self.lost), better: self.line.clone() + &win };
        Judgement { chances: percent(self.after), slip: self.mark.map(slip) }
    }
}

impl Review {
    /// Puts the verdicts on the main line of the game that was reviewed, in place of any older ones.
    pub fn annotate(&self, record: &mut Record) {
        let nodes: Vec<_> = record.tree().line(ROOT).collect();
        for verdict in &self.moves {
            record.notes_mut(nodes[verdict.ply]).review = Some(verdict.judgement());
        }
    }
}

/// The attackers' chances if a move of `mover`'s is played.
pub fn attackers_chances(candidate: &Candidate, mover: Side) -> f32 {
    if mover == Side::Attackers { candidate.win_rate() } else { 1.0 - candidate.win_rate() }
}

/// Shows `tell` each verdict as it is reached, the last move's first. If the observer stops it, the
/// review lacks the moves before those.
pub fn review<O: Observer>(
    engine: &mut Engine,
    game: &Game,
    effort: Effort,
    observer: &mut O,
    mut tell: impl FnMut(&mut O, &Verdict),
) -> Result<Review> {
    engine.new_game(game.clone())?;
    let mut next = Judge { engine, effort, observer }.end()?;
    let (mut moves, mut puzzles) = (Vec::new(), effort.finds_puzzles.then(Vec::new));
    while let Some(mv) = engine.undo() {
        let (mut judge, verdict);
        judge = Judge { engine, effort, observer };
        (verdict, next) = judge.judge(mv, &next)?;
        if let Some(puzzles) = &mut puzzles {
            puzzles.extend(judge.puzzle(&next)?);
        }
        if observer.should_stop() {
            break;
        }
        tell(observer, &verdict);
        moves.push(verdict);
    }
    moves.reverse();
    puzzles.iter_mut().for_each(|puzzles| puzzles.reverse());
    let mut worst: Vec<&Verdict> =
        moves.iter().filter(|it| it.mark >= Some(Mark::Mistake)).collect();
    worst.sort_by(|a, b| b.lost.total_cmp(&a.lost));
    let mut turning_points: Vec<usize> =
        worst.iter().take(MAX_TURNING_POINTS).map(|it| it.ply).collect();
    turning_points.sort_unstable();
    let [attackers, defenders] =
        Side::BOTH.0.map(|side| accuracy(moves.iter().filter(|it| it.side == side)));
    Ok(Review {
        version: VERSION,
        rules: game.rules().name.clone(),
        start: fen::long(game.start()),
        network: engine.network().name.clone(),
        result: game.outcome().map_or("ongoing".into(), |outcome| outcome.to_string()),
        ending: explain::ending(game).map(|ending| ending.text),
        moves,
        turning_points,
        accuracy: Accuracy { attackers, defenders },
        puzzles,
    })
}

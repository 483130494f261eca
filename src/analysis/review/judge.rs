//! Judges a game's moves from the last to the first, so that what is found late counts early.
//!
//! The move played is worth what the next position turned out to be. Only the others are searched.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Puzzle, Verdict, attackers_chances, mark_for};
use crate::engine::Engine;
use crate::notation::{fen, join};
use crate::rules::{Game, Move, Side};
use crate::search::{Among, Goal, Limits, Observer, Proof, Solution};

const MAX_LINE_PLIES: usize = 8;
/// The solver is asked once a side has these chances.
const PROMISING: f32 = 0.75;

/// What each position gets, from the search and again from the solver.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    pub nodes: Option<u64>,
    pub time: Option<Duration>,
    pub finds_puzzles: bool,
}

/// What a line of play is worth.
#[derive(Clone)]
pub(super) struct Finding {
    /// The attackers'.
    chances: f32,
    line: Vec<Move>,
    /// If that is proven.
    winner: Option<Side>,
}

impl Finding {
    fn won(winner: Side, line: Vec<Move>) -> Finding {
        Finding { chances: f32::from(winner == Side::Attackers), line, winner: Some(winner) }
    }

    fn chances_of(&self, side: Side) -> f32 {
        if side == Side::Attackers { self.chances } else { 1.0 - self.chances }
    }

    fn merit(&self, side: Side) -> (bool, bool, f32) {
        (self.winner == Some(side), self.winner != Some(!side), self.chances_of(side))
    }
}

pub(super) struct Judge<'a> {
    pub engine: &'a mut Engine,
    pub effort: Effort,
    pub observer: &'a mut dyn Observer,
}

impl Judge<'_> {
    fn deadline(&self) -> Option<Instant> {
        self.effort.time.map(|time| Instant::now() + time)
    }

    fn search(&mut self, among: &Among) -> Result<Finding> {
        let limits =
            Limits { nodes: self.effort.nodes, deadline: self.deadline(), ..Limits::default() };
        let best = self.engine.analyse(limits, among, self.observer)?.candidates.swap_remove(0);
        let side = self.engine.game().turn();
        Ok(match best.proof {
            Some(Proof::Win(_)) => Finding::won(side, best.line),
            Some(Proof::Loss(_)) => Finding::won(!side, best.line),
            _ => Finding { chances: attackers_chances(&best, side), line: best.line, winner: None },
        })
    }

    fn solve(&mut self, first: Option<Vec<Move>>) -> Result<Option<Solution>> {
        let goal = Goal { nodes: self.effort.nodes, deadline: self.deadline(), first, plies: None };
        self.engine.solve(&goal, self.observer)
    }

    /// The engine's position, where no move is known to have been played.
    pub fn end(&mut self) -> Result<Finding> {
        match self.engine.game().outcome().map(|outcome| outcome.winner) {
            Some(Some(winner)) => Ok(Finding::won(winner, Vec::new())),
            Some(None) => Ok(Finding { chances: 0.5, line: Vec::new(), winner: None }),
            None => self.search(&Among::default()),
        }
    }

    /// The verdict on playing `mv` in the engine's position, which led to `next`; and that position's worth.
    pub fn judge(&mut self, mv: Move, next: &Finding) -> Result<(Verdict, Finding)> {
        let (side, ply) = (self.engine.game().turn(), self.engine.game().moves().len() + 1);
        let line = [mv].into_iter().chain(next.line.iter().copied().take(MAX_LINE_PLIES)).collect();
        let mut best = Finding { line, ..*next };
        let others = Among::chosen(self.engine.game(), &[], &[mv]).ok();
        if let Some(others) = others.filter(|_| best.winner != Some(side)) {
            let other = self.search(&others)?;
            if other.merit(side) > best.merit(side) {
                best = other;
            }
        }
        if best.winner.is_none()
            && best.chances.max(1.0 - best.chances) >= PROMISING
            && let Some(Solution { proof, line }) = self.solve(None)?
        {
            best = Finding::won(if proof.is_win() { side } else { !side }, line);
        }
        let is_best = best.line[0] == mv;
        let lost =
            if is_best { 0.0 } else { (best.chances_of(side) - next.chances_of(side)).max(0.0) };
        let verdict = Verdict {
            ply,
            side,
            mv: mv.to_string(),
            before: best.chances,
            after: next.chances,
            best: best.line[0].to_string(),
            line: join(best.line.iter().take(MAX_LINE_PLIES)),
            lost,
            mark: mark_for(lost),
            missed_win: (best.winner == Some(side) && !is_best).then_some(best.line.len()),
        };
        Ok((verdict, best))
    }

    /// The engine's position, if one move alone can be proven to win it, in more than one ply. A puzzle
    /// is shown with no history, so it is solved with none.
    pub fn puzzle(&mut self, finding: &Finding) -> Result<Option<Puzzle>> {
        let game = self.engine.game().clone();
        let bare = Game::from_setup(game.rules().clone(), game.setup())?;
        if finding.winner != Some(game.turn()) || bare.outcome().is_some() {
            return Ok(None);
        }
        let mut others = bare.legal_moves();
        self.engine.set_game(bare)?;
        let mut only_win = self.solve(Some(others.clone()))?.filter(|it| it.line.len() > 1);
        if let Some(Solution { line, .. }) = &only_win {
            others.retain(|&mv| mv != line[0]);
            if others.is_empty() || self.solve(Some(others))?.is_some() {
                only_win = None;
            }
        }
        let (ply, position) = (game.moves().len() + 1, fen::long(&game.setup()));
        self.engine.set_game(game)?;
        Ok(only_win.map(|it| Puzzle { ply, position, plies: it.line.len(), line: join(it.line) }))
    }
}

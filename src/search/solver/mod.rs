//! Proves wins and losses. `docs/search.md` explains the method.

mod numbers;
mod plan;
#[cfg(test)]
mod tests;

use std::time::Instant;

use anyhow::Result;

use super::{Proof, tactics};
use crate::net::Evaluator;
use crate::net::planes::PlaneSet;
use crate::rules::{Bitboard, History, Move};
use numbers::{Defence, Offence, Prover, Step};

/// It bounds the depth of the stack.
const MAX_PLIES: u16 = 200;

/// What to prove, and how hard to try.
#[derive(Clone, Debug, Default)]
pub struct Goal {
    /// In evaluations, or as much other work.
    pub nodes: Option<u64>,
    pub deadline: Option<Instant>,
    /// The longest proof that is wanted.
    pub plies: Option<u16>,
    /// Seek only a win, which begins with one of these legal moves.
    pub first: Option<Vec<Move>>,
}

/// A win or a loss for the side to move, though not always the shortest.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    pub proof: Proof,
    /// The longest defence in the proof, to the end of the game.
    pub line: Vec<Move>,
}

/// Works on a win and on a loss, by turns as each looks nearer, until one is proven, both have failed,
/// a limit is reached or `should_stop` says so. The game must not be over.
pub(super) fn solve<B: Bitboard>(
    history: &mut History<B>,
    evaluator: &mut dyn Evaluator,
    planes: &PlaneSet,
    goal: &Goal,
    memory: usize,
    should_stop: &mut dyn FnMut() -> bool,
) -> Result<Option<Solution>> {
    let (mut calls, mut is_over) = (0u32, false);
    let mut goes_on = |work: f64| {
        calls = calls.wrapping_add(1);
        is_over = is_over
            || goal.nodes.is_some_and(|nodes| work > nodes as f64)
            || calls % 16 == 0 && goal.deadline.is_some_and(|end| Instant::now() >= end)
            || calls % 256 == 0 && should_stop();
        !is_over
    };
    let (left, root) = (goal.plies.unwrap_or(MAX_PLIES).min(MAX_PLIES), history.depth());
    let legal = || {
        let mut moves = Default::default();
        history.legal_moves(&mut moves);
        moves.to_vec()
    };
    let first = goal.first.clone().unwrap_or_else(legal);
    let quick = tactics::quick_win(history).filter(|it| first.contains(&it.0) && it.1 <= left);
    let mut found = quick.map(|(mv, plies)| (Proof::Win(plies), vec![mv]));

    let (query, goes_on) = (Default::default(), &mut goes_on);
    let mut prover = Prover { history, evaluator, planes, goes_on, query, work: 0.0, bytes: 0 };
    let (mut offence, mut defence) = (Offence::default(), Defence::default());
    // For the win and the loss: the number and the work so far, until it has failed.
    let mut sides = [Some((0.0, 0.0)), goal.first.is_none().then_some((0.0, 0.0))];
    while found.is_none() && prover.bytes < memory && (prover.goes_on)(prover.work) {
        let rank = |side: usize| {
            sides[side].map(|(number, work)| (side, f64::from(number) * (1.0 + work)))
        };
        let Some((side, _)) = (0..2).filter_map(rank).min_by(|a, b| a.1.total_cmp(&b.1)) else {
            break;
        };
        let before = prover.work;
        let step = match side {
            0 => match prover.attack(&mut offence, left, Some(&first), None)? {
                Step::Won(win) => Step::Won(win.line),
                Step::Failed => Step::Failed,
                Step::Open(number) => Step::Open(number),
            },
            _ => prover.defend(&mut defence, left, None)?,
        };
        match step {
            Step::Won(line) => {
                let proof = [Proof::Win, Proof::Loss][side](line.plies);
                found = Some((proof, line.reversed.into_iter().rev().collect()));
            }
            Step::Failed => sides[side] = None,
            Step::Open(number) => {
                sides[side] = sides[side].map(|(_, work)| (number, work + prover.work - before));
            }
        }
    }
    Ok(found.map(|(proof, mut line)| {
        line.iter().for_each(|&mv| history.push(mv));
        line.extend(tactics::play_out(history));
        history.rewind(root);
        Solution { proof, line }
    }))
}

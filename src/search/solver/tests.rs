//! The solver against a twin that tries every move.

use super::{Goal, Solution};
use crate::net::{Network, NetworkOptions};
use crate::notation::parse_move;
use crate::rules::testing::{placed, walk};
use crate::rules::{Bitboard, Game, History, MoveList, Side, with_history};
use crate::search::{Searcher, Unobserved};

fn solve(game: &Game, goal: Goal) -> Option<Solution> {
    let options = NetworkOptions { file: Some("none".into()), ..NetworkOptions::default() };
    let mut searcher = Searcher::new(Network::load(&options, game.rules()).unwrap(), 8 << 20);
    searcher.solve(game, &goal, &mut Unobserved).unwrap()
}

/// Whether `side` wins within so many plies, whatever the other does.
fn wins<B: Bitboard>(history: &mut History<B>, side: Side, plies: u16) -> bool {
    if history.outcome().is_some() || plies == 0 {
        return history.outcome().is_some_and(|outcome| outcome.winner == Some(side));
    }
    let (mut moves, is_own) = (MoveList::new(), history.position().turn == side);
    history.legal_moves(&mut moves);
    let wins_after = |&mv: &_| {
        history.push(mv);
        let has_won = wins(history, side, plies - 1);
        history.pop();
        has_won
    };
    if is_own { moves.iter().any(wins_after) } else { moves.iter().all(wins_after) }
}

#[test]
fn on_small_boards_it_agrees_with_brute_force() {
    let (mut deep, mut missed) = (0, Vec::new());
    for seed in 0..2500 {
        walk(seed, |game| {
            if game.rules().size() > 5 || game.outcome().is_some() {
                return;
            }
            let (turn, history) = (game.turn(), &mut game.history().clone());
            let mut truth = |side, plies| with_history!(&mut *history, |it| wins(it, side, plies));
            let goal = Goal { nodes: Some(30_000), plies: Some(6), ..Goal::default() };
            let Some(Solution { proof, line }) = solve(game, goal) else {
                if truth(turn, 5) || truth(!turn, 4) {
                    missed.push((seed, game.moves().len()));
                }
                return;
            };
            let winner = if proof.is_win() { turn } else { !turn };
            assert!(proof.plies() <= 6 && truth(winner, proof.plies()), "seed {seed}: {proof:?}");
            let mut end = game.clone();
            line.iter().for_each(|&mv| end.play(mv).unwrap());
            assert_eq!(end.outcome().and_then(|it| it.winner), Some(winner), "seed {seed}");
            assert_eq!(line.len(), usize::from(proof.plies()), "seed {seed}");
            deep += usize::from(proof.plies() > 3);
        });
    }
    assert!(deep >= 30 && missed.is_empty(), "{deep} deep proofs; missed {missed:?}");
}

#[test]
fn a_proof_holds_only_for_its_own_history() {
    let run_wins = |moves: &str| {
        let game = placed("e9 c2 j2 b10 j10 k6 f11 f1", "h5", "c5", Side::Defenders, moves);
        let first = Some(vec![parse_move("c5-a5").unwrap()]);
        solve(&game, Goal { nodes: Some(500), first, ..Goal::default() }).is_some()
    };
    assert_eq!([0, 1, 2].map(|n| run_wins(&"c5a5 e9e8 a5c5 e8e9 ".repeat(n))), [true, true, false]);
}

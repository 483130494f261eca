//! The tactics against twins that try every move.

use std::collections::BTreeMap;

use super::*;
use crate::notation::{fen, join};
use crate::rules::testing::{placed, walk};
use crate::rules::{Reason, Side, with_line};

fn legal<B: Bits>(line: &Line<B>) -> MoveList {
    let mut moves = MoveList::new();
    line.legal_moves(&mut moves);
    moves
}

fn winning_moves<B: Bits>(line: &mut Line<B>) -> Vec<(Move, Reason)> {
    let (mover, moves) = (line.position().turn, legal(line));
    let ending = |mv| after(line, mv, |line| line.outcome()).map(|end| (mv, end));
    moves
        .into_iter()
        .filter_map(ending)
        .filter(|(_, end)| end.winner == Some(mover))
        .map(|(mv, end)| (mv, end.reason))
        .collect()
}

fn king_moves<B: Bits>(line: &Line<B>) -> Vec<Move> {
    legal(line).into_iter().filter(|mv| B::of(Move::from(*mv)) == line.position().king).collect()
}

fn can_escape<B: Bits>(line: &Line<B>) -> bool {
    king_moves(line).iter().any(|mv| B::of(mv.to()).meets(line.board().goals))
}

/// The king moves that threaten to escape, and do so after every reply.
fn runs<B: Bits>(line: &mut Line<B>) -> Vec<Move> {
    let is_won = |line: &Line<B>| match line.outcome() {
        Some(outcome) => outcome.winner == Some(Side::Defenders),
        None => can_escape(line),
    };
    let is_unstoppable = |line: &mut Line<B>| {
        line.push_pass();
        let threatens = can_escape(line);
        line.pop();
        line.outcome().is_none()
            && threatens
            && legal(line).into_iter().all(|reply| after(line, reply, |line| is_won(line)))
    };
    king_moves(line).into_iter().filter(|&mv| after(line, mv, is_unstoppable)).collect()
}

fn slow_quick_proof<B: Bits>(line: &mut Line<B>) -> Option<Proof> {
    match line.outcome() {
        Some(outcome) => Some(Proof::of_finished_game(outcome, line.position().turn)),
        None if !winning_moves(line).is_empty() => Some(Proof::Win(1)),
        None => (!runs(line).is_empty()).then_some(Proof::Win(3)),
    }
}

fn slow_assess<B: Bits>(line: &mut Line<B>) -> Result<Vec<Move>, Proof> {
    if let Some(proof) = slow_quick_proof(line) {
        return Err(proof);
    }
    line.push_pass();
    let is_threatened = slow_quick_proof(line).is_some();
    line.pop();
    let moves = legal(line);
    let result = |mv| (mv, is_threatened.then(|| after(line, mv, slow_quick_proof)).flatten());
    let results: Vec<_> = moves.into_iter().map(result).collect();
    let kept: Vec<Move> = results
        .iter()
        .filter(|(_, proof)| !proof.is_some_and(Proof::is_win))
        .map(|(mv, _)| *mv)
        .collect();
    let longest = results.iter().filter_map(|(_, proof)| proof.map(Proof::before)).max();
    if kept.is_empty() { Err(longest.unwrap()) } else { Ok(kept) }
}

/// Runs a check on every position of some seeded games, and counts the labels that it returns.
macro_rules! tally {
    ($seeds:expr, |$line:ident, $place:ident| $check:expr) => {{
        let mut counts = BTreeMap::new();
        for seed in $seeds {
            walk(seed, |game| {
                let $place = || {
                    format!(
                        "{} {} moves {}",
                        game.rules().name,
                        fen::long(game.start()),
                        join(game.moves())
                    )
                };
                if game.outcome().is_none() {
                    let label = with_line!(&mut game.line().clone(), |$line| $check);
                    *counts.entry(label).or_insert(0) += 1;
                }
            });
        }
        counts
    }};
}

#[test]
fn every_win_in_one_is_found() {
    let counts = tally!(0..20_000, |line, place| {
        let (wins, found) = (winning_moves(line), win_in_one(line));
        assert_eq!(found.is_some(), !wins.is_empty(), "{wins:?} in {}", place());
        assert!(found.is_none_or(|mv| wins.iter().any(|win| win.0 == mv)), "{}", place());
        if line.position().turn == Side::Defenders {
            let has_fort = wins.iter().any(|win| win.1 == Reason::Fort);
            assert_eq!(win::fort_move(line).is_some(), has_fort, "{}", place());
        }
        // Only a position with one kind of win shows that the test for that kind works.
        wins.first().map(|win| win.1).filter(|&reason| wins.iter().all(|win| win.1 == reason))
    });
    assert!(counts.len() == 9 && counts.values().all(|&count| count >= 50), "{counts:?}");
}

#[test]
fn every_unstoppable_run_is_found() {
    let counts = tally!(0..12_000, |line, place| {
        win_in_one(line).is_none().then(|| {
            let (runs, found) = (runs(line), king_run(line));
            assert_eq!(found.is_some(), !runs.is_empty(), "{runs:?} in {}", place());
            assert!(found.is_none_or(|mv| runs.contains(&mv)), "{}", place());
            found.is_some()
        })
    });
    assert!(counts[&Some(true)] >= 500, "{counts:?}");
}

#[test]
fn a_threat_leaves_exactly_the_moves_that_meet_it() {
    let counts = tally!(0..500, |line, place| {
        let (mut moves, before) = (MoveList::new(), (line.depth(), *line.position()));
        let fast = assess(line, &mut moves).map_or(Ok(moves.to_vec()), Err);
        assert_eq!(before, (line.depth(), *line.position()));
        assert_eq!(fast, slow_assess(line), "{}", place());
        fast.map(|kept| kept.len() < legal(line).len())
    });
    for label in [Ok(true), Ok(false), Err(Proof::Loss(2)), Err(Proof::Loss(4)), Err(Proof::Win(3))]
    {
        assert!(counts[&label] >= 10, "{counts:?}");
    }
}

#[test]
fn screening_marks_every_move_that_allows_a_quick_win() {
    let counts = tally!(0..60, |line, place| {
        let screened = screen(line, || true);
        for &(mv, proof) in &screened {
            let slow = after(line, mv, slow_quick_proof).map(Proof::before);
            assert!(slow.is_none() || proof == slow, "{mv} in {}", place());
        }
        screened.iter().any(|(_, proof)| matches!(proof, Some(Proof::Loss(_))))
    });
    assert!(counts[&true] >= 20, "{counts:?}");
}

#[test]
fn a_run_fails_if_the_reply_is_a_third_repetition() {
    let after_moves = |moves: &str| {
        let game = placed("e9 c2 j2 b10 j10 k6 f11 f1", "h5", "c5", Side::Defenders, moves);
        with_line!(&mut game.line().clone(), |line| king_run(line).map(|mv| mv.to_string()))
    };
    assert_eq!(after_moves("").as_deref(), Some("c5-a5"));
    assert_eq!(after_moves("c5a5 e9e8 a5c5 e8e9").as_deref(), Some("c5-a5"));
    assert_ne!(after_moves(&"c5a5 e9e8 a5c5 e8e9 ".repeat(2)).as_deref(), Some("c5-a5"));
}

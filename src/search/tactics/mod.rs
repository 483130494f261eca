//! Exact tactics. They prove, and never guess: bitboard tests only pick the moves worth trying, and
//! every win that is claimed has been played out under the real rules.
//!
//! Each function leaves the line as it found it, and has a brute-force twin in `tests`.

mod run;
#[cfg(test)]
mod tests;
mod win;

pub use run::king_run;
pub use win::win_in_one;

use super::Proof;
use crate::rules::{Bits, Line, Move, MoveList};

/// A move that wins at once, or else one that starts an unstoppable run, and the plies it takes.
pub fn quick_win<B: Bits>(line: &mut Line<B>) -> Option<(Move, u16)> {
    win_in_one(line).map(|mv| (mv, 1)).or_else(|| king_run(line).map(|mv| (mv, 3)))
}

/// The result if the game is over or the side to move has a quick win.
fn quick_proof<B: Bits>(line: &mut Line<B>) -> Option<Proof> {
    match line.outcome() {
        Some(outcome) => Some(Proof::of_finished_game(outcome, line.position().turn)),
        None => quick_win(line).map(|(_, plies)| Proof::Win(plies)),
    }
}

/// Looks at `question` after a move.
#[inline(always)]
fn after<B: Bits, T>(line: &mut Line<B>, mv: Move, question: impl FnOnce(&mut Line<B>) -> T) -> T {
    line.push(mv);
    let answer = question(line);
    line.pop();
    answer
}

/// Either proves the position, or leaves in `moves` those that are worth searching. If the opponent
/// threatens a quick win, they are the moves after which it has none.
pub fn assess<B: Bits>(line: &mut Line<B>, moves: &mut MoveList) -> Option<Proof> {
    if let Some(proof) = quick_proof(line) {
        return Some(proof);
    }
    line.legal_moves(moves);
    line.push_pass();
    let threat = quick_win(line);
    line.pop();
    let (threat, threat_plies) = threat?;

    // Most moves lose to the very threat, so try that first. It may not be their quickest loss,
    // which matters only if every move loses.
    let still_wins = |line: &mut Line<B>| {
        line.outcome().is_none()
            && line.is_legal(threat)
            && if threat_plies == 1 {
                win::wins(line, threat)
            } else {
                run::starts_run(line, threat)
            }
    };
    let has_won =
        |line: &mut Line<B>| still_wins(line) || quick_proof(line).is_some_and(Proof::is_win);
    moves.retain(|&mut mv| !after(line, mv, has_won));
    if !moves.is_empty() {
        return None;
    }
    line.legal_moves(moves);
    let mut longest = Proof::Loss(0);
    for &mv in moves.iter() {
        longest = longest.max(after(line, mv, quick_proof).map_or(longest, Proof::before));
        if longest == Proof::Loss(4) {
            break;
        }
    }
    Some(longest)
}

/// Every legal move, with its result for the mover where tactics prove one. A move that allows a
/// quick win is always marked. While `thorough` holds, so is one that leaves no defence.
pub fn screen<B: Bits>(
    line: &mut Line<B>,
    thorough: impl Fn() -> bool,
) -> Vec<(Move, Option<Proof>)> {
    let (mut moves, mut replies) = (MoveList::new(), MoveList::new());
    line.legal_moves(&mut moves);
    let win = line.outcome().is_none().then(|| quick_win(line)).flatten();
    let mut prove = |mv: Move| match win {
        Some((winning, plies)) if winning == mv => Some(Proof::Win(plies)),
        None if thorough() => after(line, mv, |line| assess(line, &mut replies)).map(Proof::before),
        _ => after(line, mv, quick_proof).map(Proof::before),
    };
    moves.iter().map(|&mv| (mv, prove(mv))).collect()
}

/// Whether, after this move, the mover would win by a fort if it could move again.
pub fn threatens_fort<B: Bits>(line: &mut Line<B>, mv: Move) -> bool {
    after(line, mv, |line| {
        if line.outcome().is_some() {
            return false;
        }
        line.push_pass();
        let found = win::fort_move(line).is_some();
        line.pop();
        found
    })
}

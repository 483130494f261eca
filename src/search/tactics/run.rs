//! Two-move king runs: a king move after which no reply wins or draws, and none keeps the king from a goal.

use super::{after, win_in_one};
use crate::rules::{Bits, Direction, Line, Move, MoveList, Side};

/// The first move of an unstoppable run. The side to move must have no win in one.
pub fn king_run<B: Bits>(line: &mut Line<B>) -> Option<Move> {
    let (board, position) = (line.board(), line.position());
    if position.turn != Side::Defenders {
        return None;
    }
    let reach = board.king_reach(position) & board.goal_lines;
    if reach.is_empty() {
        return None;
    }
    // A goal must be in sight already, unless the move itself captures what is in the way.
    let in_sight = board.goals.slides(board.empty(position) | position.king);
    let stops = reach & (in_sight | position.attackers.beside());
    let from = position.king.squares().next()?;
    let mut moves = stops.squares().filter_map(|to| Move::new(from, to));
    moves.find(|&mv| !line.is_banned(mv) && starts_run(line, mv))
}

/// Whether a legal king move wins by force within three plies by running to a goal.
pub(super) fn starts_run<B: Bits>(line: &mut Line<B>, mv: Move) -> bool {
    after(line, mv, |line| match line.outcome() {
        Some(outcome) => outcome.winner == Some(Side::Defenders),
        None => cannot_be_blocked(line) && win_in_one(line).is_none() && !can_draw(line),
    })
}

fn can_draw<B: Bits>(line: &mut Line<B>) -> bool {
    let mut moves = MoveList::new();
    if line.plies_to_limit() == 1 {
        line.legal_moves(&mut moves);
    } else if line.near_repetition() {
        moves.extend(line.repeating_moves().into_iter().map(|(mv, _)| mv));
    }
    let is_drawn = |line: &mut Line<B>| line.outcome().is_some_and(|end| end.winner.is_none());
    moves.iter().any(|&mv| after(line, mv, is_drawn))
}

/// Whether the king will see a goal whatever the attackers, who are to move, put in its way.
fn cannot_be_blocked<B: Bits>(line: &mut Line<B>) -> bool {
    let (board, position) = (line.board(), line.position());
    let mut only_way = B::EMPTY;
    for direction in Direction::ALL {
        let way = board.king_way(position, direction);
        if way.meets(board.goals) {
            if !only_way.is_empty() {
                return true;
            }
            only_way = way;
        }
    }
    if only_way.is_empty() {
        return false;
    }
    // A block can fail by opening another way, or by losing at once.
    let mut blocks = MoveList::new();
    line.legal_moves_to(only_way, &mut blocks);
    let has_failed = |line: &mut Line<B>| match line.outcome() {
        Some(outcome) => outcome.winner == Some(Side::Defenders),
        None => line.board().king_reach(line.position()).meets(line.board().goals),
    };
    blocks.iter().all(|&block| after(line, block, has_failed))
}

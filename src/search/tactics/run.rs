//! Two-move king runs: a king move after which no reply wins, and none keeps the king from a goal.

use super::{after, win_in_one};
use crate::rules::{Bits, Direction, Line, Move, MoveList, Side};

/// The first move of an unstoppable run. The side to move must have no win in one.
pub fn king_run<B: Bits>(line: &mut Line<B>) -> Option<Move> {
    let (board, position) = (line.board(), line.position());
    if position.turn != Side::Defenders {
        return None;
    }
    // Whatever the goals are, only a king on an edge is in line with a corner.
    let in_line = if board.goals == board.corners { board.edges } else { board.squares };
    let reach = board.king_reach(position) & in_line;
    if reach.is_empty() {
        return None;
    }
    // A goal must be in sight already, unless the move itself captures what is in the way.
    let in_sight = board.goals.slides(board.empty(position) | position.king);
    let stops = reach & (in_sight | position.attackers.beside());
    let from = position.king.squares().next()?;
    stops.squares().filter_map(|to| Move::new(from, to)).find(|&mv| starts_run(line, mv))
}

/// Whether a legal king move wins by force within three plies by running to a goal.
pub(super) fn starts_run<B: Bits>(line: &mut Line<B>, mv: Move) -> bool {
    after(line, mv, |line| match line.outcome() {
        Some(outcome) => outcome.winner == Side::Defenders,
        None => cannot_be_blocked(line) && win_in_one(line).is_none(),
    })
}

/// Whether the king will see a goal whatever the attackers, who are to move, put in its way.
fn cannot_be_blocked<B: Bits>(line: &Line<B>) -> bool {
    let (board, position) = (line.board(), line.position());
    let empty = board.empty(position);
    let mut only_way = B::EMPTY;
    for direction in Direction::ALL {
        let way = position.king.slide(direction, empty);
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
    // A block can fail by opening another way: by leaving it, or by a capture.
    let mut blocks = MoveList::new();
    board.moves_between(position, only_way, &mut blocks);
    blocks.iter().all(|&block| board.king_reach(&board.play(position, block).0).meets(board.goals))
}

//! Wins in one move. For each way to win, a cheap test finds a superset of the squares that such a
//! move could end on.

use smallvec::SmallVec;

use super::after;
use crate::rules::{Bitboard, Board, History, Move, MoveList, Position, Reason, Side};

/// A move that ends the game in the mover's favour, if there is any.
pub fn win_in_one<B: Bitboard>(history: &mut History<B>) -> Option<Move> {
    let (board, position) = (history.board(), history.position());
    let (king, mut targets) = (position.king, smothering_squares(board, position));
    let mut king_targets = B::EMPTY;
    match position.turn {
        Side::Attackers => {
            targets |= board.king_traps(position) | ring_squares(board, position);
            targets |= history.banning_squares();
        }
        Side::Defenders => {
            let reach = board.king_reach(position);
            if let Some((from, to)) = king.squares().zip((reach & board.goals).squares()).next() {
                return Move::new(from, to);
            }
            king_targets = fort_seats(board, position, reach);
            targets |= fort_squares(board, position);
        }
    }
    if history.near_repetition() {
        let last =
            history.repeating_moves().into_iter().filter(|found| found.1 >= board.repeat_limit);
        targets |= B::from_squares(last.map(|(mv, _)| mv.to()));
    }
    find_move(history, king_targets, targets, wins)
}

/// A move by which the defenders, who must be to move, win with a fort.
pub(super) fn fort_move<B: Bitboard>(history: &mut History<B>) -> Option<Move> {
    let (board, position) = (history.board(), history.position());
    let seats = fort_seats(board, position, board.king_reach(position));
    let targets = fort_squares(board, position);
    let ending = |history: &mut History<B>, mv| {
        after(history, mv, |history| history.outcome().map(|end| end.reason))
    };
    find_move(history, seats, targets, |history, mv| ending(history, mv) == Some(Reason::Fort))
}

pub(super) fn wins<B: Bitboard>(history: &mut History<B>, mv: Move) -> bool {
    let mover = history.position().turn;
    after(history, mv, |history| {
        history.outcome().is_some_and(|outcome| outcome.winner == Some(mover))
    })
}

/// The first move to pass `test`, among the king's to `king_targets`, which must be within its
/// reach, and any piece's to `targets`.
#[inline(always)]
fn find_move<B: Bitboard>(
    history: &mut History<B>,
    king_targets: B,
    targets: B,
    test: impl Fn(&mut History<B>, Move) -> bool,
) -> Option<Move> {
    let (board, position) = (history.board(), history.position());
    let mut moves = MoveList::new();
    if let Some(king) = position.king.squares().next() {
        moves.extend(king_targets.squares().filter_map(|to| Move::new(king, to)));
    }
    if targets.meets(board.empty(position)) {
        board.moves_between(position, targets, &mut moves);
    }
    moves.iter().copied().find(|&mv| !history.is_banned(mv) && test(history, mv))
}

/// Where a move could leave the opponent with none. It can block one square and capture.
#[inline]
fn smothering_squares<B: Bitboard>(board: &Board<B>, position: &Position<B>) -> B {
    let (enemies, free) = (position.pieces(!position.turn), board.empty(position) & board.plain);
    // Nothing is captured unless an enemy is beside it already: a partner, or one in front of it.
    let exposed = (position.pieces(position.turn) | board.ever_hostile).beside();
    if ((enemies & !exposed).beside() & free).has_several() {
        return B::EMPTY;
    }
    let captures = board.captures(position, board.reach(position, position.turn));
    let breathing_room = (enemies & !captures.victims).beside() & free;
    if breathing_room.has_several() {
        B::EMPTY
    } else if breathing_room.is_empty() {
        board.squares
    } else {
        breathing_room
    }
}

/// Where an attacker could close a ring. Every defender that cannot be captured must be cut off.
#[inline]
fn ring_squares<B: Bitboard>(board: &Board<B>, position: &Position<B>) -> B {
    let open = board.squares ^ position.attackers;
    // Two straight ways out for the king cannot both be blocked.
    if !board.encirclement
        || position.king.meets(board.edges)
        || (position.king.lone_slides(open) & board.edges).has_several()
    {
        return B::EMPTY;
    }
    let reach = board.reach(position, Side::Attackers);
    let survivors = position.defenders & !board.captures(position, reach).victims | position.king;
    cuts(survivors, open, board.edges, reach)
}

/// Where the king could sit down in a fort. The seat's neighbours can be no attackers that stay.
#[inline]
fn fort_seats<B: Bitboard>(board: &Board<B>, position: &Position<B>, king_reach: B) -> B {
    let seats = king_reach & board.edges;
    if !board.forts || seats.is_empty() {
        return B::EMPTY;
    }
    // The king stays in the region that it is in now, so only a capture can clear that region.
    let open = board.squares ^ position.guards();
    if position.king.floods_to(open, position.attackers) {
        seats & position.attackers.beside()
    } else {
        seats
    }
}

/// Where a defender could close a fort. The king must be cut off from every attacker that cannot
/// be captured.
#[inline]
fn fort_squares<B: Bitboard>(board: &Board<B>, position: &Position<B>) -> B {
    if !board.forts || !position.king.meets(board.edges) {
        return B::EMPTY;
    }
    let reach = board.reach(position, Side::Defenders);
    let survivors = position.attackers & !board.captures(position, reach).victims;
    cuts(position.king, board.squares ^ position.guards(), survivors, reach)
}

/// The squares among `choices` that, if closed, leave no way from `source` to `target` through
/// `open` squares. Such a square lies on every path, so each path found rules out all off it.
fn cuts<B: Bitboard>(source: B, open: B, target: B, mut choices: B) -> B {
    let Some(first) = path(source, open, target) else { return choices };
    let mut found = B::EMPTY;
    choices &= first;
    while !choices.is_empty() {
        let square = choices.first();
        choices ^= square;
        match path(source, open & !square, target) {
            Some(other) => choices &= other,
            None => found |= square,
        }
    }
    found
}

/// The squares of one shortest path, both ends included.
fn path<B: Bitboard>(source: B, open: B, target: B) -> Option<B> {
    let (mut layers, mut reached) = (SmallVec::<B, 24>::new(), source);
    while !reached.meets(target) {
        let grown = reached | reached.beside() & open;
        if grown == reached {
            return None;
        }
        layers.push(std::mem::replace(&mut reached, grown));
    }
    let mut square = (reached & target).first();
    Some(layers.iter().rev().fold(square, |path, &layer| {
        square = (square.beside() & layer).first();
        path | square
    }))
}

//! How games end. Repetition is counted in `line`; the other endings are read off the board.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Bits, Board, Direction, Position, Side};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    KingCaptured,
    Repetition,
    Corner,
    Edge,
    Encircled,
    Fort,
    NoMoves,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Reason::KingCaptured => "king_captured",
            Reason::Repetition => "repetition",
            Reason::Corner => "corner",
            Reason::Edge => "edge",
            Reason::Encircled => "encircled",
            Reason::Fort => "fort",
            Reason::NoMoves => "no_moves",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Outcome {
    pub winner: Side,
    pub reason: Reason,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.winner, self.reason)
    }
}

/// What the last move did. Rings and forts are looked for only after a move that could make one.
#[derive(Clone, Copy)]
pub(super) struct Arrival<B> {
    pub square: B,
    pub captured: bool,
}

impl<B: Bits> Board<B> {
    /// The first ending that holds. With no last move, rings and forts are both looked for.
    #[inline(always)]
    pub(super) fn outcome(
        &self,
        position: &Position<B>,
        last: Option<Arrival<B>>,
        occurrences: u8,
    ) -> Option<Outcome> {
        let (winner, reason) = if position.king.is_empty() {
            (Side::Attackers, Reason::KingCaptured)
        } else if occurrences >= 3 {
            (Side::Attackers, Reason::Repetition)
        } else if position.king.meets(self.goals) {
            (
                Side::Defenders,
                if self.goals == self.corners { Reason::Corner } else { Reason::Edge },
            )
        } else if self.encirclement
            && !position.defenders.sees_east_edge(self.squares ^ position.attackers, self.edges)
            && last.is_none_or(|last| Self::may_close_ring(position, last))
            && !position.defenders.floods_to(self.squares ^ position.attackers, self.edges)
        {
            (Side::Attackers, Reason::Encircled)
        } else if self.forts
            && position.king.meets(self.edges)
            && last.is_none_or(|last| self.may_close_fort(position, last))
            && self.fort_stands(position)
        {
            (Side::Defenders, Reason::Fort)
        } else if !self.can_move(position) {
            (!position.turn, Reason::NoMoves)
        } else {
            return None;
        };
        Some(Outcome { winner, reason })
    }

    #[inline(always)]
    fn may_close_ring(position: &Position<B>, last: Arrival<B>) -> bool {
        position.turn == Side::Defenders
            && (last.captured || (last.square.around() & position.attackers).has_several())
    }

    #[inline(always)]
    fn may_close_fort(&self, position: &Position<B>, last: Arrival<B>) -> bool {
        position.turn == Side::Attackers
            && (last.square.meets(self.rim | position.king)
                || (last.square.around() & position.guards()).has_several())
    }

    /// Whether a king on an edge can move, and stays out of reach even if every defender that
    /// could ever be sandwiched is taken away.
    fn fort_stands(&self, position: &Position<B>) -> bool {
        if !position.king.beside().meets(self.empty(position)) {
            return false;
        }
        let mut walls = position.guards();
        while !position.king.floods_to(self.squares ^ walls, position.attackers) {
            let doomed = self.capturable(position, walls);
            if doomed.is_empty() {
                return true;
            }
            walls ^= doomed;
        }
        false
    }

    /// The `walls` that attackers could one day stand on both sides of.
    fn capturable(&self, position: &Position<B>, walls: B) -> B {
        const AXES: [Direction; 2] = [Direction::North, Direction::East];
        let between =
            |one: B, other: B, axis: Direction| one.step(axis) & other.step(axis.opposite());
        let open = self.squares & !(walls | position.king | self.restricted);
        let (mut areas, mut roomy, mut short_handed) = (B::EMPTY, B::EMPTY, [B::EMPTY; 2]);
        while position.attackers.meets(!areas) {
            let area = (position.attackers & !areas).first().flood(open);
            areas |= area;
            if area.meets(!position.attackers) {
                roomy |= area;
            }
            if !(area & position.attackers).has_several() {
                for (safe, axis) in short_handed.iter_mut().zip(AXES) {
                    *safe |= between(area, area, axis);
                }
            }
        }
        AXES.into_iter().zip(short_handed).fold(B::EMPTY, |doomed, (axis, safe)| {
            doomed | walls & !safe & (between(areas, roomy, axis) | between(roomy, areas, axis))
        })
    }
}

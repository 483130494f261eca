//! Exit forts: a king on an edge that can move, and that no attacker can get at.

use smallvec::SmallVec;

use super::endings::Arrival;
use super::{Bitboard, Board, Direction, Position, Side};

impl<B: Bitboard> Board<B> {
    #[inline(always)]
    pub(super) fn is_fort(&self, position: &Position<B>, last: Option<Arrival<B>>) -> bool {
        let may_close = |last: Arrival<B>| {
            position.turn == Side::Attackers
                && (last.square.meets(self.rim | position.king)
                    || (last.square.around() & position.guards()).has_several())
        };
        self.forts
            && position.king.meets(self.edges)
            && last.is_none_or(may_close)
            && self.fort_stands(position)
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
        let open = self.men.stops & !(walls | position.king);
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

    /// hnefatafl.org's test: every piece of the wall needs a friend, or the board's edge, to its
    /// left or right. A piece is judged only from where a depth-first walk first sees it, so the
    /// order of the walk is part of the rule.
    pub(super) fn is_strict_fort(&self, position: &Position<B>) -> bool {
        use Direction::{East, North, South, West};
        let (king, empty) = (position.king, self.empty(position));
        if !self.forts
            || !king.meets(self.edges)
            || !king.beside().meets(empty)
            || king.floods_to(empty | position.attackers, position.attackers)
        {
            return false;
        }
        let look_from = |square: B| {
            let neighbours = [North, West, South, East].map(|way| (square.step(way), way));
            neighbours.into_iter().filter(|(next, _)| next.meets(self.squares))
        };
        let (mut waiting, mut seen) = (SmallVec::<_, 16>::from_iter(look_from(king)), B::EMPTY);
        while let Some((square, way)) = waiting.pop().filter(|_| position.attackers.has_several()) {
            if square.meets(empty) {
                waiting.extend(look_from(square).filter(|(next, _)| !next.meets(seen)));
                seen |= square.beside();
                continue;
            }
            let flanks = if matches!(way, North | South) { [West, East] } else { [North, South] };
            let is_bare = |flank| square.step(flank).meets(self.squares ^ position.defenders);
            if flanks.into_iter().all(is_bare) {
                return false;
            }
        }
        true
    }
}

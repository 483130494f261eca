//! The rules again, a square at a time and with no thought for speed.

use std::collections::BTreeSet;

use crate::rules::{
    Access, Dialect, Escape, KingCapture, Move, Outcome, Piece, Reason, Repetition, Rules, Setup,
    Shieldwalls, Side, Square, Zone,
};

type Point = (i32, i32);
const STEPS: [Point; 4] = [(0, 1), (1, 0), (0, -1), (-1, 0)];

fn add(a: Point, b: Point) -> Point {
    (a.0 + b.0, a.1 + b.1)
}

fn beside(point: Point) -> [Point; 4] {
    STEPS.map(|step| add(point, step))
}

fn point(square: Square) -> Point {
    (square.file.into(), square.rank.into())
}

fn square(point: Point) -> Square {
    Square::new(point.0 as usize, point.1 as usize)
}

#[derive(Clone)]
pub struct Naive<'a> {
    rules: &'a Rules,
    pub board: Setup,
    history: Vec<Setup>,
    plies: u32,
    pub outcome: Option<Outcome>,
}

impl<'a> Naive<'a> {
    pub fn new(rules: &'a Rules, start: &Setup) -> Naive<'a> {
        let counts_start = matches!(rules.dialect, Dialect::HnefataflOrg | Dialect::Opentafl);
        let history = Vec::from_iter(counts_start.then(|| start.clone()));
        let mut game =
            Naive { rules, board: start.clone(), history, plies: start.plies, outcome: None };
        game.outcome = game.judge(true, true);
        game
    }

    fn far(&self) -> i32 {
        self.rules.size() as i32 - 1
    }

    fn on_board(&self, p: Point) -> bool {
        p.0.min(p.1) >= 0 && p.0.max(p.1) <= self.far()
    }

    fn inward(&self, p: Point) -> i32 {
        p.0.min(p.1).min(self.far() - p.0).min(self.far() - p.1)
    }

    fn at(&self, p: Point) -> Option<Piece> {
        self.on_board(p).then(|| self.board.get(square(p))).flatten()
    }

    fn side(&self, p: Point) -> Option<Side> {
        self.at(p).map(Piece::side)
    }

    fn is_empty(&self, p: Point) -> bool {
        self.on_board(p) && self.at(p).is_none()
    }

    fn all(&self, piece: Piece) -> Vec<Point> {
        self.board.squares_of(piece).map(point).collect()
    }

    fn connected(&self, from: &[Point], open: impl Fn(Point) -> bool) -> BTreeSet<Point> {
        let (mut seen, mut waiting): (BTreeSet<Point>, _) =
            (from.iter().copied().collect(), from.to_vec());
        while let Some(p) = waiting.pop() {
            waiting.extend(
                beside(p).into_iter().filter(|&n| self.on_board(n) && open(n) && seen.insert(n)),
            );
        }
        seen
    }

    fn zone(&self, p: Point) -> Option<&Zone> {
        self.rules.zones().into_iter().find(|zone| zone.squares.iter().any(|&s| point(s) == p))
    }

    fn is_camp(&self, p: Point) -> bool {
        self.rules.camps.iter().any(|&camp| point(camp) == p)
    }

    fn is_corner(&self, p: Point) -> bool {
        self.rules.corners.squares.iter().any(|&corner| point(corner) == p)
    }

    fn is_throne(&self, p: Point) -> bool {
        self.rules.throne.squares.iter().any(|&throne| point(throne) == p)
    }

    /// Whether a piece of `victim`'s side can be captured against this square.
    fn is_hostile(&self, p: Point, victim: Side) -> bool {
        let is_partner = self.side(p) == Some(!victim)
            && (self.at(p) != Some(Piece::King) || self.rules.king_arms.anvil);
        let by_zone = self.zone(p).is_some_and(|zone| match self.at(p) {
            None => zone.hostile_when_empty.include(victim),
            Some(_) => zone.hostile_when_occupied.include(victim),
        });
        let is_camp_centre = beside(p).into_iter().filter(|&n| self.is_camp(n)).count() == 3;
        is_partner || by_zone || self.is_camp(p) && !(is_camp_centre && victim == Side::Attackers)
    }

    fn is_banned(&self, mv: Move) -> bool {
        if self.rules.repetition != Repetition::ForbiddenToDefenders
            || self.board.turn == Side::Attackers
        {
            return false;
        }
        let mut moved = self.board.clone();
        moved.set(mv.to(), moved.get(mv.from()));
        moved.set(mv.from(), None);
        self.history.iter().any(|old| Square::all(old.size()).all(|s| old.get(s) == moved.get(s)))
    }

    pub fn moves(&self) -> Vec<Move> {
        let mut moves = Vec::new();
        for from in Square::all(self.rules.size()).map(point) {
            let may =
                |who: Access| if self.at(from) == Some(Piece::King) { who.king } else { who.men };
            for step in STEPS.into_iter().filter(|_| self.side(from) == Some(self.board.turn)) {
                let (mut last, mut to) = (from, add(from, step));
                while self.is_empty(to)
                    && self.zone(to).is_none_or(|zone| may(zone.cross))
                    && (!self.is_camp(to) || self.is_camp(last))
                {
                    if self.zone(to).is_none_or(|zone| may(zone.stop)) {
                        moves.extend(Move::new(square(from), square(to)));
                    }
                    (last, to) = (to, add(to, step));
                }
            }
        }
        moves.retain(|&mv| !self.is_banned(mv));
        moves
    }

    pub fn play(&mut self, mv: Move) {
        let (mover, to, piece) = (self.board.turn, point(mv.to()), self.board.get(mv.from()));
        self.board.set(mv.from(), None);
        self.board.set(mv.to(), piece);
        let (before, king) = (self.clone(), self.all(Piece::King)[0]);
        let attackers_by_king =
            beside(king).into_iter().filter(|&p| self.at(p) == Some(Piece::Attacker));
        let is_linnaean =
            self.rules.linnaean && self.is_throne(king) && attackers_by_king.count() == 3;
        for step in STEPS.into_iter().filter(|_| to != king || self.rules.king_arms.hammer) {
            let (victim, partner) = (add(to, step), add(add(to, step), step));
            let hostile = before.is_hostile(partner, !mover)
                || is_linnaean && partner == king && mover == Side::Attackers;
            if hostile && self.side(victim) == Some(!mover) && victim != king {
                self.board.set(square(victim), None);
            }
        }
        let walled = match (self.rules.shieldwalls, self.rules.dialect) {
            (Shieldwalls::None, _) => Vec::new(),
            (_, Dialect::Taflzero) => self.shieldwalls(to),
            _ => self.plain_shieldwalls(to),
        };
        for victim in walled.into_iter().filter(|&victim| victim != king) {
            self.board.set(square(victim), None);
        }
        if mover == Side::Attackers && beside(to).contains(&king) && before.king_falls(king, to) {
            self.board.set(square(king), None);
        }
        let captured = self.board != before.board;
        self.board.turn = !mover;
        self.history.push(self.board.clone());
        self.plies += 1;
        let around = |piece| {
            self.all(piece)
                .into_iter()
                .filter(|p| (p.0 - to.0).abs().max((p.1 - to.1).abs()) == 1)
                .count()
        };
        let ring = mover == Side::Attackers && (captured || around(Piece::Attacker) >= 2);
        let fort = mover == Side::Defenders
            && (to == king || self.inward(to) <= 1 || around(Piece::Defender) >= 2);
        self.outcome = self.judge(ring, fort);
    }

    fn king_falls(&self, king: Point, mover: Point) -> bool {
        let is_closed = |p| self.is_hostile(p, Side::Defenders);
        let is_central =
            self.is_throne(king) || beside(king).into_iter().any(|p| self.is_throne(p));
        match self.rules.king_capture {
            KingCapture::Cornered => {
                beside(king).into_iter().all(|p| is_closed(p) || !self.on_board(p))
            }
            KingCapture::Strong => beside(king).into_iter().all(is_closed),
            KingCapture::Mixed if is_central => beside(king).into_iter().all(is_closed),
            KingCapture::Enthroned => {
                let opposite = (2 * king.0 - mover.0, 2 * king.1 - mover.1);
                let needed =
                    if self.is_throne(king) { beside(king).to_vec() } else { vec![opposite] };
                needed.into_iter().all(|p| self.side(p) == Some(Side::Attackers))
            }
            _ => is_closed((2 * king.0 - mover.0, 2 * king.1 - mover.1)),
        }
    }

    fn plain_shieldwalls(&self, mover: Point) -> Vec<Point> {
        let (turn, mut fallen) = (self.board.turn, Vec::new());
        for outward in STEPS.into_iter().filter(|&step| !self.on_board(add(mover, step))) {
            for along in [(outward.1, outward.0), (-outward.1, -outward.0)] {
                let (mut run, mut next) = (Vec::new(), add(mover, along));
                let front = |p| add(p, (-outward.0, -outward.1));
                while self.side(next) == Some(!turn) && self.side(front(next)) == Some(turn) {
                    run.push(next);
                    next = add(next, along);
                }
                let by_corner = self.rules.shieldwalls == Shieldwalls::WithCorners
                    && self.is_corner(next)
                    && self.is_empty(next);
                if run.len() >= 2 && (by_corner || self.side(next) == Some(turn)) {
                    fallen.extend(run);
                }
            }
        }
        fallen
    }

    /// Cuts each of the mover's edges into closed runs, and then joins single pieces to the next.
    fn shieldwalls(&self, mover: Point) -> Vec<Point> {
        let (far, turn, mut fallen) = (self.far(), self.board.turn, Vec::new());
        for (first, along, inward) in [
            ((0, 0), (1, 0), (0, 1)),
            ((0, far), (1, 0), (0, -1)),
            ((0, far), (0, -1), (1, 0)),
            ((far, far), (0, -1), (-1, 0)),
        ] {
            let edge: Vec<Point> =
                (0..=far).map(|n| add(first, (along.0 * n, along.1 * n))).collect();
            let is_bracket =
                |&i: &usize| i == 0 || i == far as usize || self.side(edge[i]) == Some(turn);
            let brackets: Vec<usize> = (0..edge.len()).filter(is_bracket).collect();
            let mut carried: Vec<Point> = Vec::new();
            for pair in brackets.windows(2).filter(|_| edge.contains(&mover)) {
                let run = &edge[pair[0] + 1..pair[1]];
                if !run.iter().all(|&p| {
                    self.side(p) == Some(!turn) && self.side(add(p, inward)) == Some(turn)
                }) {
                    carried.clear();
                    continue;
                }
                carried.extend(run);
                if carried.len() >= 2 {
                    let opening = if pair[0] == 0 { (0, 0) } else { edge[pair[0]] };
                    fallen.extend(
                        carried.drain(..).filter(|_| mover == opening || mover == edge[pair[1]]),
                    );
                }
            }
        }
        fallen
    }

    /// Every ending that holds, and then the referee's first.
    fn judge(&self, ring: bool, fort: bool) -> Option<Outcome> {
        use Reason::{
            Corner, Edge, Encircled, Fort, KingCaptured, MoveLimit, NoAttackers, NoMoves,
        };
        let (rules, turn) = (self.rules, self.board.turn);
        let Some(&king) = self.all(Piece::King).first() else {
            return Some(Outcome { winner: Some(Side::Attackers), reason: KingCaptured });
        };
        let group = [self.all(Piece::Defender), vec![king]].concat();
        let inside = |from: &[Point]| self.connected(from, |p| self.at(p) != Some(Piece::Attacker));
        let is_ringed = || inside(&group).iter().all(|&p| self.inward(p) > 0);
        let occurrences = self.history.iter().filter(|&board| *board == self.board).count();
        let (limit, repetition_winner) = match rules.repetition {
            Repetition::ThirdWinsForAttackers => (3, Some(Side::Attackers)),
            Repetition::ThirdLosesForMaker => (3, Some(turn)),
            Repetition::ThirdWinsForMaker => (3, Some(!turn)),
            Repetition::ThirdDraws => (3, None),
            Repetition::SecondDraws => (2, None),
            _ => (usize::MAX, None),
        };
        let is_strict = rules.dialect == Dialect::HnefataflOrg;
        let may_stop = self.zone(king).is_none_or(|zone| zone.stop.king);
        let holds = |&reason: &Reason| match reason {
            Reason::Repetition => occurrences >= limit,
            Corner => rules.escape == Escape::Corner && self.is_corner(king) && may_stop,
            Edge => rules.escape == Escape::Edge && self.inward(king) == 0 && may_stop,
            Encircled if is_strict => is_ringed() && inside(&group) == inside(&[king]),
            Encircled => ring && rules.encirclement && is_ringed(),
            Fort if is_strict => rules.forts && self.inward(king) == 0 && self.is_strict_fort(king),
            Fort => fort && rules.forts && self.inward(king) == 0 && self.is_fort(king),
            NoAttackers => self.all(Piece::Attacker).is_empty(),
            MoveLimit => rules.move_limit.is_some_and(|limit| self.plies >= limit),
            NoMoves => self.moves().is_empty(),
            KingCaptured => false,
        };
        let is_smothered = turn == Side::Defenders
            && group.iter().flat_map(|&p| beside(p)).all(|p| !self.is_empty(p));
        let order: &[Reason] = match rules.dialect {
            Dialect::HnefataflOrg => &[Corner, Fort, Encircled, NoAttackers, MoveLimit, NoMoves],
            Dialect::Opentafl if is_smothered => {
                &[NoAttackers, Reason::Repetition, Corner, Edge, NoMoves]
            }
            Dialect::Opentafl => {
                &[NoAttackers, Reason::Repetition, Corner, Edge, Fort, Encircled, NoMoves]
            }
            _ => &[Reason::Repetition, Corner, Edge, Encircled, Fort, NoMoves],
        };
        let reason = order.iter().copied().find(holds)?;
        let winner = match reason {
            Reason::Repetition => repetition_winner,
            MoveLimit => None,
            NoMoves => Some(!turn),
            Encircled => Some(Side::Attackers),
            _ => Some(Side::Defenders),
        };
        Some(Outcome { winner, reason })
    }

    fn is_strict_fort(&self, king: Point) -> bool {
        let room = self.connected(&[king], |p| self.is_empty(p));
        let is_reached =
            room.iter().flat_map(|&p| beside(p)).any(|p| self.at(p) == Some(Piece::Attacker));
        room.len() > 1
            && !is_reached
            && (self.all(Piece::Attacker).len() < 2
                || self.is_supported(king, true, &mut BTreeSet::new()))
    }

    fn is_supported(&self, from: Point, is_first: bool, seen: &mut BTreeSet<Point>) -> bool {
        let ways = [(1, 0), (0, -1), (-1, 0), (0, 1)].into_iter();
        let new: Vec<Point> = ways.filter(|&way| is_first || seen.insert(add(from, way))).collect();
        new.into_iter().all(|way| match add(from, way) {
            next if !self.on_board(next) => true,
            next if self.is_empty(next) => self.is_supported(next, false, seen),
            wall => [(way.1, way.0), (-way.1, -way.0)]
                .map(|side| add(wall, side))
                .into_iter()
                .any(|p| !self.on_board(p) || self.side(p) == Some(Side::Defenders)),
        })
    }

    /// Takes capturable defenders off a copy of the board, one at a time.
    fn is_fort(&self, king: Point) -> bool {
        let region = self.connected(&[king], |p| self.at(p) != Some(Piece::Defender));
        if !beside(king).into_iter().any(|p| self.is_empty(p))
            || region.iter().any(|&p| self.at(p) == Some(Piece::Attacker))
        {
            return false;
        }
        let open = |p| {
            self.side(p) != Some(Side::Defenders) && self.zone(p).is_none_or(|zone| zone.stop.men)
        };
        let areas: BTreeSet<_> =
            self.all(Piece::Attacker).into_iter().map(|p| self.connected(&[p], open)).collect();
        let area = |p: Point| areas.iter().find(|area| area.contains(&p));
        let is_capturable = |&defender: &Point| {
            let sides = beside(defender).map(area);
            [(sides[0], sides[2]), (sides[1], sides[3])]
                .into_iter()
                .filter_map(|(a, b)| a.zip(b))
                .any(|(a, b)| {
                    let attackers = a.iter().filter(|&&p| !self.is_empty(p)).count();
                    a.union(b).any(|&p| self.is_empty(p)) && (a != b || attackers >= 2)
                })
        };
        self.all(Piece::Defender).into_iter().find(is_capturable).is_none_or(|defender| {
            let mut thinned = self.clone();
            thinned.board.set(square(defender), None);
            thinned.is_fort(king)
        })
    }
}

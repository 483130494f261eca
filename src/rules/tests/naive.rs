//! The rules again, a square at a time and with no thought for speed.

use std::collections::BTreeSet;

use crate::rules::{Escape, KingCapture, Move, Outcome, Piece, Reason, Rules, Setup, Side, Square};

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
    restricted: Vec<Point>,
    pub board: Setup,
    history: Vec<Setup>,
    pub outcome: Option<Outcome>,
}

impl<'a> Naive<'a> {
    pub fn new(rules: &'a Rules, start: &Setup) -> Naive<'a> {
        let restricted = rules.restricted().into_iter().map(point).collect();
        let mut game =
            Naive { rules, restricted, board: start.clone(), history: Vec::new(), outcome: None };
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

    pub fn moves(&self) -> Vec<Move> {
        let mut moves = Vec::new();
        for from in Square::all(self.rules.size()).map(point) {
            for step in STEPS.into_iter().filter(|_| self.side(from) == Some(self.board.turn)) {
                let mut to = add(from, step);
                while self.is_empty(to) {
                    if self.at(from) == Some(Piece::King) || !self.restricted.contains(&to) {
                        moves.extend(Move::new(square(from), square(to)));
                    }
                    to = add(to, step);
                }
            }
        }
        moves
    }

    pub fn play(&mut self, mv: Move) {
        let (mover, to, piece) = (self.board.turn, point(mv.to()), self.board.get(mv.from()));
        self.board.set(mv.from(), None);
        self.board.set(mv.to(), piece);
        let before = self.board.clone();
        for step in STEPS {
            let (victim, partner) = (add(to, step), add(add(to, step), step));
            let hostile = self.side(partner) == Some(mover)
                || self.is_empty(partner) && self.restricted.contains(&partner);
            if hostile && self.side(victim) == Some(!mover) && self.at(victim) != Some(Piece::King)
            {
                self.board.set(square(victim), None);
            }
        }
        for victim in self.shieldwalls(to) {
            if self.rules.shieldwalls && self.at(victim) != Some(Piece::King) {
                self.board.set(square(victim), None);
            }
        }
        let king = self.all(Piece::King)[0];
        if mover == Side::Attackers && beside(to).contains(&king) && self.king_falls(king, to) {
            self.board.set(square(king), None);
        }
        let captured = self.board != before;
        self.board.turn = !mover;
        self.history.push(self.board.clone());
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
        let throne = point(self.rules.throne());
        let is_attacker = |p| self.at(p) == Some(Piece::Attacker);
        if self.rules.king_capture == KingCapture::Mixed
            && king != throne
            && !beside(throne).contains(&king)
        {
            return is_attacker((2 * king.0 - mover.0, 2 * king.1 - mover.1));
        }
        beside(king).into_iter().all(|p| is_attacker(p) || p == throne)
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

    fn judge(&self, ring: bool, fort: bool) -> Option<Outcome> {
        let win = |winner, reason| Some(Outcome { winner, reason });
        let Some(&king) = self.all(Piece::King).first() else {
            return win(Side::Attackers, Reason::KingCaptured);
        };
        let group = [self.all(Piece::Defender), vec![king]].concat();
        let is_ringed = || {
            self.connected(&group, |p| self.at(p) != Some(Piece::Attacker))
                .iter()
                .all(|&p| self.inward(p) > 0)
        };
        if self.history.iter().filter(|&board| *board == self.board).count() >= 3 {
            win(Side::Attackers, Reason::Repetition)
        } else if self.rules.escape == Escape::Corner
            && self.rules.corners().contains(&square(king))
        {
            win(Side::Defenders, Reason::Corner)
        } else if self.rules.escape == Escape::Edge && self.inward(king) == 0 {
            win(Side::Defenders, Reason::Edge)
        } else if ring && self.rules.encirclement && is_ringed() {
            win(Side::Attackers, Reason::Encircled)
        } else if fort && self.rules.forts && self.inward(king) == 0 && self.is_fort(king) {
            win(Side::Defenders, Reason::Fort)
        } else if self.moves().is_empty() {
            win(!self.board.turn, Reason::NoMoves)
        } else {
            None
        }
    }

    /// Takes capturable defenders off a copy of the board, one at a time.
    fn is_fort(&self, king: Point) -> bool {
        let region = self.connected(&[king], |p| self.at(p) != Some(Piece::Defender));
        if !beside(king).into_iter().any(|p| self.is_empty(p))
            || region.iter().any(|&p| self.at(p) == Some(Piece::Attacker))
        {
            return false;
        }
        let open = |p| self.side(p) != Some(Side::Defenders) && !self.restricted.contains(&p);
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

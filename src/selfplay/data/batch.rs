//! Positions and their targets as the arrays that the trainer reads.

use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::window::Entry;
use super::{End, Ply, PlyKind};
use crate::net::planes::{PlaneSet, Planes, policy_index};
use crate::rules::{Game, Move, Reason, Rules, Square, with_line};

/// How many plies ahead the `future` target looks.
const FUTURE_PLIES: usize = 12;
/// The planes of the `future` target: attackers, guards and king.
const PIECE_PLANES: &str = "base,-stm,-throne,-corners,-edges,-group_bfs,-king_bfs,-rep";

/// One of the eight symmetries of a square board; 0 changes nothing.
///
/// It turns finished planes and targets. Turned moves are never replayed, because the shieldwall
/// rule is not quite symmetric and the game could go differently.
#[derive(Clone, Copy, Debug)]
pub struct Symmetry(pub u8);

impl Symmetry {
    pub const COUNT: u8 = 8;

    pub fn square(self, square: Square, size: usize) -> Square {
        let flip = |bit: u8, at: u8| match self.0 & bit {
            0 => usize::from(at),
            _ => size - 1 - usize::from(at),
        };
        let (file, rank) = (flip(1, square.file), flip(2, square.rank));
        if self.0 & 4 == 0 { Square::new(file, rank) } else { Square::new(rank, file) }
    }

    fn policy_index(self, mv: Move, size: usize) -> i32 {
        let turned = Move::new(self.square(mv.from(), size), self.square(mv.to(), size));
        policy_index(turned.expect("a turned move is straight"), size) as i32
    }
}

/// Samples laid end to end. A missing target is -1 among integers and NaN among floats.
pub struct Batch {
    rules: Arc<Rules>,
    inputs: PlaneSet,
    pieces: PlaneSet,
    pub planes: Vec<f32>,
    /// Two lists a sample, for the mover and for the opponent's reply: each legal move's place in
    /// the policy output, and its probability. With no target the probabilities are all zero.
    pub policies: Vec<Vec<(i32, f32)>>,
    /// Win, draw or loss for the mover: 0, 1 or 2.
    pub result: Vec<i32>,
    pub ending: Vec<i32>,
    pub plies_left: Vec<f32>,
    pub search_value: Vec<f32>,
    pub future: Vec<f32>,
}

impl Batch {
    pub fn new(rules: &Arc<Rules>, inputs: &PlaneSet) -> Batch {
        Batch {
            rules: rules.clone(),
            inputs: inputs.clone(),
            pieces: PlaneSet::parse(PIECE_PLANES).expect("the piece planes exist"),
            planes: Vec::new(),
            policies: Vec::new(),
            result: Vec::new(),
            ending: Vec::new(),
            plies_left: Vec::new(),
            search_value: Vec::new(),
            future: Vec::new(),
        }
    }

    /// Adds the position before ply `index` of a game.
    pub fn push(&mut self, entry: &Entry, index: usize, symmetry: Symmetry) -> Result<()> {
        let plies = &entry.record.plies;
        let mut game = Game::from_setup(self.rules.clone(), entry.record.start.clone())?;
        let advance = |game: &mut Game, to: usize| {
            let ahead = &plies[game.moves().len()..to.min(plies.len())];
            ahead.iter().try_for_each(|ply| game.play(ply.mv))
        };
        advance(&mut game, index)?;
        let mover = game.turn();
        append_planes(&self.inputs, &game, symmetry, &mut self.planes);
        let own = Some(&plies[index]).filter(|ply| ply.kind != PlyKind::Quick);
        self.policies.push(policy(&game, own, symmetry));
        advance(&mut game, index + 1)?;
        let reply = plies.get(index + 1).filter(|ply| ply.kind != PlyKind::Opening);
        self.policies.push(policy(&game, reply, symmetry));
        advance(&mut game, index + FUTURE_PLIES)?;
        append_planes(&self.pieces, &game, symmetry, &mut self.future);

        self.result.push(match entry.result() {
            Some(Some(winner)) if winner == mover => 0,
            Some(None) => 1,
            Some(Some(_)) => 2,
            None => -1,
        });
        self.ending.push(ending_class(entry));
        self.plies_left.push(entry.outcome.map_or(f32::NAN, |_| (plies.len() - index) as f32));
        self.search_value.push(entry.search_values[index]);
        Ok(())
    }

    /// Each array's name, NumPy type and shape, and then all their bytes in that order.
    pub fn serialise(&self) -> (Value, Vec<u8>) {
        let (count, size) = (self.result.len(), self.rules.size());
        let width = self.policies.iter().map(Vec::len).max().unwrap_or(0);
        let padded = self
            .policies
            .iter()
            .flat_map(|list| list.iter().copied().chain(std::iter::repeat((-1, 0.0))).take(width));
        let (moves, shares): (Vec<i32>, Vec<f32>) = padded.unzip();
        let floats =
            |data: &[f32]| ("<f4", data.iter().map(|x| x.to_le_bytes()).collect::<Vec<_>>());
        let whole = |data: &[i32]| ("<i4", data.iter().map(|x| x.to_le_bytes()).collect());
        let arrays = [
            ("planes", floats(&self.planes), vec![count, self.inputs.count(), size, size]),
            ("moves", whole(&moves), vec![count, 2, width]),
            ("shares", floats(&shares), vec![count, 2, width]),
            ("result", whole(&self.result), vec![count]),
            ("ending", whole(&self.ending), vec![count]),
            ("plies_left", floats(&self.plies_left), vec![count]),
            ("search_value", floats(&self.search_value), vec![count]),
            ("future", floats(&self.future), vec![count, self.pieces.count(), size, size]),
        ];
        let (mut layout, mut bytes) = (Vec::new(), Vec::new());
        for (name, (kind, data), shape) in arrays {
            layout.push(json!([name, kind, shape]));
            bytes.extend_from_slice(data.as_flattened());
        }
        (layout.into(), bytes)
    }
}

fn append_planes(set: &PlaneSet, game: &Game, symmetry: Symmetry, out: &mut Vec<f32>) {
    let (size, mut packed) = (game.rules().size(), Planes::default());
    with_line!(game.line(), |line| set.encode(line, &mut packed));
    let (area, start) = (size * size, out.len());
    let mut plain = vec![0.0; set.count() * area];
    set.unpack(&packed, size, &mut plain);
    out.resize(start + plain.len(), 0.0);
    let places: Vec<usize> =
        Square::all(size).map(|square| symmetry.square(square, size).index(size)).collect();
    for (plane, turned) in plain.chunks(area).zip(out[start..].chunks_mut(area)) {
        for (&value, &place) in plane.iter().zip(&places) {
            turned[place] = value;
        }
    }
}

/// The legal moves with the ply's search policy, or failing that with all on the move it played.
fn policy(game: &Game, target: Option<&Ply>, symmetry: Symmetry) -> Vec<(i32, f32)> {
    let share = |mv: Move| match target {
        Some(ply) if ply.kind == PlyKind::Full => {
            ply.policy.iter().find(|entry| entry.0 == mv).map_or(0.0, |entry| entry.1)
        }
        Some(ply) => f32::from(ply.mv == mv),
        None => 0.0,
    };
    let size = game.rules().size();
    game.legal_moves().into_iter().map(|mv| (symmetry.policy_index(mv, size), share(mv))).collect()
}

/// The class that the `ending` head learns. Checkpoints depend on these numbers.
fn ending_class(entry: &Entry) -> i32 {
    match entry.outcome.map(|outcome| outcome.reason) {
        Some(Reason::KingCaptured) => 0,
        Some(Reason::Repetition) => 1,
        Some(Reason::Corner) => 2,
        Some(Reason::Edge) => 3,
        Some(Reason::Encircled) => 4,
        Some(Reason::Fort) => 5,
        Some(Reason::NoMoves | Reason::NoAttackers) => 6,
        Some(Reason::MoveLimit) => 7,
        None if entry.record.end == End::Cut => 7,
        None => -1,
    }
}

//! The search tree.
//!
//! Every node has one history, so what is proven about it stays true for as long as the game
//! follows it. The tree knows moves but no positions: the caller replays each [`Path`].

mod arena;
mod backup;
mod descend;
mod puct;
mod root;
#[cfg(test)]
mod tests;
mod trim;

use arena::{Arena, BlockId, EdgeId};
pub use backup::{Expansion, Leaf};
pub use descend::Collisions;
pub use puct::moves_left_bonus;

use super::Proof;
use crate::rules::Move;

/// The most moves that a new node keeps. Few nodes ever try more.
const FIRST_MOVES: usize = 20;
/// No move at all. Last among a node's first moves, it stands for all the rest, with the prior of
/// the likeliest. A simulation that takes it asks the network about the node again, to get them.
const THE_REST: Move = Move::from_bits(0);

/// A move that has been tried. Its figures are for the side that makes it.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub mv: Move,
    /// Simulations on their way through here.
    pending: u16,
    pub prior: f32,
    pub visits: u32,
    /// From -1 to 1; meaningless before the first visit or a proof.
    pub value: f32,
    /// Plies to the end, this one included.
    pub moves_left: f32,
    pub proof: Option<Proof>,
    child: Option<BlockId>,
}

impl Edge {
    fn new(mv: Move, prior: f32) -> Edge {
        Edge {
            mv,
            pending: 0,
            prior,
            visits: 0,
            value: 0.0,
            moves_left: 0.0,
            proof: None,
            child: None,
        }
    }

    pub fn is_lost(&self) -> bool {
        self.proof.is_some_and(Proof::is_loss)
    }

    /// Whether simulations may go this way. A draw still gets them: its visits are what weighs it
    /// against the moves that are not proven.
    fn is_open(&self) -> bool {
        matches!(self.proof, None | Some(Proof::Draw))
    }

    /// How much the edge counts in its node's averages. A refuted move will not be played, so the
    /// visits that it had while it looked good count as one.
    fn weight(&self) -> i32 {
        (if self.is_lost() { self.visits.min(1) } else { self.visits }) as i32
    }

    /// Its prior, once it has been visited and for as long as it is open.
    fn explored(&self) -> f32 {
        if self.visits > 0 && self.is_open() { self.prior } else { 0.0 }
    }

    /// Once a node has all its moves, the edge that stood for the rest counts for nothing.
    fn retire(&mut self) {
        self.proof = Some(Proof::Loss(0));
    }

    fn prove(&mut self, proof: Proof) {
        if proof == Proof::Draw && self.proof.is_none() {
            // It must earn its visits again at its true value.
            self.visits = self.visits.min(1);
        }
        (self.proof, self.value, self.moves_left) =
            (Some(proof), proof.value(), proof.plies().into());
    }

    /// Greater for the move that should be played: proofs first, then visits.
    fn merit(&self) -> (i32, u32, f32, f32) {
        (Proof::rank(self.proof), self.visits, self.value, self.prior)
    }
}

/// A position that has been evaluated. Its figures are for the side to move.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    edges: Option<BlockId>,
    /// Moves packed with their priors, and zeros. Those below `next` have no edge yet.
    first_moves: [i32; FIRST_MOVES],
    other_moves: Option<BlockId>,
    /// The likeliest untried move, packed; zero when none is left.
    next: i32,
    /// Simulations that have gone on from here, those under way included.
    descents: u32,
    /// The sum of [`Edge::explored`].
    explored: f32,
    /// The network's own opinion and each edge's, by weight.
    weight: i32,
    value_sum: f64,
    moves_left_sum: f64,
}

impl Node {
    fn add(&mut self, weight: i32, value: f32, moves_left: f32) {
        self.weight += weight;
        self.value_sum += f64::from(weight) * f64::from(value);
        self.moves_left_sum += f64::from(weight) * f64::from(moves_left);
    }

    /// The mean value and moves left; zeros at a root that has not been evaluated.
    #[inline(always)]
    fn means(&self) -> (f32, f32) {
        let share = 1.0 / f64::from(self.weight.max(1));
        ((self.value_sum * share) as f32, (self.moves_left_sum * share) as f32)
    }
}

/// A move below its prior in one positive number, so that likelier moves compare greater. The
/// prior keeps five bits of exponent and ten of mantissa.
fn pack(mv: Move, prior: f32) -> i32 {
    const SMALLEST: f32 = f32::from_bits(PRIOR_BIAS + (1 << 13));
    let prior = if prior > SMALLEST { prior } else { SMALLEST };
    ((prior.to_bits() - PRIOR_BIAS) >> 13 << 16 | u32::from(mv.to_bits())) as i32
}

fn unpack(packed: i32) -> (Move, f32) {
    (Move::from_bits(packed as u16), f32::from_bits((packed as u32 >> 16 << 13) + PRIOR_BIAS))
}

/// The bits of two to the power of -31.
const PRIOR_BIAS: u32 = (127 - 31) << 23;

/// The way from the root to a leaf.
#[derive(Debug, Default)]
pub struct Path {
    steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug)]
struct Step {
    node: BlockId,
    edge: EdgeId,
    mv: Move,
}

impl Path {
    pub fn copy_from(&mut self, other: &Path) {
        self.steps.clone_from(&other.steps);
    }

    pub fn moves(&self) -> impl Iterator<Item = Move> {
        self.steps.iter().map(|step| step.mv).filter(|&mv| mv != THE_REST)
    }
}

/// The root changes only while no simulation is under way.
pub struct Tree {
    arena: Arena,
    root: BlockId,
    /// Whether the root's priors and value have come from the network.
    root_evaluated: bool,
    /// The edges of an open root, so that a driver can name one by its place.
    root_moves: Vec<EdgeId>,
    trimmer: trim::Trimmer,
    buffers: descend::Buffers,
}

impl Tree {
    pub fn new(bytes: usize) -> Tree {
        let mut arena = Arena::new(bytes);
        let root = arena.add_node(Node::default());
        let (root_moves, trimmer, buffers) = Default::default();
        Tree { arena, root, root_evaluated: false, root_moves, trimmer, buffers }
    }

    /// The most memory that the tree has held.
    pub fn bytes(&self) -> usize {
        self.arena.bytes()
    }

    /// Gives the node's likeliest untried move an edge.
    fn try_next(&mut self, id: BlockId) -> EdgeId {
        let next = self.arena.node(id).next;
        self.arena.node_mut(id).next = self.arena.move_below(id, next);
        let (mv, prior) = unpack(next);
        self.arena.add_edge(id, Edge::new(mv, prior))
    }

    /// The shortest win if any move wins; otherwise the best result, if every move has one.
    fn proof(&self, id: BlockId) -> Option<Proof> {
        let proofs = self.arena.edges(id).map(|(_, edge)| edge.proof);
        let best = proofs.max_by_key(|&proof| (Proof::rank(proof), proof.is_none()))??;
        (best.is_win() || self.arena.node(id).next == 0).then_some(best)
    }
}

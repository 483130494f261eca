//! The way up: new nodes, averages and proofs.

use super::{BlockId, Edge, EdgeId, FIRST_MOVES, Node, Path, THE_REST, Tree, pack, unpack};
use crate::net::Query;
use crate::search::{Params, Proof};

/// What was found at the end of a path, for the side to move there.
#[derive(Clone, Copy)]
pub enum Leaf<'a> {
    Proven(Proof),
    Evaluated(&'a Expansion),
}

/// A new node's contents, worked out from the network's answer before the tree is locked.
#[derive(Default)]
pub struct Expansion {
    /// Each move with its prior.
    packed: Vec<i32>,
    first_moves: [i32; FIRST_MOVES],
    value: f32,
    moves_left: f32,
}

impl Expansion {
    pub fn prepare(&mut self, params: &Params, query: &Query) {
        let priors = query.answer.priors(params.policy_temperature);
        self.packed.clear();
        self.packed.extend(query.moves.iter().zip(&priors).map(|(&mv, &prior)| pack(mv, prior)));
        self.first_moves.fill(0);
        if self.packed.len() <= FIRST_MOVES {
            self.first_moves[..self.packed.len()].copy_from_slice(&self.packed);
        } else {
            let (bound, mut kept) = (bound_of_first_moves(&self.packed), 0);
            for &packed in &self.packed {
                self.first_moves[kept] = packed;
                kept += usize::from(packed > bound);
            }
            let rest = self.packed.iter().map(|&packed| if packed > bound { 0 } else { packed });
            self.first_moves[kept] = pack(THE_REST, unpack(rest.fold(0, i32::max)).1);
        }
        (self.value, self.moves_left) = (query.answer.value, query.answer.moves_left);
    }
}

/// A number that nearly as many moves exceed as a node has room for, besides [`THE_REST`]. Counting
/// is vectorised, so bisection is several times as quick as picking an exact number of them.
fn bound_of_first_moves(packed: &[i32]) -> i32 {
    let (mut low, mut high) = (0, i32::MAX);
    while low < high {
        let middle = low.midpoint(high);
        match packed.iter().map(|&n| u32::from(n > middle)).sum::<u32>() as usize {
            FIRST_MOVES.. => low = middle + 1,
            above if above + 4 >= FIRST_MOVES => return middle,
            _ => high = middle,
        }
    }
    high
}

impl Tree {
    /// Finishes a simulation. Says whether the root's move that it began with is proven.
    pub fn back_up(&mut self, path: &Path, leaf: Leaf<'_>) -> bool {
        let (last, above) = path.steps.split_last().expect("a path has a step");
        let (mut steps, mut proven) = (&path.steps[..], false);
        let (mut proof, mut below) = match leaf {
            Leaf::Proven(proof) => (Some(proof), (0.0, 0.0)),
            Leaf::Evaluated(expansion) if last.mv == THE_REST => {
                steps = above;
                self.widen(last.node, last.edge, expansion);
                (None, self.arena.node(last.node).means())
            }
            Leaf::Evaluated(expansion) => {
                let child = self.expand(last.edge, expansion);
                (None, self.arena.node(child).means())
            }
        };
        for step in steps.iter().rev() {
            proven = self.update(step.node, step.edge, |edge| {
                (edge.pending, edge.visits) = (edge.pending - 1, edge.visits + 1);
                match proof {
                    Some(proof) => edge.prove(proof.before()),
                    None if edge.proof.is_none() => {
                        (edge.value, edge.moves_left) = (-below.0, below.1 + 1.0)
                    }
                    None => {}
                }
            });
            proof = if proven { self.proof(step.node) } else { None };
            below = self.arena.node(step.node).means();
        }
        proven
    }

    /// Changes an edge and keeps its node's sums in step. Says whether the edge is proven.
    #[inline(always)]
    pub(super) fn update(
        &mut self,
        node: BlockId,
        id: EdgeId,
        change: impl FnOnce(&mut Edge),
    ) -> bool {
        let edge = self.arena.edge_mut(id);
        let old = *edge;
        change(edge);
        let (new, node) = (*edge, self.arena.node_mut(node));
        node.add(-old.weight(), old.value, old.moves_left);
        node.add(new.weight(), new.value, new.moves_left);
        node.explored += new.explored() - old.explored();
        new.proof.is_some()
    }

    fn expand(&mut self, id: EdgeId, expansion: &Expansion) -> BlockId {
        let (first_moves, next) = (expansion.first_moves, greatest(&expansion.first_moves));
        let mut node = Node { first_moves, next, ..Node::default() };
        node.add(1, expansion.value, expansion.moves_left);
        // An edge with visits and no child has been trimmed. What it had learned still counts.
        let edge = self.arena.edge(id);
        node.add(edge.visits as i32, -edge.value, edge.moves_left - 1.0);
        let child = self.arena.add_node(node);
        self.arena.edge_mut(id).child = Some(child);
        child
    }

    /// Gives a node the moves that it did not keep at first.
    fn widen(&mut self, id: BlockId, edge: EdgeId, expansion: &Expansion) {
        let tried = std::mem::take(&mut self.arena.node_mut(id).first_moves).map(|n| unpack(n).0);
        let mut rest = expansion.packed.clone();
        rest.retain(|&packed| !tried.contains(&unpack(packed).0));
        let other_moves = self.arena.add_untried(&rest);
        let node = self.arena.node_mut(id);
        (node.other_moves, node.next) = (other_moves, greatest(&rest));
        let edge = self.arena.edge_mut(edge);
        edge.pending -= 1;
        edge.retire();
    }
}

#[inline(always)]
fn greatest(packed: &[i32]) -> i32 {
    packed.iter().copied().fold(0, i32::max)
}

//! Making room in a full tree, so that a search can go on for ever in fixed memory.
//!
//! A sweep from the root drops the subtrees with few visits. Their edges keep their figures. The
//! sweep moves on only as far as the next simulation needs, so it never holds up a reply.

use super::{BlockId, Tree};

/// Sets the visits below which a subtree is dropped, relative to the visits for each block that
/// the tree can hold. With about two blocks to a node, a sweep frees most of the tree.
const SEVERITY: u64 = 32;
/// The nodes swept in one call.
const STEPS: usize = 256;

#[derive(Default)]
pub(super) struct Trimmer {
    /// The nodes that the present sweep has still to visit.
    waiting: Vec<BlockId>,
    threshold: u64,
    /// Sweeps that have ended, one after another, with nothing dropped.
    fruitless: u32,
    has_trimmed: bool,
}

impl Trimmer {
    pub fn forget_root(&mut self) {
        self.waiting.clear();
        self.fruitless = 0;
    }
}

impl Tree {
    /// Whether another simulation may start. If not, calling again goes on looking for room.
    pub fn make_room(&mut self) -> bool {
        for _ in 0..STEPS {
            if self.arena.has_room() {
                return true;
            }
            self.sweep_one_node();
        }
        false
    }

    /// Whether the tree has ever reached its limit.
    pub fn has_been_trimmed(&self) -> bool {
        self.trimmer.has_trimmed
    }

    fn sweep_one_node(&mut self) {
        let node = self.trimmer.waiting.pop().unwrap_or_else(|| {
            let usual = SEVERITY * self.root_visits() / self.arena.limit().max(1) as u64;
            self.trimmer.threshold = usual.max(2) << self.trimmer.fruitless.min(20);
            self.trimmer.fruitless += 1;
            self.root
        });
        self.trimmer.has_trimmed = true;
        let ids: Vec<_> = self.arena.edges(node).map(|(id, _)| id).collect();
        for id in ids {
            let edge = self.arena.edge_mut(id);
            let Some(child) = edge.child else { continue };
            // A proof is needed to play the win out, so it goes only if nothing else can.
            let is_needed = edge.pending > 0 || edge.proof.is_some() && self.trimmer.fruitless < 20;
            if is_needed || u64::from(edge.visits) >= self.trimmer.threshold {
                self.trimmer.waiting.push(child);
            } else {
                edge.child = None;
                self.arena.drop_subtree(child);
                self.trimmer.fruitless = 0;
            }
        }
    }
}

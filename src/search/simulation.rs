//! One simulation: down the tree, a look at the position, and back up.
//!
//! Play drives many at once on each thread, and self-play one for each game. Only `descend` and
//! `back_up` need the tree.

use super::tree::{Descent, Expansion, Leaf, Path, Tree};
use super::{Params, Proof, tactics};
use crate::net::Query;
use crate::net::planes::PlaneSet;
use crate::rules::{Bitboard, History, Move};

/// Reusing one reuses its buffers.
#[derive(Default)]
pub struct Simulation {
    path: Path,
    proof: Option<Proof>,
    expansion: Expansion,
}

impl Simulation {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Starts with `first` if it is given, and otherwise leaves the root to PUCT as well.
    #[inline]
    pub fn descend(&mut self, tree: &mut Tree, params: &Params, first: Option<Move>) -> Descent {
        tree.descend(params, first, &mut self.path)
    }

    /// Plays the path out from `root`, and takes it back. Unless tactics prove the position, it
    /// fills in `query` and returns true: the network's answer must then go to `answer`.
    #[inline]
    pub fn visit<B: Bitboard>(
        &mut self,
        root: &mut History<B>,
        planes: &PlaneSet,
        query: &mut Query,
    ) -> bool {
        let depth = root.depth();
        self.path.moves().for_each(|mv| root.push(mv));
        self.proof = tactics::prove_or_prune(root, &mut query.moves);
        if self.proof.is_none() {
            planes.encode(root, &mut query.planes);
        }
        root.rewind(depth);
        self.proof.is_none()
    }

    #[inline]
    pub fn answer(&mut self, params: &Params, query: &Query) {
        self.expansion.prepare(params, query);
    }

    /// Says whether the root's move that it began with is proven.
    #[inline]
    pub fn back_up(&self, tree: &mut Tree) -> bool {
        tree.back_up(&self.path, self.proof.map_or(Leaf::Evaluated(&self.expansion), Leaf::Proven))
    }
}

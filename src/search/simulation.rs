//! One simulation: down the tree, a look at the position, and back up.
//!
//! Play drives many at once on each thread, and self-play one for each game. Only
//! [`Tree::descend`], which finds its path, and `back_up` need the tree.

use super::tree::{Expansion, Leaf, Path, Tree};
use super::{Params, Proof, tactics};
use crate::net::Query;
use crate::net::planes::PlaneSet;
use crate::rules::{Bitboard, History};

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

    pub fn begin(&mut self, path: &Path) {
        self.path.copy_from(path);
    }

    /// Plays the path out from `root_depth`, and leaves it for the next one to share. Unless tactics
    /// prove the position, it fills in `query` and returns true: the network's answer must then go
    /// to `answer`.
    #[inline]
    pub fn visit<B: Bitboard>(
        &mut self,
        history: &mut History<B>,
        root_depth: usize,
        planes: &PlaneSet,
        query: &mut Query,
    ) -> bool {
        history.follow(root_depth, self.path.moves());
        self.proof = tactics::prove_or_prune(history, &mut query.moves);
        if self.proof.is_none() {
            planes.encode(history, &mut query.planes);
        }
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

//! The moves of a game and of its side lines. It knows no rules.

use std::ops::Index;

use anyhow::{Result, ensure};
use smallvec::SmallVec;

use super::Notes;
use crate::rules::Move;

const MAX_NODES: usize = 100_000;
/// Side lines within side lines. An `.otg` spells out all of them in each address.
const MAX_NESTING: usize = 100;

/// A node's number. It is always above its parent's.
pub type NodeId = usize;
/// The position before the first move.
pub const ROOT: NodeId = 0;

#[derive(Clone, Debug, Default)]
pub struct Node {
    /// `None` at the root.
    pub mv: Option<Move>,
    pub parent: NodeId,
    /// The first goes on with this node's line, and the others begin side lines.
    pub children: SmallVec<NodeId, 2>,
    pub notes: Notes,
    nesting: usize,
}

#[derive(Clone, Debug)]
pub struct Tree(Vec<Node>);

impl Default for Tree {
    fn default() -> Tree {
        Tree(vec![Node::default()])
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.0[id]
    }
}

impl Tree {
    pub fn nodes(&self) -> &[Node] {
        &self.0
    }

    pub fn notes_mut(&mut self, id: NodeId) -> &mut Notes {
        &mut self.0[id].notes
    }

    /// Adds a move after any others that follow `parent`.
    pub fn add(&mut self, parent: NodeId, mv: Move) -> Result<NodeId> {
        let id = self.0.len();
        ensure!(id <= MAX_NODES, "a game may have {MAX_NODES} moves with its side lines");
        ensure!(parent < id, "a move comes before the one that it follows");
        let nesting = self[parent].nesting + usize::from(!self[parent].children.is_empty());
        ensure!(nesting <= MAX_NESTING, "side lines may lie {MAX_NESTING} deep");
        self.0[parent].children.push(id);
        self.0.push(Node { mv: Some(mv), parent, nesting, ..Node::default() });
        Ok(id)
    }

    /// A node, and those that go on with its line.
    pub fn line(&self, first: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(first), |&id| self[id].children.first().copied())
    }

    pub fn main_moves(&self) -> impl Iterator<Item = Move> {
        self.line(ROOT).filter_map(|id| self[id].mv)
    }

    /// Every node with its ply, each before its children and the main line first.
    pub fn walk(&self) -> impl Iterator<Item = (NodeId, usize)> {
        let mut waiting = vec![(ROOT, 0)];
        std::iter::from_fn(move || {
            let (id, ply) = waiting.pop()?;
            waiting.extend(self[id].children.iter().rev().map(|&child| (child, ply + 1)));
            Some((id, ply))
        })
    }

    /// Whether it is a single line of moves, with nothing said about them.
    pub fn is_bare(&self) -> bool {
        self.0.iter().all(|node| node.children.len() <= 1 && node.notes.is_empty())
    }
}

/// Trees are equal however their nodes are numbered.
impl PartialEq for Tree {
    fn eq(&self, other: &Tree) -> bool {
        let ours = self.walk().map(|(id, ply)| (ply, self[id].mv, &self[id].notes));
        ours.eq(other.walk().map(|(id, ply)| (ply, other[id].mv, &other[id].notes)))
    }
}

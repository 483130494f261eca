//! A game as it is written, before the rules have been asked about it.

use std::sync::Arc;

use anyhow::{Error, Result, ensure};

use super::result::{self, Ending};
use super::tags::Tags;
use super::words::Written;
use super::{NodeId, Tree};
use crate::rules::{Rules, Setup, Side, Square};

#[derive(Default)]
pub(super) struct Draft {
    pub tags: Tags,
    pub tree: Tree,
    /// For each node but the root.
    pub claims: Vec<Claim>,
    /// What the format may have been played under, the likeliest first, if no tag says.
    pub rules: Vec<Arc<Rules>>,
    /// The first position, if the format has one outside its tags.
    pub start: Option<Setup>,
    /// What stopped the reader. The moves before it stand.
    pub fault: Option<Error>,
}

/// Where a move is written, and what is said to be true of it.
pub(super) struct Claim {
    pub line: usize,
    pub mover: Option<Side>,
    pub captures: Vec<Square>,
}

impl Draft {
    pub fn add(
        &mut self,
        parent: NodeId,
        Written { mv, captures, mark }: Written,
        line: usize,
        mover: Option<Side>,
    ) -> Result<NodeId> {
        let id = self.tree.add(parent, mv)?;
        self.tree.notes_mut(id).mark = mark;
        self.claims.push(Claim { line, mover, captures });
        Ok(id)
    }

    /// Records an ending, which `text` told of.
    pub fn close(&mut self, ending: &Ending, text: &str) -> Result<()> {
        for &found in &ending.results {
            let known = self.tags.get("result").and_then(result::from_tag);
            ensure!(known.is_none_or(|known| known == found), "it names two results");
            self.tags.set("result", result::to_tag(Some(found)));
        }
        if ending.is_told && self.tags.get("termination").is_none() {
            self.tags.set("termination", text.trim_matches(super::words::is_gap));
        }
        Ok(())
    }
}

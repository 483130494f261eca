//! The replay window: the newest games, and the choice of positions from them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use anyhow::{Result, ensure};
use rand::{Rng, RngExt};
use serde::Serialize;

use super::{End, GameRecord, PlyKind};
use crate::rules::{Game, GameResult, Outcome};

/// A game, with the targets that depend on all of it.
pub struct Entry {
    /// A game under its rules, before the first move.
    pub fresh: Arc<Game>,
    pub record: GameRecord,
    pub outcome: Option<Outcome>,
    /// [`GameRecord::later_values`].
    pub search_values: Vec<f32>,
}

impl Entry {
    pub fn new(record: GameRecord, fresh: &Arc<Game>) -> Result<Entry> {
        let outcome = record.replay(fresh.rules())?.outcome();
        let search_values = record.later_values(outcome);
        Ok(Entry { fresh: fresh.clone(), record, outcome, search_values })
    }

    pub fn size(&self) -> usize {
        self.fresh.rules().size()
    }

    /// `None` if it is not known.
    pub fn result(&self) -> Option<GameResult> {
        match self.record.end {
            End::Finished => self.outcome.map(|outcome| outcome.result()),
            End::Cut => Some(GameResult::Draw),
            End::Recorded(winner) => Some(winner),
            End::Unknown => None,
        }
    }

    /// The result and how it came about, such as `defenders corner`.
    fn ending(&self) -> String {
        match (self.outcome, self.record.end) {
            (Some(outcome), _) => outcome.to_string(),
            (None, End::Cut) => "draw cut".into(),
            (None, End::Recorded(GameResult::Win(winner))) => format!("{winner} recorded"),
            (None, End::Recorded(GameResult::Draw)) => "draw recorded".into(),
            (None, _) => "unknown unfinished".into(),
        }
    }
}

/// What some games hold.
#[derive(Debug, Default, Serialize)]
pub struct Summary {
    /// The label of their rules.
    pub rules: String,
    pub games: usize,
    pub plies: usize,
    /// Positions with a policy target.
    pub full: usize,
    /// Positions with value targets alone.
    pub quick: usize,
    pub endings: BTreeMap<String, usize>,
}

/// A game, and the ply that is about to be played in it.
type Place = (Arc<Entry>, usize);

/// Positions in order of arrival. A game is freed with the last of its positions.
#[derive(Default)]
pub struct Window {
    full: VecDeque<Place>,
    quick: VecDeque<Place>,
    /// The numbers of full and quick positions in each game, oldest first.
    games: VecDeque<(usize, usize)>,
}

impl Window {
    /// Adds a game, and counts it in `summary`.
    pub fn push(&mut self, entry: Entry, summary: &mut Summary) {
        let (entry, before) = (Arc::new(entry), self.positions());
        for (index, ply) in entry.record.plies.iter().enumerate() {
            match ply.kind {
                PlyKind::Opening => {}
                PlyKind::Quick => self.quick.push_back((entry.clone(), index)),
                PlyKind::Full | PlyKind::Imitated => self.full.push_back((entry.clone(), index)),
            }
        }
        let (full, quick) = (self.full.len() - before.0, self.quick.len() - before.1);
        self.games.push_back((full, quick));
        summary.games += 1;
        summary.plies += entry.record.plies.len();
        summary.full += full;
        summary.quick += quick;
        *summary.endings.entry(entry.ending()).or_default() += 1;
    }

    /// The numbers of full and quick positions.
    pub fn positions(&self) -> (usize, usize) {
        (self.full.len(), self.quick.len())
    }

    /// Drops the oldest games for as long as `keep` full positions remain.
    pub fn trim(&mut self, keep: usize) {
        while let Some(&(full, quick)) = self.games.front()
            && self.full.len() - full >= keep
        {
            self.games.pop_front();
            self.full.drain(..full);
            self.quick.drain(..quick);
        }
    }

    /// A random position. Each quick one is `quick_weight` times as likely as each full one.
    pub fn draw(&self, quick_weight: f64, rng: &mut impl Rng) -> Result<(&Entry, usize)> {
        let full = self.full.len() as f64;
        let total = full + quick_weight * self.quick.len() as f64;
        ensure!(total > 0.0, "there are no positions to draw from");
        let pool = if rng.random::<f64>() < full / total { &self.full } else { &self.quick };
        let (entry, ply) = &pool[rng.random_range(0..pool.len())];
        Ok((entry, *ply))
    }
}

//! What a trial showed. Serialised, this is the JSON report.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use serde::Serialize;

use super::Trial;
use crate::rules::{Game, GameResult, Side};

/// Rises when a key is removed or changes its meaning, not when one is added.
const VERSION: u32 = 1;
/// Standard errors to each side, for 95%.
const Z: f64 = 1.959964;

/// Some of the games, as a count and as a share of all with its Wilson interval.
#[derive(Clone, Copy, Debug, Serialize)]
struct Share {
    games: usize,
    share: f64,
    low: f64,
    high: f64,
}

impl Share {
    fn new(games: usize, all: usize) -> Share {
        let (share, spread) = (games as f64 / all as f64, Z * Z / all as f64);
        let middle = (share + spread / 2.0) / (1.0 + spread);
        let half = (spread * share * (1.0 - share) + spread * spread / 4.0).sqrt() / (1.0 + spread);
        Share { games, share, low: (middle - half).max(0.0), high: (middle + half).min(1.0) }
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    version: u32,
    rules: String,
    network: String,
    nodes: u64,
    max_plies: usize,
    seed: u64,
    games: usize,
    /// Games that repeat another move for move.
    duplicates: usize,
    attackers: Share,
    defenders: Share,
    drawn: Share,
    unfinished: Share,
    endings: BTreeMap<String, usize>,
    mean_plies: f64,
    median_plies: usize,
}

impl Report {
    /// There must be a game.
    pub(super) fn new(trial: &Trial, network: &str, games: &[Game]) -> Report {
        let share = |result: Option<GameResult>| {
            let results = games.iter().map(|game| game.outcome().map(|end| end.result()));
            Share::new(results.filter(|&other| other == result).count(), games.len())
        };
        let mut endings = BTreeMap::new();
        for outcome in games.iter().filter_map(Game::outcome) {
            *endings.entry(outcome.to_string()).or_default() += 1;
        }
        let mut lengths: Vec<usize> = games.iter().map(|game| game.moves().len()).collect();
        lengths.sort_unstable();
        Report {
            version: VERSION,
            rules: trial.rules.name.clone(),
            network: network.into(),
            nodes: trial.nodes,
            max_plies: trial.max_plies,
            seed: trial.engine.seed,
            games: games.len(),
            duplicates: games.len() - games.iter().map(Game::moves).collect::<HashSet<_>>().len(),
            attackers: share(Some(GameResult::Win(Side::Attackers))),
            defenders: share(Some(GameResult::Win(Side::Defenders))),
            drawn: share(Some(GameResult::Draw)),
            unfinished: share(None),
            endings,
            mean_plies: lengths.iter().sum::<usize>() as f64 / games.len() as f64,
            median_plies: lengths[games.len() / 2],
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Report { rules, games, nodes, network, max_plies, .. } = self;
        writeln!(f, "{rules}\n{games} games at {nodes} nodes a move; network: {network}")?;
        for (label, Share { games, share, low, high }) in [
            ("attackers win", self.attackers),
            ("defenders win", self.defenders),
            ("drawn", self.drawn),
            (&format!("unfinished at {max_plies}"), self.unfinished),
        ] {
            let [share, low, high] = [share, low, high].map(|share| 100.0 * share);
            writeln!(f, "  {label:<20} {games:>5}  {share:3.0}% (95%: {low:.0} to {high:.0})")?;
        }
        let endings: Vec<_> = self.endings.iter().map(|(end, n)| format!("{end} {n}")).collect();
        writeln!(f, "  plies: mean {:.1}, median {}", self.mean_plies, self.median_plies)?;
        writeln!(
            f,
            "  endings: {}",
            if endings.is_empty() { "none".into() } else { endings.join(", ") }
        )?;
        writeln!(f, "  duplicates: {}", self.duplicates)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_wilsons() {
        let percent = |games, all| {
            let Share { low, high, .. } = Share::new(games, all);
            [low, high].map(|bound| (1000.0 * bound).round() / 10.0)
        };
        assert_eq!(percent(50, 100), [40.4, 59.6]);
        assert_eq!(percent(0, 10), [0.0, 27.8]);
        assert_eq!(percent(15, 15), [79.6, 100.0]);
    }
}

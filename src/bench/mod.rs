//! Measurements of speed, and the signature that tells whether the search has changed.

pub mod device;
mod positions;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

pub use positions::{own_positions, read_positions};

use crate::net::native::{InstructionSet, Native, Weights};
use crate::net::{Embedded, Model, Network, Precision, Query, StandIn, check};
use crate::rules::{Game, with_history};
use crate::search::{Limits, Params, Searcher, Stats, Unobserved};

const MEMORY_BYTES: usize = 2048 << 20;
/// The stand-in's batch is a small GPU's.
const STAND_IN_BATCH: usize = 32;

/// Work done and the time that it took, added up over positions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub count: f64,
    pub seconds: f64,
}

impl Tally {
    pub fn add(&mut self, count: f64, time: Duration) {
        self.count += count;
        self.seconds += time.as_secs_f64();
    }

    pub fn rate(&self) -> f64 {
        self.count / self.seconds
    }
}

pub fn searcher(network: Network) -> Searcher {
    Searcher::new(network, MEMORY_BYTES)
}

pub fn stand_in_searcher(size: usize, threads: usize) -> Searcher {
    searcher(Network::stand_in(size, StandIn::evaluators(size, STAND_IN_BATCH, threads)))
}

/// One search from an empty tree and cache.
pub fn search(searcher: &mut Searcher, game: &Game, limits: Limits) -> Result<Stats> {
    searcher.clear();
    Ok(searcher.search(game, &Params::default(), limits, &mut Unobserved)?.stats)
}

pub fn for_time(time: Duration) -> Limits {
    Limits { deadline: Some(Instant::now() + time), ..Limits::default() }
}

/// The network with no search, in its largest batches. On another size of board than the games',
/// it gets random positions.
pub fn bare_rate(network: &mut Network, games: &[Game], time: Duration) -> Result<f64> {
    let query =
        |game: &Game| with_history!(game.history(), |history| Query::new(&network.planes, history));
    let queries: Vec<Query> = match network.check_fits(games[0].rules()) {
        Ok(()) => games.iter().map(query).collect(),
        Err(_) => check::sample_queries(&network.planes, network.size, games.len()),
    };
    check::rate(&mut *network.evaluators[0], &queries, time)
}

/// The bare network's rate on each instruction set; nothing unless our kernels know it.
pub fn kernel_rates(file: Option<&Path>, time: Duration) -> Vec<(String, Result<f64>)> {
    let model = file.map_or_else(|| Ok(Embedded::copenhagen().model(Precision::Int8)), Model::read);
    let Ok((weights, model)) = model.and_then(|it| Ok((Arc::new(Weights::read(&it)?), it))) else {
        return Vec::new();
    };
    let queries = check::sample_queries(&model.planes, model.size, 16);
    let rate = |set| check::rate(&mut Native::new(&weights, set), &queries, time);
    InstructionSet::available().into_iter().map(|set| (set.to_string(), rate(set))).collect()
}

/// The tree's bytes for each simulation, with the stand-in.
pub fn bytes_per_simulation(game: &Game) -> Result<f64> {
    let limits = Limits { nodes: Some(20_000), ..Limits::default() };
    let stats = search(&mut stand_in_searcher(game.rules().size(), 1), game, limits)?;
    Ok(stats.tree_bytes as f64 / stats.nodes.max(1) as f64)
}

/// The stand-in's speed in a tree that is many times full, over its speed in one with room.
pub fn full_tree_ratio(game: &Game) -> Result<f64> {
    let (size, limits) =
        (game.rules().size(), Limits { nodes: Some(300_000), ..Limits::default() });
    let rate = |bytes| -> Result<f64> {
        let network = Network::stand_in(size, StandIn::evaluators(size, STAND_IN_BATCH, 1));
        let stats = search(&mut Searcher::new(network, bytes), game, limits)?;
        Ok(stats.nodes as f64 / stats.elapsed.as_secs_f64())
    };
    Ok(rate(16 << 20)? / rate(MEMORY_BYTES)?)
}

/// Perft's speed after 200 plies with no capture, over its speed in that position with no history.
pub fn quiet_perft_ratio(start: &Game) -> f64 {
    let (mut game, mut rng) = (start.clone(), Xoshiro256PlusPlus::seed_from_u64(1));
    while game.moves().len() < 200 {
        let mv = *game.legal_moves().choose(&mut rng).expect("the game goes on");
        if game.play(mv).is_ok() && (game.outcome().is_some() || !game.last_captures().is_empty()) {
            game.undo();
        }
    }
    let fresh = Game::from_setup(game.rules().clone(), game.setup()).expect("it stood on a board");
    let mut tallies = [(game, Tally::default()), (fresh, Tally::default())];
    for _ in 0..8 {
        for (game, tally) in &mut tallies {
            let start = Instant::now();
            tally.add(game.perft(3) as f64, start.elapsed());
        }
    }
    tallies[0].1.rate() / tallies[1].1.rate()
}

/// The evaluations that fixed searches with the stand-in need. It changes when play does.
pub fn signature() -> Result<u64> {
    let games = own_positions();
    let mut searcher = stand_in_searcher(games[0].rules().size(), 1);
    let limits = Limits { nodes: Some(5_000), ..Limits::default() };
    games.iter().map(|game| Ok(search(&mut searcher, game, limits)?.evaluations)).sum()
}

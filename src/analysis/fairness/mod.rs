//! How evenly a rule set treats the two sides, judged from the engine's games against itself.

mod report;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;

pub use report::Report;

use crate::engine::{Engine, EngineOptions};
use crate::rules::{Game, Rules};
use crate::search::{Among, Limits, Params, Unobserved};

/// Moves are drawn in proportion to their visits for this many plies, so that games differ. After
/// them both sides play their best.
pub const VARIED_PLIES: usize = 8;

/// Settings that do not follow the engine's defaults, so that reports stay comparable.
pub fn yardstick() -> Params {
    Params { cpuct: 1.4, fpu: 0.3, policy_temperature: 1.0, moves_left: 0.3, ..Params::default() }
}

pub struct Trial {
    pub rules: Arc<Rules>,
    /// For an engine of one thread. Its seed fixes every game.
    pub engine: EngineOptions,
    pub nodes: u64,
    pub games: usize,
    pub max_plies: usize,
    /// Games at once.
    pub threads: usize,
}

impl Trial {
    /// Plays all the games, and calls `tick` after each.
    pub fn run(&self, tick: impl Fn() + Sync) -> Result<Report> {
        let next = AtomicUsize::new(0);
        let work = || -> Result<(String, Vec<Game>)> {
            let mut engine = Engine::new(self.engine.clone(), Rules::clone(&self.rules))?;
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let mut games = Vec::new();
            for number in numbers.take_while(|&number| number < self.games) {
                games.push(self.play(&mut engine, number)?);
                tick();
            }
            Ok((engine.network().name.clone(), games))
        };
        let played: Result<Vec<_>> = std::thread::scope(|scope| {
            let threads: Vec<_> = (0..self.threads).map(|_| scope.spawn(work)).collect();
            threads.into_iter().map(|thread| thread.join().expect("no game panics")).collect()
        });
        let (networks, games): (Vec<String>, Vec<Vec<Game>>) = played?.into_iter().unzip();
        Ok(Report::new(self, &networks[0], &games.concat()))
    }

    fn play(&self, engine: &mut Engine, number: usize) -> Result<Game> {
        engine.new_game(Game::new(self.rules.clone()))?;
        engine.reseed(self.engine.seed.rotate_left(32) ^ number as u64);
        let limits =
            Limits { nodes: Some(self.nodes), stop_when_forced: true, ..Limits::default() };
        for ply in 0..self.max_plies {
            if engine.game().outcome().is_some() {
                break;
            }
            engine.params.temperature = if ply < VARIED_PLIES { 1.0 } else { 0.0 };
            let mv = engine.think_among(limits, Among::default(), &mut Unobserved)?.mv;
            engine.play(mv)?;
        }
        Ok(engine.game().clone())
    }
}

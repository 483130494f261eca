//! `hnefi analyze`: JSON queries, many at once. See `protocol/analyze.md`.
//!
//! One thread reads and checks queries, and hands out their turns. Each lane searches one position at a
//! time with an evaluator of its own, and a GPU merges the lanes' requests into its batches.

mod answer;
mod query;

use std::io::Write;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::Value;

pub use query::Defaults;

use super::Console;
use super::console::reader_has_gone;
use crate::engine::{EngineOptions, MAX_THREADS};
use crate::net::{Network, NetworkOptions};
use crate::rules::{Game, Rules};
use crate::search::{Observer, Params, Searcher};
use answer::{answer, refusal};
use query::Query;

/// So many networks stay loaded, and share the memory.
const MAX_NETWORKS: usize = 4;

/// A searcher for each lane, all with the network for some rules.
struct Searchers {
    rules: Arc<Rules>,
    lanes: Vec<Mutex<Searcher>>,
}

struct Task {
    query: Arc<Query>,
    turn: usize,
    searchers: Arc<Searchers>,
}

struct Pool {
    options: NetworkOptions,
    memory_mb: usize,
    /// The last to be used is last.
    loaded: Vec<Arc<Searchers>>,
}

impl Pool {
    fn new(options: &EngineOptions, rules: &Arc<Rules>) -> Result<Pool> {
        let mut pool = Pool {
            options: options.network.clone(),
            memory_mb: options.memory_mb,
            loaded: Vec::new(),
        };
        let mut network = Network::load(&pool.options, rules)?;
        // A lane spends most of its time waiting for a GPU, whatever the number of cores.
        if network.is_on_gpu() && pool.options.threads < MAX_THREADS {
            drop(network);
            pool.options.threads = MAX_THREADS;
            network = Network::load(&pool.options, rules)?;
        }
        network.announce(rules);
        pool.add(network, rules);
        Ok(pool)
    }

    fn add(&mut self, network: Network, rules: &Arc<Rules>) {
        let bytes = (self.memory_mb << 20) / MAX_NETWORKS / self.options.threads;
        let lanes = network.split().map(|network| Mutex::new(Searcher::new(network, bytes)));
        self.loaded.drain(..self.loaded.len().saturating_sub(MAX_NETWORKS - 1));
        self.loaded.push(Arc::new(Searchers { rules: rules.clone(), lanes: lanes.collect() }));
    }

    fn searchers(&mut self, rules: &Arc<Rules>) -> Result<Arc<Searchers>> {
        match self.loaded.iter().position(|it| self.options.serve_alike(&it.rules, rules)) {
            Some(place) => self.loaded[place..].rotate_left(1),
            None => self.add(Network::load(&self.options, rules)?, rules),
        }
        Ok(self.loaded[self.loaded.len() - 1].clone())
    }
}

/// Wants every move, for as long as somebody reads the answers.
struct Reader;

impl Observer for Reader {
    fn should_stop(&mut self) -> bool {
        reader_has_gone()
    }

    fn candidates(&self) -> usize {
        usize::MAX
    }
}

/// False if nobody reads it.
fn send(line: &str) -> bool {
    writeln!(std::io::stdout().lock(), "{line}").is_ok()
}

/// Answers queries until the input has ended and all are answered, or the output breaks.
pub fn serve(options: &EngineOptions, defaults: &Defaults, console: &mut Console) -> Result<()> {
    let mut pool = Pool::new(options, &defaults.rules)?;
    let (sender, tasks) = sync_channel(4 * pool.options.threads);
    let tasks = Arc::new(Mutex::new(tasks));
    std::thread::scope(|scope| {
        for lane in 0..pool.options.threads {
            let tasks = tasks.clone();
            scope.spawn(move || work(lane, &tasks, &options.params));
        }
        drop(tasks);
        let sender = sender;
        while let Some(line) = console.read() {
            if line.text().is_ok_and(str::is_empty) {
                continue;
            }
            let value =
                line.text().and_then(|text| serde_json::from_str(text).context("it is not JSON"));
            let id = value.as_ref().map_or(Value::Null, |value: &Value| value["id"].clone());
            let query = value.and_then(|value| Query::parse(value, defaults)).map(Arc::new);
            let goes_on = match query.and_then(|it| Ok((pool.searchers(it.game.rules())?, it))) {
                Ok((searchers, query)) => query.turns.iter().all(|&turn| {
                    sender
                        .send(Task { query: query.clone(), turn, searchers: searchers.clone() })
                        .is_ok()
                }),
                Err(error) => send(&refusal(&id, &error)),
            };
            if !goes_on {
                break;
            }
        }
    });
    std::mem::forget(pool);
    Ok(())
}

fn work(lane: usize, tasks: &Mutex<Receiver<Task>>, params: &Params) {
    let mut last: Option<(Arc<Query>, Game)> = None;
    for Task { query, turn, searchers } in std::iter::from_fn(|| tasks.lock().recv().ok()) {
        last.take_if(|(known, _)| !Arc::ptr_eq(known, &query));
        let (_, game) = last.get_or_insert_with(|| (query.clone(), query.game.clone()));
        query.step(game, turn);
        let search = || {
            let searcher = &mut *searchers.lanes[lane].lock();
            // An answer must not depend on which positions this lane happened to have before.
            searcher.forget_tree();
            searcher.search_among(game, params, query.limits(), &query.among(game)?, &mut Reader)
        };
        let line = match game.outcome().is_none().then(search).transpose() {
            Ok(report) => answer(&query.id, game, report.as_ref()),
            Err(error) => refusal(&query.id, &error.context(format!("turn {turn}"))),
        };
        if !send(&line) {
            return;
        }
    }
}

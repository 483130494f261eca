//! One search thread: gather a batch of leaves, evaluate it, and back it up.
//!
//! One lock guards the tree. Only the way down and the way up hold it; replaying the moves, the
//! tactics, the planes and the network do not.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::{Condvar, Mutex};

use super::tree::{Descent, Leaf, Path, Tree};
use super::{Params, Stats, tactics};
use crate::net::planes::PlaneSet;
use crate::net::{Cache, Evaluator, Query};
use crate::notation::{fen, join};
use crate::rules::{Bits, Game, Line};

/// A batch is no larger than the root's visits divided by this, so a young tree stays selective.
const VISITS_PER_BATCH_PLACE: u64 = 8;
/// Collisions put up with for each place in a batch, before it is sent off part full.
const COLLISIONS_PER_PLACE: usize = 8;
/// With at most 64 threads, these keep the simulations under way on one edge within 16 bits.
const MAX_BATCH: usize = 512;
const MAX_COLLISIONS: usize = 500;
/// Keeps every visit count within 32 bits.
const MAX_ROOT_VISITS: u64 = 2_000_000_000;

/// What outlives a search.
pub(super) struct Shared {
    pub state: Mutex<State>,
    /// Signalled when a worker has finished.
    pub finished: Condvar,
    /// Signalled when a batch has been backed up.
    pub progressed: Condvar,
    pub cache: Cache,
}

pub(super) struct State {
    pub tree: Tree,
    pub stats: Stats,
    /// Simulations begun, those under way included.
    pub started: u64,
    pub running_workers: usize,
    /// Whether the root has been proven, as far as the search was asked to go.
    pub is_solved: bool,
    pub stops_when_forced: bool,
}

/// One search.
pub(super) struct Job {
    pub game: Game,
    pub planes: PlaneSet,
    pub params: Params,
    pub nodes: u64,
    pub deadline: Option<Instant>,
    pub stop: AtomicBool,
    pub has_reported_nan: AtomicBool,
}

pub(super) struct Worker {
    pub evaluator: Box<dyn Evaluator>,
    /// What one evaluation took in the last batch.
    seconds_per_query: f64,
    queries: Vec<Query>,
    /// For each query, its path and its key in the cache.
    leaves: Vec<(Path, u64)>,
    collisions: Vec<Path>,
}

/// Why a batch has no more leaves.
#[derive(PartialEq)]
enum Gathered {
    More,
    Last,
}

impl Worker {
    pub fn new(evaluator: Box<dyn Evaluator>) -> Worker {
        let size = evaluator.batch_size().min(MAX_BATCH);
        let (queries, leaves) = (vec![Query::default(); size], vec![Default::default(); size]);
        Worker { evaluator, seconds_per_query: 0.0, queries, leaves, collisions: Vec::new() }
    }

    /// Searches until the job is done or stopped. An error leaves the tree sound.
    pub fn run<B: Bits>(&mut self, shared: &Shared, job: &Job, line: &mut Line<B>) -> Result<()> {
        self.evaluate_root(shared, job, line)?;
        loop {
            let (count, gathered) = self.gather(shared, job, line);
            let result = self.evaluate(job, count);
            let mut state = shared.state.lock();
            for path in self.collisions.drain(..) {
                state.tree.cancel(&path);
            }
            for (query, (path, key)) in self.queries.iter().zip(&self.leaves).take(count) {
                if result.is_ok() {
                    shared.cache.put(*key, query);
                    state.finish(&job.params, path, Leaf::Evaluated(query));
                    state.stats.evaluations += 1;
                } else {
                    state.tree.cancel(path);
                }
            }
            if count > 0 {
                shared.progressed.notify_all();
            }
            if result.is_err() || gathered == Gathered::Last {
                return result;
            }
            if count == 0 {
                // Every path led to another thread's leaf, or the tree is waiting for room.
                shared.progressed.wait_for(&mut state, Duration::from_micros(200));
            }
        }
    }

    /// The first worker to get here evaluates a new root, and the others wait for it.
    fn evaluate_root<B: Bits>(&mut self, shared: &Shared, job: &Job, line: &Line<B>) -> Result<()> {
        let mut state = shared.state.lock();
        while state.started > 0 && !state.tree.is_root_evaluated() && !job.is_stopped() {
            shared.progressed.wait_for(&mut state, Duration::from_millis(1));
        }
        if state.tree.is_root_evaluated() || job.is_stopped() {
            return Ok(());
        }
        self.queries[0].moves =
            state.tree.root_edges().filter(|e| !e.is_lost()).map(|e| e.mv).collect();
        state.started += 1;
        drop(state);
        job.planes.encode(line, &mut self.queries[0].planes);
        self.leaves[0].0 = Path::default();
        self.evaluate(job, 1)?;
        let mut state = shared.state.lock();
        state.tree.evaluate_root(&job.params, &self.queries[0]);
        state.stats.nodes += 1;
        state.stats.evaluations += 1;
        shared.progressed.notify_all();
        Ok(())
    }

    /// The size of the next batch: a power of two, so that none of it is padding. Zero if not even
    /// one evaluation would finish in time.
    fn batch_size(&self, job: &Job, root_visits: u64) -> usize {
        let young = (root_visits / VISITS_PER_BATCH_PLACE).max(1) as usize;
        let in_time = job.deadline.map_or(usize::MAX, |deadline| {
            let left = deadline.saturating_duration_since(Instant::now());
            (left.as_secs_f64() / self.seconds_per_query.max(1e-9)) as usize
        });
        let asked = if job.params.batch == 0 { usize::MAX } else { job.params.batch as usize };
        let size = young.min(in_time).checked_ilog2().map_or(0, |log| 1 << log);
        size.min(asked).min(self.queries.len())
    }

    /// Fills the first queries with leaves that need the network, and gives their number. Leaves
    /// that tactics or the cache can answer are backed up at once.
    fn gather<B: Bits>(
        &mut self,
        shared: &Shared,
        job: &Job,
        line: &mut Line<B>,
    ) -> (usize, Gathered) {
        let (root, mut count) = (line.depth(), 0);
        let mut state = shared.state.lock();
        let size = self.batch_size(job, state.tree.root_visits());
        loop {
            let is_spent =
                state.started >= job.nodes || state.tree.root_visits() >= MAX_ROOT_VISITS;
            if size == 0 || is_spent || state.is_solved || job.is_stopped() {
                return (count, Gathered::Last);
            }
            let is_crowded =
                self.collisions.len() >= (size * COLLISIONS_PER_PLACE).min(MAX_COLLISIONS);
            if count == size || is_crowded || !state.tree.make_room() {
                return (count, Gathered::More);
            }
            let (query, (path, key)) = (&mut self.queries[count], &mut self.leaves[count]);
            if state.tree.descend(&job.params, None, path) == Descent::Collision {
                self.collisions.push(path.clone());
                continue;
            }
            state.started += 1;
            drop(state);

            path.moves().for_each(|mv| line.push(mv));
            let proof = tactics::assess(line, &mut query.moves);
            let is_cached = proof.is_none() && {
                job.planes.encode(line, &mut query.planes);
                *key = shared.cache.key(query);
                shared.cache.get(*key, query)
            };
            line.rewind(root);

            state = shared.state.lock();
            if let Some(proof) = proof {
                state.finish(&job.params, path, Leaf::Proven(proof));
            } else if is_cached {
                state.finish(&job.params, path, Leaf::Evaluated(query));
                state.stats.cache_hits += 1;
            } else {
                count += 1;
            }
        }
    }

    fn evaluate(&mut self, job: &Job, count: usize) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let start = Instant::now();
        self.evaluator.evaluate(&mut self.queries[..count])?;
        // One stalled batch must not keep later searches from starting any.
        let seconds = start.elapsed().as_secs_f64() / count as f64;
        self.seconds_per_query = seconds.min(2.0 * self.seconds_per_query + 1e-5);
        let broken = self.queries[..count].iter().position(|query| query.answer.broken);
        if let Some(place) = broken
            && !job.has_reported_nan.swap(true, Ordering::Relaxed)
        {
            let moves = job.game.moves().iter().copied().chain(self.leaves[place].0.moves());
            let position = format!("{} moves {}", fen::long(job.game.start()), join(moves));
            log::warn!(
                "the network gave NaN or infinity, taken as an even position, for {position}"
            );
        }
        Ok(())
    }

    /// Lets a worker that judged itself too slow for the last search try again.
    pub fn forgive_slowness(&mut self) {
        self.seconds_per_query *= 0.5;
    }
}

impl Job {
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}

impl State {
    fn finish(&mut self, params: &Params, path: &Path, leaf: Leaf<'_>) {
        self.stats.nodes += 1;
        self.stats.deepest = self.stats.deepest.max(path.moves().count());
        if self.tree.back_up(params, path, leaf) {
            self.is_solved = self.tree.is_solved(self.stops_when_forced);
        }
    }
}

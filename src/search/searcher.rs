//! Runs searches: keeps the tree in step with the game, starts the threads, and watches the clock.

use std::mem::DropGuard;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use parking_lot::{Condvar, Mutex};

use super::clock::is_settled;
use super::tree::Tree;
use super::worker::{Job, Shared, State, Worker};
use super::{Among, Goal, Params, Report, Solution, Stats, solver, tactics};
use crate::net::{Answer, Cache, Network, Query};
use crate::rules::{Game, Move, with_history};

/// How often the observer is asked whether to stop.
const POLL: Duration = Duration::from_millis(2);
/// In a search of no more nodes, starting a thread or the root's last tactic would be much of the cost.
const BRIEF_NODES: u64 = 256;
/// The cache gets one part in this many of the memory, and the tree has the rest.
const CACHE_SHARE: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// New simulations.
    pub nodes: Option<u64>,
    pub deadline: Option<Instant>,
    /// Stop when one move alone is not proven lost. Analysis wants that move's value, too.
    pub stop_when_forced: bool,
    /// Stop when the best move is unlikely to be overtaken before the deadline.
    pub stop_when_settled: bool,
}

/// Follows a search from the thread that started it.
pub trait Observer {
    fn should_stop(&mut self) -> bool {
        false
    }

    /// How often to call [`Observer::report`], if at all.
    fn interval(&self) -> Option<Duration> {
        None
    }

    /// How many of the root's moves a report should hold, the last one too.
    fn candidates(&self) -> usize {
        1
    }

    fn report(&mut self, _report: &Report) {}
}

pub struct Unobserved;

impl Observer for Unobserved {}

pub struct Searcher {
    /// Its evaluators are in `idle`, or out on the threads in `running`.
    network: Network,
    shared: Arc<Shared>,
    idle: Vec<Worker>,
    /// The last search's threads. A reply never waits for a batch, so they may outlive it.
    running: Vec<JoinHandle<Worker>>,
    /// The game at the root of the tree.
    root: Option<Arc<Game>>,
    /// The same, for tactics to try moves on. Copies follow the game, so a long one costs no more.
    scratch: Option<Game>,
    /// The moves that the root was opened with, if they were not all.
    narrowed: Option<Vec<Move>>,
    memory_bytes: usize,
    has_reported_full: bool,
}

impl Searcher {
    pub fn new(mut network: Network, memory_bytes: usize) -> Searcher {
        let idle = network.evaluators.drain(..).map(Worker::new).collect();
        let shared = Searcher::allocate(memory_bytes);
        Searcher {
            network,
            shared,
            idle,
            running: Vec::new(),
            root: None,
            scratch: None,
            narrowed: None,
            memory_bytes,
            has_reported_full: false,
        }
    }

    fn allocate(bytes: usize) -> Arc<Shared> {
        let state = State {
            tree: Tree::new(bytes - bytes / CACHE_SHARE),
            stats: Stats::default(),
            started: 0,
            running_workers: 0,
            is_solved: false,
            stops_when_forced: false,
        };
        let (finished, progressed) = (Condvar::new(), Condvar::new());
        let cache = Cache::new(bytes / CACHE_SHARE);
        Arc::new(Shared { state: Mutex::new(state), finished, progressed, cache })
    }

    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Forgets the tree and the cached evaluations.
    pub fn clear(&mut self) {
        self.root = None;
        self.shared.cache.clear();
    }

    pub fn forget_tree(&mut self) {
        self.root = None;
    }

    /// Takes back the workers that have finished, or all of them if `wait` is set.
    fn collect_workers(&mut self, wait: bool) {
        for thread in self.running.extract_if(.., |thread| wait || thread.is_finished()) {
            self.idle.push(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
    }

    /// The network's own answer for every legal move.
    pub fn evaluate(&mut self, game: &Game) -> Result<(Vec<Move>, Answer)> {
        game.check_ongoing()?;
        self.network.check_fits(game.rules())?;
        self.collect_workers(true);
        let mut query =
            with_history!(game.history(), |history| Query::new(&self.network.planes, history));
        self.idle[0].evaluator.evaluate(std::slice::from_mut(&mut query))?;
        ensure!(!query.answer.broken, "the network gave NaN or infinity for this position");
        Ok((query.moves.to_vec(), query.answer))
    }

    /// Tries to prove the game's last position, on this thread and in the memory that the tree has left.
    pub fn solve(
        &mut self,
        game: &Game,
        goal: &Goal,
        observer: &mut dyn Observer,
    ) -> Result<Option<Solution>> {
        game.check_ongoing()?;
        self.network.check_fits(game.rules())?;
        self.collect_workers(true);
        // It asks about one position at a time, which a CPU answers sooner than a GPU.
        let mut spare = self.network.spare.as_ref().map(|spare| spare()).transpose()?;
        let evaluator = &mut **spare.as_mut().unwrap_or(&mut self.idle[0].evaluator);
        let share = self.memory_bytes / CACHE_SHARE;
        let memory =
            (self.memory_bytes - share).saturating_sub(self.shared.state.lock().tree.bytes());
        let scratch = self.scratch.get_or_insert_with(|| game.clone());
        scratch.follow(game);
        let (planes, should_stop) = (&self.network.planes, &mut || observer.should_stop());
        with_history!(scratch.history_mut(), |history| {
            solver::solve(history, evaluator, planes, goal, memory.max(share), should_stop)
        })
    }

    /// Searches the game's last position until a limit is reached, the observer says to stop, or
    /// the result is proven. Whatever happens after it has begun, the report has a legal move.
    pub fn search(
        &mut self,
        game: &Game,
        params: &Params,
        limits: Limits,
        observer: &mut dyn Observer,
    ) -> Result<Report> {
        self.search_among(game, params, limits, &Among::default(), observer)
    }

    /// The same, for some of its moves.
    pub fn search_among(
        &mut self,
        game: &Game,
        params: &Params,
        limits: Limits,
        among: &Among,
        observer: &mut dyn Observer,
    ) -> Result<Report> {
        game.check_ongoing()?;
        self.network.check_fits(game.rules())?;
        let start = Instant::now();
        let is_brief = limits.nodes.is_some_and(|nodes| nodes <= BRIEF_NODES);
        let care = || {
            let whole = limits.deadline.map(|end| end.saturating_duration_since(start));
            let share = whole.map_or(0.0, |whole| start.elapsed().div_duration_f32(whole));
            tactics::Care::after(share).min(if is_brief {
                tactics::Care::Quick
            } else {
                tactics::Care::Thorough
            })
        };
        let scratch = self.scratch.get_or_insert_with(|| game.clone());
        scratch.follow(game);
        let mut proofs =
            with_history!(scratch.history_mut(), |history| tactics::prove_moves(history, care));
        let legal = proofs.len();
        let is_merged = among.narrow(game, &mut proofs);
        let narrowed = (proofs.len() < legal).then(|| proofs.iter().map(|it| it.0).collect());
        if !self.wait_for_workers(limits.deadline) {
            log::warn!(
                "the last search's batch has still not finished; moving without the network"
            );
            let mut tree = Tree::new(0);
            tree.open_root(&proofs);
            let stats = Stats { elapsed: start.elapsed(), ..Stats::default() };
            return Ok(Report::new(&tree, params, stats, 1));
        }
        let root = self.move_root(game, narrowed);

        let mut state = self.shared.state.lock();
        state.tree.open_root(&proofs);
        state.stats = Stats { reused: state.tree.root_visits(), ..Stats::default() };
        state.started = 0;
        state.stops_when_forced = limits.stop_when_forced;
        state.is_solved = state.tree.is_solved(limits.stop_when_forced);
        // A forced move still gets the root evaluated, so that its report has a value.
        let is_proven = state.tree.root_proof().is_some();
        drop(state);
        let job = Arc::new(Job {
            game: root,
            planes: self.network.planes.clone(),
            params: *params,
            nodes: limits.nodes.unwrap_or(u64::MAX),
            deadline: limits.deadline,
            batches: self.idle.iter().map(|worker| worker.evaluator.depth()).sum(),
            spare: self.network.spare.clone(),
            stop: false.into(),
            has_reported_failure: false.into(),
            has_reported_nan: false.into(),
        });
        // Nothing need watch a search that has no deadline, and is over in moments.
        let is_unwatched = is_brief && limits.deadline.is_none() && observer.interval().is_none();
        match &mut self.idle[..] {
            _ if is_proven => {}
            [worker] if is_unwatched => worker.run(&self.shared, &job),
            _ => {
                self.start_workers(&job);
                self.supervise(&job, start, limits.stop_when_settled, observer);
            }
        }
        job.stop.store(true, Ordering::Relaxed);
        let device = &mut self.network.device;
        if job.has_reported_failure.load(Ordering::Relaxed) && !device.starts_with("cpu") {
            *device = format!("cpu (in place of {device}, which failed)");
        }
        let report = self.report(params, start, observer.candidates());
        // That one move is lost proves nothing of those that it stood for.
        let is_cornered = match report.best().proof {
            Some(proof) => !proof.is_win(),
            None => limits.stop_when_forced && report.playable.len() == 1,
        };
        if is_merged && is_cornered {
            let among = Among { merges_equals: false, ..among.clone() };
            return self.search_among(game, params, limits, &among, observer);
        }
        Ok(report)
    }

    /// False if the last search's threads are still busy at the deadline.
    fn wait_for_workers(&mut self, deadline: Option<Instant>) -> bool {
        let mut state = self.shared.state.lock();
        if let Some(deadline) = deadline {
            self.shared.finished.wait_while_until(&mut state, |s| s.running_workers > 0, deadline);
        }
        let is_late = deadline.is_some() && state.running_workers > 0;
        drop(state);
        self.collect_workers(!is_late);
        !is_late
    }

    /// Keeps the part of the tree that the game has followed, whichever commands brought the moves.
    /// A root that is to lack some moves must be new, or have lacked the same.
    fn move_root(&mut self, game: &Game, narrowed: Option<Vec<Move>>) -> Arc<Game> {
        let tree = &mut self.shared.state.lock().tree;
        match self.root.as_ref().and_then(|root| game.moves_since(root)) {
            Some([]) if narrowed == self.narrowed => {}
            Some(moves @ [_, ..]) if narrowed.is_none() => {
                moves.iter().for_each(|&mv| tree.advance(mv))
            }
            _ => tree.clear(),
        }
        self.narrowed = narrowed;
        let root = self.root.get_or_insert_with(|| Arc::new(game.clone()));
        Arc::make_mut(root).follow(game);
        root.clone()
    }

    fn start_workers(&mut self, job: &Arc<Job>) {
        self.shared.state.lock().running_workers = self.idle.len();
        for mut worker in self.idle.drain(..) {
            // Counts the worker out even if it panics, so that nobody waits for it.
            let presence = DropGuard::new((self.shared.clone(), job.clone()), |(shared, job)| {
                job.stop.fetch_or(std::thread::panicking(), Ordering::Relaxed);
                shared.state.lock().running_workers -= 1;
                shared.finished.notify_all();
            });
            worker.forgive_slowness();
            self.running.push(std::thread::spawn(move || {
                let (shared, job) = &*presence;
                worker.run(shared, job);
                worker
            }));
        }
    }

    fn supervise(&mut self, job: &Job, start: Instant, saves: bool, observer: &mut dyn Observer) {
        let mut last_report = start;
        loop {
            let poll = Instant::now() + POLL;
            let wake = job.deadline.map_or(poll, |deadline| deadline.min(poll));
            let mut state = self.shared.state.lock();
            self.shared.finished.wait_while_until(&mut state, |s| s.running_workers > 0, wake);
            let (is_done, is_full) = (state.running_workers == 0, state.tree.has_been_trimmed());
            let may_save = job.deadline.filter(|_| saves).is_some_and(|end| {
                let left = end.saturating_duration_since(Instant::now());
                is_settled(state.tree.root_lead(), state.stats.nodes, start.elapsed(), left)
            });
            drop(state);
            if is_full && !std::mem::replace(&mut self.has_reported_full, true) {
                log::warn!(
                    "the tree has reached its memory limit; dropping its least visited lines"
                );
            }
            if is_done
                || may_save
                || job.deadline.is_some_and(|end| Instant::now() >= end)
                || observer.should_stop()
            {
                return;
            }
            if observer.interval().is_some_and(|interval| last_report.elapsed() >= interval) {
                last_report = Instant::now();
                observer.report(&self.report(&job.params, start, observer.candidates()));
            }
        }
    }

    fn report(&mut self, params: &Params, start: Instant, candidates: usize) -> Report {
        let state = self.shared.state.lock();
        let stats = Stats { elapsed: start.elapsed(), ..state.stats };
        let mut report = Report::new(&state.tree, params, stats, candidates);
        drop(state);
        let game = self.scratch.as_mut().expect("a search has begun");
        with_history!(game.history_mut(), |history| {
            report.candidates.iter_mut().for_each(|candidate| candidate.finish_proof(history));
        });
        report
    }
}

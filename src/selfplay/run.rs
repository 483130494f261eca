//! Many games at once on each thread, a file for every few, and a new network whenever one appears.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::Settings;
use super::player::Player;
use crate::data::{EXTENSION, End, GameFile, GameRecord, PlyKind};
use crate::net::planes::PlaneSet;
use crate::net::{Cache, Evaluator, Network, NetworkOptions, Query};
use crate::rules::Game;

const POLL: Duration = Duration::from_millis(200);
/// Room for the answers of a game's last few searches.
const CACHE_BYTES_PER_GAME: usize = 512 << 10;
/// A network that spoils this many games in a row is no use.
const MAX_SPOILED: u64 = 100;

#[derive(Clone)]
pub struct Plan {
    pub settings: Settings,
    pub network: NetworkOptions,
    /// A game before its first move.
    pub fresh: Game,
    /// Games inside which some of ours begin.
    pub starts: Vec<Game>,
    pub folder: PathBuf,
    pub games: u64,
    /// Games at once in all; `None` for as many as fill the evaluators' batches.
    pub parallel: Option<usize>,
    pub games_per_file: usize,
}

/// A file that has been written, and the work done since the one before.
#[derive(Serialize)]
pub struct Batch {
    pub file: PathBuf,
    pub games: usize,
    pub positions: usize,
    pub full_positions: usize,
    /// The mean squared difference between a search's value and its game's result.
    pub value_error: f64,
    pub evaluations: u64,
    pub seconds: f64,
}

/// What the threads share.
struct Shared<'a> {
    plan: &'a Plan,
    cache: Cache,
    begun: AtomicU64,
    evaluations: AtomicU64,
    spoiled: AtomicU64,
    /// Tells the threads to return, with no query outstanding.
    pause: AtomicBool,
}

/// Plays until the plan's games are done or `stop` is set. Finished games are never lost. `load` is
/// called again whenever the plan's network file changes.
pub fn run(
    plan: &Plan,
    load: impl Fn() -> Result<Network>,
    stop: &AtomicBool,
    announce: impl FnMut(&Batch),
) -> Result<()> {
    let stamp = || plan.network.file.as_deref().and_then(file_stamp);
    let load = || load().and_then(|net| net.check_fits(plan.fresh.rules()).map(|()| net));
    let (mut seen, mut network) = (stamp(), load()?);
    network.announce(plan.fresh.rules());
    std::fs::create_dir_all(&plan.folder).with_context(|| plan.folder.display().to_string())?;
    GameFile::sweep(&plan.folder);

    let (threads, depth) = (network.evaluators.len(), network.evaluators[0].depth());
    let usual = network.evaluators[0].batch_size();
    let room = plan.parallel.map_or(usual, |games| games.div_ceil(threads * depth));
    let shared = Shared {
        plan,
        cache: Cache::new((threads * depth * room * CACHE_BYTES_PER_GAME).min(1 << 30)),
        begun: 0.into(),
        evaluations: 0.into(),
        spoiled: 0.into(),
        pause: false.into(),
    };
    let mut groups: Vec<Group> = (0..threads * depth).map(|_| Group::new(room)).collect();
    let networks = vec![network.fingerprint.clone()];
    let mut writer = Writer {
        shared: &shared,
        announce,
        games: Vec::new(),
        networks,
        oldest: usize::MAX,
        since: Instant::now(),
    };
    loop {
        shared.pause.store(false, Relaxed);
        let generation = writer.networks.len() - 1;
        let played = std::thread::scope(|scope| {
            let (sender, finished) = channel();
            let threads: Vec<_> = (network.evaluators.iter_mut().zip(groups.chunks_mut(depth)))
                .map(|(evaluator, groups)| {
                    let (shared, planes, sender) = (&shared, &network.planes, sender.clone());
                    let mut worker =
                        Worker { shared, planes, evaluator: &mut **evaluator, sender, generation };
                    scope.spawn(move || {
                        worker.play(groups).inspect_err(|_| shared.pause.store(true, Relaxed))
                    })
                })
                .collect();
            drop(sender);
            let mut written = Ok(());
            loop {
                match finished.recv_timeout(POLL) {
                    Ok(game) => written = written.and_then(|()| writer.add(game)),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                shared
                    .pause
                    .fetch_or(written.is_err() || stop.load(Relaxed) || stamp() != seen, Relaxed);
            }
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().expect("self-play does not panic"))
                .and(written)
        });
        if played.is_err() || stop.load(Relaxed) || !shared.pause.load(Relaxed) {
            return played.and(writer.flush());
        }
        seen = stamp();
        match load() {
            Ok(newer) => {
                network = newer;
                shared.cache.clear();
                writer.networks.push(network.fingerprint.clone());
            }
            Err(error) => log::warn!("keeping the old network: {error:#}"),
        }
    }
}

/// Of all of a game's searches. The last one saw the end, or else the game was cut and so drawn.
fn squared_errors(game: &GameRecord) -> f64 {
    let last = game.plies.last().filter(|_| game.end == End::Finished).map_or(0.0, |ply| ply.value);
    let results = [last, -last].into_iter().cycle();
    let searches = game.plies.iter().rev().zip(results).filter(|it| it.0.kind != PlyKind::Opening);
    searches.map(|(ply, result)| f64::from(ply.value - result).powi(2)).sum()
}

fn file_stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let about = path.metadata().ok()?;
    Some((about.modified().ok()?, about.len()))
}

/// One thread's side of the work.
struct Worker<'a> {
    shared: &'a Shared<'a>,
    planes: &'a PlaneSet,
    evaluator: &'a mut dyn Evaluator,
    sender: Sender<(GameRecord, usize)>,
    generation: usize,
}

/// Games whose queries make one batch. A thread has a group for each batch that it keeps under way.
struct Group {
    /// Each with the place in [`Writer::networks`] of the one that began it.
    games: Vec<(Player, usize)>,
    /// For each game that there is room for, its query and that query's key in the cache.
    queries: Vec<Query>,
    keys: Vec<u64>,
    /// Where its next games begin.
    restarts: Vec<Game>,
    is_out: bool,
}

impl Group {
    fn new(room: usize) -> Group {
        let (queries, keys) = (vec![Query::default(); room], vec![0; room]);
        Group { games: Vec::new(), queries, keys, restarts: Vec::new(), is_out: false }
    }
}

impl Worker<'_> {
    /// Goes round the groups, taking in each one's answers and sending out its next queries.
    fn play(&mut self, groups: &mut [Group]) -> Result<()> {
        loop {
            for group in groups.iter_mut() {
                if std::mem::take(&mut group.is_out) {
                    self.collect(group)?;
                }
                if !self.shared.pause.load(Relaxed) && self.gather(group) {
                    self.evaluator.submit(&mut group.queries[..group.games.len()])?;
                    group.is_out = true;
                }
            }
            if groups.iter().all(|group| !group.is_out) {
                return Ok(());
            }
        }
    }

    /// Plays each game, or its successor, until it needs the network. False if none is left.
    fn gather(&mut self, Group { games, queries, keys, restarts, .. }: &mut Group) -> bool {
        let Shared { plan, cache, .. } = self.shared;
        let mut ready = 0;
        while ready < queries.len() {
            if ready == games.len() {
                let number = self.shared.begun.fetch_add(1, Relaxed);
                if number >= plan.games {
                    break;
                }
                let player = Player::new(plan, number, restarts.pop());
                games.push((player, self.generation));
            }
            let (player, query) = (&mut games[ready].0, &mut queries[ready]);
            if !player.advance(self.planes, query) {
                let (player, generation) = games.swap_remove(ready);
                self.shared.spoiled.store(0, Relaxed);
                let (record, again) = player.finish();
                restarts.extend(again);
                let _ = self.sender.send((record, generation));
                continue;
            }
            keys[ready] = cache.key(query);
            if cache.get(keys[ready], query) {
                player.resume(query);
            } else {
                ready += 1;
            }
        }
        ready > 0
    }

    fn collect(&mut self, Group { games, queries, keys, .. }: &mut Group) -> Result<()> {
        let queries = &mut queries[..games.len()];
        self.evaluator.collect(queries)?;
        self.shared.evaluations.fetch_add(queries.len() as u64, Relaxed);
        self.shared.cache.put(keys.iter().zip(&*queries).map(|(&key, it)| (key, &it.answer)));
        for (place, query) in queries.iter().enumerate().rev() {
            if query.answer.broken {
                let position = games.swap_remove(place).0.describe_query();
                log::warn!("dropping a game: the network gave NaN or infinity for {position}");
                let spoiled = self.shared.spoiled.fetch_add(1, Relaxed);
                ensure!(spoiled < MAX_SPOILED, "the network keeps giving NaN or infinity");
            } else {
                games[place].0.resume(query);
            }
        }
        Ok(())
    }
}

struct Writer<'a, F> {
    shared: &'a Shared<'a>,
    announce: F,
    games: Vec<GameRecord>,
    /// The fingerprint of every network used so far, and the first that played any of `games`.
    networks: Vec<String>,
    oldest: usize,
    since: Instant,
}

impl<F: FnMut(&Batch)> Writer<'_, F> {
    fn add(&mut self, (game, generation): (GameRecord, usize)) -> Result<()> {
        self.games.push(game);
        self.oldest = self.oldest.min(generation);
        if self.games.len() >= self.shared.plan.games_per_file { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        if self.games.is_empty() {
            return Ok(());
        }
        let plan = self.shared.plan;
        // Names sort by age, and workers on other machines cannot take the same one.
        let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis();
        let path =
            plan.folder.join(format!("{millis:014}-{:08x}.{EXTENSION}", rand::random::<u32>()));
        let file = GameFile {
            rules: plan.fresh.rules().name.clone(),
            network: self.networks[std::mem::replace(&mut self.oldest, usize::MAX)..].join(" "),
            settings: serde_json::to_value(plan.settings)?,
            games: std::mem::take(&mut self.games),
        };
        file.write(&path)?;
        let kinds = || file.games.iter().flat_map(|game| &game.plies).map(|ply| ply.kind);
        let positions = kinds().filter(|&kind| kind != PlyKind::Opening).count();
        (self.announce)(&Batch {
            file: path,
            games: file.games.len(),
            positions,
            value_error: file.games.iter().map(squared_errors).sum::<f64>()
                / positions.max(1) as f64,
            full_positions: kinds().filter(|&kind| kind == PlyKind::Full).count(),
            evaluations: self.shared.evaluations.swap(0, Relaxed),
            seconds: std::mem::replace(&mut self.since, Instant::now()).elapsed().as_secs_f64(),
        });
        Ok(())
    }
}

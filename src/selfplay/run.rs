//! Many games at once on each thread, a file for every few, and a new network whenever one appears.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::Settings;
use super::data::{EXTENSION, GameFile, GameRecord, PlyKind};
use super::table::Table;
use crate::net::planes::PlaneSet;
use crate::net::{Cache, Evaluator, Network, NetworkOptions, Query};
use crate::rules::Game;

const POLL: Duration = Duration::from_millis(200);
/// Room for the answers of a game's last few searches.
const CACHE_BYTES_PER_GAME: usize = 512 << 10;
/// A network that spoils this many games in a row is no use.
const MAX_SPOILED: u64 = 100;

pub struct Plan {
    pub settings: Settings,
    pub network: NetworkOptions,
    /// A game before its first move.
    pub fresh: Game,
    /// Games inside which some of ours begin.
    pub starts: Vec<Game>,
    pub folder: PathBuf,
    pub games: u64,
    /// Games at once in all; `None` for one batch on each thread.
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
    pub evaluations: u64,
    pub seconds: f64,
}

/// What the threads share.
struct Hall<'a> {
    plan: &'a Plan,
    cache: Cache,
    begun: AtomicU64,
    evaluations: AtomicU64,
    spoiled: AtomicU64,
    /// Tells the threads to return, with no query outstanding.
    pause: AtomicBool,
}

/// A game, and the place in [`Writer::networks`] of the one that began it.
type Seat = (Table, usize);

/// Plays until the plan's games are done or `stop` is set. Finished games are never lost.
pub fn run(plan: &Plan, stop: &AtomicBool, announce: impl FnMut(&Batch)) -> Result<()> {
    let stamp = || plan.network.file.as_deref().and_then(file_stamp);
    let load = || {
        Network::load(&plan.network, plan.fresh.rules())
            .and_then(|net| net.check_fits(plan.fresh.rules()).map(|()| net))
    };
    let (mut seen, mut network) = (stamp(), load()?);
    network.announce(plan.fresh.rules());
    std::fs::create_dir_all(&plan.folder).with_context(|| plan.folder.display().to_string())?;

    let threads = network.evaluators.len();
    let seats =
        plan.parallel.map_or(network.evaluators[0].batch_size(), |games| games.div_ceil(threads));
    let hall = Hall {
        plan,
        cache: Cache::new((threads * seats * CACHE_BYTES_PER_GAME).min(1 << 30)),
        begun: 0.into(),
        evaluations: 0.into(),
        spoiled: 0.into(),
        pause: false.into(),
    };
    let mut rooms: Vec<Vec<Seat>> = (0..threads).map(|_| Vec::new()).collect();
    let networks = vec![network.fingerprint.clone()];
    let mut writer = Writer {
        hall: &hall,
        announce,
        games: Vec::new(),
        networks,
        oldest: usize::MAX,
        since: Instant::now(),
    };
    loop {
        hall.pause.store(false, Relaxed);
        let generation = writer.networks.len() - 1;
        let played = std::thread::scope(|scope| {
            let (sender, finished) = channel();
            let threads: Vec<_> = (network.evaluators.iter_mut().zip(&mut rooms))
                .map(|(evaluator, room)| {
                    let (hall, planes, sender) = (&hall, &network.planes, sender.clone());
                    let mut dealer =
                        Dealer { hall, planes, evaluator: &mut **evaluator, sender, generation };
                    scope.spawn(move || {
                        dealer.play(room, seats).inspect_err(|_| hall.pause.store(true, Relaxed))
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
                hall.pause
                    .fetch_or(written.is_err() || stop.load(Relaxed) || stamp() != seen, Relaxed);
            }
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().expect("self-play does not panic"))
                .and(written)
        });
        if played.is_err() || stop.load(Relaxed) || !hall.pause.load(Relaxed) {
            return played.and(writer.flush());
        }
        seen = stamp();
        match load() {
            Ok(newer) => {
                network = newer;
                hall.cache.clear();
                writer.networks.push(network.fingerprint.clone());
            }
            Err(error) => log::warn!("keeping the old network: {error:#}"),
        }
    }
}

fn file_stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let about = path.metadata().ok()?;
    Some((about.modified().ok()?, about.len()))
}

/// One thread's side of the work.
struct Dealer<'a> {
    hall: &'a Hall<'a>,
    planes: &'a PlaneSet,
    evaluator: &'a mut dyn Evaluator,
    sender: Sender<(GameRecord, usize)>,
    generation: usize,
}

impl Dealer<'_> {
    /// Gathers one query from each game, evaluates them together, and goes round again.
    fn play(&mut self, room: &mut Vec<Seat>, seats: usize) -> Result<()> {
        let Hall { plan, cache, .. } = self.hall;
        let (mut queries, mut keys) = (vec![Query::default(); seats], vec![0; seats]);
        while !self.hall.pause.load(Relaxed) {
            let mut ready = 0;
            while ready < seats {
                if ready == room.len() {
                    let number = self.hall.begun.fetch_add(1, Relaxed);
                    if number >= plan.games {
                        break;
                    }
                    room.push((
                        Table::new(plan.settings, number, &plan.fresh, &plan.starts),
                        self.generation,
                    ));
                }
                let (table, query) = (&mut room[ready].0, &mut queries[ready]);
                if !table.advance(self.planes, query) {
                    let (table, generation) = room.swap_remove(ready);
                    self.hall.spoiled.store(0, Relaxed);
                    let _ = self.sender.send((table.into_record(), generation));
                    continue;
                }
                keys[ready] = cache.key(query);
                if cache.get(keys[ready], query) {
                    table.resume(query);
                } else {
                    ready += 1;
                }
            }
            if ready == 0 {
                break;
            }
            for batch in queries[..ready].chunks_mut(self.evaluator.batch_size()) {
                self.evaluator.evaluate(batch)?;
            }
            self.hall.evaluations.fetch_add(ready as u64, Relaxed);
            for (place, query) in queries[..ready].iter().enumerate().rev() {
                if query.answer.broken {
                    let position = room.swap_remove(place).0.describe_query();
                    log::warn!("dropping a game: the network gave NaN or infinity for {position}");
                    let spoiled = self.hall.spoiled.fetch_add(1, Relaxed);
                    ensure!(spoiled < MAX_SPOILED, "the network keeps giving NaN or infinity");
                } else {
                    cache.put(keys[place], query);
                    room[place].0.resume(query);
                }
            }
        }
        Ok(())
    }
}

struct Writer<'a, F> {
    hall: &'a Hall<'a>,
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
        if self.games.len() >= self.hall.plan.games_per_file { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        if self.games.is_empty() {
            return Ok(());
        }
        let plan = self.hall.plan;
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
        (self.announce)(&Batch {
            file: path,
            games: file.games.len(),
            positions: kinds().filter(|&kind| kind != PlyKind::Opening).count(),
            full_positions: kinds().filter(|&kind| kind == PlyKind::Full).count(),
            evaluations: self.hall.evaluations.swap(0, Relaxed),
            seconds: std::mem::replace(&mut self.since, Instant::now()).elapsed().as_secs_f64(),
        });
        Ok(())
    }
}

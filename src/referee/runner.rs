//! Runs a match: opens or resumes its record, and shares the games that remain among workers.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};
use parking_lot::Mutex;

use super::gpu::{GpuWatch, Ticket};
use super::journal::Journal;
use super::ledger::Slot;
use super::play::{Participant, play};
use super::player::{self, Fault, Player};
use super::process::Stop;
use super::progress::Progress;
use super::record::{Ending, FORMAT, GameRecord, Header, Identity, VERSION};
use super::settings::ensure_same;
use super::{Book, Ledger, Settings};
use crate::notation::parse_rules;
use crate::rules::{BySide, Rules, Side};

pub struct Plan {
    pub settings: Settings,
    pub book: Book,
    /// For each two engines.
    pub pairs: usize,
    pub concurrency: usize,
    pub record: PathBuf,
}

impl Plan {
    /// The slots still to fill, in an order that keeps all pairings level.
    fn open_slots(&self, ledger: &Ledger) -> VecDeque<Slot> {
        let round = |pair| {
            let pairings = self.settings.pairings();
            pairings.map(move |(attackers, defenders)| Slot { pair, attackers, defenders })
        };
        let slots = (1..=self.pairs).flat_map(round).flat_map(|slot| [slot, slot.swapped()]);
        slots.filter(|&slot| !ledger.is_decided() && ledger.next_attempt(slot).is_some()).collect()
    }

    fn another_match(&self) -> String {
        let path = self.record.display();
        format!("{path} holds a different match (give another --out, or restore what changed)")
    }

    fn check_continues(&self, ledger: &Ledger) -> Result<()> {
        ensure_same("settings", ledger.settings(), &self.settings)?;
        for game in ledger.entries().iter().map(|entry| &entry.game) {
            let is_same = game.pair > self.pairs || game.opening == *self.book.opening(game.pair);
            ensure!(is_same, "pair {} had another opening", game.pair);
        }
        Ok(())
    }
}

/// Plays what the plan's record still lacks. Returns all its games and, if the match ended early,
/// the reason. An outer error means that no game was begun.
pub fn run(plan: &Plan, stop: &Stop) -> Result<(Ledger, Result<()>)> {
    plan.settings.check()?;
    let (mut journal, recorded) = Journal::open(&plan.record)?;
    let recorded = match recorded {
        Some(ledger) => {
            plan.check_continues(&ledger).with_context(|| plan.another_match())?;
            if plan.open_slots(&ledger).is_empty() {
                return Ok((ledger, Ok(())));
            }
            Some(ledger)
        }
        None => None,
    };
    let rules = Arc::new(parse_rules(&plan.settings.rules)?);
    let runner = Runner { plan, rules, stop, gpu: GpuWatch::default() };
    let (first_engines, engines) = runner.start_all()?;
    let ledger = match recorded {
        Some(ledger) => {
            ensure_same("engines", &ledger.header.engines, &engines)
                .with_context(|| plan.another_match())?;
            ledger
        }
        None => {
            let settings = plan.settings.clone();
            let header = Header { format: FORMAT.into(), version: VERSION, settings, engines };
            journal.append(&header)?;
            Ledger::new(header)?
        }
    };
    Ok(runner.play_all(first_engines, journal, ledger))
}

/// What all workers share and none changes.
struct Runner<'a> {
    plan: &'a Plan,
    rules: Arc<Rules>,
    stop: &'a Stop,
    gpu: GpuWatch,
}

/// What the workers take turns to change.
struct State {
    journal: Journal,
    ledger: Ledger,
    queue: VecDeque<Slot>,
    progress: Progress,
    failure: Option<anyhow::Error>,
}

/// The engines running for one game at a time, by index.
type Engines = BTreeMap<usize, Running>;

struct Running {
    player: Box<dyn Player>,
    ticket: Option<Ticket>,
}

impl Runner<'_> {
    fn start(&self, engine: usize) -> Result<(Running, Identity), Fault> {
        let ticket = self.gpu.ticket();
        let spec = &self.plan.settings.engines[engine];
        let (player, identity) = player::start(spec, &self.rules, self.stop)?;
        let ticket = (identity.is_on_cpu() != Some(true)).then_some(ticket);
        Ok((Running { player, ticket }, identity))
    }

    /// Starts every engine once, so that one that cannot start costs no game. Two stay to play.
    fn start_all(&self) -> Result<(Engines, Vec<Identity>)> {
        let (mut engines, mut identities) = (Engines::new(), Vec::new());
        for engine in 0..self.plan.settings.engines.len() {
            let (running, identity) = match self.start(engine) {
                Ok(started) => started,
                Err(Fault::Fatal(error)) => return Err(error),
                Err(_) => bail!("interrupted"),
            };
            if engines.len() < 2 {
                engines.insert(engine, running);
            }
            identities.push(identity);
        }
        Ok((engines, identities))
    }

    fn play_all(&self, first: Engines, journal: Journal, ledger: Ledger) -> (Ledger, Result<()>) {
        let Runner { plan, stop, .. } = self;
        let queue = plan.open_slots(&ledger);
        let total = 2 * plan.pairs * plan.settings.pairings().count();
        let progress = Progress::new(total - queue.len(), total);
        let more_workers = plan.concurrency.min(queue.len()).saturating_sub(1);
        let identities = ledger.header.engines.clone();
        let state = Mutex::new(State { journal, ledger, queue, progress, failure: None });
        let work = |mut engines: Engines| {
            if let Err(Fault::Fatal(error)) = self.work(&mut engines, &state, &identities) {
                state.lock().failure.get_or_insert(error);
                stop.request();
            }
        };
        thread::scope(|scope| {
            if plan.settings.watch_gpu && identities.iter().any(|id| id.is_on_cpu() != Some(true)) {
                scope.spawn(|| self.gpu.patrol(stop));
            }
            let all = std::iter::once(first).chain((0..more_workers).map(|_| Engines::new()));
            let workers: Vec<_> = all.map(|engines| scope.spawn(|| work(engines))).collect();
            for worker in workers {
                if worker.join().is_err() {
                    state.lock().failure.get_or_insert(anyhow!("the referee failed"));
                    stop.request();
                }
            }
            stop.request();
        });
        let State { ledger, failure, .. } = state.into_inner();
        let unplayed = plan.open_slots(&ledger).len();
        let interrupted = (unplayed > 0).then(|| {
            anyhow!("interrupted with {unplayed} games to play; the same command resumes")
        });
        (ledger, failure.or(interrupted).map_or(Ok(()), Err))
    }

    /// Plays games until none is left.
    fn work(
        &self,
        engines: &mut Engines,
        state: &Mutex<State>,
        known: &[Identity],
    ) -> Result<(), Fault> {
        loop {
            let Some(slot) = state.lock().queue.pop_front() else { return Ok(()) };
            let Some(attempt) = state.lock().ledger.next_attempt(slot) else { continue };
            self.prepare(engines, slot, known)?;
            let game = self.play(engines, slot, attempt)?;
            // The signal that stops us may have reached an engine first, which is no fault of its.
            if self.stop.is_requested() && game.ending.is_forfeit() {
                return Err(Fault::Stopped);
            }
            let State { journal, ledger, queue, progress, .. } = &mut *state.lock();
            journal.append(&game)?;
            ledger.add(game)?;
            progress.advance(ledger);
            if ledger.next_attempt(slot).is_some() {
                queue.push_front(slot);
            }
            if ledger.is_decided() {
                self.stop.request();
            }
        }
    }

    /// Leaves the slot's two engines running, and no others.
    fn prepare(&self, engines: &mut Engines, slot: Slot, known: &[Identity]) -> Result<(), Fault> {
        if self.stop.is_requested() {
            return Err(Fault::Stopped);
        }
        let wanted = Side::BOTH.map(|side| slot.engine(side));
        engines.retain(|engine, _| wanted.0.contains(engine));
        for engine in wanted.0 {
            if let std::collections::btree_map::Entry::Vacant(place) = engines.entry(engine) {
                let (running, identity) = self.start(engine)?;
                let name = &self.plan.settings.engines[engine].name;
                ensure_same(name, &known[engine], &identity).context("an engine has changed")?;
                place.insert(running);
            }
        }
        Ok(())
    }

    fn play(&self, engines: &mut Engines, slot: Slot, attempt: u32) -> Result<GameRecord, Fault> {
        let settings = &self.plan.settings;
        let mut record = GameRecord {
            pair: slot.pair,
            attackers: settings.engines[slot.attackers].name.clone(),
            defenders: settings.engines[slot.defenders].name.clone(),
            attempt,
            winner: None,
            ending: Ending::Unfinished,
            detail: None,
            void: None,
            disagreements: Vec::new(),
            opening: self.plan.book.opening(slot.pair).clone(),
            moves: Vec::new(),
        };
        let mut playing = Side::BOTH.map(|side| {
            let engine = slot.engine(side);
            let running = engines.remove(&engine).expect("both engines have been started");
            (engine, running)
        });
        let mut at_board = BySide(playing.0.each_mut()).map(|(engine, running)| Participant {
            spec: &settings.engines[*engine],
            player: running.player.as_mut(),
            is_spoilt: false,
        });
        let start = Instant::now();
        play(record.opening.game(&self.rules)?, &mut at_board, settings.max_plies, &mut record)?;
        let spoilt = at_board.map(|one| one.is_spoilt);
        if settings.watch_gpu && playing.0.iter().any(|(_, running)| running.ticket.is_some()) {
            record.void = record.void.or(self.gpu.crowded_since(start, self.stop));
        }
        engines.extend(
            playing.0.into_iter().zip(spoilt.0).filter(|(_, spoilt)| !spoilt).map(|(one, _)| one),
        );
        Ok(record)
    }
}

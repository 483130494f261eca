//! Runs a match: opens or resumes its record, and shares the games that remain among tables.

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
use super::play::{SIDES, Seat, play};
use super::player::{self, Fault, Player};
use super::process::Stop;
use super::progress::Progress;
use super::record::{Ending, FORMAT, GameRecord, Header, Identity, VERSION};
use super::settings::ensure_same;
use super::{Book, Ledger, Settings};
use crate::notation::parse_rules;
use crate::rules::Rules;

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
    let hall = Hall { plan, rules, stop, gpu: GpuWatch::default() };
    let (first_table, engines) = hall.roll_call()?;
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
    Ok(hall.play_all(first_table, journal, ledger))
}

/// What all tables share and none changes.
struct Hall<'a> {
    plan: &'a Plan,
    rules: Arc<Rules>,
    stop: &'a Stop,
    gpu: GpuWatch,
}

/// What the tables take turns to change.
struct Desk {
    journal: Journal,
    ledger: Ledger,
    queue: VecDeque<Slot>,
    progress: Progress,
    failure: Option<anyhow::Error>,
}

/// The engines running for one game at a time, by index.
type Table = BTreeMap<usize, Running>;

struct Running {
    player: Box<dyn Player>,
    ticket: Option<Ticket>,
}

impl Hall<'_> {
    fn start(&self, engine: usize) -> Result<(Running, Identity), Fault> {
        let ticket = self.gpu.ticket();
        let spec = &self.plan.settings.engines[engine];
        let (player, identity) = player::start(spec, &self.rules, self.stop)?;
        let ticket = (identity.is_on_cpu() != Some(true)).then_some(ticket);
        Ok((Running { player, ticket }, identity))
    }

    /// Starts every engine once, so that one that cannot start costs no game. Two stay to play.
    fn roll_call(&self) -> Result<(Table, Vec<Identity>)> {
        let (mut table, mut identities) = (Table::new(), Vec::new());
        for engine in 0..self.plan.settings.engines.len() {
            let (running, identity) = match self.start(engine) {
                Ok(started) => started,
                Err(Fault::Fatal(error)) => return Err(error),
                Err(_) => bail!("interrupted"),
            };
            if table.len() < 2 {
                table.insert(engine, running);
            }
            identities.push(identity);
        }
        Ok((table, identities))
    }

    fn play_all(&self, first: Table, journal: Journal, ledger: Ledger) -> (Ledger, Result<()>) {
        let Hall { plan, stop, .. } = self;
        let queue = plan.open_slots(&ledger);
        let total = 2 * plan.pairs * plan.settings.pairings().count();
        let progress = Progress::new(total - queue.len(), total);
        let more_tables = plan.concurrency.min(queue.len()).saturating_sub(1);
        let identities = ledger.header.engines.clone();
        let desk = Mutex::new(Desk { journal, ledger, queue, progress, failure: None });
        let work = |mut table: Table| {
            if let Err(Fault::Fatal(error)) = self.work(&mut table, &desk, &identities) {
                desk.lock().failure.get_or_insert(error);
                stop.request();
            }
        };
        thread::scope(|scope| {
            if plan.settings.watch_gpu && identities.iter().any(|id| id.is_on_cpu() != Some(true)) {
                scope.spawn(|| self.gpu.patrol(stop));
            }
            let tables = std::iter::once(first).chain((0..more_tables).map(|_| Table::new()));
            let workers: Vec<_> = tables.map(|table| scope.spawn(|| work(table))).collect();
            for worker in workers {
                if worker.join().is_err() {
                    desk.lock().failure.get_or_insert(anyhow!("the referee failed"));
                    stop.request();
                }
            }
            stop.request();
        });
        let Desk { ledger, failure, .. } = desk.into_inner();
        let unplayed = plan.open_slots(&ledger).len();
        let interrupted = (unplayed > 0).then(|| {
            anyhow!("interrupted with {unplayed} games to play; the same command resumes")
        });
        (ledger, failure.or(interrupted).map_or(Ok(()), Err))
    }

    /// Plays games until none is left.
    fn work(&self, table: &mut Table, desk: &Mutex<Desk>, known: &[Identity]) -> Result<(), Fault> {
        loop {
            let Some(slot) = desk.lock().queue.pop_front() else { return Ok(()) };
            let Some(attempt) = desk.lock().ledger.next_attempt(slot) else { continue };
            self.seat(table, slot, known)?;
            let game = self.play(table, slot, attempt)?;
            // The signal that stops us may have reached an engine first, which is no fault of its.
            if self.stop.is_requested() && game.ending.is_forfeit() {
                return Err(Fault::Stopped);
            }
            let Desk { journal, ledger, queue, progress, .. } = &mut *desk.lock();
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

    /// Leaves the slot's two engines running at the table, and no others.
    fn seat(&self, table: &mut Table, slot: Slot, known: &[Identity]) -> Result<(), Fault> {
        if self.stop.is_requested() {
            return Err(Fault::Stopped);
        }
        let engines = SIDES.map(|side| slot.engine(side));
        table.retain(|engine, _| engines.contains(engine));
        for engine in engines {
            if let std::collections::btree_map::Entry::Vacant(place) = table.entry(engine) {
                let (running, identity) = self.start(engine)?;
                let name = &self.plan.settings.engines[engine].name;
                ensure_same(name, &known[engine], &identity).context("an engine has changed")?;
                place.insert(running);
            }
        }
        Ok(())
    }

    fn play(&self, table: &mut Table, slot: Slot, attempt: u32) -> Result<GameRecord, Fault> {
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
        let mut seats = SIDES.map(|side| {
            let engine = slot.engine(side);
            let running = table.remove(&engine).expect("both engines have been seated");
            (engine, running)
        });
        let mut at_board = seats.each_mut().map(|(engine, running)| Seat {
            spec: &settings.engines[*engine],
            player: running.player.as_mut(),
            is_spoilt: false,
        });
        let start = Instant::now();
        play(record.opening.game(&self.rules)?, &mut at_board, settings.max_plies, &mut record)?;
        let spoilt = at_board.map(|seat| seat.is_spoilt);
        if settings.watch_gpu && seats.iter().any(|(_, running)| running.ticket.is_some()) {
            record.void = record.void.or(self.gpu.crowded_since(start, self.stop));
        }
        table.extend(
            seats.into_iter().zip(spoilt).filter(|(_, spoilt)| !spoilt).map(|(seat, _)| seat),
        );
        Ok(record)
    }
}

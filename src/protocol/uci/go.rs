//! UCI's `go`: its limits, its `info` lines, and what may be said during it.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::Session;
use crate::engine::{Decision, Engine, MAX_SECONDS};
use crate::notation::text::excerpt;
use crate::notation::{join, parse_move};
use crate::protocol::{Console, number, split_word};
use crate::rules::{BySide, Move, Side};
use crate::search::{
    Allowance, Among, Candidate, Clock, Goal, Limits, Observer, Proof, Report, Solution,
    TimeControl,
};

const INFO_INTERVAL: Duration = Duration::from_millis(100);
/// The search for a move after `go mate` has found none.
const NO_MATE_NODES: u64 = 2000;
/// These end a search; the others, but for `isready`, wait until it has ended.
const INTERRUPTIONS: [&str; 6] = ["stop", "quit", "position", "go", "ucinewgame", "setoption"];

/// Times are in seconds, and by side where there are two.
#[derive(Default)]
struct Go {
    nodes: Option<u64>,
    movetime: Option<f64>,
    time: BySide<Option<f64>>,
    increment: BySide<f64>,
    moves_to_go: u32,
    infinite: bool,
    ponder: bool,
    depth: Option<u32>,
    /// In moves.
    mate: Option<u16>,
    moves: Vec<Move>,
}

impl Go {
    fn parse(text: &str) -> Result<Go> {
        let (mut go, text) = (Go::default(), text.to_lowercase());
        let mut words = text.split_whitespace().peekable();
        while let Some(key) = words.next() {
            if key == "searchmoves" {
                while let Some(word) = words.next_if(|it| it.contains(|c: char| c.is_ascii_digit()))
                {
                    go.moves.push(parse_move(word)?);
                }
                continue;
            }
            let mut value = || words.next().with_context(|| format!("{key} needs a value"));
            let longest = 1000.0 * MAX_SECONDS;
            let seconds =
                |text| number(key, text, -longest..=longest).map(|ms: f64| ms.max(0.0) / 1000.0);
            let side = if key.starts_with('b') { Side::Attackers } else { Side::Defenders };
            match key {
                "infinite" => go.infinite = true,
                "ponder" => go.ponder = true,
                "nodes" => go.nodes = Some(number(key, value()?, 0..=u64::MAX)?),
                "depth" => go.depth = Some(number(key, value()?, 0..=u32::MAX)?),
                "mate" => go.mate = Some(number(key, value()?, 1..=1000)?),
                "movetime" => go.movetime = Some(seconds(value()?)?),
                "btime" | "wtime" => go.time[side] = Some(seconds(value()?)?),
                "binc" | "winc" => go.increment[side] = seconds(value()?)?,
                "movestogo" => go.moves_to_go = number(key, value()?, 0..=1_000_000)?,
                _ => bail!(
                    "go does not support '{}'; use nodes, movetime, clocks, depth, mate or infinite",
                    excerpt(key)
                ),
            }
        }
        Ok(go)
    }

    /// A tree has no one depth, so each ply doubles the nodes, and the usual time still binds.
    fn limits(&self, engine: &Engine, asked: Instant) -> Limits {
        let limits = engine.limits(asked, self.allowance(engine.game().turn()), self.nodes);
        let by_depth = self.depth.map(|depth| 16 << depth.min(40));
        Limits { nodes: limits.nodes.into_iter().chain(by_depth).min(), ..limits }
    }

    fn allowance(&self, side: Side) -> Option<Allowance> {
        let by_clock = self.time[side].map(|time| {
            let control = match self.moves_to_go {
                0 => TimeControl::fischer(time, self.increment[side]),
                stones => TimeControl::Canadian { main: 0.0, period: time, stones },
            };
            Clock::new(control).allowance()
        });
        let longest = self.movetime.unwrap_or(f64::INFINITY);
        by_clock.map(|allowance| allowance.at_most(longest)).or(self.movetime.map(Allowance::fixed))
    }
}

struct Listener<'a> {
    console: &'a mut Console,
    multipv: usize,
    is_pondering: bool,
    ponder_hit: Option<Instant>,
}

impl Observer for Listener<'_> {
    fn should_stop(&mut self) -> bool {
        let mut place = 0;
        while let Some(line) = self.console.arrived().get(place) {
            let (name, asked) = (split_word(line.start()).0.to_lowercase(), line.asked);
            match name.as_str() {
                _ if INTERRUPTIONS.contains(&name.as_str()) => return true,
                "ponderhit" if self.is_pondering => {
                    (self.is_pondering, self.ponder_hit) = (false, Some(asked));
                    self.console.arrived().remove(place);
                    return true;
                }
                "isready" | "" => {
                    self.console.arrived().remove(place);
                    if !name.is_empty() {
                        self.console.send("readyok");
                    }
                }
                _ => place += 1,
            }
        }
        // With no room for more lines, or no more to come, `stop` could never arrive.
        let is_deaf = place > 0 && !self.console.can_hear_more();
        is_deaf || self.console.is_abandoned()
    }

    fn interval(&self) -> Option<Duration> {
        Some(INFO_INTERVAL)
    }

    fn candidates(&self) -> usize {
        self.multipv
    }

    fn report(&mut self, report: &Report) {
        let stats = report.stats;
        for (candidate, rank) in report.candidates.iter().zip(1..) {
            let multipv = if self.multipv > 1 { format!("multipv {rank} ") } else { String::new() };
            self.console.send(&format!(
                "info {multipv}score {} winrate {:.1}% nodes {} time {} speed {:.0} pv {}",
                score(candidate),
                100.0 * candidate.win_rate(),
                stats.nodes,
                stats.elapsed.as_millis(),
                stats.speed(),
                join(candidate.line.iter().map(|mv| format!("{mv:#}")))
            ));
        }
    }
}

/// Mates count plies, and centipawns use the dialect's scale.
fn score(candidate: &Candidate) -> String {
    match candidate.proof {
        Some(Proof::Win(plies)) => format!("mate {plies}"),
        Some(Proof::Loss(plies)) => format!("mate -{plies}"),
        Some(Proof::Draw) | None => {
            format!("cp {}", (111.71464 * (1.5620688 * f64::from(candidate.value)).tan()) as i32)
        }
    }
}

pub(super) fn go(session: &mut Session<'_>, text: &str, asked: Instant) -> Result<String> {
    let go = Go::parse(text)?;
    let Session { engine, console, multipv } = session;
    if engine.game().outcome().is_some() {
        return Ok("bestmove (none)".into());
    }
    let mut listener =
        Listener { console, multipv: *multipv, is_pondering: go.ponder, ponder_hit: None };
    let among = Among::chosen(engine.game(), &go.moves, &[])?;
    let is_open_ended = go.infinite || go.ponder;
    let mut limits = if is_open_ended { Limits::default() } else { go.limits(engine, asked) };
    if let Some(moves) = go.mate.filter(|_| !is_open_ended) {
        let first = Some(among.moves.clone().unwrap_or_else(|| engine.game().legal_moves()));
        // If there is no mate, a tenth of the time is left to find a move.
        let deadline = limits.deadline.map(|end| end - end.saturating_duration_since(asked) / 10);
        let goal = Goal { nodes: limits.nodes, deadline, plies: Some(2 * moves - 1), first };
        if let Some(Solution { proof, line }) = engine.solve(&goal, &mut listener)? {
            let (plies, time) = (proof.plies(), asked.elapsed().as_millis());
            let pv = join(line.iter().map(|mv| format!("{mv:#}")));
            return Ok(format!(
                "info score mate {plies} winrate 100.0% time {time} pv {pv}\nbestmove {:#}",
                line[0]
            ));
        }
        limits.nodes = Some(limits.nodes.map_or(NO_MATE_NODES, |nodes| nodes.min(NO_MATE_NODES)));
    }
    let mut decision = if go.infinite {
        let report = engine.analyse(limits, &among, &mut listener)?;
        Decision { mv: report.best().mv, resigns: false, report }
    } else {
        limits.nodes = limits.nodes.or(engine.node_limit());
        engine.think_among(limits, among.clone(), &mut listener)?
    };
    listener.report(&decision.report);
    // A proof ends the search, but the move is still not due until it is asked for.
    while is_open_ended && listener.ponder_hit.is_none() && !listener.should_stop() {
        listener.console.wait_for_more();
    }
    if let Some(asked) = listener.ponder_hit {
        decision = engine.think_among(go.limits(engine, asked), among, &mut listener)?;
        listener.report(&decision.report);
    }
    if decision.resigns {
        listener.console.send("info string resign");
    }
    let best = decision.report.best();
    let reply = best.line.get(1).filter(|_| engine.params.ponder && best.mv == decision.mv);
    Ok(format!(
        "bestmove {:#}{}",
        decision.mv,
        reply.map_or_default(|mv| format!(" ponder {mv:#}"))
    ))
}

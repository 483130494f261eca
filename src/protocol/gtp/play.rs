//! Commands that make moves or search.

use std::fmt::Write;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::{Request, Session};
use crate::engine::MAX_SECONDS;
use crate::notation::text::excerpt;
use crate::notation::{join, parse_move, parse_side};
use crate::protocol::{Console, number, role, split_word};
use crate::rules::Move;
use crate::search::{Allowance, Among, Goal, Limits, Observer, Report, Solution};

/// Follows a search on behalf of the controller.
struct Listener<'a> {
    console: &'a mut Console,
    /// Whether any input ends the search.
    yields: bool,
    stream: Option<Stream>,
}

#[derive(Clone, Copy)]
struct Stream {
    interval: Duration,
    moves: usize,
}

impl Observer for Listener<'_> {
    fn should_stop(&mut self) -> bool {
        self.console.is_abandoned() || self.yields && !self.console.arrived().is_empty()
    }

    fn interval(&self) -> Option<Duration> {
        self.stream.map(|stream| stream.interval)
    }

    fn candidates(&self) -> usize {
        self.stream.map_or(1, |stream| stream.moves)
    }

    fn report(&mut self, report: &Report) {
        if self.stream.is_none() {
            return;
        }
        let blocks = report.candidates.iter().enumerate().map(|(order, candidate)| {
            let proven = candidate.proof.map_or_default(|p| format!("proven {} ", p.name()));
            format!(
                "info move {} visits {} winrate {:.6} prior {:.6} lcb {:.6} order {order} \
                 moves_left {:.1} {proven}pv {}",
                candidate.mv,
                candidate.visits,
                candidate.win_rate(),
                candidate.prior,
                candidate.lower_bound(),
                candidate.moves_left,
                join(&candidate.line)
            )
        });
        self.console.send(&join(blocks));
    }
}

impl Session<'_> {
    /// Fails unless the game goes on and, if a side is named, it is that side's turn.
    pub(super) fn check_turn(&self, side: Option<&str>) -> Result<()> {
        let (side, turn) = (side.map(parse_side).transpose()?, self.engine.game().turn());
        if let Some(loser) = self.resigned {
            bail!("the game is over (the {loser} resigned)");
        }
        self.engine.game().check_ongoing()?;
        ensure!(side.is_none_or(|side| side == turn), "the {turn} are to move");
        Ok(())
    }

    /// Thinks on the clock, and gives the move or `None` to resign.
    fn choose(
        &mut self,
        request: &Request<'_>,
        stream: Option<(Stream, Among)>,
    ) -> Result<Option<Move>> {
        let ((stream, among), limits) =
            (stream.unzip(), self.engine.limits_by_clock(request.asked));
        let mut listener = Listener { console: self.console, yields: false, stream };
        let decision = match among {
            Some(among) => self.engine.think_among(limits, among, &mut listener)?,
            None => self.engine.think(limits, &mut listener)?,
        };
        listener.report(&decision.report);
        Ok((!decision.resigns).then_some(decision.mv))
    }

    fn choose_and_play(
        &mut self,
        request: &Request<'_>,
        stream: Option<(Stream, Among)>,
    ) -> Result<Option<Move>> {
        let choice = self.choose(request, stream)?;
        self.engine.charge_clock(request.asked);
        match choice {
            Some(mv) => self.engine.play(mv)?,
            None => self.resigned = Some(self.engine.game().turn()),
        }
        self.can_ponder = choice.is_some();
        Ok(choice)
    }

    /// Reads `[SIDE] [CENTISECONDS] [KEY VALUE]...` and begins the reply.
    fn open_stream(&mut self, request: &Request<'_>) -> Result<(Stream, Among)> {
        let interval = |text: &str| {
            let hundredths: f64 = number("the interval", text, 0.0..=1e7)?;
            anyhow::Ok(Duration::from_secs_f64(hundredths.max(1.0) / 100.0))
        };
        let mut stream = Stream { interval: Duration::from_secs(1), moves: usize::MAX };
        let mut words = request.words.iter().copied().peekable();
        self.check_turn(words.next_if(|word| parse_side(word).is_ok()))?;
        if let Some(hundredths) = words.next_if(|word| word.parse::<f64>().is_ok()) {
            stream.interval = interval(hundredths)?;
        }
        let (mut allow, mut avoid) = (Vec::new(), Vec::new());
        while let Some(key) = words.next() {
            match (key.to_lowercase().as_str(), words.next()) {
                ("interval", Some(value)) => stream.interval = interval(value)?,
                ("maxmoves", Some(value)) => {
                    stream.moves = number("maxmoves", value, 1..=1_000_000)?
                }
                (kind @ ("allow" | "avoid"), Some(value)) => {
                    let side = parse_side(value).ok();
                    let list =
                        side.map_or(Some(value), |_| words.next()).context("no moves are named")?;
                    let depth = words.next_if(|word| word.parse::<u64>().is_ok());
                    let is_root = side.is_none_or(|side| side == self.engine.game().turn());
                    ensure!(
                        is_root && depth.is_none_or(|it| it == "1"),
                        "{kind} holds only for the next move"
                    );
                    let moves = list.split(',').filter(|it| !it.is_empty()).map(parse_move);
                    let moves = moves.collect::<Result<Vec<_>>>()?;
                    if kind == "allow" { &mut allow } else { &mut avoid }.extend(moves);
                }
                _ => bail!(
                    "syntax error at '{}': use [SIDE] [CENTISECONDS] [interval N] [maxmoves N] \
                     [allow MOVE,...] [avoid MOVE,...]",
                    excerpt(key)
                ),
            }
        }
        self.engine.check_ready()?;
        let among = Among::chosen(self.engine.game(), &allow, &avoid)?;
        self.console.send(&format!("={} ", request.id));
        self.is_streaming = true;
        Ok((stream, among))
    }
}

fn spell(choice: Option<Move>) -> String {
    choice.map_or("resign".into(), |mv| mv.to_string())
}

pub(super) fn play(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    let (side, text) = split_word(request.text);
    parse_side(side).context("syntax error")?;
    let is_resignation =
        ["resign", "resigns"].contains(&split_word(text).0.to_lowercase().as_str());
    let mv = (!is_resignation).then(|| parse_move(text)).transpose().context("illegal move")?;
    session.check_turn(Some(side)).context("illegal move")?;
    match mv {
        Some(mv) => session.engine.play(mv).context("illegal move")?,
        None => session.resigned = Some(session.engine.game().turn()),
    }
    session.can_ponder = false;
    // HTP writes a move as two words, and answers with the captures.
    let is_htp = mv.is_some() && request.words.len() == 3;
    Ok(if is_htp { session.spell(session.engine.game().last_captures()) } else { String::new() })
}

pub(super) fn undo(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    ensure!(session.resigned.take().is_some() || session.engine.undo().is_some(), "cannot undo");
    session.can_ponder = false;
    Ok(String::new())
}

pub(super) fn genmove(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    session.check_turn(request.words.first().copied())?;
    session.choose_and_play(request, None).map(spell)
}

pub(super) fn reg_genmove(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    session.check_turn(request.words.first().copied())?;
    session.choose(request, None).map(spell)
}

pub(super) fn generate_move(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    session.check_turn(request.words.first().copied())?;
    let role = role(session.engine.game().turn());
    Ok(match session.choose_and_play(request, None)? {
        Some(mv) => format!("play {role} {}", session.spell([mv.from(), mv.to()])),
        None => format!("play {role} resigns _"),
    })
}

pub(super) fn genmove_analyze(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    let stream = session.open_stream(request)?;
    Ok(format!("play {}", spell(session.choose_and_play(request, Some(stream))?)))
}

/// The reply stays open until the next line arrives, even if the search has ended.
pub(super) fn analyze(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    let (stream, among) = session.open_stream(request)?;
    let mut listener = Listener { console: session.console, yields: true, stream: Some(stream) };
    let limits = Limits { nodes: session.engine.node_limit(), ..Limits::default() };
    let report = session.engine.analyse(limits, &among, &mut listener)?;
    listener.report(&report);
    session.console.peek();
    Ok(String::new())
}

pub(super) fn solve(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    session.check_turn(None)?;
    let seconds = request.words.first().map(|it| number("the time", it, 0.0..=MAX_SECONDS));
    let allowance = seconds.transpose()?.map(Allowance::fixed);
    let Limits { nodes, deadline, .. } = session.engine.limits(request.asked, allowance, None);
    let goal = Goal { nodes: nodes.filter(|_| allowance.is_none()), deadline, ..Goal::default() };
    let mut listener = Listener { console: session.console, yields: false, stream: None };
    Ok(match session.engine.solve(&goal, &mut listener)? {
        Some(Solution { proof, line }) => {
            format!("{} {} {}", proof.name(), proof.plies(), join(line))
        }
        None => "unknown".into(),
    })
}

/// Searches the opponent's position, if that is wanted, until a line arrives.
pub(super) fn ponder(session: &mut Session<'_>) {
    let is_idle = session.console.arrived().is_empty() && !session.console.has_ended();
    if session.can_ponder && session.engine.params.ponder && is_idle {
        let mut listener = Listener { console: session.console, yields: true, stream: None };
        // It fails only when the game is over. If nothing interrupted it, it has done all it may.
        let is_open = session.engine.ponder(&mut listener).is_ok();
        session.can_ponder = is_open && !session.console.arrived().is_empty();
    }
}

pub(super) fn raw_net(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    let (moves, answer) = session.engine.raw_net()?;
    let mut policy: Vec<(Move, f32)> = moves.into_iter().zip(answer.priors(1.0)).collect();
    policy.sort_by(|a, b| b.1.total_cmp(&a.1));
    let policy = join(policy.iter().map(|(mv, prior)| format!("{mv} {prior:.6}")));
    Ok(format!("value {:.6} moves_left {:.3} policy {policy}", answer.value, answer.moves_left))
}

pub(super) fn search_stats(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    let report = session.engine.last_report();
    let stats = report.map(|report| report.stats).unwrap_or_default();
    let mut text = format!(
        "nodes {} reused {} evaluations {} cache_hits {} seconds {:.6} depth {} tree_bytes {}",
        stats.nodes,
        stats.reused,
        stats.evaluations,
        stats.cache_hits,
        stats.elapsed.as_secs_f64(),
        stats.deepest,
        stats.tree_bytes
    );
    if let Some(best) = report.map(Report::best) {
        write!(text, " value {:.6} moves_left {:.1}", best.value, best.moves_left)?;
    }
    Ok(text)
}

//! What the page asks of the rules and the engine. Each question brings its whole game, so the
//! server remembers nothing but search trees. This is not a stable interface.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::engines::Engines;
use super::files;
use super::http::Connection;
use crate::analysis::review::{self, attackers_chances, explain};
use crate::engine::DEFAULT_MOVETIME;
use crate::notation::{describe_rules, fen, parse_move, parse_rules};
use crate::rules::{Game, Rules, Side};
use crate::search::{Limits, Observer, Report};

const INTERVAL: Duration = Duration::from_millis(150);
const LINES: usize = 3;
const MAX_LINE_PLIES: usize = 16;

#[derive(Deserialize)]
pub(super) struct Question {
    rules: String,
    /// The first position, unless it is the rules' own.
    fen: Option<String>,
    #[serde(default)]
    moves: Vec<String>,
    #[serde(default)]
    tab: String,
    /// With neither limit, a search is analysis and goes on until the page stops listening.
    nodes: Option<u64>,
    seconds: Option<f64>,
    #[serde(default)]
    level: u32,
    #[serde(default)]
    tags: Vec<(String, String)>,
    #[serde(default)]
    tree: Vec<files::Node>,
}

fn spelled<T: ToString>(items: &[T]) -> Vec<String> {
    items.iter().map(T::to_string).collect()
}

impl Question {
    pub fn parse(body: &[u8]) -> Result<Question> {
        serde_json::from_slice(body).context("the request is malformed")
    }

    fn game(&self) -> Result<Game> {
        let rules = parse_rules(&self.rules)?;
        let mut game = match &self.fen {
            Some(text) => Game::from_setup(rules, fen::parse(text)?)?,
            None => Game::new(rules),
        };
        for (text, ply) in self.moves.iter().zip(1..) {
            parse_move(text).and_then(|mv| game.play(mv)).with_context(|| format!("ply {ply}"))?;
        }
        Ok(game)
    }

    pub fn position(&self) -> Result<Value> {
        let game = self.game()?;
        Ok(json!({
            "rules": describe_rules(game.rules()),
            "first": game.start().turn,
            "fen": fen::short(&game.setup()),
            "turn": game.turn(),
            "legal": spelled(&game.legal_moves()),
            "captures": spelled(&game.last_captures()),
            "ending": explain::ending(&game),
            "threat": explain::threat(&game),
        }))
    }

    pub fn save(&self) -> Result<Value> {
        files::save(&self.game()?, &self.tree, &self.tags)
    }

    fn limits(&self) -> Limits {
        let time = self.seconds.map(|seconds| seconds.clamp(0.0, DEFAULT_MOVETIME));
        let deadline = time.map(|seconds| Instant::now() + Duration::from_secs_f64(seconds));
        Limits {
            nodes: self.nodes,
            deadline,
            stop_when_forced: time.is_some(),
            ..Limits::default()
        }
    }

    pub fn search(&self, engines: &Engines, stream: &mut Stream<'_>) -> Result<()> {
        let game = self.game()?;
        engines.lend(&self.tab, &game.rules().clone(), |engine| {
            stream.mover = Some(game.turn());
            engine.set_game(game)?;
            engine.params.level = self.level;
            let decision = engine.think(self.limits(), stream)?;
            stream.report(&decision.report);
            stream.send(
                &json!({ "move": decision.mv.to_string(), "network": engine.network().name }),
            );
            Ok(())
        })
    }

    pub fn review(&self, engines: &Engines, stream: &mut Stream<'_>) -> Result<()> {
        let game = self.game()?;
        ensure!(self.nodes.is_some(), "a review needs a limit of nodes");
        engines.lend(&self.tab, game.rules(), |engine| {
            let tell = |stream: &mut Stream<'_>, verdict: &review::Verdict| {
                stream.send(&json!({ "verdict": verdict, "review": verdict.judgement() }));
            };
            let effort = review::Effort { nodes: self.nodes, time: None, finds_puzzles: false };
            let review = review::review(engine, &game, effort, stream, tell)?;
            stream.send(&json!({ "summary": review }));
            Ok(())
        })
    }
}

pub(super) fn about(default: &Rules, engines: &Engines) -> Value {
    let presets: Vec<Value> = Rules::presets().map(|rules| describe_rules(&rules)).collect();
    json!({ "presets": presets, "rules": default.name, "searching": engines.searching() })
}

/// A reply of many JSON lines, which also stops the search when nobody is listening.
pub(super) struct Stream<'a> {
    connection: &'a mut Connection,
    is_broken: bool,
    /// The side whose search is reported as it goes, if one is.
    mover: Option<Side>,
}

impl<'a> Stream<'a> {
    pub fn open(connection: &'a mut Connection) -> Stream<'a> {
        let is_broken = !connection.respond("200 OK", "application/x-ndjson", b"");
        Stream { connection, is_broken, mover: None }
    }

    pub fn send(&mut self, line: &Value) {
        self.is_broken = self.is_broken || !self.connection.write(format!("{line}\n").as_bytes());
    }
}

impl Observer for Stream<'_> {
    fn should_stop(&mut self) -> bool {
        self.is_broken || self.connection.is_closed()
    }

    fn interval(&self) -> Option<Duration> {
        self.mover.map(|_| INTERVAL)
    }

    fn candidates(&self) -> usize {
        LINES
    }

    fn report(&mut self, report: &Report) {
        let Some(mover) = self.mover else { return };
        let lines = report.candidates.iter().map(|candidate| {
            json!({
                "moves": spelled(&candidate.line[..candidate.line.len().min(MAX_LINE_PLIES)]),
                "chances": attackers_chances(candidate, mover),
                "visits": candidate.visits,
                "proof": candidate.proof.map(|proof| proof.name()),
                "plies": candidate.moves_left,
            })
        });
        let (nodes, speed) = (report.stats.nodes + report.stats.reused, report.stats.speed());
        self.send(&json!({ "lines": lines.collect::<Vec<_>>(), "nodes": nodes, "speed": speed }));
    }
}

//! A line of `hnefi analyze`'s input.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::engine::MAX_SECONDS;
use crate::notation::{fen, parse_move, parse_rules};
use crate::rules::{Game, Move, Rules};
use crate::search::{Among, Limits};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    id: Value,
    rules: Option<String>,
    position: Option<String>,
    moves: Option<Vec<String>>,
    turns: Option<Vec<usize>>,
    nodes: Option<u64>,
    seconds: Option<f64>,
    allow: Option<Vec<String>>,
    avoid: Option<Vec<String>>,
}

/// What serves where a query is silent.
pub struct Defaults {
    pub rules: Arc<Rules>,
    pub nodes: Option<u64>,
    pub seconds: Option<f64>,
}

/// A query that can be answered at each of its turns.
pub(super) struct Query {
    pub id: Value,
    pub game: Game,
    pub turns: Vec<usize>,
    nodes: Option<u64>,
    seconds: Option<f64>,
    allow: Vec<Move>,
    avoid: Vec<Move>,
}

fn parse_moves(key: &str, texts: Option<Vec<String>>) -> Result<Vec<Move>> {
    let parse = |text: &String| parse_move(text.trim()).with_context(|| key.to_owned());
    texts.unwrap_or_default().iter().map(parse).collect()
}

impl Query {
    pub fn parse(line: Value, defaults: &Defaults) -> Result<Query> {
        ensure!(line.is_object(), "a query is a JSON object");
        let written: Written = serde_json::from_value(line)?;
        ensure!(
            written.id.is_string() || written.id.is_number(),
            "id must be a string or a number"
        );
        let rules = match &written.rules {
            Some(name) => Arc::new(parse_rules(name).context("rules")?),
            None => defaults.rules.clone(),
        };
        let start = written.position.map(|text| fen::parse_any(&text, rules.start.turn));
        let start = start.unwrap_or_else(|| Ok(rules.start.clone()));
        let mut game = start.and_then(|it| Game::from_setup(rules, it)).context("position")?;
        for (mv, ply) in parse_moves("moves", written.moves)?.into_iter().zip(1..) {
            game.play(mv).with_context(|| format!("ply {ply}: illegal move {mv}"))?;
        }
        let (plies, nodes, seconds) = (game.moves().len(), written.nodes, written.seconds);
        let turns = written.turns.unwrap_or(vec![plies]);
        ensure!(!turns.is_empty(), "turns is empty");
        ensure!(turns.iter().all(|&turn| turn <= plies), "a turn must be from 0 to {plies}");
        ensure!(
            nodes.is_none_or(|it| (1..=1_000_000_000).contains(&it)),
            "nodes must be from 1 to 1000000000"
        );
        ensure!(
            seconds.is_none_or(|it| it > 0.0 && it <= MAX_SECONDS),
            "seconds must be above 0 and at most {MAX_SECONDS}"
        );
        let (nodes, seconds) = match (nodes, seconds) {
            (None, None) => (defaults.nodes, defaults.seconds),
            given => given,
        };
        let (allow, avoid) =
            (parse_moves("allow", written.allow)?, parse_moves("avoid", written.avoid)?);
        let query = Query { id: written.id, game, turns, nodes, seconds, allow, avoid };
        if !(query.allow.is_empty() && query.avoid.is_empty()) {
            let mut game = query.game.clone();
            for &turn in &query.turns {
                query.step(&mut game, turn);
                query.among(&game).with_context(|| format!("turn {turn}"))?;
            }
        }
        Ok(query)
    }

    /// Takes a copy of the game from any of its turns to another.
    pub fn step(&self, game: &mut Game, turn: usize) {
        (turn..game.moves().len()).for_each(|_| _ = game.undo());
        for &mv in &self.game.moves()[game.moves().len()..turn] {
            game.play(mv).expect("it has been played before");
        }
    }

    /// With several turns, a move counts only at those where it is legal.
    pub fn among(&self, game: &Game) -> Result<Among> {
        if game.outcome().is_some() {
            return Ok(Among::default());
        }
        if self.turns.len() == 1 {
            return Among::chosen(game, &self.allow, &self.avoid);
        }
        let legal = game.legal_moves();
        let [allow, avoid] = [&self.allow, &self.avoid]
            .map(|moves| legal.iter().copied().filter(|mv| moves.contains(mv)).collect::<Vec<_>>());
        ensure!(self.allow.is_empty() || !allow.is_empty(), "no move in allow is legal");
        Among::chosen(game, &allow, &avoid)
    }

    pub fn limits(&self) -> Limits {
        let deadline = self.seconds.map(|it| Instant::now() + Duration::from_secs_f64(it));
        Limits { nodes: self.nodes, deadline, ..Limits::default() }
    }
}

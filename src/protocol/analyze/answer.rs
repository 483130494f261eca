//! The lines of `hnefi analyze`'s output.

use serde::Serialize;
use serde_json::{Value, json};

use crate::rules::{Game, GameResult, Move, Side};
use crate::search::Report;

#[derive(Serialize)]
struct Answer<'a> {
    id: &'a Value,
    turn: usize,
    side: Side,
    winrate: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<String>,
    evaluations: u64,
    moves: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(rename = "move")]
    mv: Move,
    visits: u32,
    winrate: f32,
    prior: f32,
    pv: &'a [Move],
    #[serde(skip_serializing_if = "Option::is_none")]
    proven: Option<&'static str>,
}

/// There is no report if the game is over.
pub(super) fn answer(id: &Value, game: &Game, report: Option<&Report>) -> String {
    let entries = report.iter().flat_map(|report| &report.candidates).map(|it| Entry {
        mv: it.mv,
        visits: it.visits,
        winrate: it.win_rate(),
        prior: it.prior,
        pv: &it.line,
        proven: it.proof.map(|proof| proof.name()),
    });
    let answer = Answer {
        id,
        turn: game.moves().len(),
        side: game.turn(),
        winrate: match game.outcome().map(|outcome| outcome.result()) {
            Some(GameResult::Win(side)) => f32::from(side == game.turn()),
            _ => report.map_or(0.5, |report| report.best().win_rate()),
        },
        result: game.outcome().map(|outcome| outcome.to_string()),
        evaluations: report.map_or(0, |report| report.stats.evaluations),
        moves: entries.collect(),
    };
    serde_json::to_string(&answer).expect("an answer has only text and numbers")
}

pub(super) fn refusal(id: &Value, error: &anyhow::Error) -> String {
    let mut line = json!({ "error": format!("{error:#}") });
    if !id.is_null() {
        line["id"] = id.clone();
    }
    line.to_string()
}

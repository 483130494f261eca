//! Middle-game positions to measure on.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::notation::text;
use crate::records;
use crate::rules::{Game, Rules};

const COUNT: usize = 16;
/// Shorter games have no middle game to speak of.
const MIN_PLIES: usize = 40;

/// From games that the engine played against itself.
pub fn own_positions() -> Vec<Game> {
    let rules = Arc::new(Rules::copenhagen());
    let parse = |line| records::parse(line, &rules).expect("these games are legal");
    include_str!("positions.txt").lines().map(parse).collect()
}

/// The halfway points of games spread evenly through a file that has one game on each line.
pub fn read_positions(path: &Path) -> Result<Vec<Game>> {
    let (rules, mut games) = (Arc::new(Rules::copenhagen()), Vec::new());
    let text = text::read(path)?;
    let is_long = |line: &&str| line.split_whitespace().count() >= MIN_PLIES;
    let lines: Vec<(&str, usize)> =
        text.lines().zip(1..).filter(|(line, _)| is_long(line)).collect();
    for (line, number) in lines.iter().step_by((lines.len() / COUNT).max(1)).take(COUNT) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let half = records::parse(&words[..words.len() / 2].join(" "), &rules);
        games.push(half.with_context(|| format!("{}, the game on line {number}", path.display()))?);
    }
    games.retain(|game| game.outcome().is_none());
    ensure!(!games.is_empty(), "{} has no line with a game of {MIN_PLIES} plies", path.display());
    Ok(games)
}

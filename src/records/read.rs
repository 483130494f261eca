//! Reading games. A list of moves is an `.otg` with no need of tags or turn numbers.

use std::sync::Arc;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};

use super::tags::{Tag, first_position, split_tags};
use super::words::{CLOSING_WORDS, has_moves, is_number, is_side_line, read_move, words};
use crate::notation::opentafl;
use crate::notation::text::excerpt;
use crate::rules::{Game, Reason, Rules};

const MAX_GAMES: usize = 100_000;

/// A game, as far as it could be read.
pub struct Reading {
    /// The players, a title, or a table's row; perhaps nothing.
    pub title: String,
    pub game: Game,
    /// What stopped the reading, with its line and ply.
    pub fault: Option<Error>,
}

/// A line's number, and its words.
type Line = (usize, Vec<String>);

/// The one game of a text, which must be whole. `default_rules` serve if it names none.
pub fn parse(text: &str, default_rules: &Arc<Rules>) -> Result<Game> {
    let Reading { game, fault, .. } = read(text, default_rules)?;
    fault.map_or(Ok(game), Err)
}

/// The one game of a text.
pub fn read(text: &str, default_rules: &Arc<Rules>) -> Result<Reading> {
    let mut games = read_all(text, default_rules)?;
    ensure!(games.len() == 1, "it holds {} games, not one", games.len());
    Ok(games.remove(0))
}

/// A text's one game, or a table's many: in a table every line of moves ends with a result.
pub fn read_all(text: &str, default_rules: &Arc<Rules>) -> Result<Vec<Reading>> {
    let (tags, body) = split_tags(text)?;
    let fresh = first_position(&tags, default_rules)?;
    let is_played = |(_, words): &Line| words.first().is_some_and(|word| !is_side_line(word));
    let lines: Vec<Line> = (1..).zip(body.lines().map(words)).filter(is_played).collect();
    let first_move = lines.iter().position(|(_, words)| has_moves(words)).unwrap_or(lines.len());
    let (heading, lines) = lines.split_at(first_move);
    if lines.is_empty() {
        match heading.first().filter(|(_, words)| tags.is_empty() || words[0] != "resigned") {
            Some((number, words)) => {
                bail!("line {number}: '{}' is not a move, and no moves follow", excerpt(&words[0]))
            }
            None => ensure!(!tags.is_empty(), "it holds no game"),
        }
    }

    let names_rules = tags.iter().any(|tag| tag.0.ends_with("rules"));
    let reading = |title: String, lines: &[Line]| {
        let (game, fault) =
            if names_rules { replay(&fresh, lines) } else { replay_leniently(&fresh, lines) };
        Reading { title, game, fault }
    };
    let is_closed =
        |(_, words): &&Line| words.iter().any(|word| CLOSING_WORDS.contains(&word.as_str()));
    let rows = lines.iter().filter(is_closed).filter(|(_, words)| has_moves(words)).count();
    if rows < 2 {
        let title = heading.first().and_then(|&(number, _)| body.lines().nth(number - 1));
        let title = players(&tags).or(title.map(|line| line.trim().into()));
        return Ok(vec![reading(title.unwrap_or_default(), lines)]);
    }
    ensure!(lines.len() <= MAX_GAMES, "it holds more than {MAX_GAMES} games");
    let row = |line: &Line| {
        let result = line.1.last().filter(|word| CLOSING_WORDS.contains(&word.as_str()));
        let title =
            format!("line {}{}", line.0, result.map_or(String::new(), |word| format!(": {word}")));
        reading(title, std::slice::from_ref(line))
    };
    Ok(lines.iter().map(row).collect())
}

fn players(tags: &[Tag<'_>]) -> Option<String> {
    let tag = |name: &str| tags.iter().find(|tag| tag.0 == name).map(|tag| tag.1);
    let event = tag("event").map_or(String::new(), |event| format!(", {event}"));
    Some(format!("{} attacks {}{event}", tag("attackers")?, tag("defenders")?))
}

fn replay(fresh: &Game, lines: &[Line]) -> (Game, Option<Error>) {
    let (mut game, mut is_closed) = (fresh.clone(), false);
    let mut words =
        lines.iter().flat_map(|(line, words)| words.iter().map(move |word| (line, word)));
    let result = words.try_for_each(|(line, word)| {
        let ply = game.moves().len() + 1;
        match read_move(word) {
            Some(_) if is_closed => Err(anyhow!("a move follows the end of the game")),
            Some(mv) => {
                mv.and_then(|mv| game.play(mv).with_context(|| format!("illegal move {mv}")))
            }
            None if is_number(word) => Ok(()),
            None if CLOSING_WORDS.contains(&word.as_str()) => {
                is_closed = true;
                Ok(())
            }
            None => Err(anyhow!("'{}' is not a move", excerpt(word))),
        }
        .with_context(|| format!("line {line}, ply {ply}"))
    });
    (game, result.err())
}

/// Sites differ on repetition, and a bare list does not say where it was played. If it goes on
/// past a repetition, it is read under the like rules that ignore them.
fn replay_leniently(fresh: &Game, lines: &[Line]) -> (Game, Option<Error>) {
    let (game, fault) = replay(fresh, lines);
    let is_cut =
        fault.is_some() && game.outcome().is_some_and(|end| end.reason == Reason::Repetition);
    let lenient = || {
        let rules = opentafl::ignoring_repetition(fresh.rules()).ok()?;
        Some(replay(&Game::from_setup(rules, fresh.start().clone()).ok()?, lines))
    };
    let longer =
        is_cut.then(lenient).flatten().filter(|(more, _)| more.moves().len() > game.moves().len());
    longer.unwrap_or((game, fault))
}

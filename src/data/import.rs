//! Turns people's game files into training records.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::{End, GameRecord, Ply, PlyKind};
use crate::notation::opentafl::label;
use crate::notation::{parse_move, text};
use crate::records::{self, Reading};
use crate::rules::{Game, GameResult, Rules, Side};

#[derive(Debug, Default)]
pub struct Imported {
    pub games: Vec<GameRecord>,
    /// For each row that was left out, where it is and why.
    pub skipped: Vec<String>,
}

/// Reads a table (`.csv` or `.tsv`) with a game in each row, or any other game file as one game.
pub fn read(path: &Path, rules: &Arc<Rules>) -> Result<Imported> {
    let text = text::read(path)?.to_lowercase();
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    let imported = if ending == "csv" || ending == "tsv" {
        table(&text, rules)
    } else {
        single(path, &text, rules).map(|game| Imported { games: vec![game], skipped: Vec::new() })
    };
    imported.with_context(|| path.display().to_string())
}

fn single(path: &Path, lower_case: &str, rules: &Arc<Rules>) -> Result<GameRecord> {
    let game = records::parse(&text::read(path)?, rules)?;
    let game = transplant(&game, rules)?;
    let tag = lower_case.split_once("[result:").and_then(|(_, rest)| rest.split_once(']'));
    let end = match tag.map(|(value, _)| value.trim()) {
        Some("1") => End::Recorded(GameResult::Win(Side::Attackers)),
        Some("-1") => End::Recorded(GameResult::Win(Side::Defenders)),
        Some("0") => End::Recorded(GameResult::Draw),
        Some(_) => End::Unknown,
        None => {
            let last = lower_case.lines().rfind(|line| !line.trim().is_empty());
            let last = last.and_then(|line| line.split(['#', '[']).next());
            recorded_end(&words(last.unwrap_or_default()))?
        }
    };
    Ok(record(&game, end))
}

/// The same moves under a like set of rules, up to where those end the game.
fn transplant(game: &Game, rules: &Arc<Rules>) -> Result<Game> {
    let (theirs, ours) = (label(game.rules()), label(rules));
    ensure!(game.rules().resembles(rules), "its game is of {theirs}, not {ours}");
    let mut same = Game::from_setup(rules.clone(), game.start().clone())?;
    for (&mv, ply) in game.moves().iter().zip(1..) {
        if same.outcome().is_some() {
            break;
        }
        same.play(mv).with_context(|| format!("ply {ply} is not legal under {ours}"))?;
    }
    Ok(same)
}

fn table(text: &str, rules: &Arc<Rules>) -> Result<Imported> {
    let mut imported = Imported::default();
    for (line, number) in text.lines().zip(1..) {
        let words = words(line);
        let is_heading = imported.games.is_empty() && !words.iter().any(|word| is_move(word));
        if words.is_empty() || is_heading || line.trim_start().starts_with('#') {
            continue;
        }
        match row(&words, rules) {
            Ok(game) => imported.games.push(game),
            Err(error) => {
                let cause = format!("{error:#}");
                let cause = cause.trim_start_matches("line 1, ").trim_start_matches("line 1: ");
                imported.skipped.push(format!("row {number}: {cause}"));
            }
        }
    }
    match imported.skipped.first() {
        _ if !imported.games.is_empty() => Ok(imported),
        Some(fault) => bail!("no row holds a game of {}; {fault}", rules.name),
        None => bail!("it holds no games"),
    }
}

/// Sites differ on repetition, so a row may go on after our rules end its game. It is cut there.
fn row(words: &[&str], rules: &Arc<Rules>) -> Result<GameRecord> {
    let first = words.iter().position(|word| is_move(word)).unwrap_or(0);
    let Reading { game, fault, .. } = records::read(&words[first..].join(" "), rules)?;
    let game = transplant(&game, rules)?;
    if let Some(fault) = fault.filter(|_| game.outcome().is_none()) {
        return Err(fault);
    }
    Ok(record(&game, recorded_end(words)?))
}

fn words(line: &str) -> Vec<&str> {
    let is_gap = |c: char| c.is_whitespace() || ",;|\"'".contains(c);
    line.split(is_gap).filter(|word| !word.is_empty()).collect()
}

fn is_move(word: &str) -> bool {
    parse_move(word.split('x').next().unwrap_or_default()).is_ok()
}

/// The result that some words name. A loss on time says little about the position, so it is none.
fn recorded_end(words: &[&str]) -> Result<End> {
    let mut named = words.iter().filter_map(|&word| match word {
        "black" | "attackers" => Some(End::Recorded(GameResult::Win(Side::Attackers))),
        "white" | "defenders" => Some(End::Recorded(GameResult::Win(Side::Defenders))),
        "draw" => Some(End::Recorded(GameResult::Draw)),
        _ => None,
    });
    let end = named.next().unwrap_or(End::Unknown);
    ensure!(named.all(|other| other == end), "it names two results");
    // "White resigns" names the loser, and "resign, White" the winner.
    let is_unclear = words.windows(2).any(|pair| {
        ["black", "white", "attackers", "defenders"].contains(&pair[0])
            && pair[1].starts_with("resign")
    });
    Ok(if is_unclear || words.contains(&"timeout") { End::Unknown } else { end })
}

/// A result on the board outranks the recorded one.
fn record(game: &Game, recorded: End) -> GameRecord {
    GameRecord {
        start: game.start().clone(),
        plies: game.moves().iter().map(|&mv| Ply::unsearched(mv, PlyKind::Imitated)).collect(),
        end: if game.outcome().is_some() { End::Finished } else { recorded },
    }
}

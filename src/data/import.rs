//! Turns people's game files into training records.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::{End, GameRecord, Ply, PlyKind};
use crate::notation::opentafl::label;
use crate::notation::text;
use crate::records::{self, Reading, Source};
use crate::rules::{Game, GameResult, Rules};

#[derive(Debug, Default)]
pub struct Imported {
    pub games: Vec<GameRecord>,
    /// For each game that was left out, where it is and why.
    pub skipped: Vec<String>,
    /// Of the games that were won on the board, those whose record names the winner, and the loser.
    confirmed: usize,
    contradicted: usize,
}

/// Reads the games of a file. A `.csv` or `.tsv` has one in each row.
pub fn read(path: &Path, rules: &Arc<Rules>) -> Result<Imported> {
    let text = text::read(path)?;
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    let split =
        if ending == "csv" || ending == "tsv" { records::split_table } else { records::split };
    let import = || {
        let mut imported = Imported::default();
        for source in split(&text)? {
            if let Err(error) = imported.add(&source, rules) {
                let (cause, line) = (format!("{error:#}"), source.line);
                let has_place = cause.starts_with("line ");
                imported.skipped.push(if has_place {
                    cause
                } else {
                    format!("line {line}: {cause}")
                });
            }
        }
        if imported.games.is_empty() {
            bail!("it holds no game of {}; {}", rules.name, imported.skipped[0]);
        }
        ensure!(
            imported.contradicted <= imported.confirmed.max(1),
            "most results name the side that lost on the board; 1-0 is a win for the attackers"
        );
        Ok(imported)
    };
    import().with_context(|| path.display().to_string())
}

impl Imported {
    /// Sites differ on repetition, so a game may go on after our rules end it. It is cut there.
    fn add(&mut self, source: &Source<'_>, rules: &Arc<Rules>) -> Result<()> {
        let Reading { record, fault } = source.read(rules)?;
        let game = transplant(&record.game(), rules)?;
        if let Some(fault) = fault.filter(|_| game.outcome().is_none()) {
            return Err(fault);
        }
        let is_uncut = game.moves().len() == record.tree().main_moves().count();
        let winner = game.outcome().and_then(|outcome| outcome.winner).filter(|_| is_uncut);
        if let (Some(winner), Some(GameResult::Win(named))) = (winner, record.result()) {
            *if winner == named { &mut self.confirmed } else { &mut self.contradicted } += 1;
        }
        // A loss on time says little about the position.
        let recorded = record.result().filter(|_| !record.has_ended_on_time());
        self.games.push(GameRecord {
            start: game.start().clone(),
            plies: game.moves().iter().map(|&mv| Ply::unsearched(mv, PlyKind::Imitated)).collect(),
            end: match game.outcome() {
                Some(_) => End::Finished,
                None => recorded.map_or(End::Unknown, End::Recorded),
            },
        });
        Ok(())
    }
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

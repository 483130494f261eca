//! The reviews of many games: a file that keeps them as they are made, and each player's accuracy.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Display, Formatter};
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Effort, Review, Verdict, accuracy, percent};
use crate::notation::text;
use crate::records::{self, Mark, Record};
use crate::rules::Side;

const VERSION: u32 = 1;
/// Every line begins so, which tells one that was cut short from another file's.
const START: &str = "{\"hnefi-reviews\":";

/// A line of the file.
#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(rename = "hnefi-reviews")]
    version: u32,
    /// Of the game, the network and the effort.
    fingerprint: String,
    file: String,
    game: usize,
    attackers: String,
    defenders: String,
    review: Review,
}

#[derive(Default)]
pub struct Survey {
    file: Option<File>,
    /// By their file's name, their number and their fingerprint.
    earlier: HashMap<(String, usize, String), Entry>,
    entries: Vec<Entry>,
}

#[derive(Serialize)]
struct Player<'a> {
    name: &'a str,
    games: usize,
    moves: usize,
    accuracy: f32,
    inaccuracies: usize,
    mistakes: usize,
    blunders: usize,
    missed_wins: usize,
}

impl Survey {
    /// One that adds to a file, and takes from it the reviews that it has already.
    pub fn kept_in(path: &Path) -> Result<Survey> {
        let open = || {
            let mut file =
                text::claim(path, File::options().read(true).append(true).create(true), "review")?;
            let (mut bytes, mut earlier) = (Vec::new(), HashMap::new());
            file.read_to_end(&mut bytes)?;
            let is_utf16 = bytes.iter().take(4).any(|&byte| byte == 0);
            ensure!(!is_utf16, "it has been saved as UTF-16; save it as UTF-8 to add to it");
            let text = text::decode(&bytes);
            for (line, number) in text.lines().map(str::trim).zip(1..) {
                let is_ours = line.starts_with(START) || START.starts_with(line);
                ensure!(is_ours, "line {number} is not a review's; choose another name");
                let is_known = !line.starts_with(START)
                    || line.len() <= START.len() + 1
                    || line[START.len()..].starts_with(&format!("{VERSION},"));
                ensure!(
                    is_known,
                    "line {number} has another version, and this release reads {VERSION}"
                );
                // A line that was cut short stays, and its game is reviewed again.
                if let Ok(entry) = serde_json::from_str::<Entry>(line) {
                    earlier
                        .insert((entry.file.clone(), entry.game, entry.fingerprint.clone()), entry);
                }
            }
            if !text.is_empty() && !text.ends_with('\n') {
                writeln!(file)?;
            }
            Ok(Survey { file: Some(file), earlier, entries: Vec::new() })
        };
        open().with_context(|| path.display().to_string())
    }

    /// Adds a file's game, which `review` is asked for unless it has been judged before in the same way.
    pub fn add(
        &mut self,
        (file, game): (&str, usize),
        record: &Record,
        method: (&str, Effort),
        review: impl FnOnce() -> Result<Review>,
    ) -> Result<()> {
        let (network, Effort { nodes, time, finds_puzzles }) = method;
        let seconds = time.map(|time| time.as_secs_f64());
        let about = serde_json::json!([
            records::write_list(record),
            network,
            nodes,
            seconds,
            finds_puzzles
        ]);
        let key = (file.to_owned(), game, text::fingerprint(about.to_string().as_bytes()));
        let [attackers, defenders] = Side::BOTH.0.map(|side| {
            let tag = record.tags().find(|tag| tag.0 == side.to_string());
            tag.map_or(side.to_string(), |tag| tag.1.into())
        });
        let entry = match self.earlier.remove(&key) {
            Some(entry) => Entry { attackers, defenders, ..entry },
            None => {
                let (file, game, fingerprint) = key;
                let entry = Entry {
                    version: VERSION,
                    fingerprint,
                    file,
                    game,
                    attackers,
                    defenders,
                    review: review()?,
                };
                if let Some(file) = &mut self.file {
                    let line = serde_json::to_string(&entry)? + "\n";
                    file.write_all(line.as_bytes()).context("cannot keep the review")?;
                }
                entry
            }
        };
        self.entries.push(entry);
        Ok(())
    }

    /// The most accurate first.
    fn players(&self) -> Vec<Player<'_>> {
        let mut all: BTreeMap<&str, (usize, Vec<&Verdict>)> = BTreeMap::new();
        for entry in &self.entries {
            for (side, name) in Side::BOTH.0.into_iter().zip([&entry.attackers, &entry.defenders]) {
                let (games, moves) = all.entry(name).or_default();
                *games += 1;
                moves.extend(entry.review.moves.iter().filter(|it| it.side == side));
            }
        }
        let players = all.into_iter().filter_map(|(name, (games, moves))| {
            let marked = |mark| moves.iter().filter(|it| it.mark == Some(mark)).count();
            Some(Player {
                name,
                games,
                moves: moves.len(),
                accuracy: accuracy(moves.iter().copied())?,
                inaccuracies: marked(Mark::Inaccuracy),
                mistakes: marked(Mark::Mistake),
                blunders: marked(Mark::Blunder),
                missed_wins: moves.iter().filter(|it| it.missed_win.is_some()).count(),
            })
        });
        let mut players: Vec<_> = players.collect();
        players.sort_by(|a, b| b.accuracy.total_cmp(&a.accuracy));
        players
    }

    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!({ "version": VERSION, "players": self.players(), "games": self.entries })
    }
}

impl Display for Survey {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "accuracy  games  moves   ?!    ?   ??  missed wins  player")?;
        for player in self.players() {
            let Player { games, moves, inaccuracies, mistakes, blunders, missed_wins, .. } = player;
            let (accuracy, name) = (percent(player.accuracy), text::printable(player.name));
            write!(
                f,
                "{accuracy:7}%  {games:5}  {moves:5} {inaccuracies:4} {mistakes:4} {blunders:4}"
            )?;
            writeln!(f, "  {missed_wins:11}  {name}")?;
        }
        for Entry { file, game, review, .. } in &self.entries {
            for puzzle in review.puzzles.iter().flatten() {
                writeln!(f, "{}, game {game}, {puzzle}", text::printable(file))?;
            }
        }
        Ok(())
    }
}

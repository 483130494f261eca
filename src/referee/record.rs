//! The lines of a record file: a header, then one line a game.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Settings;
use super::openings::Opening;
use crate::notation::parse_move;
use crate::records::Record;
use crate::rules::{Game, GameResult, Reason, Rules, Side};

pub const FORMAT: &str = "hnefi-match";
pub const VERSION: u64 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub format: String,
    pub version: u64,
    pub settings: Settings,
    /// In the order of the settings' engines.
    pub engines: Vec<Identity>,
}

/// What an engine turned out to be once it had started.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// Its own name and version.
    pub id: String,
    pub device: Option<String>,
    /// A fingerprint of each `.onnx` file in its command or options.
    pub networks: Vec<String>,
}

impl Identity {
    /// `None` if the device is unknown.
    pub fn is_on_cpu(&self) -> Option<bool> {
        let device = self.device.as_ref()?.to_lowercase();
        Some(device.starts_with("cpu") || device.starts_with("builtin"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Resignation,
    Unfinished,
    Crash,
    Stall,
    IllegalMove,
    /// The engine rejected a legal move, or had none to offer in a game that goes on.
    Refusal,
    TimeLoss,
    #[serde(untagged)]
    Board(Reason),
}

impl Ending {
    pub fn is_forfeit(self) -> bool {
        !matches!(self, Ending::Resignation | Ending::Unfinished | Ending::Board(_))
    }
}

impl fmt::Display for Ending {
    /// The name that it has in JSON.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(serde_json::json!(self).as_str().ok_or(fmt::Error)?)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MoveRecord {
    #[serde(rename = "move")]
    pub mv: String,
    /// By the referee's watch.
    pub seconds: f64,
    pub nodes: Option<u64>,
    /// From -1 to 1, for the side that moved.
    pub value: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GameRecord {
    /// Counted from 1 in each pairing.
    pub pair: usize,
    pub attackers: String,
    pub defenders: String,
    /// Counted from 1; higher only after void games.
    pub attempt: u32,
    pub winner: Option<Side>,
    pub ending: Ending,
    /// What led to a forfeit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// Why the speed rule leaves this game out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub void: Option<String>,
    /// Where an engine judged the last position otherwise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disagreements: Vec<String>,
    pub opening: Opening,
    /// The engines' moves, after the opening.
    pub moves: Vec<MoveRecord>,
}

impl fmt::Display for GameRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let GameRecord { pair, attackers, defenders, ending, .. } = self;
        write!(f, "pair {pair}, {attackers} attacks {defenders}: ")?;
        match self.result() {
            Some(GameResult::Win(side)) => write!(f, "{} wins by {ending}", self.name(side)),
            Some(GameResult::Draw) => write!(f, "drawn by {ending}"),
            None => write!(f, "unfinished"),
        }
    }
}

impl GameRecord {
    pub fn name(&self, side: Side) -> &str {
        if side == Side::Attackers { &self.attackers } else { &self.defenders }
    }

    /// `None` if the game is unfinished.
    pub fn result(&self) -> Option<GameResult> {
        (self.ending != Ending::Unfinished).then_some(GameResult::from_winner(self.winner))
    }

    /// 0 for a loss, 1 for a draw or an unfinished game, and 2 for a win.
    pub fn half_points(&self, side: Side) -> usize {
        self.winner.map_or(1, |winner| 2 * usize::from(winner == side))
    }

    /// The moves of one side, given the side that moved first after the opening.
    pub fn moves_of(&self, side: Side, first: Side) -> impl Iterator<Item = &MoveRecord> {
        self.moves.iter().skip(usize::from(side != first)).step_by(2)
    }

    /// The game as a game file holds it.
    pub fn to_record(&self, rules: &Arc<Rules>) -> Result<Record> {
        let mut record = Record::of(&self.replay(rules)?);
        record.add_tag("round", &self.pair.to_string())?;
        Side::BOTH
            .0
            .into_iter()
            .try_for_each(|side| record.add_tag(&side.to_string(), self.name(side)))?;
        record.set_result(self.result(), &self.ending.to_string());
        Ok(record)
    }

    /// Plays the game again, and checks that it ends as recorded.
    pub fn replay(&self, rules: &Arc<Rules>) -> Result<Game> {
        let mut game = self.opening.game(rules).context("the opening")?;
        for (record, number) in self.moves.iter().zip(1..) {
            let played = parse_move(&record.mv).and_then(|mv| game.play(mv));
            played.with_context(|| format!("move {number} after the opening"))?;
        }
        let agrees = match (game.outcome(), self.ending) {
            (Some(outcome), Ending::Board(reason)) => {
                (outcome.winner, outcome.reason) == (self.winner, reason)
            }
            (Some(_), _) | (None, Ending::Board(_)) => false,
            (None, ending) => self.winner.is_none() == (ending == Ending::Unfinished),
        };
        ensure!(agrees, "the moves do not lead to the recorded winner and ending");
        Ok(game)
    }
}

//! The games in a file of any kind: one game, a table of games, or a match's record.

use std::sync::Arc;

use anyhow::Result;

use crate::notation::text;
use crate::records::{self, Reading};
use crate::referee;
use crate::rules::Rules;

/// Never empty. `rules` serve where the file names none.
pub fn read_games(bytes: &[u8], rules: &Arc<Rules>) -> Result<Vec<Reading>> {
    let text = text::decode(bytes);
    if !text.trim_start().starts_with('{') {
        return records::read_all(&text, rules);
    }
    let games = referee::recorded_games(bytes)?;
    anyhow::ensure!(!games.is_empty(), "the match has no games yet");
    Ok(games.into_iter().map(|(title, game)| Reading { title, game, fault: None }).collect())
}

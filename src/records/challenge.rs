//! Reads the log of a game on the Tablut Challenge's server.
//!
//! Each entry is a dated line that ends with a Java method's name, and then `LEVEL: text`. Dates and
//! levels are in the server's language, so neither is read.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::draft::Draft;
use super::words::Written;
use super::{NodeId, result};
use crate::notation::{parse_move, parse_square};
use crate::rules::{GameResult, Rules, Side, Square};

/// The class that writes every entry.
pub(super) const WRITER: &str = "tablut.domain.GameAshtonTablut";
/// The last line of a board whose game is over.
const ENDINGS: [(&str, GameResult); 3] = [
    ("WW", GameResult::Win(Side::Defenders)),
    ("BW", GameResult::Win(Side::Attackers)),
    ("D", GameResult::Draw),
];

/// A move that a player has sent. It stands only once the server shows the board after it.
struct Offer<'a> {
    text: &'a str,
    line: usize,
    captures: Vec<Square>,
}

#[derive(Default)]
struct Log<'a> {
    draft: Draft,
    method: &'a str,
    offer: Option<Offer<'a>>,
    last: NodeId,
}

pub(super) fn read(text: &str, first_line: usize) -> Result<Draft> {
    let mut log = Log::default();
    log.draft.rules.extend(Rules::named("ashton").map(Arc::new));
    log.draft.tags.add("site", "Tablut Challenge")?;
    let mut lines = text.lines().zip(first_line..);
    let read =
        lines.try_for_each(|(text, n)| log.take(text, n).with_context(|| format!("line {n}")));
    Ok(Draft { fault: read.err(), ..log.draft })
}

impl<'a> Log<'a> {
    fn take(&mut self, text: &'a str, line: usize) -> Result<()> {
        let message = text.split_once(": ").map_or(text, |(_, message)| message).trim();
        if let Some((_, method)) = text.split_once(WRITER) {
            self.method = method.trim();
        } else if let Some(players) = message.strip_prefix("Players:") {
            let (white, black) = players.split_once("\tvs").unwrap_or_default();
            self.draft.tags.set("attackers", black.trim());
            self.draft.tags.set("defenders", white.trim());
        } else if let Some(text) = message.strip_prefix("Turn:") {
            self.offer = Some(Offer { text, line, captures: Vec::new() });
        } else if let Some((_, square)) = message.split_once("rimossa in:") {
            let offer = self.offer.as_mut().context("a capture follows no move")?;
            offer.captures.push(parse_square(square.trim())?);
        } else if message.starts_with("Stato:") && self.method == "checkMove" {
            let offer = self.offer.take().context("a board follows no move")?;
            let squares = offer.text.split_once(" from ").map_or(offer.text, |(_, rest)| rest);
            let mv = parse_move(&squares.replace(" to ", " "))?;
            let written = Written { mv, captures: offer.captures, mark: None };
            self.last = self.draft.add(self.last, written, offer.line, None)?;
        } else if let Some(&(_, result)) = ENDINGS.iter().find(|ending| ending.0 == message) {
            self.draft.tags.set("result", result::to_tag(Some(result)));
        }
        Ok(())
    }
}

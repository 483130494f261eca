//! Reads hnefatafl.org's games: the RON of its archive, and the JSON that its server sends.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::draft::Draft;
use super::list::Reader;
use super::pieces::{Kind, Piece, pieces};
use super::words::{Word, Written, words};
use super::{ROOT, result};
use crate::notation::site::{self, SIZES};
use crate::notation::{fen, straight};
use crate::rules::{GameResult, Rules, Side, Square};

fn draft(size: usize, attackers: &str, defenders: &str) -> Result<Draft> {
    let mut draft = Draft { rules: vec![Arc::new(site::rules(size)?)], ..Draft::default() };
    for (name, value) in [("site", site::NAME), ("attackers", attackers), ("defenders", defenders)]
    {
        draft.tags.add(name, value)?;
    }
    Ok(draft)
}

/// The rules that the site's PGN may have been played under, the likeliest first. Only the spelling
/// of its squares gives the size, and an editor may have changed their case.
pub(super) fn rules_of_pgn(text: &str, in_force: &Arc<Rules>) -> Vec<Arc<Rules>> {
    let phrases = pieces(text, 1).flatten().filter(|piece| piece.kind == Kind::Phrase);
    let mut words = phrases.flat_map(|piece| words(piece.text));
    let first = words.find(|(word, _)| matches!(word, Word::Move(_)));
    let size = first.map_or(in_force.size(), |(_, text)| site::size_spelled(text));
    let mut all: Vec<_> = SIZES.into_iter().flat_map(site::rules).map(Arc::new).collect();
    all.sort_by_key(|rules| rules.size() != size);
    if in_force.size() == 11 && in_force.resembles(&all[0]) {
        all.insert(0, in_force.clone());
    }
    all
}

#[derive(Deserialize)]
struct Sent {
    attackers: String,
    defenders: String,
    dim: usize,
    start: Option<String>,
    moves: String,
}

pub(super) fn read_json(text: &str, line: usize) -> Result<Draft> {
    let game: Sent = serde_json::from_str(text)
        .with_context(|| format!("the JSON from line {line} is not a game of {}", site::NAME))?;
    let mut draft = draft(game.dim, &game.attackers, &game.defenders)?;
    let first = draft.rules[0].start.turn;
    let start = game.start.map(|rows| fen::parse_any(&rows, first));
    draft.start = start.transpose().context("its start")?;
    let mut reader = Reader::new(draft);
    let line = line + text.split("\"moves\"").next().unwrap_or_default().matches('\n').count();
    let read = reader.piece(Piece { kind: Kind::Phrase, text: &game.moves, at: 0, line });
    Ok(reader.finish(read))
}

#[derive(Deserialize)]
struct ArchivedGame {
    attacker: String,
    defender: String,
    plays: Plays,
    status: Status,
    board_size: Size,
}

#[derive(Deserialize)]
enum Plays {
    PlayRecords(Vec<Option<Turn>>),
    PlayRecordsTimed(Vec<Timed>),
}

#[derive(Deserialize)]
struct Timed {
    play: Option<Turn>,
}

#[derive(Deserialize)]
enum Turn {
    Play(Play),
    AttackerResigns,
    DefenderResigns,
}

#[derive(Deserialize)]
struct Play {
    from: Vertex,
    to: Vertex,
}

/// `y` counts from the top.
#[derive(Deserialize)]
struct Vertex {
    x: usize,
    y: usize,
}

#[derive(Deserialize)]
enum Status {
    AttackerWins,
    DefenderWins,
    Draw,
    Ongoing,
}

#[derive(Clone, Copy, Deserialize)]
enum Size {
    _7 = 7,
    _11 = 11,
    _13 = 13,
}

pub(super) fn read_ron(text: &str, line: usize) -> Result<Draft> {
    let game: ArchivedGame = ron::from_str(text)
        .with_context(|| format!("the RON from line {line} is not a game of {}", site::NAME))?;
    let size = game.board_size as usize;
    let mut draft = draft(size, &game.attacker, &game.defender)?;
    let result = match game.status {
        Status::AttackerWins => Some(GameResult::Win(Side::Attackers)),
        Status::DefenderWins => Some(GameResult::Win(Side::Defenders)),
        Status::Draw => Some(GameResult::Draw),
        Status::Ongoing => None,
    };
    draft.tags.set("result", result::to_tag(result));
    let turns = match game.plays {
        Plays::PlayRecords(turns) => turns,
        Plays::PlayRecordsTimed(turns) => turns.into_iter().map(|timed| timed.play).collect(),
    };
    let square = |Vertex { x, y }| {
        ensure!(x < size && y < size, "x {x}, y {y} is not on the board");
        Ok(Square::new(x, size - 1 - y))
    };
    let mut last = ROOT;
    let read = turns.into_iter().flatten().zip(1..).try_for_each(|(turn, ply): (_, usize)| {
        let step = || {
            ensure!(draft.tags.get("termination").is_none(), "a move follows the end of the game");
            match turn {
                Turn::AttackerResigns => draft.tags.set("termination", "the attackers resigned"),
                Turn::DefenderResigns => draft.tags.set("termination", "the defenders resigned"),
                Turn::Play(Play { from, to }) => {
                    let mv = straight(square(from)?, square(to)?)?;
                    let written = Written { mv, captures: Vec::new(), mark: None };
                    last = draft.add(last, written, line, None)?;
                }
            }
            Ok(())
        };
        step().with_context(|| format!("line {line}, ply {ply}"))
    });
    draft.fault = read.err();
    Ok(draft)
}

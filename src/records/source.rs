//! Tells a text's format, and cuts it into its games without reading them.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::de::IgnoredAny;

use super::pieces::{Kind, Piece, pieces};
use super::result::Ending;
use super::tags::{self, Tag, Tags};
use super::words::{Word, is_all_moves, leading_turn, might_be_move, words};
use super::{Reading, challenge, list, site, table};
use crate::notation::site::NAME;
use crate::rules::{Game, Rules, Side};

const MAX_GAMES: usize = 100_000;

#[derive(Clone)]
enum Format {
    List,
    /// With the tags above its table.
    Row(Rc<Tags>),
    Json,
    Ron,
    Log,
}

/// The text of one game.
pub struct Source<'a> {
    text: &'a str,
    /// The line that it begins on.
    pub line: usize,
    format: Format,
}

impl Source<'_> {
    /// `in_force` serve if the game names no rules, and its format implies none.
    pub fn read(&self, in_force: &Arc<Rules>) -> Result<Reading> {
        let Source { text, line, .. } = *self;
        let mut draft = match &self.format {
            Format::List => list::read(text, line)?,
            Format::Row(tags) => table::read(text, line, tags)?,
            Format::Json => site::read_json(text, line)?,
            Format::Ron => site::read_ron(text, line)?,
            Format::Log => challenge::read(text, line)?,
        };
        let is_sites = draft.tags.get("site").is_some_and(|site| site.eq_ignore_ascii_case(NAME));
        if is_sites && draft.rules.is_empty() {
            draft.rules = site::rules_of_pgn(text, in_force);
        }
        draft.check(in_force)
    }

    /// Whether an `.otg` of the game would hold all that this does. Other formats have clocks,
    /// ratings or messages that are not read.
    pub fn fits_otg(&self) -> bool {
        matches!(self.format, Format::List)
    }
}

/// The main line of a text's one game, which must be whole.
pub fn parse(text: &str, in_force: &Arc<Rules>) -> Result<Game> {
    Ok(only_game(text)?.read(in_force)?.whole()?.game())
}

pub fn only_game(text: &str) -> Result<Source<'_>> {
    let mut games = split(text)?;
    ensure!(games.len() == 1, "it holds {} games, not one", games.len());
    Ok(games.remove(0))
}

/// The games of a text in any format. There is at least one.
pub fn split(text: &str) -> Result<Vec<Source<'_>>> {
    let start: String = text.chars().filter(|c| !c.is_whitespace()).take(16).collect();
    let lines =
        || text.split_inclusive('\n').scan(0, |at, line| Some((replace_add(at, line), line)));
    let starts = |is_first: &dyn Fn(&str) -> bool| -> Vec<usize> {
        lines().filter(|(_, line)| is_first(line)).map(|(at, _)| at).take(MAX_GAMES + 1).collect()
    };
    if start.starts_with("{\"") {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        let mut ends = vec![0];
        while ends.len() <= MAX_GAMES + 1
            && values.next().transpose().context("its JSON")?.is_some()
        {
            ends.push(text.len() - text[values.byte_offset()..].trim_start().len());
        }
        cut(text, &ends[..ends.len() - 1], &Format::Json)
    } else if start.starts_with("(id:") {
        cut(text, &starts(&|line| line.starts_with('(')), &Format::Ron)
    } else if text.trim_start().lines().next().is_some_and(|line| line.contains(challenge::WRITER))
    {
        // A log's second line names the players, and nothing in its first matters.
        cut(text, &starts(&|line| line.contains(": Players:")), &Format::Log)
    } else {
        ensure!(!start.starts_with("[{"), "it is a JSON list, which is no format of games");
        if is_table(text) {
            split_table(text)
        } else {
            cut(text, &list_starts(text), &Format::List)
        }
    }
}

/// Moves `at` past a line, and gives where it was.
fn replace_add(at: &mut usize, line: &str) -> usize {
    std::mem::replace(at, *at + line.len())
}

/// A source from each of `starts` to the next. The first also has all that comes before it.
fn cut<'a>(text: &'a str, starts: &[usize], format: &Format) -> Result<Vec<Source<'a>>> {
    ensure!(starts.len() <= MAX_GAMES, "it holds more than {MAX_GAMES} games");
    let (mut start, mut line) = (0, 1);
    let source = |end: usize| {
        let text = &text[std::mem::replace(&mut start, end)..end];
        let next = line + text.matches('\n').count();
        Source { text, line: std::mem::replace(&mut line, next), format: format.clone() }
    };
    Ok(starts.iter().copied().skip(1).chain([text.len()]).map(source).collect())
}

/// Where each game begins: at the tags or the title before a new turn 1, or at tags that only begin one.
fn list_starts(text: &str) -> Vec<usize> {
    let (mut starts, mut moves, mut depth) = (vec![0], 0, 0);
    let mut heading: Option<usize> = None;
    for Piece { kind, text, at, .. } in pieces(text, 1).flatten() {
        let tag = Some(text).filter(|text| kind == Kind::Bracket && !text.contains('|'));
        let (tag, is_phrase) = (tag.and_then(Tag::parse), kind == Kind::Phrase);
        let turn = is_phrase.then_some(text).and_then(leading_turn);
        let is_new = match &tag {
            Some(tag) => moves > 0 && (tag.is_pgn || tag.name == "hnefi-format"),
            None => turn == Some(1) && depth == 0 && moves > usize::from(heading.is_none()),
        };
        if is_new {
            starts.push(heading.take().unwrap_or(at));
            (moves, depth) = (0, 0);
        }
        if starts.len() > MAX_GAMES {
            break;
        }
        if is_phrase && (turn.is_some() || moves > 0 && might_be_move(text) || is_all_moves(text)) {
            heading = None;
            for (word, _) in words(text) {
                moves += usize::from(matches!(word, Word::Move(_)));
                depth +=
                    i32::from(matches!(word, Word::Open)) - i32::from(matches!(word, Word::Close));
            }
        } else if moves > 0 && heading.is_none() {
            let is_title = is_phrase && Ending::parse(text, Side::Attackers).is_none();
            heading = (tag.is_some() || is_title).then_some(at);
        }
    }
    starts
}

/// Whether most lines of moves end with a result, and have no tags between them.
fn is_table(text: &str) -> bool {
    let (mut lines, mut rows) = (0, 0);
    for Piece { kind, text, .. } in pieces(text, 1).flatten() {
        if kind == Kind::Bracket && lines > 0 && Tag::parse(text).is_some() {
            return false;
        }
        if kind == Kind::Phrase && might_be_move(text) {
            (lines, rows) = (lines + 1, rows + usize::from(table::is_row(text)));
        }
    }
    rows > 1 && 2 * rows > lines
}

/// The games of a text that has one on each line, below any headings and tags.
pub fn split_table(text: &str) -> Result<Vec<Source<'_>>> {
    let (mut tags, mut rows) = (Tags::default(), Vec::<(usize, usize)>::new());
    for piece in pieces(text, 1) {
        let Piece { kind, text, at, line } = piece?;
        match (kind, rows.last()) {
            (Kind::Phrase, None) if !might_be_move(text) => {}
            (Kind::Phrase, last) if last.is_none_or(|row| row.1 < line) => rows.push((at, line)),
            (Kind::Bracket, None) => {
                let tag = Tag::parse(text).filter(|tag| tags::is_defining(&tag.name));
                tag.into_iter().try_for_each(|tag| tags.add(&tag.name, &tag.value))?;
            }
            _ => {}
        }
        ensure!(rows.len() <= MAX_GAMES, "it holds more than {MAX_GAMES} games");
    }
    ensure!(!rows.is_empty(), "it holds no games");
    let format = Format::Row(Rc::new(tags));
    let source = |(at, line): (usize, usize)| {
        let text = text[at..].lines().next().unwrap_or_default();
        Source { text, line, format: format.clone() }
    };
    Ok(rows.into_iter().map(source).collect())
}

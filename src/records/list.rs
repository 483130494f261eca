//! Reads moves that are written out as text: an `.otg` file, PGN, or a list that someone typed.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use super::draft::Draft;
use super::notes::unescape;
use super::pieces::{Kind, Piece, pieces};
use super::result::{self, Ending};
use super::tags::Tag;
use super::words::{Word, is_all_moves, leading_turn, might_be_move, words};
use super::{NodeId, ROOT};
use crate::notation::text::excerpt;
use crate::rules::{Game, Side};

const MAIN: usize = 0;

/// The main line, or a side line.
#[derive(Default)]
struct Line {
    /// The node that its first move follows.
    parent: NodeId,
    nodes: Vec<NodeId>,
    /// The plies before its first move.
    plies_before: usize,
    /// 1 if its first move is the second of a turn, as an address counts them.
    offset: usize,
}

pub(super) struct Reader {
    pub draft: Draft,
    /// The side that wins by `1-0`.
    first: Side,
    lines: Vec<Line>,
    /// The places in `lines` of OpenTafl's side lines, by their addresses without the last part.
    addresses: HashMap<String, usize>,
    current: usize,
    /// The lines to go back to as round brackets close.
    outer: Vec<usize>,
    /// The moves of the last turn, for a comment in two parts. `None` stands for dots.
    turn: Vec<Option<NodeId>>,
    mover: Option<Side>,
    is_closed: bool,
}

/// The draft of one game whose text begins on `line`.
pub(super) fn read(text: &str, line: usize) -> Result<Draft> {
    let is_first_turn = |it: Piece<'_>| it.kind == Kind::Phrase && leading_turn(it.text) == Some(1);
    let is_numbered = pieces(text, line).flatten().any(is_first_turn);
    let (mut reader, mut prose) = (Reader::new(Draft::default()), None);
    let mut pieces = pieces(text, line).peekable();
    // Words above a game may speak of moves only if its first turn is plain to see.
    let is_above = |piece: &Result<Piece<'_>>| {
        !piece.as_ref().is_ok_and(|&Piece { kind, text, .. }| {
            kind == Kind::Phrase
                && might_be_move(text)
                && (!is_numbered || leading_turn(text).is_some() || is_all_moves(text))
        })
    };
    while let Some(piece) = pieces.next_if(is_above).transpose()? {
        prose = prose.or(Some(piece).filter(|piece| piece.kind == Kind::Phrase));
        reader.heading(piece, is_numbered).with_context(|| format!("line {}", piece.line))?;
    }
    let has_tags = reader.draft.tags.iter().next().is_some();
    match (pieces.peek(), prose) {
        (Some(Ok(first)), Some(_)) if !is_numbered && !has_tags => {
            let turn = leading_turn(first.text).unwrap_or(1);
            ensure!(turn <= 1, "line {}: the first turn that has moves is turn {turn}", first.line);
        }
        (Some(_), _) => {}
        (None, Some(Piece { text, line, .. })) => {
            let word = excerpt(text.split_whitespace().next().unwrap_or_default());
            let ending = Ending::parse(text, reader.first).filter(|_| has_tags);
            let ending = ending.with_context(|| {
                format!("line {line}: '{word}' is not a move, and no moves follow")
            })?;
            reader.draft.close(&ending, text)?;
        }
        (None, None) => ensure!(has_tags, "it holds no game"),
    }
    let mut last_line = line;
    let read = pieces.try_for_each(|piece| {
        let piece = piece?;
        if std::mem::replace(&mut last_line, piece.line) != piece.line && reader.outer.is_empty() {
            reader.current = MAIN;
        }
        reader.piece(piece)
    });
    Ok(reader.finish(read))
}

/// The moves on one line of a file, played from the start of a game.
pub fn play_line(text: &str, line: usize, start: &Game) -> Result<Game> {
    let mut reader = Reader::new(Draft::default());
    let read = pieces(text, line).try_for_each(|piece| reader.piece(piece?));
    reader.finish(read).check_from(start)
}

impl Reader {
    pub fn new(draft: Draft) -> Reader {
        Reader {
            draft,
            first: Side::Attackers,
            lines: vec![Line::default()],
            addresses: HashMap::new(),
            current: MAIN,
            outer: Vec::new(),
            turn: Vec::new(),
            mover: None,
            is_closed: false,
        }
    }

    pub fn finish(mut self, read: Result<()>) -> Draft {
        let unclosed = || anyhow::anyhow!("a '(' is never closed");
        self.draft.fault = read.err().or_else(|| (!self.outer.is_empty()).then(unclosed));
        // PGN's own result is read last, since the players' tags may follow it.
        let told = self.draft.tags.get("result").filter(|tag| result::from_tag(tag).is_none());
        if let Some(ending) = told.and_then(|text| Ending::parse(text, self.first)) {
            self.draft.tags.set("result", result::to_tag(ending.results.first().copied()));
        }
        self.draft
    }

    /// Takes in a tag, a comment or a line of prose above the moves.
    fn heading(&mut self, Piece { kind, text, .. }: Piece<'_>, is_numbered: bool) -> Result<()> {
        let tag = (kind == Kind::Bracket).then_some(text).and_then(Tag::parse);
        let has_moves = match &tag {
            Some(tag) => is_all_moves(&tag.value),
            None => kind == Kind::Bracket && might_be_move(text),
        };
        let is_ours = self.draft.tags.get("hnefi-format").is_some();
        ensure!(!has_moves || is_numbered || is_ours, "'[{}]' might be moves", excerpt(text));
        match tag {
            Some(Tag { name, value, is_pgn }) => {
                if name == "start-comment" {
                    self.draft.tree.notes_mut(ROOT).add(&value);
                }
                if is_pgn && name == "defenders" {
                    self.first = Side::Defenders;
                }
                self.draft.tags.add(&name, &value)?;
            }
            None => self.draft.tree.notes_mut(ROOT).add(text),
        }
        Ok(())
    }

    /// Takes in a piece among the moves.
    pub fn piece(&mut self, Piece { kind, text, line, .. }: Piece<'_>) -> Result<()> {
        let result = Tag::parse(text).filter(|tag| kind == Kind::Bracket && tag.name == "result");
        match (kind, result.and_then(|tag| result::from_tag(&tag.value))) {
            (_, Some(result)) => self.draft.tags.set("result", result::to_tag(Some(result))),
            (Kind::Remark, _) => self.comment(text),
            (Kind::Bracket, _) => self.comments(text),
            (Kind::Phrase, _) => {
                for (word, rest) in words(text) {
                    let Line { nodes, plies_before, .. } = &self.lines[self.current];
                    let ply = plies_before + nodes.len() + 1;
                    let goes_on = self.word(word, rest, line);
                    if !goes_on.with_context(|| format!("line {line}, ply {ply}"))? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// False if it has taken in `rest`, the text from this word on.
    fn word(&mut self, word: Word<'_>, rest: &str, line: usize) -> Result<bool> {
        match word {
            Word::Turn { number, is_second } => {
                let is_under_way = self.current == MAIN && self.lines[MAIN].nodes.len() > 1;
                ensure!(number != 1 || !is_under_way, "turn 1 comes again, as in a second game");
                if !is_second {
                    self.turn.clear();
                }
            }
            Word::Number => {}
            Word::Dots => self.turn.push(None),
            Word::Address(address) => self.enter(&address.to_lowercase())?,
            Word::Mover(side) => self.mover = Some(side),
            Word::Move(written) => {
                let is_late = self.is_closed && self.current == MAIN;
                ensure!(!is_late, "a move follows the end of the game");
                let Line { parent, nodes, .. } = &mut self.lines[self.current];
                let parent = *nodes.last().unwrap_or(parent);
                nodes.push(self.draft.add(parent, written?, line, self.mover.take())?);
                self.turn.push(nodes.last().copied());
            }
            Word::Mark(mark) => self.draft.tree.notes_mut(self.last()).mark = Some(mark),
            Word::Open => {
                let last = self.lines[self.current].nodes.len().checked_sub(1);
                let last = last.context("a side line in brackets has no move before it")?;
                self.outer.push(self.current);
                self.current = self.branch(self.current, last, 0);
            }
            Word::Close => {
                self.current = self.outer.pop().context("a ')' closes nothing")?;
                self.turn.clear();
            }
            Word::Aside(text) => self.comment(text),
            Word::Other(word) => return self.close(word, rest).map(|()| false),
        }
        Ok(true)
    }

    /// Takes in the words after the last move, which must begin by saying how the game ended.
    fn close(&mut self, word: &str, text: &str) -> Result<()> {
        let is_prose = !might_be_move(text) && self.outer.is_empty();
        match Ending::parse(text, self.first) {
            Some(ending) if is_prose && (ending.is_plain || !self.is_closed) => {
                self.draft.close(&ending, text)?;
            }
            _ if is_prose && self.is_closed => self.comment(text),
            _ => bail!("'{}' is not a move", excerpt(word)),
        }
        self.is_closed = true;
        Ok(())
    }

    /// Begins a line whose first move is played instead of one of another's.
    fn branch(&mut self, line: usize, index: usize, offset: usize) -> usize {
        let Line { nodes, plies_before, .. } = &self.lines[line];
        let (parent, plies_before) = (self.draft.tree[nodes[index]].parent, plies_before + index);
        self.lines.push(Line { parent, nodes: Vec::new(), plies_before, offset });
        self.lines.len() - 1
    }

    /// Goes to the side line of an address: a move's place, a count, and a turn within the line.
    fn enter(&mut self, address: &str) -> Result<()> {
        fn split_last(text: &str) -> (&str, &str) {
            text.rsplit_once('.').unwrap_or(("", text))
        }
        let name = split_last(address).0;
        if !self.addresses.contains_key(name) {
            let (outer, place) = split_last(split_last(name).0);
            let varied = || {
                let outer = if outer.is_empty() { MAIN } else { *self.addresses.get(outer)? };
                let (turn, half) = place.split_at(place.len() - 1);
                let half = ["a", "b"].iter().position(|&known| known == half)?;
                let slot = usize::from(turn.parse::<u16>().ok()?.checked_sub(1)?) * 2 + half;
                let index = slot.checked_sub(self.lines[outer].offset)?;
                (index < self.lines[outer].nodes.len()).then_some((outer, index, half))
            };
            let (outer, index, half) = varied().with_context(|| {
                format!("the side line {} varies no move above it", excerpt(address))
            })?;
            let line = self.branch(outer, index, half);
            self.addresses.insert(name.into(), line);
        }
        self.current = self.addresses[name];
        self.turn.clear();
        Ok(())
    }

    /// The move that a comment or a mark is about.
    fn last(&self) -> NodeId {
        let Line { parent, nodes, .. } = &self.lines[self.current];
        self.turn.last().copied().flatten().unwrap_or(*nodes.last().unwrap_or(parent))
    }

    fn comment(&mut self, text: &str) {
        self.draft.tree.notes_mut(self.last()).add(text);
    }

    /// OpenTafl has one bracket after a turn, with a part for each move.
    fn comments(&mut self, text: &str) {
        let first = self.turn.len().saturating_sub(text.split('|').count());
        for (part, place) in text.split('|').zip(first..) {
            let node = self.turn.get(place).copied().flatten().unwrap_or(self.last());
            self.draft.tree.notes_mut(node).add(&unescape(part));
        }
    }
}

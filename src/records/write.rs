//! Writing games.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;

use super::notes::escape;
use super::{NodeId, ROOT, Record, Tree, VERSION, result};
use crate::notation::{fen, opentafl, text};
use crate::rules::{Game, Move, Piece};

/// OpenTafl refuses a move with more capture marks than this.
pub(super) const MAX_CAPTURE_MARKS: usize = 4;

pub fn is_otg(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("otg"))
}

/// Writes `.otg` if the name ends so, and otherwise a plain list.
pub fn save(path: &Path, record: &Record) -> Result<()> {
    let text = if is_otg(path) { write_otg(record) } else { write_list(record) };
    text::write_atomically(path, text.as_bytes())
}

fn own_tags(Record { rules, start, .. }: &Record) -> String {
    let mut tags = format!("[hnefi-format:{VERSION}]\n[hnefi-rules:{}]\n", rules.name);
    if *start != rules.start {
        let _ = writeln!(tags, "[hnefi-start:{}]", fen::long(start));
    }
    tags
}

/// Our tags, then the main line with one move a line, and whether it was resigned.
pub fn write_list(record: &Record) -> String {
    let is_resigned = record.tags.get("termination").is_some_and(|text| text.contains("resign"));
    let moves = record.tree.main_moves().map(|mv| format!("{mv}\n"));
    own_tags(record) + &moves.collect::<String>() + if is_resigned { "resigned\n" } else { "" }
}

/// All of a record. If it has no result of its own, it gets the one on the board.
pub fn write_otg(record: &Record) -> String {
    let (mut tags, game) = (record.tags.clone(), record.game());
    if tags.get("result").is_none() {
        tags.set("result", result::to_tag(game.outcome().map(|outcome| outcome.result())));
    }
    if !record.tree[ROOT].notes.is_empty() {
        tags.set("start-comment", &record.tree[ROOT].notes.to_string());
    }
    let mut writer = Writer { text: own_tags(record), tree: &record.tree, game: game.restarted() };
    for (name, value) in tags.iter() {
        let _ = writeln!(writer.text, "[{name}:{}]", escape(value));
    }
    let _ = writeln!(writer.text, "[rules:{}]\n", opentafl::write(&record.rules, &record.start));
    if let Some(&first) = record.tree[ROOT].children.first() {
        writer.line(first, "", 0);
    }
    writer.text
}

struct Writer<'a> {
    text: String,
    tree: &'a Tree,
    /// The position before the next move to be written.
    game: Game,
}

impl Writer<'_> {
    /// Writes a line, with each side line below the turn that it varies, and takes its moves back.
    /// `offset` is 1 if the line begins with the second move of a turn.
    fn line(&mut self, first: NodeId, address: &str, offset: usize) {
        let (tree, depth) = (self.tree, self.game.moves().len());
        let slots: Vec<_> =
            std::iter::repeat_n(None, offset).chain(tree.line(first).map(Some)).collect();
        for (turn, number) in slots.chunks(2).zip(1..) {
            self.text +=
                &format!("{address}{number}{}.", if address.is_empty() { "" } else { "a" });
            for slot in turn {
                let mv = slot.and_then(|id| tree[id].mv);
                let word = mv.map_or(".....".into(), |mv| self.play(mv));
                self.text += &format!(" {word}");
            }
            self.text.push('\n');
            let notes =
                [0, 1].map(|half| turn.get(half).copied().flatten().map(|id| &tree[id].notes));
            if notes.iter().flatten().any(|notes| !notes.is_empty()) {
                let parts = notes.map(|notes| notes.map_or_default(|it| escape(&it.to_string())));
                let _ = writeln!(self.text, "[{}]\n", parts.join("|"));
            }
            for (half, id) in turn.iter().enumerate().filter_map(|(half, &id)| Some((half, id?))) {
                let siblings = &tree[tree[id].parent].children;
                if siblings[0] != id || siblings.len() == 1 {
                    continue;
                }
                let undone: Vec<Move> =
                    (half..turn.len()).filter_map(|_| self.game.undo()).collect();
                for (&sibling, count) in siblings[1..].iter().zip(1..) {
                    self.line(
                        sibling,
                        &format!("{address}{number}{}.{count}.", ['a', 'b'][half]),
                        half,
                    );
                }
                undone.into_iter().rev().for_each(|mv| _ = self.play(mv));
            }
        }
        (depth..self.game.moves().len()).for_each(|_| _ = self.game.undo());
    }

    /// Makes a move, and gives it as OpenTafl records it, such as `Kf6-f5` or `d6-d5xKd4/c5`.
    fn play(&mut self, mv: Move) -> String {
        let before = self.game.setup();
        let king = |square| if before.get(square) == Some(Piece::King) { "K" } else { "" };
        self.game.play(mv).expect("the moves of a record are legal");
        let taken = self.game.last_captures().into_iter();
        let captures: Vec<String> =
            taken.map(|square| format!("{}{square}", king(square))).collect();
        let marks = match captures.len() {
            1..=MAX_CAPTURE_MARKS => format!("x{}", captures.join("/")),
            _ => String::new(),
        };
        format!("{}{mv}{marks}", king(mv.from()))
    }
}

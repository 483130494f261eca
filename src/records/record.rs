//! A whole game: its rules, its tags, and a tree in which every move is legal.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::tags::{self, Tags};
use super::{NodeId, Notes, ROOT, Tree, result};
use crate::rules::{Game, GameResult, Rules, Setup, Side};

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub(super) rules: Arc<Rules>,
    pub(super) start: Setup,
    /// Those that tell of the game but do not define it.
    pub(super) tags: Tags,
    pub(super) tree: Tree,
}

impl Record {
    /// The game's moves, and no more.
    pub fn of(game: &Game) -> Record {
        let (rules, start) = (game.rules().clone(), game.start().clone());
        let empty = Record { rules, start, tags: Tags::default(), tree: Tree::default() };
        empty.continued(game).expect("a game goes on from its own start")
    }

    /// A tree's moves from the start of `game`, if they are all legal.
    pub fn with_tree(game: &Game, tree: Tree) -> Result<Record> {
        let mut game = game.restarted();
        for (id, ply) in tree.walk().skip(1) {
            (ply - 1..game.moves().len()).for_each(|_| _ = game.undo());
            tree[id]
                .mv
                .map(|mv| game.play(mv))
                .transpose()
                .with_context(|| format!("ply {ply}"))?;
        }
        Ok(Record { tree, ..Record::of(&game.restarted()) })
    }

    /// This record with the further moves of a game that goes on from the end of its main line.
    pub fn continued(&self, game: &Game) -> Option<Record> {
        let own: Vec<_> = self.tree.main_moves().collect();
        let is_same = (&self.rules, &self.start) == (game.rules(), game.start());
        let further = game.moves().strip_prefix(own.as_slice()).filter(|_| is_same)?;
        let (mut record, mut last) = (self.clone(), self.tree.line(ROOT).last()?);
        for &mv in further {
            last = record.tree.add(last, mv).ok()?;
            record.tags.forget_result();
        }
        Some(record)
    }

    /// The main line.
    pub fn game(&self) -> Game {
        let mut game = Game::from_setup(self.rules.clone(), self.start.clone())
            .expect("a record's start has been checked");
        self.tree.main_moves().for_each(|mv| game.play(mv).expect("and so have its moves"));
        game
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn notes_mut(&mut self, id: NodeId) -> &mut Notes {
        self.tree.notes_mut(id)
    }

    pub fn tags(&self) -> impl Iterator<Item = (&str, &str)> {
        self.tags.iter()
    }

    pub fn add_tag(&mut self, name: &str, value: &str) -> Result<()> {
        ensure!(tags::is_name(name) && !tags::is_defining(name), "a tag's name is malformed");
        self.tags.add(name, value)
    }

    /// Says how the game ended off the board.
    pub fn set_result(&mut self, result: Option<GameResult>, termination: &str) {
        self.tags.forget_result();
        self.tags.set("result", result::to_tag(result));
        self.tags.set("termination", termination);
    }

    /// What was recorded, whatever the board says.
    pub fn result(&self) -> Option<GameResult> {
        self.tags.get("result").and_then(result::from_tag)
    }

    pub fn has_ended_on_time(&self) -> bool {
        self.tags.get("termination").is_some_and(|text| text.to_lowercase().contains("time"))
    }

    /// The players, or else the first line of what is said before the game; perhaps nothing.
    pub fn title(&self) -> String {
        let event = self.tags.get("event");
        match Side::BOTH.map(|side| self.tags.get(&side.to_string())).0 {
            [Some(attackers), Some(defenders)] => {
                let event = event.map_or_default(|event| format!(", {event}"));
                format!("{attackers} attacks {defenders}{event}")
            }
            _ => self.tree[ROOT].notes.comment.lines().next().or(event).unwrap_or_default().into(),
        }
    }

    /// Whether it holds nothing but the moves and how they ended.
    pub fn is_bare(&self) -> bool {
        self.tree.is_bare() && self.tags().all(|(name, _)| tags::RESULT.contains(&name))
    }
}

//! Game files, to and from the page's tree.

use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::analysis::review::Collection;
use crate::notation::{fen, parse_move, parse_rules, text};
use crate::records::{NodeId, Notes, ROOT, Reading, Record, Tree, write_otg};
use crate::rules::{Game, GameResult};

/// The root comes first, and each other node after its parent and its elder siblings.
#[derive(Serialize, Deserialize)]
pub(super) struct Node {
    parent: NodeId,
    #[serde(rename = "move")]
    mv: Option<String>,
    notes: Notes,
}

fn told(result: GameResult) -> String {
    match result {
        GameResult::Win(side) => format!("the {side} won"),
        GameResult::Draw => "a draw".into(),
    }
}

/// The game with this index, or a file's only one; otherwise a line about each of its games.
pub(super) fn open(bytes: &[u8], rules: &str, index: Option<&str>) -> Result<Value> {
    let (text, rules) = (text::decode(bytes), Arc::new(parse_rules(rules)?));
    let games = Collection::open(&text)?;
    let last = games.count() - 1;
    let Some(index) = index.or((last == 0).then_some("0")) else {
        let entry = |index| match games.read(index, &rules) {
            Ok(Reading { record, .. }) => {
                let (plies, result) = (record.tree().main_moves().count(), record.result());
                json!({ "title": record.title(), "plies": plies, "result": result.map(told) })
            }
            Err(error) => json!({ "title": format!("{error:#}"), "plies": 0 }),
        };
        return Ok(json!({ "games": (0..=last).map(entry).collect::<Value>() }));
    };
    let Reading { record, fault } =
        games.read(text::number("the game", index, 0..=last)?, &rules)?;
    let nodes = record.tree().nodes().iter().map(|node| Node {
        parent: node.parent,
        mv: node.mv.map(|mv| mv.to_string()),
        notes: node.notes.clone(),
    });
    let game = record.game();
    Ok(json!({
        "title": record.title(),
        "rules": game.rules().name,
        "fen": fen::long(game.start()),
        "nodes": nodes.collect::<Vec<_>>(),
        "fault": fault.map(|fault| format!("{fault:#}")),
        "tags": record.tags().collect::<Vec<_>>(),
    }))
}

/// An `.otg` of the nodes, played from the start of `game`.
pub(super) fn save(game: &Game, nodes: &[Node], tags: &[(String, String)]) -> Result<Value> {
    let (root, others) = nodes.split_first().context("the tree has no root")?;
    let mut tree = Tree::default();
    *tree.notes_mut(ROOT) = root.notes.clone();
    for Node { parent, mv, notes } in others {
        let id = tree.add(*parent, parse_move(mv.as_deref().context("a node has no move")?)?)?;
        *tree.notes_mut(id) = notes.clone();
    }
    let mut record = Record::with_tree(game, tree)?;
    tags.iter().try_for_each(|(name, value)| record.add_tag(name, value))?;
    Ok(json!({ "text": write_otg(&record) }))
}

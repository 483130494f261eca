//! Rule sets by name or by definition.

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::text::excerpt;
use super::{fen, opentafl};
use crate::rules::{Game, Rules, Shieldwalls, Square};

/// Reads a built-in rule set's name, or an OpenTafl rules string. Every set's own name is one.
pub fn parse_rules(text: &str) -> Result<Rules> {
    let text = text.trim().trim_matches(['"', '\'']);
    if !text.contains(':') {
        return Rules::named(text).with_context(|| {
            let names: Vec<String> = Rules::presets().map(|rules| rules.name).collect();
            let (name, names) = (excerpt(text), names.join(", "));
            format!("unknown rules '{name}'; known are {names}, or give an OpenTafl rules string")
        });
    }
    let rules = opentafl::parse(text).context("invalid rules")?;
    if let Some(outcome) = Game::new(rules.clone()).outcome() {
        bail!("invalid rules: the game is over before it begins ({outcome})");
    }
    Ok(rules)
}

/// All that a GUI needs to draw the board and explain the game.
pub fn describe_rules(rules: &Rules) -> Value {
    let names = |squares: &[Square]| squares.iter().map(Square::to_string).collect::<Vec<_>>();
    json!({
        "name": rules.name,
        "label": opentafl::label(rules),
        "size": rules.size(),
        "start": fen::short(&rules.start),
        "first": rules.start.turn,
        "escape": rules.escape,
        "king_capture": rules.king_capture,
        "king_arms": rules.king_arms,
        "linnaean": rules.linnaean,
        "shieldwalls": rules.shieldwalls != Shieldwalls::None,
        "shieldwall_corners": rules.shieldwalls == Shieldwalls::WithCorners,
        "forts": rules.forts,
        "encirclement": rules.encirclement,
        "repetition": rules.repetition,
        "move_limit": rules.move_limit,
        "referee": rules.dialect,
        "throne": names(&rules.throne.squares),
        "throne_rules": rules.throne,
        "corners": names(&rules.corners.squares),
        "corner_rules": rules.corners,
        "camps": names(&rules.camps),
    })
}

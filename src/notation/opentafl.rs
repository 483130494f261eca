//! OpenTafl's rules strings, as far as game files need them.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::fen::{parse_rows, write_rows};
use super::text::excerpt;
use crate::rules::{Escape, KingCapture, Piece, Rules, Setup, Side};

/// Keys that make no difference to which of our rule sets is meant: a label, jumps by pieces that
/// none of them has, and repetition, which each judges in its own way.
const IGNORED: [&str; 7] = ["name", "nj", "cj", "mj", "gj", "tfr", "dim"];

fn letter(piece: Piece) -> char {
    match piece {
        Piece::Attacker => 't',
        Piece::Defender => 'T',
        Piece::King => 'K',
    }
}

fn piece(found: char) -> Option<Piece> {
    [Piece::Attacker, Piece::Defender, Piece::King].into_iter().find(|&p| letter(p) == found)
}

/// The entries in which a rule set differs from OpenTafl's defaults.
fn knobs(rules: &Rules) -> BTreeMap<&'static str, &'static str> {
    let edge = rules.escape == Escape::Edge;
    [
        (edge, "esc", "e"),
        (edge, "cor", ""),
        (rules.king_capture == KingCapture::Mixed, "ks", "c"),
        (rules.shieldwalls, "sw", "s"),
        (rules.forts, "efe", "y"),
        (!rules.encirclement, "surf", "n"),
    ]
    .into_iter()
    .filter_map(|(applies, key, value)| applies.then_some((key, value)))
    .collect()
}

fn is_default(key: &str, value: &str) -> bool {
    matches!(
        (key, value),
        ("esc", "c") | ("ks", "s" | "y") | ("surf" | "ka" | "swf", "y") | ("spd", "-1")
    ) || value == "n" && ["sw", "efe", "linc", "kj", "ber"].contains(&key)
}

/// A rules string with `start` as its first position. OpenTafl has no rule by which the attackers
/// win every repetition, so it is told to ignore them.
pub(super) fn write(rules: &Rules, start: &Setup) -> String {
    let first = if start.turn == Side::Attackers { 'y' } else { 'n' };
    let knobs: String = knobs(rules).iter().map(|(key, value)| format!("{key}:{value} ")).collect();
    let (size, rows) = (rules.size(), write_rows(start, letter));
    format!("dim:{size} name:{} atkf:{first} tfr:i {knobs}starti:/{rows}/", rules.name)
}

/// The built-in rule set that a rules string describes, and the string's first position.
pub(super) fn parse(text: &str) -> Result<(Rules, Setup)> {
    let mut entries = BTreeMap::new();
    for word in text.split_whitespace() {
        let entry = word.split_once(':');
        let (key, value) =
            entry.with_context(|| format!("'{}' is not key:value", excerpt(word)))?;
        if !IGNORED.contains(&key) && !is_default(key, value) {
            entries.insert(key, value);
        }
    }
    let turn = if entries.remove("atkf") == Some("n") { Side::Defenders } else { Side::Attackers };
    let rows: Vec<&str> = match (entries.remove("start"), entries.remove("starti")) {
        (Some(rows), None) => rows.trim_matches('/').split('/').rev().collect(),
        (None, Some(rows)) => rows.trim_matches('/').split('/').collect(),
        _ => bail!("the rules need either start or starti"),
    };
    let start = parse_rows(&rows, piece, turn)?;
    let size = start.size();
    let mut fitting = Rules::presets().filter(|rules| rules.size() == size).peekable();
    ensure!(fitting.peek().is_some(), "no supported rule set has a board of {size}x{size}");
    let rules = fitting.find(|rules| knobs(rules) == entries).with_context(|| {
        let given = super::join(entries.iter().map(|(key, value)| format!("{key}:{value}")));
        let given = if given.is_empty() { "OpenTafl's defaults".into() } else { excerpt(&given) };
        format!("no supported {size}x{size} rule set has just {given}")
    })?;
    Ok((rules, start))
}

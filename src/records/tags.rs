//! A game's tags, and the rules and first position that they give.

use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::VERSION;
use crate::notation::{fen, opentafl, parse_rules, text};
use crate::rules::{Game, Rules};

/// The tags that tell of a game but do not define it, and so are kept when it is written again.
const DESCRIPTIVE: [&str; 10] = [
    "event",
    "site",
    "date",
    "round",
    "attackers",
    "defenders",
    "result",
    "termination",
    "time-control",
    "annotator",
];

/// A tag's name, in lower case, and its value.
pub(super) type Tag<'a> = (String, &'a str);

/// Separates `[name:value]` tags from the rest. Tags and `[comments]` are blanked out of the rest,
/// whose lines keep their numbers.
pub(super) fn split_tags(mut text: &str) -> Result<(Vec<Tag<'_>>, String)> {
    let (mut tags, mut body) = (Vec::new(), String::new());
    while let Some((before, rest)) = text.split_once('[') {
        body += before;
        let Some((inside, after)) = rest.split_once(']') else {
            bail!("line {}: a '[' is never closed", body.matches('\n').count() + 1);
        };
        if let Some((name, value)) = inside.split_once(':') {
            tags.push((name.trim().to_lowercase(), value.trim()));
        }
        body.push(' ');
        body.extend(inside.matches('\n'));
        text = after;
    }
    Ok((tags, body + text))
}

pub(super) fn first_position(tags: &[Tag<'_>], default_rules: &Arc<Rules>) -> Result<Game> {
    let tag = |name: &str| tags.iter().find(|tag| tag.0 == name).map(|tag| tag.1);
    if let Some(version) = tag("hnefi-format").filter(|&version| version != VERSION) {
        bail!("it has format {}, and this release reads {VERSION}", text::excerpt(version));
    }
    let (rules, start) = match (tag("hnefi-rules"), tag("rules")) {
        (Some(name), _) => (Arc::new(parse_rules(name).context("the hnefi-rules tag")?), None),
        (None, Some(rules)) => {
            // A built-in set's game may have been saved from any position.
            let rules = opentafl::parse(&with_case_restored(rules)).context("the rules tag")?;
            let start = rules.start.clone();
            let is_same = |preset: &Rules| {
                Rules { name: rules.name.clone(), start: start.clone(), ..preset.clone() } == rules
            };
            let preset =
                Rules::presets().find(|preset| preset.size() == start.size() && is_same(preset));
            (Arc::new(preset.unwrap_or(rules)), Some(start))
        }
        (None, None) => (default_rules.clone(), None),
    };
    let own_start =
        tag("hnefi-start").map(fen::parse).transpose().context("the hnefi-start tag")?;
    match own_start.or(start) {
        Some(start) => Game::from_setup(rules, start),
        None => Ok(Game::new(rules)),
    }
}

/// A rules string tells the sides apart by case. If a file has lost that, a built-in set's first
/// position can still be recognised.
fn with_case_restored(rules: &str) -> String {
    let lower = rules.to_ascii_lowercase();
    let restored = |preset: Rules| {
        let start = opentafl::write_position(&preset.start);
        let (knobs, _) = lower.split_once(&start.to_ascii_lowercase())?;
        Some(format!("{knobs}{start}"))
    };
    let has_one_case = rules == lower || rules == rules.to_ascii_uppercase();
    Rules::presets().filter(|_| has_one_case).find_map(restored).unwrap_or(rules.into())
}

pub fn descriptive_tags(text: &str) -> Vec<(String, &str)> {
    let mut tags = split_tags(text).map_or(Vec::new(), |(tags, _)| tags);
    tags.retain(|(name, value)| DESCRIPTIVE.contains(&name.as_str()) && *value != "?");
    tags
}

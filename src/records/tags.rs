//! A game's tags, and the rules and first position that they give.

use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::VERSION;
use super::notes::unescape;
use crate::notation::{fen, opentafl, parse_rules, text};
use crate::rules::{Rules, Setup};

const MAX_TAGS: usize = 1000;
/// The tags that a record holds in other ways.
const DEFINING: [&str; 6] =
    ["hnefi-format", "hnefi-rules", "hnefi-start", "rules", "position", "start-comment"];
/// The tags that belong to the end of the main line.
pub(super) const RESULT: [&str; 2] = ["result", "termination"];

/// Names are in lower case.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Tags(Vec<(String, String)>);

pub(super) fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

pub(super) fn is_defining(name: &str) -> bool {
    DEFINING.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// What stands between two brackets, if it is a tag.
pub(super) struct Tag {
    pub name: String,
    pub value: String,
    /// Whether it is `Name "value"` rather than OpenTafl's `name:value`.
    pub is_pgn: bool,
}

impl Tag {
    pub fn parse(text: &str) -> Option<Tag> {
        let text = text.trim();
        let (name, rest) = text.split_at(text.find([':', ' ', '"'])?);
        let rest = rest.trim_start();
        let quoted = rest.strip_circumfix('"', '"');
        let value = match quoted {
            Some(value) => value.replace("\\\"", "\""),
            None => unescape(rest.strip_prefix(':')?.trim()),
        };
        let name = match is_name(name).then(|| name.to_lowercase())?.as_str() {
            "black" if quoted.is_some() => "attackers".into(),
            "white" if quoted.is_some() => "defenders".into(),
            "fen" if quoted.is_some() => "position".into(),
            other => other.into(),
        };
        Some(Tag { name, value, is_pgn: quoted.is_some() })
    }
}

impl Tags {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find(|tag| tag.0 == name).map(|tag| tag.1)
    }

    pub fn add(&mut self, name: &str, value: &str) -> Result<()> {
        ensure!(self.0.len() < MAX_TAGS, "a game may have {MAX_TAGS} tags");
        self.0.push((name.to_lowercase(), value.trim().into()));
        Ok(())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        match self.0.iter_mut().find(|tag| tag.0 == name) {
            Some(tag) => tag.1 = value.into(),
            None => self.0.push((name.into(), value.into())),
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.0.retain(|tag| keep(&tag.0));
    }

    pub fn forget_result(&mut self) {
        self.retain(|name| !RESULT.contains(&name));
    }

    /// The rules that the tags name, and the first position that OpenTafl's `rules` has with them.
    pub fn rules(&self) -> Result<Option<(Arc<Rules>, Setup)>> {
        if let Some(version) = self.get("hnefi-format").filter(|&version| version != VERSION) {
            bail!("it has format {}, and this release reads {VERSION}", text::excerpt(version));
        }
        if let Some(name) = self.get("hnefi-rules") {
            let rules = parse_rules(name).context("the hnefi-rules tag")?;
            return Ok(Some((Arc::new(rules.clone()), rules.start)));
        }
        let Some(text) = self.get("rules") else { return Ok(None) };
        let rules =
            Rules::named(text).map_or_else(|| opentafl::parse(&with_case_restored(text)), Ok);
        let rules = rules.context("the rules tag")?;
        // A built-in set's game may have been saved from any position.
        let start = rules.start.clone();
        let is_same = |preset: &Rules| {
            Rules { name: rules.name.clone(), start: start.clone(), ..preset.clone() } == rules
        };
        let preset =
            Rules::presets().find(|preset| preset.size() == start.size() && is_same(preset));
        Ok(Some((Arc::new(preset.unwrap_or(rules)), start)))
    }

    /// The first position, if a tag of its own gives one. `usual` says who begins if the tag does not.
    pub fn start(&self, usual: &Setup) -> Result<Option<Setup>> {
        let mut given = ["hnefi-start", "position"].into_iter();
        let Some((name, text)) = given.find_map(|name| Some((name, self.get(name)?))) else {
            return Ok(None);
        };
        fen::parse_any(text, usual.turn).map(Some).with_context(|| format!("the {name} tag"))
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

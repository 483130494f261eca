//! OpenTafl's rules strings. `docs/rules.md` lists the keys.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::fen::{opentafl_letter as letter, opentafl_piece as piece, parse_rows, write_rows};
use super::text::excerpt;
use super::{join, parse_square};
use crate::rules::{
    Access, Escape, Game, KingArms, KingCapture, MAX_SIZE, Repetition, Rules, Setup, Shieldwalls,
    Side, Square, Victims, Zone,
};

/// The values of a key. Where two mean the same, the first is the one that we write.
type Choices<T> = &'static [(&'static str, T)];

const YES_NO: Choices<bool> = &[("y", true), ("n", false)];
const ESCAPES: Choices<Escape> = &[("c", Escape::Corner), ("e", Escape::Edge)];
const KING_CAPTURES: Choices<KingCapture> = &[
    ("s", KingCapture::Strong),
    ("y", KingCapture::Strong),
    ("w", KingCapture::Weak),
    ("n", KingCapture::Weak),
    ("c", KingCapture::Mixed),
    ("m", KingCapture::Cornered),
    // OpenTafl cannot express it, and this is the nearest.
    ("c", KingCapture::Enthroned),
];
const KING_ARMS: Choices<KingArms> = &[
    ("y", KingArms { hammer: true, anvil: true }),
    ("n", KingArms { hammer: false, anvil: false }),
    ("a", KingArms { hammer: false, anvil: true }),
    ("h", KingArms { hammer: true, anvil: false }),
];
const SHIELDWALLS: Choices<Shieldwalls> =
    &[("n", Shieldwalls::None), ("w", Shieldwalls::BetweenPieces), ("s", Shieldwalls::WithCorners)];
/// As the program has it; its specification swaps `w` and `l`. The last three it cannot express,
/// and they are only ever written.
const REPETITIONS: Choices<Repetition> = &[
    ("d", Repetition::ThirdDraws),
    ("w", Repetition::ThirdLosesForMaker),
    ("l", Repetition::ThirdWinsForMaker),
    ("i", Repetition::Ignored),
    ("i", Repetition::ThirdWinsForAttackers),
    ("i", Repetition::SecondDraws),
    ("i", Repetition::ForbiddenToDefenders),
];

const SPECIAL_PIECES: [(char, &str); 4] =
    [('c', "commanders"), ('n', "knights"), ('m', "mercenaries"), ('g', "guards")];
/// Keys about pieces and squares that are themselves refused, and so cannot matter.
const MOOT_KEYS: [&str; 12] = [
    "nj", "cj", "mj", "gj", "aforh", "aforp", "afors", "aforre", "dforh", "dforp", "dfors",
    "dforre",
];

/// Reads rows between slashes, rank 1 first. It does not say who is to move.
pub fn parse_position(record: &str, turn: Side) -> Result<Setup> {
    read_rows(record.trim_matches('/').split('/').rev().collect(), turn)
}

/// Rows between slashes, rank 1 first.
pub fn write_position(setup: &Setup) -> String {
    let rows = write_rows(setup, letter);
    format!("/{}/", rows.rsplit('/').collect::<Vec<_>>().join("/"))
}

fn read_rows(rows: Vec<&str>, turn: Side) -> Result<Setup> {
    for (found, name) in SPECIAL_PIECES {
        let is_there = rows.iter().any(|row| row.to_ascii_lowercase().contains(found));
        ensure!(!is_there, "special pieces ({name}) are not supported");
    }
    parse_rows(&rows, piece, turn)
}

/// The entries of a rules string that have not been used yet.
struct Entries<'a>(BTreeMap<&'a str, &'a str>);

impl<'a> Entries<'a> {
    fn new(text: &'a str) -> Result<Entries<'a>> {
        let mut entries = BTreeMap::new();
        for word in text.split_whitespace() {
            let entry = word.split_once(':');
            let (key, value) =
                entry.with_context(|| format!("'{}' is not key:value", excerpt(word)))?;
            let before = entries.insert(key, value);
            ensure!(before.is_none_or(|old| old == value), "{} is given twice", excerpt(key));
        }
        Ok(Entries(entries))
    }

    fn choose<T: Copy>(&mut self, key: &str, choices: Choices<T>, slot: &mut T) -> Result<()> {
        let Some(given) = self.0.remove(key) else { return Ok(()) };
        let Some(&(_, value)) = choices.iter().find(|choice| choice.0 == given) else {
            let is_first =
                |place: &usize| choices[..*place].iter().all(|c| c.0 != choices[*place].0);
            let known = (0..choices.len()).filter(is_first).map(|place| choices[place].0);
            bail!("{key} must be one of {}, not '{}'", join(known), excerpt(given));
        };
        *slot = value;
        Ok(())
    }

    /// Takes a key that must leave its feature off.
    fn refuse(&mut self, key: &str, feature: &str, is_off: impl Fn(&str) -> bool) -> Result<()> {
        match self.0.remove(key).filter(|value| !is_off(value)) {
            Some(value) => bail!("{feature} ({key}:{}) is not supported", excerpt(value)),
            None => Ok(()),
        }
    }

    /// Whether a list of pieces has attackers, defenders and the king.
    fn pieces(&mut self, key: &str) -> Result<Option<[bool; 3]>> {
        let Some(list) = self.0.remove(key) else { return Ok(None) };
        let is_piece = |c: char| "tkcnmg".contains(c.to_ascii_lowercase());
        ensure!(list.chars().all(is_piece), "{key}:{} is not a list of pieces", excerpt(list));
        Ok(Some(['t', 'T', 'K'].map(|letter| list.contains(letter))))
    }

    fn access(&mut self, key: &str, default: Access) -> Result<Access> {
        let Some([attackers, men, king]) = self.pieces(key)? else { return Ok(default) };
        ensure!(
            attackers == men,
            "a square that is open to one side only ({key}) is not supported"
        );
        Ok(Access { men, king })
    }

    /// OpenTafl treats the king as it does any defender.
    fn victims(&mut self, key: &str, default: Victims) -> Result<Victims> {
        let listed = self.pieces(key)?;
        Ok(listed.map_or(default, |[attackers, defenders, _]| Victims { attackers, defenders }))
    }

    fn zone(&mut self, key: &str, mut zone: Zone, size: usize) -> Result<Zone> {
        if let Some(list) = self.0.remove(key) {
            let squares = list.split(',').filter(|name| !name.is_empty()).map(parse_square);
            zone.squares = squares.collect::<Result<_>>().context(key.to_owned())?;
            if let Some(square) = zone.squares.iter().find(|square| !square.is_within(size)) {
                bail!("{key}: {square} is not on the board");
            }
            zone.squares.sort_by_key(|square| square.index(size));
            zone.squares.dedup();
        }
        let both = |a: Access, b: Access| Access { men: a.men && b.men, king: a.king && b.king };
        let enter = self.access(&format!("{key}re"), Access::ALL)?;
        ensure!(
            enter == Access::ALL || zone.squares.len() <= 1,
            "an area that can be left but not entered ({key}re) is not supported"
        );
        zone.cross = both(enter, self.access(&format!("{key}p"), zone.cross)?);
        zone.stop = both(zone.cross, self.access(&format!("{key}s"), zone.stop)?);
        zone.hostile_when_occupied =
            self.victims(&format!("{key}h"), zone.hostile_when_occupied)?;
        zone.hostile_when_empty = match key {
            "cen" => self.victims("cenhe", zone.hostile_when_empty)?,
            _ => zone.hostile_when_occupied,
        };
        Ok(if zone.squares.is_empty() { Zone::NONE } else { zone })
    }

    fn start(&mut self) -> Result<Setup> {
        let mut attackers_first = true;
        self.choose("atkf", YES_NO, &mut attackers_first)?;
        let turn = if attackers_first { Side::Attackers } else { Side::Defenders };
        let start = match (self.0.remove("start"), self.0.remove("starti")) {
            (Some(rows), None) => parse_position(rows, turn)?,
            (None, Some(rows)) => read_rows(rows.trim_matches('/').split('/').collect(), turn)?,
            _ => bail!("the rules need either start or starti"),
        };
        let size = start.size();
        ensure!(
            Rules::fit_size(size),
            "a board's side must be odd and from 5 to {MAX_SIZE}, not {size}"
        );
        let given = self.0.remove("dim").filter(|dim| dim.parse() != Ok(size));
        given.map_or(Ok(start), |dim| {
            bail!("dim is {}, but the start has {size} rows", excerpt(dim))
        })
    }
}

/// The rules that a string defines. They are one of OpenTafl's own sets if they are the same in all but
/// name, and another built-in set if they have its name too.
pub fn parse(text: &str) -> Result<Rules> {
    let mut entries = Entries::new(text)?;
    entries.refuse("ber", "berserk", |value| value == "n")?;
    entries.refuse("kj", "jumping", |value| value == "n")?;
    entries.refuse("spd", "a limit on the length of moves", |list| {
        list.split(',').all(|limit| ["-1", ""].contains(&limit))
    })?;
    for key in ["afor", "dfor"] {
        entries.refuse(key, "a camp", |list| list.trim_matches(',').is_empty())?;
    }
    let mut rules = Rules::plain(entries.start()?);
    entries.choose("esc", ESCAPES, &mut rules.escape)?;
    entries.choose("ks", KING_CAPTURES, &mut rules.king_capture)?;
    entries.choose("ka", KING_ARMS, &mut rules.king_arms)?;
    entries.choose("sw", SHIELDWALLS, &mut rules.shieldwalls)?;
    entries.choose("efe", YES_NO, &mut rules.forts)?;
    entries.choose("surf", YES_NO, &mut rules.encirclement)?;
    entries.choose("linc", YES_NO, &mut rules.linnaean)?;
    entries.choose("tfr", REPETITIONS, &mut rules.repetition)?;
    let has_walls = rules.shieldwalls != Shieldwalls::None;
    entries.refuse("swf", "a shieldwall closed from the front", |v| v == "y" || !has_walls)?;
    ensure!(
        !has_walls || rules.king_arms == KING_ARMS[0].1,
        "shieldwalls (sw) together with a king that is not fully armed (ka) are not supported"
    );
    let size = rules.size();
    rules.corners = entries.zone("cor", rules.corners, size)?;
    rules.throne = entries.zone("cen", rules.throne, size)?;
    if let Some(square) = rules.throne.squares.iter().find(|s| rules.corners.squares.contains(s)) {
        bail!("{square} is both a corner (cor) and a throne (cen)");
    }
    let label = entries.0.remove("name").unwrap_or_default();
    if let Some(key) = entries.0.keys().find(|key| !MOOT_KEYS.contains(key)) {
        bail!("the key '{}' is not known", excerpt(key));
    }
    Game::from_setup(rules.clone(), rules.start.clone()).context("the start")?;
    let is_same = |preset: &Rules| Rules { name: String::new(), ..preset.clone() } == rules;
    let is_meant = |preset: &Rules| preset.name.starts_with("opentafl-") || preset.name == label;
    let preset = Rules::presets().filter(is_meant).find(is_same);
    Ok(preset.unwrap_or_else(|| Rules { name: spell(&rules, label, &rules.start), ..rules }))
}

/// A rules string for `rules`, with `start` as its first position. For a set of another referee's
/// it is the nearest that OpenTafl has.
pub fn write(rules: &Rules, start: &Setup) -> String {
    spell(rules, label(rules), start)
}

/// The same with `start` for `starti`, as engines are sent it.
pub fn write_for_engine(rules: &Rules, start: &Setup) -> String {
    let text = write(rules, start);
    let knobs = text.rsplit_once(' ').map_or_default(|(knobs, _)| knobs);
    format!("{knobs} start:{}", write_position(start))
}

/// The nearest rules under which no repetition ends the game.
pub(crate) fn ignoring_repetition(rules: &Rules) -> Result<Rules> {
    let lenient = Rules { repetition: Repetition::Ignored, ..rules.clone() };
    parse(&spell(&lenient, &format!("{}_with_repetition", label(rules)), &rules.start))
}

/// A short name: a built-in set's own, or the one that a rules string gave.
pub fn label(rules: &Rules) -> &str {
    let given = rules.name.split(' ').find_map(|word| word.strip_prefix("name:"));
    given.unwrap_or(&rules.name)
}

fn spell(rules: &Rules, label: &str, start: &Setup) -> String {
    // The name goes through protocols and tags, in which other characters have meanings.
    let safe = |c: char| if c.is_ascii_alphanumeric() || "-.".contains(c) { c } else { '_' };
    let label: String = label.chars().take(60).map(safe).collect();
    let label = if label.is_empty() { "custom" } else { &label };
    let defaults = knobs(&Rules::plain(rules.start.clone()));
    let changed = knobs(rules).into_iter().filter(|entry| !defaults.contains(entry));
    let changed: String = changed.map(|(key, value)| format!("{key}:{value} ")).collect();
    let first = spelling(YES_NO, start.turn == Side::Attackers);
    let (size, rows) = (rules.size(), write_rows(start, letter));
    format!("dim:{size} name:{label} atkf:{first} {changed}starti:/{rows}/")
}

fn spelling<T: PartialEq>(choices: Choices<T>, value: T) -> String {
    choices.iter().find(|choice| choice.1 == value).expect("every value has a letter").0.into()
}

fn knobs(rules: &Rules) -> Vec<(String, String)> {
    let mut entries = vec![
        ("tfr".into(), spelling(REPETITIONS, rules.repetition)),
        ("esc".into(), spelling(ESCAPES, rules.escape)),
        ("ks".into(), spelling(KING_CAPTURES, rules.king_capture)),
        ("ka".into(), spelling(KING_ARMS, rules.king_arms)),
        ("sw".into(), spelling(SHIELDWALLS, rules.shieldwalls)),
        ("efe".into(), spelling(YES_NO, rules.forts)),
        ("surf".into(), spelling(YES_NO, rules.encirclement)),
        ("linc".into(), spelling(YES_NO, rules.linnaean)),
    ];
    let list = |squares: &[Square]| squares.iter().map(|square| format!("{square},")).collect();
    let letters = |parts: [(bool, &str); 2]| parts.iter().filter(|p| p.0).map(|p| p.1).collect();
    let access = |who: Access| letters([(who.men, "tT"), (who.king, "K")]);
    let victims = |who: Victims| letters([(who.attackers, "t"), (who.defenders, "TK")]);
    for (key, zone) in ["cor", "cen"].into_iter().zip(rules.zones()) {
        entries.push((key.into(), list(&zone.squares)));
        if !zone.squares.is_empty() {
            entries.push((format!("{key}p"), access(zone.cross)));
            entries.push((format!("{key}s"), access(zone.stop)));
            entries.push((format!("{key}h"), victims(zone.hostile_when_occupied)));
            entries
                .extend((key == "cen").then(|| ("cenhe".into(), victims(zone.hostile_when_empty))));
        }
    }
    if !rules.camps.is_empty() {
        entries.push(("afor".into(), list(&rules.camps)));
        entries.push(("aforh".into(), victims(Victims::ALL)));
        entries.push(("aforre".into(), String::new()));
    }
    entries
}

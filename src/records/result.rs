//! How a game ended, as tags, tables and people say it.

use crate::rules::{GameResult, Side};

const TAGS: [(&str, GameResult); 3] = [
    ("1", GameResult::Win(Side::Attackers)),
    ("-1", GameResult::Win(Side::Defenders)),
    ("0", GameResult::Draw),
];
/// Words about the side named before them.
const WINNING: [&str; 4] = ["win", "wins", "won", "victory"];
const LOSING: [&str; 8] =
    ["resign", "resigns", "resigned", "lose", "loses", "lost", "forfeits", "forfeited"];
const DRAWING: [&str; 5] = ["draw", "drawn", "1/2-1/2", "½-½", "1/2"];
/// Words that end a game, or its record, and name no winner.
const CLOSING: [&str; 9] = [
    "resignation",
    "timeout",
    "escapes",
    "escaped",
    "abandoned",
    "---",
    "ongoing",
    "unfinished",
    "*",
];

pub(super) fn to_tag(result: Option<GameResult>) -> &'static str {
    TAGS.iter().find(|tag| Some(tag.1) == result).map_or("?", |tag| tag.0)
}

pub(super) fn from_tag(value: &str) -> Option<GameResult> {
    TAGS.iter().find(|tag| tag.0 == value).map(|tag| tag.1)
}

/// What some words say of the end of a game.
pub(super) struct Ending {
    /// Each one that they name. More than one is a contradiction.
    pub results: Vec<GameResult>,
    /// Whether they say more than who won.
    pub is_told: bool,
    /// Whether every word is one of those for results.
    pub is_plain: bool,
}

fn side(word: &str) -> Option<Side> {
    match word {
        "black" | "attacker" | "attackers" => Some(Side::Attackers),
        "white" | "defender" | "defenders" => Some(Side::Defenders),
        _ => None,
    }
}

impl Ending {
    /// `None` if the text is not about a result. `first` is the side that wins by `1-0`.
    pub fn parse(text: &str, first: Side) -> Option<Ending> {
        let text = text.to_lowercase().replace('\u{2013}', "-");
        let words = text.split(|c: char| c.is_whitespace() || ",;:|\"'.!()_".contains(c));
        let mut words = words.filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit()));
        let mut ending = Ending { results: Vec::new(), is_told: false, is_plain: true };
        let (mut named, mut is_about_it) = (None, false);
        for word in &mut words {
            let result = match word {
                "1-0" => Some(GameResult::Win(first)),
                "0-1" => Some(GameResult::Win(!first)),
                _ if DRAWING.contains(&word) => Some(GameResult::Draw),
                _ if WINNING.contains(&word) => named.take().map(GameResult::Win),
                _ if LOSING.contains(&word) => named.take().map(|side| GameResult::Win(!side)),
                _ if CLOSING.contains(&word) => None,
                _ => {
                    ending.is_plain &= side(word).is_some();
                    let passed = side(word).and_then(|side| named.replace(side));
                    ending.note(passed.filter(|_| ending.is_plain).map(GameResult::Win));
                    continue;
                }
            };
            ending.note(result);
            ending.is_told |= word.len() > 4 && !["1/2-1/2", "½-½", "ongoing"].contains(&word);
            is_about_it = true;
        }
        // A side that is only named is the winner, as in a table.
        let winner = named.filter(|_| ending.is_plain);
        ending.note(winner.map(GameResult::Win));
        ending.is_told |= !ending.is_plain;
        (is_about_it || winner.is_some()).then_some(ending)
    }

    fn note(&mut self, result: Option<GameResult>) {
        let result = result.filter(|result| !self.results.contains(result));
        self.results.extend(result);
    }
}

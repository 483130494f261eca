//! Whole games: OpenTafl's `.otg`, and plain lists of moves. `docs/game-files.md` has the formats.

use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::moves::{leading_square, leading_squares, straight};
use super::{fen, opentafl, parse_rules, text};
use crate::rules::{Game, Move, Piece, Rules, Side};

/// The version of what we add to a game file: the three `hnefi-` tags.
const VERSION: &str = "1";
/// OpenTafl refuses a move with more capture marks than this.
const MAX_CAPTURE_MARKS: usize = 4;
/// What may follow the last move.
const CLOSING_WORDS: [&str; 14] = [
    "timeout",
    "resign",
    "resigns",
    "resigned",
    "---",
    "black",
    "white",
    "attackers",
    "defenders",
    "draw",
    "ongoing",
    "1-0",
    "0-1",
    "*",
];

/// Reads the game in a file. `default_rules` serve if it names none.
pub fn load(path: &Path, default_rules: &Arc<Rules>) -> Result<Game> {
    parse(&text::read(path)?, default_rules).with_context(|| path.display().to_string())
}

/// Writes `.otg` if the name ends so, and otherwise a plain list.
pub fn save(path: &Path, game: &Game, resigned: Option<Side>) -> Result<()> {
    let is_otg = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("otg"));
    let text = match (is_otg, resigned) {
        (true, None) => write_otg(game, &[]),
        (true, Some(side)) => {
            let termination = format!("the {side} resigned");
            write_otg(
                game,
                &[("result", result_tag(Some(Some(!side)))), ("termination", &termination)],
            )
        }
        (false, None) => write_list(game),
        (false, Some(_)) => write_list(game) + "resigned\n",
    };
    text::write_atomically(path, text.as_bytes())
}

/// The value of an `.otg` file's `result` tag, from the winner of a game that is over.
pub fn result_tag(result: Option<Option<Side>>) -> &'static str {
    match result {
        Some(Some(Side::Attackers)) => "1",
        Some(Some(Side::Defenders)) => "-1",
        Some(None) => "0",
        None => "?",
    }
}

/// Reads either format: a list is an `.otg` with no need of tags or turn numbers.
pub fn parse(text: &str, default_rules: &Arc<Rules>) -> Result<Game> {
    let (tags, body) = split_tags(text)?;
    let mut game = first_position(&tags, default_rules)?;
    let (mut closed, mut title) = (false, None);
    for (line, number) in body.lines().zip(1..) {
        let words = words(line);
        if words.first().is_some_and(|word| is_side_line(word)) {
            continue;
        }
        // A line with a mistyped move must not pass for a title.
        let is_like_move =
            |word: &String| leading_square(word).is_some() || read_move(word).is_some();
        let starts_with_move = words.iter().find(|word| !is_number(word)).is_some_and(is_like_move);
        if game.moves().is_empty()
            && !starts_with_move
            && words.iter().all(|w| read_move(w).is_none())
        {
            title = title.or(words.first().map(|word| (number, text::excerpt(word))));
            continue;
        }
        for word in words.iter().filter(|word| !is_number(word)) {
            let ply = game.moves().len() + 1;
            let result = match read_move(word) {
                Some(_) if closed => Err(anyhow::anyhow!("a move follows the end of the game")),
                Some(mv) => mv.and_then(|mv| game.play(mv).context(format!("illegal move {mv}"))),
                None if CLOSING_WORDS.contains(&word.as_str()) => {
                    closed = true;
                    Ok(())
                }
                None => Err(anyhow::anyhow!("'{}' is not a move", text::excerpt(word))),
            };
            result.with_context(|| format!("line {number}, ply {ply}"))?;
        }
    }
    if game.moves().is_empty() {
        if let Some((number, word)) =
            title.filter(|(_, word)| tags.is_empty() || word != "resigned")
        {
            bail!("line {number}: '{word}' is not a move, and no moves follow");
        }
        ensure!(!tags.is_empty(), "it holds no game");
    }
    Ok(game)
}

/// A tag's name, in lower case, and its value.
type Tag<'a> = (String, &'a str);

/// Separates `[name:value]` tags from the rest. Tags and `[comments]` are blanked out of the rest,
/// whose lines keep their numbers.
fn split_tags(mut text: &str) -> Result<(Vec<Tag<'_>>, String)> {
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

fn first_position(tags: &[Tag<'_>], default_rules: &Arc<Rules>) -> Result<Game> {
    let tag = |name: &str| tags.iter().find(|tag| tag.0 == name).map(|tag| tag.1);
    if let Some(version) = tag("hnefi-format").filter(|&version| version != VERSION) {
        bail!("it has format {}, and this release reads {VERSION}", text::excerpt(version));
    }
    let (rules, start) = match (tag("hnefi-rules"), tag("rules")) {
        (Some(name), _) => (Arc::new(parse_rules(name).context("the hnefi-rules tag")?), None),
        (None, Some(rules)) => {
            // A built-in set's game may have been saved from any position.
            let rules = opentafl::parse(rules).context("the rules tag")?;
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

/// The words of a line in lower case, up to any `#`. `1.d1-d3` is two words and `d1 d3` is one.
fn words(line: &str) -> Vec<String> {
    let line = line.split('#').next().unwrap_or_default().to_lowercase().replace('\u{2013}', "-");
    let mut words: Vec<String> = Vec::new();
    let is_square = |word: &str| matches!(leading_square(word), Some((_, "")));
    for word in line.split(|c: char| c.is_whitespace() || ",;\"".contains(c)) {
        let word = match word.split_once('.') {
            Some((number, mv)) if is_number(number) && read_move(mv).is_some() => mv,
            _ => word,
        };
        match words.last_mut() {
            _ if word.is_empty() => {}
            Some(last) if is_square(last.trim_end_matches('-')) => *last += word,
            _ => words.push(word.into()),
        }
    }
    words
}

/// A turn number, a count, or the dots that stand for a move not shown.
fn is_number(word: &str) -> bool {
    word.trim_end_matches(')').bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// The address that starts a variation, such as `12b.1.1a.`.
fn is_side_line(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit()) && word.ends_with('.') && !is_number(word)
}

/// One move as OpenTafl records it, with or without its marks.
pub fn parse_record(text: &str) -> Option<Move> {
    read_move(&text.to_lowercase())?.ok()
}

/// `None` if the word does not have the shape of a move: an optional `k`, two squares, and marks.
fn read_move(word: &str) -> Option<Result<Move>> {
    let (from, to, marks) =
        leading_squares(word).or_else(|| leading_squares(word.strip_prefix('k')?))?;
    let is_capture = |mark: &str| {
        let square = leading_square(mark).or_else(|| leading_square(mark.strip_prefix('k')?));
        matches!(square, Some((_, "")))
    };
    let marks = marks.trim_end_matches(['+', '-', '!', '?']);
    let captures =
        marks.strip_prefix('x').map(|captures| captures.split(['x', '/']).all(is_capture));
    (marks.is_empty() || captures == Some(true)).then(|| straight(from, to))
}

fn own_tags(game: &Game) -> String {
    let mut tags = format!("[hnefi-format:{VERSION}]\n[hnefi-rules:{}]\n", game.rules().name);
    if *game.start() != game.rules().start {
        let _ = writeln!(tags, "[hnefi-start:{}]", fen::long(game.start()));
    }
    tags
}

/// Our tags, then one move a line.
pub fn write_list(game: &Game) -> String {
    game.moves().iter().fold(own_tags(game), |text, mv| text + &format!("{mv}\n"))
}

/// An `.otg` file with further `tags`. A `result` among them replaces the result on the board.
pub fn write_otg(game: &Game, tags: &[(&str, &str)]) -> String {
    let mut text = own_tags(game);
    let result = result_tag(game.outcome().map(|outcome| outcome.winner));
    let result = tags.iter().all(|tag| tag.0 != "result").then_some(("result", result));
    for (name, value) in tags.iter().chain(&result) {
        let _ = writeln!(text, "[{name}:{}]", value.replace('[', "(").replace(']', ")"));
    }
    let _ = writeln!(text, "[rules:{}]\n", opentafl::write(game.rules(), game.start()));
    let mut replay = game.restarted();
    for (turn, number) in game.moves().chunks(2).zip(1..) {
        let records: Vec<String> =
            turn.iter().map(|&mv| play_and_record(&mut replay, mv)).collect();
        let _ = writeln!(text, "{number}. {}", records.join(" "));
    }
    text
}

/// A move as OpenTafl records it, such as `Kf6-f5` or `d6-d5xKd4/c5`.
fn play_and_record(game: &mut Game, mv: Move) -> String {
    let before = game.setup();
    let king = |square| if before.get(square) == Some(Piece::King) { "K" } else { "" };
    game.play(mv).expect("the moves of a game are legal");
    let captures: Vec<String> = game
        .last_captures()
        .into_iter()
        .map(|square| format!("{}{square}", king(square)))
        .collect();
    let marks = match captures.len() {
        1..=MAX_CAPTURE_MARKS => format!("x{}", captures.join("/")),
        _ => String::new(),
    };
    format!("{}{mv}{marks}", king(mv.from()))
}

//! The words of a game's text.

use anyhow::Result;

use crate::notation::{leading_square, leading_squares, straight};
use crate::rules::Move;

/// What may follow the last move.
pub(super) const CLOSING_WORDS: [&str; 14] = [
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

/// The words of a line in lower case, up to any `#`. `1.d1-d3` is two words and `d1 d3` is one.
pub(super) fn words(line: &str) -> Vec<String> {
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
pub(super) fn is_number(word: &str) -> bool {
    word.trim_end_matches(')').bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// The address that starts a variation, such as `12b.1.1a.`.
pub(super) fn is_side_line(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit()) && word.ends_with('.') && !is_number(word)
}

/// One move as OpenTafl records it, with or without its marks.
pub fn parse_record(text: &str) -> Option<Move> {
    read_move(&text.to_lowercase())?.ok()
}

/// `None` if the word does not have the shape of a move: an optional `k`, two squares, and marks.
pub(super) fn read_move(word: &str) -> Option<Result<Move>> {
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

/// Whether a line has moves, rather than being a title. A mistyped move must not pass for one.
pub(super) fn has_moves(words: &[String]) -> bool {
    let first = words.iter().find(|word| !is_number(word));
    first.is_some_and(|word| leading_square(word).is_some())
        || words.iter().any(|word| read_move(word).is_some())
}

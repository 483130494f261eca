//! Squares, moves and sides. They are written by their `Display`.

use std::fmt::Display;

use anyhow::{Context, Result, bail};

use super::text::excerpt;
use crate::rules::{MAX_SIZE, Move, Side, Square};

/// A square at the start of `text`, and what follows it. hnefatafl.org writes `0d1` on its 7x7 board,
/// and `0d10d2` for two such.
pub(crate) fn leading_square(text: &str) -> Option<(Square, &str)> {
    let (text, most) = text.strip_prefix('0').map_or((text, usize::MAX), |text| (text, 1));
    let file = text.bytes().next()?.to_ascii_lowercase().checked_sub(b'a').map(usize::from)?;
    let tail = text.get(1..)?;
    let (digits, rest) =
        tail.split_at(tail.bytes().take(most).take_while(u8::is_ascii_digit).count());
    let rank = digits.parse::<usize>().ok()?.checked_sub(1)?;
    (file < MAX_SIZE && rank < MAX_SIZE).then(|| (Square::new(file, rank), rest))
}

/// The two squares of a move at the start of `text`, and what follows them.
fn leading_squares(text: &str) -> Option<(Square, Square, &str)> {
    let (from, rest) = leading_square(text)?;
    let (to, rest) = leading_square(rest.trim_start_matches([' ', '-']))?;
    Some((from, to, rest))
}

pub(crate) fn straight(from: Square, to: Square) -> Result<Move> {
    Move::new(from, to).with_context(|| format!("{from}-{to} is not a move along a rank or file"))
}

pub fn parse_square(text: &str) -> Result<Square> {
    match leading_square(text) {
        Some((square, "")) => Ok(square),
        _ => bail!("'{}' is not a square such as d1", excerpt(text)),
    }
}

/// Reads `d1-d3`, `d1d3` or `d1 d3`, in either case.
pub fn parse_move(text: &str) -> Result<Move> {
    match leading_squares(text) {
        Some((from, to, "")) => straight(from, to),
        _ => bail!("'{}' is not a move such as d1-d3", excerpt(text)),
    }
}

/// Reads GTP's colours and HTP's roles. Black is the attackers.
pub fn parse_side(text: &str) -> Result<Side> {
    match text.to_ascii_lowercase().as_str() {
        "b" | "black" | "a" | "attacker" | "attackers" => Ok(Side::Attackers),
        "w" | "white" | "d" | "defender" | "defenders" => Ok(Side::Defenders),
        _ => bail!("'{}' is not a side: use black (attackers) or white (defenders)", excerpt(text)),
    }
}

impl serde::Serialize for Move {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Moves or squares with spaces between.
pub fn join<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_the_same_move() {
        for text in ["d1-d11", "d1d11", "d1 d11", "D1-D11", "d1 - d11"] {
            assert_eq!(parse_move(text).unwrap().to_string(), "d1-d11");
        }
        assert_eq!(parse_move("0d10d2").unwrap().to_string(), "d1-d2");
    }

    #[test]
    fn every_move_survives_being_written() {
        for (from, to) in Square::all(19).flat_map(|a| Square::all(19).map(move |b| (a, b))) {
            if let Some(mv) = Move::new(from, to) {
                assert_eq!((mv.from(), mv.to()), (from, to));
                assert_eq!(parse_move(&format!("{mv:#}")).unwrap(), mv);
            }
        }
    }

    #[test]
    fn near_misses_are_refused() {
        for text in ["", "d1", "d0-d3", "d1-d20", "z1-z3", "d1-d3x", "é1-d3", "d1-d1", "d1-e2"] {
            assert!(parse_move(text).is_err(), "{text}");
        }
    }
}

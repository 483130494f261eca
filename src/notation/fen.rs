//! Positions on one line: `ROWS SIDE`, or `ROWS LAST SIDE QUIET_PLIES PLIES`.

use anyhow::{Context, Result, bail, ensure};

use super::text::excerpt;
use super::{parse_side, parse_square};
use crate::rules::{MAX_SIZE, Piece, Setup, Side, Square};

/// Reads either form, in either case. Whether the position is possible is for `Game` to say.
pub fn parse(text: &str) -> Result<Setup> {
    let text = text.to_ascii_lowercase();
    let count = |field: &str| {
        field.parse().ok().with_context(|| format!("'{}' is not a number of plies", excerpt(field)))
    };
    let board = |rows: &str, side: &str| {
        let turn = match side {
            "a" => Side::Attackers,
            "d" => Side::Defenders,
            _ => bail!("the side to move must be a or d, not '{}'", excerpt(side)),
        };
        parse_rows(&rows.split('/').collect::<Vec<_>>(), Piece::from_letter, turn)
    };
    match text.split_whitespace().collect::<Vec<_>>()[..] {
        [rows, side] => board(rows, side),
        [rows, last, side, quiet_plies, plies] => {
            let mut setup = board(rows, side)?;
            setup.last = (last != "-").then(|| parse_square(last)).transpose()?;
            (setup.quiet_plies, setup.plies) = (count(quiet_plies)?, count(plies)?);
            Ok(setup)
        }
        _ => bail!("a FEN is ROWS SIDE, or ROWS LAST SIDE QUIET_PLIES PLIES"),
    }
}

/// Reads a FEN, or another program's position: rows that may stand between slashes, and then perhaps
/// a side and a status. `turn` serves if it names no side.
pub fn parse_any(text: &str, turn: Side) -> Result<Setup> {
    let fields: Vec<&str> = text.split_whitespace().take(6).collect();
    let rows = fields.first().copied().unwrap_or_default();
    let is_opentafls = rows.contains(['t', 'T']);
    if !is_opentafls && !rows.starts_with('/') {
        return parse(text);
    }
    ensure!(fields.len() <= 3, "such a position is ROWS, and then at most a side and a status");
    let turn = fields.get(1).map_or(Ok(turn), |side| parse_side(side))?;
    let rows = rows.trim_matches('/').split('/');
    if is_opentafls {
        let has_case = text.contains('K') && fields[0].contains('t');
        ensure!(
            has_case,
            "OpenTafl's rows need t for an attacker, T for a defender and K for the king"
        );
        return parse_rows(&rows.rev().collect::<Vec<_>>(), opentafl_piece, turn);
    }
    parse_rows(&rows.collect::<Vec<_>>(), |c| Piece::from_letter(c.to_ascii_lowercase()), turn)
}

pub(super) fn opentafl_letter(piece: Piece) -> char {
    match piece {
        Piece::Attacker => 't',
        Piece::Defender => 'T',
        Piece::King => 'K',
    }
}

pub(super) fn opentafl_piece(letter: char) -> Option<Piece> {
    [Piece::Attacker, Piece::Defender, Piece::King]
        .into_iter()
        .find(|&p| opentafl_letter(p) == letter)
}

/// Reads rows of piece letters and counts of empty squares, top rank first.
pub(super) fn parse_rows(
    rows: &[&str],
    piece: fn(char) -> Option<Piece>,
    turn: Side,
) -> Result<Setup> {
    let size = rows.len();
    ensure!((3..=MAX_SIZE).contains(&size), "a board has 3 to {MAX_SIZE} rows, not {size}");
    let mut setup = Setup::empty(size, turn);
    for (rank, row) in rows.iter().rev().enumerate() {
        let (mut file, mut gap) = (0usize, 0usize);
        for letter in row.chars() {
            if let Some(digit) = letter.to_digit(10) {
                gap = (gap * 10 + digit as usize).min(999);
                continue;
            }
            let piece = piece(letter)
                .with_context(|| format!("{letter:?} in rank {} is not a piece", rank + 1))?;
            file += std::mem::take(&mut gap);
            if file < size {
                setup.set(Square::new(file, rank), Some(piece));
            }
            file += 1;
        }
        let length = file + gap;
        ensure!(length == size, "rank {} has {length} squares on a board of {size} rows", rank + 1);
    }
    Ok(setup)
}

pub(super) fn write_rows(setup: &Setup, letter: fn(Piece) -> char) -> String {
    let row = |rank: usize| {
        let squares: Vec<_> = (0..setup.size()).map(|f| setup.get(Square::new(f, rank))).collect();
        let runs = squares.chunk_by(|left, right| left.is_none() && right.is_none());
        runs.map(|run| run[0].map_or(run.len().to_string(), |piece| letter(piece).into())).collect()
    };
    (0..setup.size()).rev().map(row).collect::<Vec<String>>().join("/")
}

fn side_letter(side: Side) -> char {
    if side == Side::Attackers { 'a' } else { 'd' }
}

pub fn short(setup: &Setup) -> String {
    format!("{} {}", write_rows(setup, Piece::letter), side_letter(setup.turn))
}

pub fn long(setup: &Setup) -> String {
    let last = setup.last.map_or("-".into(), |square| square.to_string());
    let (rows, side) = (write_rows(setup, Piece::letter), side_letter(setup.turn));
    format!("{rows} {last} {side} {} {}", setup.quiet_plies, setup.plies)
}

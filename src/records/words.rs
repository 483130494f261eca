//! The words of a line of moves.

use anyhow::Result;

use super::Mark;
use crate::notation::{leading_square, parse_side, straight};
use crate::rules::{Move, Side, Square};

const DASHES: [char; 4] = ['-', '\u{2013}', '\u{2014}', '\u{2212}'];

/// A move, and what is written on it.
pub(super) struct Written {
    pub mv: Move,
    pub captures: Vec<Square>,
    pub mark: Option<Mark>,
}

pub(super) enum Word<'a> {
    /// A turn's number, with its dot. `1b.` and `1...` stand before its second move.
    Turn {
        number: usize,
        is_second: bool,
    },
    /// Any other number, such as a count.
    Number,
    /// The dots that stand for a move not shown.
    Dots,
    /// Where an OpenTafl side line's turn belongs, such as `12b.1.1a`.
    Address(&'a str),
    Move(Result<Written>),
    Mark(Mark),
    /// Who makes the move that follows.
    Mover(Side),
    /// The brackets of a PGN side line.
    Open,
    Close,
    /// Words in round brackets, none of which might be a move.
    Aside(&'a str),
    Other(&'a str),
}

pub(super) fn is_gap(c: char) -> bool {
    c.is_whitespace() || ",;|\"'".contains(c)
}

/// The words of one line, each with the text from its start to the end of the line.
pub(super) fn words(mut rest: &str) -> impl Iterator<Item = (Word<'_>, &str)> {
    std::iter::from_fn(move || {
        let start = rest.trim_start_matches(is_gap);
        let word;
        (word, rest) = (!start.is_empty()).then(|| first_word(start))?;
        Some((word, start))
    })
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| is_gap(c) || c == '(' || c == ')').unwrap_or(text.len()))
}

fn first_word(text: &str) -> (Word<'_>, &str) {
    if let Some(inside) = text.strip_prefix('(') {
        let (aside, rest) = inside.split_at(inside.find(['(', ')']).unwrap_or(0));
        let is_aside = !aside.is_empty() && !might_be_move(aside);
        return match rest.strip_prefix(')').filter(|_| is_aside) {
            Some(rest) => (Word::Aside(aside), rest),
            None => (Word::Open, inside),
        };
    }
    if let Some(rest) = text.strip_prefix(')') {
        return (Word::Close, rest);
    }
    if let Some((written, rest)) = leading_move(text) {
        return (Word::Move(written), rest);
    }
    let (word, rest) = split_word(text);
    if let Some(found) = numbering(text, word, rest) {
        return found;
    }
    let is_before_move = leading_move(rest.trim_start_matches(is_gap)).is_some();
    match (Mark::from_sign(word), is_before_move.then(|| parse_side(word.trim_end_matches(':')))) {
        (Some(mark), _) => (Word::Mark(mark), rest),
        (_, Some(Ok(side))) => (Word::Mover(side), rest),
        _ => (Word::Other(word), rest),
    }
}

/// A number, dots or an address at the start of `text`, whose first word is `word`.
fn numbering<'a>(text: &'a str, word: &'a str, rest: &'a str) -> Option<(Word<'a>, &'a str)> {
    let tail = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = &text[..text.len() - tail.len()];
    let turn = |is_second| Word::Turn { number: digits.parse().unwrap_or(usize::MAX), is_second };
    if !digits.is_empty()
        && let Some(rest) = tail.strip_prefix(')')
    {
        return Some((turn(false), rest));
    }
    let address = word.trim_end_matches('.');
    let is_place =
        |part: &str| part.strip_suffix(|c: char| c.is_ascii_alphabetic()).is_some_and(is_number);
    let mut parts = address.split('.').enumerate();
    if address.matches('.').count().is_multiple_of(2)
        && address.contains('.')
        && parts.all(|(index, part)| if index % 2 == 0 { is_place(part) } else { is_number(part) })
    {
        return Some((Word::Address(address), rest));
    }
    if is_number(address) && word == address
        || address.contains('.') && address.split('.').all(is_number)
    {
        return Some((Word::Number, rest));
    }
    let dots =
        tail.strip_prefix(['a', 'b', 'A', 'B']).filter(|_| !digits.is_empty()).unwrap_or(tail);
    let after = dots.trim_start_matches(['.', '\u{2026}']);
    match dots.len() - after.len() {
        0 => None,
        _ if digits.is_empty() => Some((Word::Dots, after)),
        count => Some((turn(count > 1 || tail.starts_with(['b', 'B'])), after)),
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A square, perhaps with OpenTafl's `K` before it.
fn leading_piece(text: &str) -> Option<(Square, &str)> {
    leading_square(text).or_else(|| leading_square(text.strip_prefix(['k', 'K'])?))
}

/// What has the shape of a move at the start of `text`: two squares, captures and signs.
fn leading_move(text: &str) -> Option<(Result<Written>, &str)> {
    let (from, rest) = leading_piece(text)?;
    let (to, rest) = leading_square(rest.trim_start_matches(|c| is_gap(c) || DASHES.contains(&c)))?;
    let ((mut tail, rest), mut captures) = (split_word(rest), Vec::new());
    while let Some(taken) = tail.strip_prefix(['x', 'X', '/']) {
        let square;
        (square, tail) = leading_piece(taken)?;
        captures.push(square);
    }
    let signs = tail.trim_end_matches('.');
    let mark = Mark::from_sign(signs.trim_matches(['+', '-']));
    let is_move = signs.chars().all(|sign| "+-!?".contains(sign));
    is_move.then(|| (straight(from, to).map(|mv| Written { mv, captures, mark }), rest))
}

/// One move as OpenTafl records it, with or without its captures.
pub fn parse_record(text: &str) -> Option<Move> {
    leading_move(text).filter(|(_, rest)| rest.is_empty())?.0.ok().map(|written| written.mv)
}

/// Whether some text could be moves, however mistyped: it has two squares, or one and no real word.
/// `B2 league` could not, and `d1-33` could.
pub(super) fn might_be_move(text: &str) -> bool {
    let mut squares = 0;
    let mut has_word = false;
    for run in text.split_inclusive(|c: char| !c.is_alphabetic()) {
        let letters = run.trim_end_matches(|c: char| !c.is_alphabetic());
        let is_file = letters.ends_with(|c: char| matches!(c.to_ascii_lowercase(), 'a'..='s'));
        if is_file && letters.len() <= 2 && run.ends_with(|c: char| c.is_ascii_digit()) {
            squares += 1;
            if squares > 1 {
                return true;
            }
        } else if letters.len() > 2 && !has_word {
            has_word = parse_side(letters).is_err();
        }
    }
    squares == 1 && !has_word
}

/// Whether a phrase is moves and what goes with them, and nothing else.
pub(super) fn is_all_moves(phrase: &str) -> bool {
    might_be_move(phrase) && !words(phrase).any(|(word, _)| matches!(word, Word::Other(_)))
}

/// The number of the turn that a phrase of moves begins with.
pub(super) fn leading_turn(phrase: &str) -> Option<usize> {
    match words(phrase).next()?.0 {
        Word::Turn { number, is_second: false } if might_be_move(phrase) => Some(number),
        _ => None,
    }
}

//! Cuts a text at its comments, tags and line ends.

use anyhow::{Result, anyhow};

use super::words::is_gap;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Between `[` and `]`: a tag, or a comment.
    Bracket,
    /// After `#`, or between `{` and `}`.
    Remark,
    /// Any other stretch of one line.
    Phrase,
}

#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub kind: Kind,
    /// Without its brackets.
    pub text: &'a str,
    /// Where it begins in the whole text, brackets included.
    pub at: usize,
    pub line: usize,
}

/// The pieces of a text that begins on `line`. The first error is the last item.
pub(super) fn pieces(whole: &str, mut line: usize) -> impl Iterator<Item = Result<Piece<'_>>> {
    let mut rest = whole;
    std::iter::from_fn(move || {
        let start = rest.trim_start_matches(is_gap);
        line += rest[..rest.len() - start.len()].matches('\n').count();
        let up_to = |ends: &[char]| start.split_at(start.find(ends).unwrap_or(start.len()));
        let opener = start.chars().next()?;
        let (kind, parts) = match opener {
            '[' => (Kind::Bracket, start[1..].split_once(']')),
            '{' => (Kind::Remark, start[1..].split_once('}')),
            '#' => (Kind::Remark, Some(up_to(&['\n'])).map(|(text, rest)| (&text[1..], rest))),
            _ => (Kind::Phrase, Some(up_to(&['\n', '[', '{', '#']))),
        };
        rest = parts.map_or_default(|parts| parts.1);
        let Some((text, _)) = parts else {
            return Some(Err(anyhow!("line {line}: a '{opener}' is never closed")));
        };
        let piece = Piece { kind, text, at: whole.len() - start.len(), line };
        line += text.matches('\n').count();
        Some(Ok(piece))
    })
}

//! Reads a row of a table of games: the moves, among cells such as counts, names and the result.

use anyhow::{Context, Result, ensure};

use super::draft::Draft;
use super::list::Reader;
use super::pieces::pieces;
use super::result::Ending;
use super::tags::Tags;
use super::words::{Word, is_gap, might_be_move, words};
use crate::rules::Side;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

/// Whether a line has moves and a result, as a table's rows do. A side before one move is its maker.
pub(super) fn is_row(text: &str) -> bool {
    let is_result = |cell| Ending::parse(cell, Side::Attackers).is_some_and(|it| it.is_plain);
    let is_move = |(word, _): &(Word<'_>, &str)| matches!(word, Word::Move(_));
    let mut tail = words(text).skip_while(|it| !is_move(it));
    let is_after = tail
        .find(|(word, _)| matches!(word, Word::Other(_)))
        .is_some_and(|(_, rest)| !might_be_move(rest) && rest.split(SEPARATORS).any(is_result));
    let mut cells = text.split(SEPARATORS);
    is_after
        || cells.by_ref().take_while(|cell| !might_be_move(cell)).any(is_result)
            && cells.any(|cell| words(cell).filter(is_move).nth(1).is_some())
}

/// `tags` are those above the table.
pub(super) fn read(row: &str, line: usize, tags: &Tags) -> Result<Draft> {
    // The moves run from the first word that might be one to the end of the last cell that has one.
    let mut words = row.split_inclusive(is_gap);
    let first: usize = words.by_ref().take_while(|word| !might_be_move(word)).map(str::len).sum();
    let has_ending =
        || row.split(SEPARATORS).any(|it| Ending::parse(it, Side::Attackers).is_some());
    ensure!(first < row.len() || has_ending(), "line {line}: it has no moves");
    let (before, rest) = row.split_at(first);
    let cells = rest.split_inclusive(SEPARATORS).rev();
    let last: usize = cells.take_while(|cell| !might_be_move(cell)).map(str::len).sum();
    let (moves, after) = rest.split_at(if last < rest.len() { rest.len() - last } else { last });

    let mut reader = Reader::new(Draft { tags: tags.clone(), ..Draft::default() });
    let mut read = || {
        pieces(moves, line).try_for_each(|piece| reader.piece(piece?))?;
        for cell in before.split(SEPARATORS).chain(after.split(SEPARATORS)) {
            if let Some(ending) = Ending::parse(cell, Side::Attackers).filter(|it| it.is_plain) {
                reader.draft.close(&ending, cell).with_context(|| format!("line {line}"))?;
            }
        }
        Ok(())
    };
    let read = read();
    Ok(reader.finish(read))
}

//! Commands for whole games.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{Request, Session};
use crate::notation::{fen, text};
use crate::protocol::{number, path};
use crate::records::{self, Reading, Record};
use crate::rules::GameResult;

/// The file that the game came from.
pub(super) struct Loaded {
    path: PathBuf,
    record: Record,
    /// Whether the record holds all that the file does.
    is_whole: bool,
}

/// The part of a command that is not a comment. In a command that takes a file, a `#` belongs to the
/// name if it is within quotes, within a word, or at the start of an ending such as `#2.otg`.
pub(super) fn without_comment(line: &str) -> &str {
    let takes_file = |word: &str| {
        ["loadgame", "savegame", "network"].iter().any(|it| it.eq_ignore_ascii_case(word))
    };
    let has_name = line.split('#').take(1).flat_map(str::split_whitespace).take(3).any(takes_file);
    let last_space = line.rfind(' ');
    let mut is_quoted = false;
    let end = line.char_indices().find(|&(at, c)| {
        is_quoted ^= c == '"';
        let is_ending = || last_space == at.checked_sub(1) && line[at..].contains('.');
        c == '#' && !(has_name && (is_quoted || !line[..at].ends_with([' ', '"']) || is_ending()))
    });
    line[..end.map_or(line.len(), |(at, _)| at)].trim_end()
}

pub(super) fn loadgame(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    // A name may hold spaces, and may even end in a number.
    let (file, ply) = match request.text.rsplit_once(' ') {
        Some((file, ply)) if !path(request.text).is_file() && ply.parse::<f64>().is_ok() => {
            (path(file.trim_end()), Some(ply))
        }
        _ => (path(request.text), None),
    };
    let load = || {
        let (text, name) = (text::read(file)?, || file.display().to_string());
        let source = records::only_game(&text).with_context(name)?;
        let Reading { record, fault } = source.read(session.engine.rules()).with_context(name)?;
        let (mut game, is_whole) = (record.game(), source.fits_otg() && fault.is_none());
        let plies = game.moves().len();
        // A faulty game can be loaded up to its fault.
        let kept = match (ply.map(|ply| number("the ply", ply, 0..=plies)), fault) {
            (Some(Ok(kept)), _) => kept,
            (_, Some(fault)) => return Err(fault.context(name())),
            (kept, None) => kept.transpose()?.unwrap_or(plies),
        };
        (kept..plies).for_each(|_| _ = game.undo());
        Ok((game, Loaded { path: file.into(), record, is_whole }))
    };
    let (game, loaded) = load().context("cannot load file")?;
    session.new_game(game)?;
    session.loaded = Some(loaded);
    Ok(String::new())
}

pub(super) fn savegame(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    let (file, game) = (path(request.text), session.engine.game());
    let save = || {
        ensure!(
            !request.text.starts_with('"') || request.text.ends_with('"'),
            "a quote is not closed"
        );
        let continued = session.loaded.as_ref().and_then(|loaded| loaded.record.continued(game));
        if let Some(Loaded { path, record, is_whole }) = &session.loaded {
            let keeps_notes = record.is_bare() || continued.is_some() && records::is_otg(file);
            if !(*is_whole && keeps_notes) {
                text::check_apart(path, file)?;
            }
        }
        let mut record = continued.unwrap_or_else(|| Record::of(game));
        if let Some(loser) = session.resigned {
            record.set_result(Some(GameResult::Win(!loser)), &format!("the {loser} resigned"));
        }
        records::save(file, &record)
    };
    save().context("cannot save file")?;
    Ok(String::new())
}

pub(super) fn get_game(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    let game = session.engine.game();
    let record = session.loaded.as_ref().and_then(|loaded| loaded.record.continued(game));
    let tags: BTreeMap<_, _> = record.iter().flat_map(Record::tags).collect();
    let (rules, start, moves) = (&game.rules().name, fen::long(game.start()), game.moves());
    Ok(json!({ "rules": rules, "start": start, "moves": moves, "tags": tags }).to_string())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_hash_in_a_name_begins_no_comment() {
        for (line, command) in [
            ("savegame game#2.otg", "savegame game#2.otg"),
            ("7 SaveGame \"my game # 2\" # why", "7 SaveGame \"my game # 2\""),
            ("savegame my game #2.otg", "savegame my game #2.otg"),
            ("loadgame \"a.otg\"#why", "loadgame \"a.otg\""),
            ("loadgame a.otg 5 #why", "loadgame a.otg 5"),
            ("loadgame a.otg # see b.otg", "loadgame a.otg"),
            ("# savegame a.otg", ""),
            ("play b d1-d3#why.", "play b d1-d3"),
        ] {
            assert_eq!(super::without_comment(line), command);
        }
    }
}

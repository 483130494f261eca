//! Writing games.

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;

use super::VERSION;
use crate::notation::{fen, opentafl, text};
use crate::rules::{Game, GameResult, Move, Piece, Side};

/// OpenTafl refuses a move with more capture marks than this.
const MAX_CAPTURE_MARKS: usize = 4;

/// Writes `.otg` if the name ends so, and otherwise a plain list.
pub fn save(path: &Path, game: &Game, resigned: Option<Side>) -> Result<()> {
    let is_otg = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("otg"));
    let text = match (is_otg, resigned) {
        (true, None) => write_otg(game, &[]),
        (true, Some(side)) => {
            let termination = format!("the {side} resigned");
            write_otg(
                game,
                &[
                    ("result", result_tag(Some(GameResult::Win(!side)))),
                    ("termination", &termination),
                ],
            )
        }
        (false, None) => write_list(game),
        (false, Some(_)) => write_list(game) + "resigned\n",
    };
    text::write_atomically(path, text.as_bytes())
}

/// The value of an `.otg` file's `result` tag, from the winner of a game that is over.
pub fn result_tag(result: Option<GameResult>) -> &'static str {
    match result {
        Some(GameResult::Win(Side::Attackers)) => "1",
        Some(GameResult::Win(Side::Defenders)) => "-1",
        Some(GameResult::Draw) => "0",
        None => "?",
    }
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
    write_annotated(game, tags, &[])
}

/// The same with a comment on each of the first moves.
pub fn write_annotated(game: &Game, tags: &[(&str, &str)], comments: &[String]) -> String {
    let mut comments = comments.chunks(2);
    let mut text = own_tags(game);
    let result = result_tag(game.outcome().map(|outcome| outcome.result()));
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
        if let Some(pair) = comments.next() {
            let pair: Vec<String> =
                pair.iter().map(|text| text.replace(['[', ']', '|'], " ")).collect();
            let _ = writeln!(text, "[{}]\n", pair.join("|"));
        }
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

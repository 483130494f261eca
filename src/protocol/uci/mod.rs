//! UCI, in TaflZero's dialect and with what standard tools expect. See `protocol/uci.md`.

mod go;
mod options;
mod perft;

use anyhow::{Context, Result, bail};

use super::{Console, split_word};
use crate::engine::Engine;
use crate::notation::text::excerpt;
use crate::notation::{diagram, fen, parse_move};
use crate::rules::{Game, Outcome, Reason, Side};

struct Session<'a> {
    engine: &'a mut Engine,
    console: &'a mut Console,
    multipv: usize,
}

pub(super) fn serve(engine: &mut Engine, console: &mut Console) {
    let mut session = Session { engine, console, multipv: 1 };
    while let Some(line) = session.console.read() {
        let (name, rest) = split_word(line.start());
        let name = name.to_lowercase();
        let result = line.text().and_then(|_| match name.as_str() {
            "go" => go::go(&mut session, rest, line.asked),
            "perft" => perft::perft(
                session.console,
                session.engine.game(),
                &rest.to_lowercase(),
                line.asked,
            ),
            _ => session.run(&name, rest),
        });
        match result {
            Ok(reply) if reply.is_empty() => {}
            Ok(reply) => session.console.send(&reply),
            Err(error) => {
                let message = format!("{error:#}").replace('\n', " ");
                // Whoever sent `go` is waiting for this line.
                let end = if name == "go" { "\nbestmove (none)" } else { "" };
                session.console.send(&format!("info string error: {message}{end}"));
            }
        }
        if name == "quit" {
            return;
        }
    }
}

impl Session<'_> {
    fn run(&mut self, name: &str, rest: &str) -> Result<String> {
        let game = self.engine.game();
        Ok(match name {
            "" | "stop" | "ponderhit" | "debug" => String::new(),
            "uci" => format!(
                "id name Hnefi {}\nid author the Hnefi authors\n{}\ninfo string device {}\nuciok",
                env!("CARGO_PKG_VERSION"),
                options::list(self.engine),
                self.engine.network().device
            ),
            "isready" => "readyok".into(),
            "setoption" => options::set(self, rest)?,
            "ucinewgame" => {
                self.engine.new_game(Game::new(game.rules().clone()))?;
                String::new()
            }
            "position" => self.position(rest)?,
            "result" => format!("result {}", game.outcome().map_or("none".into(), describe)),
            "randommove" => match self.engine.random_move() {
                Some(mv) => format!("randommove {mv:#}"),
                None => "randommove (none)".into(),
            },
            "board" => format!("{}\nFEN: {}\n", diagram(game), fen::long(&game.setup())),
            "quit" => "bye".into(),
            _ => "unknown command".into(),
        })
    }

    /// The position changes only if every move is legal.
    fn position(&mut self, typed: &str) -> Result<String> {
        let text = typed.to_ascii_lowercase();
        let (start, moves) = text.split_once("moves").unwrap_or((&text, ""));
        let rules = self.engine.rules().clone();
        let (mut game, name) = match split_word(start.trim_end()) {
            ("startpos", "") => (Game::new(rules), "startpos".into()),
            ("fen", given) => {
                // Only case tells OpenTafl's pieces apart.
                let setup = fen::parse_any(split_word(&typed[..start.len()]).1, rules.start.turn);
                let game = setup.and_then(|setup| Game::from_setup(rules, setup));
                (game.context("invalid position")?, format!("fen '{given}'"))
            }
            _ => bail!("use position startpos [moves ...] or position fen FEN [moves ...]"),
        };
        for (word, ply) in moves.split_whitespace().zip(1..) {
            let played = parse_move(word).and_then(|mv| game.play(mv));
            played.with_context(|| format!("invalid move '{}' at ply {ply}", excerpt(word)))?;
        }
        let count = format!(" ({} moves)", game.moves().len());
        self.engine.set_game(game)?;
        Ok(format!("position set to {name}{}", if text == "startpos" { "" } else { &count }))
    }
}

/// The winner, and the dialect's name for the reason.
fn describe(Outcome { winner, reason }: Outcome) -> String {
    let Some(winner) = winner else { return format!("draw {reason}") };
    let prefix = if winner == Side::Attackers { "atk" } else { "def" };
    let name = match reason {
        Reason::KingCaptured => "capture".into(),
        Reason::Encircled => "surrounded".into(),
        Reason::Repetition => "threefold".into(),
        _ => reason.to_string(),
    };
    format!("{winner} {prefix}_{name}")
}

//! GTP 2, with the Hnefatafl Text Protocol's names beside its own. See `protocol/gtp.md`.

mod board;
mod files;
mod play;
mod settings;

use std::time::Instant;

use anyhow::{Result, anyhow, ensure};

use super::console::{Console, InputLine};
use super::split_word;
use crate::engine::Engine;
use crate::rules::Side;

type Handler = fn(&mut Session<'_>, &Request<'_>) -> Result<String>;

/// A command's name, the arguments that it takes (optional ones in brackets), and what runs it.
struct Command(&'static str, &'static str, Handler);

const COMMANDS: &[Command] = &[
    Command("protocol_version", "", |_, _| Ok("2".into())),
    Command("name", "", |_, _| Ok("Hnefi".into())),
    Command("version", "", |_, _| Ok(env!("CARGO_PKG_VERSION").into())),
    Command("known_command", "NAME", |_, request| Ok(find(request.words[0]).is_some().to_string())),
    Command("list_commands", "", |_, _| {
        Ok(COMMANDS.iter().map(|c| c.0).collect::<Vec<_>>().join("\n"))
    }),
    Command("quit", "", quit),
    Command("boardsize", "N", board::boardsize),
    Command("board_size", "N", board::board_size),
    Command("clear_board", "", board::clear_board),
    Command("komi", "NUMBER", board::komi),
    Command("first_move", "SIDE", board::first_move),
    Command("set_rules", "NAME ...", board::set_rules),
    Command("get_rules", "", board::get_rules),
    Command("set_position", "FEN ...", board::set_position),
    Command("get_position", "", board::get_position),
    Command("get_game", "", files::get_game),
    Command("showboard", "", board::showboard),
    Command("show_board", "", board::showboard),
    Command("show_board_open_tafl", "", board::show_board_open_tafl),
    Command("legal_moves", "", board::legal_moves),
    Command("play_from", "", board::play_from),
    Command("play_to", "SIDE SQUARE", board::play_to),
    Command("last_captures", "", board::last_captures),
    Command("result", "", board::result),
    Command("final_score", "", board::final_score),
    Command("final_status", "", board::final_status),
    Command("loadgame", "FILE [PLY] ...", files::loadgame),
    Command("savegame", "FILE ...", files::savegame),
    Command("play", "SIDE MOVE ...", play::play),
    Command("undo", "", play::undo),
    Command("play_undo", "", play::undo),
    Command("genmove", "[SIDE]", play::genmove),
    Command("reg_genmove", "[SIDE]", play::reg_genmove),
    Command("generate_move", "[SIDE]", play::generate_move),
    Command("analyze", "...", play::analyze),
    Command("kata-analyze", "...", play::analyze),
    Command("genmove_analyze", "...", play::genmove_analyze),
    Command("kata-genmove_analyze", "...", play::genmove_analyze),
    Command("solve", "[SECONDS]", play::solve),
    Command("raw_net", "", play::raw_net),
    Command("search_stats", "", play::search_stats),
    Command("time_settings", "SETTINGS ...", settings::time_settings),
    Command("kata-time_settings", "SETTINGS ...", settings::kata_time_settings),
    Command("time_left", "SIDE SECONDS [STONES]", settings::time_left),
    Command("set_param", "NAME VALUE ...", settings::set_param),
    Command("get_param", "NAME", settings::get_param),
    Command("list_params", "", settings::list_params),
    Command("clear_cache", "", settings::clear_cache),
    Command("get_network", "", |session, _| Ok(session.engine.network().name.clone())),
    Command("get_device", "", |session, _| Ok(session.engine.network().device.clone())),
];

fn find(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.0.eq_ignore_ascii_case(name))
}

struct Request<'a> {
    id: &'a str,
    /// All that follows the command's name.
    text: &'a str,
    words: Vec<&'a str>,
    asked: Instant,
}

struct Session<'a> {
    engine: &'a mut Engine,
    console: &'a mut Console,
    resigned: Option<Side>,
    loaded: Option<files::Loaded>,
    /// Whether `board_size` has chosen hnefatafl.org's game, whose spelling of squares shows its size.
    speaks_htp: bool,
    /// Whether the engine made the last move, and has more to learn about the position.
    can_ponder: bool,
    /// Whether the reply being given has already begun.
    is_streaming: bool,
    has_quit: bool,
}

pub(super) fn serve(engine: &mut Engine, console: &mut Console) {
    let mut session = Session {
        engine,
        console,
        resigned: None,
        loaded: None,
        speaks_htp: false,
        can_ponder: false,
        is_streaming: false,
        has_quit: false,
    };
    while !session.has_quit {
        play::ponder(&mut session);
        let Some(line) = session.console.read() else { return };
        session.answer(&line);
    }
}

fn quit(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    session.has_quit = true;
    Ok(String::new())
}

impl Session<'_> {
    fn answer(&mut self, line: &InputLine) {
        let text = files::without_comment(line.start());
        if text.is_empty() && line.text().is_ok() {
            return;
        }
        let (id, command) = match split_word(text) {
            (id, rest) if id.len() <= 20 && id.bytes().all(|byte| byte.is_ascii_digit()) => {
                (id, rest)
            }
            _ => ("", text),
        };
        let (name, text) = split_word(command);
        let request =
            Request { id, text, words: text.split_whitespace().collect(), asked: line.asked };
        let result = line.text().and_then(|_| self.run(name, &request));
        let reply = match (result, std::mem::take(&mut self.is_streaming)) {
            (Ok(last), true) if last.is_empty() => String::new(),
            (Ok(last), true) => format!("{last}\n"),
            (Ok(text), false) => format!("={id} {text}\n"),
            (Err(error), true) => {
                log::error!("{error:#}");
                String::new()
            }
            (Err(error), false) => format!("?{id} {}\n", format!("{error:#}").replace('\n', " ")),
        };
        self.console.send(&reply);
    }

    fn run(&mut self, name: &str, request: &Request<'_>) -> Result<String> {
        let Command(name, usage, handler) = find(name).ok_or_else(|| anyhow!("unknown command"))?;
        let required =
            usage.split_whitespace().filter(|word| !word.starts_with(['[', '.'])).count();
        let most =
            if usage.ends_with("...") { usize::MAX } else { usage.split_whitespace().count() };
        let usage = format!("{name} {}", usage.trim_end_matches("..."));
        ensure!(
            (required..=most).contains(&request.words.len()),
            "syntax error: use {}",
            usage.trim_end()
        );
        handler(self, request)
    }
}

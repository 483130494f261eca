//! Commands that set up a game, or ask about it.

use anyhow::{Context, Result, ensure};

use super::{Request, Session};
use crate::notation::{
    describe_rules, diagram, fen, join, parse_rules, parse_side, parse_square, text,
};
use crate::protocol::{number, path, role};
use crate::records::{self, Reading};
use crate::rules::{Game, GameResult, Rules, Side, Square};

impl Session<'_> {
    fn new_game(&mut self, game: Game) -> Result<String> {
        self.engine.new_game(game)?;
        (self.resigned, self.can_ponder) = (None, false);
        Ok(String::new())
    }

    /// `None` while the game goes on.
    fn result(&self) -> Option<GameResult> {
        self.resigned.map(|side| GameResult::Win(!side)).or(self
            .engine
            .game()
            .outcome()
            .map(|end| end.result()))
    }

    fn moves(&self) -> Vec<crate::rules::Move> {
        let mut moves = self.engine.game().legal_moves();
        moves.retain(|_| self.resigned.is_none());
        moves.sort_by_key(|mv| (mv.from(), mv.to()));
        moves
    }
}

pub(super) fn boardsize(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    let size: usize = number("the size", request.words[0], 1..=99).context("unacceptable size")?;
    let mut choices = [Rules::clone(session.engine.rules())].into_iter().chain(Rules::presets());
    let rules = choices.find(|rules| rules.size() == size).context("unacceptable size")?;
    session.new_game(Game::new(rules))
}

pub(super) fn clear_board(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    session.new_game(Game::new(session.engine.rules().clone()))
}

/// GTP requires it; tafl has no use for it.
pub(super) fn komi(_: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    ensure!(request.words[0].parse::<f64>().is_ok(), "syntax error: komi must be a number");
    Ok(String::new())
}

pub(super) fn first_move(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    let rules = session.engine.rules().clone();
    let mut start = rules.start.clone();
    start.turn = parse_side(request.words[0])?;
    session.new_game(Game::from_setup(rules, start)?)
}

pub(super) fn set_rules(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    session.new_game(Game::new(parse_rules(request.text)?))
}

pub(super) fn get_rules(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    Ok(describe_rules(session.engine.rules()).to_string())
}

pub(super) fn set_position(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    let rules = session.engine.rules().clone();
    let game = fen::parse(request.text).and_then(|setup| Game::from_setup(rules, setup));
    session.new_game(game.context("invalid position")?)
}

pub(super) fn get_position(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    Ok(fen::short(&session.engine.game().setup()))
}

pub(super) fn showboard(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    Ok(format!("\n{}", diagram(session.engine.game())))
}

/// Despite HTP's name for it, this is a FEN's rows in capitals.
pub(super) fn show_board_open_tafl(
    session: &mut Session<'_>,
    request: &Request<'_>,
) -> Result<String> {
    let fen = get_position(session, request)?;
    Ok(format!("/{}/", crate::protocol::split_word(&fen).0.to_uppercase()))
}

pub(super) fn legal_moves(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    Ok(join(session.moves()))
}

pub(super) fn play_from(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    session.check_turn(None)?;
    let mut origins: Vec<Square> = session.moves().into_iter().map(|mv| mv.from()).collect();
    origins.dedup();
    Ok(format!("{} {}", role(session.engine.game().turn()), join(origins)))
}

pub(super) fn play_to(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    session.check_turn(Some(request.words[0]))?;
    let from = parse_square(request.words[1])?;
    ensure!(from.is_within(session.engine.rules().size()), "{from} is not on the board");
    Ok(join(session.moves().into_iter().filter(|mv| mv.from() == from).map(|mv| mv.to())))
}

pub(super) fn last_captures(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    Ok(join(session.engine.game().last_captures()))
}

pub(super) fn result(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    Ok(match (session.resigned, session.engine.game().outcome()) {
        (Some(loser), _) => format!("{} resignation", !loser),
        (None, Some(outcome)) => outcome.to_string(),
        (None, None) => "ongoing".into(),
    })
}

pub(super) fn final_score(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    let margin = if session.resigned.is_some() { 'R' } else { '1' };
    Ok(match session.result().context("cannot score")? {
        GameResult::Win(Side::Attackers) => format!("B+{margin}"),
        GameResult::Win(Side::Defenders) => format!("W+{margin}"),
        GameResult::Draw => "0".into(),
    })
}

pub(super) fn final_status(session: &mut Session<'_>, _: &Request<'_>) -> Result<String> {
    Ok(match session.result() {
        Some(GameResult::Win(side)) => format!("{}_wins", role(side)),
        Some(GameResult::Draw) => "draw".into(),
        None => "ongoing".into(),
    })
}

pub(super) fn loadgame(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    // A name may hold spaces, and may even end in a number.
    let (file, ply) = match request.text.rsplit_once(' ') {
        Some((file, ply)) if !path(request.text).is_file() && ply.parse::<f64>().is_ok() => {
            (file.trim_end(), Some(ply))
        }
        _ => (request.text, None),
    };
    let load = || {
        let text = text::read(path(file))?;
        let name = || path(file).display().to_string();
        let Reading { mut game, fault, .. } =
            records::read(&text, session.engine.rules()).with_context(name)?;
        let plies = game.moves().len();
        // A faulty game can be loaded up to its fault.
        let kept = match (ply.map(|ply| number("the ply", ply, 0..=plies)), fault) {
            (Some(Ok(kept)), _) => kept,
            (_, Some(fault)) => return Err(fault.context(name())),
            (kept, None) => kept.transpose()?.unwrap_or(plies),
        };
        (kept..plies).for_each(|_| _ = game.undo());
        Ok(game)
    };
    let game = load().context("cannot load file")?;
    session.new_game(game)
}

pub(super) fn savegame(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    records::save(path(request.text), session.engine.game(), session.resigned)
        .context("cannot save file")?;
    Ok(String::new())
}

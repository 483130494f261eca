//! Commands that set up a game, or ask about it.

use anyhow::{Context, Result, ensure};

use super::{Request, Session};
use crate::notation::{
    describe_rules, diagram, fen, join, parse_rules, parse_side, parse_square, site,
};
use crate::protocol::{number, role};
use crate::rules::{Dialect, Game, GameResult, Rules, Side, Square};

impl Session<'_> {
    pub(super) fn new_game(&mut self, game: Game) -> Result<String> {
        self.engine.new_game(game)?;
        (self.resigned, self.loaded, self.can_ponder) = (None, None, false);
        Ok(String::new())
    }

    /// Squares in a reply to one of HTP's commands.
    pub(super) fn spell(&self, squares: impl IntoIterator<Item = Square>) -> String {
        let rules = self.engine.rules();
        let is_sites = rules.dialect == Dialect::HnefataflOrg && self.speaks_htp;
        let size = if is_sites { rules.size() } else { 11 };
        join(squares.into_iter().map(|square| site::spell(square, size)))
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

/// HTP's referee plays by hnefatafl.org's rules, at the sizes that it has.
pub(super) fn board_size(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    let rules = request.words[0].parse().ok().and_then(|size| site::rules(size).ok());
    let Some(rules) = rules else { return boardsize(session, request) };
    session.speaks_htp = true;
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
    let setup = fen::parse_any(request.text, rules.start.turn);
    let game = setup.and_then(|setup| Game::from_setup(rules, setup));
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
    Ok(format!("{} {}", role(session.engine.game().turn()), session.spell(origins)))
}

pub(super) fn play_to(session: &mut Session<'_>, request: &Request<'_>) -> Result<String> {
    session.check_turn(Some(request.words[0]))?;
    let from = parse_square(request.words[1])?;
    ensure!(from.is_within(session.engine.rules().size()), "{from} is not on the board");
    Ok(session.spell(session.moves().into_iter().filter(|mv| mv.from() == from).map(|mv| mv.to())))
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

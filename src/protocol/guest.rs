//! Playing under another program's referee, which is always right.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};

use crate::engine::Engine;
use crate::rules::{Game, Move, Repetition, Rules, Setup, Side, Square};
use crate::search::{Allowance, Among, Limits, Observer, Report};

pub(super) struct Guest {
    pub engine: Engine,
    /// Our set for this referee. The engine's game may have laxer ones for a move.
    rules: Arc<Rules>,
    /// The move on offer, and then the others from best to worst.
    choices: Vec<Move>,
    /// Seconds kept back from the referee's time, for the way to it.
    lag: f64,
}

/// What is left of the referee's `allowance`, but at least half, and no more than `--movetime`.
fn own_time(allowance: Allowance, lag: f64, movetime: Option<f64>) -> Allowance {
    let seconds = (allowance.seconds - lag).max(allowance.seconds / 2.0);
    Allowance { seconds, ..allowance }.at_most(movetime.unwrap_or(f64::INFINITY))
}

fn has_board(game: &Game, board: &Setup) -> bool {
    game.rules().size() == board.size()
        && Square::all(board.size()).all(|square| game.piece(square) == board.get(square))
}

/// The game after a move that gives `board`, trying `likely` first.
fn continued(game: &Game, board: &Setup, likely: Option<Move>) -> Option<Game> {
    let mut game = game.clone();
    for mv in likely.into_iter().chain(game.legal_moves()) {
        if game.play(mv).is_ok() {
            if has_board(&game, board) {
                return Some(game);
            }
            game.undo();
        }
    }
    None
}

/// `game` with one more move, which gave `board`. If no move of ours does, it is a new game from
/// that board, whose side to move is then taken on trust.
pub(super) fn follow(
    game: &Game,
    rules: &Arc<Rules>,
    board: &Setup,
    likely: Option<Move>,
) -> Result<Game> {
    if let Some(game) = continued(game, board, likely).filter(|game| game.rules() == rules) {
        return Ok(game);
    }
    log::debug!("taking the referee's board");
    let mut board = board.clone();
    board.plies = game.setup().plies.saturating_add(1);
    Game::from_setup(rules.clone(), board).context("the referee's board cannot be played")
}

impl Guest {
    pub fn new(engine: Engine, lag: f64) -> Guest {
        Guest { rules: engine.rules().clone(), engine, choices: Vec::new(), lag }
    }

    pub fn begin(&mut self, rules: Rules) -> Result<()> {
        (self.rules, self.choices) = (Arc::new(rules), Vec::new());
        self.engine.new_game(Game::new(self.rules.clone()))
    }

    pub fn rules(&self) -> &Arc<Rules> {
        &self.rules
    }

    /// Our last move, if the referee has not yet shown a board since.
    pub fn offered(&self) -> Option<Move> {
        self.choices.first().copied()
    }

    pub fn is_at(&self, board: &Setup) -> bool {
        has_board(self.engine.game(), board)
    }

    pub fn set_game(&mut self, game: Game) -> Result<()> {
        self.choices.clear();
        self.engine.set_game(game)
    }

    /// Takes a board that may follow our move, the opponent's, both or neither.
    pub fn see(&mut self, board: &Setup, likely: Option<Move>) -> Result<()> {
        if self.is_at(board) {
            return Ok(());
        }
        let mut game = self.engine.game().clone();
        let has_played = self.offered().is_some_and(|mv| game.play(mv).is_ok());
        if !(has_played && has_board(&game, board) && *game.rules() == self.rules) {
            game = follow(&game, &self.rules, board, likely)?;
        }
        self.set_game(game)
    }

    pub fn set_turn(&mut self, turn: Side) -> Result<()> {
        let mut board = self.engine.game().setup();
        if board.turn == turn {
            return Ok(());
        }
        (board.turn, board.last) = (turn, None);
        self.set_game(Game::from_setup(self.rules.clone(), board)?)
    }

    /// The referee plays on, so drops whatever made us think that the game is over.
    fn play_on(&mut self) -> Result<()> {
        let Some(outcome) = self.engine.game().outcome() else { return Ok(()) };
        log::info!("playing on, though by our rules the game is over ({outcome})");
        let lax = Rules {
            forts: false,
            encirclement: false,
            repetition: Repetition::Ignored,
            move_limit: None,
            ..Rules::clone(&self.rules)
        };
        let game = Game::from_setup(lax, self.engine.game().setup())?;
        game.check_ongoing().context("there is no move to make")?;
        self.engine.set_game(game)
    }

    pub fn analyse(
        &mut self,
        asked: Instant,
        seconds: f64,
        observer: &mut dyn Observer,
    ) -> Result<Report> {
        self.play_on()?;
        let limits = self.engine.limits(asked, Some(Allowance::fixed(seconds)), None);
        let among = Among::chosen(self.engine.game(), &[], &[])?;
        self.engine.analyse(Limits { stop_when_forced: false, ..limits }, &among, observer)
    }

    /// A move to offer. It is not played until the referee shows that it was.
    pub fn choose(
        &mut self,
        asked: Instant,
        allowance: Option<Allowance>,
        observer: &mut dyn Observer,
    ) -> Result<Move> {
        let movetime = self.engine.options().movetime;
        let allowance = allowance.map(|allowance| own_time(allowance, self.lag, movetime));
        self.play_on()?;
        let decision = self.engine.think(self.engine.limits(asked, allowance, None), observer)?;
        self.choices = vec![decision.mv];
        let others = decision.report.playable.iter().map(|&(mv, ..)| mv);
        for mv in others.chain(self.engine.game().legal_moves()) {
            if !self.choices.contains(&mv) {
                self.choices.push(mv);
            }
        }
        Ok(decision.mv)
    }

    /// The next best move, at once, after the one on offer was refused.
    pub fn choose_again(&mut self) -> Result<Move> {
        let refused = self.offered().context("the referee refused a move that we did not make")?;
        log::warn!("the referee refused {refused}");
        self.choices.remove(0);
        self.offered().context("the referee has refused every move")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_lag_comes_off_the_referees_time_and_not_off_a_shorter_one_of_the_users() {
        let cases = [(60.0, None), (2.0, None), (60.0, Some(0.25)), (3.0, Some(9.0))];
        let times = cases.map(|(allowance, movetime)| {
            super::own_time(super::Allowance::fixed(allowance), 1.5, movetime).seconds
        });
        assert_eq!(times, [58.5, 1.0, 0.25, 1.5]);
    }
}

//! A game under any rules, in which every position and move is checked.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};

use super::{
    Access, Bitboard, History, Move, MoveList, Narrow, Outcome, Piece, Rules, Setup, Side, Square,
    Wide,
};

/// The longest game that is accepted, in plies.
pub const MAX_PLIES: usize = 20_000;

/// A [`History`] on the bitboards that suit its board.
#[derive(Clone, Debug)]
pub enum AnyHistory {
    Narrow(Box<History<Narrow>>),
    Wide(Box<History<Wide>>),
}

/// Runs code that is generic over [`Bitboard`] on the history inside an [`AnyHistory`].
macro_rules! with_history {
    ($any:expr, |$history:ident| $body:expr) => {
        match $any {
            $crate::rules::AnyHistory::Narrow($history) => $body,
            $crate::rules::AnyHistory::Wide($history) => $body,
        }
    };
}
pub(crate) use with_history;

#[derive(Clone, Debug)]
pub struct Game {
    rules: Arc<Rules>,
    start: Setup,
    moves: Vec<Move>,
    history: AnyHistory,
}

impl Game {
    /// A game from the rules' own first position.
    pub fn new(rules: impl Into<Arc<Rules>>) -> Game {
        let rules = rules.into();
        Game::unchecked(rules.start.clone(), rules)
    }

    /// A game from any position that could stand on the board.
    pub fn from_setup(rules: impl Into<Arc<Rules>>, setup: Setup) -> Result<Game> {
        let rules = rules.into();
        let (size, given) = (rules.size(), setup.size());
        ensure!(
            given == size,
            "the position is {given}x{given}, but {} is {size}x{size}",
            rules.name
        );
        let kings = setup.squares_of(Piece::King).count();
        ensure!(kings == 1, "the position must have one king, not {kings}");
        for square in Square::all(size) {
            if let Some(piece) = setup.get(square).filter(|&piece| !rules.may_stand(piece, square))
            {
                let is_camp = piece != Piece::Attacker && rules.camps.contains(&square);
                bail!(
                    "only {} may stand on {square}",
                    if is_camp { "an attacker" } else { "the king" }
                );
            }
        }
        if let Some(last) = setup.last {
            let mover = !setup.turn;
            ensure!(
                last.is_within(size) && setup.get(last).map(Piece::side) == Some(mover),
                "the last move cannot have ended on {last}: the {mover} have no piece there"
            );
        }
        Ok(Game::unchecked(setup, rules))
    }

    fn unchecked(start: Setup, rules: Arc<Rules>) -> Game {
        let history = if rules.size() <= Narrow::STRIDE {
            AnyHistory::Narrow(Box::new(History::new(&rules, &start)))
        } else {
            AnyHistory::Wide(Box::new(History::new(&rules, &start)))
        };
        Game { rules, start, moves: Vec::new(), history }
    }

    pub fn rules(&self) -> &Arc<Rules> {
        &self.rules
    }

    pub fn start(&self) -> &Setup {
        &self.start
    }

    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    pub fn history(&self) -> &AnyHistory {
        &self.history
    }

    /// For trying moves. The game is not to be used again until they are taken back, or it has
    /// [followed](Game::follow) another.
    pub(crate) fn history_mut(&mut self) -> &mut AnyHistory {
        &mut self.history
    }

    /// Becomes `other`, at the cost of only the moves in which they differ.
    pub fn follow(&mut self, other: &Game) {
        if self.rules != other.rules || self.start != other.start {
            return self.clone_from(other);
        }
        let shared = match other.moves.starts_with(&self.moves) {
            true => self.moves.len(),
            false => self.moves.iter().zip(&other.moves).take_while(|(a, b)| a == b).count(),
        };
        let rest = &other.moves[shared..];
        with_history!(&mut self.history, |history| history.follow(shared, rest.iter().copied()));
        self.moves.splice(shared.., rest.iter().copied());
    }

    /// This game before its first move.
    pub fn restarted(&self) -> Game {
        Game::unchecked(self.start.clone(), self.rules.clone())
    }

    /// The moves that lead from `earlier` to this game, if it continues that one.
    pub fn moves_since(&self, earlier: &Game) -> Option<&[Move]> {
        let same_start = self.rules == earlier.rules && self.start == earlier.start;
        self.moves.strip_prefix(earlier.moves.as_slice()).filter(|_| same_start)
    }

    pub fn turn(&self) -> Side {
        with_history!(&self.history, |history| history.position().turn)
    }

    pub fn outcome(&self) -> Option<Outcome> {
        with_history!(&self.history, |history| history.outcome())
    }

    /// What stands on a square of the board.
    pub fn piece(&self, square: Square) -> Option<Piece> {
        with_history!(&self.history, |history| history.position().piece(square))
    }

    /// The position now.
    pub fn setup(&self) -> Setup {
        let mut setup = Setup::empty(self.rules.size(), self.turn());
        for square in Square::all(setup.size()) {
            setup.set(square, self.piece(square));
        }
        let played = self.moves.len() as u32;
        setup.last = self.moves.last().map(|mv| mv.to()).or(self.start.last);
        setup.plies = self.start.plies.saturating_add(played);
        setup.quiet_plies = with_history!(&self.history, |history| history.plies_since_capture())
            .unwrap_or(self.start.quiet_plies.saturating_add(played));
        setup
    }

    /// Empty once the game is over.
    pub fn legal_moves(&self) -> Vec<Move> {
        let mut moves = MoveList::new();
        with_history!(&self.history, |history| history.legal_moves(&mut moves));
        moves.to_vec()
    }

    pub fn last_captures(&self) -> Vec<Square> {
        with_history!(&self.history, |history| history.last_captures().squares().collect())
    }

    /// Fails unless another move may be played.
    pub fn check_ongoing(&self) -> Result<()> {
        if let Some(outcome) = self.outcome() {
            bail!("the game is over ({outcome})");
        }
        ensure!(self.moves.len() < MAX_PLIES, "a game may not be longer than {MAX_PLIES} plies");
        Ok(())
    }

    /// Plays a move, or says why it is illegal and changes nothing.
    pub fn play(&mut self, mv: Move) -> Result<()> {
        self.check_ongoing()?;
        let (from, to) = (mv.from(), mv.to());
        for square in [from, to] {
            ensure!(square.is_within(self.rules.size()), "{square} is not on the board");
        }
        let Some(piece) = self.piece(from) else { bail!("there is no piece on {from}") };
        let turn = self.turn();
        ensure!(
            piece.side() == turn,
            "{from} belongs to the {}, and the {turn} are to move",
            !turn
        );
        if !with_history!(&self.history, |history| history.is_legal(mv)) {
            ensure!(self.piece(to).is_none(), "{to} is occupied");
            let zone = self.rules.zones().into_iter().find(|zone| zone.squares.contains(&to));
            match zone.map_or(Access::ALL, |zone| zone.stop) {
                Access::NOBODY => bail!("no piece may stop on {to}"),
                Access::KING if piece != Piece::King => bail!("only the king may stop on {to}"),
                Access { king: false, .. } if piece == Piece::King => {
                    bail!("the king may not stop on {to}")
                }
                _ => {}
            }
            let repeats = with_history!(&self.history, |history| {
                history.board().allows(history.position(), mv) && history.is_banned(mv)
            });
            ensure!(!repeats, "the defenders may not bring back an earlier board");
            ensure!(!self.rules.camps.contains(&to), "{to} is in a camp, which cannot be entered");
            bail!("the way from {from} to {to} is blocked");
        }
        with_history!(&mut self.history, |history| history.push(mv));
        self.moves.push(mv);
        Ok(())
    }

    /// Takes back the last move, if there is one.
    pub fn undo(&mut self) -> Option<Move> {
        let mv = self.moves.pop()?;
        with_history!(&mut self.history, |history| history.pop());
        Some(mv)
    }

    /// See [`History::perft`].
    pub fn perft(&self, depth: u32) -> u64 {
        with_history!(&mut self.history.clone(), |history| history.perft(depth))
    }

    /// [`Game::perft`] for each first move. `depth` must be at least 1.
    pub fn divide(&self, depth: u32) -> Vec<(Move, u64)> {
        let count = |mv: Move| {
            with_history!(&mut self.history.clone(), |history| {
                history.push(mv);
                (mv, history.perft(depth - 1))
            })
        };
        self.legal_moves().into_iter().map(count).collect()
    }
}

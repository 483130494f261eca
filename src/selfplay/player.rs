//! One game of self-play, from its varied start to its record.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::turn::{Effort, Turn};
use super::{Plan, Settings, start};
use crate::data::{End, GameRecord, Ply, PlyKind};
use crate::net::Query;
use crate::net::planes::PlaneSet;
use crate::notation::{fen, join};
use crate::rules::{AnyHistory, Game, with_history};
use crate::search::tree::Tree;

/// A restart has full searches for so many plies, to find what the first game missed.
const RESTART_PLIES: usize = 8;
/// Noise counts in full only this early. Later, stronger moves make truer results: quick searches
/// have none, and full ones choose among their contenders with [`LATE_NOISE`] of it.
const NOISY_PLIES: usize = 24;
const LATE_NOISE: f32 = 0.3;
/// A game is decided once this many searches in a row give one side this value. It is played out
/// all the same, so no result is a guess, but with a quarter of the effort.
const DECIDED_PLIES: usize = 4;
const DECIDED_VALUE: f32 = 0.8;

pub(super) struct Player {
    settings: Settings,
    game: Game,
    /// The game's own history, on which searches make and take back their moves.
    history: AnyHistory,
    plies: Vec<Ply>,
    /// If it is a restart, the plies that it began with.
    restarted_at: Option<usize>,
    /// Starts that the network has yet to judge, and how far from even the best so far is.
    handicaps: Vec<Game>,
    lead: f32,
    tree: Tree,
    turn: Option<Turn>,
    rng: Xoshiro256PlusPlus,
}

impl Player {
    /// The game depends on the seed, its number, any `restart` and the network alone.
    pub fn new(plan: &Plan, number: u64, restart: Option<Game>) -> Player {
        let settings = plan.settings;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(settings.seed.rotate_left(32) ^ number);
        let restarted_at = restart.as_ref().map(|game| game.moves().len());
        let handicaps = if restart.is_some() { vec![] } else { start::handicaps(plan, &mut rng) };
        let game = restart.unwrap_or_else(|| start::opening(plan, &mut rng));
        Player {
            settings,
            history: game.history().clone(),
            plies: game.moves().iter().map(|&mv| Ply::unsearched(mv, PlyKind::Opening)).collect(),
            game,
            restarted_at,
            handicaps,
            lead: f32::INFINITY,
            tree: Tree::new(usize::MAX),
            turn: None,
            rng,
        }
    }

    fn is_decided(&self) -> bool {
        let Some(recent) = self.plies.last_chunk::<DECIDED_PLIES>() else { return false };
        recent.iter().all(|ply| ply.value.abs() >= DECIDED_VALUE)
            && recent.windows(2).all(|pair| pair[0].value * pair[1].value < 0.0)
    }

    fn effort(&mut self) -> Effort {
        let Settings { full_simulations, quick_simulations, full_share, considered, .. } =
            self.settings;
        let thrift = if self.is_decided() { 4 } else { 1 };
        let is_full = self.restarted_at.is_some_and(|at| self.plies.len() < at + RESTART_PLIES)
            || self.rng.random_bool(full_share / f64::from(thrift));
        let (kind, simulations) = if is_full {
            (PlyKind::Full, full_simulations)
        } else {
            (PlyKind::Quick, (quick_simulations / thrift).max(quick_simulations.min(4)))
        };
        let is_early = self.plies.len() < NOISY_PLIES;
        Effort {
            kind,
            simulations: simulations as usize,
            considered: considered.min(simulations / 4).max(2) as usize,
            is_noisy: kind == PlyKind::Full || is_early,
            kept_noise: if is_early { 1.0 } else { LATE_NOISE },
        }
    }

    /// Plays until the network is needed, and fills in `query` for it. False when the game is over.
    pub fn advance(&mut self, planes: &PlaneSet, query: &mut Query) -> bool {
        if let Some(game) = self.handicaps.last() {
            *query = with_history!(game.history(), |history| Query::new(planes, history));
            return true;
        }
        while self.game.outcome().is_none() && self.plies.len() < self.settings.max_plies {
            let mut turn = self.turn.take().unwrap_or_else(|| {
                let effort = self.effort();
                with_history!(&mut self.history, |history| Turn::new(
                    history,
                    &mut self.tree,
                    effort,
                    &mut self.rng
                ))
            });
            if with_history!(&mut self.history, |history| turn.advance(
                history,
                &mut self.tree,
                planes,
                query
            )) {
                self.turn = Some(turn);
                return true;
            }
            let ply = turn.conclude(&self.tree);
            self.game.play(ply.mv).expect("the search chooses legal moves");
            with_history!(&mut self.history, |history| history.push(ply.mv));
            self.plies.push(ply);
        }
        false
    }

    /// Takes the answer to the last query.
    pub fn resume(&mut self, query: &Query) {
        match self.handicaps.pop() {
            Some(game) if query.answer.value.abs() < self.lead => {
                (self.history, self.plies) = (game.history().clone(), Vec::new());
                (self.game, self.lead) = (game, query.answer.value.abs());
            }
            Some(_) => {}
            None => {
                self.turn.as_mut().expect("a query was handed out").resume(&mut self.tree, query);
            }
        }
    }

    /// The position of the last query.
    pub fn describe_query(&self) -> String {
        let game = self.handicaps.last().unwrap_or(&self.game);
        let moves = game.moves().iter().copied().chain(self.turn.iter().flat_map(Turn::path));
        format!("{} moves {}", fen::long(game.start()), join(moves))
    }

    /// The record, and the positions that are to be played again.
    pub fn finish(mut self) -> (GameRecord, Vec<Game>) {
        let end = if self.game.outcome().is_some() { End::Finished } else { End::Cut };
        let record = GameRecord { start: self.game.start().clone(), plies: self.plies, end };
        let (played, is_restart) = ((&self.game, &record), self.restarted_at.is_some());
        let restarts = start::restarts(&self.settings, played, is_restart, &mut self.rng);
        (record, restarts)
    }
}

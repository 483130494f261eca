//! Where a game of self-play begins: near the start, inside a borrowed game, with a handicap, or
//! where one of our own has something to teach.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};

use super::{Plan, Settings};
use crate::data::GameRecord;
use crate::rules::{Game, Piece, Reason, Square};

/// The share of games that begin inside one of [`Plan::starts`], if there are any.
const BORROWED_SHARE: f64 = 0.25;
/// The handicaps that are tried for each evened game.
const TRIES: usize = 8;
/// The share of the games with no borrowed start that begin with up to [`RANDOM_PLIES`] moves chosen blindly.
const RANDOM_SHARE: f64 = 0.5;
const RANDOM_PLIES: usize = 4;
/// A search that was nearer than this to the values that followed is not worth going back to.
const LEAST_ERROR: f32 = 0.4;
/// A restart is up to this many plies before the error, which often has an earlier cause.
const LEAD_PLIES: usize = 3;
/// How far before its end a fort is restarted: from while it can be stopped to when it is plain.
const FORT_PLIES: std::ops::RangeInclusive<usize> = 8..=40;

fn first_plies(game: &Game, count: usize) -> Game {
    let mut game = game.clone();
    while game.moves().len() > count {
        game.undo();
    }
    game
}

/// A game that is not over, and owes nothing to our earlier ones.
pub(super) fn opening(plan: &Plan, rng: &mut impl Rng) -> Game {
    let (mut game, longest) = (plan.fresh.clone(), plan.settings.max_plies / 2);
    if let Some(model) = plan.starts.choose(rng).filter(|_| rng.random_bool(BORROWED_SHARE)) {
        game = first_plies(model, rng.random_range(0..=model.moves().len().min(longest)));
    } else if rng.random_bool(RANDOM_SHARE) {
        for _ in 0..rng.random_range(1..=RANDOM_PLIES).min(longest) {
            game.legal_moves().choose(rng).map(|&mv| game.play(mv));
        }
    }
    if game.outcome().is_some() {
        game.undo();
    }
    game
}

/// A few blind moves, after which one side gives up as many as half of its men.
fn handicapped(fresh: &Game, rng: &mut impl Rng) -> Option<Game> {
    let mut game = fresh.clone();
    for _ in 0..rng.random_range(0..fresh.rules().size()) {
        game.play(*game.legal_moves().choose(rng)?).ok()?;
    }
    let (mut setup, piece) = (game.setup(), *[Piece::Attacker, Piece::Defender].choose(rng)?);
    let men: Vec<Square> = setup.squares_of(piece).collect();
    let given_up = rng.random_range(0..=men.len() / 2);
    men.sample(rng, given_up).for_each(|&square| setup.set(square, None));
    (setup.last, setup.quiet_plies) = (None, 0);
    Game::from_setup(fresh.rules().clone(), setup).ok().filter(|game| game.outcome().is_none())
}

/// Positions of which the most even is to be played, in place of an [`opening`]. There may be none.
pub(super) fn handicaps(plan: &Plan, rng: &mut impl Rng) -> Vec<Game> {
    let tries = if rng.random_bool(plan.settings.evened_share) { TRIES } else { 0 };
    (0..tries).filter_map(|_| handicapped(&plan.fresh, rng)).collect()
}

/// The ply, among the first `plies`, whose search was furthest from the values that followed.
fn most_wrong(game: &Game, record: &GameRecord, plies: usize) -> Option<usize> {
    let later = record.later_values(game.outcome());
    let errors = record.plies.iter().zip(later).map(|(ply, later)| (ply.value - later).abs());
    let errors = errors.take(plies).enumerate().filter(|&(_, error)| error >= LEAST_ERROR);
    errors.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(ply, _)| ply)
}

/// The positions of a finished game that are to be played again. A restart that ends in a fort
/// earns no more for that, or one won fort would breed without end.
pub(super) fn restarts(
    settings: &Settings,
    (game, record): (&Game, &GameRecord),
    is_restart: bool,
    rng: &mut impl Rng,
) -> Vec<Game> {
    let (mut plies, longest) = (Vec::new(), settings.max_plies / 2);
    if rng.random_bool(settings.restart_share)
        && let Some(ply) = most_wrong(game, record, longest)
    {
        plies.push(ply.saturating_sub(rng.random_range(0..=LEAD_PLIES)));
    }
    if !is_restart && game.outcome().is_some_and(|outcome| outcome.reason == Reason::Fort) {
        let before_end = |_| record.plies.len().saturating_sub(rng.random_range(FORT_PLIES));
        plies.extend((0..settings.fort_restarts).map(before_end));
    }
    plies.into_iter().map(|count| first_plies(game, count)).collect()
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;
    use crate::data::{End, Ply, PlyKind};
    use crate::rules::Side;
    use crate::rules::testing::placed;

    const SETTINGS: Settings = Settings {
        full_simulations: 8,
        quick_simulations: 2,
        full_share: 0.5,
        considered: 2,
        max_plies: 100,
        evened_share: 0.0,
        restart_share: 0.0,
        fort_restarts: 0,
        seed: 0,
    };

    /// The lengths of the restarts from a game of 19 plies that ends in a fort. `value` gives the
    /// defenders' at each ply.
    fn lengths(settings: Settings, is_restart: bool, value: fn(usize) -> f32) -> Vec<usize> {
        let moves = "e7e8 c3c2 e8f8 c2d2 f8g8 d2e2 g8g9 e2f2 g9h9 f2f3 h9h8 f3e3 h8i8 e3d3 i8i7 \
                     d3d4 i7h7 d4c4 h7k7";
        let game = placed("c3 c9", "k4 j5 j6 e7", "k5", Side::Defenders, moves);
        let ply = |(index, &mv)| {
            let value = if index % 2 == 0 { value(index) } else { -value(index) };
            Ply { value, ..Ply::unsearched(mv, PlyKind::Quick) }
        };
        let plies = game.moves().iter().enumerate().map(ply).collect();
        let record = GameRecord { start: game.start().clone(), plies, end: End::Finished };
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let games = restarts(&settings, (&game, &record), is_restart, &mut rng);
        assert!(games.iter().all(|it| game.moves().starts_with(it.moves())));
        games.iter().map(|game| game.moves().len()).collect()
    }

    #[test]
    fn a_game_is_restarted_just_before_its_worst_error_if_it_had_one() {
        let always = Settings { restart_share: 1.0, ..SETTINGS };
        let breakout = |ply| if ply <= 12 { -0.9 } else { 0.9 };
        assert_matches!(lengths(always, false, breakout)[..], [9..=12]);
        assert!(lengths(always, false, |_| 0.9).is_empty());
        assert!(lengths(SETTINGS, false, breakout).is_empty());
    }

    #[test]
    fn a_fort_is_restarted_unless_it_came_from_a_restart() {
        let thrice = Settings { fort_restarts: 3, ..SETTINGS };
        assert_matches!(lengths(thrice, false, |_| 0.9)[..], [..=11, ..=11, ..=11]);
        assert!(lengths(thrice, true, |_| 0.9).is_empty());
    }
}

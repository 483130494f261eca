//! Self-play for a network of the whole family: a file of games under one rule set, and then under
//! another. `docs/selfplay.md` explains the mix.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::Result;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::invention::invent;
use super::{Batch, Plan, Settings, run};
use crate::net::{Embedded, Network};
use crate::rules::{Game, Rules};

/// What all the invented sets count for, beside one that is built in.
const INVENTED_WEIGHT: f64 = 6.0;
/// The same for a set that the Copenhagen network plays.
const COPENHAGEN_WEIGHT: f64 = 0.25;
/// A set whose results are always foreseen still counts as if this were its error.
const LEAST_ERROR: f64 = 0.15;
/// The share of a set's error that each new file replaces.
const ERROR_RATE: f64 = 0.3;
/// The least [`Settings::evened_share`].
const EVENED_SHARE: f64 = 0.5;

/// A built-in rule set, or else all the invented ones.
struct Member {
    rules: Option<Rules>,
    /// [`Batch::value_error`], lately. It is small once a set is learned, or if one side always wins.
    error: f64,
}

impl Member {
    fn weight(&self) -> f64 {
        let base = match &self.rules {
            None => INVENTED_WEIGHT,
            Some(rules) if Embedded::suiting(rules) == Some(Embedded::copenhagen()) => {
                COPENHAGEN_WEIGHT
            }
            Some(_) => 1.0,
        };
        base * (LEAST_ERROR + self.error)
    }
}

/// Like [`run`], but the plan's rules are not used, and it must have no starts.
pub fn run_family(plan: &Plan, stop: &AtomicBool, mut announce: impl FnMut(&Batch)) -> Result<()> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(plan.settings.seed);
    let members = Rules::presets().map(Some).chain([None]);
    let mut members: Vec<Member> = members.map(|rules| Member { rules, error: 0.5 }).collect();
    let places: Vec<usize> = (0..members.len()).collect();
    let mut left = plan.games;
    while left > 0 && !stop.load(Relaxed) {
        let place = *places.choose_weighted(&mut rng, |&place| members[place].weight())?;
        let Member { rules, error } = &mut members[place];
        let fresh = Game::new(rules.clone().unwrap_or_else(|| invent(&mut rng)));
        let size = fresh.rules().size();
        // A game's cost grows about as the fourth power of the side, and each file gets a like time.
        let usual = plan.games_per_file.max(4 * plan.parallel.unwrap_or(0));
        let games = ((usual * 9usize.pow(4)).div_ceil(size.pow(4)) as u64).min(left);
        let round = Plan {
            settings: Settings {
                max_plies: plan.settings.max_plies.min(3 * size * size),
                evened_share: plan.settings.evened_share.max(EVENED_SHARE),
                seed: rng.random(),
                ..plan.settings
            },
            fresh: fresh.clone(),
            games,
            games_per_file: games as usize,
            ..plan.clone()
        };
        let note = |batch: &Batch| {
            *error += ERROR_RATE * (batch.value_error - *error);
            announce(batch);
        };
        run(&round, || Network::load(&plan.network, fresh.rules()), stop, note)?;
        left -= games;
    }
    Ok(())
}

//! The generalised sequential probability ratio test over the five results of a pair.

use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{PairCounts, SCORES};

/// The count given to a result not yet seen, so that every mean score remains possible.
const UNSEEN: f64 = 1e-3;

/// Is the first engine `elo0` stronger (H0), or `elo1` (H1)? `alpha` and `beta` are the chances of
/// wrongly accepting H1 and H0.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Sprt {
    pub elo0: f64,
    pub elo1: f64,
    pub alpha: f64,
    pub beta: f64,
}

impl FromStr for Sprt {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Sprt> {
        const SHAPE: &str = "write ELO0,ELO1 or ELO0,ELO1,ALPHA,BETA";
        let numbers: Result<Vec<f64>, _> = text.split(',').map(|n| n.trim().parse()).collect();
        let sprt = match numbers.context(SHAPE)?[..] {
            [elo0, elo1] => Sprt { elo0, elo1, alpha: 0.05, beta: 0.05 },
            [elo0, elo1, alpha, beta] => Sprt { elo0, elo1, alpha, beta },
            _ => bail!(SHAPE),
        };
        sprt.check()?;
        Ok(sprt)
    }
}

impl Sprt {
    pub fn check(&self) -> Result<()> {
        ensure!(
            -1000.0 <= self.elo0 && self.elo0 < self.elo1 && self.elo1 <= 1000.0,
            "ELO0 must be below ELO1, and both within 1000 of 0"
        );
        let is_chance = |chance: f64| (1e-9..0.5).contains(&chance);
        ensure!(
            is_chance(self.alpha) && is_chance(self.beta),
            "ALPHA and BETA lie between 0 and 0.5"
        );
        Ok(())
    }

    /// The log of how much likelier the counts are under H1 than under H0.
    fn llr(&self, counts: PairCounts) -> f64 {
        let counts = counts.0.map(|count| (count as f64).max(UNSEEN));
        let score = |elo: f64| 1.0 / (1.0 + 10f64.powf(-elo / 400.0));
        log_likelihood(counts, score(self.elo1)) - log_likelihood(counts, score(self.elo0))
    }
}

/// The log-likelihood, up to a constant, of the likeliest distribution that has this mean.
///
/// By Lagrange's method it divides each observed frequency by `1 + t * (score - mean)`, where `t`
/// makes the mean right. The error in the mean falls as `t` grows, so bisection finds `t`.
fn log_likelihood(counts: [f64; 5], mean: f64) -> f64 {
    let terms = || counts.into_iter().zip(SCORES.map(|score| score - mean));
    let (mut low, mut high) = (-1.0 / (1.0 - mean), 1.0 / mean);
    for _ in 0..50 {
        let t = f64::midpoint(low, high);
        let error: f64 = terms().map(|(count, gap)| count * gap / (1.0 + t * gap)).sum();
        if error > 0.0 { low = t } else { high = t }
    }
    let t = f64::midpoint(low, high);
    terms().map(|(count, gap)| -count * (t * gap).ln_1p()).sum()
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Hypothesis {
    H0,
    H1,
}

#[derive(Clone, Debug, Serialize)]
pub struct SprtState {
    #[serde(flatten)]
    pub test: Sprt,
    pub llr: f64,
    pub lower: f64,
    pub upper: f64,
    pub accepted: Option<Hypothesis>,
    /// The pairs that the test has taken.
    pub pentanomial: PairCounts,
}

impl SprtState {
    pub fn new(test: Sprt) -> SprtState {
        let lower = (test.beta / (1.0 - test.alpha)).ln();
        let upper = ((1.0 - test.beta) / test.alpha).ln();
        SprtState {
            test,
            llr: 0.0,
            lower,
            upper,
            accepted: None,
            pentanomial: PairCounts::default(),
        }
    }

    pub fn add(&mut self, half_points: usize) {
        self.pentanomial.0[half_points] += 1;
        self.llr = self.test.llr(self.pentanomial);
        if self.llr >= self.upper {
            self.accepted = Some(Hypothesis::H1);
        } else if self.llr <= self.lower {
            self.accepted = Some(Hypothesis::H0);
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_large_sample_agrees_with_the_normal_approximation() {
        let counts = PairCounts([1000, 4000, 9000, 4300, 1100]);
        let mean = counts.score().unwrap();
        let variance = counts.sum(|score| (score - mean).powi(2)) / counts.pairs() as f64;
        let (s0, s1) = (0.5, 1.0 / (1.0 + 10f64.powf(-5.0 / 400.0)));
        let normal = counts.pairs() as f64 * (s1 - s0) * (2.0 * mean - s0 - s1) / (2.0 * variance);
        let llr = "0,5".parse::<Sprt>().unwrap().llr(counts);
        assert!(normal > 3.0 && (llr / normal - 1.0).abs() < 0.01, "{llr} against {normal}");
    }

    #[test]
    fn a_sweep_is_judged_as_tosses_of_a_coin() {
        let llr = "0,400".parse::<Sprt>().unwrap().llr(PairCounts([0, 0, 0, 0, 10]));
        assert!((llr - 10.0 * (20f64 / 11.0).ln()).abs() < 0.02, "{llr}");
    }

    #[test]
    fn simulated_matches_err_about_as_often_as_promised() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        // A lead of 70.4 Elo wins 60% of games.
        let test: Sprt = "0,70.4".parse().unwrap();
        for (chance, truth) in [(0.5, Hypothesis::H0), (0.6, Hypothesis::H1)] {
            let wrong = (0..400).filter(|_| {
                let mut state = SprtState::new(test);
                while state.accepted.is_none() {
                    state.add((0..2).map(|_| 2 * usize::from(rng.random_bool(chance))).sum());
                }
                state.accepted != Some(truth)
            });
            let wrong = wrong.count();
            assert!((6..=32).contains(&wrong), "{wrong} of 400 under {truth:?}");
        }
    }

    #[test]
    fn senseless_bounds_are_refused() {
        for text in ["5", "5,0", "0,NaN", "0,5,0,0.05", "0,5,0.05", "0,5,0.6,0.6", "a,b"] {
            assert!(text.parse::<Sprt>().is_err(), "{text}");
        }
    }
}
